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
    assert_warns(&parse("a.stl", binary("", 1, 2)), "declares only 1");
}

#[test]
fn faults_are_named_with_their_place() {
    assert_refused(
        "a.stl",
        binary("solid", u32::MAX, 2),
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
