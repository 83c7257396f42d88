//! Sets of triangles.
//!
//! A place of the tree holds two triangles with an edge in common, in neighbouring lanes. Each lane
//! stores its triangle's apex and one end of that edge, and finds the other end next door. The rows are
//! the x of the apexes, the x of the ends, the same for y and z, and the labels.

use glam::{Vec3, Vec3A};
use octaray_bvh::{Splits, wave};
use octaray_kernel::Label;
use octaray_kernel::triangle::{self, Filtered, Shear, Triangles};
use octaray_math::{Aabb, Lanes, Rays, Vector};

use super::block::label;
use super::boxed::Boxed;
use super::indexed::View;
use super::pairs::{Flawed, Pair, Pairs, Rule};
use super::set::Builder;
use super::stats::Flaw;
use super::{Block, Lookup, Occluders, Primitive, Rows, Set, Single, Words, leaves};
use crate::{Error, Quality};

pub(crate) type TriangleSet = Set<Triangle>;

/// Three corners and a label.
#[derive(Clone)]
pub(crate) struct Triangle;

/// The apexes (0) or the ends (1) from a lane on.
#[inline(always)]
fn points<F: Lanes>(block: Block<'_>, kind: usize, first: usize) -> Vector<F> {
    Vector::new(block.row(kind, first), block.row(2 + kind, first), block.row(4 + kind, first))
}

#[inline(always)]
fn words<F: Lanes>(Triangles { a, b, c, label }: Triangles<F>) -> Words<F> {
    [a.x, a.y, a.z, b.x, b.y, b.z, c.x, c.y, c.z, label]
}

impl Primitive for Triangle {
    const ROWS: usize = 7;
    const SHARERS: usize = 2;
    const SLACK: f32 = 0.0;
    const TRIANGLE: bool = true;

    #[inline(always)]
    fn stored<F: Lanes>(block: Block<'_>, first: usize) -> Words<F> {
        let (a, b) = (points(block, 0, first), points::<F>(block, 1, first));
        let c = if F::WIDTH > 1 { b.swap_neighbours() } else { points(block, 1, first ^ 1) };
        words(Triangles { a, b, c, label: block.row(6, first) })
    }

    #[inline(always)]
    fn arranged<F: Lanes>(stored: Words<F>) -> Words<F> {
        words(Self::lanes(&stored).turned())
    }

    #[inline(always)]
    fn precompute<F: Lanes>(rays: &Rays<F>) -> [F; wave::WORDS] {
        Shear::new(rays).to_words()
    }

    #[inline(always)]
    fn screen<F: Lanes>(
        shear: [f32; wave::WORDS],
        depths: [F; 2],
        block: Block<'_>,
        first: usize,
    ) -> u32 {
        let (axes, shear) = (Shear::<f32>::splat(shear).axes(), Shear::<F>::splat(shear));
        let a = shear.apply(block.rows(axes, false, first));
        let b = shear.apply(block.rows(axes, true, first));
        let c = if F::WIDTH > 1 {
            b.swap_neighbours()
        } else {
            shear.apply(block.rows(axes, true, first ^ 1))
        };
        triangle::screen([a, b, c], depths)
    }

    #[inline(always)]
    fn test<F: Lanes>(
        rays: &Rays<F>,
        rows: &impl Rows<F>,
        active: u32,
        cull_back_faces: bool,
    ) -> Option<Filtered<F>> {
        triangle::filter(rays, &Self::lanes(rows), active, cull_back_faces)
    }
}

impl Triangle {
    #[inline(always)]
    pub fn lanes<F: Lanes>(rows: &impl Rows<F>) -> Triangles<F> {
        Triangles { a: rows.vector(0), b: rows.vector(3), c: rows.vector(6), label: rows.labels() }
    }

    /// The corners that some words hold, in their order.
    #[inline(always)]
    pub fn corners(words: &Words<f32>) -> [Vec3; 3] {
        [words.vector(0).lane(0), words.vector(3).lane(0), words.vector(6).lane(0)]
    }

