//! The binary tree, built from the top down.

use std::sync::Mutex;

use super::bins::{ObjectSplit, Prices, object_split};
use super::collapse::{Costs, Plan};
use super::few::{self, FEW};
use super::partition::{Division, partition};
use super::reference::{CHUNK, Reference, Spread};
use super::spatial::{divide, spatial_split};
use super::{Clip, Settings, Splits};
use crate::node::MAX_DEPTH;
use crate::parallel_map;

/// Subtrees of more references than this are built in parallel.
const TASK: usize = 2048;

/// A tree over more references than this gets fuller leaves and fewer nodes. That would cost a small
/// one a few percent of its speed, but a large one waits for memory anyway.
const LARGE: usize = 1 << 18;

/// What could be one leaf is divided only if that leaves less than this share of its cost.
const LEAST_GAIN: f32 = 0.85;

/// Where spatial splits are tried.
#[derive(Clone, Copy)]
pub(super) struct Cutter<'a> {
    clip: &'a dyn Clip,
    /// The scale for areas in the root.
    root_scale: f32,
    /// The two sides overlap by more than this share of the root's area,
    area: f32,
    /// and by more than this share of the node's length across their plane.
    thickness: f32,
    /// So many references stand for all when a plane is chosen.
    samples: usize,
}

impl<'a> Cutter<'a> {
    /// None if nothing under this root would be cut.
    pub fn new(splits: Splits<'a>, root: &Spread) -> Option<Self> {
        let (clip, area, thickness, samples) = match splits {
            Splits::Never => return None,
            Splits::Large(clip) => (clip, 1e-2, 0.2, 96),
            Splits::Spatial(clip) => (clip, 2e-5, 0.05, 256),
        };
        let cutter = Self { clip, root_scale: root.scale(), area, thickness, samples };
        cutter.may_pay(root).then_some(cutter)
    }

    /// Whether the node or one under it can have such an overlap, which is no thicker than a reference.
    #[inline(always)]
    fn may_pay(&self, spread: &Spread) -> bool {
        let longest = spread.longest.max_element() * self.root_scale;
        spread.bounds.area(self.root_scale) > self.area
            && 3.0 * longest * longest > self.area * self.thickness * self.thickness
    }
}

/// A node in a list where each comes after its children.
#[derive(Clone, Copy)]
pub(super) struct BinaryNode {
    /// How far before the node its two children are, if it has any.
    pub children: [u32; 2],
    /// Where its references start, and how many they were before any was cut.
    pub first: u32,
    pub count: u32,
    pub plan: Plan,
}

/// A finished subtree: the place of its root in a list, and its costs.
type Subtree = (usize, Costs);

/// The references of a subtree, and room behind them for spatial splits.
struct Span<'a> {
    storage: &'a mut [Reference],
    count: usize,
    /// Where `storage` starts among all references.
    offset: usize,
    depth: usize,
}

struct Builder<'a> {
    leaf_size: usize,
    /// As in [`Prices`] and [`Plan::new`].
    block_share: f32,
    leaf_cost: f32,
    cutter: Option<Cutter<'a>>,
}

/// The nodes over the first `count` references, with the root last.
pub(super) fn build(
    storage: &mut [Reference],
    (count, root): (usize, &Spread),
    Settings { leaf_size, .. }: Settings<'_>,
    cutter: Option<Cutter<'_>>,
) -> Vec<BinaryNode> {
    let nodes = Mutex::new(Vec::with_capacity(2 * count / leaf_size.div_ceil(2)));
    if count > 0 {
        let span = Span { storage, count, offset: 0, depth: 0 };
        let (block_share, leaf_cost) = if count > LARGE { (0.9, 0.8) } else { (0.5, 1.2) };
        Builder { leaf_size, block_share, leaf_cost, cutter }.in_parallel(span, root, &nodes);
    }
    nodes.into_inner().expect(UNPOISONED)
}

const UNPOISONED: &str = "a panic would have ended the build";

