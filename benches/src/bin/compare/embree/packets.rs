//! Rays in Embree's layout: `RTCRay` and `RTCRayHit`, and their forms for 4, 8 and 16 lanes.
//!
//! Each is a list of 32-bit fields, every field repeated for each lane, padded to 16 bytes.

use bytemuck::{Pod, Zeroable};
use glam::{Mat3A, Vec3, Vec3A};
use octaray::{Hit, Ray};
use octaray_bench::{Answers, Question, Workload};

const RAY_FIELDS: usize = 12;
const RAY_HIT_FIELDS: usize = 21;
pub(super) const TFAR: usize = 8;
const NORMAL: usize = 12;
const U: usize = 15;
const V: usize = 16;
const PRIMITIVE: usize = 17;
const GEOMETRY: usize = 18;
const INSTANCE: usize = 19;
const INVALID: u32 = u32::MAX;

/// Sixteen words with the alignment of the widest packet.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(super) struct Line(pub(super) [u32; 16]);

/// A workload laid out for one call. The memory is kept from pass to pass.
#[derive(Default)]
pub(super) struct Packets {
    lines: Vec<Line>,
    width: usize,
    stride: usize,
    rays: usize,
}

impl Packets {
    /// Embree writes its results over the rays, so each pass needs them afresh.
    pub(super) fn load(&mut self, work: &Workload, width: usize) {
        let fields = if work.question == Question::Closest { RAY_HIT_FIELDS } else { RAY_FIELDS };
        (self.width, self.rays) = (width, work.rays.len());
        self.stride = (fields * width).next_multiple_of(4);
        let lines = (self.rays.div_ceil(width) * self.stride).div_ceil(16);
        self.lines.resize(lines.max(self.lines.len()), Line::zeroed());
        for (packet, rays) in self.iter_mut().zip(work.rays.chunks(width)) {
            packet[RAY_FIELDS * width..].fill(INVALID);
            for (lane, &Ray { origin: o, direction: d, tmin, tmax }) in rays.iter().enumerate() {
                let floats = [o.x, o.y, o.z, tmin, d.x, d.y, d.z, 0.0, tmax].map(f32::to_bits);
                let mask_id_flags = [u32::MAX, 0, 0];
                for (field, value) in floats.into_iter().chain(mask_id_flags).enumerate() {
                    packet[field * width + lane] = value;
                }
            }
        }
    }

    /// The packets. The last may be partly filled.
    pub(super) fn iter_mut(&mut self) -> impl ExactSizeIterator<Item = &mut [u32]> {
        let words: &mut [u32] = bytemuck::cast_slice_mut(&mut self.lines);
        words[..self.rays.div_ceil(self.width) * self.stride].chunks_exact_mut(self.stride)
    }

    /// Writes the unit normal of each hit in the scene, or zero. Embree leaves it in the coordinates of
    /// the instance, from which `to_scene` has the map.
    pub(super) fn write_normals(&mut self, to_scene: &[Mat3A], normals: &mut [Vec3]) {
        let width = self.width;
        for (packet, normals) in self.iter_mut().zip(normals.chunks_mut(width)) {
            for (lane, normal) in normals.iter_mut().enumerate() {
                let field = |field: usize| packet[field * width + lane];
                let own = Vec3A::from([0, 1, 2].map(|axis| f32::from_bits(field(NORMAL + axis))));
                *normal = match (field(GEOMETRY), to_scene.get(field(INSTANCE) as usize)) {
                    (INVALID, _) => Vec3::ZERO,
                    (_, Some(&matrix)) => (matrix * own).normalize().into(),
                    (_, None) => own.normalize().into(),
                };
            }
        }
    }

    pub(super) fn read(&mut self, answers: &mut Answers) {
        let width = self.width;
        let lanes = self.iter_mut().flat_map(|packet| {
            let packet = &*packet;
            (0..width).map(move |lane| move |field: usize| packet[field * width + lane])
        });
        match answers {
            Answers::Any(hits) => {
                for (hit, field) in hits.iter_mut().zip(lanes) {
                    *hit = f32::from_bits(field(TFAR)) == f32::NEG_INFINITY;
                }
            }
            Answers::Closest(hits) => {
                for (hit, field) in hits.iter_mut().zip(lanes) {
                    let [t, u, v] = [TFAR, U, V].map(field).map(f32::from_bits);
                    let object =
                        field(if field(INSTANCE) == INVALID { GEOMETRY } else { INSTANCE });
                    let found = Hit { t, u, v, object, primitive: field(PRIMITIVE) };
                    *hit = (field(GEOMETRY) != INVALID).then_some(found);
                }
            }
        }
    }
}
