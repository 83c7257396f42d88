//! The shapes that objects share.

use std::fmt;
use std::sync::Arc;

use glam::{DVec3, Vec3};
use octaray_kernel::{Cuboid, Disk, Implicit, Plane, Quad, Shape, Sphere};

use super::deformable::Deformable;
use super::indexed::{Indexed, View};
use super::{Analytic, Mesh, Spheres, TriangleSet};
use crate::{Aabb, Error, LeftOut, Quality, TreeStats};

/// A mesh, a set of spheres or a single shape.
///
/// Clones share their memory, so any number of [`Object`](crate::Object)s can place one geometry.
/// Trees are built on the current rayon pool. A mesh's is left to the first [`Scene`](crate::Scene)
/// that holds it, which may put several meshes in one.
#[derive(Clone)]
pub struct Geometry(pub(crate) Arc<Stored>);

pub(crate) enum Stored {
    Mesh(Box<Mesh>),
    Deformable(Box<Deformable>),
    Spheres(Box<Spheres>),
    Analytic(Analytic),
    Implicit(Implicit),
}

/// Which constructor of [`Geometry`] made one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Kind {
    Mesh,
    DeformableMesh,
    Spheres,
    Sphere,
    Plane,
    Quad,
    Disk,
    Cuboid,
    Implicit,
}

impl Geometry {
    /// A triangle mesh. It copies what it needs from the slices.
    ///
    /// Triangles without area, or with a corner that is not finite, are never hit. They keep their
    /// numbers, and [`left_out`](Self::left_out) counts them.
    ///
    /// # Errors
    /// If an index is out of range, there are more than 250 million triangles, or memory is short.
    pub fn mesh(positions: &[[f32; 3]], triangles: &[[u32; 3]]) -> Result<Self, Error> {
        Self::mesh_with_quality(positions, triangles, Quality::default())
    }

    /// [`mesh`](Self::mesh), with a choice between a quicker build and quicker tracing. Merged meshes
    /// get the highest quality among them.
    pub fn mesh_with_quality(
        positions: &[[f32; 3]],
        triangles: &[[u32; 3]],
        quality: Quality,
    ) -> Result<Self, Error> {
        Ok(Self::of_mesh(Mesh::new(Indexed::new(positions, triangles)?, quality)))
    }

    /// [`mesh_with_quality`](Self::mesh_with_quality) without the copy, for a large mesh. It takes
    /// each `Vec`, or shares it if it comes in an `Arc`, and lets go once it has a tree of its own. Where
    /// most positions are unused, it copies the others instead.
    pub fn mesh_from_vecs(
        positions: impl Into<Arc<Vec<[f32; 3]>>>,
        triangles: impl Into<Arc<Vec<[u32; 3]>>>,
        quality: Quality,
    ) -> Result<Self, Error> {
        Ok(Self::of_mesh(Mesh::new(Indexed::shared(positions.into(), triangles.into())?, quality)))
    }

    /// [`mesh_with_quality`](Self::mesh_with_quality) for positions that `f32` does not hold. They are
    /// traced in `f32` all the same, but [`Scene::merged`](crate::Scene::merged) rounds them only
    /// after their transform. That takes 24 bytes more for each vertex.
    pub fn mesh_f64(
        positions: &[[f64; 3]],
        triangles: &[[u32; 3]],
        quality: Quality,
    ) -> Result<Self, Error> {
        Ok(Self::of_mesh(Mesh::new(Indexed::from_f64(positions, triangles)?, quality)))
    }

    /// A [`mesh`](Self::mesh) whose vertices [`Change::Vertices`](crate::Change::Vertices) can move.
    /// Its tree is built at once, for these positions, and its objects count as
    /// [moving](crate::Object::moving).
    pub fn deformable_mesh(positions: &[[f32; 3]], triangles: &[[u32; 3]]) -> Result<Self, Error> {
        Ok(Self::of(Stored::Deformable(Box::new(Deformable::new(positions, triangles)?))))
    }

    /// A mesh with its tree, for which nothing is copied first.
    pub(crate) fn built_mesh(
        positions: &[[f32; 3]],
        triangles: &[[u32; 3]],
    ) -> Result<Self, Error> {
        Ok(Self::of_mesh(Mesh::built(View::new(positions, triangles)?)?))
    }

    /// Many spheres, each as `[x, y, z, radius]`. Flawed ones are left out as in a mesh.
    ///
    /// # Errors
    /// If there are more than 250 million.
    pub fn spheres(spheres: &[[f32; 4]]) -> Result<Self, Error> {
        Ok(Self::of(Stored::Spheres(Box::new(Spheres::new(spheres)?))))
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
        Ok(Self::of(Stored::Implicit(implicit)))
    }

