//! Making scenes from arrays and files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use numpy::{PyReadonlyArray2, PyUntypedArrayMethods};
use octaray::{Kind, Quality};
use octaray_scene::description::Shape;
use octaray_scene::{Assembly, BuildOptions, Description, Mesh};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::Built;
use crate::arrays::{Argument, Array, Operand};
use crate::error::{Raised, require_memory};
use crate::output::Output;
use crate::threads::{Threads, job};

/// So many triangles are worth a thread.
pub(crate) const SHARE: usize = 1 << 14;

impl Built {
    fn new(description: Description, assembly: Assembly) -> Self {
        let is_mesh = |kind| matches!(kind, Kind::Mesh | Kind::DeformableMesh);
        let has_only_meshes = assembly.scene.objects().all(|own| is_mesh(own.geometry.kind()));
        let (description, assembly) = (description.into(), assembly.into());
        Self {
            description,
            assembly,
            has_only_meshes,
            normals: Default::default(),
            corners: Default::default(),
            is_surveyed: Default::default(),
            world: None.into(),
        }
    }

    fn build(description: Description, quality: Quality) -> PyResult<Self> {
        let options = BuildOptions { quality, ..BuildOptions::default() };
        let assembly = Assembly::build(&description, &options).map_err(Raised::raised)?;
        Ok(Self::new(description, assembly))
    }

    /// The arrays that it was made from, unless it is from a file.
    fn given(&self) -> Option<&Mesh> {
        if let Shape::Mesh(mesh) = &self.description.objects.first()?.shape {
            Some(mesh)
        } else {
            None
        }
    }
}

/// A copy of some vertices and faces, with all the digits that they have.
fn copied(vertices: &Array, faces: &[[u32; 3]]) -> PyResult<Description> {
    let vertices = Argument::vectors("vertices", vertices)?;
    let (operand, count) =
        (Operand::new(&vertices, vertices.shape()), vertices.shape().iter().product());
    require_memory(
        usize::saturating_mul(count, 24).saturating_add(size_of_val(faces)),
        "the mesh",
    )?;
    let mut mesh = Mesh { triangles: faces.to_vec(), ..Mesh::default() };
    if operand.is_f32 {
        operand.collect(0..count, &mut mesh.positions, |vertex| vertex.map(|own| own as f32));
    } else {
        operand.collect(0..count, &mut mesh.wide_positions, |vertex| vertex);
    }
    Ok(Description::of_mesh(mesh))
}

#[pyfunction]
pub(crate) fn from_arrays(
    vertices: &Array,
    faces: PyReadonlyArray2<u32>,
    quality: &str,
    threads: Threads,
) -> PyResult<Built> {
    let (quality, faces) =
        (quality.parse().map_err(Raised::raised)?, faces.as_slice()?.as_chunks().0);
    let (description, threads) =
        (copied(vertices, faces)?, threads.for_shares(faces.len() / SHARE));
    job(vertices.py(), threads, move |_| Built::build(description, quality))
}

#[pyfunction]
pub(crate) fn from_file(
    py: Python,
    path: PathBuf,
    quality: &str,
    threads: Threads,
) -> PyResult<Built> {
    let quality = quality.parse().map_err(Raised::raised)?;
    job(py, threads.for_shares(usize::MAX), move |_| {
        Built::build(Description::read(path).map_err(Raised::raised)?, quality)
    })
}

/// The same faces with other vertices.
#[pyfunction]
pub(crate) fn moved(built: &Built, vertices: &Array, threads: Threads) -> PyResult<Built> {
    let given = built.given().ok_or_else(|| PyValueError::new_err("the scene is from a file"))?;
    let (count, needed) = (vertices.len() / 3, given.vertices());
    if count != needed {
        let text =
            format!("the scene has {needed} vertices, not {count}; make a new one for other faces");
        return Err(PyValueError::new_err(text));
    }
    let (description, earlier) = (copied(vertices, &given.triangles)?, built.assembly.clone());
    job(vertices.py(), threads.for_shares(given.triangles.len() / SHARE), move |_| {
        let assembly = earlier.moved(&description).map_err(Raised::raised)?;
        Ok(Built::new(description, assembly))
    })
}

/// The vertices and faces of a scene of one mesh. A file is read again.
#[pyfunction]
pub(crate) fn mesh<'py>(py: Python<'py>, built: &Built) -> PyResult<(Array<'py>, Array<'py>)> {
    let description = Arc::clone(&built.description);
    let read;
    let mesh = match built.given() {
        Some(mesh) => mesh,
        None => {
            read = job(py, Threads::ALL.for_shares(usize::MAX), move |_| {
                match &description.objects[..] {
                    [only]
                        if description.bare
                            && let Shape::File(path) = &only.shape =>
                    {
                        read_mesh(path)
                    }
                    _ => Ok(None),
                }
            })?;
            let text = "only a scene of one mesh has vertices and faces; this is a scene file or has parts";
            read.as_ref().ok_or_else(|| PyValueError::new_err(text))?
        }
    };
    let vertices = match mesh.wide_positions.is_empty() {
        true => Output::copy::<f32>(py, &mesh.positions)?,
        false => Output::copy::<f64>(py, &mesh.wide_positions)?,
    };
    Ok((vertices, Output::copy::<u32>(py, &mesh.triangles)?))
}

/// The mesh of a model where it stands, if there is just one and it is not mirrored.
fn read_mesh(path: &Path) -> PyResult<Option<Mesh>> {
    let options = octaray_io::Options { skip_textures: true, keep_f64: true, ..Default::default() };
    let mut model = octaray_io::load(path, &options).map_err(Raised::raised)?;
    let ([only], Some(mut mesh)) = (&model.instances[..], model.meshes.pop()) else {
        return Ok(None);
    };
    if only.transform != Default::default() {
        let place = |vertex| only.transform.transform_point3(mesh.position(vertex)).to_array();
        mesh.wide_positions = (0..mesh.vertices() as u32).map(place).collect();
    }
    Ok((only.transform.matrix3.determinant() > 0.0).then_some(mesh))
}

/// What the Python half keeps of a scene.
#[derive(IntoPyObject)]
pub(crate) struct Facts {
    origin: [f64; 3],
    bounds: [[f64; 3]; 2],
    triangles: u64,
    files: Vec<PathBuf>,
    warnings: Vec<String>,
}

#[pyfunction]
pub(crate) fn facts(built: &Built) -> Facts {
    let (assembly, bounds) = (&built.assembly, built.assembly.scene.bounds());
    let report = &assembly.report;
    Facts {
        origin: assembly.origin.into(),
        bounds: [bounds.min, bounds.max].map(|corner| assembly.widen(corner).into()),
        triangles: report.triangles,
        files: [&report.files[..], &report.named_files, &built.description.files()].concat(),
        warnings: report.warnings.clone(),
    }
}
