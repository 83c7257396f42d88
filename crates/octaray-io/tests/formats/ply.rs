use crate::support::*;

const SQUARE: &str = "ply\nformat ascii 1.0\ncomment a square\nelement vertex 4\nproperty float x\nproperty float y\n\
    property float z\nelement face 1\nproperty list uchar int vertex_indices\nend_header\n\
    0 0 0\n2 0 0\n2 2 0\n0 2 0\n4 0 1 2 3\n";
const ENCODINGS: [&str; 3] = ["ascii", "binary_little_endian", "binary_big_endian"];
const XYZ: &str = "property float x\nproperty float y\nproperty float z\n";

/// A file from the middle of its header and its records, each a list of typed runs of values.
fn file(encoding: &str, header: &str, records: &[&[(&str, &[f64])]]) -> Vec<u8> {
    let mut bytes = format!("ply\nformat {encoding} 1.0\n{header}end_header\n").into_bytes();
    for record in records {
        for (kind, value) in
            record.iter().flat_map(|(kind, values)| values.iter().map(move |&v| (*kind, v)))
        {
            let whole = (value as i64).to_le_bytes();
            let mut encoded = match kind {
                _ if encoding == "ascii" => format!("{value} ").into_bytes(),
                "float" => (value as f32).to_le_bytes().into(),
                "double" => value.to_le_bytes().into(),
                "char" | "uchar" => whole[..1].into(),
                "short" | "ushort" => whole[..2].into(),
                "int" | "uint" => whole[..4].into(),
                _ => whole.into(),
            };
            if encoding == "binary_big_endian" {
                encoded.reverse();
            }
            bytes.extend(encoded);
        }
        bytes.extend((encoding == "ascii").then_some(b'\n'));
    }
    bytes
}

/// A unit square's corners, then these faces, in the layout that most files have.
fn usual(encoding: &str, faces: &[&[f64]]) -> Vec<u8> {
    let header = format!(
        "element vertex 4\n{XYZ}element face {}\nproperty list uchar int vertex_indices\n",
        faces.len()
    );
    let points = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [1.0, 1.0, 0.0], [0.0, 1.0, 0.0]];
    let vertices = points.iter().map(|point| vec![("float", &point[..])]);
    let faces = faces.iter().map(|face| vec![("uchar", &face[..1]), ("int", &face[1..])]);
    let records: Vec<_> = vertices.chain(faces).collect();
    file(encoding, &header, &records.iter().map(Vec::as_slice).collect::<Vec<_>>())
}

#[test]
fn reads_ascii_however_it_was_saved() {
    let (header, body) = SQUARE.split_at(SQUARE.find("0 0 0").unwrap());
    let mut variants = resaved(SQUARE);
    variants.push(format!("{header}{}", body.replace('\n', " ")).into());
    variants.push(format!("{header}{}", body.replace(' ', "\n")).into());
    variants.push(format!("{header}{}", body.replace('\n', " 255 0 0\n")).into());
    variants.push(SQUARE.replace("comment", "Made with").replace("4 0 1", "4.0 0.0 1").into());
    variants.push(SQUARE.bytes().map(|byte| if byte == b'q' { 0xe9 } else { byte }).collect());
    for bytes in variants {
        let model = parse("a.ply", &bytes);
        assert_eq!(corners(&model), corners(&parse("a.ply", SQUARE)), "{}", bytes.escape_ascii());
        assert_measures(&model, 2, 4.0);
    }
}

#[test]
fn any_types_in_any_order_and_encoding() {
    for encoding in ENCODINGS {
        for kind in ["char", "uchar", "short", "ushort", "int", "uint", "int64", "float", "double"]
        {
            let header = format!(
                "element face 1\nproperty short flags\nproperty list {kind} {kind} vertex_index\n\
                 element nothing 99999999999999\nelement edge 1\nproperty list uchar double weights\n\
                 element vertex 3\nproperty {kind} z\nproperty list uchar int rings\nproperty {kind} y\nproperty {kind} x\n"
            );
            let vertex = |yx| [(kind, &[7.0][..]), ("uchar", &[1.0]), ("int", &[-5.0]), (kind, yx)];
            let records: [&[(&str, &[f64])]; 5] = [
                &[("short", &[-1.0]), (kind, &[3.0, 2.0, 0.0, 1.0])],
                &[("uchar", &[2.0]), ("double", &[0.5, 0.25])],
                &vertex(&[0.0, 1.0]),
                &vertex(&[2.0, 3.0]),
                &vertex(&[100.0, 0.0]),
            ];
            let model = parse("a.ply", file(encoding, &header, &records));
            assert_eq!(
                corners(&model),
                [[[0.0, 100.0, 7.0], [1.0, 0.0, 7.0], [3.0, 2.0, 7.0]]],
                "{encoding} {kind}"
            );
            assert_eq!(model.warnings, [""; 0]);
        }
    }
}

#[test]
fn triangles_and_polygons_keep_their_order() {
    for encoding in ENCODINGS {
        let faces: [&[f64]; 4] = [
            &[3.0, 2.0, 1.0, 0.0],
            &[4.0, 0.0, 1.0, 2.0, 3.0],
            &[2.0, 0.0, 1.0],
            &[3.0, 3.0, 2.0, 1.0],
        ];
        let model = parse("a.ply", usual(encoding, &faces));
        assert_eq!(model.meshes[0].triangles, [[2, 1, 0], [0, 1, 2], [0, 2, 3], [3, 2, 1]]);
        assert_warns(&model, "left out: the file has 1");
    }
}

