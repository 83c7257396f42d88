//! What rays carry.

use glam::{Vec3, Vec3A};
use octaray::Ray;
use octaray_math::{Lanes, Octet, Vector};

use crate::lanes::{GROUP, columns, rows};
use crate::sampler::Sample;
use crate::shading::Medium;

/// What a step of a path draws numbers for.
#[derive(Clone, Copy)]
pub(super) enum Draw {
    Camera,
    Bounce,
    Gather,
    Emitter,
    Sky,
    Lamp,
    Window,
}

impl Draw {
    #[inline(always)]
    pub(super) fn of<F: Lanes>(self, sample: Sample<F>) -> [F; 4] {
        sample.draw(self as u32)
    }
}

/// What a ray is for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// It comes straight from the camera.
    Camera,
    /// It finds the one surface that stands for a pixel.
    Central,
    Bounced,
    /// It only looks for light, and bounces no more.
    Gathering,
}

/// It starts with the eight values of [`Carried`], so that they move as one row.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Path {
    pub(super) throughput: Vec3,
    /// With which its direction was drawn; infinite if light sampling could not have found it.
    pub(super) density: f32,
    pub(super) sample: Sample<f32>,
    /// The part of the throughput that says nothing of the path's worth, and that roulette leaves out.
    /// It comes from being inside glass, and from guided bounces.
    pub(super) excess: f32,
    /// Passing through glass, or being reflected inside it, is not one.
    pub(super) bounces: f32,
    /// That of the [receiver](crate::light::Receiver) for which lights were sampled where it started.
    pub(super) normal: Vec3,
    /// The [falloff](crate::frame::Frame::falloff) of its pixel.
    pub(super) falloff: f32,
    /// The last absorbing solid that it entered, for as long as it is in any solid.
    pub(super) medium: Medium,
    /// Which sample of the batch it adds to.
    pub(super) slot: u16,
    /// How many rays it has had before this one.
    pub(super) depth: u16,
    /// How many solids it is in.
    pub(super) solids: u8,
    pub(super) role: Role,
}

/// The first values of a [`Path`] in each lane.
#[derive(Clone, Copy)]
pub(super) struct Carried<F> {
    pub(super) throughput: Vector<F>,
    pub(super) density: F,
    pub(super) sample: Sample<F>,
    pub(super) excess: F,
    pub(super) bounces: F,
}

impl<F: Octet> Carried<F> {
    #[inline(always)]
    pub(super) fn load(paths: &[&Path; GROUP]) -> Self {
        let [r, g, b, density, reversed, seed, excess, bounces] = columns(
            #[inline(always)]
            |lane| {
                let Path { throughput, density, sample, excess, bounces, .. } = *paths[lane];
                let [r, g, b] = throughput.into();
                [r, g, b, density, sample.reversed, sample.seed, excess, bounces]
            },
        );
        let (throughput, sample) = (Vector::new(r, g, b), Sample { reversed, seed });
        Carried { throughput, density, sample, excess, bounces }
    }

    /// For [`Path::carrying`].
    #[inline(always)]
    pub(super) fn rows(self) -> [[f32; 8]; GROUP] {
        let Carried { throughput: Vector { x, y, z }, density, sample, excess, bounces } = self;
        rows([x, y, z, density, sample.reversed, sample.seed, excess, bounces])
    }
}

impl Path {
    pub(super) const START: Path = Path {
        throughput: Vec3::ONE,
        density: f32::INFINITY,
        sample: Sample { reversed: 0.0, seed: 0.0 },
        excess: 1.0,
        bounces: 0.0,
        normal: Vec3::ZERO,
        falloff: 1.0,
        medium: Medium::CLEAR,
        slot: 0,
        depth: 0,
        solids: 0,
        role: Role::Camera,
    };

    #[inline(always)]
    pub(super) fn carrying(&self, row: [f32; 8]) -> Path {
        let [r, g, b, density, reversed, seed, excess, bounces] = row;
        let (throughput, sample) = (Vec3::new(r, g, b), Sample { reversed, seed });
        Path { throughput, density, sample, excess, bounces, ..*self }
    }

    #[inline]
    pub(super) fn is_gathering(&self) -> bool {
        self.role == Role::Gathering
    }

    /// Whether it shows a sharp picture of what it hits.
    #[inline]
    pub(super) fn is_sharp(&self) -> bool {
        self.density == f32::INFINITY
    }

    /// The path in a new direction, which only it could take.
    #[inline]
    pub(super) fn turned(&self, is_bounce: bool) -> Path {
        let bounces = self.bounces + f32::from(is_bounce);
        Path { density: f32::INFINITY, bounces, role: Role::Bounced, ..*self }
    }

    #[inline]
    pub(super) fn times(&self, weight: Vec3A) -> Path {
        Path { throughput: self.throughput * Vec3::from(weight), ..*self }
    }

    /// The path once it has entered or left a solid, which scales its radiance by `squeeze`.
    pub(super) fn across(&self, solid: Medium, enters: bool, squeeze: f32) -> Path {
        let (medium, solids) = self.medium.across(self.solids, solid, enters);
        Path { solids, medium, excess: self.excess * squeeze, ..*self }
    }
}

/// Rays and what they carry.
#[derive(Default)]
pub(super) struct Paths {
    pub(super) rays: Vec<Ray>,
    pub(super) paths: Vec<Path>,
}

impl Paths {
    #[inline(always)]
    pub(super) fn push(&mut self, ray: Ray, path: Path) {
        self.rays.push(ray);
        self.paths.push(path);
    }

    pub(super) fn clear(&mut self) {
        self.rays.clear();
        self.paths.clear();
    }
}
