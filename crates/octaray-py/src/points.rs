//! Queries of points.

use std::sync::atomic::Ordering::Relaxed;

use bytemuck::Zeroable;
use numpy::{PyReadonlyArrayDyn, PyUntypedArrayMethods};
use octaray::glam::{DVec3, Vec3};
use octaray::{Error, Nearest, PointQuery};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::Built;
use crate::arrays::{Argument, Array, Operand};
use crate::build::SHARE;
use crate::error::Raised;
use crate::output::Output;
use crate::threads::{Batch, Threads, job};

/// The points, the radius and the threads.
pub(crate) struct Asked<'py>(Bound<'py, PyAny>, f32, Threads);

impl<'py> FromPyObject<'_, 'py> for Asked<'py> {
    type Error = PyErr;

    fn extract(given: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let (points, radius, threads): (_, Bound<PyAny>, _) = given.extract()?;
        match radius.extract() {
            Ok(radius @ 0.0..) => Ok(Self(points, radius, threads)),
            _ => Err(PyValueError::new_err(format!(
                "radius must be one number from 0, not {}",
                radius.repr()?
            ))),
        }
    }
}

/// What the first query of a kind makes the scene work out, on rayon.
#[derive(Clone, Copy)]
enum Survey {
    Inside,
    Winding,
}

impl<'py> Asked<'py> {
    fn answer<N: numpy::Element + Copy, T: Copy + Zeroable + Send>(
        &self,
        built: &Built,
        survey: Option<Survey>,
        write: impl Fn(&PointQuery, &[Vec3], &mut [T]) -> Result<(), Error> + Sync,
    ) -> PyResult<Array<'py>> {
        let (&Self(ref points, radius, threads), py) = (self, self.0.py());
        let (points, assembly) = (Argument::vectors("points", points)?, &built.assembly);
        let (operand, mut output) =
            (Operand::new(&points, points.shape()), Output::new::<N>(py, points.shape())?);
        if let Some(survey) = survey.filter(|&own| !built.is_surveyed[own as usize].load(Relaxed)) {
            let (assembly, shares) = (assembly.clone(), assembly.report.triangles as usize / SHARE);
            job(py, threads.for_shares(shares), move |_| {
                let query = assembly.scene.point_query();
                let outcome = match survey {
                    Survey::Inside => query.write_contains(&[], &mut []),
                    Survey::Winding => query.write_winding_numbers(&[], &mut []),
                };
                outcome.map_err(|error| assembly.renumber(error).raised())
            })?;
            built.is_surveyed[survey as usize].store(true, Relaxed);
        }

        let (query, results) =
            (assembly.scene.point_query().sequential().within(radius), output.blank());
        // A point in the middle of a ball takes a million times as long as others.
        let count = points.shape().iter().product();
        let batch =
            Batch { count, threads, least: 1 << 9, sizes: [1 << 4, 1 << 10], item_bytes: 1 << 10 };
        batch.fill(py, results, |points: &mut Vec<Vec3>, range, results| {
            operand.collect(range, points, |point| assembly.narrow(point));
            write(&query, points, results).map_err(|error| assembly.renumber(error).raised())
        })?;
        Ok(output.finish())
    }
}

#[pyfunction]
pub(crate) fn nearest<'py>(built: &Built, asked: Asked<'py>) -> PyResult<Array<'py>> {
    asked.answer::<f32, Nearest>(built, None, |query, points, own| query.write_nearest(points, own))
}

/// The positions of such records, in the user's coordinates.
#[pyfunction]
pub(crate) fn feet<'py>(
    built: &Built,
    records: PyReadonlyArrayDyn<'py, f32>,
) -> PyResult<Array<'py>> {
    let (nearest, py): (&[Nearest], _) = (bytemuck::cast_slice(records.as_slice()?), records.py());
    let mut feet = Output::<DVec3>::new::<f64>(py, &records.shape()[..records.ndim() - 1])?;
    Batch::of_hits(nearest.len(), Threads::ONE).fill(py, feet.blank(), |(), range, feet| {
        feet.iter_mut()
            .zip(&nearest[range])
            .for_each(|(foot, own)| *foot = built.assembly.widen(own.position));
        Ok(())
    })?;
    Ok(feet.finish())
}

#[pyfunction]
pub(crate) fn contains<'py>(built: &Built, asked: Asked<'py>) -> PyResult<Array<'py>> {
    let survey = Some(Survey::Inside);
    asked.answer::<bool, _>(built, survey, |query, points, own| query.write_contains(points, own))
}

#[pyfunction]
pub(crate) fn signed_distance<'py>(built: &Built, asked: Asked<'py>) -> PyResult<Array<'py>> {
    let survey = Some(Survey::Inside);
    asked.answer::<f32, _>(built, survey, |query, points, own| {
        query.write_signed_distances(points, own)
    })
}

#[pyfunction]
pub(crate) fn winding_number<'py>(built: &Built, asked: Asked<'py>) -> PyResult<Array<'py>> {
    let survey = Some(Survey::Winding);
    asked.answer::<f32, _>(built, survey, |query, points, own| {
        query.write_winding_numbers(points, own)
    })
}
