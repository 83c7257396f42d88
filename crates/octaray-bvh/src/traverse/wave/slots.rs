//! The rays of a wave, one column for each field.
//!
//! Distances count from where a ray enters its tree, in sixteenths of the way along its direction's
//! largest axis. So they are not negative, do not overflow, and compare between rays.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use octaray_math::{Lanes, Mask, Octet, ROUNDOFF, Ray, Rays, Vector, power_of_two};

use super::approach::approach;
use crate::node::Heading;
use crate::slab::{LEAST_T, PADDING, widened};
use crate::{Boxes, Slabs};

/// The rays or searches in a wave.
pub const SLOTS: usize = 256;

/// The words that a visitor keeps for each.
pub const WORDS: usize = 7;

/// The way along an axis that makes a distance of one.
const UNIT: f32 = 16.0;

/// Covers the two further roundings of the terms of an origin.
const MORE_PADDING: f32 = 2.0 * ROUNDOFF;

/// Covers all roundings of a ray's start, relative to it.
const START_MARGIN: f32 = power_of_two(-21);

type Column<T> = [T; SLOTS];

/// The state of the rays in a wave.
#[derive(Zeroable)]
#[repr(C, align(64))]
pub struct Slots {
    /// These four are as in [`Slabs`].
    scale: [Column<f32>; 3],
    near: [Column<f32>; 3],
    far: [Column<f32>; 3],
    pub(super) limits: Column<f32>,
    pub(super) headings: Column<Heading>,
    /// The address of the nodes of each ray's tree.
    pub(super) nodes: Column<usize>,
    words: [Column<f32>; WORDS],
    depths: [Column<f32>; 2],
    /// Each slot's own number, which a load spreads over lanes sooner than a move does.
    names: Column<u32>,
    /// The `t` at a distance of zero or a little before, and the distance for each further one.
    starts: Column<f32>,
    rates: Column<f32>,
    tmax: Column<f32>,
    rays: Column<u32>,
    /// How often a ray has been shortened.
    pub(super) shortened: usize,
}

#[inline(always)]
fn store<F: Lanes, T: Pod>(column: &mut Column<T>, first: usize, lanes: F) {
    column[first..first + 8].copy_from_slice(bytemuck::cast_slice(lanes.lanes()));
}

#[inline(always)]
fn store_vector<F: Lanes>(columns: &mut [Column<f32>; 3], first: usize, vector: Vector<F>) {
    store(&mut columns[0], first, vector.x);
    store(&mut columns[1], first, vector.y);
    store(&mut columns[2], first, vector.z);
}

#[inline(always)]
fn load_vector<F: Lanes>([x, y, z]: &[Column<f32>; 3], first: usize) -> Vector<F> {
    Vector::new(F::load(&x[first..]), F::load(&y[first..]), F::load(&z[first..]))
}

#[inline(always)]
fn splat_vector<F: Lanes>([x, y, z]: &[Column<f32>; 3], slot: usize) -> Vector<F> {
    Vector::new(F::splat(x[slot]), F::splat(y[slot]), F::splat(z[slot]))
}

impl Slots {
    pub(super) fn new() -> Box<Self> {
        Box::new(Self { names: std::array::from_fn(|slot| slot as u32), ..Self::zeroed() })
    }

    /// A slot's number in every lane.
    #[inline(always)]
    pub(super) fn name<F: Lanes>(&self, slot: u8) -> F {
        F::splat_bits(self.names[usize::from(slot)])
    }

