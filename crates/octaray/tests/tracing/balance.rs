//! All hits of a ray through solids have as many entries as exits.

use octaray::glam::{Affine3A, Mat3, Vec3};
use octaray::{Geometry, Hit, Object, Quality, Ray, Scene};

use crate::harness::*;
use crate::lattice::{self, cells, voxels};
use crate::meshes::{self, Solid, Triangle};
use crate::random::Random;
use crate::rational::Oracle;

fn mesh(triangles: &[Triangle]) -> Geometry {
    meshes::geometry(triangles, Quality::Standard)
}

fn moved(geometry: &Geometry, by: [f32; 3]) -> Object {
    Object::new(geometry.clone()).transform(Affine3A::from_translation(by.into()))
}

#[track_caller]
fn assert_sides(scene: &Scene, origin: [f32; 3], direction: [f32; 3], expected: &str) -> Vec<Hit> {
    let ray = Ray::new(origin, direction);
    let hits = trace(scene.query(), ray);
    assert_eq!(sides(scene, &ray, &hits), expected, "{ray:?}: {hits:?}");
    hits
}

/// The number of solids around a point, unless it is on a surface.
fn depth(oracle: &Oracle, point: Vec3) -> Option<i32> {
    let crossings = oracle.crossings(&Ray::new(point, [0.137_036, 0.577_215_7, 0.915_965_6]));
    let ahead = || crossings.iter().filter(|crossing| crossing.t >= 0.0);
    let clear = ahead().all(|crossing| crossing.t > 0.0 && !crossing.on_boundary);
    clear.then(|| ahead().map(|crossing| if crossing.det > 0.0 { -1 } else { 1 }).sum())
}

/// Checks that the entries and exits so far give the exact depth between hits and after them.
#[track_caller]
fn assert_depths(scene: &Scene, triangles: &[Triangle], rays: &[Ray]) {
    let oracle = Oracle::new(triangles);
    let mut inside = 0;
    for (ray, hits) in rays.iter().zip(all_hits(scene.query(), rays)) {
        let sides = sides(scene, ray, &hits);
        let counted = |t: f32| {
            let before = sides.chars().zip(&hits).filter(|(_, hit)| hit.t < t);
            before.map(|(side, _)| if side == 'i' { 1 } else { -1 }).sum::<i32>()
        };
        assert_eq!(counted(f32::INFINITY), 0, "{ray:?}: {sides} at {hits:?}");
        // No crossing of these lattices is near an odd multiple of 1/256, which rounds nothing.
        for t in [7.0, 7.75, 8.0, 8.75].map(|t| t + 1.0 / 256.0) {
            if let Some(depth) = depth(&oracle, ray.at(t)) {
                assert_eq!(counted(t), depth, "{ray:?} at {t}: {sides} at {hits:?}");
                inside += depth;
            }
        }
    }
    assert!(inside > 10, "{inside}");
}

/// The triangles dealt out among objects, each under a transform that rounds nothing.
fn scattered(triangles: &[Triangle], parts: usize, random: &mut Random) -> Scene {
    let object = |part: usize| {
        let turn = random.pick(&[0, 1, 2]);
        let [x, y, z] = [0, 1, 2].map(|i| Vec3::AXES[(i + turn) % 3]);
        let [a, b, c] = [(); 3].map(|()| random.pick(&[1.0, 1.0, -1.0, 2.0, -0.5]));
        let matrix = Mat3::from_cols(a * x, b * y + random.pick(&[0.0, 1.0]) * x, c * z);
        let shift = (3.0 * random.point()).round();
        let local = |triangle: &Triangle| {
            let [a, b, c] = triangle.map(|corner| matrix.inverse() * (corner - shift));
            if matrix.determinant() > 0.0 { [a, b, c] } else { [a, c, b] }
        };
        let own: Vec<_> = triangles[part..].iter().step_by(parts).map(local).collect();
        Object::new(mesh(&own)).transform(Affine3A::from_mat3_translation(matrix, shift))
    };
    Scene::new((0..parts).map(object).collect::<Vec<_>>()).unwrap()
}

#[test]
fn lattice_solids_have_their_exact_depth_along_every_ray() {
    let random = &mut Random::new(60);
    let blob: Vec<_> = cells(3).filter(|_| random.pick(&[false, true])).collect();
    let ell = voxels([[0, 0, 0], [1, 0, 0], [0, 1, 0]], random);
    let solids = [
        Solid::sphere(0).map(|vertex| 2.0 * vertex).triangles(),
        lattice::with_t_junctions(&ell, random),
        ell,
        voxels(blob, random),
        lattice::terrain(random),
        // Cubes that share faces, edges and corners, and two in one place.
        cells(2).take(6).chain([[0; 3]]).flat_map(|cell| voxels([cell], random)).collect(),
    ];
    for triangles in solids {
        for parts in [0, 1, 5] {
            let scene = match parts {
                0 => meshes::scene(&triangles, Quality::High),
                _ => scattered(&triangles, parts, random),
            };
            assert_depths(&scene, &triangles, &lattice::rays(&triangles, 150, random));
        }
    }
}

