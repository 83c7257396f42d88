//! Implicit surfaces against the same functions written in Rust and sampled densely.

use octaray::glam::DVec3;
use octaray::{Geometry, Scene};

use crate::harness::*;
use crate::random::Random;

type Function = fn(f64, f64, f64) -> f64;

const REACH: f32 = 2.0;
const SURFACES: [(&str, Function); 5] = [
    ("x^4 - 3*x^2 + y^4 - 3*y^2 + z^4 - 3*z^2 + 4", |x, y, z| {
        [x, y, z].iter().map(|c| c.powi(4) - 3.0 * c * c).sum::<f64>() + 4.0
    }),
    ("abs(sin(3*x)*cos(2*y) + z) - 0.02", |x, y, z| {
        ((3.0 * x).sin() * (2.0 * y).cos() + z).abs() - 0.02
    }),
    ("(x^2 + 9/4*z^2 + y^2 - 1)^3 = (x^2 + 9/80*z^2)*y^3", |x, y, z| {
        (x * x + 2.25 * z * z + y * y - 1.0).powi(3) - (x * x + 0.1125 * z * z) * y.powi(3)
    }),
    ("max(abs(x)^2.5 + exp(y) - 3, 0.3 - min(x*x + y*y, z*z))", |x, y, z| {
        (x.abs().powf(2.5) + y.exp() - 3.0).max(0.3 - (x * x + y * y).min(z * z))
    }),
    ("ln(x + 1) + sqrt(2 - y^2)/(3 + z) - 0.5", |x, y, z| {
        (x + 1.0).ln() + (2.0 - y * y).sqrt() / (3.0 + z) - 0.5
    }),
];

#[test]
fn every_change_of_sign_is_a_hit_and_every_hit_a_root() {
    let mut random = Random::new(50);
    for (text, function) in SURFACES {
        let scene = alone(Geometry::implicit(text, [-REACH; 3], [REACH; 3]).unwrap());
        let rays = random.rays(4, REACH);
        let f = |p: DVec3| function(p.x, p.y, p.z);
        let mut changes = 0;
        for (ray, hits) in rays.iter().zip(all_hits(scene.query(), &rays)) {
            let at = |t: f32| ray.origin.as_dvec3() + f64::from(t) * ray.direction.as_dvec3();
            let samples =
                (0..=1500).map(|i| ray.tmin + i as f32 / 500.0).filter(|&t| t <= ray.tmax);
            let samples: Vec<f32> =
                samples.filter(|&t| at(t).abs().max_element() <= REACH.into()).collect();
            for step in samples.windows(2).filter(|step| f(at(step[0])) * f(at(step[1])) < 0.0) {
                let within = hits.iter().any(|hit| step[0] <= hit.t && hit.t <= step[1]);
                assert!(within, "{text}, {ray:?}: no hit in {step:?}");
                changes += 1;
            }
            for hit in hits {
                let (before, after) = (at(hit.t.next_down() - 1e-9), at(hit.t.next_up() + 1e-9));
                assert!(f(before) * f(after) <= 0.0, "{text}, {ray:?}: no root at {hit:?}");
                let p = at(hit.t);
                let gradient = DVec3::AXES.map(|axis| f(p + 1e-8 * axis) - f(p - 1e-8 * axis));
                let normal = DVec3::from(scene.surface(ray, &hit).normal);
                assert!(
                    normal.distance(DVec3::from(gradient).normalize()) < 1e-3,
                    "{text}, {ray:?}"
                );
            }
        }
        assert!(changes > 30, "{text}: {changes}");
    }
}

#[test]
fn the_scene_counts_incomplete_searches_once_for_each_geometry() {
    let [dense, plain] =
        ["sin(1e6 * z)", "z"].map(|f| Geometry::implicit(f, [-1.0; 3], [1.0; 3]).unwrap());
    let scene = Scene::new([dense.clone(), dense, plain]).unwrap();
    assert!(scene.closest_hit(&down()).is_some());
    assert_eq!(scene.incomplete_searches(), 0);
    assert_eq!(scene.all_hits(&down()).len(), 2 * 16_384 + 1);
    assert_eq!(scene.incomplete_searches(), 2);
}
