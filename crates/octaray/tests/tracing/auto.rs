//! The shortcuts that `auto` takes change no result.

use fastrand::Rng;
use glam::Vec3;
use octaray::{Candidate, Isa, Kernel, Quality, Query, Ray, Scene};

use crate::harness::{all_hits, bits, closest_hits};
use crate::meshes::{self, Triangle};
use crate::random::Random;

/// A box from -3 to 3 that lacks half a wall, which comes first, around a fine ball.
fn room() -> Scene {
    let quad = |axis: usize, side: f32| {
        let (normal, u, v) =
            (Vec3::AXES[axis], Vec3::AXES[(axis + 1) % 3], Vec3::AXES[(axis + 2) % 3]);
        let [a, b, c, d] = [-u - v, u - v, u + v, v - u].map(|at| 3.0 * (at + side * normal));
        [[a, b, c], [a, c, d]]
    };
    let walls = (0..6).flat_map(|wall| quad(wall / 2, [-1.0, 1.0][wall % 2])).skip(1);
    let triangles: Vec<Triangle> = walls.chain(meshes::sphere(4, &mut Rng::with_seed(1))).collect();
    meshes::scene(&triangles, Quality::Standard)
}

#[test]
fn walls_block_only_the_rays_for_which_they_count() {
    let (scene, mut random) = (room(), Random::new(1));
    let ray = |index: usize| {
        // Some start on a wall, and some end a hair before or behind one.
        let origin = (2.0 * random.point()).with_x([1.5, 3.0, 1.5, -2.0][index / 640 % 4]);
        let ray = Ray::new(
            origin,
            if index < 1500 { Vec3::new(1.0, 0.2, 0.1) } else { random.direction() },
        );
        let t = scene.closest_hit(&ray).map_or(1.0, |hit| hit.t);
        ray.with_range(0.0, random.pick(&[f32::INFINITY, f32::INFINITY, 9.0, t, t.next_down()]))
    };
    let rays = Vec::from_iter((0..3001).map(ray));
    let first = closest_hits(scene.query(), &rays);
    let is_wall = |hit: &&octaray::Hit| hit.primitive < 11;
    assert!(first.iter().flatten().filter(is_wall).count() > rays.len() / 2);

    let masks = Vec::from_iter((0..rays.len()).map(|ray| u32::from(ray % 7 != 0)));
    let odd = |candidate: &Candidate| {
        !(candidate.ray + candidate.hit.primitive as usize).is_multiple_of(3)
    };
    let query = scene.query();
    for query in [
        query.skip(&first),
        query.ray_masks(&masks),
        query.filter(&odd),
        query.cull_back_faces(true),
    ] {
        assert_ne!(closest_hits(query, &rays), first);
    }
}

#[track_caller]
fn assert_as_single_rays(query: Query, rays: &[Ray]) {
    let expected = query.kernel(Kernel::Simd8).closest_hits(rays);
    assert!(expected.iter().flatten().count() > rays.len() / 10);
    for isa in Isa::available() {
        let (hits, blocked) = (query.isa(isa).closest_hits(rays), query.isa(isa).any_hits(rays));
        assert!(
            hits.iter()
                .map(|hit| hit.as_ref().map(bits))
                .eq(expected.iter().map(|hit| hit.as_ref().map(bits)))
        );
        assert!(blocked.into_iter().eq(expected.iter().map(Option::is_some)));
    }
}

#[test]
fn rays_keep_their_places_and_options_when_they_are_sorted() {
    let (scene, mut random) = (room(), Random::new(2));
    let point = Vec3::new(0.3, 0.2, 2.5);
    let kinds: [&dyn Fn(Vec3) -> Ray; 3] =
        [&|at| Ray::new(point, at - point), &|at| Ray::new(at + point, -point), &|at| {
            Ray::new(at, point - at).with_range(0.0, 1.0)
        }];
    for kind in kinds {
        let rays = Vec::from_iter((0..20_000).map(|_| kind(random.point().with_z(0.0))));
        let odd = |candidate: &Candidate| {
            !(candidate.ray + candidate.hit.primitive as usize).is_multiple_of(3)
        };
        assert_as_single_rays(scene.query().sequential().filter(&odd), &rays);
        assert_as_single_rays(scene.query(), &rays);
    }
}

