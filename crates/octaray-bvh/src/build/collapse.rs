//! Choosing which binary nodes become 8-wide ones, by the dynamic program of Ylitie, Karras and
//! Laine, "Efficient Incoherent Ray Traversal on GPUs Through Compressed Wide BVHs" (2017).

use octaray_math::{Backend, Isa, Lanes, Mask, Octet, WithBackend};

use super::binary::BinaryNode;
use super::outline::Outline;
use super::reference::Spread;
use crate::Leaf;
use crate::node::WIDTH;

/// The cost of each primitive in a leaf, as a share of that of the visit.
const PRIMITIVE_COST: f32 = 1.0 / 24.0;

/// The least cost of a subtree that may fill up to `i + 1` slots of a wide node.
#[derive(Clone, Copy)]
pub(super) struct Costs {
    least: [f32; WIDTH],
    /// Areas count in squares of this, which is the subtree's own size, so none overflows.
    unit: f32,
}

/// How a subtree reaches those costs. Hexadecimal digit `i` says how many of `i + 1` slots go to
/// the left child, or is zero if the subtree stays in one slot. The first says whether, there, it
/// is a leaf.
#[derive(Clone, Copy)]
pub(super) struct Plan(u32);

impl Plan {
    /// The plan for a node that could be a leaf of some size, or has children, or both. A visit to a
    /// leaf costs `leaf_cost`, where one to a node costs one.
    #[inline(always)]
    pub fn new(
        spread: &Spread,
        (leaf, leaf_cost): (Option<usize>, f32),
        children: Option<[&Costs; 2]>,
    ) -> (Self, Costs) {
        // Unlike `clamp`, this takes NaN too. So no cost is subnormal, infinite or NaN.
        let within = |value: f32, low: f32, high: f32| value.min(high).max(low);
        let unit = within(spread.bounds.size().max_element(), f32::MIN_POSITIVE, f32::MAX);
        let area = within(spread.bounds.area(1.0 / unit), 1e-9, 3.0);
        let cost = |count: usize| area * leaf_cost * (1.0 + PRIMITIVE_COST * count as f32);
        let as_leaf = leaf.map_or(f32::INFINITY, cost);
        match children {
            None => (Self(1), Costs { least: [as_leaf; WIDTH], unit }),
            Some(children) => Isa::best().run(Choice { children, unit, area, as_leaf }),
        }
    }

    fn is_leaf(self) -> bool {
        self.0 & 1 != 0
    }

    /// How many of the subtree's `slots` go to its left child, or zero if it stays in one.
    fn left_slots(self, slots: usize) -> usize {
        if slots == 1 { 0 } else { (self.0 >> (4 * (slots - 1)) & 15) as usize }
    }
}

struct Choice<'a> {
    children: [&'a Costs; 2],
    unit: f32,
    area: f32,
    as_leaf: f32,
}

impl WithBackend for Choice<'_> {
    type Output = (Plan, Costs);

    #[inline(always)]
    fn run<B: Backend>(self) -> Self::Output {
        let Self { children: [left, right], unit, area, as_leaf } = self;
        let ratio = |child: &Costs| (child.unit / unit).max(1e-9);
        let factor = |child: &Costs| ratio(child) * ratio(child);
        let left = B::F8::load(&left.least) * B::F8::splat(factor(left));
        let right = B::F8::load(&right.least) * B::F8::splat(factor(right));

        // Lane `i` gets the best way to share `i + 1` slots, with the left child's in its lowest bits.
        let (none, digit) = (B::F8::splat(f32::INFINITY), B::F8::splat_bits(7));
        let mut shared = none;
        for taken in 1..WIDTH as u32 {
            let sum =
                left.reorder(0x1111_1111 * (taken - 1)) + right.reorder(0x7654_3210 << (4 * taken));
            let sum = sum.and_bits(B::F8::splat_bits(!7)).or_bits(B::F8::splat_bits(taken));
            shared = shared.min(B::F8::select(Mask::from_bits(0xff << taken), sum, none));
        }
        let as_node = area + shared.lane(WIDTH - 1);
        let whole = B::F8::splat(as_leaf.min(as_node));
        // Ties go to more slots. A node's own eight are shared in any case.
        let is_shared = shared.le(whole) | Mask::from_bits(0x80);
        let digits = B::F8::select(is_shared, shared.and_bits(digit), B::F8::splat(0.0)).to_array();
        let plan = (0..WIDTH).fold(0, |plan, lane| plan | digits[lane].to_bits() << (4 * lane));
        let least = shared.min(whole).to_array();
        (Plan(plan | u32::from(as_leaf <= as_node)), Costs { least, unit })
    }
}

/// The wide nodes that the plans of a binary tree choose.
pub(super) fn outlines(binary: &[BinaryNode]) -> Vec<Outline> {
    let root = binary.len().checked_sub(1).map(|root| (root, binary[root].count as usize));
    Outline::all(root, |children, source, _| {
        fill_slots(binary, source, WIDTH, &mut |index| {
            let BinaryNode { first, count, plan, .. } = binary[index];
            match plan.is_leaf() {
                true => children.add_leaf(Leaf::new(first as usize, count as usize)),
                false => children.add_node(index, count as usize),
            }
        });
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
