//! The top of a tree for a run of rays that go nearly one way, as a camera's do where triangles are
//! too small for a bundle.
//!
//! Their cone alone goes down to boxes of about its own width. It takes the near ones first, and
//! what lies behind the first surface waits until the rays have had their chance to end there.

use std::hint::select_unpredictable;

use octaray_math::{Backend, Counter, Lanes, Mask, Octet, Ray, prefetch_four_lines, set_bits};

use super::group::{Group, MOST_PAIRS, Packets};
use super::slots::Slots;
use crate::Tree;
use crate::node::{Child, Heading, Node, WIDTH};
use crate::traverse::bundle::{PACKETS, RAYS};
use crate::traverse::cone::{Cone, Faces};
use crate::traverse::list::List;

/// The widest [spread](Cone::spread) of a beam.
pub(super) const NARROW: f32 = 0.25;

/// In a box of so many times the beam's width, a test of each ray would rule out few.
const WIDE: f32 = 2.5;

/// What starts so many widths behind all that is listed waits,
const GAP: f32 = 0.5;

/// if fewer than so many of its rays have no pair yet.
const STRAYS: u32 = 8;

/// The most branches that wait at a time.
const ROOM: usize = 64;

/// A run of rays on its way down a tree.
pub(super) struct Beam<'a, F> {
    tree: &'a Tree,
    group: Group,
    faces: Faces<F>,
    heading: Heading,
    is_reversed: bool,
    /// Its width at the apex and what each unit of the cone's `s` adds, both in those units.
    width: [f32; 2],
    speed: f32,
    /// As in [`Group::is_worth`].
    rays_a_box: u32,
    /// What it has put off. It is empty before the first descent.
    far: Vec<Branch<'a>>,
}

/// A child of a node, and the rays that may meet it.
#[derive(Clone, Copy)]
struct Branch<'a> {
    node: &'a Node,
    active: u64,
    slot: u8,
    /// Whether it is a node that is [wide](WIDE).
    is_wide: bool,
    /// How far along the rays it starts, from some point, and that plus the [gap](GAP).
    distances: [f32; 2],
}

/// The same for all children of a node, with one bit for each that is met.
struct Branches<F> {
    met: u32,
    wide: u32,
    distances: [F; 2],
}

struct Stack<'a> {
    branches: [Branch<'a>; ROOM],
    height: usize,
}

