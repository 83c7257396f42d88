//! The few triangles of a mesh that are most likely to block a ray.

use glam::{Mat3, Vec3, Vec3Swizzles};
use octaray_bvh::{Reference, Splits, parallel_map};

use super::boxed::Boxed;
use super::indexed::View;
use super::pairs::{Pair, Pairs};
use super::set::Builder;
use super::triangles::pair_bounds;
use super::{CHUNK, Primitive, Triangle, TriangleSet, Words};
use crate::Error;

/// The most pairs in the tree. The mesh has at least `LEAST_RATIO` times as many, or its own tree is
/// about as quick.
const MOST_PAIRS: usize = 1024;
const LEAST_RATIO: usize = 16;

/// The least area of a pair there, as a share of that of the mesh's box.
const LEAST_AREA: f32 = 1.0 / (16 * MOST_PAIRS) as f32;

/// The most walls.
pub(crate) const WALLS: usize = 64;

/// The largest triangles of a mesh, where they cover much of its box.
#[derive(Clone)]
pub(crate) struct Occluders {
    pub set: TriangleSet,
    /// The very largest, if they alone cover most of it.
    pub walls: Vec<Wall>,
}

/// A triangle, with a quick and rough way to tell whether a ray meets it.
#[derive(Clone)]
pub(crate) struct Wall {
    /// The rows of the map from a point to its `u`, its `v` and its height above the plane.
    pub rows: [(Vec3, f32); 3],
    /// It is ready for its test.
    pub words: Words<f32>,
}

impl Occluders {
    pub(super) fn choose(mesh: View<'_>, all: &Boxed) -> Result<Option<Self>, Error> {
        // Areas are shares of that of the box.
        let scale = all.bounds.size().max_element().recip();
        let size = all.bounds.size() * scale;
        let sides = 4.0 * size.dot(size.yzx());
        let area = |[a, b, c]: [Vec3; 3]| ((b - a) * scale).cross((c - a) * scale).length() / sides;
        // No triangle has more than the area of a side of a cube around it. A pair has two, and
        // `area` doubles each.
        let may_be_large =
            |length: f32| 4.0 * (length * scale) * (length * scale) > LEAST_AREA * sides;
        if !may_be_large(all.longest) {
            return Ok(None);
        }
        let large = |references: &[Reference]| {
            let long =
                references.iter().filter(|own| may_be_large(own.bounds().size().max_element()));
            let areas = long.map(|reference| {
                let pair = Pair::of_id(reference.id());
                let [a, b, c, d] = pair.corners(mesh).map(Vec3::from);
                (area([a, b, c]) + area([d, c, b]), pair)
            });
            Vec::from_iter(areas.filter(|&(area, _)| area > LEAST_AREA))
        };
        let mut large = parallel_map(all.references[..all.count].chunks(CHUNK), large).concat();
        large.sort_by(|a, b| b.0.total_cmp(&a.0));
        large.truncate(MOST_PAIRS.min(all.count / LEAST_RATIO));
        if large.iter().map(|(area, _)| area).sum::<f32>() < 0.25 {
            return Ok(None);
        }
        let few = Pairs(vec![large.iter().map(|&(_, pair)| pair).collect()]);
        let builder = Builder::SurfaceArea(Splits::Never);
        let set =
            TriangleSet::of_pairs(mesh, Boxed::new(few, mesh, builder, pair_bounds)?, builder);

        let singles = set.tree.leaves().flat_map(|leaf| set.leaf(leaf));
        let mut walls = Vec::from_iter(
            singles.filter_map(|single| Some((area(Triangle::given(single)?), single))),
        );
        walls.sort_by(|a, b| b.0.total_cmp(&a.0));
        walls.truncate(WALLS);
        if walls.iter().map(|(area, _)| area).sum::<f32>() < 0.5 {
            walls.clear();
        }
        let walls = walls.iter().map(|(_, single)| Wall::new(single.words::<Triangle>())).collect();
        Ok(Some(Self { set, walls }))
    }

    pub fn bytes(&self) -> usize {
        self.set.stats.bytes + size_of_val(&*self.walls)
    }
}

impl Wall {
    fn new(stored: Words<f32>) -> Self {
        let [a, b, c] = Triangle::corners(&stored);
        let normal = (b - a).cross(c - a).normalize_or_zero();
        let map = Mat3::from_cols(b - a, c - a, normal).inverse();
        let rows = [0, 1, 2].map(|row| (map.row(row), -map.row(row).dot(a)));
        Self { rows, words: Triangle::arranged(stored) }
    }
}
