//! Files that are long enough to be read in several pieces.

use std::fmt::Write;

use octaray_io::{ErrorKind, Options, Place};

use crate::support::{Folder, corners};

const VERTICES: u32 = 30_000;

fn position(vertex: u32) -> [f32; 3] {
    [(vertex / 2) as f32, (vertex % 2) as f32, 0.25 * vertex as f32]
}

fn triangles() -> impl Iterator<Item = [u32; 3]> {
    (0..VERTICES - 2).map(|first| [first, first + 1, first + 2])
}

fn expected() -> Vec<[[f64; 3]; 3]> {
    triangles().map(|triangle| triangle.map(|vertex| position(vertex).map(f64::from))).collect()
}

fn ply_header(encoding: &str, properties: &str, faces: u32) -> String {
    format!(
        "ply\nformat {encoding} 1.0\nelement vertex {VERTICES}\nproperty float x\nproperty float y\n\
         property float z\n{properties}element face {faces}\nproperty list uchar int vertex_indices\n\
         end_header\n"
    )
}

/// The mesh in each text format. Statements run over several lines where the format allows that.
fn texts() -> [(&'static str, String); 3] {
    let point = |vertex| position(vertex).map(|x| x.to_string()).join(" ");
    let (mut obj, mut stl) = (String::new(), "solid strip\n".to_owned());
    let mut ply = ply_header("ascii", "", VERTICES - 2);
    for vertex in 0..VERTICES {
        writeln!(obj, "v \\\n{}", point(vertex)).unwrap();
        writeln!(ply, "{}", point(vertex)).unwrap();
    }
    for triangle @ [a, b, c] in triangles() {
        writeln!(obj, "f {} {} \\\n{}", a + 1, b + 1, c + 1).unwrap();
        writeln!(ply, "3 {a} {b} {c}").unwrap();
        let [a, b, c] = triangle.map(point);
        writeln!(stl, "facet\nvertex\n{a}\nvertex\n{b}\nvertex\n{c}\nendfacet").unwrap();
    }
    [("a.obj", obj), ("a.ply", ply), ("a.stl", stl + "endsolid\n")]
}

#[test]
fn text_is_read_across_pieces_and_a_fault_has_its_line() {
    let (folder, expected) = (Folder::new(), expected());
    for (name, text) in texts() {
        let at = text.rfind("7499.5").unwrap();
        let line = text[..at].matches('\n').count() as u64 + 1;
        let damaged = format!("{}x{}", &text[..at], &text[at + 1..]);
        for (mark, end) in [("", "\n"), ("\u{feff}", "\r\n"), ("", "\r")] {
            let resaved = |text: &str| format!("{mark}{}", text.replace('\n', end));
            assert!(corners(&folder.load(name, resaved(&text))) == expected, "{name} {end:?}");
            let path = folder.write(name, resaved(&damaged));
            let error = octaray_io::load(path, &Options::default()).unwrap_err();
            assert_eq!(error.place, Some(Place::Line(line)), "{error}");
        }
    }
}

/// Triangles, and one quad that comes after `early` of them.
fn binary_ply(early: usize) -> Vec<u8> {
    let properties = "property uchar red\nproperty uchar green\nproperty uchar blue\n";
    let mut bytes = ply_header("binary_little_endian", properties, VERTICES - 3).into_bytes();
    for vertex in 0..VERTICES {
        bytes.extend(position(vertex).iter().flat_map(|x| x.to_le_bytes()));
        bytes.extend([255 * (vertex % 2) as u8, 0, 255]);
    }
    let mut faces = Vec::from_iter(triangles().take(VERTICES as usize - 4).map(Vec::from));
    faces.insert(early, vec![0, 1, 3, 2]);
    for face in faces {
        bytes.push(face.len() as u8);
        bytes.extend(face.iter().flat_map(|index| index.to_le_bytes()));
    }
    bytes
}

#[test]
fn binary_records_are_read_across_pieces_wherever_a_polygon_comes() {
    let folder = Folder::new();
    for early in [0, 7, 20_164, 25_000] {
        let mut mesh = folder.load("a.ply", binary_ply(early)).meshes.remove(0);
        assert!(mesh.positions.iter().copied().eq((0..VERTICES).map(position)));
        let reds = mesh.colors.unwrap().values.into_iter().map(|color| color[0]);
        assert!(reds.eq((0..VERTICES).map(|vertex| (vertex % 2) as f32)));
        assert!(mesh.triangles.drain(early..early + 2).eq([[0, 1, 3], [0, 3, 2]]));
        assert!(mesh.triangles.into_iter().eq(triangles().take(VERTICES as usize - 4)));
    }
    let whole = binary_ply(0);
    for length in [300_000, whole.len() - 1] {
        let error = octaray_io::load(folder.write("a.ply", &whole[..length]), &Options::default());
        let error = error.unwrap_err();
        assert!(matches!(error.kind, ErrorKind::Truncated(_)), "{error}");
        assert_eq!(error.place, Some(Place::Offset(length as u64)));
    }

    let mut stl = [&[0; 80][..], &(VERTICES - 2).to_le_bytes()].concat();
    for triangle in triangles() {
        let numbers = [[0.0; 3]].into_iter().chain(triangle.map(position)).flatten();
        stl.extend(numbers.flat_map(f32::to_le_bytes).chain([0; 2]));
    }
    assert!(corners(&folder.load("a.stl", stl)) == expected());
}

#[test]
fn the_budget_hears_of_a_mesh_and_can_refuse_it() {
    let budget = |triangles: u64, bytes: u64| match (triangles, bytes / triangles) {
        (25_000..45_000, 20..200) => Err("no room".to_owned()),
        _ => Ok(()),
    };
    let options = Options { budget: Some(&budget), ..Options::default() };
    let texts = texts().map(|(name, text)| (name, text.into_bytes()));
    for (name, bytes) in texts.into_iter().chain([("b.ply", binary_ply(0))]) {
        let error = octaray_io::load_bytes(name, &bytes, &options).unwrap_err();
        assert_eq!(error.to_string(), format!("{name}: no room"));
    }
}
