//! What is worked out from the records of hits, once it is asked for.

use std::ops::Range;

use numpy::{PyReadonlyArrayDyn, PyUntypedArrayMethods};
use octaray::glam::{DVec3, Vec3};
use octaray::{Hit, Ray};
use pyo3::prelude::*;

use crate::Built;
use crate::arrays::{Array, Output};
use crate::error::Raised;
use crate::threads::Batch;

/// The records of hits, their rays unless all are on meshes, and the threads.
#[derive(FromPyObject)]
pub(crate) struct Found<'py>(PyReadonlyArrayDyn<'py, u32>, PyReadonlyArrayDyn<'py, f32>, usize);

impl<'py> Found<'py> {
    /// An array of what `work` writes for chunks of hits, with their rays.
    fn each<N: numpy::Element + Copy, T: bytemuck::Pod + Send>(
        &self,
        work: impl Fn(&[Ray], &[Hit], &mut [T]) -> PyResult<()> + Sync,
    ) -> PyResult<Array<'py>> {
        let (Self(records, kept, threads), py) = (self, self.0.py());
        let hits: &[Hit] = bytemuck::cast_slice(records.as_slice()?);
        let kept: &[Ray] = bytemuck::cast_slice(kept.as_slice()?);
        let mut results = Output::new::<N>(py, &records.shape()[..records.ndim() - 1])?;
        let batch = Batch { count: hits.len(), threads: *threads, least: 1 << 12, most: 1 << 12 };
        let chunk = |(rays, own): &mut (Vec<Ray>, Vec<Hit>),
                     range: Range<usize>,
                     results: &mut [T]| {
            let Some(kept) = kept.get(range.clone()) else {
                // Any ray will do for the normal of a triangle.
                rays.resize(range.len(), Ray::new(Vec3::ZERO, Vec3::X));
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

#[pyfunction]
pub(crate) fn normals<'py>(built: &Built, found: Found<'py>) -> PyResult<Array<'py>> {
    let query = built.assembly.scene.query().sequential();
    found.each::<f32, Vec3>(|rays, hits, normals| {
        query.write_normals(rays, hits, normals).map_err(Raised::raised)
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
