//! The state of a wave of samples, and the queues that its stages fill.

use glam::{Vec3A, Vec4};
use octaray::Ray;

use super::Frame;
use super::tracer::Tracer;
use crate::bsdf::{Bsdf, Extra, Sharpness};
use crate::lanes::splat;
use crate::sampler::Sample;
use crate::shading::{Interaction, Medium};

/// How many more surfaces than `max_depth` a path may meet, as it passes through glass.
const CROSSINGS: u32 = 64;

/// What a bounce draws numbers for.
#[derive(Clone, Copy)]
pub(super) enum Draw {
    Bounce = 1,
    Gather,
    Emitter,
    Sky,
    Lamp,
}

impl Draw {
    /// Dimension 0 is the camera's.
    #[inline]
    pub(super) fn of(self, sample: Sample, depth: u32) -> Vec4 {
        sample.draw(self as u32 + Draw::Lamp as u32 * depth)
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

/// What a ray carries.
#[derive(Clone, Copy)]
pub(super) struct Path {
    pub(super) throughput: Vec3A,
    pub(super) sample: Sample,
    /// Which sample of the wave it adds to.
    pub(super) slot: u16,
    /// With which its direction was drawn; infinite if light sampling could not have found it.
    pub(super) density: f32,
    /// The part of the throughput that only comes from being inside glass.
    pub(super) eta_scale: f32,
    /// The last absorbing solid that it entered, for as long as it is in any solid.
    pub(super) medium: Medium,
    /// How many solids it is in.
    pub(super) solids: u8,
    /// Passing through glass, or being reflected inside it, is not one.
    pub(super) bounces: u16,
    pub(super) role: Role,
}

impl Path {
    #[inline]
    pub(super) fn new(sample: Sample, slot: u16, role: Role) -> Path {
        let (throughput, density) = (Vec3A::ONE, f32::INFINITY);
        Path {
            throughput,
            sample,
            slot,
            density,
            eta_scale: 1.0,
            medium: Medium::CLEAR,
            solids: 0,
            bounces: 0,
            role,
        }
    }

    #[inline]
    pub(super) fn is_gathering(&self) -> bool {
        self.role == Role::Gathering
    }

    /// The path in a new direction, drawn with this density.
    #[inline]
    pub(super) fn turned(&self, density: f32, is_bounce: bool) -> Path {
        Path { density, bounces: self.bounces + u16::from(is_bounce), role: Role::Bounced, ..*self }
    }

    #[inline]
    pub(super) fn gathering(&self, throughput: Vec3A, density: f32) -> Path {
        Path { throughput, density, role: Role::Gathering, ..*self }
    }

    /// The path once it has entered or left a solid, which scales its radiance by `squeeze`.
    pub(super) fn across(&self, solid: Medium, enters: bool, squeeze: f32) -> Path {
        let (medium, solids) = self.medium.across(self.solids, solid, enters);
        Path { solids, medium, eta_scale: self.eta_scale * squeeze, ..*self }
    }
}

/// Rays and what they carry.
#[derive(Default)]
pub(super) struct Paths {
    pub(super) rays: Vec<Ray>,
    pub(super) paths: Vec<Path>,
}

impl Paths {
    #[inline]
    pub(super) fn push(&mut self, ray: Ray, path: Path) {
        self.rays.push(ray);
        self.paths.push(path);
    }

    pub(super) fn clear(&mut self) {
        self.rays.clear();
        self.paths.clear();
    }
}

/// The state of a wave of samples.
#[derive(Default)]
pub(super) struct Wave {
    pub(super) tracer: Tracer,
    /// Premultiplied RGBA of each sample.
    pub(super) radiance: Vec<Vec4>,
    /// How bright the studio's backdrop is behind each sample.
    pub(super) vignette: Vec<f32>,
    /// How many rays each path has had before its current one.
    pub(super) depth: u32,
    /// The rays of the next bounce.
    pub(super) next: Paths,
    /// Points that wait for direct light.
    pub(super) vertices: Vec<Vertex>,
    pub(super) layered: Vec<Layered>,
    pub(super) catchers: Vec<Catcher>,
}

/// A point of a surface that waits to be shaded.
pub(super) struct Vertex {
    pub(super) bsdf: Bsdf,
    /// Just off the surface.
    pub(super) origin: Vec3A,
    pub(super) geometric: Vec3A,
    pub(super) bulge: Vec3A,
    pub(super) path: Path,
    /// The rays of lobes that are at least this sharp bounce on. The others only look for light.
    pub(super) followed: Sharpness,
    /// Whether it is rough glass.
    pub(super) transmits: bool,
    /// An index into [`Wave::layered`], or past its end.
    pub(super) layered: u32,
}

/// What few vertices have.
pub(super) struct Layered {
    pub(super) lobes: Extra,
    /// A point just behind the surface, and the path once it is there.
    pub(super) behind: Vec3A,
    pub(super) onward: Path,
}

impl Vertex {
    #[inline(always)]
    pub(super) fn on(at: &Interaction, bsdf: Bsdf, path: &Path) -> Vertex {
        let origin = at.surface.spawn(at.geometric.into()).origin.into();
        Vertex { geometric: at.geometric, bulge: at.bulge, ..Vertex::flat(origin, bsdf, path) }
    }

    #[inline(always)]
    pub(super) fn flat(origin: Vec3A, bsdf: Bsdf, &path: &Path) -> Vertex {
        let (geometric, bulge, followed) = (bsdf.normal, Vec3A::ZERO, Sharpness::Glass);
        Vertex {
            bsdf,
            origin,
            geometric,
            bulge,
            path,
            followed,
            transmits: false,
            layered: u32::MAX,
        }
    }
}

/// A point of the ground that shows the backdrop, darkened by the scene's shadow.
pub(super) struct Catcher {
    pub(super) point: Vec3A,
    /// What the unshaded point adds to its sample.
    pub(super) worth: Vec4,
    pub(super) sample: Sample,
    pub(super) slot: u16,
}

impl Wave {
    #[inline]
    pub(super) fn add(&mut self, path: &Path, radiance: Vec3A) {
        self.radiance[path.slot as usize] += (path.throughput * radiance).extend(0.0);
    }

    /// Queues a surface for its bounce and its direct light.
    #[inline(always)]
    pub(super) fn scatter(&mut self, frame: &Frame, mut vertex: Vertex) {
        if u32::from(vertex.path.bounces) < frame.settings.max_depth {
            vertex.followed =
                if frame.strategy.interreflects { Sharpness::Matt } else { Sharpness::Polished };
        }
        self.vertices.push(vertex);
    }

    /// Adds a ray to the next bounce, unless it is too deep.
    #[inline(always)]
    pub(super) fn extend(&mut self, frame: &Frame, ray: Ray, path: Path) {
        let most = frame.settings.max_depth;
        if u32::from(path.bounces) <= most && self.depth < most + CROSSINGS {
            self.next.push(ray, path);
        }
    }

    /// The same, unless it loses at Russian roulette by the uniform number `u`.
    #[inline]
    pub(super) fn follow(&mut self, frame: &Frame, ray: Ray, path: Path, weight: Vec3A, u: f32) {
        let throughput = path.throughput * weight;
        let chance = frame.strategy.survival(splat(throughput), path.eta_scale);
        if u < chance {
            self.extend(frame, ray, Path { throughput: throughput / chance, ..path });
        }
    }
}
