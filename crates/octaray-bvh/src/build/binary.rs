//! The binary tree, built from the top down.

use std::sync::Mutex;

use glam::Vec3A;
use octaray_math::Aabb;

use super::bins::{ObjectSplit, object_split, test_cost};
use super::collapse::{Costs, Plan};
use super::partition::partition;
use super::reference::{Reference, Spread};
use super::spatial::{divide, spatial_split};
use super::{Clip, Settings, Splits};
use crate::Leaf;
use crate::node::MAX_DEPTH;

/// Subtrees of more references than this are built in parallel.
const TASK: usize = 2048;

/// What could be one leaf is divided only if that leaves less than this share of its cost.
const LEAST_GAIN: f32 = 0.85;

/// Where spatial splits are tried.
#[derive(Clone, Copy)]
struct Cutter<'a> {
    clip: &'a dyn Clip,
    /// The two sides overlap by more than this share of the root's area,
    area: f32,
    /// and by more than this share of the node's length across their plane.
    thickness: f32,
    /// So many references stand for all when a plane is chosen.
    samples: usize,
}

impl<'a> Cutter<'a> {
    fn new(splits: Splits<'a>) -> Option<Self> {
        match splits {
            Splits::Never => None,
            Splits::Large(clip) => Some(Self { clip, area: 1e-2, thickness: 0.2, samples: 96 }),
            Splits::Spatial(clip) => {
                Some(Self { clip, area: 2e-5, thickness: -1.0, samples: usize::MAX })
            }
        }
    }
}

/// A node in a list where each comes after its children.
#[derive(Clone, Copy)]
pub(super) struct BinaryNode {
    pub bounds: Aabb,
    /// How far before the node its two children are, if it has any.
    pub children: [u32; 2],
    /// The node's references, if the plan makes it a leaf.
    pub references: Leaf,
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
    cutter: Option<Cutter<'a>>,
    /// The scale for areas in the root.
    root_scale: f32,
}

/// The nodes over the first `count` references, with the root last.
pub(super) fn build(
    storage: &mut [Reference],
    count: usize,
    Settings { leaf_size, splits, .. }: Settings<'_>,
    root_scale: f32,
) -> Vec<BinaryNode> {
    let cutter = Cutter::new(splits);
    let nodes = Mutex::new(Vec::with_capacity(count / 2));
    if count > 0 {
        let span = Span { storage, count, offset: 0, depth: 0 };
        Builder { leaf_size, cutter, root_scale }.in_parallel(span, &nodes);
    }
    nodes.into_inner().expect(UNPOISONED)
}

const UNPOISONED: &str = "a panic would have ended the build";

