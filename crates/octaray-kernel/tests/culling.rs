//! The quick rejections never reject a hit, at any width or scale, and do reject clear misses.

use fastrand::Rng;
use glam::{DVec3, Vec3};
use octaray_kernel::triangle::{self, EdgePlanes, Shear, Triangles};
use octaray_kernel::{intersect_spheres, screen_spheres};
use octaray_math::{Backend, Isa, Lanes, Mask, Ray, Rays, Vector, WithBackend, power_of_two};

const CASES: usize = 60_000;

fn signed(rng: &mut Rng) -> DVec3 {
    2.0 * DVec3::new(rng.f64(), rng.f64(), rng.f64()) - 1.0
}

fn pick<T: Copy, const N: usize>(rng: &mut Rng, choices: [T; N]) -> T {
    choices[rng.usize(..N)]
}

/// A ray to a point from near or far, often along an axis or in the plane of two, at any speed.
fn ray_to(rng: &mut Rng, target: DVec3, size: f64) -> Ray {
    let way = match rng.usize(..4) {
        0 => signed(rng).round(),
        1 => signed(rng) * signed(rng).round(),
        _ => signed(rng),
    };
    let origin = (target + way * size * pick(rng, [1e-3, 1.0, 1.0, 30.0, 1e4, 1e7])).as_vec3();
    let speed = power_of_two(pick(rng, [0, 0, 0, -60, -20, 20, 60]));
    Ray::new(origin, (target - origin.as_dvec3()).as_vec3() * speed)
}

/// A triangle, perhaps a needle or on a grid, and a valid ray aimed at a corner or an edge.
fn grazing(rng: &mut Rng) -> (Ray, [Vec3; 3]) {
    let size = pick(rng, [1.0, 1.0, 1.0, 1e-42, 1e-30, 1e-19, 1e-12, 1e9, 1e19, 1e30]);
    let center = signed(rng) * pick(rng, [0.0, 1.0, 1e3, 1e6]);
    let mut corners = [(); 3].map(|()| center + 4.0 * signed(rng));
    match rng.usize(..4) {
        0 => corners = corners.map(DVec3::round),
        1 => corners[2] = corners[1] + 1e-4 * signed(rng),
        _ => {}
    }
    let corners = corners.map(|corner| (corner * size).as_vec3());
    let (edge, anywhere) = (rng.usize(..3), rng.f64());
    let share = pick(rng, [0.0, 0.5, anywhere]);
    let ray =
        ray_to(rng, corners[edge].as_dvec3().lerp(corners[(edge + 1) % 3].into(), share), size);
    if Rays::<f32>::splat(&ray).valid() { (ray, corners) } else { grazing(rng) }
}

/// A ray that passes well outside [`PLAIN`].
fn wide_of_the_mark(rng: &mut Rng) -> Ray {
    let origin = (DVec3::new(0.0, 0.0, 9.0) + signed(rng)).as_vec3();
    Ray::new(origin, Vec3::new(3.0, 3.0 * rng.f32(), 0.0) - origin)
}

const PLAIN: [Vec3; 3] = [Vec3::ZERO, Vec3::X, Vec3::Y];

fn all_lanes<F: Lanes>() -> u32 {
    (1 << F::WIDTH) - 1
}

/// The screen between two values of `t`.
fn screen<F: Lanes>(ray: &Ray, corners: [Vec3; 3], range: [f32; 2]) -> u32 {
    let shear = Shear::<F>::splat(Shear::new(&Rays::<f32>::splat(ray)).to_words());
    let [x, y, z, _] = shear.axes().map(usize::from);
    let sheared = corners.map(|at| shear.apply(Vector::splat(Vec3::new(at[x], at[y], at[z]))));
    let depths = range.map(|t| F::splat(t * ray.direction.abs().max_element()));
    triangle::screen(sheared, depths) & all_lanes::<F>()
}

