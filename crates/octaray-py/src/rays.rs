//! Queries of rays.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use octaray::{Hit, Query, Ray};
use octaray_scene::Rays;
use pyo3::prelude::*;

use crate::Built;
use crate::arrays::{Argument, Array, Operand, broadcast};
use crate::error::{Raised, require_memory};
use crate::output::Output;
use crate::threads::{Batch, Threads};

/// The rays that are gathered at a time, which stay in the first cache.
const BLOCK: usize = 128;

/// The fewest that are worth a thread.
const LEAST: usize = 1 << 11;

/// Origins, directions, `tmin` and `tmax`; whether to cull back faces; and the threads.
pub(crate) struct Asked<'py>([Argument<'py>; 4], bool, Threads);

impl<'py> FromPyObject<'_, 'py> for Asked<'py> {
    type Error = PyErr;

    fn extract(given: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        type Any<'py> = Bound<'py, PyAny>;
        let (origins, directions, tmin, tmax, cull, threads): (Any, Any, Any, Any, Any, _) =
            given.extract()?;
        let arguments = [
            Argument::vectors("origins", &origins)?,
            Argument::vectors("directions", &directions)?,
            Argument::numbers("tmin", &tmin)?,
            Argument::numbers("tmax", &tmax)?,
        ];
        Ok(Self(arguments, cull.is_truthy()?, threads))
    }
}

struct Tracer<'a> {
    built: &'a Built,
    query: Query<'a>,
    operands: [Operand<'a>; 4],
    shape: Vec<usize>,
    batch: Batch,
}

/// What each thread keeps between chunks.
#[derive(Default)]
struct Memory {
    rows: Vec<[f64; 8]>,
    rays: Rays,
}

impl<'a> Tracer<'a> {
    fn new(built: &'a Built, asked: &'a Asked) -> PyResult<Self> {
        let &Asked(ref arguments, cull_back_faces, threads) = asked;
        let shape = broadcast(arguments)?;
        let operands = arguments.each_ref().map(|argument| Operand::new(argument, &shape));
        let count = shape.iter().fold(1, |count: usize, &length| count.saturating_mul(length));
        // Rays in no order gain from being sorted in large chunks, whose memory a small batch would not repay.
        let most = (count / 16).next_power_of_two().clamp(1 << 14, 1 << 17);
        // Chunks of an image are whole bands of its tiles.
        let band = shape
            .last()
            .map(|row| row.saturating_mul(8))
            .filter(|&band| band <= most && band > 256);
        let least = band.map_or(LEAST, |band| LEAST.next_multiple_of(band));
        let batch = Batch {
            count,
            threads,
            least,
            sizes: [most.next_multiple_of(least); 2],
            item_bytes: 200,
        };
        let query = built.assembly.scene.query().sequential().cull_back_faces(cull_back_faces);
        Ok(Self { built, query, operands, shape, batch })
    }

    /// Some of the rays, in the scene's coordinates.
    fn narrow<'m>(&self, range: Range<usize>, Memory { rows, rays }: &'m mut Memory) -> &'m Rays {
        let [origins, directions, tmin, tmax] = &self.operands;
        rays.clear();
        for first in range.clone().step_by(BLOCK) {
            rows.resize(BLOCK.min(range.end - first), [0.0; 8]);
            let is_due = |operand: &Operand| first == range.start || !operand.is_constant();
            if is_due(origins) {
                origins.read(first, rows, |row, own: [f64; 3]| row[..3].copy_from_slice(&own));
            }
            if is_due(directions) {
                directions.read(first, rows, |row, own: [f64; 3]| row[3..6].copy_from_slice(&own));
            }
            for (limit, place) in [(tmin, 6), (tmax, 7)].into_iter().filter(|(own, _)| is_due(own))
            {
                limit.read(first, rows, |row, [own]| row[place] = own);
            }
            self.built.assembly.append_rays(rows, rays);
        }
        rays
    }

    /// Room for the rays that go with some hits. Those on meshes need none.
    fn kept<'py>(&self, py: Python<'py>, shape: &[usize]) -> PyResult<Option<Output<'py, Ray>>> {
        (!self.built.has_only_meshes).then(|| Output::new::<f32>(py, shape)).transpose()
    }
}

/// Gives a hit the user's `t`, and returns its ray, which ends at the scene's.
#[inline]
fn settle(rays: &Rays, index: usize, hit: &mut Hit) -> Ray {
    let ray = Ray { tmax: hit.t, ..rays.rays[index] };
    hit.t = rays.t(index, hit.t);
    ray
}