impl Builder<'_> {
    /// Threads change where in the list a subtree lies, but not what it is.
    fn in_parallel(&self, mut span: Span<'_>, nodes: &Mutex<Vec<BinaryNode>>) -> Subtree {
        if span.count <= TASK {
            let mut own = Vec::with_capacity(span.count);
            let (_, costs) = self.in_turn(span, &mut own);
            let mut nodes = nodes.lock().expect(UNPOISONED);
            nodes.append(&mut own);
            return (nodes.len() - 1, costs);
        }
        let spread = Spread::of(&span.storage[..span.count]);
        let children = self.split(&mut span, &spread).map(|below| {
            let (left, right) = span.divide(below);
            rayon::join(|| self.in_parallel(left, nodes), || self.in_parallel(right, nodes))
        });
        push(&mut nodes.lock().expect(UNPOISONED), &spread, None, children)
    }

    fn in_turn(&self, mut span: Span<'_>, nodes: &mut Vec<BinaryNode>) -> Subtree {
        let spread = Spread::of(&span.storage[..span.count]);
        let leaf = (span.count <= self.leaf_size).then(|| Leaf::new(span.offset, span.count));
        if leaf.is_some() {
            // With no room to share out, the references stay together in case this becomes a leaf.
            span.storage = &mut span.storage[..span.count];
        }
        let children = self.split(&mut span, &spread).map(|below| {
            let (left, right) = span.divide(below);
            (self.in_turn(left, nodes), self.in_turn(right, nodes))
        });
        push(nodes, &spread, leaf, children)
    }

    /// Divides the references and returns how many go left, or nothing if they are best left whole.
    fn split(&self, span: &mut Span<'_>, spread: &Spread) -> Option<usize> {
        let (leaf_size, count) = (self.leaf_size, span.count);
        // Halving ends within this many levels, so it takes over before the depth limit.
        let levels = count.next_power_of_two().ilog2() as usize;
        let free = count > 1 && span.depth + levels < MAX_DEPTH;
        let may_pay = |cutter: &Cutter| spread.bounds.area(self.root_scale) > cutter.area;
        let cutter = self.cutter.filter(|cutter| span.storage.len() > count && may_pay(cutter));
        let references = &span.storage[..count];
        let object =
            free.then(|| object_split(references, spread, leaf_size, cutter.is_some())).flatten();
        let cost = object.map_or(f32::INFINITY, |object| object.split.cost);
        if count <= leaf_size {
            let whole = spread.bounds.area(spread.scale())
                * test_cost(Vec3A::splat(count as f32), leaf_size).x;
            if object.is_none() || cost >= whole * LEAST_GAIN {
                return None;
            }
        } else if let Some(Cutter { clip, area, thickness, samples }) = cutter
            && let Some(ObjectSplit { overlap, split, .. }) = object
            && !overlap.is_empty()
            && overlap.area(self.root_scale) > area
            && overlap.size()[split.axis] > thickness * spread.bounds.size()[split.axis]
            && let Some(spatial) = spatial_split(references, spread, leaf_size, (clip, samples))
            && spatial.cost < cost
        {
            let (below, total) = divide(span.storage, count, spatial, spread.scale(), clip);
            // A side is empty only if nothing was cut. No side has more than `count` references.
            if 0 < below && below < total {
                span.count = total;
                return Some(below);
            }
        }

        let references = &mut span.storage[..count];
        if let Some(ObjectSplit { split, grid, .. }) = object {
            let plane = grid.plane(split.axis, split.bin);
            let below = partition(references, |reference| reference.centroid(split.axis) < plane);
            if 0 < below && below < count {
                return Some(below);
            }
        }
        let axis = (spread.centroids.max - spread.centroids.min).max_position();
        let key = |reference: &Reference| reference.centroid(axis);
        references.select_nth_unstable_by(count / 2, |a, b| key(a).total_cmp(&key(b)));
        Some(count / 2)
    }
}

/// Adds a node that could be a leaf, or has children, or both.
#[inline(always)]
fn push(
    nodes: &mut Vec<BinaryNode>,
    spread: &Spread,
    leaf: Option<Leaf>,
    children: Option<(Subtree, Subtree)>,
) -> Subtree {
    let (bounds, place) = (spread.bounds.into(), nodes.len());
    let costs = children.map(|(left, right)| [left.1, right.1]);
    let (plan, costs) = Plan::new(&bounds, leaf.map(Leaf::count), costs);
    let back = |(child, _): Subtree| (place - child) as u32;
    let children = children.map_or([0; 2], |(left, right)| [back(left), back(right)]);
    nodes.push(BinaryNode { bounds, children, references: leaf.unwrap_or(Leaf::new(0, 1)), plan });
    (place, costs)
}

impl<'a> Span<'a> {
    /// The spans on either side of `below`, which share the spare room.
    fn divide(self, below: usize) -> (Self, Self) {
        let Self { storage, count, offset, depth } = self;
        let (spare, above) = (storage.len() - count, count - below);
        let mut gap = 0;
        if spare > 0 {
            // Small sides get more than their share, as they often hold the large primitives.
            let (left, right) = ((below as f64).sqrt(), (above as f64).sqrt());
            gap = (spare as f64 * left / (left + right)) as usize;
            let moved = gap.min(above);
            storage.copy_within(below..below + moved, count + gap - moved);
        }
        let (left, right) = storage.split_at_mut(below + gap);
        (
            Self { storage: left, count: below, offset, depth: depth + 1 },
            Self { storage: right, count: above, offset: offset + below + gap, depth: depth + 1 },
        )
    }
}
