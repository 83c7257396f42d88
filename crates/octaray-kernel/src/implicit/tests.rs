use std::f64::consts::PI;

use glam::{DVec3, Vec3};
use octaray_math::{Aabb, Ray};

use super::program::{Behaviour, Evaluator, Program};
use super::{ExpressionError, Implicit, Intersection, Interval};

fn parse(expression: &str) -> Result<Program, ExpressionError> {
    super::parse::parse(expression, DVec3::ZERO, Aabb::EMPTY)
}

fn cube(reach: f32) -> Aabb {
    Aabb { min: Vec3::splat(-reach), max: Vec3::splat(reach) }
}

fn surface(expression: &str, reach: f32) -> Implicit {
    Implicit::new(expression, cube(reach)).unwrap()
}

/// Checks the roots of a function of `x` between -4 and 4, from several starts and at several speeds.
#[track_caller]
fn assert_roots(expression: &str, expected: &[f64]) {
    let surface = surface(expression, 4.0);
    for (start, speed) in [(-5.0, 1.0), (-4.37, 0.7), (-9.1, 1e-9), (-6.3, 1e9)] {
        let ray = Ray::new([start, 0.3, 0.1], [speed, 0.0, 0.0]);
        let hits = surface.all_hits(&ray, false);
        assert_eq!(hits.first().map(|hit| hit.t), surface.first_hit(&ray, false), "{expression}");
        let found: Vec<f64> = hits.iter().map(|&hit| surface.point(&ray, hit).position.x).collect();
        let close = found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-6);
        assert!(close && found.len() == expected.len(), "{expression} from {start}: {found:?}");
    }
}

fn random_vector(rng: &mut fastrand::Rng) -> Vec3 {
    Vec3::new(rng.f32(), rng.f32(), rng.f32()) * 2.0 - 1.0
}

#[test]
fn expressions_follow_the_usual_rules() {
    let point = DVec3::new(2.0, 3.0, 0.5);
    for (text, expected) in [
        ("1 + 2*x - y/4", 4.25),
        ("x - y - z", -1.5),
        ("x / y / z", 4.0 / 3.0),
        ("-x^2", -4.0),
        ("x^y^2", 512.0),
        ("x**-2 + 2^x", 4.25),
        ("pow(x, 1.5)", 8f64.sqrt()),
        ("X*Y = 1e-1 + .5E+1", 0.9),
        ("min(y, x, 7) + max(z, -1) + abs(−x)", 4.5),
        ("sin(pi*z) + cos(pi*y) + tan(pi*z/2)", 1.0),
        ("ln(exp(y)) + sqrt(8*x)\r\n + ln(e)", 8.0),
        ("x + 0*(y + z)^0", 2.0),
        ("7 - 2*(x - y)/z + (x*y - z) - (z - x*y) + (x + y)*(y + x)", 47.0),
        ("(-4*x)^(1/3) + cbrt(-9*y) + (-8)^(1/3)", -7.0),
        ("(-4*x)^(2/3) + pow(-4*x, -2/3) + (-16*x)^0.4 + (-4*x)^(1 - 1/3)", 12.25),
        ("(-16*x)^-0.6 + (-4*x)^(10/6)", -32.125),
    ] {
        for origin in [DVec3::ZERO, point, DVec3::new(-7.0, 0.0, 2.25)] {
            let program = super::parse::parse(text, origin, Aabb::EMPTY).unwrap();
            let value = Evaluator::new(&program).value(point - origin);
            assert!((value - expected).abs() < 1e-12, "{text} is {value} around {origin}");
        }
    }
}

#[test]
fn errors_point_at_their_column() {
    for (text, column, phrase) in [
        ("", 1, "found the end"),
        ("x + * y", 5, "found `*`"),
        ("x^2 + 2y", 8, "write `*`"),
        ("xy - 1", 1, "write `*`"),
        ("π*(x + 1", 9, "`(` in column 3"),
        ("x + 1)", 6, "no `(`"),
        ("1 + sqr(x)", 5, "unknown name `sqr`"),
        ("sin x", 5, "`(` after `sin`"),
        ("min(x)", 1, "two or more"),
        ("x + 1.2.3", 5, "not a number"),
        ("x / (1 - 1)", 3, "no finite value"),
        ("x + sqrt(-1)", 5, "no finite value"),
        ("x²", 2, "`^`"),
    ] {
        let error = parse(text).unwrap_err();
        assert!(error.column == column && error.message.contains(phrase), "{text}: {error}");
    }
}

