//! The nearest primitives of trees, a wave of searches at a time.
//!
//! A search first narrows its radius by limits in `f32`. The few primitives that may still be nearest
//! are then measured in `f64`, in the scene's coordinates.

use bytemuck::Zeroable;
use octaray_bvh::points::{self, Centre, Leaves, Probe, Radii, SLOTS, least};
use octaray_bvh::{Leaf, spare};
use octaray_kernel::point::Bounds;
use octaray_math::{Backend, Mask, Octet, WithBackend};

use super::gauge::{Gauge, Metric};
use super::measured::{LEAVES, Measured, PRIMITIVES, Table};
use super::nearest::Best;
use crate::Isa;
use crate::scene::{Owner, Owners, Transform};
use crate::store::{Blocks, Set, Single};

/// The most leaves that wait to be measured.
const MOST_CLOSE: usize = 1 << 13;

/// Whose primitives a tree holds.
#[derive(Clone, Copy)]
pub(super) enum Whose<'a> {
    Object(u32, Option<&'a Transform>),
    Group(&'a Owners),
}

struct Search<'a, P> {
    blocks: Blocks<'a, P>,
    whose: Whose<'a>,
    gauge: Gauge,
    /// The place of its point.
    point: u16,
}

/// A leaf that a search has reached, and a bit for each of its lanes that may matter.
#[derive(Clone, Copy, Zeroable)]
struct Reached {
    leaf: Leaf,
    slot: u8,
    lanes: u8,
}

/// What a thread keeps between waves. Each list is written past its end, which spares a branch.
#[derive(Default)]
struct Memory {
    radii: Radii,
    reached: Vec<Reached>,
    /// Leaves with their lower limits.
    close: Vec<(Reached, [f32; 8])>,
    /// The lane of each primitive that is to be measured, and the place of its leaf among those.
    chosen: [Vec<f32>; 2],
    table: Table,
}

pub(super) struct Searches<'a, P> {
    isa: Isa,
    mask: u32,
    probes: Vec<Probe<'a, Centre>>,
    searches: Vec<Search<'a, P>>,
}

impl<'a, P: Measured> Searches<'a, P> {
    pub fn new(isa: Isa, mask: u32) -> Self {
        Self { isa, mask, probes: Vec::new(), searches: Vec::new() }
    }

    /// Offers the nearest primitives of a set to the points at some places, by the next
    /// [`flush`](Self::flush).
    #[inline(always)]
    pub fn add(&mut self, set: &'a Set<P>, whose: Whose<'a>, places: &[usize], bests: &mut [Best]) {
        let transform = match whose {
            Whose::Object(_, transform) => transform,
            Whose::Group(_) => None,
        };
        let Some(metric) = Metric::new(transform, set.tree.bounds(), P::TRIANGLE) else { return };
        self.probes.reserve(places.len());
        self.searches.reserve(places.len());
        for &place in places {
            let point = place as u16;
            // Apart, the usual case stays in registers.
            match metric.plain_view(&bests[place]) {
                Some(view) => self.push(set, view, whose, point),
                None => self.push(set, metric.view(&bests[place]), whose, point),
            }
            if self.probes.len() == SLOTS {
                self.flush(bests);
            }
        }
    }

    #[inline(always)]
    fn push(
        &mut self,
        set: &'a Set<P>,
        (centre, gauge): (Centre, Gauge),
        whose: Whose<'a>,
        point: u16,
    ) {
        self.probes.push(Probe::new(&set.tree, set.blocks().data(), centre));
        self.searches.push(Search { blocks: set.blocks(), whose, gauge, point });
    }

    #[inline(never)]
    pub fn flush(&mut self, bests: &mut [Best]) {
        if !self.probes.is_empty() {
            let Self { mask, ref probes, ref searches, .. } = *self;
            let mut memory = spare::take(Box::<Memory>::default);
            self.isa.run(Run(Wave { mask, probes, searches }, &mut memory, bests));
            spare::put_back(memory);
            self.probes.clear();
            self.searches.clear();
        }
    }
}

struct Wave<'a, 'b, P> {
    mask: u32,
    probes: &'b [Probe<'a, Centre>],
    searches: &'b [Search<'a, P>],
}

struct Run<'a, 'b, P>(Wave<'a, 'b, P>, &'b mut Memory, &'b mut [Best]);

impl<P: Measured> WithBackend for Run<'_, '_, P> {
    type Output = ();

    #[inline(always)]
    fn run<B: Backend>(self) {
        let Self(wave, Memory { radii, reached, close, chosen, table }, bests) = self;
        (0..=u8::MAX).zip(wave.searches).for_each(|(slot, own)| radii.set(slot, own.gauge.radius));
        let mut measure = |radii: &Radii, close: &[_]| {
            B::enter(
                #[inline(always)]
                || {
                    let count = choose::<B::F8>(radii, close, chosen);
                    wave.measure(close, [&chosen[0][..count], &chosen[1][..count]], table, bests);
                },
            );
        };
        let mut waiting = 0;
        points::nearest::<B::F8>(
            wave.probes,
            radii,
            #[inline(always)]
            |leaves, radii| {
                let count = wave.screen::<B::F8>(&leaves, radii, room(reached, leaves.count()));
                let more = &mut room(close, waiting + count)[waiting..];
                waiting += wave.narrow::<B::F8>(&reached[..count], radii, more);
                if waiting > MOST_CLOSE {
                    measure(radii, &close[..std::mem::take(&mut waiting)]);
                }
            },
        );
        measure(radii, &close[..waiting]);
    }
}

