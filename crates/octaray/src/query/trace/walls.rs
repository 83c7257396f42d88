//! Guessing which wall blocks each ray, without a tree.
//!
//! The guess is rough and decides nothing: the full test confirms it, or the ray goes on to the trees.

use glam::Vec3;
use octaray_bvh::bundle::{PACKETS, RAYS};
use octaray_math::{Backend, Counter, Lanes, Mask, Octet, Rays, Vector, WithBackend, set_bits};

use super::leaf::{keep, test};
use crate::Ray;
use crate::query::sink::Sink;
use crate::store::{Rows, Triangle, WALLS, WORDS, Wall};

/// Every so many runs all walls are tried. The others try those that have blocked a ray since.
const SURVEYS: usize = 8;

/// Rays that want any hit, against some walls.
pub(super) struct Walls<'a, 'b, C> {
    pub walls: &'a [Wall],
    pub rays: &'a [Ray],
    pub sink: &'a mut Sink<'b>,
    pub counter: &'a mut C,
    /// One bit for each wall that has lately blocked a ray.
    pub useful: &'a mut u64,
}

impl<C: Counter> WithBackend for Walls<'_, '_, C> {
    type Output = ();

    #[inline(always)]
    fn run<B: Backend>(self) {
        let Self { walls, rays, sink, counter, useful } = self;
        let (all, mut hit) = (u64::MAX >> (WALLS - walls.len()), 0);
        let mut packets = [Rays::<B::F8>::splat(&rays[0]); PACKETS];
        for (number, run) in rays.chunks(RAYS).enumerate() {
            for (packet, rays) in packets.iter_mut().zip(run.chunks(8)) {
                *packet = Rays::load(rays);
            }
            let packets = &packets[..run.len().div_ceil(8)];
            let mut guesses = [B::F8::splat(-1.0); PACKETS];
            let others = if number % SURVEYS == 0 { all & !*useful } else { 0 };
            for wall in set_bits(*useful & all).chain(set_bits(others)) {
                counter.primitives(run.len() as u32, RAYS as u32);
                if !guess(&walls[wall], wall, packets, &mut guesses) {
                    break;
                }
            }
            for (index, (rays, guesses)) in packets.iter().zip(&guesses).enumerate() {
                hit |= confirm(walls, (rays, number * RAYS + 8 * index), guesses, sink, counter);
            }
            *useful |= hit;
        }
        *useful = hit;
    }
}

/// Gives a wall's number to the rays that have none and seem to meet it. Returns whether any still has none.
#[inline(always)]
fn guess<F: Octet>(
    wall: &Wall,
    number: usize,
    packets: &[Rays<F>],
    guesses: &mut [F; PACKETS],
) -> bool {
    let row = |(row, offset): (Vec3, f32), point: Vector<F>| {
        Vector::splat(row).loose_dot_add(point, F::splat(offset))
    };
    let ([u, v, height], mut without) = (wall.rows, F::splat(0.0));
    for (rays, guess) in packets.iter().zip(guesses) {
        let t = row(height, rays.origin) / row((-height.0, 0.0), rays.direction);
        let point = rays.direction.loose_mul_add(Vector::all(t), rays.origin);
        let (u, v) = (row(u, point), row(v, point));
        let outside = u
            .or_bits(v)
            .or_bits(F::splat(1.0) - u - v)
            .or_bits(t - rays.tmin)
            .or_bits(rays.tmax - t);
        // Negative if it misses, and else the lower the earlier the wall.
        let own = outside.and_bits(F::splat(-0.0)).or_bits(F::splat((WALLS - number) as f32));
        *guess = guess.max(own);
        without = without.or_bits(*guess);
    }
    without.sign_bits() != 0
}

/// Tests each ray of a packet against its guess. Returns one bit for each wall that was guessed.
#[inline(always)]
fn confirm<F: Octet>(
    walls: &[Wall],
    (rays, start): (&Rays<F>, usize),
    guesses: &F,
    sink: &mut Sink<'_>,
    counter: &mut impl Counter,
) -> u64 {
    let active = (guesses.gt(F::splat(0.0)) & rays.valid()).bits();
    if active == 0 {
        return 0;
    }
    let (mut rows, mut guessed) = ([[[0.0; 8]; 8]; 2], 0);
    for (lane, &guess) in guesses.lanes().iter().enumerate() {
        let wall = (WALLS - guess as u8 as usize) % WALLS;
        let words = &walls[wall.min(walls.len() - 1)].words;
        rows[0][lane].copy_from_slice(&words[..8]);
        rows[1][lane].copy_from_slice(&words[WORDS - 8..]);
        guessed |= u64::from(active >> lane & 1) << wall;
    }
    let ([a, b, c, d, e, f, g, h], [.., i, label]) =
        (F::load_columns(&rows[0]), F::load_columns(&rows[1]));
    let words = [a, b, c, d, e, f, g, h, i, label];
    if let Some(hits) =
        test::<F, Triangle>((rays, |lane| start + lane), &words, active, sink, counter)
    {
        for lane in set_bits(hits.found.bits()) {
            keep((&hits, &words.labels()), lane, (start + lane, false), sink);
        }
    }
    guessed
}
