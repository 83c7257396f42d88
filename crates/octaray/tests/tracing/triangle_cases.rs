//! Faults that other ray tracers have had.

use octaray::glam::Vec3;
use octaray::{Error, Hit, Quality, Ray, Scene};

use crate::harness::{closest_hits, down};
use crate::meshes::{self, Triangle};

const TRI: Triangle = [Vec3::ZERO, Vec3::X, Vec3::Y];

fn triangle(corners: [[f32; 3]; 3]) -> Triangle {
    corners.map(Vec3::from)
}

fn stack(count: usize) -> Vec<Triangle> {
    (0..count).map(|level| TRI.map(|corner| corner.with_z(-(level as f32)))).collect()
}

/// The hit of a ray, alone and in a crowd of copies, at every build quality.
fn trace(triangles: &[Triangle], ray: Ray) -> Option<Hit> {
    let scenes = Quality::ALL.map(|quality| meshes::scene(triangles, quality));
    let hits =
        Vec::from_iter(scenes.iter().flat_map(|scene| closest_hits(scene.query(), &[ray; 17])));
    assert!(hits.iter().all(|hit| *hit == hits[0]));
    hits[0]
}

#[track_caller]
fn assert_hit(triangles: &[Triangle], ray: Ray, t: f32) -> Hit {
    let hit = trace(triangles, ray).expect("a hit");
    assert!((hit.t - t).abs() <= 1e-6 * t.abs(), "{hit:?}");
    hit
}

#[test]
fn worked_example_from_each_corner() {
    let [a, b, c] = [Vec3::ZERO, 4.0 * Vec3::X, 3.0 * Vec3::Y];
    let [wa, wb, wc] = [5.0 / 12.0, 0.25, 1.0 / 3.0];
    for (corners, u, v) in [([a, b, c], wb, wc), ([b, c, a], wc, wa), ([c, a, b], wa, wb)] {
        let hit = assert_hit(&[corners], Ray::new([1.0, 1.0, 5.0], [0.0, 0.0, -1.0]), 5.0);
        assert!((hit.u - u).abs() < 1e-6 && (hit.v - v).abs() < 1e-6, "{hit:?}");
    }
}

#[test]
fn shared_edge() {
    let first = triangle([[7.2, 0.0, 0.0], [7.2, 7.2, 0.0], [0.0; 3]]);
    let second = triangle([[0.0, 7.2, 0.0], [0.0; 3], [7.2, 7.2, 0.0]]);
    assert_hit(&[first, second], Ray::new([3.0, -0.5, 3.7], [-1.9, 1.6, -3.7]), 1.0);
}

#[test]
fn ray_in_the_face_of_a_box() {
    // Enough triangles on each side to keep the two in separate leaves.
    let mirrored = stack(16).into_iter().map(|t| t.map(|corner| corner.with_x(-corner.x)));
    let triangles: Vec<_> = stack(16).into_iter().chain(mirrored).collect();
    let ray = Ray::new([0.0, 0.25, 1.0], [0.0, 0.0, -1.0]);
    assert_eq!(assert_hit(&triangles, ray, 1.0).primitive, 0);
    assert_eq!(assert_hit(&triangles[16..], ray, 1.0).primitive, 0);
}

#[test]
fn negative_zero() {
    let directions = [[0.0, 0.0, -1.0], [-0.0, 0.0, -1.0], [0.0, -0.0, -1.0], [-0.0, -0.0, -1.0]];
    let rays = directions.map(|direction| Ray::new(down().origin, direction));
    for ray in rays {
        assert_hit(&stack(64), ray, 1.0);
    }
    let scene = meshes::scene(&stack(64), Quality::Standard);
    let mixed = closest_hits(scene.query(), &rays.repeat(16));
    assert!(mixed.iter().all(|hit| hit.is_some_and(|hit| hit.t == 1.0)));
}

