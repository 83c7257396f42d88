//! Inside tests against rational arithmetic, and winding numbers against sums in `f64`.

use fastrand::Rng;
use octaray::glam::{Affine3A, DVec3, Vec3};
use octaray::{Change, Error, Geometry, Object, Quality, Ray, Scene};

use crate::harness::{alone, placed, unit_sphere};
use crate::meshes::{self, Solid, Triangle, point};
use crate::points::{aimed, contains, distance, moved, wild, winding_number, winding_numbers};
use crate::random::Random;
use crate::rational::Oracle;

const QUALITIES: [Quality; 3] = [Quality::Fast, Quality::Standard, Quality::High];

/// The six faces of a box, two triangles each, with the upper one last.
fn cube(min: Vec3, max: Vec3) -> Vec<Triangle> {
    let [x, y, z] = Vec3::AXES.map(|axis| axis * (max - min));
    let faces = [[y, z], [z, x], [x, y]].into_iter().flat_map(|[u, v]| {
        let top = max - u - v;
        [[min, min + v, min + u + v, min + u], [top, top + u, max, top + v]]
    });
    faces.flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]).collect()
}

fn flipped([a, b, c]: Triangle) -> Triangle {
    [a, c, b]
}

/// The points of a lattice with this step, from `-reach` to `reach` steps.
fn lattice(reach: i32, step: f32) -> Vec<Vec3> {
    let side = 2 * reach + 1;
    let cell = |i| [i % side, i / side % side, i / side / side].map(|own| (own - reach) as f32);
    (0..side.pow(3)).map(|i| Vec3::from(cell(i)) * step).collect()
}

/// Whether a point is on a closed mesh, or a ray in general position crosses that an odd number of times.
fn is_inside_exactly(oracle: &Oracle, start: Vec3) -> bool {
    let crossings = oracle.crossings(&Ray::new(start, [0.312_345_7, 0.771_913, 0.553_71]));
    let ahead = crossings.iter().filter(|crossing| crossing.t > 0.0);
    assert!(ahead.clone().all(|crossing| !crossing.on_boundary));
    ahead.count() % 2 == 1 || crossings.iter().any(|crossing| crossing.t == 0.0)
}

#[test]
fn closed_meshes_agree_with_rational_arithmetic_whichever_way_their_triangles_face() {
    let random = &mut Rng::with_seed(1);
    let coarse = Solid::sphere(1).map(|at| (at * 4.0).round() / 4.0).triangles();
    let turn = Random::new(1).rotation();
    let needle = Solid::sphere(1).map(|at| turn.transform_point3(at * Vec3::new(1.0, 1e-4, 0.01)));
    for given in [meshes::sphere(1, random), coarse, needle.triangles()] {
        let mut points = aimed(&given, 300, random);
        points.extend(lattice(2, 0.5));
        let oracle = Oracle::new(&given);
        let expected =
            Vec::from_iter(points.iter().map(|&start| is_inside_exactly(&oracle, start)));
        assert!((40..points.len() - 40).contains(&expected.iter().filter(|&&is| is).count()));

        for (share, scale) in
            [(0.0, 1.0), (1.0, 1.0), (0.4, 1.0), (0.0, 2f32.powi(-70)), (0.0, 2f32.powi(90))]
        {
            let face = |&own: &Triangle| if random.f32() < share { flipped(own) } else { own };
            let triangles =
                Vec::from_iter(given.iter().map(face).map(|own| own.map(|at| at * scale)));
            // Scaling is exact for all but subnormal numbers.
            let is_kept = |&(&at, _): &(&Vec3, _)| at * scale / scale == at;
            let kept = points.iter().zip(&expected).filter(is_kept);
            let (points, expected): (Vec<_>, Vec<bool>) =
                kept.map(|(at, is)| (at * scale, is)).unzip();
            for quality in QUALITIES {
                let scene = meshes::scene(&triangles, quality);
                assert_eq!(contains(scene.point_query(), &points), expected);
            }
        }
    }
}

