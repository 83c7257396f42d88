//! Every kernel against brute force in rational arithmetic.

use fastrand::Rng;
use octaray::glam::{Affine3A, Mat3, Vec3};
use octaray::{Candidate, Change, Hit, Object, Quality, Ray, Scene};

use crate::harness::closest_hits;
use crate::meshes::{self, Solid, Triangle, point};
use crate::rational::{Crossing, Oracle};

/// A corner, a point on an edge, or a point inside.
fn target(triangles: &[Triangle], random: &mut Rng) -> Vec3 {
    let (corners, turn) = (triangles[random.usize(..triangles.len())], random.usize(..3));
    let [a, b, c] = [0, 1, 2].map(|corner| corners[(corner + turn) % 3]);
    match random.u32(..4) {
        0 => a,
        1 => a.midpoint(b),
        2 => a.lerp(b, random.f32()),
        _ => a.lerp(b, random.f32()).lerp(c, random.f32()),
    }
}

/// Runs of 64 rays of each kind that is hard for the test or for a traversal.
fn aimed_rays(triangles: &[Triangle], size: f32, random: &mut Rng) -> Vec<Ray> {
    let mut rays = Vec::new();
    for kind in 0..10 {
        let center = target(triangles, random);
        let eye = center + 30.0 * size * point(random).normalize();
        for _ in 0..64 {
            let (aim, near) = (target(triangles, random), center + 3.0 * size * point(random));
            let [a, b, c] = triangles[random.usize(..triangles.len())];
            let axis = size * Vec3::AXES[random.usize(..3)];
            rays.push(match kind {
                0 => Ray::new(near, aim - near),
                // Bundles that start, end or run together.
                1 => Ray::new(eye, aim - eye),
                2 => Ray::new(aim, eye - aim).with_range(0.0, 1.0),
                3 => Ray::new(aim + 2.0 * (eye - center), center - eye),
                4 => Ray::new(aim + 4.0 * axis, -axis),
                // In a triangle's plane, but for rounding.
                5 => {
                    let origin = a + 2.0 * (b - a) + 3.0 * random.f32() * (c - a);
                    Ray::new(origin, a.lerp(c, random.f32()) - origin)
                }
                6 => Ray::new(aim, size * point(random)).with_range(f32::NEG_INFINITY, 0.5),
                // From so far away that `f64` cancels too, obliquely and along an axis.
                7 => Ray::new(aim + 1e5 * (eye - center), center - eye),
                8 => Ray::new(aim + [1e3, 1e6, 1e8][random.usize(..3)] * axis, -axis),
                _ => Ray::new(near, aim - near).with_range(random.f32(), 1.0 + random.f32()),
            });
        }
    }
    rays.retain(|ray| ray.origin.is_finite());
    rays
}

/// How far `u` and `v` may be off, by the bounds of `docs/exactness.md`.
fn weight_error(ray: &Ray, corners: Triangle, det: f64) -> f64 {
    let roundoff = f64::from(f32::EPSILON) / 2.0;
    let sum = |from: Vec3, to: Vec3| (to.as_dvec3() - from.as_dvec3()).abs().element_sum();
    // The filter's bound over `det`, for whichever corner is stored first.
    let shares = [0, 1, 2].map(|first| {
        let [a, b, c] = [0, 1, 2].map(|corner| corners[(first + corner) % 3]);
        let terms = sum(ray.origin, a) * (sum(a, b) + sum(a, c)) + sum(a, b) * sum(a, c);
        8.25 * roundoff * f64::from(ray.direction.abs().max_element()) * terms / det.abs()
    });
    // Three weights above the bound add up to more than twice it. Otherwise the fallback decides.
    let filtered = shares.into_iter().filter(|&share| share < 0.5).fold(0.0, f64::max);
    // A weight and `det` each bring the bound, and two roundings follow.
    2.0 * filtered + 2.0 * roundoff
}

