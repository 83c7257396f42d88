//! What the fuzz targets share: the promises that a loaded model has to keep.
#![cfg(feature = "files")]

use std::path::PathBuf;
use std::sync::LazyLock;

use octaray_io::{Error, Model, Options};

/// Decoding images is the work of another project.
pub const OPTIONS: Options =
    Options { skip_textures: true, keep_f64: false, variant: None, progress: None, budget: None };

/// Loads bytes as the format that `name` implies, and checks the outcome.
pub fn load(name: &str, bytes: &[u8]) {
    check(octaray_io::load_bytes(name, bytes, &OPTIONS));
}

/// Writes a file in a folder of this process, for the readers that take a path.
pub fn write(name: &str, bytes: &[u8]) -> PathBuf {
    static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());
    let path = FOLDER.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    path
}

/// Every index of a model is in range, and no message can control a terminal.
pub fn check(outcome: Result<Model, Error>) {
    let model = match outcome {
        Ok(model) => model,
        Err(error) => return assert!(!error.to_string().contains(char::is_control), "{error:?}"),
    };
    assert!(!model.warnings.concat().contains(char::is_control), "{:?}", model.warnings);
    assert!(model.origin.is_finite());
    for instance in &model.instances {
        assert!(instance.mesh < model.meshes.len() && instance.transform.inverse().is_finite());
    }
    for mesh in &model.meshes {
        let triangles = &mesh.triangles;
        assert!(mesh.materials.is_empty() || mesh.materials.len() == triangles.len());
        for index in 0..triangles.len() {
            assert!(mesh.material(index).is_none_or(|material| material < model.materials.len()));
            mesh.normals.iter().for_each(|normals| _ = normals.corners(triangles, index));
            mesh.tangents.iter().for_each(|tangents| _ = tangents.corners(triangles, index));
            mesh.colors.iter().for_each(|colors| _ = colors.corners(triangles, index));
            mesh.texcoords.iter().for_each(|set| _ = set.corners(triangles, index));
        }
    }
    let placed = model.measure().triangles;
    assert!(placed > 0 && model.open_edges() <= 3 * placed);
}
