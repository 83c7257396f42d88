//! What the tests of point queries share: ways to ask that must all agree, and references in `f64`.

use std::f64::consts::TAU;

use fastrand::Rng;
use octaray::glam::{Affine3A, DVec3, Vec3};
use octaray::{Error, Isa, Nearest, PointQuery};

use crate::meshes::{Triangle, point};

type Write<'a, T> = fn(&PointQuery<'a>, &[Vec3], &mut [T]) -> Result<(), Error>;

/// The answers, which are the same bits on every instruction set, on one thread, and one at a time.
#[track_caller]
fn ask<'a, T: bytemuck::NoUninit + bytemuck::Zeroable>(
    query: PointQuery<'a>,
    points: &[Vec3],
    write: Write<'a, T>,
) -> Vec<T> {
    let answer = |query: PointQuery<'a>, points: &[Vec3]| {
        let mut answers = vec![T::zeroed(); points.len()];
        write(&query, points, &mut answers).unwrap();
        answers
    };
    let bytes = |answers: &[T]| bytemuck::cast_slice::<T, u8>(answers).to_vec();
    let all = answer(query, points);
    assert!(bytes(&all) == bytes(&answer(query.isa(Isa::PORTABLE).sequential(), points)));
    for index in (0..points.len()).step_by(17) {
        assert_eq!(bytes(&all[index..=index]), bytes(&answer(query, &points[index..=index])));
    }
    all
}

pub fn nearest(query: PointQuery, points: &[Vec3]) -> Vec<Nearest> {
    ask(query, points, PointQuery::write_nearest)
}

pub fn contains(query: PointQuery, points: &[Vec3]) -> Vec<bool> {
    ask(query, points, PointQuery::write_contains)
}

pub fn signed_distances(query: PointQuery, points: &[Vec3]) -> Vec<f32> {
    ask(query, points, PointQuery::write_signed_distances)
}

pub fn winding_numbers(query: PointQuery, points: &[Vec3]) -> Vec<f32> {
    ask(query, points, PointQuery::write_winding_numbers)
}

/// Points at and around corners, edges and faces, level with corners, and all over the cube from -2 to 2.
pub fn aimed(triangles: &[Triangle], count: usize, random: &mut Rng) -> Vec<Vec3> {
    let one = |_| {
        let [a, b, c] = triangles[random.usize(..triangles.len())];
        let on = [a, a.midpoint(b), (a + b + c) / 3.0, a.lerp(c, random.f32())][random.usize(..4)];
        match random.u32(..6) {
            0 => on,
            1 => on + Vec3::AXES[random.usize(..3)] * (2.0 * random.f32() - 1.0),
            2 => on.map(|x| [x.next_up(), x.next_down(), x][random.usize(..3)]),
            3 => 2.0 * point(random),
            _ => on + point(random) * 0.1f32.powi(random.i32(1..6)),
        }
    };
    (0..count).map(one).collect()
}

/// The triangles under a transform, with the outside still outside.
pub fn moved(triangles: &[Triangle], transform: Affine3A) -> Vec<[DVec3; 3]> {
    let transform = transform.as_daffine3();
    let place = |&[a, b, c]: &Triangle| {
        let corners = if transform.matrix3.determinant() < 0.0 { [a, c, b] } else { [a, b, c] };
        corners.map(|corner| transform.transform_point3(corner.into()))
    };
    triangles.iter().map(place).collect()
}

/// The distance to a triangle: to its plane if the point is over it, or else to its nearest side.
pub fn distance([a, b, c]: [DVec3; 3], point: DVec3) -> f64 {
    let (normal, sides) = ((b - a).cross(c - a), [(a, b), (b, c), (c, a)]);
    if sides.iter().all(|&(from, to)| (to - from).cross(point - from).dot(normal) > 0.0) {
        return (point - a).dot(normal.normalize()).abs();
    }
    let to_side = |(from, to): (DVec3, DVec3)| {
        let share = (point - from).dot(to - from) / from.distance_squared(to);
        point.distance(from + (to - from) * share.clamp(0.0, 1.0))
    };
    sides.map(to_side).into_iter().fold(f64::INFINITY, f64::min)
}

/// The sum of all solid angles, as a share of the sphere.
pub fn winding_number(triangles: &[[DVec3; 3]], point: Vec3) -> f64 {
    let angle = |corners: &[DVec3; 3]| {
        let [a, b, c] = corners.map(|corner| (corner - point.as_dvec3()).normalize());
        a.dot(b.cross(c)).atan2(1.0 + a.dot(b) + b.dot(c) + c.dot(a)) / TAU
    };
    triangles.iter().map(angle).sum()
}

/// A point whose coordinates have any sign, and exponents up to so far from zero.
pub fn wild(reach: u32, random: &mut Rng) -> Vec3 {
    let number = |()| {
        let exponent = 127 - reach + random.u32(..=2 * reach);
        f32::from_bits(random.u32(..) & 0x807f_ffff | exponent << 23)
    };
    [(); 3].map(number).into()
}
