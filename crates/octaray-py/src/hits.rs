//! What is worked out from the records of hits, once it is asked for.

use std::ops::Range;

use numpy::{PyReadonlyArrayDyn, PyReadwriteArrayDyn, PyUntypedArrayMethods};
use octaray::glam::{DVec3, Vec3};
use octaray::{Hit, Ray};
use pyo3::prelude::*;

use crate::Built;
use crate::arrays::Array;
use crate::error::Raised;
use crate::output::Output;
use crate::threads::{Batch, Threads};

/// The records of hits, their rays unless all are on meshes, and the threads.
#[derive(FromPyObject)]
pub(crate) struct Found<'py>(
    PyReadonlyArrayDyn<'py, f32>,
    Option<PyReadonlyArrayDyn<'py, f32>>,
    Threads,
);

impl Batch {
    pub fn of_hits(count: usize, threads: Threads) -> Self {
        Self { count, threads, least: 1 << 13, sizes: [1 << 13; 2], item_bytes: 100 }
    }
}

impl<'py> Found<'py> {
    fn hits(&self) -> PyResult<&[Hit]> {
        Ok(bytemuck::cast_slice(self.0.as_slice()?))
    }

    /// An array of what `work` writes for chunks of hits, with their rays if those were kept.
    fn each<N: numpy::Element + Copy, T: bytemuck::Pod + Send>(
        &self,
        work: impl Fn(&[Hit], Option<&[Ray]>, &mut [T]) -> PyResult<()> + Sync,
    ) -> PyResult<Array<'py>> {
        let (Self(records, kept, threads), hits, py) = (self, self.hits()?, self.0.py());
        let kept = kept.as_ref().map(|kept| kept.as_slice()).transpose()?;
        let mut results = Output::new::<N>(py, &records.shape()[..records.ndim() - 1])?;
        let chunk = |_: &mut (), range: Range<usize>, results: &mut [T]| {
            let Some(kept) = kept else { return work(&hits[range], None, results) };
            let rays = &bytemuck::cast_slice::<_, Ray>(kept)[range.clone()];
            let own = hits[range].iter().zip(rays).map(|(&hit, ray)| Hit { t: ray.tmax, ..hit });
            work(&Vec::from_iter(own), Some(rays), results)
        };
        Batch::of_hits(hits.len(), *threads).fill(py, results.blank(), chunk)?;
        Ok(results.finish())
    }
}

#[pyfunction]
pub(crate) fn normals<'py>(py: Python, built: &Built, found: Found<'py>) -> PyResult<Array<'py>> {
    let query = built.assembly.scene.query().sequential();
    let write = |hits: &[Hit], rays: &[Ray], normals: &mut [Vec3]| {
        query.write_normals(rays, hits, normals).map_err(Raised::raised)
    };
    // Any ray will do for a triangle.
    let of_faces = |hits: &[Hit], own: &mut [Vec3]| {
        write(hits, &vec![Ray::new(Vec3::ZERO, Vec3::X); hits.len()], own)
    };
    let table = built.normals.table(py, (built, found.hits()?.len(), found.2), of_faces)?;
    found.each::<f32, Vec3>(|hits, rays, normals| match (rays, table) {
        (Some(rays), _) => write(hits, rays, normals),
        (None, None) => of_faces(hits, normals),
        (None, Some(table)) => {
            normals
                .iter_mut()
                .zip(hits)
                .for_each(|(own, hit)| *own = table.get(hit).unwrap_or_default());
            Ok(())
        }
    })
}

#[pyfunction]
pub(crate) fn positions<'py>(py: Python, built: &Built, found: Found<'py>) -> PyResult<Array<'py>> {
    let (assembly, scene) = (&built.assembly, &built.assembly.scene);
    let corners = |hit: &Hit| scene.triangle(hit.object, hit.primitive);
    let table = built.corners.table(py, (built, found.hits()?.len(), found.2), |hits, all| {
        all.iter_mut().zip(hits).for_each(|(own, hit)| *own = corners(hit).unwrap_or_default());
        Ok(())
    })?;
    found.each::<f64, DVec3>(|hits, rays, positions| {
        for (index, (position, hit)) in positions.iter_mut().zip(hits).enumerate() {
            let own = match (table.map_or_else(|| corners(hit), |table| table.get(hit)), rays) {
                (Some([a, b, c]), _) => {
                    let (a, b, c) = (a.as_dvec3(), b.as_dvec3(), c.as_dvec3());
                    a + (b - a) * f64::from(hit.u) + (c - a) * f64::from(hit.v)
                }
                (None, Some(rays)) if hit.found().is_some() => {
                    scene.surface(&rays[index], hit).position.into()
                }
                (None, _) => DVec3::NAN,
            };
            *position = assembly.widen(own);
        }
        Ok(())
    })
}

/// The user's numbers for the scene's objects, in place.
#[pyfunction]
pub(crate) fn objects(built: &Built, mut numbers: PyReadwriteArrayDyn<u32>) -> PyResult<()> {
    numbers.as_slice_mut()?.iter_mut().for_each(|own| *own = built.assembly.object(*own));
    Ok(())
}
