//! Waves of points: searches for what is nearest to each, and for what a box around each overlaps.
//!
//! As in a wave of rays, work is lists of pairs of a slot and a child, so no branch depends on where a
//! point goes. Each slot has a tree of its own.

use std::mem::swap;

use glam::Vec3;
use octaray_math::{Aabb, Lanes, Mask, Octet, ROUNDOFF, Vector, power_of_two, prefetch_four_lines};

use super::list::{self, List, Pairs, SLOT_BITS, slot};
pub use super::wave::SLOTS;
use crate::node::{Child, Node, WIDTH};
use crate::{Leaf, LeafData, Tree, spare};

/// The most pairs that are taken up at a time. The newest go first, so a list grows by a bounded
/// amount for each level of a tree.
const STEP: usize = 2048;

/// How many pairs ahead memory is fetched.
const AHEAD: usize = 8;

/// One search of a wave.
#[derive(Clone, Copy)]
pub struct Probe<'a, T> {
    nodes: &'a [Node],
    leaves: LeafData,
    /// What it looks for.
    pub place: T,
}

impl<'a, T> Probe<'a, T> {
    /// A search in a tree whose leaves have this data.
    #[inline(always)]
    pub fn new(tree: &'a Tree, leaves: LeafData, place: T) -> Self {
        Self { nodes: &tree.nodes, leaves, place }
    }
}

/// A point from which distances are measured.
#[derive(Clone, Copy)]
pub struct Centre {
    /// Where it is.
    pub point: Vec3,
    /// What a step along each axis counts for. They are positive.
    pub weights: Vec3,
}

impl Centre {
    /// The weighted ways from here to some points.
    #[inline(always)]
    pub fn to<F: Lanes>(&self, points: Vector<F>) -> Vector<F> {
        (points - Vector::splat(self.point)) * Vector::splat(self.weights)
    }
}

/// How far the search of each slot reaches.
pub struct Radii {
    radii: [f32; SLOTS],
    squares: [f32; SLOTS],
}

impl Default for Radii {
    fn default() -> Self {
        Self { radii: [0.0; SLOTS], squares: [0.0; SLOTS] }
    }
}

impl Radii {
    /// That of a slot.
    #[inline(always)]
    pub fn get(&self, slot: u8) -> f32 {
        self.radii[usize::from(slot)]
    }

    /// Makes a slot pass by what is farther than this.
    #[inline(always)]
    pub fn set(&mut self, slot: u8, radius: f32) {
        // A box's square meets nine roundings, and this one three.
        let square = radius * radius * (1.0 + 16.0 * ROUNDOFF) + power_of_two(-120);
        (self.radii[usize::from(slot)], self.squares[usize::from(slot)]) = (radius, square);
    }
}

/// Some leaves that searches have reached.
pub struct Leaves<'a, T> {
    pairs: Pairs<'a>,
    probes: &'a [Probe<'a, T>],
}

impl<T> Leaves<'_, T> {
    /// How many there are.
    #[inline(always)]
    pub fn count(&self) -> usize {
        self.pairs.length
    }

    /// Gives `visit` each with its slot.
    #[inline(always)]
    pub fn each(&self, mut visit: impl FnMut(u8, Leaf)) {
        for ((child, key), (later, its_key)) in self.pairs.from(0).zip(self.pairs.from(AHEAD)) {
            if let Some(probe) = self.probes.get(usize::from(slot(its_key))) {
                probe.leaves.prefetch_leaf(later.leaf());
            }
            visit(slot(key), child.leaf());
        }
    }
}

#[derive(Default)]
struct Lists {
    nodes: List,
    next: List,
    leaves: List,
    waiting: List,
}

impl Lists {
    /// This thread's lists, with the root of each of so many slots among the nodes.
    #[inline(always)]
    fn at_roots(slots: usize) -> Box<Self> {
        let mut lists = spare::take(Box::<Self>::default);
        let mut nodes = lists.nodes.appender(slots);
        (0..slots.min(SLOTS) as u32).for_each(|slot| nodes.one(Child::ROOT, slot, true));
        drop(nodes);
        lists
    }
}

/// Gives `step` the slot, the place and the node of each pair.
#[inline(always)]
fn each_node<T>(pairs: Pairs<'_>, probes: &[Probe<'_, T>], mut step: impl FnMut(u8, &T, &Node)) {
    for ((child, key), (later, its_key)) in pairs.from(0).zip(pairs.from(AHEAD)) {
        if let Some(probe) = probes.get(usize::from(slot(its_key))) {
            prefetch_four_lines(probe.nodes.as_ptr().wrapping_byte_add(later.offset()));
        }
        let probe = &probes[usize::from(slot(key))];
        step(slot(key), &probe.place, &probe.nodes[child.index()]);
    }
}

