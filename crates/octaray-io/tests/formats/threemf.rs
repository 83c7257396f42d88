use std::io::{Cursor, Write};

use octaray_io::{Format, Options};
use zip::write::SimpleFileOptions;

use crate::support::*;

/// The mesh of [`TRIANGLE`].
pub const FACE: &str = "<mesh><vertices><vertex x='0' y='0' z='0'/><vertex x='2' y='0' z='0'/>\
    <vertex z='0' y='3' x='0'/></vertices><triangles><triangle v1='0' v2='1' v3='2'/></triangles></mesh>";
pub const ITEM: &str = "<item objectid='1'/>";

pub fn zip(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        // Deflating is slow in a build for tests.
        let method = match bytes.len() {
            0..10_000 => zip::CompressionMethod::Deflated,
            _ => zip::CompressionMethod::Stored,
        };
        zip.start_file(name, SimpleFileOptions::default().compression_method(method)).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

pub fn package(root: impl AsRef<[u8]>, more: &[(&str, &[u8])]) -> Vec<u8> {
    let relationships = b"<Relationships><Relationship Target='/3D/My%20root.model' \
        Type='http://schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel'/></Relationships>";
    zip(&[&[("_rels/.rels", &relationships[..]), ("3d/my root.MODEL", root.as_ref())], more]
        .concat())
}

pub fn model(resources: &str, build: &str) -> String {
    let base = "http://schemas.microsoft.com/3dmanufacturing";
    format!(
        "<?xml version='1.0'?>\n<model unit='millimeter' xmlns='{base}/core/2015/02' \
         xmlns:m='{base}/material/2015/02' xmlns:q='{base}/production/2015/06' xmlns:x='urn:x'>\
         <resources>{resources}</resources><build>{build}</build></model>"
    )
}

pub fn face() -> String {
    model(&format!("<object id='1'>{FACE}</object>"), ITEM)
}

/// An object whose components have these attributes.
pub fn assembly(id: usize, components: &[impl AsRef<str>]) -> String {
    let list: String =
        components.iter().map(|own| format!("<component {}/>", own.as_ref())).collect();
    format!("<object id='{id}'><components>{list}</components></object>")
}

#[test]
fn is_found_however_it_was_saved() {
    let text = face();
    let prefixed = text.replace('<', "<c:").replace("<c:/", "</c:").replace("<c:?", "<?");
    let mut latin = text.replace("id='1'>", "id='1' name='~'>").into_bytes();
    latin.iter_mut().filter(|byte| **byte == b'~').for_each(|byte| *byte = 0xe9);
    for bytes in [
        package(&text, &[]),
        zip(&[("3D/3dmodel.model", text.as_bytes())]),
        package(prefixed.replace("xmlns=", "xmlns:c="), &[]),
        package(text.replace("<vertices>", "<vertices><x:vertex x='9' y='9' z='9'/>"), &[]),
        package(text.replace("x='2'", "x = \" 2,0\""), &[]),
        package(&resaved(&text)[6], &[]),
        package(latin, &[]),
    ] {
        for name in ["a.3MF", "a.zip", "a.stl"] {
            let model = parse(name, &bytes);
            assert_eq!(corners(&model), corners(&parse("a.obj", TRIANGLE)));
            assert_eq!((model.format, model.warnings.len()), (Format::ThreeMf, 0));
            assert!(model.meshes[0].materials.is_empty() && model.meshes[0].colors.is_none());
        }
    }
    assert_measures(&Folder::new().load("a.3mf", package(&text, &[])), 1, 3.0);
}

#[test]
fn components_and_items_share_a_mesh() {
    let turned = assembly(2, &["objectid='1' transform='0 1 0 -1 0 0 0 0 1 10 0 0'"]);
    let build = "<item objectid='2' transform='-1 0 0 0 1 0 0 0 1 0 0 5'/><item objectid='1'/>\
        <item objectid='1' transform='2 0 0 0 1 0 0 0 0 0 0 7'/>";
    let root = model(&format!("<object id='1' name='A &amp; B'>{FACE}</object>{turned}"), build);
    let model = parse("a.3mf", package(root, &[]));
    assert!(model.instances.iter().all(|instance| instance.name.as_deref() == Some("A & B")));
    assert_eq!(Vec::from_iter(model.instances.iter().map(|instance| instance.mesh)), [0, 0, 1]);
    let placed = corners(&model);
    assert_eq!(placed[0], [[-10.0, 0.0, 5.0], [-10.0, 2.0, 5.0], [-7.0, 0.0, 5.0]]);
    assert_eq!(placed[2], [[0.0, 0.0, 7.0], [4.0, 0.0, 7.0], [0.0, 3.0, 7.0]]);
}

#[test]
fn further_parts_have_their_own_ids_and_units() {
    let root = model(&assembly(1, &["q:path='/3D/Objects/a.model' objectid='2'"]), ITEM);
    let moved = assembly(2, &["objectid='1' transform='1 0 0 0 1 0 0 0 1 0 0 1'"]);
    let part = model(&format!("<object id='1'>{FACE}</object>{moved}"), ITEM);
    let part = part.replace("millimeter", "centimeter");
    let model = parse("a.3mf", package(&root, &[("3D/Objects/a.model", part.as_bytes())]));
    assert_eq!(corners(&model), [[[0.0, 0.0, 10.0], [20.0, 0.0, 10.0], [0.0, 30.0, 10.0]]]);
    assert_refused("a.3mf", package(root, &[]), "`3d/objects/a.model`: the archive lacks it");
}

#[test]
fn coordinates_keep_their_digits_and_unit() {
    let root = face().replace("x='2'", "x='100000000.25'").replace("millimeter", "inch");
    let options = Options { keep_f64: true, ..Options::default() };
    let model = octaray_io::load_bytes("a.3mf", &package(root, &[]), &options).unwrap();
    assert_eq!(model.meshes[0].wide_positions[1], [100_000_000.25, 0.0, 0.0]);
}

#[test]
fn extensions_stop_only_what_needs_them() {
    let changed = |from, to| package(face().replace(from, to), &[]);
    assert_warns(&parse("a.3mf", changed("unit=", "requiredextensions='q m x' unit=")), "`urn:x`");
    assert_warns(&parse("a.3mf", changed("</mesh>", "<x:beamlattice/></mesh>")), "beam lattice");
    assert_refused("a.3mf", changed(FACE, "<mesh><x:beamlattice/></mesh>"), "beam lattice");
    assert_refused("a.3mf", changed(FACE, "<x:booleanshape objectid='3'/>"), "boolean");

    let keys = b"<Relationships><Relationship Type='urn:a/keystore'/></Relationships>";
    let locked = zip(&[("_rels/.rels", keys), ("3D/3dmodel.model", b"%3McF\0\0\x91")]);
    assert_refused("a.3mf", locked, "encrypted");
    let sliced = package(model("", ""), &[("Metadata/plate_1.gcode", b"G28")]);
    assert_refused("a.gcode.3mf", sliced, "only sliced G-code");
}

#[test]
fn faults_are_named_with_their_place() {
    let text = face();
    let place = format!(
        "byte {}: part `3d/my root.model`: vertex index 3",
        text.find("<triangle ").unwrap()
    );
    for (from, to, words) in [
        ("v3='2'", "v3='3'", &*place),
        ("v3='2'", "v3='-1'", "a whole number for `v3`"),
        ("v3='2'", "", "`v1`, `v2` and `v3`"),
        ("x='2'", "x='two'", "a number for `x`, found `two`"),
        ("</mesh>", "</mash>", "XML is damaged"),
        ("</model>", "", "truncated"),
        ("</resources>", "<object id='1'/></resources>", "two objects have the id 1"),
        (
            "objectid='1'",
            "objectid='5'",
            "object 5 of part `3d/my root.model` is placed, but missing",
        ),
        ("objectid='1'", "objectid='1' transform='1 0 0'", "12 numbers"),
        ("objectid='1'", "objectid='1' transform='1 0 0 0 1 0 0 0 1 0 0 inf'", "not finite"),
        (ITEM, "", "no triangles"),
    ] {
        assert_refused("a.3mf", package(text.replace(from, to), &[]), words);
    }
    let whole = package(&text, &[]);
    for length in 4..whole.len() - 2 {
        assert_refused("a.3mf", &whole[..length], "truncated");
    }
    let mut stored = package(text + &" ".repeat(10_000), &[]);
    let at = stored.windows(5).position(|bytes| bytes == b"x='2'").unwrap();
    stored[at + 3] = b'3';
    assert_refused("a.3mf", stored, "checksum");
    assert_refused("a.3mf", zip(&[("a.txt", b"")]), "holds no 3D model");
    assert_refused("a.3mf", "hello", "not a zip archive");
}
