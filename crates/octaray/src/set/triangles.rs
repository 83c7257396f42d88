//! Triangle meshes.

use glam::{DVec3, Vec3};
use octaray_bvh::{Clip, Leaf, Settings, Splits, parallel_map};
use octaray_kernel::Label;
use octaray_kernel::triangle::{self, Crossing, Filtered, Triangles};
use octaray_math::{Aabb, Lanes, Ray, Rays};

use super::{Block, CHUNK, Flaw, Primitive, Rows, Set, label};
use crate::{Error, Quality};

pub(crate) type Mesh = Set<Triangle>;

/// Three corners and a label.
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
        triangle::filter(rays, &Mesh::lanes(rows), active, cull_back_faces)
    }

    #[inline(always)]
    fn settle(ray: &Ray, rows: &impl Rows<f32>, cull_back_faces: bool) -> Option<Crossing> {
        triangle::settle(ray, corners(rows), cull_back_faces)
    }
}

/// The corners of a stored triangle, in the order given.
#[inline(always)]
fn corners(rows: &impl Rows<f32>) -> [Vec3; 3] {
    let Triangles { a, b, c, .. } = Mesh::lanes(rows);
    label::<Triangle>(rows).restore([a.lane(0), b.lane(0), c.lane(0)])
}

impl Mesh {
    pub fn new(
        positions: &[[f32; 3]],
        triangles: &[[u32; 3]],
        quality: Quality,
    ) -> Result<Self, Error> {
        Error::check_count("triangles", triangles.len())?;
        let vertices = positions.len();
        let highest = |&[a, b, c]: &[u32; 3]| a.max(b).max(c);
        let wrong = |corners: &[u32; 3]| highest(corners) as usize >= vertices;
        if parallel_map(triangles.chunks(CHUNK), |chunk| chunk.iter().any(wrong)).contains(&true) {
            let triangle = triangles.iter().take_while(|corners| !wrong(corners)).count();
            let index = highest(&triangles[triangle]);
            return Err(Error::IndexOutOfRange { triangle, index, vertices });
        }

        let source = Source { positions, triangles };
        let splits = match quality {
            Quality::Standard => Splits::Large(&source),
            Quality::High => Splits::Spatial(&source),
        };
        let bounds = |primitive| {
            let [a, b, c] = source.corners(primitive);
            if !(a.is_finite() && b.is_finite() && c.is_finite()) {
                return Err(Flaw::NotFinite);
            }
            let bounds = Aabb { min: a.min(b).min(c), max: a.max(b).max(c) };
            if triangle::has_area([a, b, c]) { Ok(bounds) } else { Err(Flaw::NoArea) }
        };
        let store = |id| {
            let (label, [a, b, c]) = Label::turn(id, source.corners(id as usize));
            [a.x, a.y, a.z, b.x, b.y, b.z, c.x, c.y, c.z, f32::from_bits(label.0)]
        };
        let settings = Settings { leaf_size: Leaf::CAPACITY, slack: 0.0, splits };
        Ok(Self::build(triangles.len(), settings, bounds, store))
    }

    /// A triangle's corners, unless it was left out.
    pub fn triangle(&self, primitive: u32) -> Option<[Vec3; 3]> {
        self.stored(primitive).map(|rows| corners(&rows))
    }

    #[inline(always)]
    pub fn lanes<F: Lanes>(rows: &impl Rows<F>) -> Triangles<F> {
        Triangles { a: rows.vector(0), b: rows.vector(3), c: rows.vector(6), label: rows.row(9) }
    }
}

struct Source<'a> {
    positions: &'a [[f32; 3]],
    triangles: &'a [[u32; 3]],
}

impl Source<'_> {
    #[inline(always)]
    fn corners(&self, primitive: usize) -> [Vec3; 3] {
        let [a, b, c] = self.triangles[primitive];
        let corner = |index: u32| Vec3::from(self.positions[index as usize]);
        [corner(a), corner(b), corner(c)]
    }
}

impl Clip for Source<'_> {
    fn clip(&self, id: u32, axis: usize, position: f32) -> [Aabb; 2] {
        let [a, b, c] = self.corners(id as usize);
        let mut parts = [Aabb::EMPTY; 2];
        for (start, end) in [(a, b), (b, c), (c, a)] {
            let (from, to) = (start[axis], end[axis]);
            if from <= position {
                parts[0] = parts[0].include(start);
            }
            if from >= position {
                parts[1] = parts[1].include(start);
            }
            if from.min(to) < position && position < from.max(to) {
                let (start, end) = (DVec3::from(start), DVec3::from(end));
                let share = (f64::from(position) - start[axis]) / (end[axis] - start[axis]);
                let point = start + share * (end - start);
                // Enough for the rounding above and for that to f32: the parts must not shrink.
                let error = 1e-15 * (start.abs() + end.abs()) + 1.2e-7 * point.abs() + 1e-44;
                let (mut min, mut max) = ((point - error).as_vec3(), (point + error).as_vec3());
                (min[axis], max[axis]) = (position, position);
                parts = parts.map(|part| part.union(Aabb { min, max }));
            }
        }
        parts
    }
}