    /// Puts up to eight rays from `first_ray` on in the slots from `first` on, given the
    /// [frames](crate::Tree::frame) of their trees. Returns one bit for each that meets its tree.
    #[inline(always)]
    pub(super) fn load<F: Octet>(
        &mut self,
        first: usize,
        (rays, first_ray): (&[Ray], usize),
        [low_x, low_y, low_z, high_x, high_y, high_z, padding, magnitude]: [F; 8],
        precompute: impl FnOnce(&Rays<F>) -> [F; WORDS],
    ) -> u32 {
        let first = first & (SLOTS - 8);
        let (mut rays, zero) = (Rays::<F>::load(&rays[first_ray..]), F::splat(0.0));
        let (tmax, mut valid, mut shift) = (rays.tmax, rays.valid(), zero);
        let is_far = rays.origin.max_norm().gt(magnitude * F::splat(crate::Tree::FAR))
            & padding.eq(F::splat(PADDING))
            & valid;
        if is_far.any() {
            (rays, shift) = approach(rays, magnitude, is_far.bits());
            valid = valid & rays.valid();
        }

        let (slabs, in_range) = Slabs::with_paddings(&rays, padding + F::splat(MORE_PADDING));
        let (low, high) = (Vector::new(low_x, low_y, low_z), Vector::new(high_x, high_y, high_z));
        let (near, far) = (slabs.scale.by_sign(high, low), slabs.scale.by_sign(low, high));
        let (entry, met) = slabs.test(&Boxes { near, far });
        let bits = (met & valid).bits();
        if bits == 0 {
            return 0;
        }

        let speed = rays.direction.max_norm();
        let (mut rate, doubt) =
            (speed * F::splat(1.0 / UNIT), entry.abs() * F::splat(START_MARGIN));
        let (early, late, least) =
            (entry - doubt, entry + doubt, Vector::splat(Vec3::splat(LEAST_T)));
        let (mut scale, rates) = (slabs.scale * rate, Vector::all(rate));
        let mut near = (slabs.near - Vector::all(late)).loose_mul_add(rates, -least);
        let mut far = (slabs.far - Vector::all(early)).loose_mul_add(rates, least);
        let mut depth = early * speed;
        let mut start =
            (shift + entry) - (shift.abs() + entry.abs()) * F::splat(2.0 * START_MARGIN);

        // Where those terms could overflow, the ray visits every box.
        let in_range =
            in_range & (entry.abs() * speed.max(F::splat(1.0))).lt(F::splat(power_of_two(125)));
        if (!in_range).any() {
            let reach = Vector::splat(Vec3::splat(1024.0));
            scale = Vector::select(in_range, scale, slabs.scale.by_sign(-least, least));
            (near, far) =
                (Vector::select(in_range, near, -reach), Vector::select(in_range, far, reach));
            (start, rate) = (F::select(in_range, start, zero), F::select(in_range, rate, zero));
            depth = F::select(in_range, depth, F::splat(f32::NAN));
        }

        store_vector(&mut self.scale, first, scale);
        store_vector(&mut self.near, first, near);
        store_vector(&mut self.far, first, far);
        let limit = limit(tmax, start, rate);
        store(&mut self.limits, first, limit);
        store(&mut self.headings, first, Heading::lanes(scale));
        for (column, word) in self.words.iter_mut().zip(precompute(&rays)) {
            store(column, first, word);
        }
        store(&mut self.depths[0], first, depth);
        store(&mut self.depths[1], first, limit.loose_mul_add(F::splat(UNIT), depth));
        store(&mut self.starts, first, start);
        store(&mut self.rates, first, rate);
        store(&mut self.tmax, first, tmax);
        for lane in 0..8 {
            self.rays[first + lane] = (first_ray + lane) as u32;
        }
        bits
    }

    /// One ray in every lane.
    #[inline(always)]
    pub(super) fn splat<F: Lanes>(&self, slot: u8) -> Slabs<F> {
        let slot = usize::from(slot);
        Slabs {
            scale: splat_vector(&self.scale, slot),
            near: splat_vector(&self.near, slot),
            far: splat_vector(&self.far, slot),
            tmin: F::splat(0.0),
            tmax: F::splat(self.limits[slot]),
        }
    }

    /// The eight rays from a multiple of eight on.
    #[inline(always)]
    pub(super) fn packet<F: Octet>(&self, first: usize) -> Slabs<F> {
        let first = first & (SLOTS - 8);
        Slabs {
            scale: load_vector(&self.scale, first),
            near: load_vector(&self.near, first),
            far: load_vector(&self.far, first),
            tmin: F::splat(0.0),
            tmax: F::load(&self.limits[first..]),
        }
    }

    /// The index of the ray in a slot.
    #[inline(always)]
    pub fn ray(&self, slot: u8) -> usize {
        self.rays[usize::from(slot)] as usize
    }

    /// What the visitor has [precomputed](super::Visitor::precompute) for it.
    #[inline(always)]
    pub fn words(&self, slot: u8) -> [f32; WORDS] {
        std::array::from_fn(|word| self.words[word][usize::from(slot)])
    }

    /// Between which two depths it can still hit something, in every lane. A depth is the `t` of the
    /// ray that the visitor was shown, times the largest magnitude in its direction. NaN is no bound.
    #[inline(always)]
    pub fn depths<F: Lanes>(&self, slot: u8) -> [F; 2] {
        [F::splat(self.depths[0][usize::from(slot)]), F::splat(self.depths[1][usize::from(slot)])]
    }

    /// Its `tmax` so far.
    #[inline(always)]
    pub fn tmax(&self, slot: u8) -> f32 {
        self.tmax[usize::from(slot)]
    }

    #[inline(always)]
    pub(super) fn shorten(&mut self, slot: u8, tmax: f32) {
        let slot = usize::from(slot);
        let own = limit(tmax, self.starts[slot], self.rates[slot]);
        self.limits[slot] = if tmax == f32::NEG_INFINITY { tmax } else { own };
        self.depths[1][slot] = self.limits[slot] * UNIT + self.depths[0][slot];
        self.shortened += usize::from(tmax < self.tmax[slot]);
        self.tmax[slot] = tmax;
    }
}

/// The distance beyond which nothing matters to a ray.
#[inline(always)]
fn limit<F: Lanes>(tmax: F, start: F, rate: F) -> F {
    (widened(tmax).max(F::splat(f32::MIN)) - start).loose_mul_add(rate, F::splat(LEAST_T))
}
