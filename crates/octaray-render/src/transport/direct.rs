//! The light that a source gives to vertices.

use std::f32::consts::FRAC_1_PI;

use glam::Vec3A;
use octaray_math::{Backend, Lanes, Mask, Octet, Vector};

use super::shadows::Lit;
use super::sources::Source;
use super::vertices::Vertices;
use super::wave::Wave;
use crate::bsdf::Rays;
use crate::frame::Frame;
use crate::lanes::{largest, least, positive, splat, vectors};
use crate::light::Incident;
use crate::warp::mis;

/// Shadow rays start from the surface's bulge once the light's cosine falls below this.
const GRAZING: f32 = 0.3;

impl Wave {
    /// Queues shadow rays, each weighed against the surface's own rays that could find the light.
    #[inline(always)]
    pub(super) fn light<F: Octet, B: Backend<F8 = F>>(
        &mut self,
        frame: &Frame,
        vertices: &Vertices<B>,
        (source, light): (Source, &Incident<F>),
        roulette: F,
    ) {
        let (bsdfs, zero) = (&vertices.bsdfs, F::splat(0.0));
        let [followed, gathered] = bsdfs.eval(light.direction);
        let (mut value, mut unrivalled) = (splat(Vec3A::ZERO), zero);
        if bsdfs.has(Rays::Followed) {
            value = followed.value * mis(light.density, followed.density);
        }
        if bsdfs.has(Rays::Gathering) {
            let count = F::select(vertices.gather_twice(frame), F::splat(2.0), F::splat(1.0));
            let own = gathered.value * mis(light.density, gathered.density * count);
            value = value + own;
            if !frame.strategy.caustics && frame.world.lets_light_pass {
                unrivalled = (own.x + own.y + own.z) / (value.x + value.y + value.z);
            }
        }
        if frame.rig.is_tamed && source.is_lamp() {
            // No more than white paint gives, but for a ray that was aimed more narrowly than paint aims.
            let most = (F::splat(1.0) + vertices.carried.density) * F::splat(FRAC_1_PI);
            value = value * least(most / largest(value), F::splat(1.0));
        }
        let mut contribution = vertices.carried.throughput * light.weight * value;
        let mut lanes = vertices.live & (contribution.x + contribution.y + contribution.z).gt(zero);
        let is_sharp = vertices.carried.density.eq(F::splat(f32::INFINITY));
        if frame.faint > 0.0 {
            let gain = F::splat(frame.faint) / largest(contribution);
            let gain = F::select(!is_sharp & gain.gt(F::splat(1.0)), gain, F::splat(1.0));
            (contribution, lanes) =
                (contribution * gain, lanes & (roulette * gain).lt(F::splat(1.0)));
        }
        if !lanes.any() {
            return;
        }
        let beyond = vertices.beyond(light.direction);
        let mut origin = vertices.origin(beyond);
        if frame.world.shading.has_normals {
            origin = lifted(frame, vertices, (origin, light.direction), lanes & !beyond & is_sharp);
        }
        let lit = Lit { lanes, contribution, unrivalled, density: light.density };
        let path = |lane| vertices.path(beyond, lane);
        match light.source {
            Some(source) => self.shadows.between(origin, source, lit, path),
            None => self.shadows.along(origin, light.direction, f32::INFINITY, lit, path),
        }
    }
}

/// Moves the origins of those of these shadow rays that graze their surface.
#[inline(always)]
fn lifted<F: Lanes, B: Backend<F8 = F>>(
    frame: &Frame,
    Vertices { group, geometric, .. }: &Vertices<B>,
    (origin, direction): (Vector<F>, Vector<F>),
    lanes: F::Mask,
) -> Vector<F> {
    let lift = F::splat(1.0) - positive(geometric.dot(direction)) * F::splat(1.0 / GRAZING);
    let lanes = lanes & lift.gt(F::splat(0.0));
    let (bits, shading) = (lanes.bits(), &frame.world.shading);
    if bits == 0 {
        return origin;
    }
    let bulge = |lane| group.point(shading, lane).filter(|_| bits >> lane & 1 == 1)?.bulge();
    Vector::select(lanes, origin + vectors(|lane| bulge(lane).unwrap_or_default()) * lift, origin)
}
