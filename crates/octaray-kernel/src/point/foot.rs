//! The nearest point of a primitive, in `f64` and with the same bits on every back end.

use std::hint::select_unpredictable;

use glam::{DAffine3, DMat3, DVec3};

/// The nearest point of a primitive.
#[derive(Clone, Copy, Debug)]
pub struct Foot {
    /// Where it is.
    pub position: DVec3,
    /// The square of its distance.
    pub square: f64,
    /// The weights of a triangle's second and third corner. Zero for other shapes.
    pub weights: [f64; 2],
}

impl Foot {
    /// One that any other is nearer than.
    pub const NONE: Self = Self { position: DVec3::NAN, square: f64::INFINITY, weights: [0.0; 2] };

    /// That of a point on a shape that is no triangle.
    pub(crate) fn at(position: DVec3, point: DVec3) -> Self {
        Self { position, square: position.distance_squared(point), ..Self::NONE }
    }

    /// That of a point on a triangle. Triangles that share a corner or an edge give the same distance
    /// for a foot there.
    ///
    /// It has no branches, so that a loop over many runs in lanes.
    #[inline(always)]
    pub fn on_triangle([first, second, third]: [DVec3; 3], point: DVec3) -> Self {
        let (a, b, c) = (first - point, second - point, third - point);
        let (ab, bc, ca) = (Edge::new(a, b), Edge::new(b, c), Edge::new(c, a));
        // The square of the distance, and the two weights.
        let choose = |is_wanted: bool, wanted: [f64; 3], other: [f64; 3]| {
            let pick = |index: usize| select_unpredictable(is_wanted, wanted[index], other[index]);
            [pick(0), pick(1), pick(2)]
        };
        let best =
            choose(bc.gap < ab.gap, [bc.gap, 1.0 - bc.share, bc.share], [ab.gap, ab.share, 0.0]);
        let best = choose(ca.gap < best[0], [ca.gap, 0.0, 1.0 - ca.share], best);

        let normal = ca.step.cross(ab.step);
        let (area, height) = (normal.length_squared(), normal.dot(a));
        let [w, u, v] = [normal.dot(bc.moment), normal.dot(ca.moment), normal.dot(ab.moment)];
        // The normal of a thinner sliver is noise, and its edges are as good as its face.
        let has_face = area > ab.square * ca.square * (f64::EPSILON / 16.0);
        let (is_over, scale) = (has_face & (u > 0.0) & (v > 0.0) & (w > 0.0), 1.0 / area);
        let [square, u, v] = choose(is_over, [height * scale * height, u * scale, v * scale], best);
        Self {
            position: first + ((second - first) * u + (third - first) * v),
            square,
            weights: [u, v],
        }
    }

    /// The nearest on some parallelograms, each a corner and two sides, which a transform places.
    pub(crate) fn on_faces(faces: &[[DVec3; 3]], transform: &DAffine3, point: DVec3) -> Self {
        let halves = |&[corner, u, v]: &[DVec3; 3]| {
            let [a, b, c, d] = [corner, corner + u, corner + u + v, corner + v]
                .map(|corner| transform.transform_point3(corner));
            [[a, b, c], [a, c, d]].map(|corners| Self::on_triangle(corners, point))
        };
        let nearer = |a: Self, b: Self| if b.square < a.square { b } else { a };
        Self { weights: [0.0; 2], ..faces.iter().flat_map(halves).fold(Self::NONE, nearer) }
    }
}

/// A shape whose nearest point has a closed formula.
pub trait Nearest {
    /// The foot of a point on the shape as a transform places it. For a round shape, that has to be a
    /// [`similarity`].
    fn foot(&self, transform: &DAffine3, point: DVec3) -> Foot;
}

/// The factor by which a map scales all lengths, if it does so to within a relative tolerance.
pub fn similarity(matrix: DMat3, tolerance: f64) -> Option<f64> {
    let gram = matrix.transpose() * matrix;
    let square = gram.diagonal().element_sum() / 3.0;
    gram.abs_diff_eq(DMat3::IDENTITY * square, 2.0 * tolerance * square).then(|| square.sqrt())
}

/// An edge as seen from zero. Swapping its ends changes only signs, and not its `gap`.
struct Edge {
    step: DVec3,
    square: f64,
    /// The cross product of its ends.
    moment: DVec3,
    /// The square of the distance to its nearest point, and how far along that is.
    gap: f64,
    share: f64,
}

impl Edge {
    #[inline(always)]
    fn new(from: DVec3, to: DVec3) -> Self {
        let step = to - from;
        let (moment, square) = (((from + to) * 0.5).cross(step), step.length_squared());
        let (start, end, scale) = (from.dot(step), to.dot(step), 1.0 / square);
        let by_place = |before: f64, between: f64, after: f64| {
            select_unpredictable(
                start >= 0.0,
                before,
                select_unpredictable(end <= 0.0, after, between),
            )
        };
        let gap =
            by_place(from.length_squared(), moment.length_squared() * scale, to.length_squared());
        Self { step, square, moment, gap, share: by_place(0.0, -start * scale, 1.0) }
    }
}
