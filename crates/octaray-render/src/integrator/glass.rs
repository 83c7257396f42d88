//! Rays at smooth glass.
//!
//! Light sampling cannot find a light through a surface that bends rays. But a ray leaves a pane as it
//! came, so scattered rays and shadow rays alike go straight through one, as through a sheet.

use glam::Vec3A;
use octaray::{Hit, Ray};

use super::Frame;
use super::shadows::Passes;
use super::wave::{Draw, Path, Role, Wave};
use crate::bsdf::{Bsdf, Clear, Glass, Layers, dielectric};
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
        Interaction { surface, point, .. }: &Interaction,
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
    fn passes(&self, point: &SurfacePoint, glass: &Glass, cos: f32) -> (f32, Vec3A) {
        let material = point.material;
        let [face, inside] = dielectric(cos, 1.0 / material.ior, material.specular);
        let left = point.medium().transmittance(point.shading, self.thickness / inside.max(1e-6));
        (1.0 / (1.0 + face), glass.tint * left)
    }
}

/// What a face of glass, or a whole pane, leaves of a ray towards a light, and whether refracted rays
/// find that light in its place.
pub(super) fn unbent(
    at: &Interaction,
    to_viewer: Vec3A,
    pane: Option<Pane>,
    passes: Passes,
) -> (Vec3A, bool) {
    let (point, material) = (&at.point, at.point.material);
    let Some(glass) = point.glass(&at.finish, true, 1.0) else { return (Vec3A::ZERO, false) };
    let cos = at.geometric.dot(to_viewer).abs();
    let entering = match material.kind {
        Kind::Glass => 1.0 - dielectric(cos, 1.0 / material.ior, 1.0)[0],
        _ => {
            let layers = Layers {
                glass: Some(Glass { blur: None, ratio: None, ..glass }),
                ..at.layers(to_viewer)
            };
            Bsdf::layered(at.normal, to_viewer, &at.finish, &layers).2.share
        }
    };
    let (leaving, tint) = pane.map_or((1.0, Vec3A::ONE), |pane| pane.passes(point, &glass, cos));
    let (shade, is_rivalled) = match passes {
        Passes::ToGround if pane.is_some() => (TO_GROUND * TO_GROUND, false),
        Passes::ToGround => (if material.solid { TO_GROUND } else { 1.0 }, false),
        Passes::Smooth => (1.0, glass.blur.is_some()),
        Passes::Flat => (1.0, glass.blur.is_some() || material.solid && pane.is_none()),
    };
    (glass.tint * tint * (shade * entering * leaving), is_rivalled)
}

/// Mirrors a direction that a shading normal sent into the surface, so that its light is not lost.
#[inline]
pub(super) fn above(direction: Vec3A, geometric: Vec3A) -> Vec3A {
    direction - geometric * (2.0 * direction.dot(geometric).min(0.0))
}

/// A ray at the surface that it has hit.
#[derive(Clone, Copy)]
pub(super) struct Arrival<'a> {
    pub(super) ray: &'a Ray,
    pub(super) hit: &'a Hit,
    pub(super) at: &'a Interaction<'a>,
    pub(super) path: &'a Path,
    /// The index of refraction of another solid that the ray leaves here.
    pub(super) left: Option<f32>,
}

