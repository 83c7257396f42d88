use octaray_io::Options;

use crate::support::*;
use crate::threemf::{FACE, ITEM, assembly, face, model, package};

/// A mesh within `levels` objects, each of which places the next `copies` times.
fn tower(levels: usize, copies: usize, attributes: &str, mesh: &str) -> Vec<u8> {
    let level = |id| assembly(id, &vec![format!("objectid='{}' {attributes}", id + 1); copies]);
    let objects: String = (1..=levels).map(level).collect();
    package(model(&format!("{objects}<object id='{}'>{mesh}</object>", levels + 1), ITEM), &[])
}

#[test]
fn components_are_counted_before_they_are_expanded() {
    assert_measures(&parse("a.3mf", tower(255, 1, "", FACE)), 1, 3.0);
    assert_measures(&parse("a.3mf", tower(10, 2, "", FACE)), 1024, 3072.0);
    for levels in [256, 20_000] {
        assert_refused("a.3mf", tower(levels, 1, "", FACE), "deeper than the limit of 256");
    }
    for mesh in [FACE, ""] {
        assert_refused("a.3mf", tower(100, 10, "", mesh), "limit of 10000000 objects");
    }
    let cycle = "<components><component objectid='2'/></components>";
    assert_refused("a.3mf", tower(3, 1, "", cycle), "a component of itself");

    let large =
        FACE.replace("</vertices>", &("<vertex x='0' y='0' z='0'/>".repeat(300) + "</vertices>"));
    let flat = "transform='1 0 0 0 1 0 0 0 0 0 0 0'";
    assert_refused("a.3mf", tower(6, 10, flat, &large), "copies pass the limit");
}

#[test]
fn xml_is_bounded() {
    let with = |extra: String| package(face().replace("<build>", &(extra + "<build>")), &[]);
    assert_refused("a.3mf", with("<a>".repeat(300)), "deeper than the limit");
    assert_refused("a.3mf", with(" ".repeat(33 << 20)), "longer than the limit");
    let repeats =
        format!("<a xmlns='urn:a' b='{}' {}/>", " ".repeat(1 << 20), "b='' ".repeat(100_000));
    assert_measures(&parse("a.3mf", with(repeats)), 1, 3.0);
    let entity = face().replace("<model", "<!DOCTYPE model [<!ENTITY two '2'>]><model");
    assert_refused("a.3mf", package(entity.replace("x='2'", "x='&two;'"), &[]), "found `&two;`");
}

#[test]
fn sizes_are_checked_before_unpacking() {
    let names = ["a", "b", "c"];
    let root =
        model(&assembly(1, &names.map(|name| format!("q:path='/{name}' objectid='1'"))), ITEM);
    let part = face();
    let honest = package(root, &names.map(|name| (name, part.as_bytes())));
    assert_measures(&parse("a.3mf", &honest), 3, 9.0);

    // The unpacked size is 24 bytes into an entry of the directory.
    let declaring = |size: u32| {
        let mut bytes = honest.clone();
        let starts = (0..honest.len()).filter(|&at| honest[at..].starts_with(b"PK\x01\x02"));
        starts.skip(2).for_each(|at| bytes[at + 24..at + 28].copy_from_slice(&size.to_le_bytes()));
        bytes
    };
    assert_refused("a.3mf", declaring(100 << 20), "part `a`: the archive expands past the limit");
    assert_refused("a.3mf", declaring(10), "part `a`");
}

#[test]
fn the_budget_is_asked() {
    let budget = |triangles, _| Err(format!("no room for {triangles}"));
    let options = Options { budget: Some(&budget), ..Options::default() };
    let error = octaray_io::load_bytes("a.3mf", &package(face(), &[]), &options).unwrap_err();
    assert!(error.to_string().contains("no room for 1"), "{error}");
}