fn triangle_screen<F: Lanes>() {
    let (mut rng, mut hits) = (Rng::with_seed(1), 0);
    for _ in 0..CASES {
        let (ray, corners) = grazing(&mut rng);
        if let Some(hit) = triangle::settle(&ray.with_range(f32::MIN, f32::MAX), corners, false) {
            let margin = 1e-6 * hit.t.abs() + 1e-44;
            for range in [[hit.t - margin, hit.t + margin], [f32::MIN, f32::MAX], [f32::NAN; 2]] {
                assert_eq!(
                    screen::<F>(&ray, corners, range),
                    all_lanes::<F>(),
                    "{ray:?} {corners:?}"
                );
            }
            hits += 1;
        }
        assert_eq!(screen::<F>(&wide_of_the_mark(&mut rng), PLAIN, [0.0, 9.0]), 0);
    }
    assert!(hits > CASES / 5);
    let down = Ray::new([0.2, 0.3, 2.0], [0.0, 0.0, -2.0]);
    let passes =
        [[0.0, 0.999], [0.999, 1.001], [1.001, 9.0]].map(|t| screen::<F>(&down, PLAIN, t) != 0);
    assert_eq!(passes, [false, true, false]);
}

fn splat<F: Lanes>(corners: [Vec3; 3]) -> Triangles<F> {
    let [a, b, c] = corners.map(Vector::<F>::splat);
    Triangles { a, b, c, label: F::splat(0.0) }
}

/// A ray from a few roundings off a triangle is behind it or roughly hits it only if that is exactly so.
fn near_starts<F: Lanes>() {
    let (mut rng, mut counts) = (Rng::with_seed(4), [0; 2]);
    for _ in 0..CASES {
        let (Ray { direction, .. }, corners) = grazing(&mut rng);
        let [a, b, c] = corners.map(DVec3::from);
        let offset =
            signed(&mut rng) * a.distance(b) * pick(&mut rng, [0.0, 1e-7, 1e-6, 1e-5, 1e-3]);
        let ray = Ray::new(((a + b + c) / 3.0 + offset).as_vec3(), direction);
        let (rays, hit) = (Rays::<F>::splat(&ray), triangle::settle(&ray, corners, false));
        if triangle::behind(&rays, &splat(corners)).any() {
            assert_eq!(hit, None, "{ray:?} {corners:?}");
            counts[0] += 1;
        }
        if triangle::filter(&rays, &splat(corners), 1, false)
            .is_some_and(|tested| tested.rough != 0)
        {
            assert!(hit.is_some(), "{ray:?} {corners:?}");
            counts[1] += 1;
        }
    }
    assert!(counts.iter().all(|&count| count > CASES / 100), "{counts:?}");
}

fn parallel_planes<F: Lanes>() {
    let passes = |ray: &Ray, corners, center: Vec3| {
        let way = ray.origin - center;
        let planes =
            EdgePlanes::<F>::along(&splat(corners), center, way.abs().element_sum(), ray.direction);
        let outside = planes.splat_lane(F::WIDTH - 1).outside(Vector::splat(way));
        [outside.lane(0).is_sign_positive(), planes.reachable(way, way) == all_lanes::<F>()]
    };
    let (mut rng, mut hits) = (Rng::with_seed(5), 0);
    for _ in 0..CASES {
        let (ray, corners) = grazing(&mut rng);
        if triangle::settle(&ray, corners, false).is_some() {
            let size =
                (corners[0] - corners[1]).abs().max_element() * pick(&mut rng, [0.0, 1.0, 1e3]);
            let center = ray.origin + signed(&mut rng).as_vec3() * size;
            assert_eq!(passes(&ray, corners, center), [true; 2], "{ray:?} {corners:?} {center}");
            hits += 1;
        }
        assert_eq!(passes(&wide_of_the_mark(&mut rng), PLAIN, Vec3::ONE), [false; 2]);
    }
    assert!(hits > CASES / 5);
}

/// Whether a ray passes the test of its own direction, and that of a box of directions.
fn passes<F: Lanes>(ray: &Ray, corners: [Vec3; 3], apex: Vec3, other: Vec3) -> [bool; 2] {
    let (low, high) = (ray.direction.min(other), ray.direction.max(other));
    let (radius, speed) = ((ray.origin - apex).abs().element_sum(), high.max(-low).max_element());
    let planes = EdgePlanes::from_point(&splat::<F>(corners), apex, radius, speed);
    let outside = planes.splat_lane(F::WIDTH - 1).outside(Vector::splat(ray.direction));
    [outside.lane(0).is_sign_positive(), planes.reachable(low, high) == all_lanes::<F>()]
}

