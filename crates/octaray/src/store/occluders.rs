//! The few triangles of a mesh that are most likely to block a ray.

use glam::{Mat3, Vec3, Vec3Swizzles};
use octaray_bvh::{Splits, parallel_map};

use super::pairs::Paired;
use super::set::Builder;
use super::triangles::pair_bounds;
use super::{CHUNK, Primitive, Triangle, TriangleSet, Words};
use crate::Aabb;

/// The most pairs in the tree. The mesh has at least `LEAST_RATIO` times as many, or its own tree is
/// about as quick.
const MOST_PAIRS: usize = 1024;
const LEAST_RATIO: usize = 16;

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
    pub(super) fn choose(paired: &Paired<'_>, bounds: &Aabb) -> Option<Self> {
        // Areas are shares of that of the box.
        let scale = bounds.size().max_element().recip();
        let size = bounds.size() * scale;
        let sides = 4.0 * size.dot(size.yzx());
        let area = |[a, b, c]: [Vec3; 3]| ((b - a) * scale).cross((c - a) * scale).length() / sides;
        let large = |start: usize| {
            let areas = (start..paired.pairs.len().min(start + CHUNK)).map(|pair| {
                let [a, b, c, d] = paired.corners(pair);
                (area([a, b, c]) + area([d, c, b]), pair)
            });
            Vec::from_iter(areas.filter(|&(area, _)| area > 1.0 / (16 * MOST_PAIRS) as f32))
        };
        let mut large = parallel_map((0..paired.pairs.len()).step_by(CHUNK), large).concat();
        large.sort_by(|a, b| b.0.total_cmp(&a.0));
        large.truncate(MOST_PAIRS.min(paired.pairs.len() / LEAST_RATIO));
        if large.iter().map(|(area, _)| area).sum::<f32>() < 0.25 {
            return None;
        }
        let pairs = large.iter().map(|&(_, pair)| paired.pairs[pair]).collect();
        let few = Paired { mesh: paired.mesh, pairs };
        let (set, _) =
            TriangleSet::of_pairs(&few, Builder::SurfaceArea(Splits::Never), pair_bounds);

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
        Some(Self { set, walls })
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