#[test]
fn length_and_nesting_have_limits() {
    let nested = |depth| format!("{}x{}", "(".repeat(depth), ")".repeat(depth));
    assert!(parse(&nested(128)).is_ok());
    for text in [nested(129), "-".repeat(9000) + "x", "x^".repeat(4000) + "x"] {
        assert!(parse(&text).unwrap_err().message.contains("nested"));
    }
    assert!(parse(&("x+".repeat(8000) + "x")).is_ok());
    assert!(parse(&("x+".repeat(9000) + "x")).unwrap_err().message.contains("longer"));
}

#[test]
fn enclosures_hold_values_and_slopes() {
    let mut rng = fastrand::Rng::with_seed(1);
    for text in [
        "x*y - z^3 + x^4",
        "sin(3*x)*cos(y*z)",
        "exp(x)/(y^2 + 0.1) - ln(z + 3)",
        "min(abs(x), y) - max(z, x*y)",
        "sqrt(x + 2) + abs(y)^0.7 + (z + 2)^2.5",
        "x^(2/3) + y^(1/3)*z^(5/3) - (x*y)^1.2",
    ] {
        let program = parse(text).unwrap();
        let mut evaluator = Evaluator::new(&program);
        for _ in 0..2000 {
            let a = random_vector(&mut rng).as_dvec3();
            let step = random_vector(&mut rng).as_dvec3() * rng.f64().powi(3).max(1e-4);
            let (low, high) = (a.min(a + step), a.max(a + step));
            let cell = [0, 1, 2].map(|axis| Interval::new(low[axis], high[axis]));
            let enclosure = evaluator.enclose(cell).unwrap();
            assert_eq!(enclosure.behaviour, Behaviour::Continuous);
            let (range, slope) = (enclosure.range, evaluator.slope(step));
            let share = 0.1 + 0.9 * rng.f64();
            let value = evaluator.value(a + share * step);
            let secant = (value - evaluator.value(a)) / share;
            assert!(range.lo() <= value && value <= range.hi(), "{text}");
            assert!(slope.lo() - 1e-12 <= secant && secant <= slope.hi() + 1e-12, "{text}");
        }
    }
}

#[test]
fn crossings_are_found_once_each() {
    assert_roots("1e12*(x - 1)*(x + 2)*x", &[-2.0, 0.0, 1.0]);
    assert_roots("1e-30*(x^2 - 2)", &[-(2f64.sqrt()), 2f64.sqrt()]);
    assert_roots("sin(x)", &[-PI, 0.0, PI]);
    assert_roots("(x - 1)^3", &[1.0]);
    assert_roots("x^2 - 16", &[-4.0, 4.0]);
    assert_roots("x^2 - 17", &[]);
    assert_roots("exp(40*x) - 1", &[0.0]);
    let many: Vec<f64> = (-127..=127).map(|k| f64::from(k) * PI / 100.0).collect();
    assert_roots("sin(100*x)", &many);
}

#[test]
fn thin_parts_and_touching_roots_leave_no_holes() {
    assert_roots("abs(x - 1) - 1e-5", &[0.99999, 1.00001]);
    assert_roots("1 - 2*exp(-1e8*(x - 1)^2)", &[0.999_916_745, 1.000_083_255]);
    for touching in ["abs(x - 1)", "(x - 1)^2", "x^2 - 2*x + 1", "-(x - 1)^4", "sqrt(abs(x - 1))"] {
        assert_roots(touching, &[1.0]);
    }
    assert_roots("x^2 - 2*x + 1 + 1e-12", &[]);
}

#[test]
fn poles_jumps_and_underflow_are_not_roots() {
    for text in ["1/x", "1/(x - 1)^3", "x/abs(x) - 0.999", "1/x - 1/(2*x)", "exp(-900*x^2)"] {
        assert_roots(text, &[]);
    }
    assert_roots("(1 - cos(x))/x^2 - 0.501", &[]);
    assert_roots("max(-1, min(1, 1/x))", &[]);
    assert_roots("exp(900*x^2) - 0.5*exp(800*x^2)", &[]);
    assert_roots("tan(x)", &[-PI, 0.0, PI]);
    assert_roots("1/x - 2", &[0.5]);
}

