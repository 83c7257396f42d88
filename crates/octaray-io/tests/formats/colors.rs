//! Colours that programs keep where their formats have none.

use octaray_io::Pixels;

use crate::support::*;

const RED: [f32; 4] = [1.0, 0.0, 0.0, 1.0];
const GREEN: [f32; 4] = [0.0, 1.0, 0.0, 1.0];
const BLUE: [f32; 4] = [0.0, 0.0, 1.0, 1.0];
const BLACK: [f32; 4] = [0.0, 0.0, 0.0, 1.0];
const WHITE: [f32; 4] = [1.0; 4];

fn colors(name: &str, bytes: impl AsRef<[u8]>) -> Vec<[f32; 4]> {
    parse(name, bytes).meshes.remove(0).colors.map(|colors| colors.values).unwrap_or_default()
}

fn facets(header: &[u8], codes: &[u16]) -> Vec<[f32; 4]> {
    let numbers =
        [0.0f32, 0.0, 1.0, 0.0, 0.0, 0.0, 2.0, 0.0, 0.0, 0.0, 3.0, 0.0].map(f32::to_le_bytes);
    let mut bytes = header.to_vec();
    bytes.resize(80, b' ');
    bytes.extend((codes.len() as u32).to_le_bytes());
    bytes.extend(
        codes.iter().flat_map(|code| [numbers.as_flattened(), &code.to_le_bytes()].concat()),
    );
    colors("a.stl", bytes)
}

#[test]
fn stl_facets_are_colored_by_either_convention() {
    let magics = b"part COLOR=\0\xff\0\xff";
    assert_eq!(facets(magics, &[0x001f, 0x7c00, 0x8000, 0]), [RED, BLUE, GREEN, BLACK]);
    assert_eq!(facets(magics, &[0x001f; 2]), [RED; 2]);
    assert_eq!(facets(magics, &[0; 2]), [GREEN; 2]);
    assert_eq!(facets(b"COLOR=\x7f\x7f\x7f MATERIAL=", &[0x801f, 0xfc00]), [RED, BLUE]);
    assert_eq!(facets(b"VisCAM", &[0x801f, 0xfc00, 0]), [BLUE, RED, WHITE]);
    let late = facets(b"", &[vec![0x801f; 12_000], vec![0xfc00]].concat());
    assert!(late[..12_000] == [BLUE; 12_000] && late[12_000..] == [RED]);
}

#[test]
fn junk_in_stl_facets_is_not_color() {
    for codes in [[0; 2], [0x2020; 2], [0xcccc; 2], [0, 0xffff], [1, 2], [0x9234, 0x1234]] {
        assert!(facets(b"", &codes).is_empty(), "{codes:?}");
    }
    for code in [0, 0x2020, 0x4e73, 0x8000] {
        assert!(facets(b"STLB ATF COLOR=\xa0\xa0\xa0\xff", &[code; 2]).is_empty());
    }
}

#[test]
fn polypaint_colors_the_vertices_before_it() {
    let text = format!("{TRIANGLE}{TRIANGLE}#MRGB 00ff0000ff00FF00\r\n#MRGB ff0000ff\n{TRIANGLE}");
    assert_eq!(colors("a.obj", text), [[WHITE; 3], [RED, GREEN, BLUE], [WHITE; 3]].concat());
    assert!(colors("a.obj", format!("{TRIANGLE}#MRGB \n#MRGB ffffffffzzzzzzzz12\n")).is_empty());

    // Vertices and colours both span several chunks.
    let line = format!("#MRGB {}\n", "ffff0000ff00ff00ff0000ff".repeat(20));
    let text = "v 0 0 0\n".repeat(90_000) + &line.repeat(1500) + "f 1 2 3\n";
    assert!(colors("a.obj", text) == [RED, GREEN, BLUE].repeat(30_000));
}

#[test]
fn a_ply_texture_may_be_named_after_its_file() {
    let folder = Folder::new();
    folder.write("my.scan_a.png", png(&[[1, 2, 3, 4]]));
    let properties =
        ["x", "y", "z", "s", "t"].map(|name| format!("property float {name}\n")).concat();
    let text = format!(
        "ply\nformat ascii 1.0\ncomment TextureFile <this>_a.png\nelement vertex 3\n{properties}\
         element face 1\nproperty list uchar int vertex_indices\nend_header\n\
         0 0 0 0 0\n1 0 0 1 0\n0 1 0 0 1\n3 0 1 2\n"
    );
    for name in ["my.scan.ply", "my.scan.ply.gz"] {
        assert_eq!(folder.load(name, &text).images[0].pixels, Pixels::Bytes(vec![[1, 2, 3, 4]]));
    }
}