#[test]
#[cfg(feature = "counters")]
fn axis_parallel_rays_visit_as_few_nodes_as_tilted_ones() {
    let scene = meshes::scene(&meshes::grid(256), Quality::Standard);
    for kernel in octaray::Kernel::ALL {
        let [vertical, tilted] = [[0.0, 0.0, -1.0], [0.01, 0.02, -1.0]].map(|direction| {
            let rays = [Ray::new([100.3, 57.6, 1.0], direction); 64];
            scene.query().kernel(kernel).count_closest_hits(&rays).node_visits
        });
        assert!(0 < vertical && vertical <= 2 * tilted, "{kernel}: {vertical} against {tilted}");
    }
}

#[test]
fn flat_box() {
    assert_hit(&[TRI], Ray::new([1.1, -0.5, 3.7], [-0.6, 0.5, -3.7]), 1.0);
}

#[test]
fn tiny_triangle() {
    for exponent in [-14, -40, -100, -140] {
        let size = 2f64.powi(exponent) as f32;
        let ray = Ray::new([size / 4.0, size / 4.0, 1.0], [0.0, 0.0, -1.0]);
        let hit = assert_hit(&[TRI.map(|corner| corner * size)], ray, 1.0);
        assert_eq!((hit.u, hit.v), (0.25, 0.25));
    }
}

#[test]
fn phantom_hit() {
    let corners = triangle([[0.5, 0.5, -1.0], [3.2, 1.0, -4.2], [0.6, 2.9, -3.5]]);
    assert_eq!(trace(&[corners], Ray::new([-8.5, 6.7, 1.8], [1.7, 0.8, -2.5])), None);
}

#[test]
fn ties_go_to_the_lowest_primitive() {
    for threads in [1, 3] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let scene = pool.install(|| meshes::scene(&vec![TRI; 100_000], Quality::High));
        let hits = closest_hits(scene.query(), &[down()]);
        assert_eq!(hits[0].map(|hit| hit.primitive), Some(0));
    }
}

#[test]
fn deep_tree() {
    let wall = |x: f32| triangle([[x, 0.0, 0.0], [x, 1.0, 0.0], [x, 0.0, 1.0]]);
    let triangles: Vec<_> = (-60..60).map(|exponent| wall(2f32.powi(exponent))).collect();
    let ray = Ray::new([0.0, 0.25, 0.25], [1.0, 0.0, 0.0]);
    assert_hit(&triangles, ray, 2f32.powi(-60));
    assert_eq!(meshes::scene(&triangles, Quality::Standard).all_hits(&ray).len(), 120);
}

#[test]
fn few_triangles() {
    assert_eq!(trace(&[], down()), None);
    for count in 1..=17 {
        assert_eq!(assert_hit(&stack(count), down(), 1.0).primitive, 0);
        let all = meshes::scene(&stack(count), Quality::Standard).all_hits(&down());
        assert_eq!(all.len(), count);
    }
}

#[test]
fn bad_triangles_are_counted_and_keep_their_numbers() {
    let high = |x| triangle([[x, 0.0, 0.5], [1.0, 0.0, 0.5], [0.0, 1.0, 0.5]]);
    let point = [Vec3::new(0.25, 0.25, 0.5); 3];
    let line = triangle([[0.0, 0.0, 0.5], [0.25, 0.25, 0.5], [1.0, 1.0, 0.5]]);
    let triangles = [high(f32::NAN), point, high(f32::NEG_INFINITY), line, TRI];
    assert_eq!(assert_hit(&triangles, down(), 1.0).primitive, 4);
    let stats = meshes::scene(&triangles, Quality::Standard).stats();
    assert_eq!((stats.non_finite, stats.without_area, stats.primitives), (2, 2, 1));
}

