//! Finding partners among a run of triangles, through a table of their edges.

use std::hint::select_unpredictable;

use glam::{Vec3, Vec3A, Vec3Swizzles};
use octaray_kernel::Label;

use super::indexed::View;
use super::pairs::{Flawed, Pair, Rule};
use super::stats::Flaw;
use super::triangles;

/// The most triangles in a run. Four times as many edges still have a number of 16 bits.
pub(super) const RUN: usize = 1 << 14;

/// The box of a pair has at most so many times the area of its triangles' two.
const MOST_GROWTH: f32 = 1.5;

/// What a search has found.
pub(super) struct Run {
    pub pairs: Vec<Pair>,
    /// So many of them, at the end, are one triangle each.
    pub alone: usize,
    pub flawed: Flawed,
}

/// A triangle that is looking for a partner.
#[derive(Clone, Copy)]
struct Seeker {
    number: u32,
    is_taken: bool,
}

/// The edges of a triangle, by the opposite corner. Each is the hashes of its start and its end.
type Edges = [u64; 4];

struct Search<'a> {
    mesh: View<'a>,
    rule: Rule,
    seekers: Vec<Seeker>,
    edges: Vec<Edges>,
    /// By the hash of an edge, the last seeker that has offered one, times four, plus its corner.
    offers: Vec<u16>,
    pairs: Vec<Pair>,
}

impl Run {
    /// Triangles meet at their longest edges where they can, as the halves of a quad do.
    pub fn new(mesh: View<'_>, rule: Rule, numbers: impl ExactSizeIterator<Item = u32>) -> Self {
        let (count, mut flawed) = (numbers.len(), Flawed::default());
        let (seekers, edges) = (Vec::with_capacity(count), Vec::with_capacity(count));
        let (offers, pairs) =
            (vec![0; (4 * count).next_power_of_two()], Vec::with_capacity(count / 2));
        let mut search = Search { mesh, rule, seekers, edges, offers, pairs };
        for number in numbers {
            let corners @ [a, b, c] = mesh.corners(number as usize);
            match triangles::flaw(corners) {
                Some(flaw) if rule != Rule::Deformable => {
                    flawed.left_out.count(flaw);
                    let is_collinear = matches!(flaw, Flaw::NoArea) && a != b && b != c && c != a;
                    flawed.collinear.extend(is_collinear.then_some(number));
                }
                _ => search.add(number, corners),
            }
        }
        for index in search.single() {
            search.try_all_edges(index);
        }
        let (single, Search { seekers, mut pairs, .. }) = (search.single(), search);
        let alone = |&index: &usize| Pair([Label::new(seekers[index].number, 0), Label::VACANT]);
        pairs.reserve_exact(single.len());
        pairs.extend(single.iter().map(alone));
        Self { pairs, alone: single.len(), flawed }
    }
}