/// The least of eight numbers that are not negative, in every lane.
#[inline(always)]
pub fn least<F: Octet>(lanes: F) -> F {
    let lanes = lanes.loose_min(lanes.swap_halves());
    let lanes = lanes.loose_min(lanes.reorder(0x5476_1032));
    lanes.loose_min(lanes.swap_neighbours())
}

/// Shows `visit` every leaf within the radius of each of up to [`SLOTS`] searches. It may shorten them.
///
/// Each pair dives to a leaf by the nearest child. The other children wait until the leaves have been
/// visited, when most are out of reach.
#[inline(always)]
pub fn nearest<F: Octet>(
    probes: &[Probe<'_, Centre>],
    radii: &mut Radii,
    mut visit: impl FnMut(Leaves<'_, Centre>, &mut Radii),
) {
    let mut lists = Lists::at_roots(probes.len());
    let Lists { nodes, next, leaves, waiting } = &mut *lists;
    loop {
        if leaves.length > 0 {
            visit(Leaves { pairs: leaves.take(usize::MAX), probes }, radii);
        }
        if nodes.length == 0 {
            if waiting.length == 0 {
                return spare::put_back(lists);
            }
            let limits = (&radii.squares[..], true);
            list::sort::<F>(waiting.take(STEP), limits, [nodes, leaves], None);
            continue;
        }
        let pairs = nodes.take(usize::MAX);
        let (mut deeper, mut reached) =
            (next.appender(pairs.length), leaves.appender(pairs.length));
        let mut others = waiting.appender(WIDTH * pairs.length);
        each_node(
            pairs,
            probes,
            #[inline(always)]
            |slot, centre, node| {
                let ([min, max], zero) = (node.corners::<F>(), F::splat(0.0));
                let point = Vector::splat(centre.point);
                let (below, above) = (min - point, point - max);
                let gaps = Vector::new(
                    below.x.loose_max(above.x).loose_max(zero),
                    below.y.loose_max(above.y).loose_max(zero),
                    below.z.loose_max(above.z).loose_max(zero),
                ) * Vector::splat(centre.weights);
                let squares = gaps.loose_dot_add(gaps, zero).loose_min(F::splat(f32::MAX));
                let limit = F::splat(radii.squares[usize::from(slot)]);
                let within = (squares.le(limit) & min.x.le(max.x)).bits();

                let high = squares.and_bits(F::splat_bits(!SLOT_BITS));
                let best = least(high.or_bits(F::numbered())).lane(0).to_bits() as usize % WIDTH;
                let (child, dives) = (node.children[best], within >> best & 1 != 0);
                deeper.one(child, slot.into(), dives & !child.is_leaf());
                reached.one(child, slot.into(), dives & child.is_leaf());
                let keys = high.or_bits(F::splat_bits(slot.into()));
                others.eight(node.child_lanes(), keys, within & !(1 << best));
            },
        );
        drop((deeper, reached, others));
        swap(nodes, next);
    }
}

/// Shows `visit` every leaf whose box overlaps that of one of up to [`SLOTS`] searches. At most one
/// side of such a box is infinite.
#[inline(always)]
pub fn overlapping<F: Octet>(probes: &[Probe<'_, Aabb>], mut visit: impl FnMut(Leaves<'_, Aabb>)) {
    let mut lists = Lists::at_roots(probes.len());
    let Lists { nodes, next: found, leaves, .. } = &mut *lists;
    while nodes.length > 0 {
        let pairs = nodes.take(STEP);
        let mut children = found.appender(WIDTH * pairs.length);
        each_node(
            pairs,
            probes,
            #[inline(always)]
            |slot, own, node| {
                let [min, max] = node.corners::<F>();
                let (low, high) = (Vector::<F>::splat(own.min), Vector::<F>::splat(own.max));
                let from_below = min.x.le(high.x) & min.y.le(high.y) & min.z.le(high.z);
                let met = from_below & low.x.le(max.x) & low.y.le(max.y) & low.z.le(max.z);
                children.eight(node.child_lanes(), F::splat_bits(slot.into()), met.bits());
            },
        );
        drop(children);
        let limits = (&[0.0; SLOTS][..], false);
        list::sort::<F>(found.take(usize::MAX), limits, [nodes, leaves], None);
        if leaves.length >= STEP || nodes.length == 0 {
            visit(Leaves { pairs: leaves.take(usize::MAX), probes });
        }
    }
    spare::put_back(lists);
}
