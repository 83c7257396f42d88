//! Giving a tree its boxes, from the leaves up.

use octaray_math::{Aabb, Backend, Isa, Lanes, Mask, Octet, Vector, WithBackend};

use crate::Tree;
use crate::node::{Child, Node, WIDTH};
use crate::slab::pad;

impl Tree {
    /// Replaces all boxes, given that of each leaf in the order of [`leaves`](Self::leaves). No ray
    /// visits a leaf whose box is empty or missing.
    pub fn refit(&mut self, leaf_boxes: &[Aabb]) {
        // Every back end finds the same boxes and orders.
        let bounds = Isa::best().run(Refit { tree: self, leaf_boxes });
        self.set_bounds(bounds);
    }
}

struct Refit<'a> {
    tree: &'a mut Tree,
    leaf_boxes: &'a [Aabb],
}

impl WithBackend for Refit<'_> {
    type Output = Aabb;

    #[inline(always)]
    fn run<B: Backend>(self) -> Aabb {
        let Self { tree: Tree { nodes, padding, .. }, leaf_boxes } = self;
        let mut leaf_boxes = leaf_boxes.iter();
        let mut node_boxes = vec![Aabb::EMPTY; nodes.len()];
        // Nodes are numbered depth first, so each comes before its children.
        for (index, node) in nodes.iter_mut().enumerate().rev() {
            let mut all = Aabb::EMPTY;
            for slot in (0..WIDTH).rev() {
                let bounds = match node.children[slot] {
                    Child::NONE => &Aabb::EMPTY,
                    child if child.is_leaf() => leaf_boxes.next_back().unwrap_or(&Aabb::EMPTY),
                    child => &node_boxes[child.index()],
                };
                for axis in 0..3 {
                    node.rows[2 * axis][slot] = bounds.min[axis];
                    node.rows[2 * axis + 1][slot] = bounds.max[axis];
                }
                all = all.union(*bounds);
            }
            node_boxes[index] = all;
        }
        for (node, bounds) in nodes.iter_mut().zip(&node_boxes) {
            finish::<B::F8>(node, bounds, *padding);
        }
        node_boxes[0]
    }
}

/// Pads the boxes of a node that lie within `bounds`, and orders them.
#[inline(always)]
pub(crate) fn finish<F: Octet>(node: &mut Node, bounds: &Aabb, padding: f32) {
    let [min, max] = node.corners::<F>();

    // How far each centre is from the corner where the rays of an octant come in.
    let center = min * F::splat(0.5) + max * F::splat(0.5);
    let (up, down) = (center - Vector::splat(bounds.min), Vector::splat(bounds.max) - center);
    for octant in 0..4 {
        let x = if octant & 1 == 0 { up.x } else { down.x };
        let y = if octant & 2 == 0 { up.y } else { down.y };
        let depth = x + y + up.z;
        // Processors differ on the sign of a NaN, which unused slots give.
        let order = falling(F::select(depth.gt(F::splat(0.0)), depth, F::splat(0.0)));
        let reversed = order.swap_bytes();
        node.orders[octant] = order;
        node.orders[7 - octant] = (reversed & 0x0f0f_0f0f) << 4 | reversed >> 4 & 0x0f0f_0f0f;
    }

    let (min, max) = pad(min, max, padding);
    for (row, lanes) in node.rows.iter_mut().zip([min.x, max.x, min.y, max.y, min.z, max.z]) {
        *row = lanes.to_array();
    }
}

/// The slots as hexadecimal digits, by falling value. It is a permutation whatever the numbers.
#[inline(always)]
pub(crate) fn falling<F: Lanes>(values: F) -> u32 {
    // The slot in the lowest bits makes the keys distinct.
    let keys = values.and_bits(F::splat_bits(!7)).or_bits(F::numbered());
    let mut order = 0;
    for slot in 0..WIDTH {
        order |= (slot as u32) << (4 * F::splat(keys.lane(slot)).bits_lt(keys).bits().count_ones());
    }
    order
}