impl Builder<'_> {
    /// Threads change where in the list a subtree lies, but not what it is.
    fn in_parallel(
        &self,
        mut span: Span<'_>,
        spread: &Spread,
        nodes: &Mutex<Vec<BinaryNode>>,
    ) -> Subtree {
        if span.count <= TASK {
            let mut own = Vec::with_capacity(span.count);
            let (_, costs) = self.in_turn(span, spread, &mut own);
            let mut nodes = nodes.lock().expect(UNPOISONED);
            nodes.append(&mut own);
            return (nodes.len() - 1, costs);
        }
        let references = [span.offset, span.count];
        let children = self.split(&mut span, spread).map(|Division { below, spreads }| {
            let (left, right) = span.divide(below);
            rayon::join(
                || self.in_parallel(left, &spreads[0], nodes),
                || self.in_parallel(right, &spreads[1], nodes),
            )
        });
        self.push(&mut nodes.lock().expect(UNPOISONED), spread, references, children.as_ref())
    }

    fn in_turn(&self, mut span: Span<'_>, spread: &Spread, nodes: &mut Vec<BinaryNode>) -> Subtree {
        let references = [span.offset, span.count];
        let Some(Division { below, spreads }) = &self.split(&mut span, spread) else {
            return self.push(nodes, spread, references, None);
        };
        let (left, right) = span.divide(*below);
        let children =
            (self.in_turn(left, &spreads[0], nodes), self.in_turn(right, &spreads[1], nodes));
        self.push(nodes, spread, references, Some(&children))
    }

    /// Divides the references, unless they are best left whole.
    fn split(&self, span: &mut Span<'_>, spread: &Spread) -> Option<Division> {
        let (leaf_size, count) = (self.leaf_size, span.count);
        let has_room = span.storage.len() > count && count > leaf_size;
        let cutter = self.cutter.filter(|cutter| has_room && cutter.may_pay(spread));
        if cutter.is_none() {
            // With no room to share out, the references stay together, as those of a leaf must.
            span.storage = &mut std::mem::take(&mut span.storage)[..count];
        }
        if count == 1 {
            return None;
        }
        let prices = Prices { scale: spread.scale(), leaf_size, block_share: self.block_share };
        let limit = match count <= leaf_size {
            true => LEAST_GAIN * spread.bounds.area(prices.scale) * prices.tests(count as f32),
            false => f32::INFINITY,
        };
        // Halving ends within this many levels, so it takes over before the depth limit.
        let is_free = span.depth + (count.next_power_of_two().ilog2() as usize) < MAX_DEPTH;
        let division = match count {
            _ if !is_free => None,
            ..=FEW => few::divide(&mut span.storage[..count], prices, limit),
            _ => object_split(&span.storage[..count], spread, prices, cutter.is_some())
                .filter(|object| object.cost < limit)
                .and_then(|object| {
                    let spatial =
                        cutter.and_then(|cutter| span.cut(spread, prices, cutter, object));
                    spatial.or_else(|| span.part(object))
                }),
        };
        division.or_else(|| (count > leaf_size).then(|| span.halve(spread)))
    }

    /// Adds a node that could be a leaf, or has children, or both.
    #[inline(always)]
    fn push(
        &self,
        nodes: &mut Vec<BinaryNode>,
        spread: &Spread,
        [first, count]: [usize; 2],
        children: Option<&(Subtree, Subtree)>,
    ) -> Subtree {
        let (leaf, place) = ((count <= self.leaf_size).then_some(count), nodes.len());
        let (plan, costs) =
            Plan::new(spread, (leaf, self.leaf_cost), children.map(|(a, b)| [&a.1, &b.1]));
        let back = |(child, _): &Subtree| (place - child) as u32;
        let children = children.map_or([0; 2], |(left, right)| [back(left), back(right)]);
        nodes.push(BinaryNode { children, first: first as u32, count: count as u32, plan });
        (place, costs)
    }
}

impl<'a> Span<'a> {
    /// Makes a spatial split, if one costs less than the object split.
    #[inline(never)]
    fn cut(
        &mut self,
        spread: &Spread,
        prices: Prices,
        Cutter { clip, root_scale, area, thickness, samples }: Cutter<'_>,
        ObjectSplit { axis, cost, overlap, .. }: ObjectSplit,
    ) -> Option<Division> {
        if overlap.is_empty()
            || overlap.area(root_scale) <= area
            || overlap.size()[axis] <= thickness * spread.bounds.size()[axis]
        {
            return None;
        }
        let spatial = spatial_split(&self.storage[..self.count], spread, prices, (clip, samples))
            .filter(|spatial| spatial.cost < cost)?;
        let (below, total) = divide(self.storage, self.count, spatial, prices.scale, clip);
        // A side is empty only if nothing was cut. No side has more references than there were.
        self.count = total;
        (0 < below && below < total).then(|| Division::at(&self.storage[..total], below))
    }

    #[inline(always)]
    fn part(&mut self, ObjectSplit { axis, plane, .. }: ObjectSplit) -> Option<Division> {
        let is_below = move |reference: &Reference| reference.centroid(axis) < plane;
        Some(partition(&mut self.storage[..self.count], is_below))
            .filter(|division| 0 < division.below && division.below < self.count)
    }

    #[cold]
    fn halve(&mut self, spread: &Spread) -> Division {
        let (references, middle) = (&mut self.storage[..self.count], self.count / 2);
        let axis = spread.centroids.size().max_position();
        let key = |reference: &Reference| reference.centroid(axis) + 0.0;
        references.select_nth_unstable_by(middle, |a, b| key(a).total_cmp(&key(b)));
        Division::at(references, middle)
    }

    /// The spans on either side of `below`, which share the spare room.
    #[inline(always)]
    fn divide(self, below: usize) -> (Self, Self) {
        let Self { storage, count, offset, depth } = self;
        let gap = if storage.len() > count { open_gap(storage, below, count) } else { 0 };
        let (left, right) = storage.split_at_mut(below + gap);
        let (above, depth) = (count - below, depth + 1);
        (
            Self { storage: left, count: below, offset, depth },
            Self { storage: right, count: above, offset: offset + below + gap, depth },
        )
    }
}

/// Moves some of the room behind `count` references to after the first `below`, and returns how much.
fn open_gap(storage: &mut [Reference], below: usize, count: usize) -> usize {
    // Small sides get more than their share, as they often hold the large primitives.
    let (left, right) = ((below as f64).sqrt(), ((count - below) as f64).sqrt());
    let gap = ((storage.len() - count) as f64 * left / (left + right)) as usize;
    let moved = gap.min(count - below);
    let (from, to) = storage[below..count + gap].split_at_mut(count + gap - moved - below);
    if moved <= CHUNK {
        to.copy_from_slice(&from[..moved]);
    } else {
        let chunks = to.chunks_mut(CHUNK).zip(from[..moved].chunks(CHUNK));
        parallel_map(chunks, |(to, from)| to.copy_from_slice(from));
    }
    gap
}
