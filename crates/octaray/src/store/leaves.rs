//! Writing the leaves of triangles, for a build or a refit.

use glam::Vec3;
use octaray_bvh::Leaf;
use octaray_kernel::Label;
use octaray_kernel::triangle::Triangles;
use octaray_math::{Aabb, Backend, Isa, Lanes, Mask, Octet, Vector, WithBackend, set_bits};

use super::pairs::IndexedPair;
use super::{LANES, LeftOut, Primitive, Triangle, triangles};

const ROWS: usize = Triangle::ROWS;

/// The leaves that are gathered before any is written.
const LEAVES: usize = 16;

/// Room for their lanes, and for a load of eight from the last.
const COLUMNS: usize = (LEAVES + 1) * LANES;

/// What some leaves turned out to hold.
#[derive(Default)]
pub(super) struct Written {
    /// For each, the box around the triangles that can be hit.
    pub boxes: Vec<Aabb>,
    pub triangles: usize,
    pub left_out: LeftOut,
}

/// Writes the blocks of consecutive leaves. `at` gives the pair at a place.
pub(super) fn write(
    positions: &[[f32; 3]],
    at: impl Fn(usize) -> IndexedPair,
    leaves: &[Leaf],
    mut blocks: &mut [f32],
) -> Written {
    let mut written = Written { boxes: Vec::with_capacity(leaves.len()), ..Written::default() };
    let mut rows = [[0.0; COLUMNS]; ROWS];
    for leaves in leaves.chunks(LEAVES) {
        let count = leaves.iter().map(|leaf| leaf.count()).sum::<usize>().min(COLUMNS / 2);
        for (pair, place) in (0..count).zip(leaves[0].first()..) {
            let IndexedPair { labels, apexes, ends } = at(place);
            for lane in 0..2 {
                let (apex, end) =
                    (positions[apexes[lane] as usize], positions[ends[lane] as usize]);
                for axis in 0..3 {
                    rows[2 * axis][2 * pair + lane] = apex[axis];
                    rows[2 * axis + 1][2 * pair + lane] = end[axis];
                }
                rows[ROWS - 1][2 * pair + lane] = f32::from_bits(labels[lane].0);
            }
        }
        Isa::best().run(Finish { rows: &rows, leaves, blocks, written: &mut written });
        blocks = &mut blocks[2 * count * ROWS..];
    }
    written
}

/// The part that runs in lanes. Every back end writes the same.
struct Finish<'a> {
    rows: &'a [[f32; COLUMNS]; ROWS],
    leaves: &'a [Leaf],
    blocks: &'a mut [f32],
    written: &'a mut Written,
}

impl WithBackend for Finish<'_> {
    type Output = ();

    #[inline(always)]
    fn run<B: Backend>(self) {
        let mut first = 0;
        for leaf in self.leaves {
            let mut rows = [B::F8::splat(0.0); ROWS];
            for (lanes, row) in rows.iter_mut().zip(self.rows) {
                *lanes = B::F8::load(&row[first % (LEAVES * LANES)..]);
            }
            finish(rows, 2 * leaf.count(), &mut self.blocks[first * ROWS..], self.written);
            first += 2 * leaf.count();
        }
    }
}

#[inline(always)]
fn finish<F: Octet>(rows: [F; ROWS], count: usize, block: &mut [f32], written: &mut Written) {
    let (mut a, b) =
        (Vector::new(rows[0], rows[2], rows[4]), Vector::new(rows[1], rows[3], rows[5]));
    let c = b.swap_neighbours();
    let triangles = Triangles { a, b, c, label: rows[ROWS - 1] };
    let mut sound = Label::present(triangles.label).bits() & ((1 << count) - 1);
    written.triangles += sound.count_ones() as usize;
    let doubtful = sound & !triangles.surely_have_area().bits();
    if doubtful != 0 {
        // Copies, so that the lanes stay in registers on the usual path.
        let corners = [a, b, c];
        for lane in set_bits(doubtful) {
            if let Some(flaw) = triangles::flaw(corners.map(|corner| corner.lane(lane))) {
                written.left_out.count(flaw);
                sound &= !(1 << lane);
            }
        }
        // The edge alone passes few screens.
        a = Vector::select(F::Mask::from_bits(sound), a, b);
    }
    let (sound, absent) = (F::Mask::from_bits(sound), F::splat_bits(Label::ABSENT));
    let label = F::select(sound, triangles.labelled().label, triangles.label.or_bits(absent));

    // Each row runs on into the next, which is written after it.
    let rows = [a.x, b.x, a.y, b.y, a.z, b.z, label];
    if let Some(window) = block.first_chunk_mut::<{ ROWS * LANES }>() {
        for (word, row) in rows.iter().enumerate() {
            window[word * count..][..LANES].copy_from_slice(row.lanes());
        }
    } else {
        for (words, row) in block.chunks_mut(count).zip(rows) {
            words.copy_from_slice(&row.lanes()[..count]);
        }
    }

    let none = F::splat(f32::INFINITY);
    let mut ends = [none; 8];
    for (axis, (a, b, c)) in
        [(a.x, b.x, c.x), (a.y, b.y, c.y), (a.z, b.z, c.z)].into_iter().enumerate()
    {
        ends[axis] = F::select(sound, a.min(b).min(c), none);
        ends[3 + axis] = F::select(sound, -a.max(b).max(c), none);
    }
    let [a, b, c, d, e, f, g, h] = F::transpose(ends);
    // Adding zero clears the sign of a zero, on which back ends differ.
    let least = a.min(b).min(c.min(d)).min(e.min(f).min(g.min(h))) + F::splat(0.0);
    let least = least.to_array();
    written.boxes.push(Aabb { min: Vec3::from_slice(&least), max: -Vec3::from_slice(&least[3..]) });
}