#[test]
fn a_convex_solid_is_entered_once_and_left_once() {
    let random = &mut Random::new(61);
    for triangles in
        [Solid::sphere(0).triangles(), voxels([[0; 3]], random), voxels(cells(2), random)]
    {
        for scene in [alone(mesh(&triangles)), scattered(&triangles, 6, random)] {
            let rays = lattice::rays(&triangles, 400, random);
            let fronts = all_hits(scene.query().cull_back_faces(true), &rays);
            for (ray, fronts) in rays.iter().zip(fronts) {
                let sides = sides(&scene, ray, &scene.all_hits(ray));
                assert!(sides == "io" || sides == "oi", "{ray:?}: {sides}");
                assert_eq!(fronts.len(), 1, "{ray:?}");
            }
        }
    }
}

/// Each instance sees a rounded ray of its own, but the same one in all its triangles.
#[test]
fn instances_under_any_transform_balance() {
    let random = &mut Random::new(62);
    let triangles = lattice::terrain(random);
    let geometry = mesh(&triangles);
    for scale in [3.0, 1e-20, 1e20] {
        let turned = Affine3A::from_rotation_z(std::f32::consts::FRAC_PI_2);
        let transforms =
            [Affine3A::IDENTITY, Affine3A::from_scale(Vec3::new(1.0, -1.0, scale)), turned];
        let scene =
            Scene::new(transforms.map(|t| Object::new(geometry.clone()).transform(t))).unwrap();
        for ray in lattice::rays(&triangles, 500, random) {
            let line = ray.with_range(f32::NEG_INFINITY, f32::INFINITY);
            let sides = sides(&scene, &line, &scene.all_hits(&line));
            assert_eq!(2 * sides.matches('i').count(), sides.len(), "{ray:?}: {sides}");
        }
    }
}

#[test]
fn touching_solids_keep_both_crossings() {
    let random = &mut Random::new(63);
    let [low, high] = [0, 1].map(|z| voxels([[0, 0, z]], random));
    let cube = mesh(&low);
    for scene in [
        Scene::new([moved(&cube, [0.0; 3]), moved(&cube, [0.0, 0.0, 1.0])]).unwrap(),
        Scene::new([cube, mesh(&high)]).unwrap(),
        alone(mesh(&[low, high].concat())),
    ] {
        for [x, y] in [[0.5, 0.5], [0.25, 0.5], [0.0, 0.5], [1.0, 1.0]] {
            let hits = assert_sides(&scene, [x, y, -1.0], [0.0, 0.0, 1.0], "ioio");
            assert_eq!(distances(&hits), [1.0, 2.0, 2.0, 3.0]);
        }
    }
}

#[test]
fn each_touch_is_an_entry_and_an_exit() {
    let octahedron = Solid::sphere(0).map(|vertex| 8.0 * vertex).geometry();
    let scene = Scene::new([[0.0; 3], [8.0, 8.0, 20.0]].map(|by| moved(&octahedron, by))).unwrap();
    let ray = Ray::new([4.0, 4.0, -20.0], Vec3::Z);
    let hits = trace(scene.query(), ray);
    assert_eq!(distances(&hits), [20.0, 20.0, 40.0, 40.0]);
    assert!(hits.chunks(2).all(|touch| ["io", "oi"].contains(&&*sides(&scene, &ray, touch))));
}

#[test]
fn sheets_count_once_at_their_seams_and_rims() {
    // Halves that meet along x = 0, then single ones on alternate sides.
    let half = |side: f32, z| [[0.0, -side, z], [side, 0.0, z], [0.0, side, z]];
    let halves =
        [half(1.0, 0.0), half(-1.0, 0.0), half(-1.0, 1.0), half(1.0, 2.0), half(-1.0, 3.0)];
    let objects = (0..5).map(|i| Object::new(soup(&halves[i..=i])).mask(1 << i));
    let (joined, apart) = (alone(soup(&halves)), Scene::new(objects).unwrap());
    for y in [0.0, 1.0] {
        let ray = Ray::new([0.0, y, -1.0], Vec3::Z);
        for scene in [&joined, &apart] {
            let hits = assert_sides(scene, ray.origin.into(), [0.0, 0.0, 1.0], "oooo");
            assert_eq!(distances(&hits), [1.0, 2.0, 3.0, 4.0]);
            assert_eq!(trace(scene.query(), ray.with_range(2.0, 3.0)), hits[1..3]);
            // The other half stands in for one that is skipped.
            let others = all_hits(scene.query().skip(&[Some(hits[0])]), &[ray]);
            assert!(others[0][0] != hits[0] && distances(&others[0]) == distances(&hits));
        }
        assert_eq!(distances(&trace(apart.query().mask(0b1010), ray)), [1.0, 3.0]);
    }
}

