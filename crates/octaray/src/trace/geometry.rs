//! Tracing one geometry.

use octaray_math::Counter;

use super::batch::{Batch, Options, Rules};
use super::kernel::traverse;
use super::set::Primitives;
use super::shape::{self, Formula};
use crate::Geometry;
use crate::geometry::Kind;
use crate::hit::Answer;

/// Traces a batch through one geometry, in its own coordinates.
#[inline(never)]
pub(super) fn geometry<A: Answer, C: Counter>(
    geometry: &Geometry,
    object: u32,
    options: &Options,
    mut batch: Batch<'_, A>,
    counter: &mut C,
) {
    let rules = Rules { object, cull_back_faces: options.cull_back_faces, skip: batch.skip };
    let (rays, kernel) = (batch.rays, options.kernel);
    match &*geometry.0 {
        Kind::Mesh(set) => traverse(Primitives { set, rules, batch }, options, rays, counter),
        Kind::Spheres(set) => traverse(Primitives { set, rules, batch }, options, rays, counter),
        Kind::Analytic(shape) => {
            batch.clear(0..rays.len());
            options.isa.run(Formula { shape, rules, kernel, rays, answers: batch.answers });
            counter.primitives(rays.len() as u32, rays.len() as u32);
        }
        Kind::Implicit(implicit) => {
            batch.clear(0..rays.len());
            shape::implicit(implicit, rules, rays, batch.answers);
            counter.primitives(rays.len() as u32, rays.len() as u32);
        }
    }
    counter.end_batch();
}
