//! The lanes of a test that need more than `f32` arithmetic, or whose hits may not count.

use std::array::from_fn;
use std::hint::black_box;

use glam::Vec3;
use octaray_kernel::Intersection;
use octaray_kernel::triangle::{self, Crossing, Crossings, Triangles};
use octaray_math::{Backend, Lanes, Mask, Octet, WithBackend, set_bits};

use crate::Ray;
use crate::query::contacts::{OnShape, OnTriangle};
use crate::query::sink::Sink;
use crate::store::{Ball, LANES, Primitive, Triangle, WORDS, Words, label};

type Row<T = f32> = [T; LANES];

/// Pairs of a ray and a primitive, as plain numbers that kernels of every width can hand over.
#[derive(Default)]
#[repr(align(32))]
pub(super) struct Pairs {
    /// The fields of a [`Ray`].
    pub rays: [Row; 8],
    pub words: Words<Row>,
    /// The place of each ray among those of the kernel.
    pub indices: Row<u32>,
}

/// What their test has made of them. The sets have one bit for each lane.
#[derive(Default)]
#[repr(align(32))]
pub(super) struct Verdicts {
    /// `t`, `u` and `v`.
    pub hits: [Row; 3],
    pub found: u32,
    pub front: u32,
    pub on_boundary: u32,
    pub unsure: u32,
}

impl Pairs {
    #[inline(always)]
    fn ray(&self, lane: usize) -> Ray {
        bytemuck::cast::<[f32; 8], _>(from_fn(|field| self.rays[field][lane % LANES]))
    }

    #[inline(always)]
    fn primitive(&self, lane: usize) -> Words<f32> {
        from_fn(|word| self.words[word][lane % LANES])
    }

    /// The ray's index and the primitive's number.
    #[inline(always)]
    fn names(&self, lane: usize) -> (usize, u32) {
        (self.indices[lane % LANES] as usize, label(&self.primitive(lane)).primitive())
    }

    /// A triangle's corners, in the order given.
    #[inline(always)]
    fn corners(&self, lane: usize) -> [Vec3; 3] {
        let words = self.primitive(lane);
        label(&words).restore_tested(Triangle::corners(&words))
    }

    /// Decides the unsure lanes, and leaves only the hits that count as found.
    #[inline(never)]
    pub fn examine<P: Primitive>(&self, verdicts: &mut Verdicts, sink: &mut Sink<'_>) {
        if P::TRIANGLE && verdicts.unsure != 0 {
            self.settle(verdicts, sink);
        }
        if !sink.is_selective {
            return;
        }
        for lane in set_bits(std::mem::take(&mut verdicts.found)) {
            let ((index, number), crossing) = (self.names(lane), verdicts.get(lane));
            if P::TRIANGLE {
                let contact = OnTriangle { crossing, corners: || self.corners(lane) };
                verdicts.found |= u32::from(sink.accept(index, number, contact).is_some()) << lane;
            } else if let Some(shape) = &Ball::sphere(&self.primitive(lane)) {
                let first = Intersection { t: crossing.t, u: crossing.u, v: crossing.v };
                let (ray, cull_back_faces) = (&self.ray(lane), sink.rules.cull_back_faces);
                let contact = OnShape { ray, shape, first, cull_back_faces };
                if let Some(Intersection { t, u, v }) = sink.accept(index, number, contact) {
                    verdicts.hits.iter_mut().zip([t, u, v]).for_each(|(row, own)| row[lane] = own);
                    verdicts.found |= 1 << lane;
                }
            }
        }
    }

    #[inline(never)]
    fn settle(&self, verdicts: &mut Verdicts, sink: &Sink<'_>) {
        let (mut unsure, cull_back_faces) = (verdicts.unsure, sink.rules.cull_back_faces);
        // A ray is always in doubt about the triangle that it starts on, and often skips that.
        for lane in set_bits(if sink.is_selective { unsure } else { 0 }) {
            let (index, number) = self.names(lane);
            unsure ^= u32::from(!sink.admits(index, number, || Some(self.corners(lane)))) << lane;
        }
        sink.isa.run(Settle { pairs: self, verdicts, unsure, cull_back_faces });
    }
}

impl Verdicts {
    #[inline(always)]
    fn get(&self, lane: usize) -> Crossing {
        let [t, u, v] = self.hits.each_ref().map(|row| row[lane % LANES]);
        let [is_front, on_boundary] =
            [self.front, self.on_boundary].map(|bits| bits >> lane & 1 != 0);
        Crossing { t, u, v, is_front, on_boundary }
    }
}

/// The fallback for some lanes, four at a time.
struct Settle<'a> {
    pairs: &'a Pairs,
    verdicts: &'a mut Verdicts,
    unsure: u32,
    cull_back_faces: bool,
}

impl WithBackend for Settle<'_> {
    type Output = ();

    #[inline(always)]
    fn run<B: Backend>(self) {
        let Self { pairs, verdicts, unsure, cull_back_faces } = self;
        let mut words = [B::F8::splat(0.0); WORDS];
        words.iter_mut().zip(&pairs.words).for_each(|(lanes, row)| *lanes = B::F8::load(row));
        let (Triangles { a, b, c, .. }, mut given) =
            (Triangle::lanes(&words).restored(), [[0.0; LANES]; 9]);
        for (row, lanes) in given.iter_mut().zip([a.x, a.y, a.z, b.x, b.y, b.z, c.x, c.y, c.z]) {
            *row = lanes.to_array();
        }
        for first in set_bits(u32::from(unsure & 0xf != 0) | u32::from(unsure >> 4 != 0) << 4) {
            let half = |row: &Row| row.as_chunks::<4>().0[first / 4 % 2];
            let field = |row: usize| half(if row < 8 { &pairs.rays[row] } else { &given[row - 8] });
            let Crossings { found, t, u, v, front, on_boundary } =
                triangle::settle_lanes(field, unsure >> first, cull_back_faces);
            for (row, new) in verdicts.hits.iter_mut().zip([t, u, v]) {
                let old = &mut row.as_chunks_mut::<4>().0[first / 4 % 2];
                let lanes =
                    B::F4::select(Mask::from_bits(found), B::F4::load(&new), B::F4::load(old));
                old.copy_from_slice(black_box(lanes).lanes());
            }
            verdicts.found |= found << first;
            verdicts.front = verdicts.front & !(found << first) | (front & found) << first;
            verdicts.on_boundary |= (on_boundary & found) << first;
        }
    }
}
