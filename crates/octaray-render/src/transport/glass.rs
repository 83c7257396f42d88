//! Rays at mirrors and smooth glass.
//!
//! Light sampling cannot find a light through a surface that bends rays. But a ray leaves a pane as it
//! came, so scattered rays and shadow rays alike go straight through one, as through a sheet.

use glam::Vec3A;
use octaray::{Hit, Ray};
use octaray_math::Lanes;

use super::arrivals::Group;
use super::path::{Draw, Path, Role};
use super::shadows::Passes;
use super::wave::Wave;
use crate::bsdf::{Bsdf, Clear, Glass, Layers, dielectric};
use crate::frame::Frame;
use crate::lanes::{one, splat};
use crate::shading::{Interaction, Kind, SurfacePoint};

/// The least cosine between the faces of a pane, which is under a degree.
const PARALLEL: f32 = 0.9999;
/// A pane is at most this thick for its distance, so that it shifts a ray by little.
const THIN: f32 = 0.05;
/// What each face of a solid lets through to the studio's ground.
const TO_GROUND: f32 = 0.6;

/// A solid with parallel faces close together, where a ray enters it.
#[derive(Clone, Copy)]
pub(super) struct Pane {
    /// The ray's `t` at the far face.
    pub(super) exit: f32,
    thickness: f32,
}

impl Pane {
    /// `next` gives the ray's next hit.
    pub(super) fn find(
        frame: &Frame,
        ray: &Ray,
        hit: &Hit,
        point @ SurfacePoint { surface, .. }: &SurfacePoint,
        next: impl FnOnce() -> Option<Hit>,
    ) -> Option<Pane> {
        // A ray may slip past one face of a pane that is only partly there.
        if !(point.material.solid && surface.front_face && point.may_be_flat())
            || point.coverage() < 1.0
        {
            return None;
        }
        let exit = next().filter(|exit| frame.world.shading.material_of_hit(exit).solid)?;
        let thickness = (exit.t - hit.t) * -surface.normal.dot(ray.direction);
        let is_parallel =
            || frame.world.scene().surface(ray, &exit).normal.dot(surface.normal) < -PARALLEL;
        (thickness <= THIN * hit.t * ray.direction.length() && is_parallel())
            .then_some(Pane { exit: exit.t, thickness })
    }

    /// Of the light that has entered at this cosine: the share that leaves by the far face after any
    /// reflections inside, and what the way there and that face do to its colour.
    fn passes(&self, point: &SurfacePoint, glass: &Glass<f32>, cos: f32) -> (f32, Vec3A) {
        let material = point.material;
        let [face, inside] = dielectric(cos, 1.0 / material.ior, material.specular);
        let left = point.medium().transmittance(point.shading, self.thickness / inside.max(1e-6));
        (1.0 / (1.0 + face), one(&glass.tint, 0) * left)
    }
}

/// What a face of glass, or a whole pane, leaves of a ray towards a light, and whether refracted rays
/// find that light in its place.
pub(super) fn unbent(
    point: &SurfacePoint,
    to_viewer: Vec3A,
    pane: Option<Pane>,
    passes: Passes,
) -> (Vec3A, bool) {
    let (at, material) = (Interaction::new(point.alone(), splat(to_viewer)), point.material);
    let glass = at.glass(1.0, 1.0);
    let cos = at.geometric.dot(at.to_viewer).abs();
    let entering = match material.kind {
        Kind::Glass => 1.0 - dielectric(cos, 1.0 / material.ior, 1.0)[0],
        _ => {
            let layers =
                Layers { glass: Some(Glass { blur: 0.0, ratio: None, ..glass }), ..at.layers() };
            Bsdf::layered(at.normal, at.to_viewer, &at.finish, &layers).2.share
        }
    };
    let (leaving, tint) = pane.map_or((1.0, Vec3A::ONE), |pane| pane.passes(point, &glass, cos));
    let (shade, is_rivalled) = match passes {
        Passes::ToGround if pane.is_some() => (TO_GROUND * TO_GROUND, false),
        Passes::ToGround => (if material.solid { TO_GROUND } else { 1.0 }, false),
        Passes::Smooth => (1.0, glass.blur > 0.0),
        Passes::Flat => (1.0, glass.blur > 0.0 || material.solid && pane.is_none()),
    };
    (one(&glass.tint, 0) * tint * (shade * entering * leaving), is_rivalled)
}

/// Mirrors a direction that a shading normal sent into the surface, so that its light is not lost.
#[inline]
fn above(direction: Vec3A, geometric: Vec3A) -> Vec3A {
    direction - geometric * (2.0 * direction.dot(geometric).min(0.0))
}

/// A ray at the surface that it has hit.
#[derive(Clone, Copy)]
pub(super) struct Arrival<'a> {
    ray: &'a Ray,
    hit: Hit,
    point: &'a SurfacePoint<'a>,
    path: &'a Path,
    left: Option<f32>,
    /// On the side that the ray came from.
    geometric: Vec3A,
    normal: Vec3A,
}

impl<'a> Arrival<'a> {
    #[inline(always)]
    pub(super) fn new<F: Lanes>(group: &Group<'a>, at: &Interaction<'a, F>, lane: usize) -> Self {
        Arrival {
            ray: group.rays[lane],
            hit: group.hit(lane),
            point: &at.points.each[lane],
            path: group.paths[lane],
            left: group.left(lane),
            geometric: one(&at.geometric, lane),
            normal: one(&at.normal, lane),
        }
    }

