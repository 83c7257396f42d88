//! The path from the root that most rays of a run have in common.
//!
//! Rays that start close together, as those from one patch of surface do, all descend through the
//! same nodes first. So the branches off that path are gathered once for the run, and each ray tests
//! them in one tight loop, which is several times quicker than a step for each node. Any path gives
//! the right hits; a good one only saves time.

use bytemuck::Zeroable;
use glam::Vec3;
use octaray_math::{Backend, Mask, Octet, Ray, Rays, Vector, set_bits};

use super::cone::{Cone, Faces};
use super::slot::Slot;
use crate::Slabs;
use crate::node::{Child, Node, WIDTH};
use crate::refit::far_to_near;

const MAX_LEVELS: usize = 10;

/// A node, and the branches off the path to it.
pub(super) struct Trunk<'a> {
    pub end: &'a Node,
    /// Nodes made up of the branches, from the root down. Their orders mean nothing.
    branches: [Node; MAX_LEVELS],
    length: usize,
}

impl<'a> Trunk<'a> {
    #[inline(always)]
    pub fn new(root: &'a Node) -> Self {
        Self { end: root, branches: [Node::zeroed(); MAX_LEVELS], length: 0 }
    }

    #[inline(always)]
    pub fn branches(&self) -> &[Node] {
        &self.branches[..self.length]
    }

    /// Follows the nearest node that all of a few rays of the run meet, for as long as there is one.
    /// If `ordered`, the branches of each level run from far to near.
    #[inline(always)]
    pub fn follow<B: Backend>(
        &mut self,
        nodes: &'a [Node],
        padding: f32,
        run: &[Ray],
        ordered: bool,
    ) {
        B::enter(
            #[inline(always)]
            || self.gather::<B, B::F8>(nodes, padding, run, ordered),
        );
    }

    #[inline(always)]
    fn gather<B: Backend<F8 = F>, F: Octet>(
        &mut self,
        nodes: &'a [Node],
        padding: f32,
        run: &[Ray],
        ordered: bool,
    ) {
        let last = run.len() - 1;
        let [a, b, c, d] = [run[0], run[last / 3], run[last - last / 3], run[last]];
        let halves =
            Slot::halves(&Slabs::new(&Rays::<F>::load(&[a, b, c, d, a, b, c, d]), padding));
        let samples = [
            Slot::of(&halves, 0),
            Slot::of(&halves, 1),
            Slot::of(&halves, 2),
            Slot::of(&halves, 3),
        ];

        let (mut path, mut levels) = ([(&nodes[0], 0); MAX_LEVELS], 0);
        self.end = &nodes[0];
        while levels < MAX_LEVELS
            && let Some(slot) = common_child::<F>(self.end, &samples)
        {
            path[levels] = (self.end, slot);
            self.end = &nodes[self.end.children[slot].index()];
            levels += 1;
        }

        // A cone rules branches out only if the rays are short or run together.
        let together =
            (a.direction - d.direction).length_squared() < 0.1 * a.direction.length_squared();
        let mut faces = None;
        if levels > 1
            && (together || a.tmax < f32::MAX)
            && let Some(cone) = Cone::around::<B>(run)
        {
            faces = Some(Faces::new::<B>(&cone, padding));
        }
        let mut count = 0;
        for &(node, taken) in &path[..levels] {
            let mut slots = !node.child_lanes::<F>().bits_eq(F::splat_bits(Child::NONE.0)).bits();
            slots &= 0xff & !(1 << taken);
            if let Some(faces) = &faces {
                slots &= faces.test(node).1.bits();
            }
            let order = if ordered { node.order(&samples[1].heading) } else { 0x7654_3210 };
            let order = if ordered && !together { towards::<F>(node, b.origin) } else { order };
            for digit in 0..WIDTH {
                // Each slot is written, and kept only if it counts.
                let slot = (order >> (4 * digit)) as usize % WIDTH;
                self.branches[count / WIDTH].copy_slot(count % WIDTH, node, slot);
                count += slots as usize >> slot & 1;
            }
        }
        self.length = count.div_ceil(WIDTH);
        for place in count..self.length * WIDTH {
            self.branches[place / WIDTH].clear_slot(place % WIDTH);
        }
    }
}

/// The slot of the nearest node that all the rays meet.
#[inline(always)]
fn common_child<F: Octet>(node: &Node, rays: &[Slot; 4]) -> Option<usize> {
    let kinds = node.child_lanes::<F>().and_bits(F::splat_bits(Child::KIND));
    let (mut common, mut entries) = (kinds.bits_eq(F::splat(0.0)), F::splat(0.0));
    for ray in rays {
        let (entry, met) = ray.slabs::<F>().test(&node.boxes(&ray.heading, 0));
        (common, entries) = (common & met, entries + entry);
    }
    let mut slots = set_bits(common.bits());
    let mut nearest = slots.next()?;
    for slot in slots {
        if entries.lane(slot) < entries.lane(nearest) {
            nearest = slot;
        }
    }
    Some(nearest)
}

/// The slots as hexadecimal digits, by falling distance of their boxes from a point.
#[inline(always)]
fn towards<F: Octet>(node: &Node, point: Vec3) -> u32 {
    let (point, zero) = (Vector::<F>::splat(point), F::splat(0.0));
    let boxes = node.boxes::<F>(&Zeroable::zeroed(), 0);
    let (below, above) = (boxes.near - point, point - boxes.far);
    let gap = Vector::new(
        below.x.max(above.x).max(zero),
        below.y.max(above.y).max(zero),
        below.z.max(above.z).max(zero),
    );
    far_to_near(gap.dot(gap))
}