#[test]
fn tetrahedra_of_numbers_of_any_size_agree_with_rational_arithmetic() {
    let (random, mut insiders) = (&mut Rng::with_seed(6), 0);
    for reach in [3, 12, 40, 127].repeat(6) {
        let [a, b, c, d] = [(); 4].map(|()| wild(reach, random));
        let triangles = [[a, b, c], [a, d, b], [b, d, c], [a, c, d]];
        let mut points = aimed(&triangles, 40, random);
        points.extend((0..10).map(|_| wild(reach, random)));
        points.retain(|point| point.is_finite());
        let (oracle, scene) =
            (Oracle::new(&triangles), meshes::scene(&triangles, Quality::Standard));
        for (is_inside, &start) in contains(scene.point_query(), &points).into_iter().zip(&points) {
            assert_eq!(is_inside, is_inside_exactly(&oracle, start), "{triangles:?} {start}");
            insiders += usize::from(is_inside);
        }
    }
    assert!(insiders > 200);
}

#[test]
fn boxes_that_overlap_nest_and_are_hollow_are_right_on_a_lattice_through_their_corners() {
    let boxes = [(-4.0, 2.0), (0.0, 4.0), (1.0, 2.0)]
        .map(|(min, max)| [Vec3::splat(min), Vec3::splat(max)]);
    let cavity = [Vec3::splat(-3.0), Vec3::splat(-1.0)];
    let mut triangles = Vec::from_iter(boxes.iter().flat_map(|&[min, max]| cube(min, max)));
    triangles.extend(cube(cavity[0], cavity[1]).into_iter().map(flipped));
    let (scene, points) = (meshes::scene(&triangles, Quality::High), lattice(10, 0.5));
    let numbers = winding_numbers(scene.point_query(), &points);
    for ((at, is_inside), number) in
        points.iter().zip(contains(scene.point_query(), &points)).zip(numbers)
    {
        let is_in = |[min, max]: &[Vec3; 2]| at.cmpge(*min).all() && at.cmple(*max).all();
        let is_in_cavity = at.cmpgt(cavity[0]).all() && at.cmplt(cavity[1]).all();
        assert_eq!(is_inside, boxes.iter().any(is_in) && !is_in_cavity, "{at}");
        // On a surface it is that of a point just beyond.
        let is_in = |[min, max]: &&[Vec3; 2]| at.cmpge(*min).all() && at.cmplt(*max).all();
        assert_eq!(number, boxes.iter().filter(is_in).count() as f32 - f32::from(is_in(&&cavity)));
    }
}

#[test]
fn triangles_that_face_the_wrong_way_or_are_there_twice_affect_only_their_own_part() {
    let solid = |min: f32, max: f32, wrong: usize| {
        let mut own = cube(Vec3::splat(min), Vec3::splat(max));
        own[..wrong].iter_mut().for_each(|triangle| *triangle = flipped(*triangle));
        own
    };
    let inward = |own: Vec<Triangle>| Vec::from_iter(own.into_iter().map(flipped));
    let stray = vec![[Vec3::X, Vec3::Y, Vec3::Z].map(|at| at + 50.0)];
    let mut split = solid(-2.0, 2.0, 6);
    let [a, b, c] = split.remove(11);
    split.extend([[a, b, b.midpoint(c)], [a, b.midpoint(c), c]]);
    let alternate = |own: Vec<Triangle>| {
        (0..).zip(own).map(|(i, own)| if i % 2 == 0 { flipped(own) } else { own }).collect()
    };

    // Each has the ends of the boxes that are inside, and of one that is not.
    let none = [9.0; 2];
    let cases: [(Vec<Vec<Triangle>>, _); 7] = [
        (vec![solid(-2.0, 1.0, 2), solid(-1.0, 2.0, 1)], [[-2.0, 1.0], [-1.0, 2.0], none]),
        (
            vec![solid(-2.0, 1.0, 0), solid(-1.0, 2.0, 0), stray.repeat(2)],
            [[-2.0, 1.0], [-1.0, 2.0], none],
        ),
        (vec![solid(-2.0, 2.0, 0), inward(solid(-1.0, 1.0, 1))], [[-2.0, 2.0], none, [-1.0, 1.0]]),
        (
            vec![alternate(solid(-2.0, 2.0, 0)), alternate(solid(-1.0, 1.0, 0))],
            [[-2.0, 2.0], none, [-1.0, 1.0]],
        ),
        (vec![solid(-2.0, 2.0, 6), stray], [[-2.0, 2.0], none, none]),
        (vec![split], [[-2.0, 2.0], none, none]),
        (vec![solid(-2.0, 2.0, 0)[..11].repeat(2)], [[-2.0, 2.0], none, none]),
    ];
    let points = lattice(4, 0.7);
    for (index, (parts, [first, second, hole])) in cases.into_iter().enumerate() {
        let scene = meshes::scene(&parts.concat(), Quality::Standard);
        // The last is open, and near its hole the winding number is high on both sides.
        let is_clear = |at: &Vec3| index < 6 || at.z < 2.0;
        for (is_inside, at) in contains(scene.point_query(), &points).into_iter().zip(&points) {
            let is_in = |[min, max]: [f32; 2]| min < at.min_element() && at.max_element() < max;
            let expected = (is_in(first) || is_in(second)) && !is_in(hole);
            assert!(is_inside == expected || !is_clear(at), "case {index} at {at}");
        }
    }
}