impl Search<'_> {
    /// Adds a seeker, and tries its longest edge unless in haste.
    #[inline(always)]
    fn add(&mut self, number: u32, [a, b, c]: [Vec3; 3]) {
        let [p, q, r] = match self.rule {
            Rule::Static => [hash(a), hash(b), hash(c)],
            Rule::Deformable | Rule::Hasty => self.mesh.vertices(number as usize),
        };
        let edge = |start: u32, end: u32| u64::from(start) << 32 | u64::from(end);
        self.edges.push([edge(q, r), edge(r, p), edge(p, q), 0]);
        self.seekers.push(Seeker { number, is_taken: false });
        if self.rule != Rule::Hasty {
            let [first, second, third] =
                [b.distance_squared(c), c.distance_squared(a), a.distance_squared(b)];
            let corner = if third > first.max(second) { 2 } else { usize::from(second > first) };
            let own = 4 * (self.seekers.len() - 1) + corner;
            let (is_open, offer) = self.offered(own);
            if !(is_open && self.take(own, offer)) {
                self.offer(own);
            }
        }
    }

    /// The seekers that have no partner.
    fn single(&self) -> Vec<usize> {
        let (mut single, mut count) = (vec![0; self.seekers.len()], 0);
        for (index, seeker) in self.seekers.iter().enumerate() {
            single[count] = index;
            count += usize::from(!seeker.is_taken);
        }
        single.truncate(count);
        single
    }

    /// Takes an offer for one of a seeker's edges, or else offers all three.
    #[inline(always)]
    fn try_all_edges(&mut self, index: usize) {
        let mut best = 0;
        for own in 4 * index..4 * index + 3 {
            let (is_open, offer) = self.offered(own);
            best = select_unpredictable(is_open, own << 16 | offer, best);
        }
        // No edge is its own offer, so zero is none.
        if best == 0 || !self.take(best >> 16, best & 0xffff) {
            (4 * index..4 * index + 3).for_each(|own| self.offer(own));
        }
    }

    #[inline(always)]
    fn entry(&self, edge: u64) -> usize {
        (edge.wrapping_mul(MIXER) >> 48) as usize & (self.offers.len() - 1)
    }

    #[inline(always)]
    fn offer(&mut self, own: usize) {
        let entry = self.entry(self.edges.as_flattened()[own]);
        self.offers[entry] = own as u16;
    }

    /// Whether a free seeker has offered an edge the other way round, and the offer.
    #[inline(always)]
    fn offered(&self, own: usize) -> (bool, usize) {
        let edges = self.edges.as_flattened();
        let reversed = edges[own].rotate_left(32);
        let offer = usize::from(self.offers[self.entry(reversed)]);
        ((edges[offer] == reversed) & !self.seekers[offer / 4].is_taken, offer)
    }

    /// Pairs two seekers at an edge, if that suits both.
    #[inline(always)]
    fn take(&mut self, own: usize, offer: usize) -> bool {
        let label = |edge: usize| Label::new(self.seekers[edge / 4].number, edge as u32 % 4);
        let (pair, is_free) = ([label(offer), label(own)], !self.seekers[own / 4].is_taken);
        let suits =
            is_free && own / 4 != offer / 4 && (self.rule == Rule::Hasty || self.suits(pair));
        if suits {
            (self.seekers[own / 4].is_taken, self.seekers[offer / 4].is_taken) = (true, true);
            self.pairs.push(Pair(pair));
        }
        suits
    }

    /// Whether two triangles really have that edge in common, and make a compact box.
    #[inline(always)]
    fn suits(&self, [first, second]: [Label; 2]) -> bool {
        let ([a, b, c], [d, e, f]) = (self.corners(first), self.corners(second));
        let bits = bytemuck::cast::<Vec3, [u32; 3]>;
        let is_common = bits(b) == bits(f) && bits(c) == bits(e);

        let [a, b, c, d] = [Vec3A::from(a), b.into(), c.into(), d.into()];
        let (low, high) = (b.min(c), b.max(c));
        let (first, second) = (high.max(a) - low.min(a), high.max(d) - low.min(d));
        let both = high.max(a).max(d) - low.min(a).min(d);
        let scale = both.max_element().recip();
        let area = |size: Vec3A| (size * scale).dot(size.yzx() * scale);
        is_common && area(both) <= MOST_GROWTH * (area(first) + area(second))
    }

    #[inline(always)]
    fn corners(&self, label: Label) -> [Vec3; 3] {
        let [a, b, c] = self.mesh.turned(label);
        [self.mesh.position(a), self.mesh.position(b), self.mesh.position(c)]
    }
}

const MIXER: u64 = 0x9e37_79b9_7f4a_7c15;

/// Equal for corners of the same bits.
#[inline(always)]
fn hash(corner: Vec3) -> u32 {
    let [x, y, z] = bytemuck::cast::<_, [u32; 3]>(corner);
    let mixed =
        (u64::from(x) << 32 | u64::from(y)).wrapping_mul(MIXER).rotate_left(29) ^ u64::from(z);
    (mixed.wrapping_mul(MIXER) >> 32) as u32
}
