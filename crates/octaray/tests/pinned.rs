//! Hashes of hits. They are the same on every processor and under every compiler flag, which
//! `cargo xtask arm-test` checks. A change to one of them belongs in the changelog.

use octaray::glam::{Affine3A, Mat3, Vec3};
use octaray::{Geometry, Hit, Isa, Kernel, Nearest, Object, Ray, Scene};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// Points of the cube from -1 to 1, from a hash whose definition is published.
fn points(seed: u64) -> impl Iterator<Item = Vec3> {
    let number = move |index: u64| {
        (xxh3_64_with_seed(&index.to_le_bytes(), seed) >> 40) as f32 / (1 << 23) as f32 - 1.0
    };
    (0..).step_by(3).map(move |index| Vec3::from([0, 1, 2].map(|axis| number(index + axis))))
}

const SIDE: u32 = 40;

/// The vertices of a rough sheet, row by row.
fn posts() -> Vec<Vec3> {
    let along = |step: u32| 2.0 * step as f32 / SIDE as f32 - 1.0;
    let post = |(i, p): (u32, Vec3)| Vec3::new(along(i % SIDE), along(i / SIDE), 0.1 * p.z);
    (0..SIDE * SIDE).zip(points(1)).map(post).collect()
}

fn sheet() -> Geometry {
    let cells = (0..SIDE * (SIDE - 1)).filter(|i| i % SIDE < SIDE - 1);
    let triangles = cells.flat_map(|i| [[i, i + 1, i + SIDE], [i + 1, i + SIDE + 1, i + SIDE]]);
    let positions: Vec<_> = posts().into_iter().map(Into::into).collect();
    Geometry::mesh(&positions, &triangles.collect::<Vec<_>>()).unwrap()
}

fn shapes() -> Vec<Geometry> {
    let balls = points(2).take(50).map(|center| center.extend(0.06).to_array());
    let blob = "x^4 + y^2 + z^2 + 0.1 * sin(9 * x) * exp(y) - 0.2";
    let shapes = [
        Geometry::sphere([0.5, 0.4, 0.3], 0.3),
        Geometry::quad([-0.9, -0.8, 0.2], [0.7, 0.1, 0.2], [0.1, 0.6, -0.3]),
        Geometry::disk([-0.4, 0.5, -0.3], [0.3, 0.2, 0.9], 0.4),
        Geometry::cuboid([0.2, -0.9, -0.6], [0.8, -0.3, 0.1]),
        Geometry::spheres(&balls.collect::<Vec<_>>()),
        Geometry::implicit(blob, [-1.0; 3], [1.0; 3]),
    ];
    shapes.map(Result::unwrap).to_vec()
}

fn scattered_rays() -> Vec<Ray> {
    points(3)
        .zip(points(4))
        .map(|(from, to)| Ray::new(3.0 * from, to - 3.0 * from))
        .take(1500)
        .collect()
}

/// The hash of every closest hit with its surface, and of every answer for any hit.
fn hash(scene: &Scene, rays: &[Ray], kernel: Kernel, isa: Isa) -> u64 {
    let query = scene.query().kernel(kernel).isa(isa);
    let hits = query.closest_hits(rays);
    assert!(hits.iter().flatten().count() > rays.len() / 4);
    let mut words: Vec<u32> = query.any_hits(rays).into_iter().map(u32::from).collect();
    for (ray, hit) in rays.iter().zip(hits) {
        let Some(hit @ Hit { t, u, v, object, primitive }) = hit else { continue };
        let surface = scene.surface(ray, &hit);
        let onward = surface.spawn(ray.direction).origin;
        let vectors = [Vec3::new(t, u, v), surface.position, surface.normal, onward];
        words.extend(vectors.iter().flat_map(Vec3::to_array).map(f32::to_bits));
        words.extend([object, primitive]);
    }
    xxh3_64(&words.into_iter().flat_map(u32::to_le_bytes).collect::<Vec<_>>())
}

#[track_caller]
fn assert_pinned(scene: &Scene, rays: &[Ray], pinned: u64) {
    for isa in Isa::available() {
        for kernel in [Kernel::Auto, Kernel::Scalar, Kernel::Packet4, Kernel::Bundle] {
            let found = hash(scene, rays, kernel, isa);
            assert!(found == pinned, "{kernel} on {isa} gives {found:#018x}");
        }
    }
}

#[test]
fn scattered_rays_on_a_mesh() {
    assert_pinned(&Scene::new([sheet()]).unwrap(), &scattered_rays(), 0x45e2_d593_a893_1eca);
}

#[test]
fn rays_through_the_vertices_of_a_mesh() {
    let eye = Vec3::new(0.25, -0.5, 4.0);
    let pair = |post: Vec3| [Ray::new(eye, post - eye), Ray::new(post.with_z(1.0), Vec3::NEG_Z)];
    let rays: Vec<_> = posts().into_iter().flat_map(pair).collect();
    assert_pinned(&Scene::new([sheet()]).unwrap(), &rays, 0x57e6_584b_56cf_fa41);
}

#[test]
fn each_kind_of_shape() {
    let floor = Geometry::plane([0.0, -1.0, 0.0], [0.1, 1.0, 0.2]).unwrap();
    let scene = Scene::new(shapes().into_iter().chain([floor])).unwrap();
    assert_pinned(&scene, &scattered_rays(), 0x1759_084f_497b_ace9);
}

#[test]
fn sheared_instances() {
    let mut numbers = points(5);
    let geometries = shapes().into_iter().chain([sheet()]).cycle().take(28);
    let objects = geometries.map(|geometry| {
        let [x, y, z, shift] = [(); 4].map(|()| numbers.next().unwrap());
        let matrix = Mat3::IDENTITY * 0.4 + Mat3::from_cols(x, y, z) * 0.15;
        Object::new(geometry).transform(Affine3A::from_mat3_translation(matrix, shift))
    });
    assert_pinned(&Scene::new(objects).unwrap(), &scattered_rays(), 0x4f1b_2fba_58eb_f86e);
}

#[test]
fn points_around_open_meshes_and_shapes() {
    let turned = Affine3A::from_mat3(Mat3::from_cols(Vec3::Z, Vec3::X, Vec3::Y) * 0.7);
    let solids = shapes().into_iter().enumerate().filter(|(index, _)| ![2, 5].contains(index));
    let objects = solids.map(|(_, geometry)| geometry).chain([sheet()]).map(Object::new);
    let scene = Scene::new(objects.chain([Object::new(sheet()).transform(turned)])).unwrap();
    let points = Vec::from_iter(points(6).take(1500).chain(posts()));
    for isa in Isa::available() {
        let query = scene.point_query().isa(isa);
        let (mut nearest, mut numbers) =
            (vec![Nearest::NONE; points.len()], vec![0.0; points.len()]);
        query.write_nearest(&points, &mut nearest).unwrap();
        query.write_winding_numbers(&points, &mut numbers).unwrap();
        let found = xxh3_64(
            &[bytemuck::cast_slice(&nearest), bytemuck::cast_slice::<_, u8>(&numbers)].concat(),
        );
        assert!(found == 0xa933_6222_3bfd_fd70, "{isa} gives {found:#018x}");
    }
}