#[test]
fn binary_data_may_start_with_a_line_feed() {
    let mut bytes = usual("binary_little_endian", &[&[3.0, 0.0, 1.0, 2.0]]);
    let body = bytes.len() - 48 - 13;
    bytes[body] = b'\n';
    let header = String::from_utf8(bytes[..body].to_vec()).unwrap();
    for end in ["\n", "\r\n", "\r"] {
        let model = parse("a.ply", [header.replace('\n', end).as_bytes(), &bytes[body..]].concat());
        assert_eq!(model.meshes[0].positions[0][0].to_bits(), 10);
    }
}

#[test]
fn strips_keep_their_winding_across_restarts() {
    let strips = SQUARE.replace("face", "tristrips").replace("4 0 1 2 3", "8 0 1 3 2 -1 2 1 0");
    assert_eq!(parse("a.ply", strips).meshes[0].triangles, [[0, 1, 3], [1, 2, 3], [2, 1, 0]]);
}

#[test]
fn vertices_carry_normals_colors_and_texture_coordinates() {
    let more: String = [
        "float nx",
        "float ny",
        "float nz",
        "float s",
        "float t",
        "uchar red",
        "uchar green",
        "uchar blue",
    ]
    .map(|p| format!("property {p}\n"))
    .concat();
    let header = format!(
        "element vertex 1\n{XYZ}{more}element face 1\nproperty list uchar int vertex_indices\n"
    );
    for encoding in ENCODINGS {
        let vertex: &[(&str, &[f64])] =
            &[("float", &[0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.5, 0.25]), ("uchar", &[255.0, 0.0, 1.0])];
        let model = parse(
            "a.ply",
            file(encoding, &header, &[vertex, &[("uchar", &[3.0]), ("int", &[0.0; 3])]]),
        );
        let mesh = &model.meshes[0];
        assert_eq!(mesh.normals.as_ref().unwrap().values, [[0.0, 1.0, 0.0]]);
        assert_eq!(mesh.texcoords[0].values, [[0.5, 0.75]]);
        let color = glam::Vec4::from(mesh.colors.as_ref().unwrap().values[0]);
        assert!(color.abs_diff_eq([1.0, 0.0, 1.0 / 255.0 / 12.92, 1.0].into(), 1e-7));
    }
}

#[test]
fn faces_carry_colors_and_textures() {
    let more = "property list uchar float texcoord\nproperty uchar red\nproperty uchar green\nproperty uchar blue\nend_header";
    let text =
        SQUARE.replace("end_header", more).replace("1 2 3\n", "1 2 3 8 0 0 1 0 1 1 0 1 0 255 0\n");
    let mesh = &parse("a.ply", &text).meshes[0];
    assert_eq!(
        mesh.colors.as_ref().unwrap().corners(&mesh.triangles, 1),
        [[0.0, 1.0, 0.0, 1.0]; 3]
    );
    assert_eq!(mesh.texcoords[0].corners(&mesh.triangles, 1), [[0.0, 1.0], [1.0, 0.0], [0.0, 0.0]]);

    let folder = Folder::new();
    folder.write("my skin.png", png(&[[1; 4]]));
    let model = folder.load("a.ply", text.replace("a square", "TextureFile  my skin.png "));
    assert_eq!((model.images.len(), &model.meshes[0].materials[..]), (1, &[0, 0][..]));
    assert_eq!(model.meshes[0].colors, None);
}

#[test]
fn every_truncation_is_reported() {
    for encoding in ENCODINGS {
        let bytes = usual(encoding, &[&[3.0, 0.0, 1.0, 2.0], &[4.0, 0.0, 1.0, 2.0, 3.0]]);
        let body = bytes.windows(10).position(|word| word == b"end_header").unwrap();
        for length in body..bytes.trim_ascii_end().len() {
            assert_refused("a.ply", &bytes[..length], "truncated");
        }
    }
}

#[test]
fn faults_are_named_with_their_place() {
    assert_refused(
        "a.ply",
        SQUARE.replace("2 3\n", "2 4\n"),
        "line 15: element `face`: vertex index 4 is out of range",
    );
    assert_refused("a.ply", SQUARE.replace("float y", "real y"), "line 6: expected a type");
    assert_refused(
        "a.ply",
        SQUARE.replace("2 2 0", "2 2"),
        "line 13: element `vertex`: expected a number",
    );
    assert_refused("a.ply", SQUARE.replace("face 1", "face 0"), "point cloud, with 4 vertices");
    assert_refused("a.ply", SQUARE.replace("vertex 4", "vertex 4000000000000"), "truncated");
    assert_refused("a.ply", SQUARE.replace("face 1", "face -1"), "line 8: expected a count");
    let bytes = usual("binary_little_endian", &[&[3.0, 0.0, 1.0, -1.0]]);
    assert_refused(
        "a.ply",
        &bytes,
        &format!("byte {}: element `face`: vertex index -1", bytes.len()),
    );
    assert_warns(&parse("a.ply", format!("{SQUARE}3 0 1 2\n")), "from line 16 on");
}
