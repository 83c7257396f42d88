//! Writing the wide nodes.

use glam::Vec3;
use octaray_math::Aabb;

use super::binary::BinaryNode;
use super::reference::Reference;
use crate::node::{Child, Node, WIDTH};
use crate::slab::padded;
use crate::{Buffer, Leaf, Tree, parallel_map};

/// Nodes are shared out among threads in chunks of this many.
const CHUNK: usize = 512;

/// The children of a wide node, each with the binary node that it stands for.
type Slots = [(Child, u32); WIDTH];

const NO_SLOTS: Slots = [(Child::NONE, 0); WIDTH];

/// The shape of the wide tree, still without boxes.
pub(super) struct Layout {
    nodes: Vec<Slots>,
    depth: usize,
    stack: usize,
}

/// Numbers the nodes and the leaves' places, depth first. Also returns the
/// id at each place.
pub(super) fn lay_out(
    binary: &[BinaryNode],
    references: &[Reference],
    count: usize,
) -> (Layout, Vec<u32>) {
    let mut layout = Layout { nodes: Vec::new(), depth: 1, stack: 1 };
    let mut ids = Vec::with_capacity(count);
    let mut pending = Vec::from_iter(binary.len().checked_sub(1).map(|root| (None, root, 1, 0)));
    if pending.is_empty() {
        layout.nodes.push(NO_SLOTS);
    }
    while let Some((parent, source, depth, waiting)) = pending.pop() {
        let wide = layout.nodes.len();
        assert!(wide < Child::MAX_NODES);
        layout.nodes.push(NO_SLOTS);
        if let Some((parent, slot)) = parent {
            let slots: &mut Slots = &mut layout.nodes[parent];
            slots[slot] = (Child::of_node(wide), source as u32);
        }
        let (mut sources, mut used) = ([0; WIDTH], 0);
        fill_slots(binary, source, WIDTH, &mut |child| {
            sources[used] = child;
            used += 1;
        });
        layout.depth = layout.depth.max(depth);
        layout.stack = layout.stack.max(waiting + used);

        // A ray that wants any hit takes the last child first, and the largest is the best bet.
        let area = |&child: &usize| {
            let size = binary[child].bounds.size();
            let leaf = binary[child].plan.is_leaf();
            (leaf, (size.x * size.y + size.y * size.z + size.z * size.x).to_bits())
        };
        sources[..used].sort_by_key(area);
        for (slot, &source) in sources[..used].iter().enumerate() {
            let node = &binary[source];
            if node.plan.is_leaf() {
                let leaf = Leaf::new(ids.len(), node.references.count());
                ids.extend(
                    references[node.references.first()..][..leaf.count()].iter().map(Reference::id),
                );
                layout.nodes[wide][slot] = (Child::of_leaf(leaf), source as u32);
            } else {
                pending.push((Some((wide, slot)), source, depth + 1, waiting + used - 1));
            }
        }
    }
    (layout, ids)
}

/// Calls `child` with each binary node that fills one of the `slots` given to the node at `index`.
fn fill_slots(nodes: &[BinaryNode], index: usize, slots: usize, child: &mut impl FnMut(usize)) {
    let node = &nodes[index];
    let left_slots = node.plan.left_slots(slots);
    if left_slots == 0 {
        return child(index);
    }
    fill_slots(nodes, index - node.children[0] as usize, left_slots, child);
    fill_slots(nodes, index - node.children[1] as usize, slots - left_slots, child);
}

impl Layout {
    /// The finished tree.
    pub fn fill(self, binary: &[BinaryNode], padding: f32) -> Tree {
        let mut nodes = Buffer::<Node>::zeroed(self.nodes.len());
        let write = |(node, slots): (&mut Node, &Slots)| {
            let bounds = slots.map(|(child, source)| match child {
                Child::NONE => Aabb::EMPTY,
                _ => padded(binary[source as usize].bounds, padding),
            });
            for axis in 0..3 {
                node.rows[2 * axis] = bounds.map(|bounds| bounds.min[axis]);
                node.rows[2 * axis + 1] = bounds.map(|bounds| bounds.max[axis]);
            }
            node.children = slots.map(|(child, _)| child);
            node.orders = std::array::from_fn(|octant| far_to_near(&bounds, octant));
        };
        parallel_map(nodes.chunks_mut(CHUNK).zip(self.nodes.chunks(CHUNK)), |(nodes, slots)| {
            nodes.iter_mut().zip(slots).for_each(write)
        });
        let bounds = binary.last().map_or(Aabb::EMPTY, |root| root.bounds);
        Tree { nodes, bounds, padding, depth: self.depth, stack: self.stack }
    }
}

/// The slots as hexadecimal digits, from far to near by their centres along an octant's diagonal.
/// Where unused slots come does not matter.
fn far_to_near(bounds: &[Aabb; WIDTH], octant: usize) -> u32 {
    let negative = glam::BVec3::new(octant & 1 != 0, octant & 2 != 0, octant & 4 != 0);
    let diagonal = Vec3::select(negative, Vec3::NEG_ONE, Vec3::ONE);
    let keys: [i32; WIDTH] = std::array::from_fn(|slot| {
        let depth = bounds[slot].center().dot(diagonal).to_bits() as i32;
        // Integers in the same order as the depths, made distinct by the slot.
        (depth ^ (depth >> 31 & i32::MAX)) & !7 | slot as i32
    });
    let rank = |slot: usize| keys.iter().filter(|&&key| key > keys[slot]).count();
    (0..WIDTH).fold(0, |order, slot| order | (slot as u32) << (4 * rank(slot)))
}
