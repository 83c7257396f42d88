//! The nearest primitives of trees, a wave of searches at a time.
//!
//! A search first narrows its radius by limits in `f32`. The few primitives that may still be nearest
//! are then measured in `f64`, in the scene's coordinates.

use glam::{DVec3, Vec3};
use octaray_bvh::Leaf;
use octaray_bvh::points::{self, Centre, Probe, SLOTS, least};
use octaray_kernel::Label;
use octaray_kernel::point::{Bounds, Feet, Foot, Nearest, sphere_bounds, triangle_bounds};
use octaray_math::{Backend, Lanes, Mask, Octet, WithBackend, set_bits};

use super::gauge::{Gauge, Metric};
use super::nearest::Best;
use crate::Isa;
use crate::scene::{Owner, Owners, Transform};
use crate::store::{Ball, Block, Blocks, Primitive, Rows, Set, Single, Triangle};

/// The most leaves that wait to be measured.
const MOST_CLOSE: usize = 1 << 13;

/// The primitives that are measured together.
const TOGETHER: usize = 4;

/// A primitive with a distance.
pub(super) trait Measured: Primitive + Sized {
    fn bounds<F: Lanes>(block: Block<'_>, centre: &Centre) -> Bounds<F>;

    /// The foot of a point on a stored primitive under a transform.
    fn feet(asked: &[(Single<'_>, Option<&Transform>, DVec3); TOGETHER]) -> [Foot; TOGETHER];
}

impl Measured for Triangle {
    #[inline(always)]
    fn bounds<F: Lanes>(block: Block<'_>, centre: &Centre) -> Bounds<F> {
        let words = Self::stored::<F>(block, 0);
        let (a, b) = (centre.to(words.vector(0)), centre.to(words.vector(3)));
        triangle_bounds([a, b, b.swap_neighbours()])
    }

    #[inline(always)]
    fn feet(asked: &[(Single<'_>, Option<&Transform>, DVec3); TOGETHER]) -> [Foot; TOGETHER] {
        let mut placed = [([DVec3::ZERO; 3], DVec3::ZERO); TOGETHER];
        for (own, &(single, transform, point)) in placed.iter_mut().zip(asked) {
            let [a, b, c] = Self::given(single).unwrap_or_default();
            let place = |corner: Vec3| Transform::place(transform, corner.into());
            *own = ([place(a), place(b), place(c)], point);
        }
        let feet = Feet::new(&placed);
        [feet.lane(0), feet.lane(1), feet.lane(2), feet.lane(3)]
    }
}

impl Measured for Ball {
    #[inline(always)]
    fn bounds<F: Lanes>(block: Block<'_>, centre: &Centre) -> Bounds<F> {
        let words = Self::stored::<F>(block, 0);
        sphere_bounds(centre.to(words.vector(0)), words.row(3))
    }

    fn feet(asked: &[(Single<'_>, Option<&Transform>, DVec3); TOGETHER]) -> [Foot; TOGETHER] {
        asked.map(|(single, transform, point)| {
            let sphere = Self::sphere(&single.words::<Self>());
            sphere.map_or(Foot::NONE, |own| own.foot(Transform::map(transform), point))
        })
    }
}

/// Whose primitives a tree holds.
#[derive(Clone, Copy)]
pub(super) enum Whose<'a> {
    Object(u32),
    Group(&'a Owners),
}

struct Search<'a, P> {
    blocks: Blocks<'a, P>,
    gauge: Gauge,
    transform: Option<&'a Transform>,
    whose: Whose<'a>,
    /// The owners and the query's mask, if that hides some.
    hidden: Option<(&'a Owners, u32)>,
    /// The place of its point.
    point: u32,
    radius: f32,
}

/// A leaf of which some primitives were within a search's radius.
#[derive(Clone, Copy)]
struct Close {
    lower: [f32; 8],
    leaf: Leaf,
    slot: u16,
    lanes: u16,
}

pub(super) struct Searches<'a, P> {
    isa: Isa,
    mask: u32,
    probes: Vec<Probe<'a, Centre>>,
    searches: Vec<Search<'a, P>>,
    close: Vec<Close>,
    /// The slot, the leaf and the lane of each primitive that is to be measured.
    chosen: Vec<(u16, u16, Leaf)>,
}

impl<'a, P: Measured> Searches<'a, P> {
    pub fn new(isa: Isa, mask: u32) -> Self {
        let (probes, searches, close, chosen) = Default::default();
        Self { isa, mask, probes, searches, close, chosen }
    }

    /// Offers the nearest primitives of a set to the points at some places, by the next [`flush`](Self::flush).
    #[inline(always)]
    pub fn add(
        &mut self,
        (set, transform, whose): (&'a Set<P>, Option<&'a Transform>, Whose<'a>),
        places: impl Iterator<Item = usize>,
        bests: &mut [Best],
    ) {
        let (metric, bounds) = (Metric::new(transform, P::TRIANGLE), set.tree.bounds());
        let hidden =
            if let Whose::Group(own) = whose { own.partly_hidden(self.mask) } else { None };
        for place in places.filter(|_| !bounds.is_empty()) {
            let ((centre, gauge), blocks) = (metric.view(bests[place].point, bounds), set.blocks());
            let (point, radius) = (place as u32, gauge.after_distance(bests[place].distance()));
            self.probes.push(Probe::new(&set.tree, blocks.data(), centre));
            self.searches.push(Search { blocks, gauge, transform, whose, hidden, point, radius });
            if self.probes.len() == SLOTS {
                self.flush(bests);
            }
        }
    }

    #[inline(never)]
    pub fn flush(&mut self, bests: &mut [Best]) {
        if !self.probes.is_empty() {
            self.isa.run(Wave(self, bests));
            self.probes.clear();
            self.searches.clear();
        }
    }
}

struct Wave<'a, 'b, P>(&'b mut Searches<'a, P>, &'b mut [Best]);

impl<P: Measured> WithBackend for Wave<'_, '_, P> {
    type Output = ();

    #[inline(always)]
    fn run<B: Backend>(self) {
        let Self(Searches { probes, searches, close, chosen, .. }, bests) = self;
        let mut start = [0.0; SLOTS];
        start.iter_mut().zip(&*searches).for_each(|(radius, search)| *radius = search.radius);
        points::nearest::<B::F8>(
            probes,
            start.into_iter().take(probes.len()),
            #[inline(always)]
            |leaves, radii| {
                leaves.each(
                    #[inline(always)]
                    |slot, leaf| {
                        let search = &mut searches[slot];
                        let (lower, lanes) = search.narrow::<B::F8>(leaf, &probes[slot].place);
                        radii.set(slot, search.radius);
                        // Taking it back is quicker than a branch.
                        close.push(Close { lower, leaf, slot: slot as u16, lanes: lanes as u16 });
                        close.truncate(close.len() - usize::from(lanes == 0));
                    },
                );
                if close.len() > MOST_CLOSE {
                    measure::<B, P>(searches, close, chosen, bests);
                }
            },
        );
        measure::<B, P>(searches, close, chosen, bests);
    }
}

impl<P: Measured> Search<'_, P> {
    /// Shortens the radius by a leaf. Returns its lower limits, and a bit for each that is within reach.
    #[inline(always)]
    fn narrow<F: Octet>(&mut self, leaf: Leaf, centre: &Centre) -> ([f32; 8], u32) {
        let block = self.blocks.get(leaf);
        let Bounds { lower, upper } = P::bounds::<F>(block, centre);
        let mut present = Label::present(block.row::<F>(P::ROWS - 1, 0)).bits() & block.used(0);
        if let Some(owners) = self.hidden {
            present = Owners::seen::<P>(owners, block, present);
        }
        let none = F::splat(f32::INFINITY);
        let upper = F::select(F::Mask::from_bits(present) & upper.lt(none), upper, none);
        let radius = self.gauge.after_limit(least(upper).lane(0));
        self.radius = if radius < self.radius { radius } else { self.radius };
        (lower.to_array(), present & !lower.gt(F::splat(self.radius)).bits())
    }
}

/// Measures what is still within reach of the close leaves.
#[inline(always)]
fn measure<B: Backend, P: Measured>(
    searches: &[Search<'_, P>],
    close: &mut Vec<Close>,
    chosen: &mut Vec<(u16, u16, Leaf)>,
    bests: &mut [Best],
) {
    B::enter(
        #[inline(always)]
        || {
            for Close { lower, leaf, slot, lanes } in close.drain(..) {
                let beyond =
                    B::F8::load(&lower).gt(B::F8::splat(searches[usize::from(slot)].radius));
                let lanes = set_bits(u32::from(lanes) & !beyond.bits());
                chosen.extend(lanes.map(|lane| (slot, lane as u16, leaf)));
            }
            for some in chosen.chunks(TOGETHER) {
                let ask = |index: usize| {
                    let (slot, lane, leaf) = some[index.min(some.len() - 1)];
                    let search = &searches[usize::from(slot)];
                    let point: Vec3 = bests[search.point as usize].point;
                    (Single(search.blocks.get(leaf), lane.into()), search.transform, point.into())
                };
                let asked = [ask(0), ask(1), ask(2), ask(3)];
                for ((&(slot, ..), (single, ..)), foot) in
                    some.iter().zip(asked).zip(P::feet(&asked))
                {
                    let (search, number) =
                        (&searches[usize::from(slot)], single.label::<P>().primitive());
                    let owner = match search.whose {
                        Whose::Object(object) => Owner { object, ..Owner::default() },
                        Whose::Group(owners) => owners.of(number),
                    };
                    bests[search.point as usize].offer(foot, owner, number);
                }
            }
            chosen.clear();
        },
    );
}
