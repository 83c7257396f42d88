use std::io::Cursor;
use std::path::PathBuf;

use glam::{DVec3, Vec3};
use octaray_io::{Error, Model, Options, Output, Outputs};

/// A right triangle of area 3, as OBJ.
pub const TRIANGLE: &str = "v 0 0 0\nv 2 0 0\nv 0 3 0\nf 1 2 3\n";

#[track_caller]
pub fn parse(name: &str, bytes: impl AsRef<[u8]>) -> Model {
    octaray_io::load_bytes(name, bytes.as_ref(), &Options::default()).unwrap()
}

#[track_caller]
pub fn assert_refused(name: &str, bytes: impl AsRef<[u8]>, words: &str) {
    let message =
        octaray_io::load_bytes(name, bytes.as_ref(), &Options::default()).unwrap_err().to_string();
    assert!(message.starts_with(name) && message.contains(words), "{message:?} lacks {words:?}");
}

#[track_caller]
pub fn assert_warns(model: &Model, words: &str) {
    assert!(
        model.warnings.iter().any(|warning| warning.contains(words)),
        "{:?} lacks {words:?}",
        model.warnings
    );
}

#[track_caller]
pub fn assert_measures(model: &Model, triangles: u64, area: f64) {
    let measures = model.measure();
    assert_eq!(measures.triangles, triangles);
    assert!((measures.area - area).abs() <= 1e-6 * area, "area {} is not {area}", measures.area);
}

pub fn output(path: PathBuf) -> Result<Output, Error> {
    Outputs::check(&[], std::slice::from_ref(&path), &[])?.create(&path)
}

/// The corners of every triangle, in the file's coordinates.
pub fn corners(model: &Model) -> Vec<[[f64; 3]; 3]> {
    let mut placed = Vec::new();
    for instance in &model.instances {
        let mesh = &model.meshes[instance.mesh];
        let place = |vertex: u32| -> DVec3 {
            let position = Vec3::from(mesh.positions[vertex as usize]).as_dvec3();
            instance.transform.transform_point3(position) + model.origin
        };
        placed.extend(
            mesh.triangles.iter().map(|triangle| triangle.map(|vertex| place(vertex).to_array())),
        );
    }
    placed
}

/// A text as other systems and editors save it.
pub fn resaved(text: &str) -> Vec<Vec<u8>> {
    let marked = format!("\u{feff}{text}");
    vec![
        text.replace('\n', "\r\n").into(),
        text.replace('\n', "\r").into(),
        text.replace('\n', " \t\n\n  ").replace(' ', " \t").into(),
        text.to_uppercase().into(),
        text.trim_end().into(),
        format!("{text}\x1a\0\0").into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        marked.into(),
    ]
}

/// A PNG of one row.
pub fn png(pixels: &[[u8; 4]]) -> Vec<u8> {
    let image = image::RgbaImage::from_raw(pixels.len() as u32, 1, pixels.concat()).unwrap();
    let mut bytes = Cursor::new(Vec::new());
    image.write_to(&mut bytes, image::ImageFormat::Png).unwrap();
    bytes.into_inner()
}

pub struct Folder(pub tempfile::TempDir);

impl Folder {
    pub fn new() -> Folder {
        Folder(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, bytes).unwrap();
        path
    }

    #[track_caller]
    pub fn load(&self, name: &str, bytes: impl AsRef<[u8]>) -> Model {
        octaray_io::load(self.write(name, bytes), &Options::default()).unwrap()
    }
}
