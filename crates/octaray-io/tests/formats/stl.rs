use crate::support::*;

const FACET: &str = "facet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 2e0 0 0\nvertex 0 3 0\nendloop\nendfacet\n";

fn binary(header: &str, declared: u32, triangles: usize) -> Vec<u8> {
    let numbers = [0.0f32, 0.0, 1.0, 0.0, 0.0, 0.0, 2.0, 0.0, 0.0, 0.0, 3.0, 0.0];
    let record = [numbers.map(f32::to_le_bytes).as_flattened(), &[0, 0]].concat();
    [format!("{header:80}").as_bytes(), &declared.to_le_bytes(), &record.repeat(triangles)].concat()
}

#[test]
fn reads_several_solids_however_they_were_saved() {
    let text = format!(
        "solid a facet of mine\n{FACET}endsolid a\nsolid\nendsolid\nsolid vertex\n{FACET}endsolid vertex\n"
    );
    let mut variants = resaved(&text);
    variants.push(format!("solid a {FACET}{FACET}endsolid a").replace('\n', " ").into());
    variants.push(text.replace("end", "end ").into());
    variants.push(text.replace("normal 0 0 1", "normal -1.#IND00 nan 1.#QNAN").into());
    variants.push(text.replace(" normal 0 0 1", "").into());
    for bytes in variants {
        let model = parse("a.stl", &bytes);
        assert_eq!(
            corners(&model),
            corners(&parse("a.obj", TRIANGLE)).repeat(2),
            "{}",
            bytes.escape_ascii()
        );
        assert_eq!(model.warnings, [""; 0]);
    }
}

#[test]
fn binary_is_known_whatever_its_header_says() {
    for header in ["", "solid part\nfacet normal vertex", "ply", "OFF", "glTF"] {
        assert_measures(&parse("a.stl", binary(header, 2, 2)), 2, 6.0);
    }
    assert_measures(&parse("a.stl", [binary("solid", 2, 2), b"\r\n".into()].concat()), 2, 6.0);
    assert_measures(&parse("a.stl", binary("solid", 0, 3)), 3, 9.0);
}

/// The twelve triangles of the unit cube.
fn cube(header: &str, declared: u32) -> Vec<u8> {
    let mut bytes = binary(header, declared, 0);
    for [a, b, c, d] in
        [[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]]
    {
        for triangle in [[0, a, b, c], [0, a, c, d]] {
            let numbers = triangle.map(|corner| [0, 1, 2].map(|axis| (corner >> axis & 1) as f32));
            bytes.extend(numbers.as_flattened().iter().flat_map(|number| number.to_le_bytes()));
            bytes.extend([0, 0]);
        }
    }
    bytes
}

#[test]
fn triangles_that_fill_the_file_outweigh_a_wrong_count() {
    for declared in [1, 8, 11, 13, 36, 684, 12 << 24, u32::from_le_bytes(*b"    "), u32::MAX] {
        for header in ["part", "solid part", "solid a\nfacet normal vertex", "ply"] {
            for name in ["a.stl", "a"] {
                let model = parse(name, cube(header, declared));
                assert_measures(&model, 12, 6.0);
                assert_warns(&model, &format!("declares {declared} triangles, but 12 fill"));
            }
        }
    }
    for declared in [1, 2 << 24, u32::MAX] {
        assert_measures(&parse("open.stl", binary("", declared, 2)), 2, 6.0);
    }
}

#[test]
fn junk_after_the_triangles_is_ignored_and_a_cut_is_refused() {
    let mut rng = fastrand::Rng::with_seed(1);
    let noise: Vec<u8> = (0..200).map(|_| rng.u8(..)).collect();
    let fills = [0, b' ', b'0', 0xcd, 0xff].map(|byte| vec![byte; 200]);
    for junk in fills.into_iter().chain([noise, b"0.25 1.75 ".repeat(20), cube("", 12)]) {
        for length in [50, 73, 200] {
            let model = parse("a.stl", [&cube("solid", 12), &junk[..length]].concat());
            assert_measures(&model, 12, 6.0);
            assert_warns(&model, "from byte 684 on is ignored");
        }
    }
    for length in 134..684 {
        assert_refused("a.stl", &cube("solid", 12)[..length], "truncated");
    }
}

#[test]
fn faults_are_named_with_their_place() {
    assert_refused(
        "a.stl",
        binary("solid", 704, 2),
        "byte 184: the file is truncated: it holds 2 of",
    );
    assert_refused("a.stl", binary("", 0, 0), "no triangles");
    let text = format!("solid a\n{FACET}");
    for length in 9..text.len() - 1 {
        assert_refused("a.stl", &text[..length], "truncated");
    }
    assert_warns(&parse("a.stl", &text), "no `endsolid`");
    assert_refused(
        "a.stl",
        text.replace("vertex 0 3 0\n", ""),
        "line 6: a facet has fewer than three",
    );
    assert_refused("a.stl", text.replace("outer", "inner"), "line 3: expected an STL keyword");
}