    fn reflected(&self, normal: Vec3A) -> Ray {
        let direction = Vec3A::from(self.ray.direction).reflect(normal);
        self.point.surface.spawn(above(direction, self.geometric).into())
    }

    /// The pane that starts here, if the ray is one that shadow rays have to agree with.
    fn pane(&self, frame: &Frame) -> Option<Pane> {
        let Arrival { ray, ref hit, point, path, left, .. } = *self;
        let next = || frame.query.closest_hit(&Ray { tmin: hit.t.next_up(), ..*ray });
        (path.density.is_finite() && left.is_none())
            .then(|| Pane::find(frame, ray, hit, point, next))?
    }

    /// It keeps its origin, by which the light that it finds is weighed.
    fn straight_on(&self, pane: Option<Pane>) -> Ray {
        Ray { tmin: pane.map_or(self.hit.t, |pane| pane.exit).next_up(), ..*self.ray }
    }

    fn cos(&self) -> f32 {
        self.point.surface.normal.dot(self.ray.direction).abs()
    }

    /// The path on the far side.
    pub(super) fn across(&self, frame: &Frame, glass: &Glass<f32>) -> Path {
        if glass.ratio.is_none() {
            return *self.path;
        }
        let (medium, squeeze) = (self.point.medium(), frame.strategy.squeeze(glass));
        let onward = self.path.across(medium, self.point.surface.front_face, squeeze);
        let solids = self.path.solids.max(1);
        if self.left.is_some() { Path { medium, solids, ..onward } } else { onward }
    }
}

impl Wave {
    /// Takes a gathering ray the way of a shadow ray.
    pub(super) fn gather_through(&mut self, frame: &Frame, arrival: &Arrival) {
        let (Arrival { ray, point, path, .. }, pane) = (*arrival, arrival.pane(frame));
        let (passed, is_rivalled) = unbent(point, (-ray.direction).into(), pane, Passes::Flat);
        let mut path = path.times(passed);
        if point.material.solid && pane.is_none() {
            path = path.across(point.medium(), point.surface.front_face, 1.0);
        }
        if !(is_rivalled && frame.strategy.caustics) && path.throughput.max_element() > 1e-4 {
            self.next.push(arrival.straight_on(pane), path);
        }
    }

    pub(super) fn mirror(&mut self, frame: &Frame, arrival: &Arrival, color: Vec3A) {
        let (ray, [.., u]) =
            (arrival.reflected(arrival.normal), Draw::Bounce.of(arrival.path.sample));
        self.follow(frame, ray, arrival.path.turned(true).times(color), u);
    }

    /// Follows the reflected and the transmitted ray.
    pub(super) fn smooth_glass(
        &mut self,
        frame: &Frame,
        arrival: &Arrival,
        glass: &Glass<f32>,
        clear: Clear<f32>,
    ) {
        let Arrival { ray, point, path, geometric, mut normal, .. } = *arrival;
        let (direction, pane) = (Vec3A::from(ray.direction), arrival.pane(frame));
        let mut tint = one(&glass.tint, 0);
        let (reflectance, through, onward) = match (glass.ratio, pane) {
            (None, _) => {
                // What lies behind a window is part of the picture, and not of its transparency.
                let is_clear = path.role == Role::Camera && frame.is_clear();
                (0.0, arrival.straight_on(None), if is_clear { path.turned(false) } else { *path })
            }
            (Some(ratio), Some(own)) => {
                let face = dielectric(arrival.cos(), ratio, clear.specular)[0];
                let (leaving, inside) = own.passes(point, glass, arrival.cos());
                tint *= inside;
                (1.0 - (1.0 - face) * leaving, arrival.straight_on(pane), *path)
            }
            (Some(ratio), None) => {
                let refract = |normal: Vec3A| {
                    let cos = -direction.dot(normal);
                    let [reflectance, beyond] = dielectric(cos, ratio, clear.specular);
                    (reflectance, direction * ratio + normal * (ratio * cos - beyond))
                };
                let (mut reflectance, mut refracted) = refract(normal);
                if reflectance < 1.0 && refracted.dot(geometric) >= 0.0 {
                    normal = geometric;
                    (reflectance, refracted) = refract(normal);
                }
                tint *= frame.strategy.squeeze(glass);
                let through = point.surface.spawn(refracted.normalize_or(direction).into());
                (reflectance, through, arrival.across(frame, glass).turned(false))
            }
        };
        let (back, share) = (arrival.reflected(normal), Vec3A::splat(clear.share));
        let turned = path.turned(point.surface.front_face && arrival.left.is_none());
        let [u, v, _, w] = Draw::Bounce.of(path.sample);
        if frame.strategy.branches {
            self.follow(frame, through, onward.times(share * tint * (1.0 - reflectance)), u);
            let turned = Path { sample: path.sample.branched(), ..turned };
            self.follow(frame, back, turned.times(share * reflectance), v);
        } else if u < reflectance {
            self.follow(frame, back, turned.times(share), w);
        } else {
            self.follow(frame, through, onward.times(share * tint), w);
        }
    }
}
