//! The nearest point of a primitive, in `f64` and with the same bits on every back end.

use glam::{DAffine3, DMat3, DVec3};
use octaray_math::{Doubles, Truths};

use crate::triangle::triple::{Triple, cross, dot, minus};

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

    /// The nearest on some parallelograms, each a corner and two sides, which a transform places.
    pub(crate) fn on_faces(faces: &[[DVec3; 3]], transform: &DAffine3, point: DVec3) -> Self {
        let halves = |&[corner, u, v]: &[DVec3; 3]| {
            let [a, b, c, d] = [corner, corner + u, corner + u + v, corner + v]
                .map(|corner| transform.transform_point3(corner));
            let feet = Feet::new(&[([a, b, c], point), ([a, c, d], point)]);
            [feet.lane(0), feet.lane(1)]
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

/// The feet of `N` points, each on its own triangle.
pub struct Feet<const N: usize> {
    position: Triple<N>,
    place: Place<N>,
}

impl<const N: usize> Feet<N> {
    /// Triangles that share a corner or an edge give the same distance for a foot there.
    #[inline(always)]
    pub fn new(asked: &[([DVec3; 3], DVec3); N]) -> Self {
        let (zero, one) = (Doubles::splat(0.0), Doubles::splat(1.0));
        let mut given = [[zero; 3]; 4];
        for (lane, &([a, b, c], point)) in asked.iter().enumerate() {
            for (columns, vector) in given.iter_mut().zip([a, b, c, point]) {
                [columns[0].0[lane], columns[1].0[lane], columns[2].0[lane]] = vector.to_array();
            }
        }
        let [first, second, third, point] = given;
        let (a, b, c) = (minus(first, point), minus(second, point), minus(third, point));
        let (ab, bc, ca) = (Edge::new(a, b), Edge::new(b, c), Edge::new(c, a));
        let mut place = Place { square: ab.gap, weights: [ab.share, zero] };
        for other in [
            Place { square: bc.gap, weights: [one - bc.share, bc.share] },
            Place { square: ca.gap, weights: [zero, one - ca.share] },
        ] {
            place = other.or(other.square.lt(place.square), place);
        }

        let normal = cross(ca.step, ab.step);
        let (square, height) = (dot(normal, normal), dot(normal, a));
        let [w, u, v] = [dot(normal, bc.moment), dot(normal, ca.moment), dot(normal, ab.moment)];
        // The normal of a thinner sliver is noise, and its edges are as good as its face.
        let has_face = square.gt(ab.square * ca.square * Doubles::splat(f64::EPSILON / 16.0));
        let scale = one / square;
        let face = Place { square: height * scale * height, weights: [u * scale, v * scale] };
        place = face.or(has_face & u.gt(zero) & v.gt(zero) & w.gt(zero), place);

        let ([u, v], sides) = (place.weights, [minus(second, first), minus(third, first)]);
        Self { position: plus(first, plus(times(sides[0], u), times(sides[1], v))), place }
    }

    /// One of them.
    #[inline(always)]
    pub fn lane(&self, lane: usize) -> Foot {
        let ([x, y, z], Place { square, weights: [u, v] }) = (&self.position, &self.place);
        let position = DVec3::new(x.0[lane], y.0[lane], z.0[lane]);
        Foot { position, square: square.0[lane], weights: [u.0[lane], v.0[lane]] }
    }
}

/// A point of each triangle, with the square of its distance.
#[derive(Clone, Copy)]
struct Place<const N: usize> {
    square: Doubles<N>,
    weights: [Doubles<N>; 2],
}

impl<const N: usize> Place<N> {
    /// These where `wanted` is true, and the others elsewhere.
    #[inline(always)]
    fn or(self, wanted: Truths<N>, others: Self) -> Self {
        let ([u, v], [other_u, other_v]) = (self.weights, others.weights);
        Self {
            square: wanted.select(self.square, others.square),
            weights: [wanted.select(u, other_u), wanted.select(v, other_v)],
        }
    }
}

/// An edge as seen from zero. Swapping its ends changes only signs, and not its `gap`.
struct Edge<const N: usize> {
    step: Triple<N>,
    square: Doubles<N>,
    /// The cross product of its ends.
    moment: Triple<N>,
    /// The square of the distance to its nearest point, and how far along that is.
    gap: Doubles<N>,
    share: Doubles<N>,
}

impl<const N: usize> Edge<N> {
    #[inline(always)]
    fn new(from: Triple<N>, to: Triple<N>) -> Self {
        let (zero, one) = (Doubles::splat(0.0), Doubles::splat(1.0));
        let step = minus(to, from);
        let middle = times(plus(from, to), Doubles::splat(0.5));
        let (moment, square, start) = (cross(middle, step), dot(step, step), dot(from, step));
        let (is_before, is_after, scale) = (zero.le(start), dot(to, step).le(zero), one / square);
        let between = dot(moment, moment) * scale;
        Self {
            step,
            square,
            moment,
            gap: is_before.select(dot(from, from), is_after.select(dot(to, to), between)),
            share: is_before.select(zero, is_after.select(one, -start * scale)),
        }
    }
}

#[inline(always)]
fn times<const N: usize>([x, y, z]: Triple<N>, factor: Doubles<N>) -> Triple<N> {
    [x * factor, y * factor, z * factor]
}

#[inline(always)]
fn plus<const N: usize>(a: Triple<N>, b: Triple<N>) -> Triple<N> {
    [a[0] + b[0], a[1] + b[1], a[2] + b[2]]
}
