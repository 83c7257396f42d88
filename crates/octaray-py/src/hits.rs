//! What is worked out from the records of hits, once it is asked for.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use numpy::{PyReadonlyArrayDyn, PyUntypedArrayMethods};
use octaray::glam::{DVec3, Vec3};
use octaray::{Hit, Placed, Ray};
use pyo3::prelude::*;

use crate::Built;
use crate::arrays::{Array, Output};
use crate::error::{Raised, require_memory};
use crate::threads::{Batch, Threads};

const CHUNK: usize = 1 << 12;

/// Any ray will do for the normal of a triangle.
const ANY_RAY: Ray = Ray { origin: Vec3::ZERO, direction: Vec3::X, tmin: 0.0, tmax: 1.0 };

/// The records of hits, their rays unless all are on meshes, and the threads.
#[derive(FromPyObject)]
pub(crate) struct Found<'py>(
    PyReadonlyArrayDyn<'py, f32>,
    Option<PyReadonlyArrayDyn<'py, f32>>,
    Threads,
);

impl<'py> Found<'py> {
    /// An array of what `work` writes for chunks of hits, with their rays.
    fn each<N: numpy::Element + Copy, T: bytemuck::Pod + Send>(
        &self,
        work: impl Fn(&[Ray], &[Hit], &mut [T]) -> PyResult<()> + Sync,
    ) -> PyResult<Array<'py>> {
        let (Self(records, kept, threads), py) = (self, self.0.py());
        let hits: &[Hit] = bytemuck::cast_slice(records.as_slice()?);
        let kept: &[Ray] =
            bytemuck::cast_slice(kept.as_ref().map_or(Ok(&[][..]), |kept| kept.as_slice())?);
        let mut results = Output::new::<N>(py, &records.shape()[..records.ndim() - 1])?;
        let batch = Batch { count: hits.len(), threads: *threads, least: CHUNK, most: CHUNK };
        let chunk = |(rays, own): &mut (Vec<Ray>, Vec<Hit>),
                     range: Range<usize>,
                     results: &mut [T]| {
            let Some(kept) = kept.get(range.clone()) else {
                rays.resize(range.len(), ANY_RAY);
                return work(rays, &hits[range], results);
            };
            own.clear();
            own.extend(hits[range].iter().zip(kept).map(|(&hit, ray)| Hit { t: ray.tmax, ..hit }));
            work(kept, own, results)
        };
        batch.fill(py, results.records(), chunk)?;
        Ok(results.finish())
    }
}

/// The normal of every triangle of a scene of meshes. It is made once as many have been asked for.
#[derive(Default)]
pub(crate) struct Normals {
    asked: AtomicU64,
    /// Those of each object.
    table: OnceLock<Vec<Vec<Vec3>>>,
}

impl Normals {
    fn get<'a>(
        built: &'a Built,
        count: usize,
        threads: Threads,
        py: Python,
    ) -> PyResult<Option<&'a [Vec<Vec3>]>> {
        let (Self { asked, table }, scene) = (&built.normals, &built.assembly.scene);
        let triangles = built.assembly.report.triangles + 64 * scene.objects().len() as u64;
        let is_due = built.has_only_meshes && asked.fetch_add(count as u64, Relaxed) >= triangles;
        if is_due && table.get().is_none() && require_memory(12 * triangles as usize, "").is_ok() {
            let of_object = |(object, placed): (u32, Placed)| {
                let mut normals = vec![Vec3::ZERO; placed.geometry.primitives()];
                let hit =
                    |primitive| Hit { t: 0.0, object, primitive: primitive as u32, ..Hit::MISS };
                let batch = Batch { count: normals.len(), threads, least: CHUNK, most: CHUNK };
                batch.fill(py, &mut normals, |(), range, normals| {
                    let (rays, hits) = (vec![ANY_RAY; range.len()], Vec::from_iter(range.map(hit)));
                    scene
                        .query()
                        .sequential()
                        .write_normals(&rays, &hits, normals)
                        .map_err(Raised::raised)
                })?;
                Ok(normals)
            };
            let _ = table.set((0..).zip(scene.objects()).map(of_object).collect::<PyResult<_>>()?);
        }
        Ok(table.get().map(Vec::as_slice))
    }
}

#[pyfunction]
pub(crate) fn normals<'py>(built: &Built, found: Found<'py>) -> PyResult<Array<'py>> {
    let query = built.assembly.scene.query().sequential();
    let table = Normals::get(
        built,
        found.0.len() * size_of::<f32>() / size_of::<Hit>(),
        found.2,
        found.0.py(),
    )?;
    found.each::<f32, Vec3>(|rays, hits, normals| {
        let Some(table) = table else {
            return query.write_normals(rays, hits, normals).map_err(Raised::raised);
        };
        for (normal, hit) in normals.iter_mut().zip(hits) {
            let own =
                table.get(hit.object as usize).and_then(|own| own.get(hit.primitive as usize));
            *normal = own.copied().unwrap_or_default();
        }
        Ok(())
    })
}

#[pyfunction]
pub(crate) fn positions<'py>(built: &Built, found: Found<'py>) -> PyResult<Array<'py>> {
    let (assembly, scene) = (&built.assembly, &built.assembly.scene);
    let position = |ray: &Ray, hit: Hit| match scene.triangle(hit.object, hit.primitive) {
        Some(corners) => {
            let [a, b, c] = corners.map(DVec3::from);
            a + (b - a) * f64::from(hit.u) + (c - a) * f64::from(hit.v)
        }
        None => scene.surface(ray, &hit).position.into(),
    };
    found.each::<f64, DVec3>(|rays, hits, positions| {
        for ((own, ray), hit) in positions.iter_mut().zip(rays).zip(hits) {
            *own = hit.found().map_or(DVec3::NAN, |hit| assembly.widen(position(ray, hit)));
        }
        Ok(())
    })
}

/// The user's numbers for the scene's objects, in place.
#[pyfunction]
pub(crate) fn objects(built: &Built, mut numbers: numpy::PyReadwriteArrayDyn<u32>) -> PyResult<()> {
    numbers.as_slice_mut()?.iter_mut().for_each(|own| *own = built.assembly.object(*own));
    Ok(())
}
