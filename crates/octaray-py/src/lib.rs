//! `octaray._native`: the part of the Python package that is not Python.
//!
//! The package's Python half checks arguments and shapes results. This half reads arrays where they
//! lie, and does the work without the interpreter's lock. `_native.pyi` describes it to that half.

mod arrays;
mod build;
mod error;
mod faces;
mod hits;
mod output;
mod points;
mod rays;
mod render;
mod threads;

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use octaray::glam::Vec3;
use octaray_scene::{Assembly, Description};
use pyo3::prelude::*;

use crate::faces::Faces;

/// A scene that never changes, so results can refer to it and threads can share it.
#[pyclass(frozen, module = "octaray._native")]
struct Built {
    description: Arc<Description>,
    assembly: Arc<Assembly>,
    /// Whether every object is a mesh, so that a hit's surface does not depend on its ray.
    has_only_meshes: bool,
    normals: Faces<Vec3>,
    corners: Faces<[Vec3; 3]>,
    /// Whether it has been asked an inside test, and a winding number.
    is_surveyed: [AtomicBool; 2],
    /// Locked only with the interpreter's lock held, so never during a fork.
    world: Mutex<Option<render::Stage>>,
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    use pyo3::wrap_pyfunction as function;

    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<Built>()?;
    [
        function!(build::from_arrays, module),
        function!(build::from_file, module),
        function!(build::moved, module),
        function!(build::mesh, module),
        function!(build::facts, module),
        function!(rays::closest_hits, module),
        function!(rays::any_hits, module),
        function!(rays::all_hits, module),
        function!(hits::normals, module),
        function!(hits::positions, module),
        function!(hits::objects, module),
        function!(points::nearest, module),
        function!(points::feet, module),
        function!(points::contains, module),
        function!(points::signed_distance, module),
        function!(points::winding_number, module),
        function!(render::flag_names, module),
        function!(render::render, module),
    ]
    .into_iter()
    .try_for_each(|function| module.add_function(function?))
}