fn edge_planes<F: Lanes>() {
    let (mut rng, mut hits) = (Rng::with_seed(2), 0);
    for _ in 0..CASES {
        let (ray, corners) = grazing(&mut rng);
        if triangle::settle(&ray, corners, false).is_some() {
            let mut jitter = |size: Vec3| {
                signed(&mut rng).as_vec3()
                    * size.abs().max_element()
                    * pick(&mut rng, [0.0, 0.0, 1e-6, 1e-2])
            };
            let (apex, other) = (
                ray.origin + jitter(corners[0] - ray.origin),
                ray.direction + jitter(ray.direction),
            );
            assert_eq!(
                passes::<F>(&ray, corners, apex, other),
                [true; 2],
                "{ray:?} {corners:?} {apex}"
            );
            hits += 1;
        }
        let miss = wide_of_the_mark(&mut rng);
        assert_eq!(passes::<F>(&miss, PLAIN, miss.origin, miss.direction), [false; 2]);
    }
    assert!(hits > CASES / 5);
}

/// The screen passes all that the test finds, and follows `f64` wherever rounding cannot matter.
fn sphere_screen<F: Lanes>() {
    let (mut rng, mut counts) = (Rng::with_seed(3), [0; 3]);
    for _ in 0..CASES {
        let radius = pick(&mut rng, [1.0f32, 0.3, 1e-18, 1e-9, 1e9, 1e18]);
        let size = f64::from(radius);
        let center = (signed(&mut rng) * size * pick(&mut rng, [0.0, 1.0, 1e3])).as_vec3();
        let rim = signed(&mut rng).normalize() * size;
        let share = pick(&mut rng, [0.5, 1.0, 1.0, 1.0, 2.0]);
        let mut ray = ray_to(&mut rng, center.as_dvec3() + share * rim, size);
        if rng.bool() {
            let way = ray.direction.as_dvec3().reject_from(rim).normalize() * size;
            ray = Ray::new((center.as_dvec3() + rim - 3.0 * way).as_vec3(), way.as_vec3());
        }
        let alone = Rays::<f32>::splat(&ray.with_range(f32::MIN, f32::MAX));
        if !alone.valid() {
            continue;
        }
        let bits = screen_spheres(&Rays::<F>::splat(&ray), Vector::splat(center), F::splat(radius));
        let way = center.as_dvec3() - ray.origin.as_dvec3();
        let gap = way.reject_from(ray.direction.as_dvec3()).length() - size;
        let doubt = 1e-6 * (way.length() + size);
        let found = intersect_spheres(&alone, Vector::splat(center), radius, false).found;
        if found || (gap < -doubt && way.length() < 1e25) {
            assert_eq!(bits, all_lanes::<F>(), "{ray:?} {center} {radius}");
            counts[usize::from(gap < -doubt)] += 1;
        } else if gap > doubt {
            assert_eq!(bits, 0, "{ray:?} {center} {radius}");
            counts[2] += 1;
        }
    }
    assert!(counts.iter().all(|&count| count > CASES / 50), "{counts:?}");
}

macro_rules! at_every_width {
    ($($test:ident: $check:ident;)*) => {$(
        #[test]
        fn $test() {
            struct Check;

            impl WithBackend for Check {
                type Output = ();

                fn run<B: Backend>(self) {
                    $check::<B::F1>();
                    $check::<B::F4>();
                    $check::<B::F8>();
                }
            }
            Isa::available().into_iter().for_each(|isa| isa.run(Check));
        }
    )*};
}

at_every_width! {
    the_triangle_screen_passes_every_exact_hit: triangle_screen;
    edge_planes_pass_every_exact_hit: edge_planes;
    planes_along_a_direction_pass_every_exact_hit: parallel_planes;
    shortcuts_near_the_origin_agree_with_exact_arithmetic: near_starts;
    the_sphere_screen_passes_every_hit: sphere_screen;
}
