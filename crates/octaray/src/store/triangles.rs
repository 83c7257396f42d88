//! Sets of triangles.

use glam::Vec3;
use octaray_bvh::{Leaf, Settings, Splits};
use octaray_kernel::triangle::{self, Filtered, Triangles};
use octaray_math::{Aabb, Lanes, Rays, Vector};

use super::indexed::View;
use super::set::Builder;
use super::stats::Flaw;
use super::{Block, Lookup, Primitive, Rows, Set, leaves};
use crate::Quality;

pub(crate) type TriangleSet = Set<Triangle>;

/// Three corners and a label.
#[derive(Clone)]
pub(crate) struct Triangle;

impl Primitive for Triangle {
    const WORDS: usize = 10;
    const TRIANGLE: bool = true;

    #[inline(always)]
    fn precompute<F: Lanes>(rays: &Rays<F>) -> [F; 8] {
        triangle::shear(rays)
    }

    #[inline(always)]
    fn screen<F: Lanes>(shear: &[f32; 8], block: Block<'_>) -> u32 {
        let axes = triangle::shear_axes(shear);
        triangle::screen::<F>(
            shear,
            [block.turned(0, axes), block.turned(3, axes), block.turned(6, axes)],
        )
    }

    #[inline(always)]
    fn test<F: Lanes>(
        rays: &Rays<F>,
        rows: &impl Rows<F>,
        active: u32,
        cull_back_faces: bool,
    ) -> Option<Filtered<F>> {
        triangle::filter(rays, &TriangleSet::lanes(rows), active, cull_back_faces)
    }
}

impl TriangleSet {
    pub(super) fn new(mesh: View<'_>, quality: Quality) -> Self {
        let builder = match quality {
            Quality::Fast => Builder::Morton,
            Quality::Standard => with_splits(Splits::Large(&mesh)),
            Quality::High => with_splits(Splits::Spatial(&mesh)),
        };
        Self::with_boxes(mesh, builder, |primitive| bounds(mesh.corners(primitive)))
    }

    pub(super) fn with_boxes(
        mesh: View<'_>,
        builder: Builder<'_>,
        bounds: impl Fn(usize) -> Result<Aabb, Flaw> + Sync,
    ) -> Self {
        Self::build(mesh.triangles.len(), builder, bounds, |leaves, numbers, blocks| {
            let at = |place: usize| (numbers[place], mesh.triangles[numbers[place] as usize]);
            leaves::write(mesh.positions, at, leaves, blocks);
        })
    }

    /// The corners of a stored triangle, in the order given. The first two are equal if it only
    /// holds the place of a flawed one.
    #[inline(always)]
    pub fn corners(rows: &impl Rows<f32>) -> [Vec3; 3] {
        let Triangles { a, b, c, .. } = Self::lanes(rows);
        Self::label(rows).restore([a.lane(0), b.lane(0), c.lane(0)])
    }

    #[inline(always)]
    pub fn lanes<F: Lanes>(rows: &impl Rows<F>) -> Triangles<F> {
        Triangles { a: rows.vector(0), b: rows.vector(3), c: rows.vector(6), label: rows.row(9) }
    }
}

impl Lookup<'_, Triangle> {
    /// A triangle's corners, unless it was left out.
    #[inline]
    pub fn corners(&self, primitive: u32) -> Option<[Vec3; 3]> {
        let corners = TriangleSet::corners(&self.get(primitive)?);
        (corners[0] != corners[1]).then_some(corners)
    }
}

pub(super) fn with_splits(splits: Splits<'_>) -> Builder<'_> {
    Builder::SurfaceArea(Settings { leaf_size: Leaf::CAPACITY, slack: 0.0, splits })
}

/// The box around a triangle that can be hit.
#[inline(always)]
pub(super) fn bounds(corners @ [a, b, c]: [Vec3; 3]) -> Result<Aabb, Flaw> {
    let (first, second, third) = (Vector::splat(a), Vector::splat(b), Vector::splat(c));
    if !(Triangles { a: first, b: second, c: third, label: 0.0 }).surely_have_area() {
        if !(a.is_finite() && b.is_finite() && c.is_finite()) {
            return Err(Flaw::NotFinite);
        }
        if !triangle::has_area(corners) {
            return Err(Flaw::NoArea);
        }
    }
    Ok(Aabb { min: a.min(b).min(c), max: a.max(b).max(c) })
}