    /// What it is.
    pub fn kind(&self) -> Kind {
        match &*self.0 {
            Stored::Mesh(_) => Kind::Mesh,
            Stored::Deformable(_) => Kind::DeformableMesh,
            Stored::Spheres(_) => Kind::Spheres,
            Stored::Analytic(Analytic::Sphere(_)) => Kind::Sphere,
            Stored::Analytic(Analytic::Plane(_)) => Kind::Plane,
            Stored::Analytic(Analytic::Quad(_)) => Kind::Quad,
            Stored::Analytic(Analytic::Disk(_)) => Kind::Disk,
            Stored::Analytic(Analytic::Cuboid(_)) => Kind::Cuboid,
            Stored::Implicit(_) => Kind::Implicit,
        }
    }

    /// The corners of one of a mesh's triangles, unless it can never be hit.
    pub fn triangle(&self, primitive: u32) -> Option<[Vec3; 3]> {
        match &*self.0 {
            Stored::Mesh(mesh) => mesh.triangle(primitive),
            Stored::Deformable(mesh) => mesh.set.lookup().corners(primitive),
            _ => None,
        }
    }

    /// The box around all that can be hit. It is empty for a plane.
    pub fn bounds(&self) -> Aabb {
        self.extent().unwrap_or(Aabb::EMPTY)
    }

    /// The number of triangles or spheres given, or 1 for a single shape.
    #[inline]
    pub fn primitives(&self) -> usize {
        match &*self.0 {
            Stored::Mesh(mesh) => mesh.triangles,
            Stored::Deformable(mesh) => mesh.set.primitives,
            Stored::Spheres(set) => set.primitives,
            _ => 1,
        }
    }

    /// How many of them can never be hit.
    pub fn left_out(&self) -> LeftOut {
        self.as_mesh().map_or_else(|| self.stats().left_out(), |mesh| mesh.survey().1)
    }

    /// The size of its own tree. A single shape has none.
    ///
    /// This builds the tree of a mesh that has none yet, which is wasted if a scene merges it. If there
    /// is no memory for that, all figures are zero.
    pub fn stats(&self) -> TreeStats {
        match &*self.0 {
            Stored::Spheres(set) => set.stats,
            Stored::Mesh(mesh) => {
                mesh.build().map_or_else(|_| TreeStats::default(), |set| set.stats)
            }
            _ => self.triangles().map_or_else(TreeStats::default, |set| set.stats),
        }
    }

    /// The bounds, unless the shape has no end.
    pub(crate) fn extent(&self) -> Option<Aabb> {
        match &*self.0 {
            Stored::Mesh(mesh) => Some(mesh.survey().0),
            Stored::Deformable(mesh) => Some(mesh.set.tree.bounds()),
            Stored::Spheres(set) => Some(set.tree.bounds()),
            Stored::Analytic(shape) => shape.bounds(),
            Stored::Implicit(implicit) => Some(implicit.bounds()),
        }
    }

    /// The mesh, if it is one that can be merged.
    pub(crate) fn as_mesh(&self) -> Option<&Mesh> {
        if let Stored::Mesh(mesh) = &*self.0 { Some(mesh) } else { None }
    }

    /// The own tree of a mesh of either kind. A scene has built that of each mesh it does not merge.
    #[inline(always)]
    pub(crate) fn triangles(&self) -> Option<&TriangleSet> {
        match &*self.0 {
            Stored::Mesh(mesh) => mesh.tree(),
            Stored::Deformable(mesh) => Some(&mesh.set),
            _ => None,
        }
    }

    /// Whether it has many primitives under a tree.
    #[inline(always)]
    pub(crate) fn is_set(&self) -> bool {
        !matches!(*self.0, Stored::Analytic(_) | Stored::Implicit(_))
    }

    /// The same for all clones, and for no other geometry.
    #[inline(always)]
    pub(crate) fn address(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    /// Moves the vertices of a deformable mesh. Clones stay as they are.
    pub(crate) fn refit(&mut self, positions: &[[f32; 3]]) {
        if let (Stored::Deformable(mesh), 2..) = (&*self.0, Arc::strong_count(&self.0)) {
            *self = Self::of(Stored::Deformable(mesh.clone()));
        }
        if let Some(Stored::Deformable(mesh)) = Arc::get_mut(&mut self.0) {
            mesh.refit(positions);
        }
    }

    /// A geometry that only holds a place.
    pub(crate) fn nothing() -> Self {
        Self::of_mesh(Mesh::default())
    }

    fn of(stored: Stored) -> Self {
        Self(Arc::new(stored))
    }

    fn of_mesh(mesh: Mesh) -> Self {
        Self::of(Stored::Mesh(Box::new(mesh)))
    }

    fn analytic(
        valid: Option<Analytic>,
        shape: &'static str,
        needs: &'static str,
    ) -> Result<Self, Error> {
        valid.map(Stored::Analytic).map(Self::of).ok_or(Error::InvalidShape { shape, needs })
    }
}

impl fmt::Debug for Geometry {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Geometry");
        fields.field("kind", &self.kind()).field("primitives", &self.primitives()).finish()
    }
}
