//! Files whose headers are consistent, but untrue.

use std::fs;
use std::path::Path;

use exr::math::Vec2;
use exr::meta::MetaData;
use exr::meta::attribute::{AttributeValue, Text};
use exr::meta::header::Header;

/// The error for a released checkpoint whose header has this size, and whose record is edited.
fn refusal(size: [usize; 2], edits: &[(&str, &str)]) -> String {
    let path = "tests/released/long.exr.8c03de2a.checkpoint/frame-1.exr";
    let bytes = fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap();
    let mut rest = &bytes[..];
    let mut header = MetaData::read_from_buffered(&mut rest, true).unwrap().headers.remove(0);
    let record = header.own_attributes.other.get_mut(&b"octarayPart"[..]).unwrap();
    let (width, height) = (format!("\"width\":{}", size[0]), format!("\"height\":{}", size[1]));
    let mut json = record.to_text().unwrap().to_string();
    for (from, to) in [("\"width\":96", &*width), ("\"height\":64", &height)].iter().chain(edits) {
        assert!(json.contains(from), "{json}");
        json = json.replace(from, to);
    }
    *record = AttributeValue::Text(Text::from(&*json));
    header.layer_size = Vec2(size[0], size[1]);
    header.shared_attributes.display_window.size = header.layer_size;
    let Header { compression, blocks, line_order, .. } = header;
    let mut file = bytes[..8].to_vec();
    header.with_encoding(compression, blocks, line_order).write(&mut file).unwrap();
    file.extend(rest);

    let folder = tempfile::tempdir().unwrap();
    let [part, output] = ["part.exr", "out.exr"].map(|name| folder.path().join(name));
    fs::write(&part, file).unwrap();
    octaray_job::merge_unfinished(&[part], &output, Default::default()).unwrap_err().to_string()
}

#[test]
fn claims_are_refused_before_they_cost_memory() {
    assert!(refusal([16_384, 16_384], &[]).contains("ends early"));
    assert!(refusal([32_768, 32_768], &[]).contains("out of range"));
    for edit in [
        ("\"frames\":1", "\"frames\":4000000000"),
        ("\"frame\":0", "\"frame\":4294967295"),
        ("\"tile_side\":8", "\"tile_side\":1"),
        ("\"fps\":25", "\"fps\":0"),
        ("\"end\":96", "\"end\":18446744073709551615"),
        ("\"end\":96", "\"end\":14"),
        ("\"aovs\"", "\"full_size\":[95,64],\"aovs\""),
    ] {
        assert!(refusal([96, 64], &[edit]).contains("out of range"), "{edit:?}");
    }
    assert!(refusal([96, 64], &[("\"start\":15", "\"start\":16")]).contains("checksum"));
}
