//! Tracing the groups and objects of a scene in turn.

use std::slice;

use octaray_math::{Counter, NoCounter};

use super::geometry::{self, geometry};
use super::instances::Instances;
use super::kernel::{Options, traverse};
use super::set::one_in_set;
use super::{curve, tiles};
use crate::query::answers::Answers;
use crate::query::sink::Sink;
use crate::scene::{Owner, Transform};
use crate::{Kernel, Query, Ray, Scene};

/// Enough rays for several rows of a picture.
const CHUNK: usize = 1 << 14;

/// The more rays are sorted together, the closer those of a run are.
const SORTED_CHUNK: usize = 1 << 18;

/// The sizes of a batch's chunks: multiples of a unit, up to the most.
#[derive(Clone, Copy)]
pub(in crate::query) struct Chunks {
    pub unit: usize,
    pub most: usize,
}

impl Chunks {
    /// Fewer rays than its unit are not worth another thread.
    pub const USUAL: Self = Self { unit: 256, most: CHUNK };

    /// The size for so many rays and threads.
    pub fn size(self, count: usize, threads: usize) -> usize {
        let shares = if self.most == SORTED_CHUNK { 2 } else { 8 };
        let share = if threads > 1 { count / (shares * threads) } else { self.most };
        share.next_multiple_of(self.unit).clamp(self.unit, self.most)
    }
}

/// Answers a single ray, given a miss.
#[inline(always)]
pub(in crate::query) fn one<const ORDERED: bool>(
    query: &Query<'_>,
    ray: &Ray,
    answer: Answers<'_>,
) {
    let (Query { scene, options, .. }, rays) = (query, slice::from_ref(ray));
    if matches!(options.kernel, Kernel::Auto | Kernel::Scalar | Kernel::Simd4 | Kernel::Simd8)
        && let Some((set, owners)) = scene.sole_tree()
        && owners.any_mask & query.rules.mask != 0
        && !set.tree.is_far(ray.origin)
    {
        let mut sink = Sink::new(query, 0, rays, answer).with_owners(owners);
        return one_in_set::<ORDERED>(set, options, ray, &mut sink);
    }
    in_turn(scene, options, Sink::new(query, 0, rays, answer), &mut NoCounter);
}

/// How a batch should be divided among calls of [`scene`].
pub(in crate::query) fn chunks(query: &Query<'_>, rays: &[Ray], is_ordered: bool) -> Chunks {
    if query.options.kernel != Kernel::Auto || rays.len() <= CHUNK {
        return Chunks::USUAL;
    }
    match tiles::band(&rays[..CHUNK]) {
        // Rows that are left over from bands make poor bundles.
        Some(band) if band <= 2 * CHUNK => {
            Chunks { unit: band, most: (CHUNK / band).max(1) * band }
        }
        None if curve::wants(rays, is_ordered) => Chunks { most: SORTED_CHUNK, ..Chunks::USUAL },
        _ => Chunks::USUAL,
    }
}

/// Traces a chunk of rays through a scene.
pub(in crate::query) fn scene<C: Counter>(
    scene: &Scene,
    options: &Options,
    mut sink: Sink<'_>,
    counter: &mut C,
) {
    let by_curve = || curve::order(sink.rays, sink.is_ordered());
    match (options.kernel == Kernel::Auto)
        .then(|| tiles::order(sink.rays).or_else(by_curve))
        .flatten()
    {
        Some(order) => {
            let rays = Vec::from_iter(order.iter().map(|&place| sink.rays[place as usize]));
            in_turn(scene, options, sink.reordered(&rays, &order), counter);
        }
        None => in_turn(scene, options, sink, counter),
    }
}

fn in_turn<C: Counter>(scene: &Scene, options: &Options, mut sink: Sink<'_>, counter: &mut C) {
    let (mask, mut copies) = (sink.rules.mask, Copies::default());
    for group in scene.groups.iter().filter(|group| group.owners.any_mask & mask != 0) {
        let rays = copies.of(&sink, None);
        geometry::set(&group.merged.set, options, rays, &mut sink.of_tree(&group.owners), counter);
    }

    let loose = |are_sets: bool| {
        let objects = scene.tops().into_iter().flat_map(|top| &top.loose);
        let objects = objects.map(|&object| (object, &scene.objects[object as usize]));
        objects.filter(move |(_, own)| own.mask & mask != 0 && own.geometry.is_set() == are_sets)
    };
    for (object, instance) in loose(true) {
        let (rays, owner) =
            (copies.of(&sink, instance.transform.as_ref()), Owner::alone(object, instance));
        geometry(&instance.geometry, options, rays, &mut sink.of_object(&owner), counter);
    }
    for (tree, ids) in scene.tops().into_iter().flat_map(|top| &top.trees) {
        let rays = copies.of(&sink, None);
        sink.clear_all();
        if sink.is_ordered() {
            traverse(
                Instances::<true>::new(scene, tree, ids, options, &mut sink),
                options,
                rays,
                counter,
            );
        } else {
            traverse(
                Instances::<false>::new(scene, tree, ids, options, &mut sink),
                options,
                rays,
                counter,
            );
        }
    }
    for (object, instance) in loose(false) {
        // A formula costs the same whatever the ray's limits, so it is not worth a copy.
        let rays = match &instance.transform {
            None if instance.geometry.kind() != crate::Kind::Implicit => sink.rays,
            transform => copies.of(&sink, transform.as_ref()),
        };
        geometry(
            &instance.geometry,
            options,
            rays,
            &mut sink.of_object(&Owner::alone(object, instance)),
            counter,
        );
    }
    sink.clear_all();
}

/// Room for the rays of a chunk. A single one needs no allocation.
#[derive(Default)]
struct Copies {
    one: Option<Ray>,
    many: Vec<Ray>,
}

impl Copies {
    /// The rays in an object's coordinates, cut short at what they have hit so far.
    fn of<'a, 'b: 'a>(&'a mut self, sink: &Sink<'b>, transform: Option<&Transform>) -> &'a [Ray] {
        let rays = match sink.rays {
            rays if !sink.has_hits && transform.is_none() => return rays,
            &[ray] => slice::from_mut(self.one.insert(ray)),
            rays => {
                rays.clone_into(&mut self.many);
                &mut self.many[..]
            }
        };
        sink.shorten(rays);
        if transform.is_some() {
            rays.iter_mut().for_each(|ray| *ray = Transform::localise(transform, ray));
        }
        rays
    }
}
