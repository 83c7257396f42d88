//! Writing the leaves of triangles, for a build or a refit.

use glam::Vec3;
use octaray_bvh::Leaf;
use octaray_kernel::Label;
use octaray_kernel::triangle::Triangles;
use octaray_math::{Aabb, Backend, Isa, Mask, Octet, Vector, WithBackend, set_bits};

use super::{LeftOut, MAX_WORDS, Rows, TriangleSet, triangles};

/// The leaves that are gathered before any is written.
const LEAVES: usize = 16;

/// Room for their places, and for a load of eight from the last.
const PLACES: usize = (LEAVES + 1) * Leaf::CAPACITY;

/// What holds the place of a flawed triangle: a segment, which nothing hits. Unlike a point, it lets
/// the `f32` test see that, for any ray that is not in one plane with it.
const STAND_IN: [Vec3; 2] = [Vec3::new(0.31, 0.57, 0.83), Vec3::new(-0.73, 0.29, 0.41)];

/// What some leaves turned out to hold.
#[derive(Default)]
pub(super) struct Written {
    /// For each, the box around the triangles that can be hit.
    pub boxes: Vec<Aabb>,
    pub left_out: LeftOut,
}

/// Writes the blocks of consecutive leaves. `at` gives the number and the indices of the triangle at
/// a place.
pub(super) fn write(
    positions: &[[f32; 3]],
    at: impl Fn(usize) -> (u32, [u32; 3]),
    leaves: &[Leaf],
    mut blocks: &mut [f32],
) -> Written {
    let mut written = Written { boxes: Vec::with_capacity(leaves.len()), ..Written::default() };
    let mut rows = [[0.0; PLACES]; MAX_WORDS];
    for leaves in leaves.chunks(LEAVES) {
        let count = leaves.iter().map(|leaf| leaf.count()).sum::<usize>().min(PLACES);
        for (column, place) in (0..count).zip(leaves[0].first()..) {
            let (number, indices) = at(place);
            for (corner, index) in indices.into_iter().enumerate() {
                for (axis, value) in positions[index as usize].into_iter().enumerate() {
                    rows[3 * corner + axis][column] = value;
                }
            }
            rows[9][column] = f32::from_bits(Label::plain(number).0);
        }
        Isa::best().run(Finish { rows: &rows, leaves, blocks, written: &mut written });
        blocks = &mut blocks[count * MAX_WORDS..];
    }
    written
}

/// The gathered triangles from the given one on.
struct Gathered<'a>(&'a [[f32; PLACES]; MAX_WORDS], usize);

impl<F: Octet> Rows<F> for Gathered<'_> {
    #[inline(always)]
    fn row(&self, word: usize) -> F {
        F::load(&self.0[word][self.1..])
    }
}

/// The part that runs in lanes. Every back end writes the same.
struct Finish<'a> {
    rows: &'a [[f32; PLACES]; MAX_WORDS],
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
            let gathered = Gathered(self.rows, first % (LEAVES * Leaf::CAPACITY));
            let triangles = TriangleSet::lanes::<B::F8>(&gathered).turned();
            finish(triangles, leaf.count(), &mut self.blocks[first * MAX_WORDS..], self.written);
            first += leaf.count();
        }
    }
}

#[inline(always)]
fn finish<F: Octet>(
    triangles: Triangles<F>,
    count: usize,
    block: &mut [f32],
    written: &mut Written,
) {
    let Triangles { mut a, mut b, mut c, mut label } = triangles;
    let mut sound = (1 << count) - 1;
    let doubtful = sound & !triangles.surely_have_area().bits();
    if doubtful != 0 {
        // Copies, so that the lanes stay in registers on the usual path.
        let corners = [a, b, c];
        for lane in set_bits(doubtful) {
            if let Err(flaw) = triangles::bounds(corners.map(|corner| corner.lane(lane))) {
                written.left_out.count(flaw);
                sound &= !(1 << lane);
            }
        }
        let (sound, [start, end]) = (F::Mask::from_bits(sound), STAND_IN);
        a = Vector::select(sound, a, Vector::splat(start));
        b = Vector::select(sound, b, Vector::splat(start));
        c = Vector::select(sound, c, Vector::splat(end));
        label = F::select(sound, label, label.and_bits(F::splat_bits(!Label::TURNS)));
    }

    // Each row runs on into the next, which is written after it.
    let rows = [a.x, a.y, a.z, b.x, b.y, b.z, c.x, c.y, c.z, label];
    if let Some(window) = block.first_chunk_mut::<{ MAX_WORDS * Leaf::CAPACITY }>() {
        for (word, row) in rows.iter().enumerate() {
            window[word * count..][..8].copy_from_slice(row.lanes());
        }
    } else {
        for (words, row) in block.chunks_mut(count).zip(rows) {
            words.copy_from_slice(&row.lanes()[..count]);
        }
    }

    let (sound, none) = (F::Mask::from_bits(sound), F::splat(f32::INFINITY));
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