#[test]
fn a_triangle_in_several_leaves_counts_once() {
    let mut random = Random::new(2);
    let poses = Vec::from_iter((0..150).map(|_| {
        Affine3A::from_translation(0.3 * random.point())
            * random.rotation()
            * Affine3A::from_scale(Vec3::new(1.0, 0.03, 0.03))
    }));
    let rod = cube(-Vec3::ONE, Vec3::ONE);
    let wide = Vec::from_iter(poses.iter().flat_map(|&pose| moved(&rod, pose)));
    let triangles = Vec::from_iter(wide.iter().map(|own| own.map(|at| at.as_vec3())));
    let scene = meshes::scene(&triangles, Quality::High);
    assert!(scene.stats().references > triangles.len() * 5 / 4);
    let points = Vec::from_iter((0..500).map(|_| 0.4 * random.point()));
    for (number, &at) in winding_numbers(scene.point_query(), &points).into_iter().zip(&points) {
        assert_eq!(f64::from(number), winding_number(&wide, at).round().abs());
    }
}

/// Points within rounding of a triangle are passed over, as the reference cannot tell their side.
#[track_caller]
fn assert_winding(query: octaray::PointQuery, wide: &[[DVec3; 3]], points: &[Vec3]) -> Vec<f32> {
    let numbers = winding_numbers(query, points);
    for ((&number, is_inside), &at) in numbers.iter().zip(contains(query, points)).zip(points) {
        let expected = winding_number(wide, at);
        let is_right =
            (f64::from(number) - expected).abs() < 0.005 && is_inside == (number.abs() > 0.5);
        let is_on = || {
            wide.iter().any(|&own| distance(own, at.into()) < 1e-6 * at.length().max(1.0) as f64)
        };
        assert!(is_right || is_on(), "{at}: {number} and {is_inside}, not {expected}");
    }
    numbers
}

#[test]
fn open_meshes_and_soups_have_the_sum_of_their_solid_angles_whatever_their_tree() {
    let random = &mut Rng::with_seed(3);
    let ball = meshes::sphere(3, random);
    let bowl = Vec::from_iter(ball.iter().copied().filter(|own| own[0].y < 0.4));
    let sieve = Vec::from_iter(ball.iter().copied().filter(|_| random.f32() < 0.8));
    let lidless = cube(-Vec3::ONE, Vec3::ONE)[..10].to_vec();
    for triangles in [bowl, sieve, lidless, meshes::soup(300, random), meshes::grid(7)] {
        let points = [aimed(&triangles, 400, random), lattice(3, 0.5)].concat();
        let wide = moved(&triangles, Affine3A::IDENTITY);
        let [fast, standard, high] = QUALITIES.map(|quality| meshes::scene(&triangles, quality));
        let numbers = assert_winding(standard.point_query(), &wide, &points);
        assert!(
            [fast, high].iter().all(|own| winding_numbers(own.point_query(), &points) == numbers)
        );
    }
}