/// Checks one ray's hits against the exact crossings of its line.
fn check(
    triangles: &[Triangle],
    ray: &Ray,
    all: &[Hit],
    crossings: &[&Crossing],
    in_a_plane: bool,
) {
    let error = |crossing: &Crossing| 1e-4 * crossing.t.abs() + 1e-44;
    for hit in all {
        let exact = crossings.iter().find(|crossing| crossing.primitive == hit.primitive);
        let exact = exact.unwrap_or_else(|| panic!("phantom {hit:?} of {ray:?}"));
        assert!((f64::from(hit.t) - exact.t).abs() <= error(exact), "{hit:?}, not {exact:?}");
        assert!(ray.tmin <= hit.t && hit.t <= ray.tmax);
        assert!(hit.u >= 0.0 && hit.v >= 0.0 && hit.u + hit.v <= 1.0 + f32::EPSILON, "{hit:?}");
        let off = (f64::from(hit.u) - exact.u).abs().max((f64::from(hit.v) - exact.v).abs());
        let allowed = weight_error(ray, triangles[hit.primitive as usize], exact.det);
        assert!(off <= allowed, "{hit:?} is more than {allowed} from {exact:?}");
    }
    for exact in crossings {
        let in_range = f64::from(ray.tmin) <= exact.t - error(exact)
            && exact.t + error(exact) <= f64::from(ray.tmax)
            || (exact.t == 0.0 && ray.tmin <= 0.0);
        let reports = all.iter().filter(|hit| hit.primitive == exact.primitive).count();
        // On a boundary, another triangle may stand for this one.
        let there = all.iter().any(|hit| (f64::from(hit.t) - exact.t).abs() <= error(exact));
        let excused = !in_range || (exact.on_boundary && (there || in_a_plane));
        assert!(reports == 1 || (reports == 0 && excused), "{reports} of {exact:?}, {ray:?}");
    }
}

/// A scene that holds some triangles.
struct Subject {
    scene: Scene,
    /// The triangles of each object but the last.
    part: u32,
    /// Whether the odd objects are mirrored, which turns their fronts from what their winding says.
    has_mirrors: bool,
    cull: bool,
    is_filtered: bool,
}

impl Subject {
    fn of(scene: Scene) -> Self {
        Self { scene, part: u32::MAX, has_mirrors: false, cull: false, is_filtered: false }
    }

    /// The triangles in seven parts, which have transforms that round nothing.
    fn merged(triangles: &[Triangle]) -> Self {
        let part = triangles.len().div_ceil(7);
        let object = |(index, triangles): (usize, &[Triangle])| {
            let sign = if index % 2 == 1 { -1.0 } else { 1.0 };
            let back = |corner: Vec3| Vec3::new(corner.y, corner.z, sign * corner.x);
            let own: Vec<_> = triangles.iter().map(|corners| corners.map(back)).collect();
            let forth = Affine3A::from_mat3(Mat3::from_cols(Vec3::Y, Vec3::Z, sign * Vec3::X));
            Object::new(meshes::geometry(&own, Quality::Standard)).transform(forth)
        };
        let scene = Scene::merged(triangles.chunks(part).enumerate().map(object)).unwrap();
        assert!(scene.objects().all(|object| object.merged));
        Self { part: part as u32, has_mirrors: true, ..Self::of(scene) }
    }

    /// The triangles in a tree that was built for others, of which some were flawed.
    fn refitted(triangles: &[Triangle], random: &mut Rng) -> Self {
        let mut others = meshes::soup(triangles.len(), random);
        (others[0], others[1][2]) = ([Vec3::ONE; 3], Vec3::NAN);
        let mut scene = Scene::new([meshes::deformable(&others)]).unwrap();
        scene.update([Change::Vertices(0, &meshes::positions(triangles))]).unwrap();
        Self::of(scene)
    }

    /// A hit with the place of its triangle among all.
    fn renumbered(&self, hit: &Hit) -> Hit {
        Hit { object: 0, primitive: hit.object * self.part + hit.primitive, ..*hit }
    }

    fn is_front(&self, crossing: &Crossing) -> bool {
        (crossing.det > 0.0) != (self.has_mirrors && crossing.primitive / self.part % 2 == 1)
    }
}

