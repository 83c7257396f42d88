//! What is asked of points: the nearest surface, and whether they are inside.

mod calls;
mod crossings;
mod gauge;
mod inside;
mod measured;
mod nearest;
mod search;
mod sheets;
mod survey;

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
pub(crate) use survey::Surveys;

use crate::{Error, Isa, Query, Scene};

/// The point of a scene's surfaces that is nearest to another.
///
/// It is a plain record of 32 bytes, which C and NumPy can read in place.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Nearest {
    /// How far away it is.
    pub distance: f32,
    /// Where it is.
    pub position: Vec3,
    /// The weight of a triangle's second vertex. Zero for other shapes.
    pub u: f32,
    /// The same for its third.
    pub v: f32,
    /// The object's place in the scene.
    pub object: u32,
    /// The triangle's place in its mesh, or the sphere's in its set. Zero for other shapes.
    pub primitive: u32,
}

impl Nearest {
    /// The record of a point that has nothing within reach.
    pub const NONE: Self = Self {
        distance: f32::INFINITY,
        position: Vec3::NAN,
        u: 0.0,
        v: 0.0,
        object: u32::MAX,
        primitive: u32::MAX,
    };

    /// The record, unless it is that of [none](Self::NONE).
    #[inline(always)]
    pub fn found(self) -> Option<Self> {
        (self.object != Self::NONE.object).then_some(self)
    }

    /// The distance, negative if the point is inside. On a surface it is zero, without a sign.
    #[inline(always)]
    pub fn signed(&self, is_inside: bool) -> f32 {
        self.distance * (1.0 - 2.0 * f32::from(is_inside)) + 0.0
    }
}

/// A [`Scene`] with options for asking it about points.
///
/// Every instruction set, thread count and [`Quality`](crate::Quality) gives the same bits. A point
/// that is not finite is near nothing and inside nothing.
///
/// The first inside test or winding number looks for the holes of the scene's meshes, on the current
/// rayon pool. That takes a fraction of the time of their build, unless they are mostly loose triangles.
///
/// # Errors
/// A query fails with [`Error::Unsupported`] if it sees one of these objects:
///
/// | query | has no answer for |
/// | --- | --- |
/// | distances | an implicit surface; spheres or a disk under a stretch or a shear |
/// | inside tests and winding numbers | a disk; an open mesh under a stretch or a shear, unless it is merged |
///
/// It also fails if a slice has another length than the points, or memory is short.
///
/// ```
/// use octaray::glam::Vec3;
/// use octaray::{Geometry, Scene};
///
/// let scene = Scene::new([Geometry::cuboid([0.0; 3], [4.0; 3])?])?;
/// let (points, mut distances) = ([Vec3::ONE, Vec3::new(1.0, 1.0, 6.0), Vec3::splat(9.0)], [0.0; 3]);
/// scene.point_query().within(3.0).write_signed_distances(&points, &mut distances)?;
/// assert_eq!(distances, [-1.0, 2.0, f32::INFINITY]);
/// # Ok::<(), octaray::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct PointQuery<'a> {
    /// It has the scene, and shares out the work.
    query: Query<'a>,
    mask: u32,
    radius: f32,
}

impl PointQuery<'_> {
    /// Sees only the objects whose [mask](crate::Object::mask) shares a bit with this one.
    #[inline]
    pub fn mask(self, mask: u32) -> Self {
        Self { mask, ..self }
    }

    /// Finds no surface that is farther away than this, which is quicker for distant points. Their
    /// signed distances are infinite, with the right sign.
    #[inline]
    pub fn within(self, radius: f32) -> Self {
        Self { radius, ..self }
    }

    /// Sets the instruction set, which changes only the speed.
    #[inline]
    pub fn isa(self, isa: Isa) -> Self {
        Self { query: self.query.isa(isa), ..self }
    }

    /// Keeps batches on the calling thread, for callers that are parallel themselves.
    #[inline]
    pub fn sequential(self) -> Self {
        Self { query: self.query.sequential(), ..self }
    }
}

impl Scene {
    /// A query of points with default options. Its batches are several times as fast as single points.
    #[inline]
    pub fn point_query(&self) -> PointQuery<'_> {
        PointQuery { query: self.query(), mask: u32::MAX, radius: f32::INFINITY }
    }

    /// The nearest point of any surface. Ties go to the lowest object, then the lowest primitive.
    ///
    /// # Errors
    /// As for a [`PointQuery`].
    pub fn nearest(&self, point: impl Into<Vec3>) -> Result<Option<Nearest>, Error> {
        self.point_query().nearest(point)
    }

    /// Whether a point is inside, or on a surface.
    ///
    /// That is exact for closed meshes, whichever way their triangles face. Where meshes are open or
    /// overlap, it is whether the [winding number](Self::winding_number) is beyond 1/2 or -1/2.
    ///
    /// # Errors
    /// As for a [`PointQuery`].
    pub fn contains(&self, point: impl Into<Vec3>) -> Result<bool, Error> {
        self.point_query().contains(point)
    }

    /// The distance to the [nearest](Self::nearest) point, negative [inside](Self::contains).
    ///
    /// # Errors
    /// As for a [`PointQuery`].
    pub fn signed_distance(&self, point: impl Into<Vec3>) -> Result<f32, Error> {
        self.point_query().signed_distance(point)
    }

    /// How often the surfaces wrap around a point: 1 inside a solid, 0 outside, and a fraction near a
    /// hole. It is exact for closed meshes that face one way, and good to 0.01 for others, and NaN unless the point is finite.
    ///
    /// # Errors
    /// As for a [`PointQuery`].
    pub fn winding_number(&self, point: impl Into<Vec3>) -> Result<f32, Error> {
        self.point_query().winding_number(point)
    }
}

/// The places of the points that can be near or inside anything.
fn finite_places(points: &[Vec3]) -> Vec<usize> {
    let mut places = Vec::from_iter(0..points.len());
    if !points.iter().fold(true, |all, point| all & point.is_finite()) {
        places.retain(|&place| points[place].is_finite());
    }
    places
}