#[test]
fn points_on_the_chords_of_a_lid_are_like_any_others() {
    let (random, points) = (&mut Rng::with_seed(7), lattice(4, 0.5));
    let cell = |random: &mut Rng| Vec3::from([(); 3].map(|()| random.i32(-2..=2) as f32));
    // A rim of which three corners are in line, with others between them.
    for _ in 0..25 {
        let (middle, step) = (cell(random), cell(random));
        let rim = [middle - step, cell(random), cell(random), middle, middle + step, cell(random)];
        let fan = (0..6).map(|i| [rim[i], rim[(i + 1) % 6], Vec3::new(0.5, 0.25, 7.0)]);
        let fan = Vec::from_iter(fan.filter(|&[a, b, _]| a != b));
        let wide = moved(&fan, Affine3A::IDENTITY);
        assert_winding(meshes::scene(&fan, Quality::Standard).point_query(), &wide, &points);
    }
    let rim = [[2, -2, 1], [2, -1, -1], [0, 2, 2], [2, 0, 0], [2, 2, -1], [-2, -1, -2]];
    let rim = rim.map(|own| Vec3::from(own.map(|x| x as f32)));
    let fan = Vec::from_iter((0..6).map(|i| [rim[i], rim[(i + 1) % 6], Vec3::new(0.5, 0.25, 7.0)]));
    assert_winding(
        meshes::scene(&fan, Quality::Standard).point_query(),
        &moved(&fan, Affine3A::IDENTITY),
        &points,
    );
}

#[test]
fn the_errors_of_many_layers_do_not_add_up() {
    let (random, sheet) = (&mut Rng::with_seed(8), [[Vec3::ZERO, Vec3::X, Vec3::Y]]);
    let poses =
        Vec::from_iter((0..1000).map(|i| Affine3A::from_translation(i as f32 * 1e-4 * Vec3::Z)));
    let wide = Vec::from_iter(poses.iter().flat_map(|&pose| moved(&sheet, pose)));
    let geometry = meshes::geometry(&sheet, Quality::Standard);
    let objects = poses.iter().map(|&pose| Object::new(geometry.clone()).transform(pose));
    let points = Vec::from_iter((0..300).map(|i| point(random) * [3.0, 12.0][i % 2]));
    for scene in [Scene::new(objects.clone()).unwrap(), Scene::merged(objects).unwrap()] {
        assert_winding(scene.point_query(), &wide, &points);
    }
}

#[test]
fn open_instances_add_up_under_similarities_and_masks() {
    let (random, mut poses) = (&mut Rng::with_seed(4), Random::new(4));
    let bowl = Vec::from_iter(meshes::sphere(2, random).into_iter().filter(|own| own[0].y < 0.2));
    let geometry = meshes::geometry(&bowl, Quality::Standard);
    for count in [3, 120] {
        let transforms = Vec::from_iter((0..count).map(|_| {
            let scale = poses.pick(&[0.5, -1.0, 2.0]);
            Affine3A::from_translation(count as f32 / 15.0 * poses.point())
                * poses.rotation()
                * Affine3A::from_scale(Vec3::splat(scale))
        }));
        let objects = (0..).zip(&transforms).map(|(index, &transform)| {
            Object::new(geometry.clone()).transform(transform).mask(1 << (index % 2))
        });
        let points = Vec::from_iter((0..150).map(|_| (1.0 + count as f32 / 12.0) * point(random)));
        for scene in [Scene::new(objects.clone()).unwrap(), Scene::merged(objects).unwrap()] {
            for (mask, step) in [(3, 1), (1, 2)] {
                let seen = transforms.iter().step_by(step).flat_map(|&own| moved(&bowl, own));
                assert_winding(scene.point_query().mask(mask), &Vec::from_iter(seen), &points);
            }
        }
    }
}

