//! The top of a tree, where a run of rays goes in packets for as long as most take the same way.

use octaray_math::{Backend, Counter, Lanes, Mask, Octet, Ray, set_bits};

use super::list::List;
use super::slots::Slots;
use crate::Tree;
use crate::node::{Child, Node, WIDTH};
use crate::slab::Unordered;
use crate::traverse::bundle::{PACKETS, RAYS};
use crate::traverse::cone::{Cone, Faces};

/// Packets go no further once a run has listed so many pairs, or so many nodes wait for them.
const MOST_PAIRS: usize = 24 * RAYS;
const MOST_WAITING: usize = 32;

/// The rays in the slots from `first` on whose bits are set.
#[derive(Clone, Copy)]
pub(super) struct Group {
    pub first: usize,
    pub active: u64,
}

impl Group {
    /// Lists a pair for each ray, given where they enter the child.
    #[inline(always)]
    pub fn list<F: Octet>(self, child: Child, entries: &[F; PACKETS], list: &mut List) {
        let lanes = F::load(&[0, 1, 2, 3, 4, 5, 6, 7].map(f32::from_bits));
        let (lanes, mut list) =
            (lanes.or_bits(F::splat_bits(self.first as u32)), list.appender(RAYS));
        for (packet, bits) in self.active.to_le_bytes().into_iter().enumerate() {
            let slots = lanes.or_bits(F::splat_bits(8 * packet as u32));
            list.eight(F::splat_bits(child.0), entries[packet].with_low_bytes(slots), bits.into());
        }
    }

    /// Whether packets test so many boxes sooner than each ray would test its eight.
    #[inline(always)]
    fn is_worth(self, boxes: u32) -> bool {
        2 * self.active.count_ones() >= 12 + 8 * boxes
    }
}

/// Takes a group of the rays of a run down from the root, and lists the pairs where they part.
#[inline(always)]
pub(super) fn descend<B: Backend, C: Counter>(
    tree: &Tree,
    (run, group): (&[Ray], Group),
    slots: &Slots,
    list: &mut List,
    counter: &mut C,
) {
    B::enter(
        #[inline(always)]
        || {
            let mut entries = [[B::F8::splat(0.0); PACKETS]; WIDTH];
            if !group.is_worth(WIDTH as u32 / 2) {
                return group.list(Child::ROOT, &entries[0], list);
            }
            let (faces, most) = (cone::<B>(run, tree.padding), list.length + MOST_PAIRS);
            let (root, mut packets) =
                (&tree.nodes[0], [slots.packet(group.first).unordered(); PACKETS]);
            for (index, packet) in packets.iter_mut().enumerate().skip(1) {
                *packet = slots.packet::<B::F8>(group.first + 8 * index).unordered();
            }
            let mut waiting =
                [(root, group.active, candidates(root, faces.as_ref())); MOST_WAITING];
            let mut height = 1;
            while height > 0 {
                height -= 1;
                let (node, active, boxes) = waiting[height % MOST_WAITING];
                counter.node();
                counter.boxes(
                    active.count_ones() * boxes.count_ones(),
                    RAYS as u32 * boxes.count_ones(),
                );
                let (met, some) = test(node, boxes, (&packets, active), &mut entries);
                for slot in set_bits(some) {
                    let (child, active) = (node.children[slot % WIDTH], met[slot % WIDTH]);
                    let group = Group { active, ..group };
                    if child.is_node() && group.is_worth(1) {
                        let node = &tree.nodes[child.index()];
                        let boxes = candidates(node, faces.as_ref());
                        let has_room = height < MOST_WAITING && list.length < most;
                        if has_room && group.is_worth(boxes.count_ones()) {
                            waiting[height] = (node, active, boxes);
                            height += 1;
                            continue;
                        }
                    }
                    group.list(child, &entries[slot % WIDTH], list);
                }
            }
        },
    );
}

/// The cone around a run, if its rays are short or run together. Otherwise it would rule out little.
#[inline(always)]
fn cone<B: Backend>(run: &[Ray], padding: f32) -> Option<Faces<B::F8>> {
    let (first, last) = (&run[0], &run[run.len() - 1]);
    let turn = first.direction.distance_squared(last.direction);
    if first.tmax >= f32::MAX && turn >= 0.1 * first.direction.length_squared() {
        return None;
    }
    Some(Faces::new::<B>(&Cone::around::<B>(run)?, padding))
}

/// One bit for each child that a ray may meet.
#[inline(always)]
fn candidates<F: Octet>(node: &Node, faces: Option<&Faces<F>>) -> u32 {
    match faces {
        Some(faces) => faces.test(node).1.bits(),
        None => (!node.child_lanes::<F>().bits_eq(F::splat_bits(Child::NONE.0))).bits(),
    }
}

/// The rays that meet each of some boxes, and one bit for each box that any does.
#[inline(always)]
fn test<F: Octet>(
    node: &Node,
    boxes: u32,
    (packets, active): (&[Unordered<F>; PACKETS], u64),
    entries: &mut [[F; PACKETS]; WIDTH],
) -> ([u64; WIDTH], u32) {
    let (mut met, mut some) = ([0; WIDTH], 0);
    for slot in set_bits(boxes).map(|slot| slot % WIDTH) {
        // Or the compiler loads all rays before the loop, only to spill them.
        let (packets, bounds, mut rays) = (std::hint::black_box(packets), node.bounds(slot), 0);
        for (index, (packet, entries)) in packets.iter().zip(&mut entries[slot]).enumerate() {
            let (entry, mask) = packet.test(&bounds);
            *entries = entry;
            rays |= u64::from(mask.bits()) << (8 * index);
        }
        met[slot] = rays & active;
        some |= u32::from(rays & active != 0) << slot;
    }
    (met, some)
}