/// The first items of a list, which grows if it has too few.
#[inline(always)]
fn room<T: Zeroable + Copy>(list: &mut Vec<T>, count: usize) -> &mut [T] {
    if list.len() < count {
        list.resize(2 * count, T::zeroed());
    }
    &mut list[..count]
}

impl<P: Measured> Wave<'_, '_, P> {
    /// Writes the leaves that a quick test does not rule out, and returns their number.
    #[inline(always)]
    fn screen<F: Octet>(
        &self,
        leaves: &Leaves<'_, Centre>,
        radii: &Radii,
        reached: &mut [Reached],
    ) -> usize {
        let mut count = 0;
        leaves.each(
            #[inline(always)]
            |slot, leaf| {
                let (search, radius) = (&self.searches[usize::from(slot)], radii.get(slot));
                let (block, centre) =
                    (search.blocks.get(leaf), &self.probes[usize::from(slot)].place);
                let mut lanes = block.present::<F, P>();
                if radius < f32::INFINITY {
                    lanes &= !P::beyond::<F>(block, centre, radius + search.gauge.margin);
                }
                if let Whose::Group(owners) = search.whose
                    && let Some(masked) = owners.partly_hidden(self.mask)
                {
                    lanes = Owners::seen::<P>(masked, block, lanes);
                }
                reached[count] = Reached { leaf, slot, lanes: lanes as u8 };
                count += usize::from(lanes != 0);
            },
        );
        count
    }

    /// Shortens the radii by some leaves. Writes those that are within reach, and returns their number.
    #[inline(always)]
    fn narrow<F: Octet>(
        &self,
        reached: &[Reached],
        radii: &mut Radii,
        close: &mut [(Reached, [f32; 8])],
    ) -> usize {
        let (none, mut count) = (F::splat(f32::INFINITY), 0);
        let (mut begun, mut bounds) =
            ([P::Begun::<F>::default(); LEAVES], [Bounds::default(); LEAVES]);
        for some in reached.chunks(LEAVES) {
            for (begun, &Reached { leaf, slot, .. }) in begun.iter_mut().zip(some) {
                let slot = usize::from(slot);
                *begun = P::begin(self.searches[slot].blocks.get(leaf), &self.probes[slot].place);
            }
            P::bounds(&begun[..some.len()], &mut bounds);
            for (&Reached { leaf, slot, lanes }, &Bounds { lower, upper }) in
                some.iter().zip(&bounds)
            {
                let upper =
                    F::select(F::Mask::from_bits(lanes.into()) & upper.lt(none), upper, none);
                let found =
                    self.searches[usize::from(slot)].gauge.after_limit(least(upper).lane(0));
                let radius = if found < radii.get(slot) { found } else { radii.get(slot) };
                radii.set(slot, radius);
                let lanes = lanes & !lower.gt(F::splat(radius)).bits() as u8;
                close[count] = (Reached { leaf, slot, lanes }, lower.to_array());
                count += usize::from(lanes != 0);
            }
        }
        count
    }

    /// Offers the feet on the chosen primitives to their points.
    #[inline(always)]
    fn measure(
        &self,
        close: &[(Reached, [f32; 8])],
        [lanes, leaves]: [&[f32]; 2],
        table: &mut Table,
        bests: &mut [Best],
    ) {
        let mut entered = [(&self.searches[0], 0); PRIMITIVES];
        for (lanes, leaves) in lanes.chunks(PRIMITIVES).zip(leaves.chunks(PRIMITIVES)) {
            for (place, (entry, (lane, leaf))) in
                entered.iter_mut().zip(lanes.iter().zip(leaves)).enumerate()
            {
                let Reached { leaf, slot, .. } = close[leaf.to_bits() as usize].0;
                let search = &self.searches[usize::from(slot)];
                let single = Single(search.blocks.get(leaf), lane.to_bits() as usize);
                let transform = if let Whose::Object(_, own) = search.whose { own } else { None };
                P::enter(table, place, single, transform, bests[usize::from(search.point)].point);
                *entry = (search, single.label::<P>().primitive());
            }
            P::measure(table, lanes.len());
            for (place, &(search, number)) in entered[..lanes.len()].iter().enumerate() {
                let owner = match search.whose {
                    Whose::Object(object, _) => Owner { object, ..Owner::default() },
                    Whose::Group(owners) => owners.of(number),
                };
                bests[usize::from(search.point)].offer(table.foot(place), owner, number);
            }
        }
    }
}

/// Lists the primitives of some leaves that are still within reach, and returns their number.
#[inline(always)]
fn choose<F: Octet>(
    radii: &Radii,
    close: &[(Reached, [f32; 8])],
    chosen: &mut [Vec<f32>; 2],
) -> usize {
    let ([lanes, leaves], mut count) = (chosen.each_mut().map(|own| room(own, 8 * close.len())), 0);
    for (place, (Reached { slot, lanes: bits, .. }, lower)) in (0..).zip(close) {
        let bits = u32::from(*bits) & !F::load(lower).gt(F::splat(radii.get(*slot))).bits();
        let ends = lanes[count..].first_chunk_mut().zip(leaves[count..].first_chunk_mut());
        let ends = ends.expect("each leaf has room for eight").into();
        count += F::write_compressed([F::numbered(), F::splat_bits(place)], bits, ends);
    }
    count
}