#[test]
fn holes_are_found_again_after_an_update() {
    let closed = cube(-Vec3::ONE, Vec3::ONE);
    let mut scene = alone(meshes::deformable(&closed));
    assert_eq!(scene.winding_number(Vec3::ZERO), Ok(1.0));
    let mut positions = meshes::positions(&closed);
    positions[30..].fill([0.0; 3]);
    scene.update([Change::Vertices(0, &positions)]).unwrap();
    assert!((scene.winding_number(Vec3::ZERO).unwrap() - 5.0 / 6.0).abs() < 1e-6);
}

#[test]
fn solids_hold_their_points_under_any_transform() {
    let mut random = Random::new(5);
    let balls = Vec::from_iter((0..40).map(|_| random.point().extend(0.3).to_array()));
    let in_balls =
        |p: Vec3| balls.iter().filter(|own| p.distance(Vec3::from_slice(*own)) < 0.3).count();
    let in_cube = |p: Vec3| usize::from(p.abs().max_element() < 1.0);
    let solids: [(Geometry, &dyn Fn(Vec3) -> usize); 6] = [
        (unit_sphere(), &|p| usize::from(p.length() < 1.0)),
        (Geometry::plane(Vec3::Y, Vec3::Y).unwrap(), &|p| usize::from(p.y < 1.0)),
        (Geometry::cuboid(-Vec3::ONE, Vec3::ONE).unwrap(), &in_cube),
        (meshes::geometry(&cube(-Vec3::ONE, Vec3::ONE), Quality::Standard), &in_cube),
        (Geometry::implicit("sqrt(x) - y", -Vec3::ONE, Vec3::ONE).unwrap(), &|p| {
            in_cube(p) * usize::from(p.x.sqrt() < p.y)
        }),
        (Geometry::spheres(&balls).unwrap(), &in_balls),
    ];
    let poses = Vec::from_iter((0..30).map(|_| random.transform(3.0)));
    let all = || solids.iter().cycle().zip(&poses);
    let objects = all().map(|((geometry, _), &pose)| Object::new(geometry.clone()).transform(pose));
    let scene = Scene::new(objects).unwrap();
    let points = Vec::from_iter((0..600).map(|_| 4.0 * random.point()));
    for (number, &at) in winding_numbers(scene.point_query(), &points).into_iter().zip(&points) {
        let each = all().map(|((_, count), pose)| count(pose.inverse().transform_point3(at)));
        assert_eq!(number, each.sum::<usize>() as f32);
    }
}

#[test]
fn quads_are_one_mesh_that_can_be_closed() {
    let faces = cube(-Vec3::ONE, Vec3::ONE);
    let quad = |&[a, b, c]: &Triangle| Geometry::quad(a, b - a, c - b).unwrap();
    let (quads, points) = (Vec::from_iter(faces.iter().step_by(2).map(quad)), lattice(3, 0.5));
    let mirror = Affine3A::from_scale(Vec3::new(-1.0, 2.0, 1.0));
    for count in [5, 6] {
        let objects = quads[..count].iter().map(|own| Object::new(own.clone()).transform(mirror));
        let wide = moved(&faces[..2 * count], mirror);
        assert_winding(Scene::new(objects).unwrap().point_query(), &wide, &points);
    }
}

#[test]
fn what_has_no_winding_number_is_an_error() {
    let (stretch, grid) = (Affine3A::from_scale(Vec3::new(1.0, 2.0, 1.0)), meshes::grid(2));
    let open = meshes::geometry(&grid, Quality::Standard);
    let disk = Geometry::disk(Vec3::ZERO, Vec3::Z, 1.0).unwrap();
    for scene in [alone(disk), placed(open.clone(), stretch)] {
        assert!(matches!(scene.contains(Vec3::X), Err(Error::Unsupported { object: 0, .. })));
        assert!(scene.winding_number(Vec3::X).is_err() && scene.nearest(Vec3::X).is_ok());
    }
    let merged = Scene::merged([Object::new(open).transform(stretch)]).unwrap();
    assert_winding(merged.point_query(), &moved(&grid, stretch), &lattice(2, 0.7));
}
