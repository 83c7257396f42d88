//! Tracing one geometry, or one merged tree.

use octaray_bvh::bundle::RAYS;
use octaray_math::Counter;

use super::kernel::{Options, traverse};
use super::occluders;
use super::set::Primitives;
use super::shape::{self, Formula};
use crate::query::sink::Sink;
use crate::store::{Primitive, Set, Stored};
use crate::{Geometry, Kernel, Ray};

/// Traces rays that are in a geometry's own coordinates.
#[inline(never)]
pub(super) fn geometry<C: Counter>(
    geometry: &Geometry,
    options: &Options,
    rays: &[Ray],
    sink: &mut Sink<'_>,
    counter: &mut C,
) {
    match &*geometry.0 {
        Stored::Mesh(mesh) => {
            let own =
                mesh.tree().expect("a scene builds the trees of the meshes that it does not merge");
            return set(own, options, rays, sink, counter);
        }
        Stored::Deformable(mesh) => return set(&mesh.set, options, rays, sink, counter),
        Stored::Spheres(spheres) => return set(spheres, options, rays, sink, counter),
        Stored::Analytic(shape) => {
            sink.clear_all();
            options.isa.run(Formula { shape, kernel: options.kernel, rays, sink });
        }
        Stored::Implicit(surface) => {
            sink.clear_all();
            shape::implicit(surface, rays, sink);
        }
    }
    counter.primitives(rays.len() as u32, rays.len() as u32);
}

/// The same for primitives under a tree.
#[inline]
pub(super) fn set<P: Primitive, C: Counter>(
    set: &Set<P>,
    options: &Options,
    rays: &[Ray],
    sink: &mut Sink<'_>,
    counter: &mut C,
) {
    let is_wanted =
        options.kernel == Kernel::Auto && sink.takes_any_hit() && rays.len() >= RAYS / 2;
    match &set.occluders {
        Some(few) if P::TRIANGLE && is_wanted => {
            occluders::trace((set, few), options, rays, sink, counter)
        }
        _ => all_of(set, options, rays, sink, counter),
    }
}

/// [`set`] through the whole tree.
#[inline]
pub(super) fn all_of<P: Primitive, C: Counter>(
    set: &Set<P>,
    options: &Options,
    rays: &[Ray],
    sink: &mut Sink<'_>,
    counter: &mut C,
) {
    if sink.is_ordered() {
        traverse(Primitives::<P, true> { set, sink }, options, rays, counter);
    } else {
        traverse(Primitives::<P, false> { set, sink }, options, rays, counter);
    }
    counter.end_batch();
}
