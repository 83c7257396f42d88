//! Choosing which binary nodes become 8-wide ones, by the dynamic program of Ylitie, Karras and
//! Laine, "Efficient Incoherent Ray Traversal on GPUs Through Compressed Wide BVHs" (2017).

use octaray_math::Aabb;

use super::binary::BinaryNode;
use super::layout::Layout;
use super::reference::Reference;
use crate::node::WIDTH;

/// The cost of a visit to a leaf, and of each primitive there, where a visit to a node costs one.
const LEAF_COST: f64 = 1.2;
const PRIMITIVE_COST: f64 = 0.05;

/// The least cost of a subtree that may fill up to `i + 1` slots of a wide node.
#[derive(Clone, Copy)]
pub(super) struct Costs([f64; WIDTH - 1]);

/// How a subtree reaches those costs. Hexadecimal digit `i` says how many of `i + 1` slots go to
/// the left child, or is zero if the subtree stays in one slot. The first says whether, there, it
/// is a leaf.
#[derive(Clone, Copy)]
pub(super) struct Plan(u32);

impl Plan {
    /// The plan for a node that could be a leaf of some size, or has children, or both.
    pub fn new(bounds: &Aabb, leaf: Option<usize>, children: Option<[Costs; 2]>) -> (Self, Costs) {
        let size = (bounds.max.as_dvec3() - bounds.min.as_dvec3()).min(glam::DVec3::splat(1e39));
        let area = size.x * size.y + size.y * size.z + size.z * size.x;
        let as_leaf = leaf.map(|count| area * (LEAF_COST + PRIMITIVE_COST * count as f64));
        let Some([Costs(left), Costs(right)]) = children else {
            return (Self(1), Costs([as_leaf.expect("only leaves lack children"); WIDTH - 1]));
        };

        // The best way to share `slots` between the children. Ties go to more slots, which keeps
        // the nodes full where boxes have no area.
        let share = |slots: usize| {
            let options =
                (1..slots).map(|taken| (left[taken - 1] + right[slots - taken - 1], taken));
            options.fold((f64::INFINITY, 1), |best, next| if next.0 < best.0 { next } else { best })
        };
        let (inside, taken) = share(WIDTH);
        let as_node = area + inside;
        let is_leaf = as_leaf.is_some_and(|cost| cost <= as_node);
        let whole = as_leaf.map_or(as_node, |cost| cost.min(as_node));
        let mut plan = u32::from(is_leaf) | (taken as u32) << (4 * (WIDTH - 1));
        let mut costs = [whole; WIDTH - 1];
        for slots in 2..WIDTH {
            let (cost, taken) = share(slots);
            if cost <= whole {
                costs[slots - 1] = cost;
                plan |= (taken as u32) << (4 * (slots - 1));
            }
        }
        (Self(plan), Costs(costs))
    }

    fn is_leaf(self) -> bool {
        self.0 & 1 != 0
    }

    /// How many of the subtree's `slots` go to its left child, or zero if it stays in one.
    fn left_slots(self, slots: usize) -> usize {
        if slots == 1 { 0 } else { (self.0 >> (4 * (slots - 1)) & 15) as usize }
    }
}

/// The wide nodes that the plans of a binary tree over `count` references choose.
pub(super) fn lay_out(
    binary: Vec<BinaryNode>,
    references: &[Reference],
    count: usize,
) -> Layout<usize> {
    Layout::new(binary.len().checked_sub(1), count, |layout, source, _| {
        let (mut sources, mut used) = ([0; WIDTH], 0);
        fill_slots(&binary, source, WIDTH, &mut |child| {
            sources[used] = child;
            used += 1;
        });
        // A ray that wants any hit takes the last child first, and the largest is the best bet.
        let area = |&child: &usize| {
            let size = binary[child].bounds.size();
            let leaf = binary[child].plan.is_leaf();
            (leaf, (size.x * size.y + size.y * size.z + size.z * size.x).to_bits())
        };
        sources[..used].sort_by_key(area);
        for &source in &sources[..used] {
            let BinaryNode { bounds, references: leaf, plan, .. } = binary[source];
            if plan.is_leaf() {
                layout.add_leaf(bounds, references[leaf.first()..][..leaf.count()].iter());
            } else {
                layout.add_node(source);
            }
        }
    })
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
