//! The shapes with a closed formula, as one type.

use glam::{DAffine3, DVec3};
use octaray_kernel::point::{Foot, Nearest};
use octaray_kernel::{Cuboid, Disk, Intersection, Plane, Quad, Shape, Sphere, SurfacePoint};
use octaray_math::{Hits, Lanes, ROUNDOFF, Rays};

use crate::{Aabb, Ray};

/// How far outside its box a shape other than a triangle may report a hit, relative to the largest
/// coordinate of the box plus that of the ray's origin.
pub(crate) const SHAPE_SLACK: f32 = 32.0 * ROUNDOFF;

/// One of the shapes with a closed formula.
pub(crate) enum Analytic {
    Sphere(Sphere),
    Plane(Plane),
    Quad(Quad),
    Disk(Disk),
    Cuboid(Cuboid),
}

macro_rules! with_shape {
    ($analytic:expr, $shape:ident => $result:expr) => {
        match $analytic {
            Analytic::Sphere($shape) => $result,
            Analytic::Plane($shape) => $result,
            Analytic::Quad($shape) => $result,
            Analytic::Disk($shape) => $result,
            Analytic::Cuboid($shape) => $result,
        }
    };
}

impl Analytic {
    /// Whether a point is in a solid. That of a plane is all behind it.
    pub fn contains(&self, point: DVec3) -> bool {
        match self {
            Self::Sphere(sphere) => sphere.contains(point),
            Self::Plane(plane) => plane.contains(point),
            Self::Cuboid(cuboid) => cuboid.contains(point),
            Self::Quad(_) | Self::Disk(_) => false,
        }
    }
}

impl Nearest for Analytic {
    fn foot(&self, transform: &DAffine3, point: DVec3) -> Foot {
        with_shape!(self, shape => shape.foot(transform, point))
    }
}

impl Shape for Analytic {
    #[inline(always)]
    fn intersect<F: Lanes>(&self, rays: &Rays<F>, cull_back_faces: bool) -> Hits<F> {
        with_shape!(self, shape => shape.intersect(rays, cull_back_faces))
    }

    fn exit(&self, ray: &Ray) -> Option<Intersection> {
        with_shape!(self, shape => shape.exit(ray))
    }

    fn point(&self, ray: &Ray, hit: Intersection) -> SurfacePoint {
        with_shape!(self, shape => shape.point(ray, hit))
    }

    fn bounds(&self) -> Option<Aabb> {
        with_shape!(self, shape => shape.bounds())
    }
}
