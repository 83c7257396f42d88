//! What loading a scene found, and what it took.

use std::path::PathBuf;

use octaray_io::{Format, Measures};

/// Facts about a loaded scene, for the user.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// The format of a [bare](crate::Description::bare) model.
    pub format: Option<Format>,
    /// Shapes and meshes, counted once for each instance.
    pub objects: usize,
    /// Triangles, counted once for each instance.
    pub triangles: u64,
    /// Present if [`BuildOptions::measure`](crate::BuildOptions::measure) asked for it.
    pub survey: Option<Survey>,
    /// The names of the materials in the model files.
    pub materials: Vec<String>,
    /// The names of their sets of materials, for [`Object::variant`](crate::description::Object::variant).
    pub variants: Vec<String>,
    /// Every file that was read for the description.
    pub files: Vec<PathBuf>,
    /// The files that its models refer to, with the textures that were not needed.
    pub named_files: Vec<PathBuf>,
    /// What was missing, skipped or rounded, in words for the user.
    pub warnings: Vec<String>,
    /// The time spent reading files and generating meshes.
    pub load_seconds: f64,
    /// The time spent building trees.
    pub build_seconds: f64,
}

/// The size and soundness of a scene's meshes, as placed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Survey {
    /// Counts, area and bounds.
    pub meshes: Measures,
    /// Edges that an odd number of triangles share. Closed meshes have none.
    pub open_edges: u64,
}