#[test]
fn narrow_runs_reach_what_lies_behind_a_surface_with_holes() {
    // Runs find the first surface finer than their rays, and put the others off.
    let rng = &mut Rng::with_seed(5);
    let ball = meshes::sphere(5, rng);
    let shells =
        [1.0, 0.7, 0.2].map(|radius| ball.iter().map(move |own| own.map(|at| radius * at)));
    let triangles = Vec::from_iter(shells.into_iter().flatten().filter(|_| rng.f32() < 0.93));
    let (scene, point) = (meshes::scene(&triangles, Quality::Standard), Vec3::new(0.5, 1.0, 4.0));
    let pixel = |index: usize| {
        let (tile, within) = (index / 64, index % 64);
        let [x, y] = [tile % 20 * 8 + within % 8, tile / 20 * 8 + within / 8];
        Vec3::new(x as f32 / 80.0 - 1.0, y as f32 / 80.0 - 1.0, -1.1)
    };
    let kinds: [&dyn Fn(Vec3) -> Ray; 3] =
        [&|at| Ray::new(point, at - point), &|at| Ray::new(at, Vec3::Z), &|at| {
            Ray::new(at, point - at).with_range(0.0, 1.0)
        }];
    for kind in kinds {
        let rays = Vec::from_iter((0..160 * 160).map(|index| kind(pixel(index))));
        assert_as_single_rays(scene.query().kernel(Kernel::Stream), &rays);
    }
}

#[test]
fn a_stack_of_one_triangle_gives_each_copy_once_and_the_first_as_closest() {
    const COPIES: usize = 3000;
    let scene = meshes::scene(&[[Vec3::ZERO, Vec3::X, Vec3::Y]; COPIES], Quality::Standard);
    let mut random = Random::new(3);
    let rays = Vec::from_iter((0..70).map(|_| {
        let origin = random.point() + 2.0 * Vec3::Z;
        Ray::new(origin, Vec3::new(0.3, 0.3, 0.0) - origin)
    }));
    for hits in all_hits(scene.query(), &rays) {
        assert!(hits.iter().map(|hit| hit.primitive as usize).eq(0..COPIES));
    }
}

#[cfg(feature = "counters")]
#[test]
fn far_origins_and_diagonal_slivers_take_little_more_work() {
    let (rng, mut random) = (&mut Rng::with_seed(4), Random::new(4));
    let ball = meshes::scene(&meshes::sphere(5, rng), Quality::Standard);
    let targets = Vec::from_iter((0..1000).map(|_| (0.5 * random.point(), random.direction())));
    let tests = |kernel: Kernel, distance: f32| {
        let ray = |&(target, way): &(Vec3, Vec3)| Ray::new(target - distance * way, way);
        let rays = Vec::from_iter(targets.iter().map(ray));
        ball.query().kernel(kernel).count_closest_hits(&rays).primitive_tests
    };
    for kernel in Kernel::ALL {
        assert!(tests(kernel, 1e6) < 4 * tests(Kernel::Auto, 3.0), "{kernel:?}");
    }

    // Unless they are cut, each has most of the others' middles in its box.
    let sliver = |_| {
        let (start, width) = (random.point(), 1e-3 * random.direction());
        [start - Vec3::ONE, start + Vec3::ONE, start + Vec3::ONE + width]
    };
    let slivers = Vec::from_iter((0..2000).map(sliver));
    let rays = Vec::from_iter(targets.iter().map(|&(origin, way)| Ray::new(origin, way)));
    let [fast, standard] = [Quality::Fast, Quality::Standard].map(|quality| {
        meshes::scene(&slivers, quality).query().count_closest_hits(&rays).primitive_tests
    });
    assert!(2 * standard < fast, "{standard} {fast}");
}
