//! The shapes that objects share.

use std::fmt;
use std::sync::Arc;

use glam::{DVec3, Vec3};
use octaray_kernel::{
    Cuboid, Disk, Implicit, Intersection, Plane, Quad, Shape, Sphere, SurfacePoint,
};
use octaray_math::{Hits, Lanes, ROUNDOFF, Rays};

use crate::set::{Mesh, Spheres};
use crate::{Aabb, Error, Quality, Ray, TreeStats};

/// How far outside its box a shape other than a triangle may report a hit, relative to the largest
/// coordinate of the box plus that of the ray's origin.
pub(crate) const SHAPE_SLACK: f32 = 32.0 * ROUNDOFF;

/// A mesh, a set of spheres or a single shape, ready to trace.
///
/// Clones share their memory, so any number of [`Object`](crate::Object)s can place one geometry.
/// Trees are built on the current rayon pool.
#[derive(Clone)]
pub struct Geometry(pub(crate) Arc<Kind>);

pub(crate) enum Kind {
    Mesh(Mesh),
    Spheres(Spheres),
    Analytic(Analytic),
    Implicit(Implicit),
}

impl Geometry {
    /// A triangle mesh. It copies what it needs from the slices.
    ///
    /// Triangles without area, or with a corner that is not finite, are never hit. They keep their
    /// numbers, and [`stats`](Self::stats) counts them.
    ///
    /// # Errors
    /// If an index is out of range, or there are more than 250 million triangles.
    pub fn mesh(positions: &[[f32; 3]], triangles: &[[u32; 3]]) -> Result<Self, Error> {
        Self::mesh_with_quality(positions, triangles, Quality::default())
    }

    /// [`mesh`](Self::mesh), with a choice between a quicker build and quicker tracing.
    pub fn mesh_with_quality(
        positions: &[[f32; 3]],
        triangles: &[[u32; 3]],
        quality: Quality,
    ) -> Result<Self, Error> {
        Ok(Self::of(Kind::Mesh(Mesh::new(positions, triangles, quality)?)))
    }

    /// Many spheres, each as `[x, y, z, radius]`. Flawed ones are left out as in a mesh.
    ///
    /// # Errors
    /// If there are more than 250 million.
    pub fn spheres(spheres: &[[f32; 4]]) -> Result<Self, Error> {
        Ok(Self::of(Kind::Spheres(Spheres::new(spheres)?)))
    }

    /// A sphere.
    pub fn sphere(center: impl Into<Vec3>, radius: f32) -> Result<Self, Error> {
        let shape = Sphere::new(center.into(), radius).map(Analytic::Sphere);
        Self::analytic(shape, "sphere", "a finite centre and a positive radius")
    }

    /// A plane without end.
    pub fn plane(point: impl Into<Vec3>, normal: impl Into<Vec3>) -> Result<Self, Error> {
        let shape = Plane::new(point.into(), normal.into()).map(Analytic::Plane);
        Self::analytic(shape, "plane", "a finite point and a normal that is not zero")
    }

    /// The parallelogram with sides `u` and `v` from `corner`. Its normal is `u x v`.
    pub fn quad(
        corner: impl Into<Vec3>,
        u: impl Into<Vec3>,
        v: impl Into<Vec3>,
    ) -> Result<Self, Error> {
        let shape = Quad::new(corner.into(), u.into(), v.into()).map(Analytic::Quad);
        Self::analytic(shape, "quad", "a finite corner and two sides that are not parallel")
    }

    /// A flat disk.
    pub fn disk(
        center: impl Into<Vec3>,
        normal: impl Into<Vec3>,
        radius: f32,
    ) -> Result<Self, Error> {
        let shape = Disk::new(center.into(), normal.into(), radius).map(Analytic::Disk);
        let needs = "a finite centre, a normal that is not zero and a positive radius";
        Self::analytic(shape, "disk", needs)
    }

    /// An axis-aligned box.
    pub fn cuboid(min: impl Into<Vec3>, max: impl Into<Vec3>) -> Result<Self, Error> {
        let shape = Cuboid::new(min.into(), max.into()).map(Analytic::Cuboid);
        Self::analytic(shape, "box", "finite corners, with min below max")
    }

    /// The surface between `min` and `max` on which an expression in `x`, `y` and `z` is zero, such
    /// as `"x^2 + y^2 + z^2 - 1"`. The expression is negative inside. This only parses it, so it is
    /// also the way to check one.
    ///
    /// # Errors
    /// If the bounds are empty or not finite, or the expression has a fault. That includes a power
    /// such as `x^2.5` whose base is negative on one side of a plane through these bounds.
    pub fn implicit(
        expression: &str,
        min: impl Into<Vec3>,
        max: impl Into<Vec3>,
    ) -> Result<Self, Error> {
        Self::implicit_around(DVec3::ZERO, expression, min, max)
    }

    /// [`implicit`](Self::implicit) for a surface far from zero. The expression is evaluated at
    /// `origin + p` in `f64`, and `min`, `max`, rays and hits are all relative to `origin`.
    pub fn implicit_around(
        origin: DVec3,
        expression: &str,
        min: impl Into<Vec3>,
        max: impl Into<Vec3>,
    ) -> Result<Self, Error> {
        let bounds = Aabb { min: min.into(), max: max.into() };
        if bounds.is_empty() || !bounds.size().is_finite() || !origin.is_finite() {
            let needs = "finite bounds, with min below max";
            return Err(Error::InvalidShape { shape: "surface from an expression", needs });
        }
        let implicit = Implicit::around(origin, expression, bounds)
            .map_err(|error| Error::Expression { column: error.column, message: error.message })?;
        Ok(Self::of(Kind::Implicit(implicit)))
    }

    /// The corners of one of a mesh's triangles, unless it can never be hit.
    pub fn triangle(&self, primitive: u32) -> Option<[Vec3; 3]> {
        match &*self.0 {
            Kind::Mesh(mesh) => mesh.triangle(primitive),
            _ => None,
        }
    }

    /// The box around all that can be hit. It is empty for a plane.
    pub fn bounds(&self) -> Aabb {
        self.extent().unwrap_or(Aabb::EMPTY)
    }

    /// The number of triangles or spheres given, or 1 for a single shape.
    pub fn primitives(&self) -> usize {
        match &*self.0 {
            Kind::Mesh(set) => set.primitives,
            Kind::Spheres(set) => set.primitives,
            _ => 1,
        }
    }

    /// The size of the tree. A single shape has none.
    pub fn stats(&self) -> TreeStats {
        match &*self.0 {
            Kind::Mesh(set) => set.stats,
            Kind::Spheres(set) => set.stats,
            _ => TreeStats::default(),
        }
    }

    /// The bounds, unless the shape has no end.
    pub(crate) fn extent(&self) -> Option<Aabb> {
        match &*self.0 {
            Kind::Mesh(set) => Some(set.tree.bounds()),
            Kind::Spheres(set) => Some(set.tree.bounds()),
            Kind::Analytic(shape) => shape.bounds(),
            Kind::Implicit(implicit) => Some(implicit.bounds()),
        }
    }

    fn of(kind: Kind) -> Self {
        Self(Arc::new(kind))
    }

    fn analytic(
        valid: Option<Analytic>,
        shape: &'static str,
        needs: &'static str,
    ) -> Result<Self, Error> {
        valid.map(Kind::Analytic).map(Self::of).ok_or(Error::InvalidShape { shape, needs })
    }
}

impl fmt::Debug for Geometry {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Geometry");
        fields.field("primitives", &self.primitives()).field("bounds", &self.bounds()).finish()
    }
}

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