impl<'a, F: Octet> Beam<'a, F> {
    #[inline(always)]
    pub fn new<B: Backend<F8 = F>>(tree: &'a Tree, cone: &Cone, ray: &Ray, group: Group) -> Self {
        let apex = cone.apex.size().max_element() / cone.speed();
        Self {
            tree,
            group,
            faces: Faces::new::<B>(cone, tree.padding),
            heading: Heading::of(ray.direction),
            is_reversed: cone.reversed,
            width: [apex, cone.spread()],
            speed: cone.speed(),
            // Rays from a surface meet many boxes that they would not have to open.
            rays_a_box: if apex == 0.0 { 5 } else { 10 },
            far: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn is_done(&self) -> bool {
        self.far.is_empty()
    }

    /// Lists the pairs where the rays part: under the root, or under what an earlier call has put off.
    #[inline(always)]
    pub fn descend<B: Backend<F8 = F>>(
        &mut self,
        near_first: bool,
        slots: &Slots,
        list: &mut List,
        counter: &mut impl Counter,
    ) {
        B::enter(
            #[inline(always)]
            || self.walk(near_first, slots, list, counter),
        );
    }

    #[inline(always)]
    fn walk(
        &mut self,
        near_first: bool,
        slots: &Slots,
        list: &mut List,
        counter: &mut impl Counter,
    ) {
        let (nodes, Group { first, active }) = (&*self.tree.nodes, self.group);
        let (packets, mut entries) = (Packets::new(slots, first), [F::splat(0.0); PACKETS]);
        let none = Branch { node: &nodes[0], active, slot: 0, is_wide: false, distances: [0.0; 2] };
        let mut stack = Stack { branches: [none; ROOM], height: self.far.len() };
        if self.far.is_empty() {
            self.push(&mut stack, &nodes[0], active, &self.branches(&nodes[0], counter));
        }
        // Their rays may have ended meanwhile, so these are all tested.
        for (slot, branch) in stack.branches.iter_mut().zip(self.far.drain(..).rev()) {
            *slot = Branch { is_wide: false, ..branch };
        }

        let (most, mut horizon, mut listed) = (list.length + MOST_PAIRS, f32::NEG_INFINITY, 0u64);
        while stack.height > 0 {
            stack.height -= 1;
            let branch @ Branch { node, mut active, slot, is_wide, distances } =
                stack.branches[stack.height % ROOM];
            let is_far =
                listed != 0 && distances[0] > horizon && (active & !listed).count_ones() < STRAYS;
            if near_first && is_far && self.far.len() < ROOM / 2 {
                self.far.push(branch);
                continue;
            }
            let has_room = stack.height + WIDTH <= ROOM && list.length < most;
            let (slot, is_untested) = (usize::from(slot) % WIDTH, is_wide && has_room);
            if !is_untested {
                counter.boxes(active.count_ones(), RAYS as u32);
                active &= packets.test(&node.bounds(slot), &mut entries);
                if active == 0 {
                    continue;
                }
            }
            let (child, group) = (node.children[slot], Group { first, active });
            if is_untested || has_room && child.is_node() && group.is_worth(1, self.rays_a_box) {
                let node = &nodes[child.index()];
                let branches = self.branches(node, counter);
                if is_untested || group.is_worth(branches.met.count_ones(), self.rays_a_box) {
                    self.push(&mut stack, node, active, &branches);
                    continue;
                }
            }
            group.list(child, &entries, list);
            (horizon, listed) = (Lanes::max(horizon, distances[1]), listed | active);
        }
    }

    #[inline(always)]
    fn branches(&self, node: &Node, counter: &mut impl Counter) -> Branches<F> {
        counter.node();
        let [entry, exit] = self.faces.span(node);
        let widths = exit.loose_mul_add(F::splat(self.width[1]), F::splat(self.width[0]));
        let mut longest = F::splat(0.0);
        for [low, high] in node.rows.as_chunks().0 {
            longest = longest.max(F::load(high) - F::load(low));
        }
        let is_node =
            node.child_lanes::<F>().and_bits(F::splat_bits(Child::KIND)).bits_eq(F::splat(0.0));
        let wide = (longest.gt(widths * F::splat(WIDE * self.speed)) & is_node).bits();
        let start = if self.is_reversed { -exit } else { entry };
        let distances = [start, widths.loose_mul_add(F::splat(GAP), start)];
        Branches { met: entry.le(exit).bits(), wide, distances }
    }

    /// Pushes those that are met, from far to near.
    #[inline(always)]
    fn push(&self, stack: &mut Stack<'a>, node: &'a Node, active: u64, branches: &Branches<F>) {
        let order = node.order(&self.heading);
        let met = F::select(Mask::from_bits(branches.met), F::splat(-1.0), F::splat(0.0));
        for digit in set_bits(met.reorder(order).sign_bits() & 0xff) {
            let slot = (order >> (4 * digit)) as usize % WIDTH;
            let child = node.children[slot];
            let offset = select_unpredictable(child.is_node(), child.offset(), 0);
            prefetch_four_lines(self.tree.nodes.as_ptr().wrapping_byte_add(offset));
            stack.branches[stack.height % ROOM] = Branch {
                node,
                active,
                slot: slot as u8,
                is_wide: branches.wide >> slot & 1 != 0,
                distances: [branches.distances[0].lane(slot), branches.distances[1].lane(slot)],
            };
            stack.height += 1;
        }
    }
}
