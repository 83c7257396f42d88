use crate::support::*;

const BODY: &str = "0 0 0\n2 0 0\n0 3 0\n3 0 1 2\n";

#[test]
fn reads_every_text_form() {
    let mut variants = resaved(&format!("OFF\n3 1 0\n{BODY}"));
    for header in [
        "OFF3 1 0\n",
        "# hello\n\noff # there\n3 1\n",
        "3 1 3\n",
        "OFF\n3\n1\n3\n",
        "nOFF 3\n3 1 0\n",
    ] {
        variants.push(format!("{header}{BODY}").into());
    }
    variants.push(format!("OFF 3 1 0 {BODY}").replace('\n', " ").into());
    variants.push(format!("{{ appearance {{ +edge }} = OFF 3 1 0\n{} }}", BODY.trim()).into());
    variants.push("4OFF\n3 1 0\n0 0 0 1\n4 0 0 2\n0 1.5 0 0.5\n3 0 1 2 7\n".into());
    variants.push("nOFF\n2\n3 1 0\n0 0\n2 0\n0 3\n3 0\n1 2\n".into());
    for bytes in variants {
        let model = parse("a.off", &bytes);
        assert_eq!(corners(&model), corners(&parse("a.obj", TRIANGLE)), "{}", bytes.escape_ascii());
        assert_eq!(model.warnings, [""; 0]);
    }
}

#[test]
fn the_keyword_says_what_vertices_carry() {
    let body = BODY.replacen('\n', " 0 0 1  255 0 0 255  0.5 0.25\n", 3);
    let mesh = &parse("a.off", format!("STCNOFF\n3 1 0\n{body}")).meshes[0];
    assert_eq!(mesh.normals.as_ref().unwrap().values, [[0.0, 0.0, 1.0]; 3]);
    assert_eq!(mesh.colors.as_ref().unwrap().values, [[1.0, 0.0, 0.0, 1.0]; 3]);
    assert_eq!(mesh.texcoords[0].values, [[0.5, 0.75]; 3]);
}

#[test]
fn some_faces_may_have_colors() {
    let mesh = &parse("a.off", format!("OFF\n3 2 0\n{BODY}3 2 1 0  0. 1. 0. .5\n")).meshes[0];
    assert_eq!(mesh.colors.as_ref().unwrap().values, [[1.0; 4], [0.0, 1.0, 0.0, 0.5]]);
}

#[test]
fn faults_are_named_with_their_line() {
    assert_refused("a.off", format!("OFF\n3 2 0\n{BODY}"), "line 6: the file is truncated");
    assert_refused("a.off", format!("OFF\n3 2 0\n{} 0 0 0\n", BODY.trim()), "truncated");
    assert_refused("a.off", format!("OFF\n3000000000000 1 0\n{BODY}"), "truncated");
    assert_refused(
        "a.off",
        format!("OFF\n3 2 0\n{BODY}3 0 1 3\n"),
        "line 7: vertex index 3 is out of range",
    );
    assert_refused("a.off", "OFF BINARY\n", "binary OFF");
    assert_refused("a.off", "OFF\n1 0 0\n0 0 0\n", "point cloud");
}
