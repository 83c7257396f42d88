//! Boxes, rays that graze them, and the answers in `f64`.

use fastrand::Rng;
use glam::{DVec3, Vec3};
use octaray_bvh::bundle::RAYS;
use octaray_math::{Aabb, Ray, Rays, power_of_two};

/// Where a ray is first in a box within its limits.
///
/// Each quotient is right to two roundings of `f64`. The test allows more, so a touch always counts.
pub fn entry(ray: &Ray, bounds: &Aabb) -> Option<f32> {
    let largest = f64::from(power_of_two(126));
    let (mut near, mut far) = (f64::from(ray.tmin).max(-largest), f64::from(ray.tmax).min(largest));
    for axis in 0..3 {
        let (origin, direction) = (f64::from(ray.origin[axis]), f64::from(ray.direction[axis]));
        let (low, high) =
            (f64::from(bounds.min[axis]) - origin, f64::from(bounds.max[axis]) - origin);
        if direction != 0.0 {
            let (a, b) = (low / direction, high / direction);
            (near, far) = (near.max(a.min(b)), far.min(a.max(b)));
        } else if low > 0.0 || high < 0.0 {
            return None;
        }
    }
    (near <= far + 1e-15 * far.abs() && Rays::<f32>::splat(ray).valid()).then_some(near as f32)
}

fn signed(rng: &mut Rng) -> DVec3 {
    2.0 * DVec3::new(rng.f64(), rng.f64(), rng.f64()) - 1.0
}

/// Boxes of about this size, `offset` sizes from zero. Some are flat, and many share faces.
pub fn boxes(rng: &mut Rng, size: f64, offset: f64) -> Vec<Aabb> {
    let one = |index| {
        let (mut min, mut sides) = (4.0 * signed(rng), signed(rng).abs());
        if index % 2 == 0 {
            (min, sides) = (min.round(), sides.round());
        }
        let [min, max] = [min, min + sides].map(|corner| ((corner + offset) * size).as_vec3());
        Aabb { min, max }
    };
    (0..300).map(one).collect()
}

/// A corner of a box, or a point on an edge or a face.
fn target(rng: &mut Rng, &Aabb { min, max }: &Aabb) -> Vec3 {
    Vec3::from_array([0, 1, 2].map(|axis| {
        let between = min[axis] + rng.f32() * (max[axis] - min[axis]);
        [min[axis], max[axis], min[axis], max[axis], between][rng.usize(..5)]
    }))
}

/// Runs of aimed rays, the last one short. Each is of one kind, so that it has a cone and a trunk.
pub fn rays(rng: &mut Rng, boxes: &[Aabb], size: f64) -> Vec<Ray> {
    let mut rays = Vec::new();
    for run in 0..42 {
        let first = &boxes[rng.usize(..boxes.len())];
        let distance = size * [0.3, 10.0, 1e3, 1e6][rng.usize(..4)];
        let point = (first.min.as_dvec3() + distance * signed(rng)).as_vec3();
        let axes = signed(rng).round().as_vec3() * distance as f32;
        // Few boxes make a narrow cone, whose own faces then graze them.
        let few = [1, 1, 3, boxes.len()][rng.usize(..4)];
        let fixed = target(rng, first);
        let speed = power_of_two([0, 0, 0, -30, 30, -100, 100][rng.usize(..7)]);
        let (whole, one) = (f32::INFINITY, 1.0 / speed);
        let (tmin, tmax) =
            [(0.0, whole), (0.0, whole), (0.0, one), (one, one), (-whole, whole)][rng.usize(..5)];
        for _ in 0..RAYS {
            let aim = if few == 1 { first } else { &boxes[rng.usize(..few)] };
            let aim = target(rng, aim);
            let ray =
                |from: Vec3, to: Vec3| Ray::new(from, (to - from) * speed).with_range(tmin, tmax);
            rays.push(match run % 7 {
                0 => ray(point, aim),
                1 => ray(point, fixed),
                2 => ray(aim, point).with_range(0.0, one),
                3 => ray(aim - axes, aim),
                4 => ray(target(rng, first), aim),
                5 => ray(Vec3::ZERO, aim),
                _ => ray((aim.as_dvec3() + distance * signed(rng)).as_vec3(), aim),
            });
        }
        // One ray that is not like the others.
        if run % 2 == 0 {
            let index = rays.len() - 1 - rng.usize(..RAYS);
            let ray = &mut rays[index];
            match rng.usize(..8) {
                0 => ray.origin.y = f32::NAN,
                1 => ray.direction = Vec3::ZERO,
                2 => ray.tmax = f32::NAN,
                3 => ray.direction.x = -0.0,
                _ => ray.direction = (target(rng, &boxes[run]) - ray.origin) * speed,
            }
        }
    }
    rays.truncate(rays.len() - 13);
    rays
}

/// A float of any kind.
pub fn wild(rng: &mut Rng) -> f32 {
    let special = [0.0, 1.0, 1e-42, f32::MAX, f32::INFINITY, f32::NAN];
    let magnitude = match rng.usize(..8) {
        0 => special[rng.usize(..special.len())],
        1 => f32::from_bits(rng.u32(..)),
        _ => rng.f32(),
    };
    if rng.bool() { magnitude } else { -magnitude }
}

pub fn wild_box(rng: &mut Rng) -> Aabb {
    let [a, b] = [(); 2].map(|()| Vec3::new(wild(rng), wild(rng), wild(rng)));
    if rng.usize(..8) == 0 { Aabb { min: a, max: b } } else { Aabb { min: a, max: a + b.abs() } }
}
