//! The top of a tree, where a run of rays goes in packets for as long as most take the same way.

use octaray_math::{Backend, Counter, Lanes, Mask, Octet, Ray, set_bits};

use super::beam::{Beam, NARROW};
use super::group::{Group, MOST_PAIRS, Packets};
use super::slots::Slots;
use crate::Tree;
use crate::node::{Child, Node, WIDTH};
use crate::traverse::bundle::{PACKETS, RAYS};
use crate::traverse::cone::{Cone, Faces};
use crate::traverse::list::List;

/// Packets go no further while so many nodes wait for them.
const MOST_WAITING: usize = 32;

/// As in [`Group::is_worth`].
const RAYS_A_BOX: u32 = 4;

/// Takes a group of the rays of a run down from the root, and lists the pairs where they part. With
/// `near_first` it may stop short, and leave an `unfinished` beam for when those are done.
#[inline(always)]
pub(super) fn descend<'a, B: Backend, C: Counter>(
    tree: &'a Tree,
    (run, group): (&[Ray], Group),
    (slots, list): (&Slots, &mut List),
    (near_first, unfinished): (bool, &mut Vec<Beam<'a, B::F8>>),
    counter: &mut C,
) {
    B::enter(
        #[inline(always)]
        || {
            if !group.is_worth(WIDTH as u32 / 2, RAYS_A_BOX) {
                return group.list(Child::ROOT, &[B::F8::splat(0.0); PACKETS], list);
            }
            let faces = match &cone::<B>(run) {
                // From afar the cone's padding is wider than the rays, which have come nearer.
                Some(cone) if cone.spread() < NARROW && !tree.is_far(run[0].origin) => {
                    let mut beam = Beam::new::<B>(tree, cone, &run[0], group);
                    beam.descend::<B>(near_first, slots, list, counter);
                    if !beam.is_done() {
                        unfinished.push(beam);
                    }
                    return;
                }
                Some(cone) => Some(Faces::new::<B>(cone, tree.padding)),
                None => None,
            };
            in_any_order(tree, (faces.as_ref(), group), slots, list, counter);
        },
    );
}

/// The cone around a run, if its rays are short or run together. Otherwise it would rule out little.
#[inline(always)]
fn cone<B: Backend>(run: &[Ray]) -> Option<Cone> {
    let (first, last) = (&run[0], &run[run.len() - 1]);
    let turn = first.direction.distance_squared(last.direction);
    if first.tmax >= f32::MAX && turn >= 0.1 * first.direction.length_squared() {
        return None;
    }
    Cone::around::<B>(run)
}

/// The descent of rays that go different ways.
#[inline(always)]
fn in_any_order<F: Octet>(
    tree: &Tree,
    (faces, group): (Option<&Faces<F>>, Group),
    slots: &Slots,
    list: &mut List,
    counter: &mut impl Counter,
) {
    let mut entries = [[F::splat(0.0); PACKETS]; WIDTH];
    let (root, packets) = (&tree.nodes[0], Packets::new(slots, group.first));
    let mut waiting = [(root, group.active, candidates(root, faces)); MOST_WAITING];
    let (mut height, most) = (1, list.length + MOST_PAIRS);
    while height > 0 {
        height -= 1;
        let (node, active, boxes) = waiting[height % MOST_WAITING];
        counter.node();
        counter.boxes(active.count_ones() * boxes.count_ones(), RAYS as u32 * boxes.count_ones());
        let (mut met, mut some) = ([0; WIDTH], 0);
        for slot in set_bits(boxes).map(|slot| slot % WIDTH) {
            met[slot] = packets.test(&node.bounds(slot), &mut entries[slot]) & active;
            some |= u32::from(met[slot] != 0) << slot;
        }
        for slot in set_bits(some).map(|slot| slot % WIDTH) {
            let (child, group) = (node.children[slot], Group { active: met[slot], ..group });
            if child.is_node() && group.is_worth(1, RAYS_A_BOX) {
                let node = &tree.nodes[child.index()];
                let boxes = candidates(node, faces);
                let has_room = height < MOST_WAITING && list.length < most;
                if has_room && group.is_worth(boxes.count_ones(), RAYS_A_BOX) {
                    waiting[height] = (node, group.active, boxes);
                    height += 1;
                    continue;
                }
            }
            group.list(child, &entries[slot], list);
        }
    }
}

/// One bit for each child that a ray may meet.
#[inline(always)]
fn candidates<F: Octet>(node: &Node, faces: Option<&Faces<F>>) -> u32 {
    match faces {
        Some(faces) => faces.test(node).1.bits(),
        None => (!node.child_lanes::<F>().bits_eq(F::splat_bits(Child::NONE.0))).bits(),
    }
}
