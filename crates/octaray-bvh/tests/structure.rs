//! The builder's trees pass the structural check, whatever the boxes.

#![allow(clippy::disallowed_methods, reason = "these tests pin no bits")]

use glam::{DAffine3, DQuat, DVec3, Vec3};
use octaray_bvh::{Buffer, Clip, Reference, Settings, Splits, Tree, build, build_fast};
use octaray_math::Aabb;

struct Solid<'a>(&'a [Aabb]);

impl Clip for Solid<'_> {
    fn clip(&self, id: u64, axis: usize, position: f32) -> [Aabb; 2] {
        let [mut below, mut above] = [self.0[id as usize]; 2];
        (below.max[axis], above.min[axis]) = (position, position);
        [below, above]
    }
}

fn tree_of(boxes: &[Aabb], leaf_size: usize, splits: Splits<'_>) -> (Tree, Buffer<u64>) {
    let settings = Settings { leaf_size, slack: 0.0, splits };
    let mut references = Buffer::zeroed(settings.capacity(boxes.len()));
    for (id, &bounds) in boxes.iter().enumerate() {
        references[id] = Reference::new(bounds, id as u64);
    }
    build(&mut references, boxes.len(), settings)
}

fn fast_tree_of(boxes: &[Aabb]) -> (Tree, Buffer<u64>) {
    build_fast(&Vec::from_iter((0..).zip(boxes).map(|(id, &bounds)| Reference::new(bounds, id))), 8)
}

/// Mostly small boxes, and a few long ones.
fn scattered(count: usize) -> Vec<Aabb> {
    let mut random = fastrand::Rng::with_seed(7);
    let mut point = || Vec3::new(random.f32(), random.f32(), random.f32());
    (0..count)
        .map(|_| Aabb { min: point(), max: point().powf(40.0) })
        .map(|b| Aabb { max: b.min + b.max, ..b })
        .collect()
}

fn holds(outer: &Aabb, inner: Aabb) -> bool {
    outer.union(inner) == *outer
}

#[test]
fn every_box_is_in_one_leaf_that_holds_it() {
    let cube = |size: f32| Aabb { min: Vec3::splat(size), max: Vec3::splat(1.01 * size) };
    let nested: Vec<_> = (-1400..1400).map(|step| cube(1.065f32.powi(step))).collect();
    let cases =
        [0, 1, 8, 9, 70_000].map(scattered).into_iter().chain([nested, vec![cube(1.0); 5000]]);
    for boxes in cases {
        let trees = [1, 8].map(|leaf_size| (leaf_size, tree_of(&boxes, leaf_size, Splits::Never)));
        for (leaf_size, (tree, ids)) in trees.into_iter().chain([(8, fast_tree_of(&boxes))]) {
            tree.validate(ids.len(), |place, leaf| holds(leaf, boxes[ids[place] as usize]))
                .unwrap();
            assert!(tree.leaves().all(|leaf| leaf.count() <= leaf_size));
            let mut sorted = ids.to_vec();
            sorted.sort_unstable();
            assert!(sorted.into_iter().eq(0..boxes.len() as u64));
        }
    }
}

#[test]
fn a_far_box_and_threads_leave_the_fast_tree_as_it_is() {
    let mut boxes = scattered(70_000);
    boxes.iter_mut().for_each(|each| each.max = each.min);
    boxes.push(Aabb { min: Vec3::splat(1e20), max: Vec3::splat(1e20) });
    let [(tree, ids), (_, other_ids)] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| fast_tree_of(&boxes))
    });
    assert!(*ids == *other_ids);
    tree.validate(ids.len(), |_, leaf| leaf.min.x > 2.0 || leaf.size().max_element() < 0.2)
        .unwrap();
}

#[test]
fn a_few_small_outliers_among_many_boxes_get_nodes_of_their_own() {
    let mut boxes = scattered(70_000);
    boxes.iter_mut().for_each(|each| each.max = each.min + 1e-3);
    for each in boxes.iter_mut().skip(5).step_by(9001) {
        *each = Aabb { min: each.min + 50.0, max: each.max + 50.0 };
    }
    let [(tree, ids), (_, other_ids)] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| tree_of(&boxes, 4, Splits::Never))
    });
    assert!(*ids == *other_ids);
    tree.validate(ids.len(), |_, leaf| leaf.min.x > 2.0 || leaf.size().max_element() < 0.2)
        .unwrap();
    assert!(tree.leaf_runs().flat_map(|run| run.leaves()).eq(tree.leaves()));
    assert!(tree.leaf_runs().flat_map(|run| run.places()).eq(0..ids.len()));
}