impl Arrival<'_> {
    pub(super) fn glass(&self) -> Option<Glass> {
        self.at.point.glass(&self.at.finish, self.at.surface.front_face, self.left.unwrap_or(1.0))
    }

    /// The pane that starts here, if the ray is one that shadow rays have to agree with.
    fn pane(&self, frame: &Frame) -> Option<Pane> {
        let Arrival { ray, hit, at, path, left } = *self;
        let next = || frame.query.closest_hit(&Ray { tmin: hit.t.next_up(), ..*ray });
        (path.density.is_finite() && left.is_none())
            .then(|| Pane::find(frame, ray, hit, at, next))?
    }

    /// It keeps its origin, by which the light that it finds is weighed.
    fn straight_on(&self, pane: Option<Pane>) -> Ray {
        Ray { tmin: pane.map_or(self.hit.t, |pane| pane.exit).next_up(), ..*self.ray }
    }

    fn cos(&self) -> f32 {
        self.at.surface.normal.dot(self.ray.direction).abs()
    }

    /// The path on the far side, and how much that scales its radiance.
    pub(super) fn across(&self, frame: &Frame, glass: &Glass) -> (Path, f32) {
        let Some(ratio) = glass.ratio else { return (*self.path, 1.0) };
        // Where shadow rays enter glass unchanged, the other rays must too.
        let squeeze = if frame.strategy.caustics { ratio * ratio } else { 1.0 };
        let medium = self.at.point.medium();
        let onward = self.path.across(medium, self.at.surface.front_face, squeeze);
        let solids = self.path.solids.max(1);
        (if self.left.is_some() { Path { medium, solids, ..onward } } else { onward }, squeeze)
    }
}

impl Wave {
    /// Takes a gathering ray the way of a shadow ray.
    pub(super) fn gather_through(&mut self, frame: &Frame, arrival: &Arrival) {
        let (Arrival { ray, at, mut path, .. }, pane) = (*arrival, arrival.pane(frame));
        let (passed, is_rivalled) = unbent(at, (-ray.direction).into(), pane, Passes::Flat);
        let (throughput, inside) =
            (path.throughput * passed, path.across(at.point.medium(), at.surface.front_face, 1.0));
        if at.point.material.solid && pane.is_none() {
            path = &inside;
        }
        if !(is_rivalled && frame.strategy.caustics) && throughput.max_element() > 1e-4 {
            self.next.push(arrival.straight_on(pane), Path { throughput, ..*path });
        }
    }

    /// Follows the reflected and the transmitted ray.
    pub(super) fn smooth_glass(
        &mut self,
        frame: &Frame,
        arrival: &Arrival,
        glass: &Glass,
        clear: Clear,
    ) {
        let Arrival { ray, at, path, .. } = *arrival;
        let (direction, pane) = (Vec3A::from(ray.direction), arrival.pane(frame));
        let (mut normal, mut tint) = (at.normal, glass.tint);
        let (reflectance, through, onward) = match (glass.ratio, pane) {
            (None, _) => {
                // What lies behind a window is part of the picture, and not of its transparency.
                let is_clear = path.role == Role::Camera && frame.settings.transparent;
                (
                    0.0,
                    arrival.straight_on(None),
                    if is_clear { path.turned(path.density, false) } else { *path },
                )
            }
            (Some(ratio), Some(own)) => {
                let face = dielectric(arrival.cos(), ratio, clear.specular)[0];
                let (leaving, inside) = own.passes(&at.point, glass, arrival.cos());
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
                if reflectance < 1.0 && refracted.dot(at.geometric) >= 0.0 {
                    normal = at.geometric;
                    (reflectance, refracted) = refract(normal);
                }
                let (onward, squeeze) = arrival.across(frame, glass);
                tint *= squeeze;
                let through = at.surface.spawn(refracted.normalize_or(direction).into());
                (reflectance, through, onward.turned(f32::INFINITY, false))
            }
        };
        let back = at.surface.spawn(above(direction.reflect(normal), at.geometric).into());
        let turned = path.turned(f32::INFINITY, at.surface.front_face && arrival.left.is_none());
        let (u, share) = (Draw::Bounce.of(path.sample, self.depth), Vec3A::splat(clear.share));
        if frame.strategy.branches {
            self.follow(frame, through, onward, share * tint * (1.0 - reflectance), u.x);
            self.follow(frame, back, turned, share * reflectance, u.y);
        } else if u.x < reflectance {
            self.follow(frame, back, turned, share, u.w);
        } else {
            self.follow(frame, through, onward, share * tint, u.w);
        }
    }
}
