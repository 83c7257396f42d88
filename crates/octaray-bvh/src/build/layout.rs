//! Writing the nodes of a tree, and giving each reference its place.

use octaray_math::{Aabb, Backend, Isa, Lanes, Octet, Vector, WithBackend};

use super::outline::Outline;
use super::reference::{Cell, Reference};
use crate::node::{Child, Node, WIDTH};
use crate::refit::{falling, finish};
use crate::{Buffer, Leaf, Tree, parallel_map};

/// The references that the leaves of outlines are runs of.
#[derive(Clone, Copy)]
pub(super) struct Ordered<'a> {
    pub references: &'a [Reference],
    /// The low half of each is an index among those. It is empty if they are in order themselves.
    pub keys: &'a [u64],
}

impl Ordered<'_> {
    #[inline(always)]
    pub fn get(&self, index: usize) -> &Reference {
        &self.references[self.keys.get(index).map_or(index, |&key| key as u32 as usize)]
    }
}

/// The tree with [these outlines](Outline::all), and the id at each of its places.
pub(super) fn lay_out(
    outlines: &[Outline],
    ordered: Ordered<'_>,
    padding: f32,
) -> (Tree, Buffer<u64>) {
    let count = outlines.iter().map(|outline| outline.nodes.len()).sum();
    assert!(count <= Child::MAX_NODES);
    let mut nodes = Buffer::zeroed(count);
    let mut ids = Buffer::zeroed(outlines.iter().map(|outline| outline.places).sum());
    let (mut rest, mut next) = ((&mut nodes[..], &mut ids[..]), [0; 2]);
    let mut parts = outlines.iter().map(|outline| {
        const COUNTED: &str = "they were counted";
        let nodes = rest.0.split_off_mut(..outline.nodes.len()).expect(COUNTED);
        let ids = rest.1.split_off_mut(..outline.places).expect(COUNTED);
        let [first_node, first_place] = next;
        next = [first_node + nodes.len(), first_place + ids.len()];
        Part { outline, ordered, padding, subtrees: &[], nodes, first_node, ids, first_place }
    });
    // Every back end writes the same.
    let write = |part: Part| Isa::best().run(part);
    let top = parts.next().expect("there is always a top");
    let subtrees = &parallel_map(parts, write);
    let (_, bounds) = write(Part { subtrees, ..top });

    let depth = outlines.iter().map(|outline| outline.depth).max().unwrap_or(1);
    let mut tree = Tree { nodes, bounds: Aabb::EMPTY, padding, depth, frame: [0.0; 8] };
    let Aabb { min, max } = bounds.extent().into();
    // Adding zero clears the sign of a zero, on which back ends differ.
    tree.set_bounds(Aabb { min: min + 0.0, max: max + 0.0 });
    (tree, ids)
}

/// An outline, and its share of the nodes and places.
struct Part<'a> {
    outline: &'a Outline,
    ordered: Ordered<'a>,
    padding: f32,
    /// The root and the box of each subtree under it.
    subtrees: &'a [(Child, Cell)],
    nodes: &'a mut [Node],
    first_node: usize,
    ids: &'a mut [u64],
    first_place: usize,
}

impl WithBackend for Part<'_> {
    type Output = (Child, Cell);

    #[inline(always)]
    fn run<B: Backend>(self) -> Self::Output {
        let Self { outline, ordered, padding, subtrees, nodes, first_node, ids, first_place } =
            self;
        let mut written = vec![(Child::NONE, Cell::EMPTY); nodes.len()];
        written.extend_from_slice(subtrees);
        let (empty, mut place) = (Cell::EMPTY.lanes::<B::F8>(), ids.len());
        // Children come after their parents, so all goes backwards.
        for (index, (node, &own)) in nodes.iter_mut().zip(&outline.nodes).enumerate().rev() {
            let (mut children, mut cells, mut all) = (own, [empty; WIDTH], empty);
            for (child, cell) in children.iter_mut().zip(&mut cells) {
                if child.is_leaf() {
                    // A fixed number of turns is quicker than the branch, which has no pattern.
                    let (first, last) = (child.leaf().first(), child.leaf().count() - 1);
                    for member in (0..4).chain(4..last + 1) {
                        *cell = cell.max(ordered.get(first + member.min(last)).lanes());
                    }
                } else if child.is_node() {
                    let (number, bounds) = &written[child.index()];
                    (*child, *cell) = (*number, bounds.lanes());
                }
                all = all.max(*cell);
            }
            written[index] = (Child::of_node(first_node + index), all.into());

            let bounds: Aabb = Cell::from(all).extent().into();
            let [x, y, z, _, high_x, high_y, high_z, _] = B::F8::transpose(cells);
            let (low, high) = (Vector::new(x, y, z), Vector::new(high_x, high_y, high_z));
            let order = by_kind_and_area(&children, low + high, bounds.size().max_element());
            for slot in (0..WIDTH).rev() {
                let mut child = children[(order >> (4 * slot)) as usize % WIDTH];
                if child.is_leaf() {
                    let (first, count) = (child.leaf().first(), child.leaf().count());
                    place -= count;
                    for member in (0..4).chain(4..count).map(|member| member.min(count - 1)) {
                        ids[place + member] = ordered.get(first + member).id();
                    }
                    child = Child::of_leaf(Leaf::new(first_place + place, count));
                }
                node.children[slot] = child;
            }
            for (axis, (low, high)) in
                [(x, high_x), (y, high_y), (z, high_z)].into_iter().enumerate()
            {
                node.rows[2 * axis] = (-low.reorder(order)).to_array();
                node.rows[2 * axis + 1] = high.reorder(order).to_array();
            }
            finish::<B::F8>(node, &bounds, padding);
        }
        written[0]
    }
}

/// The slots as hexadecimal digits: nodes, then leaves, each by rising area, and then the unused.
///
/// A ray that wants any hit takes the last child first, and the largest is the best bet.
#[inline(always)]
fn by_kind_and_area<F: Octet>(children: &[Child; WIDTH], sizes: Vector<F>, longest: f32) -> u32 {
    let Vector { x, y, z } = sizes * F::splat(1.0 / longest);
    let area = x * (y + z) + y * z;
    // Areas are at most 3, and the comparison fails for NaN.
    let area = F::select(area.lt(F::splat(4.0)), area, F::splat(0.0));
    let kind = |child: Child| {
        if child.is_node() {
            12.0
        } else if child.is_leaf() {
            8.0
        } else {
            0.0
        }
    };
    let kinds = F::load(&children.map(kind));
    falling((kinds - area).max(F::splat(0.0)))
}