#[test]
fn nothing_is_hit_outside_the_domain() {
    assert_roots("sqrt(x) + 0.001", &[]);
    assert_roots("sqrt(1 - x^2) - 0.6", &[-0.8, 0.8]);
    assert_roots("x + 0*sqrt(x^2 - 1)", &[]);
    assert_roots("x*ln(x)", &[1.0]);
    assert_roots("(x^3)^1.5 - 1", &[1.0]);
    assert_roots("sqrt(x - 1)", &[1.0]);
}

#[test]
fn odd_roots_of_negative_numbers_are_real() {
    assert_roots("x^(2/3) - 1", &[-1.0, 1.0]);
    assert_roots("x^(-2/3) - 4", &[-0.125, 0.125]);
    assert_roots("cbrt(x) + 1.5", &[-3.375]);
    assert_roots("(x - 1)^(1/3)", &[1.0]);
    assert_roots("(x - 1)^0.4", &[1.0]);
    assert_roots("x^(2/3) + 1e-9", &[]);
    assert_roots("x^(-1/3)", &[]);

    // Through a face, along a crease and through two tips.
    let astroid = surface("x^(2/3) + y^(2/3) + z^(2/3) - 1", 2.0);
    for (x, y) in [(-0.1f32, 0.1f32), (0.0, -0.3), (0.0, 0.0)] {
        let ray = Ray::new([x, y, 5.0], Vec3::NEG_Z);
        let [x, y] = [x, y].map(f64::from);
        let z = libm::pow(1.0 - libm::cbrt(x * x) - libm::cbrt(y * y), 1.5);
        let hits = astroid.all_hits(&ray, false);
        assert!(hits.iter().map(|hit| hit.t).eq([(5.0 - z) as f32, (5.0 + z) as f32]), "{hits:?}");
        let gradient = DVec3::new(x, y, z).map(|c| if c == 0.0 { c } else { 1.0 / libm::cbrt(c) });
        let normal = astroid.point(&ray, hits[0]).normal;
        assert!(normal.normalize().distance(gradient.normalize()) < 1e-6, "{normal}");
    }
}

#[test]
fn a_power_that_would_cut_the_surface_off_at_a_plane_is_refused() {
    for (text, column) in [("x^2.5 + y^2", 2), ("1 - pow(y/2 - z, 0.667)", 5), ("(x + 1)^-pi", 8)] {
        let error = Implicit::new(text, cube(2.0)).unwrap_err();
        assert!(error.column == column && error.message.contains("abs("), "{text}: {error}");
    }
    let sound = ["abs(x)^2.5", "sqrt(x)^5", "x^0.5", "(x + 0.3)^2.5", "(0.01 - x^2 - y^2)^1.5 - z"];
    for text in sound {
        assert!(Implicit::new(text, cube(0.3)).is_ok(), "{text}");
    }
    assert!(Implicit::around(DVec3::splat(2.0), "x^2.5", cube(2.0)).is_ok());
    assert!(Implicit::around(DVec3::splat(1.9), "x^2.5", cube(2.0)).is_err());
}

#[test]
fn a_ball_around_a_distant_origin_is_as_clean_as_one_at_zero() {
    let mut rng = fastrand::Rng::with_seed(4);
    let near = surface("x^2 + y^2 + z^2 - 0.01", 0.2);
    let origin = DVec3::new(500_000.3, 5_000_000.2, 100.1);
    for (text, tolerance) in [
        ("(x-500000.3)^2 + (y-5000000.2)^2 + (z-100.1)^2 - 0.01", 0.0),
        ("(1000000.6 - 2*x)^2/4 + (y - z - 4999900.1 + (z - 100.1))^2 + (z-100.1)^2 = 0.01", 1e-7),
        // Nothing can be cancelled in advance here.
        ("(abs(x)-500000.3)^2 + (abs(y)-5000000.2)^2 + (z-100.1)^2 - 0.01", 1e-7),
    ] {
        let far = Implicit::around(origin, text, cube(0.2)).unwrap();
        for _ in 0..300 {
            let from = random_vector(&mut rng).normalize();
            let ray = Ray::new(from, 0.05 * random_vector(&mut rng) - from);
            let [expected, found] = [&near, &far].map(|ball| {
                let hits = ball.all_hits(&ray, false);
                assert_eq!(hits.len(), 2, "{text}: {ray:?}");
                ball.point(&ray, hits[0])
            });
            assert!(found.position.distance(expected.position) <= tolerance, "{text}: {ray:?}");
            assert!(found.normal.distance(expected.normal) <= 20.0 * tolerance, "{text}: {ray:?}");
            assert!(found.clearance <= expected.clearance + 2.0 * tolerance, "{text}: {ray:?}");
            let start = found.position + (found.clearance + 1e-8) * found.normal.normalize();
            let onward = Ray::new(start.as_vec3(), found.normal.as_vec3());
            assert_eq!(far.first_hit(&onward, false), None, "{text}: {ray:?}");
        }
        assert_eq!(far.incomplete_searches(), 0);
    }
}

