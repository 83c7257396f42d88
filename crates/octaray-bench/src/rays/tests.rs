use glam::{DVec3, Vec3};

use super::*;

/// A square of diagonal 5 in the plane y = 0, wound so that its normal points away from the eye.
fn floor() -> (Scene, View) {
    let positions = [[0.0, 0.0, 0.0], [3.0, 0.0, 0.0], [3.0, 0.0, 4.0], [0.0, 0.0, 4.0]];
    let scene = Scene::from_mesh(&positions, &[[0, 1, 2], [0, 2, 3]]).unwrap();
    let view = View::outside(&scene.bounds());
    (scene, view)
}

fn mean(rays: &[Ray], value: impl Fn(&Ray) -> Vec3) -> DVec3 {
    rays.iter().map(|ray| value(ray).as_dvec3()).sum::<DVec3>() / rays.len() as f64
}

#[test]
fn the_sets_follow_their_definitions() {
    let (scene, view) = floor();
    let sets = Workload::standard(&scene, &view, RaySet::STANDARD, 0).unwrap();
    let any: Vec<bool> = sets.iter().map(|set| set.question == Question::Any).collect();
    assert_eq!(any, [false, true, true, false, false]);
    let [primary, shadow, ao, diffuse, random] = std::array::from_fn(|i| &sets[i].rays);
    assert_eq!((primary.len(), random.len()), (1 << 20, 1 << 19));

    let hits = primary.iter().filter_map(|ray| Some(ray.at(scene.closest_hit(ray)?.t)));
    let lifted: Vec<Vec3> = hits.map(|point| point + Vec3::Y * 5e-5).collect();
    for set in [shadow, ao, diffuse] {
        assert_eq!(set.len(), lifted.len());
        assert!(set.iter().zip(&lifted).all(|(ray, &p)| ray.origin.abs_diff_eq(p, 5e-6)));
    }
    let light = Vec3::new(1.5, 0.0, 2.0) + Vec3::new(-0.6, 1.0, 0.7).normalize() * 5.0;
    assert!(shadow.iter().all(|ray| ray.at(ray.tmax).abs_diff_eq(light, 1e-5)));
    assert!(ao.iter().all(|ray| (ray.direction.length() * ray.tmax - 0.5).abs() < 1e-5));
    assert!(diffuse.iter().all(|ray| ray.tmax == f32::INFINITY && ray.direction.y >= 0.0));

    // The mean cosine is 2/3 under a cosine distribution; a uniform coordinate's square, 1/3.
    assert!(mean(ao, |ray| ray.direction).abs_diff_eq(DVec3::Y * 2.0 / 3.0, 5e-3));
    assert!(mean(random, |ray| ray.direction).abs_diff_eq(DVec3::ZERO, 5e-3));
    let squares = mean(random, |ray| ray.direction * ray.direction);
    assert!(squares.abs_diff_eq(DVec3::splat(1.0 / 3.0), 5e-3));
    assert!(mean(random, |ray| ray.origin).abs_diff_eq(DVec3::new(1.5, 0.0, 2.0), 1e-2));
}

#[test]
fn a_set_depends_on_the_seed_and_not_on_the_other_sets() {
    let (scene, view) = floor();
    let last = |sets: &[RaySet], seed| {
        let rays = Workload::standard(&scene, &view, sets, seed).unwrap().pop().unwrap().rays;
        bytemuck::cast_slice::<Ray, u32>(&rays).to_vec()
    };
    assert!(last(&[RaySet::Ao, RaySet::Random], 1) == last(&[RaySet::Random], 1));
    assert!(last(&[RaySet::Random], 2) != last(&[RaySet::Random], 1));
}

#[test]
fn thinning_keeps_whole_runs_from_all_over_the_set() {
    let rays = (0..64 * RUN).map(|i| Ray::new([i as f32, 0.0, 0.0], Vec3::X)).collect();
    let thin = Workload { name: String::new(), question: Question::Any, rays }.thinned(4);
    assert_eq!(thin.rays.len(), 16 * RUN);
    let mut columns = [false; 4];
    for (group, run) in thin.rays.chunks(RUN).enumerate() {
        let first = run[0].origin.x as usize;
        assert_eq!((first / RUN / 4, run[RUN - 1].origin.x as usize), (group, first + RUN - 1));
        columns[first / RUN % 4] = true;
    }
    assert_eq!(columns, [true; 4]);
}

#[test]
fn the_everyday_and_hard_sets_follow_their_definitions() {
    let (scene, view) = floor();
    let sets = Workload::standard(&scene, &view, RaySet::ALL, 0).unwrap();
    let rays = |name| &sets.iter().find(|set| set.name == name).unwrap().rays;
    let sorted = |name| {
        let mut bits: Vec<[u32; 8]> = bytemuck::cast_slice(rays(name)).to_vec();
        bits.sort_unstable();
        bits
    };
    for (name, source) in [("rows", "primary"), ("shuffled", "diffuse")] {
        assert!(sorted(name) == sorted(source) && rays(name) != rays(source));
    }
    assert!(rays("rows")[..1024].is_sorted_by_key(|ray| ray.direction.x));

    // The floor fills its bounds, has four vertices and one diagonal, and faces down.
    let hits = |name| scene.any_hits(rays(name)).into_iter().filter(|&hit| hit).count();
    assert_eq!(["ortho", "far", "posts", "edges"].map(hits), [724 * 724, 724 * 724, 4, 1]);
    assert_eq!(rays("far")[0].origin.y, 5e6);
    assert_eq!((rays("sun").len(), hits("sun")), (128, 128));
    assert_eq!((rays("bake").len(), hits("bake")), (128, 0));
    assert_eq!((rays("vertices").len(), hits("vertices"), rays("bounce").len()), (64, 0, 0));
    assert_eq!(rays("lidar").len(), 4 * 64 * 2048);
    let ends = [0, 2047].map(|beam| rays("lidar")[beam].direction.with_y(0.0));
    assert!(
        (ends[0].normalize().dot(ends[1].normalize()) - 0.3426).abs() < 1e-3,
        "the cosine of 70 degrees"
    );
}

#[test]
fn names_give_sets_and_groups() {
    assert_eq!(RaySet::named(" Sun"), Ok(&[RaySet::Sun][..]));
    assert_eq!(RaySet::named("everyday").map(<[_]>::len), Ok(7));
    assert!(RaySet::named("moon").unwrap_err().ends_with("far, standard, everyday, hard, all"));
}
