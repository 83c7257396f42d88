//! The state of a wave of samples, and the queues that its stages fill.

use glam::{Vec3A, Vec4};
use octaray::Ray;

use super::Frame;
use super::tracer::{Side, Tracer};
use crate::bsdf::{Bsdf, Lobes};
use crate::sampler::Sample;
use crate::shading::Interaction;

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

/// What a ray carries.
#[derive(Clone, Copy)]
pub(super) struct Path {
    pub(super) throughput: Vec3A,
    pub(super) sample: Sample,
    /// Which sample of the wave it adds to.
    pub(super) slot: u32,
    /// With which its direction was drawn; infinite if light sampling could not have found it.
    pub(super) density: f32,
    /// The part of the throughput that only comes from being inside glass.
    pub(super) eta_scale: f32,
    /// Whether it only looks for light, and bounces no more.
    pub(super) gathering: bool,
}

impl Path {
    /// Which side of a one-sided surface stops it.
    #[inline]
    pub(super) fn side(&self) -> Side {
        match self {
            Path { gathering: true, .. } => Side::Back,
            Path { density: f32::INFINITY, .. } => Side::Front,
            _ => Side::Both,
        }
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
    pub(super) depth: u32,
    /// The rays of the next bounce.
    pub(super) next: Paths,
    /// Points that wait for direct light.
    pub(super) vertices: Vec<Vertex>,
    pub(super) catchers: Vec<Catcher>,
}

/// A point of an opaque surface that waits to be shaded.
pub(super) struct Vertex {
    pub(super) bsdf: Bsdf,
    /// Just off the surface.
    pub(super) origin: Vec3A,
    pub(super) geometric: Vec3A,
    pub(super) bulge: Vec3A,
    pub(super) path: Path,
    /// The lobes whose rays bounce on, and those whose rays only look for light.
    pub(super) followed: Lobes,
    pub(super) gathered: Lobes,
}

impl Vertex {
    #[inline(always)]
    pub(super) fn on(at: &Interaction, bsdf: Bsdf, path: &Path) -> Vertex {
        let origin = at.surface.spawn(at.geometric.into()).origin.into();
        Vertex { geometric: at.geometric, bulge: at.bulge, ..Vertex::flat(origin, bsdf, path) }
    }

    #[inline(always)]
    pub(super) fn flat(origin: Vec3A, bsdf: Bsdf, &path: &Path) -> Vertex {
        let (geometric, bulge, none) = (bsdf.normal, Vec3A::ZERO, Lobes::NONE);
        Vertex { bsdf, origin, geometric, bulge, path, followed: none, gathered: none }
    }
}

/// A point of the ground that shows the backdrop, darkened by the scene's shadow.
pub(super) struct Catcher {
    pub(super) point: Vec3A,
    /// What the unshaded point adds to its sample.
    pub(super) worth: Vec4,
    pub(super) sample: Sample,
    pub(super) slot: u32,
}

impl Wave {
    #[inline]
    pub(super) fn add(&mut self, path: &Path, radiance: Vec3A) {
        self.radiance[path.slot as usize] += (path.throughput * radiance).extend(0.0);
    }

    /// Queues an opaque surface for its bounce and its direct light.
    #[inline]
    pub(super) fn scatter(&mut self, frame: &Frame, mut vertex: Vertex, shiny: bool) {
        let bsdf = &vertex.bsdf;
        (vertex.followed, vertex.gathered) = match self.depth < frame.settings.max_depth {
            true if frame.strategy.interreflects => (bsdf.whole(), Lobes::NONE),
            true if shiny => (bsdf.highlight(), bsdf.base()),
            _ => (Lobes::NONE, bsdf.whole()),
        };
        self.vertices.push(vertex);
    }

    /// Adds a ray to the next bounce, unless it is too deep or loses at Russian roulette.
    #[inline]
    pub(super) fn follow(
        &mut self,
        frame: &Frame,
        ray: Ray,
        path: Path,
        weight: Vec3A,
        u: Option<f32>,
    ) {
        let throughput = path.throughput * weight;
        let chance =
            (throughput.max_element() / (path.eta_scale * frame.strategy.roulette)).min(1.0);
        let u = u.unwrap_or_else(|| Draw::Bounce.of(path.sample, self.depth).w);
        if self.depth < frame.settings.max_depth && u < chance {
            self.next.push(ray, Path { throughput: throughput / chance, ..path });
        }
    }
}
