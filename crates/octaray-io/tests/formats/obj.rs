use std::fmt::Write;

use crate::support::*;

#[test]
fn reads_a_file_however_it_was_saved() {
    let expected = corners(&parse("a.obj", TRIANGLE));
    assert_eq!(expected, [[[0.0, 0.0, 0.0], [2.0, 0.0, 0.0], [0.0, 3.0, 0.0]]]);
    let spellings: [&[u8]; 6] = [
        b"# caf\xe9 in C:\\models\\\nv 0 0 0 # one\nv 2 0 0#two\nv 0 3 0\nf 1 2 3# face",
        b"v 0 \\\n 0 0\nv 2 0\\ \r\n0\nv 0 3 0\nf 1\\\n2 \\\n3\n",
        b"v -0., +.0, 0e5\nv 2,0 0 0 0.5\nv 0 0.3D+01 0\nf -3 -2 -1\n",
        b"f 1 2 3\nv 0 0 0\nv 2 0 0\nv 0 3 0\n",
        b"o x\ng\ns off\nvp 1\nv 0 0 0\nv 2 0 0\n\xef\xbb\xbfv 0 3 0\nf 1/ 2// 3/0/0\n",
        b"v 0 0 0\nv 2 0 0\nv 0 3 0\nf 1/1/1 2/2/2 3/3/3\n",
    ];
    for bytes in resaved(TRIANGLE).iter().map(Vec::as_slice).chain(spellings) {
        assert_eq!(corners(&parse("a.OBJ", bytes)), expected, "{}", bytes.escape_ascii());
    }
}

#[test]
fn corners_keep_their_own_normals_and_texture_coordinates() {
    let text = format!(
        "{TRIANGLE}vt 0.25\nvt 0.5 0.75 0\nvn 0 0 1\nvn 1 0 0\nf 1/2/-1 2/1 3//1\nf 3 2 1\n"
    );
    let mesh = &parse("a.obj", text).meshes[0];
    let normals = |triangle| mesh.normals.as_ref().unwrap().corners(&mesh.triangles, triangle);
    assert_eq!(normals(1), [[1.0, 0.0, 0.0], [0.0; 3], [0.0, 0.0, 1.0]]);
    assert_eq!([normals(0), normals(2)], [[[0.0; 3]; 3]; 2]);
    assert_eq!(
        mesh.texcoords[0].corners(&mesh.triangles, 1),
        [[0.5, 0.25], [0.25, 1.0], [0.0, 0.0]]
    );
}

#[test]
fn vertex_colors_become_linear_on_either_scale() {
    for (full, half) in [("1", "0.50196"), ("255", "128")] {
        let model = parse("a.obj", format!("v 0 0 0\nv 2 0 0 {full} {half} 0\nv 0 3 0\nf 1 2 3\n"));
        let colors = &model.meshes[0].colors.as_ref().unwrap().values;
        assert_eq!([colors[0], colors[2]], [[1.0; 4]; 2]);
        assert!(glam::Vec4::from(colors[1]).abs_diff_eq([1.0, 0.21586, 0.0, 1.0].into(), 1e-4));
    }
}

#[test]
fn chunks_join_without_a_seam() {
    for end in ["\n", "\r\n", "\r"] {
        let mut text = String::new();
        let count = 20_000;
        for i in 0..count {
            write!(text, "v {i} 0 0{end}v {i} \\{end}1 0{end}v {i} 0 1{end}vn {i} 0 0{end}")
                .unwrap();
            write!(text, "f -3//-1 \\{end}{}//{} \\{end}-1//-1{end}", 3 * i + 2, i + 1).unwrap();
        }
        let model = parse("a.obj", &text);
        let mesh = &model.meshes[0];
        assert_eq!(mesh.triangles.len(), count);
        for (i, triangle) in corners(&model).into_iter().enumerate() {
            let x = i as f64;
            assert_eq!(triangle, [[x, 0.0, 0.0], [x, 1.0, 0.0], [x, 0.0, 1.0]]);
            assert_eq!(
                mesh.normals.as_ref().unwrap().corners(&mesh.triangles, i),
                [[x as f32, 0.0, 0.0]; 3]
            );
        }
        assert_refused("a.obj", text + "f 1 2 x", &format!("line {}:", 8 * count + 1));
    }
}

#[test]
fn faults_are_named_with_their_line() {
    for (last_line, words) in [
        ("f 1 2 4\n", "line 5: vertex index 4 is out of range: the file has 3"),
        ("f 0 1 2\n", "line 5: vertex index 0 is out of range: OBJ counts from 1"),
        ("f -1 -2 -4\n", "line 5: vertex index -4 is out of range: only 3 come before it"),
        ("vn 0 0 1\nf 1//1 2//2 3//1\n", "line 6: normal index 2 is out of range"),
        ("f 1 2 99999999999999999999\n", "line 5: expected a corner"),
        ("f 1 2 3.5\n", "found `3.5`"),
        ("v 1 2\nv 1 2 3\n", "line 5: expected a number, but the line ends"),
        ("v 1,2,3\n", "found `1,2,3`"),
        ("v 1 2 \x7f\n", "found `\u{fffd}`"),
        ("v 1 2", "line 5: the file is truncated"),
        ("f 1 2", "line 5: the file is truncated"),
        ("vt 0 0 \\\nv 1 1 1\nvn 0 0 \\\n\\\nv 1 1 1\n", "line 9: expected a number"),
    ] {
        assert_refused("a.obj", format!("{TRIANGLE}{last_line}"), words);
    }
    assert_refused("a.obj", "v 0 0 0\nv 1 0 0\n", "point cloud, with 2 vertices");
    assert_refused("a.obj", "v 0 0 0\nv 1 0 0\nl 1 2\n", "only points, lines or curves");
    assert_refused("a.obj", b"\x64\x86\x02\0\0\0.text", "not Wavefront OBJ text");
}

#[test]
fn coordinates_that_are_not_finite_load_and_are_counted() {
    let text = format!(
        "{TRIANGLE}v nan 0 0\nv -1.#IND00 1.#INF -nan(ind)\nv 1e39 0 0\nf 1 2 4\nf 1 2 5\nf 1 2 6\nf 1 2 2\n"
    );
    let measures = parse("a.obj", text).measure();
    assert_eq!((measures.triangles, measures.non_finite, measures.without_area), (5, 3, 1));
    assert_eq!((measures.area, measures.bounds.unwrap()[1].to_array()), (3.0, [2.0, 3.0, 0.0]));
}