#[test]
fn a_refitted_tree_holds_its_new_boxes() {
    let (mut tree, ids) = tree_of(&scattered(5000), 8, Splits::Never);
    let mut boxes = scattered(tree.leaves().count());
    boxes.iter_mut().step_by(3).for_each(|each| *each = Aabb::EMPTY);
    tree.refit(&boxes);
    let places = tree.leaves().zip(&boxes).flat_map(|(leaf, &own)| vec![own; leaf.count()]);
    let places: Vec<Aabb> = places.collect();
    tree.validate(ids.len(), |place, leaf| holds(leaf, places[place])).unwrap();
    assert_eq!(tree.bounds(), boxes.into_iter().fold(Aabb::EMPTY, Aabb::union));
}

#[test]
fn a_turned_tree_is_enclosed_closely() {
    let mut random = fastrand::Rng::with_seed(3);
    let mut vector = || DVec3::new(random.f64(), random.f64(), random.f64()) - 0.5;
    let mut widths = [0.0; 2];
    for count in [1, 5, 20, 3000].repeat(50) {
        let ball = Vec::from_iter((0..count).map(|_| vector().normalize().as_vec3()));
        let boxes = Vec::from_iter(ball.iter().map(|&point| Aabb::EMPTY.include(point)));
        let (turn, shift) = (DQuat::from_scaled_axis(6.0 * vector()), 1e3 * vector());
        let transform = DAffine3::from_rotation_translation(turn, shift);
        let (tree, _) = tree_of(&boxes, 1, Splits::Never);
        let Aabb { min, max } = tree.enclose(&transform.as_affine3a()).unwrap();
        for point in ball.iter().map(|point| transform.transform_point3(point.as_dvec3())) {
            assert_eq!(point.clamp(min.as_dvec3(), max.as_dvec3()), point);
        }
        let turned_bounds = transform.matrix3.abs() * tree.bounds().size().as_dvec3();
        widths[0] += f64::from((max - min).element_sum());
        widths[1] += turned_bounds.element_sum();
    }
    assert!(widths[0] < 0.8 * widths[1], "{widths:?}");
    let (empty, _) = tree_of(&[], 1, Splits::Never);
    assert_eq!(empty.enclose(&Default::default()), None);
    let (tree, _) = tree_of(&scattered(9), 1, Splits::Never);
    assert_eq!(tree.enclose(&glam::Affine3A::from_scale(Vec3::MAX)), None);
}

#[test]
fn the_check_notices_faults() {
    let boxes = scattered(100);
    let (tree, ids) = tree_of(&boxes, 8, Splits::Never);
    assert!(tree.validate(ids.len(), |place, leaf| holds(leaf, boxes[place])).is_err());
    assert!(tree.validate(ids.len() + 1, |_, _| true).is_err());
    assert!(tree.validate(ids.len() - 1, |_, _| true).is_err());
}

#[test]
fn split_boxes_are_still_covered_and_threads_change_nothing() {
    let boxes = scattered(70_000);
    check_splits(&boxes, Splits::Large(&Solid(&boxes)));
    check_splits(&boxes, Splits::Spatial(&Solid(&boxes)));
}

fn check_splits(boxes: &[Aabb], splits: Splits<'_>) {
    let [(tree, ids), (other_tree, other_ids)] = [1, 4].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| tree_of(boxes, 8, splits))
    });
    assert!(*ids == *other_ids && tree.leaves().eq(other_tree.leaves()));
    assert!(ids.len() > boxes.len());

    let covered = std::cell::RefCell::new(vec![[false; 5]; boxes.len()]);
    let note = |place: usize, leaf: &Aabb| {
        let Aabb { min, max } = boxes[ids[place] as usize];
        for (step, flag) in covered.borrow_mut()[ids[place] as usize].iter_mut().enumerate() {
            *flag |= leaf.include(min.lerp(max, step as f32 / 4.0)) == *leaf;
        }
        true
    };
    tree.validate(ids.len(), note).unwrap();
    assert!(covered.into_inner().as_flattened().iter().all(|&flag| flag));
}