#[test]
fn bad_rays_miss_and_leave_their_neighbours_alone() {
    let scene = meshes::scene(&stack(20), Quality::Standard);
    let mut bad = vec![Ray::new(down().origin, Vec3::ZERO), down().with_range(2.0, 1.0)];
    for word in 0..8 {
        for value in [f32::NAN, f32::INFINITY].into_iter().take(if word < 7 { 2 } else { 1 }) {
            let mut words: [f32; 8] = bytemuck::cast(down());
            words[word] = value;
            bad.push(bytemuck::cast(words));
        }
    }
    for ray in bad {
        let mut rays = [down(); 64];
        (rays[0], rays[13]) = (ray, ray);
        for (index, hit) in closest_hits(scene.query(), &rays).iter().enumerate() {
            assert_eq!(hit.map(|hit| hit.t), (index != 0 && index != 13).then_some(1.0), "{ray:?}");
        }
    }
}

#[test]
fn limits_include_their_ends() {
    assert_hit(&stack(3), down().with_range(2.0, 2.0), 2.0);
    assert_hit(&stack(3), down().with_range(1f32.next_up(), 9.0), 2.0);
    assert_eq!(trace(&stack(3), down().with_range(0.0, 1f32.next_down())), None);
    assert_hit(&stack(3), Ray::new([0.25, 0.25, -1.0], Vec3::Z), 0.0);
    assert_hit(&stack(3), Ray::new([0.25, 0.25, 1.0], Vec3::Z).with_range(-2.5, 0.0), -2.0);
}

#[test]
fn directions_of_any_length() {
    for exponent in [-125, -100, -60, 60, 100, 126] {
        let length = 2f32.powi(exponent);
        assert_hit(&stack(20), Ray::new(down().origin, -length * Vec3::Z), 1.0 / length);
    }
}

#[test]
fn an_index_out_of_range_is_an_error() {
    let error = Scene::from_mesh(&[[0.0; 3]; 3], &[[0, 1, 2], [0, 3, 1]]).unwrap_err();
    assert_eq!(error, Error::IndexOutOfRange { triangle: 1, index: 3, vertices: 3 });
}

#[test]
fn edges_at_nearly_the_same_distance_each_count() {
    let edge = |z: f32| triangle([[0.0, -1.0, z], [0.0, 1.0, z], [1.0, 0.0, z]]);
    let triangles: Vec<_> = (0..4000).map(|index| edge((index / 2) as f32 * 1e-9)).collect();
    let all = meshes::scene(&triangles, Quality::Standard)
        .all_hits(&Ray::new([0.0, 0.0, -1000.0], Vec3::Z));
    assert_eq!(all.len(), 4000);
}

#[test]
fn skipping_a_primitive_that_does_not_exist_skips_nothing() {
    let scene = meshes::scene(&[TRI], Quality::Standard);
    let skip = [Some(Hit { t: 0.0, u: 0.0, v: 0.0, object: 0, primitive: 1 << 28 })];
    assert!(closest_hits(scene.query().skip(&skip), &[down()])[0].is_some());
}

#[test]
#[cfg(feature = "counters")]
fn a_flattened_instance_does_not_loosen_the_boxes_of_others() {
    use octaray::glam::Affine3A;
    use octaray::{Geometry, Object};

    let ball = Object::new(Geometry::sphere([0.0; 3], 0.4).unwrap());
    let row = (0..1000).map(|x| Affine3A::from_translation(x as f32 * Vec3::X));
    let flat =
        [[1.0, 1.0, 1e-6], [1e23, 1e-23, 1.0]].map(|scale| Affine3A::from_scale(scale.into()));
    let scene =
        Scene::new(row.chain(flat).map(|transform| ball.clone().transform(transform))).unwrap();
    let ray = Ray::new([500.0, 0.2, 5.0], [0.0, 0.0, -1.0]);
    assert_eq!(closest_hits(scene.query(), &[ray; 20])[0].map(|hit| hit.object), Some(500));
    assert!(scene.query().count_closest_hits(&[ray]).primitive_tests <= 4);
}