/// The normal of this sliver, rounded to `f64`, is perpendicular to the ray.
#[test]
fn the_side_of_a_triangle_is_exact() {
    let tiny = 2f32.powi(-70);
    for side in [1.0, -1.0] {
        let scene = alone(soup(&[[[side * tiny, 0.0, 0.0], [1.0, 1.0, 0.0], [2.0, 2.0, 0.0]]]));
        assert_sides(&scene, [1.0, 1.0, 1.0], [0.0, 0.0, -1.0], if side > 0.0 { "o" } else { "i" });
    }
}

#[test]
fn small_distant_solids_have_an_entry_and_an_exit() {
    let (radius, size) = (0.001, Vec3::splat(0.001));
    let ball = Geometry::sphere(Vec3::ZERO, radius).unwrap();
    let scenes = [
        alone(ball.clone()),
        alone(Geometry::spheres(&[[1.0, 1.0, 1.0, radius], [0.0, 0.0, 0.0, radius]]).unwrap()),
        placed(ball, Affine3A::from_scale(Vec3::new(-1.0, 1.0, -1.0))),
        placed(unit_sphere(), Affine3A::from_scale(size)),
        alone(Geometry::implicit("x^2 + y^2 + z^2 - 1e-6", -size, size).unwrap()),
        alone(Geometry::cuboid(-size, size).unwrap()),
    ];
    for (kind, scene) in scenes.iter().enumerate() {
        for (axis, across) in [(Vec3::X, Vec3::Y), (Vec3::NEG_Y, Vec3::Z), (Vec3::Z, Vec3::X)] {
            for (sin, cos) in [(0.0, 1.0), (0.6, 0.8)] {
                let ray = Ray::new(sin * radius * across - 1e5 * axis, axis);
                let hits = assert_sides(scene, ray.origin.into(), axis.into(), "io");
                assert!(hits.iter().all(|hit| (hit.t - 1e5).abs() < 0.01), "{kind}: {hits:?}");
                for (hit, way) in hits.iter().zip([-axis, axis]) {
                    let (surface, point) = (scene.surface(&ray, hit), sin * across + cos * way);
                    let (normal, point) =
                        if kind < 5 { (point, point) } else { (way, sin * across + way) };
                    assert!(surface.normal.abs_diff_eq(normal, 1e-3), "{kind}: {surface:?}");
                    assert!(
                        surface.position.abs_diff_eq(radius * point, 1e-6),
                        "{kind}: {surface:?}"
                    );
                }
                assert_eq!(trace(scene.query().cull_back_faces(true), ray), hits[..1]);
            }
        }
    }
}

#[test]
fn every_crossing_of_a_distant_implicit_shell_has_its_own_surface() {
    let shell = "abs(sqrt(x^2 + y^2 + z^2) - 0.002) - 0.0005";
    let scene = alone(Geometry::implicit(shell, [-0.003; 3], [0.003; 3]).unwrap());
    let ray = Ray::new([0.0, 0.0, -1e5], Vec3::Z);
    let hits = assert_sides(&scene, ray.origin.into(), [0.0, 0.0, 1.0], "ioio");
    for (hit, z) in hits.iter().zip([-0.0025, -0.0015, 0.0015, 0.0025]) {
        assert!((scene.surface(&ray, hit).position.z - z).abs() < 1e-6, "{hit:?}");
    }
    assert_eq!(trace(scene.query().cull_back_faces(true), ray), [hits[0], hits[2]]);
}

#[test]
fn grazing_rays_balance_on_every_solid_shape() {
    let random = &mut Random::new(64);
    let implicit = |f| Geometry::implicit(f, [-2.0; 3], [2.0; 3]).unwrap();
    let balls = [
        unit_sphere(),
        Geometry::spheres(&[[0.0, 0.0, 0.0, 1.0]]).unwrap(),
        implicit("x^2 + y^2 + z^2 - 1"),
    ];
    let boxes = [
        Geometry::cuboid([-1.0; 3], [1.0; 3]).unwrap(),
        implicit("max(abs(x), abs(y), abs(z)) - 1"),
    ];
    let cube: Vec<_> = voxels([[0; 3]], random).iter().map(|t| t.map(|p| 2.0 * p - 1.0)).collect();
    let mut tangents = Vec::new();
    for _ in 0..200 {
        let pole = random.pick(&Vec3::AXES) * random.pick(&[1.0, -1.0]);
        let direction = random.pick(&[1.0, 3.0]) * random.direction().reject_from(pole);
        tangents.push(Ray::new(pole - random.pick(&[0.25, 4.0]) * direction, direction));
    }
    let along_edges = lattice::rays(&cube, 200, random);
    let cases = balls.map(|ball| (ball, &tangents)).into_iter();
    for (kind, (geometry, rays)) in
        cases.chain(boxes.map(|solid| (solid, &along_edges))).enumerate()
    {
        let scene = alone(geometry);
        for (ray, hits) in rays.iter().zip(scene.query().all_hits_batch(rays)) {
            assert_eq!(sides(&scene, ray, &hits), "io", "{kind}, {ray:?}: {hits:?}");
        }
    }
    // A sheet has no inside, so a ray that touches it has one hit.
    assert_sides(&alone(implicit("abs(z)")), [0.1, 0.2, 1.0], [0.0, 0.0, -1.0], "i");
}
