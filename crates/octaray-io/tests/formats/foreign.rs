use crate::support::*;
use crate::threemf::{FACE, model, package, zip};

#[test]
fn a_signature_names_the_format_whatever_the_extension() {
    for (start, words) in [
        ("Kaydara FBX Binary  \0\x1a\0", "FBX file"),
        ("; FBX 7.4.0 project file\n", "FBX file"),
        ("ISO-10303-21;\nHEADER;\nFILE_SCHEMA(('AP214'));", "STEP file"),
        ("ISO-10303-21;\nHEADER;\nFILE_SCHEMA(('IFC4'));", "IfcConvert"),
        (&format!("{:72}S      1\r\n", ""), "IGES"),
        ("#usda 1.0\n", "USD"),
        ("<?xml version=\"1.0\"?>\n<COLLADA>", "Collada"),
        ("<!DOCTYPE X3D>\n<X3D>", "X3D"),
        ("  0\r\nSECTION\r\n  2\r\nHEADER", "DXF"),
        ("BLENDER-v402", "Blender"),
        ("LASF\0\0", "point cloud"),
    ] {
        for name in ["a", "a.3ds", "a.obj", "a.stl", "a.ply", "a.glb", "a.3mf"] {
            assert_refused(name, start, words);
        }
    }
}

#[test]
fn otherwise_the_extension_does() {
    assert_refused("a.SLDPRT", "\x01\x02", "SolidWorks");
    assert_refused("a.gcode.gz", "G28\nG1 X0\n", "sliced from");
    assert_refused("a.usdz", zip(&[("a.usdc", b"")]), "USD");
    assert_refused("a.zip", zip(&[("a.obj", b"")]), "unpack it first");
}

#[test]
fn neither_hides_a_file_that_can_be_read() {
    assert_measures(&parse("a.step", TRIANGLE), 1, 3.0);
    assert_measures(&parse("a.obj", format!("#VRML V2.0, from <COLLADA>\n{TRIANGLE}")), 1, 3.0);
    let root = model(&format!("<object id='1'>{FACE}</object>"), "<item objectid='1'/>");
    assert_measures(&parse("a.amf", package(&root, &[])), 1, 3.0);
}