fn agree_with_the_oracle(triangles: &[Triangle], size: f32, random: &mut Rng) {
    let oracle = Oracle::new(triangles);
    let rays = aimed_rays(triangles, size, random);
    let crossings: Vec<_> = rays.iter().map(|ray| oracle.crossings(ray)).collect();
    let in_a_plane: Vec<_> = rays.iter().map(|ray| oracle.in_a_plane(ray)).collect();
    assert!(crossings.iter().filter(|found| !found.is_empty()).count() > rays.len() / 3);
    let plain = |quality| Subject::of(meshes::scene(triangles, quality));
    for subject in [
        plain(Quality::Standard),
        plain(Quality::High),
        plain(Quality::Fast),
        Subject { cull: true, ..plain(Quality::High) },
        Subject { is_filtered: true, ..plain(Quality::High) },
        Subject::merged(triangles),
        Subject { cull: true, is_filtered: true, ..Subject::merged(triangles) },
        Subject::refitted(triangles, random),
    ] {
        let Subject { ref scene, cull, is_filtered, .. } = subject;
        let passes =
            |ray: usize, primitive: u32| !is_filtered || (ray + primitive as usize) % 3 != 1;
        let filter = |candidate: &Candidate| {
            passes(candidate.ray, subject.renumbered(&candidate.hit).primitive)
        };
        let query = scene.query().cull_back_faces(cull);
        let query = if is_filtered { query.filter(&filter) } else { query };
        let (closest, all) = (closest_hits(query, &rays), query.all_hits_batch(&rays));
        for (index, ray) in rays.iter().enumerate() {
            let counts =
                |c: &&Crossing| (subject.is_front(c) || !cull) && passes(index, c.primitive);
            let seen: Vec<_> = crossings[index].iter().filter(counts).collect();
            let renumbered: Vec<_> = all[index].iter().map(|hit| subject.renumbered(hit)).collect();
            check(triangles, ray, &renumbered, &seen, in_a_plane[index]);
            for (hit, Hit { primitive, .. }) in all[index].iter().zip(&renumbered) {
                let front = seen.iter().any(|c| c.primitive == *primitive && subject.is_front(c));
                assert_eq!(scene.surface(ray, hit).front_face, front, "{ray:?}: {hit:?}");
            }
            assert!(renumbered.is_sorted_by_key(|hit| (hit.t, hit.primitive)));
            assert_eq!(all[index].first(), closest[index].as_ref());
        }
    }
}

#[test]
fn loose_triangles_of_every_shape() {
    let random = &mut Rng::with_seed(1);
    agree_with_the_oracle(&meshes::soup(100, random), 1.0, random);
}

#[test]
fn meshes_with_shared_edges() {
    let random = &mut Rng::with_seed(2);
    agree_with_the_oracle(&meshes::sphere(2, random), 1.0, random);
    agree_with_the_oracle(&meshes::grid(6), 4.0, random);
}

#[test]
fn far_from_the_origin() {
    let random = &mut Rng::with_seed(3);
    let shift = |triangle: Triangle| triangle.map(|corner| corner + Vec3::new(3e4, -1e3, 7e4));
    let triangles: Vec<_> = meshes::sphere(1, random).into_iter().map(shift).collect();
    agree_with_the_oracle(&triangles, 1.0, random);
}

#[test]
fn where_products_underflow_or_overflow() {
    let random = &mut Rng::with_seed(4);
    for size in [1e-40, 1e-30, 1e-20, 1e-14, 1e-9, 1e9, 1e13, 1e20, 1e36] {
        let triangles = [meshes::soup(10, random), Solid::sphere(0).triangles()].concat();
        let scaled: Vec<_> = triangles.iter().map(|t| t.map(|corner| corner * size)).collect();
        agree_with_the_oracle(&scaled, size, random);
    }
}

#[test]
fn large_trees_and_thread_counts_change_nothing() {
    let random = &mut Rng::with_seed(5);
    let triangles = [meshes::sphere(7, random), meshes::soup(60, random)].concat();
    let mut rays = aimed_rays(&triangles, 1.0, random);
    // Pixel blocks of a camera, and the ways from what it sees to a light.
    let (eye, light) = (Vec3::new(0.3, 0.2, 3.0), Vec3::new(-2.0, 3.0, 2.0));
    let camera = (0..64 * 64).map(|index| {
        let (x, y) = (index % 8 + index / 64 % 8 * 8, index / 8 % 8 + index / 512 * 8);
        Ray::new(eye, [x as f32 / 300.0 - 0.05, y as f32 / 300.0 - 0.05, -1.0])
    });
    let seen = meshes::scene(&triangles, Quality::Standard);
    let shadow = |ray: Ray| Some(seen.surface(&ray, &seen.closest_hit(&ray)?).spawn_to(light));
    rays.extend(camera.clone().chain(camera.filter_map(shadow)));

    let expected = closest_hits(seen.query(), &rays);
    for (threads, quality) in
        [(1, Quality::Standard), (5, Quality::Standard), (3, Quality::High), (2, Quality::Fast)]
    {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let scene = pool.install(|| meshes::scene(&triangles, quality));
        assert!(pool.install(|| scene.closest_hits(&rays)) == expected);
        assert!(quality != Quality::Standard || scene.stats() == seen.stats());
    }
}