/// The record of each ray's hit, and the rays that those need.
#[pyfunction]
pub(crate) fn closest_hits<'py>(
    py: Python<'py>,
    built: &Built,
    asked: Asked<'py>,
) -> PyResult<(Array<'py>, Option<Array<'py>>)> {
    let tracer = Tracer::new(built, &asked)?;
    let mut hits = Output::<Hit>::new::<f32>(py, &tracer.shape)?;
    let mut kept = tracer.kept(py, &tracer.shape)?;
    let mut rest = (hits.blank(), kept.as_mut().map(Output::blank).unwrap_or_default());
    let cut = |length| (rest.0.take(length), rest.1.take(length));
    tracer.batch.run(py, cut, |memory, range, (hits, kept)| {
        let (rays, hits) = (tracer.narrow(range, memory), hits.zeroed());
        tracer.query.write_closest_hits(&rays.rays, hits).map_err(Raised::raised)?;
        let settled = hits.iter_mut().enumerate().map(|(index, hit)| settle(rays, index, hit));
        match kept.zeroed() {
            [] if rays.are_moved() => settled.for_each(drop),
            kept => kept.iter_mut().zip(settled).for_each(|(kept, ray)| *kept = ray),
        }
        Ok(())
    })?;
    Ok((hits.finish(), kept.map(Output::finish)))
}

#[pyfunction]
pub(crate) fn any_hits<'py>(
    py: Python<'py>,
    built: &Built,
    asked: Asked<'py>,
) -> PyResult<Array<'py>> {
    let tracer = Tracer::new(built, &asked)?;
    let mut occluded = Output::<bool>::new::<bool>(py, &tracer.shape)?;
    tracer.batch.fill(py, occluded.blank(), |memory, range, occluded| {
        tracer
            .query
            .write_any_hits(&tracer.narrow(range, memory).rays, occluded)
            .map_err(Raised::raised)
    })?;
    Ok(occluded.finish())
}

/// The records of all hits, the rays that those need, and the number of each ray's hits.
#[pyfunction]
pub(crate) fn all_hits<'py>(
    py: Python<'py>,
    built: &Built,
    asked: Asked<'py>,
) -> PyResult<(Array<'py>, Option<Array<'py>>, Array<'py>)> {
    let tracer = Tracer::new(built, &asked)?;
    let (mut counts, chunks) =
        (Output::<i64>::new::<i64>(py, &tracer.shape)?, Mutex::new(Vec::new()));
    let batch = Batch { sizes: [1 << 8, 1 << 14], item_bytes: 1 << 10, ..tracer.batch };
    batch.fill(py, counts.blank(), |memory, range, counts| {
        let (start, rays) = (range.start, tracer.narrow(range, memory));
        let (mut hits, mut kept, mut offsets) = (Vec::new(), Vec::new(), vec![0; counts.len() + 1]);
        tracer.query.write_all_hits(&rays.rays, &mut hits, &mut offsets).map_err(Raised::raised)?;
        let room = if built.has_only_meshes { 0 } else { hits.len() };
        require_memory(room * size_of::<Ray>(), "the hits")?;
        kept.reserve_exact(room);
        for (index, (count, ends)) in counts.iter_mut().zip(offsets.windows(2)).enumerate() {
            *count = (ends[1] - ends[0]) as i64;
            let settled = hits[ends[0]..ends[1]].iter_mut().map(|hit| settle(rays, index, hit));
            kept.extend(settled.filter(|_| !built.has_only_meshes));
        }
        chunks.lock().unwrap_or_else(PoisonError::into_inner).push((start, hits, kept));
        Ok(())
    })?;

    let mut chunks = chunks.into_inner().unwrap_or_else(PoisonError::into_inner);
    chunks.sort_unstable_by_key(|&(start, ..)| start);
    let shape = [chunks.iter().map(|(_, hits, _)| hits.len()).sum()];
    let mut hits = Output::<Hit>::new::<f32>(py, &shape)?;
    let mut kept = tracer.kept(py, &shape)?;
    let mut rest = (hits.blank(), kept.as_mut().map(Output::blank).unwrap_or_default());
    py.detach(|| {
        for (_, hits, kept) in chunks {
            rest.0.take(hits.len()).zeroed().copy_from_slice(&hits);
            rest.1.take(kept.len()).zeroed().copy_from_slice(&kept);
        }
    });
    Ok((hits.finish(), kept.map(Output::finish), counts.finish()))
}