#[test]
fn a_search_that_cannot_finish_still_ends() {
    // No cell of useful size can be cleared, so the root is found by sampling.
    assert_roots("(sin(999*x)^2 + cos(999*x)^2 - 0.9999999)*(x - 3)", &[3.0]);
    let ray = Ray::new([-5.0, 0.0, 0.0], Vec3::X);
    for text in ["sin(1e12*x)", "sin(1/x)", "sin(x)^2 + cos(x)^2 - 1"] {
        let surface = surface(text, 4.0);
        let hits = surface.all_hits(&ray, false);
        assert!(
            hits.is_sorted_by_key(|hit| hit.t) && (1..=1 << 15).contains(&hits.len()),
            "{text}"
        );
        assert_eq!(surface.incomplete_searches(), 1, "{text}");
    }
    assert!(surface("y", 4.0).all_hits(&ray, false).is_empty());
}

#[test]
fn roots_do_not_depend_on_the_range() {
    let gyroid = surface("sin(x)*cos(y) + sin(y)*cos(z) + sin(z)*cos(x)", 6.0);
    let mut rng = fastrand::Rng::with_seed(2);
    let mut count = 0;
    for _ in 0..300 {
        let ray = Ray::new(9.0 * random_vector(&mut rng), random_vector(&mut rng));
        let hits = gyroid.all_hits(&ray, false);
        for (index, &Intersection { t, .. }) in hits.iter().enumerate() {
            assert_eq!(gyroid.all_hits(&ray.with_range(0.0, t), false), hits[..=index]);
            assert_eq!(gyroid.all_hits(&ray.with_range(0.0, t.next_down()), false), hits[..index]);
            assert_eq!(gyroid.first_hit(&ray.with_range(t, f32::INFINITY), false), Some(t));
            count += 1;
        }
        let front = |hit: &Intersection| gyroid.point(&ray, *hit).front_face;
        assert_eq!(gyroid.all_hits(&ray, true), hits.into_iter().filter(front).collect::<Vec<_>>());
    }
    assert!(count > 100);
}

#[test]
fn every_way_to_write_a_sphere_gives_the_sphere() {
    let mut rng = fastrand::Rng::with_seed(3);
    for (text, reach) in [
        ("x^2 + y^2 + z^2 - 1", 1.0),
        ("x*x + y*y + z*z = 1", 1e6),
        ("4*(sqrt(x^2 + y^2 + z^2) - 1)", 2.0),
        ("ln(x^2 + y^2 + z^2)", 2.0),
        ("1 - 1/(x^2 + y^2 + z^2)", 2.0),
        ("abs(x^2 + y^2 + z^2 - 1)", 2.0),
        ("(x^2 + y^2 + z^2 - 1)^2", 2.0),
    ] {
        let sphere = surface(text, reach);
        for _ in 0..300 {
            let origin = random_vector(&mut rng).normalize() * (2.0 + 1000.0 * rng.f32().powi(8));
            let ray = Ray::new(origin, random_vector(&mut rng) - origin);
            let (o, d) = (ray.origin.as_dvec3(), ray.direction.as_dvec3());
            let middle = -o.dot(d) / d.dot(d);
            let half = ((1.0 - (o + middle * d).length_squared()) / d.dot(d)).sqrt();
            let hits = sphere.all_hits(&ray, false);
            assert_eq!(hits.len(), if half.is_nan() { 0 } else { 2 }, "{text}: {ray:?}");
            if let Some(&hit) = hits.first() {
                assert!((f64::from(hit.t) / (middle - half) - 1.0).abs() < 1e-7, "{text}: {ray:?}");
                let normal = sphere.point(&ray, hit).normal.normalize();
                assert!(normal.distance(o + (middle - half) * d) < 1e-6, "{text}: {ray:?}");
            }
        }
    }
}
