//! Shadow rays that wait to be traced.
//!
//! A hit's `t` is right to a share of itself, so a ray cannot tell what lies just before a distant
//! light from what the light lies on. It stops short, and a second ray covers the rest from the
//! light's end, where `t` is small.

use glam::{Vec3A, Vec4};
use octaray::Ray;
use octaray_math::{Lanes, Octet, Rays, Vector};

use super::path::Path;
use crate::lanes::{chosen, each_ray, rows};
use crate::light::CLEARANCE;
use crate::shading::Medium;

/// The most by which a hit's `t` is off, as a share of it.
pub(super) const T_ERROR: f32 = 1e-4;
/// The share of the way to a light that the second ray covers.
const GAP: f32 = 2.0 * T_ERROR;

/// A shadow ray of a path that carries less than this stops at veils by chance, and so sooner.
const FAINT: f32 = 1.0 / 8.0;

/// The glass that a shadow ray passes, unbent.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Passes {
    /// All, but solids dim it more. Without a shadow they seem to float over the studio's ground.
    ToGround,
    /// For a light that no refracted ray could find.
    Smooth,
    /// Smooth sheets and panes. Refracted rays find the light behind all other glass.
    Flat,
}

/// What a ray adds to which sample if it gets through.
#[derive(Clone, Copy)]
pub(super) struct Shadow {
    pub(super) contribution: Vec4,
    /// Where it starts.
    pub(super) medium: Medium,
    /// The share of it that passes all glass, as no refracted ray will look for that light.
    pub(super) unrivalled: f32,
    pub(super) slot: u16,
    pub(super) passes: Passes,
    pub(super) is_faint: bool,
}

/// The light that vertices get if their shadow rays get through.
#[derive(Clone, Copy)]
pub(super) struct Lit<F: Lanes> {
    pub(super) lanes: F::Mask,
    pub(super) contribution: Vector<F>,
    pub(super) unrivalled: F,
    /// With which it was sampled.
    pub(super) density: F,
}

impl Shadow {
    #[inline(always)]
    pub(super) fn on_ground(contribution: Vec4, slot: u16) -> Shadow {
        let (medium, passes) = (Medium::CLEAR, Passes::ToGround);
        Shadow { contribution, medium, unrivalled: 1.0, slot, passes, is_faint: false }
    }
}

#[derive(Default)]
pub(super) struct Shadows {
    pub(super) rays: Vec<Ray>,
    pub(super) contributions: Vec<Shadow>,
    /// Where the rays end. The rays of one batch all have an end, or else none has.
    sources: Vec<Vec3A>,
}

impl Shadows {
    #[inline(always)]
    pub(super) fn push(&mut self, ray: Ray, shadow: Shadow) {
        self.rays.push(ray);
        self.contributions.push(shadow);
    }

    /// Queues rays that end after so many times their `direction`.
    #[inline(always)]
    pub(super) fn along<'a, F: Octet>(
        &mut self,
        origin: Vector<F>,
        direction: Vector<F>,
        reach: f32,
        Lit { lanes, contribution: Vector { x, y, z }, unrivalled, density }: Lit<F>,
        path: impl Fn(usize) -> &'a Path,
    ) {
        let zero = F::splat(0.0);
        let rays = each_ray(Rays { origin, direction, tmin: zero, tmax: F::splat(reach) });
        let values = rows([x, y, z, zero, unrivalled, density, zero, zero]);
        for lane in chosen(lanes) {
            let (path, [.., unrivalled, density, _, _]) = (path(lane), values[lane]);
            let shadow = Shadow {
                contribution: Vec4::from_slice(&values[lane]),
                medium: path.medium,
                unrivalled,
                slot: path.slot,
                passes: if density == f32::INFINITY { Passes::Smooth } else { Passes::Flat },
                is_faint: Vec3A::from(path.throughput).cmplt(Vec3A::splat(FAINT)).all(),
            };
            self.push(rays[lane], shadow);
        }
    }

    /// Queues the ways from points to a light.
    #[inline(always)]
    pub(super) fn between<'a, F: Octet>(
        &mut self,
        origin: Vector<F>,
        source: Vector<F>,
        lit: Lit<F>,
        path: impl Fn(usize) -> &'a Path,
    ) {
        self.along(origin, source - origin, 1.0 - GAP, lit, path);
        self.sources.extend(chosen(lit.lanes).map(|lane| Vec3A::from(source.lane(lane))));
    }

    /// Replaces the rays that are not `blocked` by their second rays, if they have any.
    pub(super) fn turn_back(&mut self, blocked: &[bool]) -> bool {
        if self.sources.is_empty() {
            return false;
        }
        let mut kept = 0;
        for (index, (source, &blocked)) in self.sources.drain(..).zip(blocked).enumerate() {
            let back = -Vec3A::from(self.rays[index].direction);
            let clearance = CLEARANCE * source.abs().max_element() / back.length();
            self.rays[kept] =
                Ray::new(source, back).with_range(clearance.max(f32::MIN_POSITIVE), GAP);
            self.contributions[kept] = self.contributions[index];
            kept += usize::from(!blocked);
        }
        self.rays.truncate(kept);
        self.contributions.truncate(kept);
        true
    }

    pub(super) fn clear(&mut self) {
        self.rays.clear();
        self.contributions.clear();
    }
}