    /// The corners of a stored triangle in the order given, unless nothing can hit it.
    #[inline(always)]
    pub fn given(single: Single<'_>) -> Option<[Vec3; 3]> {
        let words = single.words::<Self>();
        Label::present(words.labels()).then(|| label(&words).restore_stored(Self::corners(&words)))
    }
}

impl TriangleSet {
    /// Also returns the [collinear](Flawed::collinear) triangles.
    pub(super) fn new(mesh: View<'_>, quality: Quality) -> Result<(Self, Vec<u32>), Error> {
        let rule = if quality == Quality::Fast { Rule::Hasty } else { Rule::Static };
        let builder = match quality {
            Quality::Fast => Builder::Morton,
            Quality::Standard => Builder::SurfaceArea(Splits::Large(&mesh)),
            Quality::High => Builder::SurfaceArea(Splits::Spatial(&mesh)),
        };
        let (pairs, Flawed { left_out, collinear }) = Pairs::find(mesh, rule)?;
        let boxed = Boxed::new(pairs, mesh, builder, pair_bounds)?;
        let occluders = match quality {
            Quality::Fast => None,
            _ => Occluders::choose(mesh, &boxed)?.map(Box::new),
        };
        let mut set = Self::of_pairs(mesh, boxed, builder);
        set.stats = set.stats.over(set.primitives, left_out);
        set.stats.bytes += occluders.as_ref().map_or(0, |few| few.bytes());
        set.occluders = occluders;
        Ok((set, collinear))
    }

    /// A set of the library's own, with each triangle in one leaf. They take the corners in turn.
    pub fn of_corners(corners: &[[Vec3; 3]]) -> Result<Self, Error> {
        Error::check_count("triangles", corners.len())?;
        let mesh = View::of_corners(bytemuck::cast_slice(corners));
        let (pairs, Flawed { left_out, .. }) = Pairs::find(mesh, Rule::Static)?;
        let builder = Builder::SurfaceArea(Splits::Never);
        let mut set = Self::of_pairs(mesh, Boxed::new(pairs, mesh, builder, pair_bounds)?, builder);
        set.stats = set.stats.over(set.primitives, left_out);
        Ok(set)
    }

    pub(super) fn of_pairs(mesh: View<'_>, boxed: Boxed, builder: Builder<'_>) -> Self {
        Self::build(mesh.count, (boxed.references, boxed.count), builder, &|leaves, ids, blocks| {
            let at = |place: usize| Pair::of_id(ids[place - leaves[0].first()]).indexed(mesh);
            leaves::write(mesh.positions, at, leaves, blocks).triangles
        })
    }
}

impl Lookup<'_, Triangle> {
    /// A triangle's corners, unless it was left out.
    #[inline]
    pub fn corners(&self, primitive: u32) -> Option<[Vec3; 3]> {
        Triangle::given(self.get(primitive)?.single::<Triangle>())
    }
}

/// The box around the corners of a pair.
#[inline(always)]
pub(super) fn pair_bounds([a, b, c, d]: [Vec3A; 4]) -> Aabb {
    Aabb { min: a.min(b).min(c.min(d)).into(), max: a.max(b).max(c.max(d)).into() }
}

/// Why nothing can hit a triangle.
#[inline(always)]
pub(super) fn flaw(corners @ [a, b, c]: [Vec3; 3]) -> Option<Flaw> {
    let (first, second, third) = (Vector::splat(a), Vector::splat(b), Vector::splat(c));
    if (Triangles { a: first, b: second, c: third, label: 0.0 }).surely_have_area() {
        None
    } else if !(a.is_finite() && b.is_finite() && c.is_finite()) {
        Some(Flaw::NotFinite)
    } else {
        (!triangle::has_area(corners)).then_some(Flaw::NoArea)
    }
}
