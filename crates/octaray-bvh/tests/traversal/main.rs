//! No traversal loses a box that a ray touches, and nothing that a caller does derails one.

mod cases;
mod driver;

use std::collections::BTreeSet;
use std::sync::Mutex;

use fastrand::Rng;
use glam::Vec3;
use octaray_bvh::bundle::{Cone, RAYS};
use octaray_bvh::{Clip, Leaf, Reference, Settings, Splits, Tree, build};
use octaray_math::{Aabb, Backend, Isa, Ray, Rays, WithBackend};

/// The size of the boxes, and their distance from zero in sizes.
const SCALES: [(f64, f64); 7] =
    [(1.0, 0.0), (0.37, 1e3), (1.0, -3e6), (1e-41, 0.0), (1e-20, 50.0), (1e15, 0.0), (1e31, 9.0)];

fn tree_of(boxes: &[Aabb], settings: Settings<'_>) -> (Tree, Vec<u32>) {
    let mut references =
        Vec::from_iter((0..).zip(boxes).map(|(id, &bounds)| Reference::new(bounds, id)));
    references.resize(settings.capacity(boxes.len()), bytemuck::Zeroable::zeroed());
    let (tree, ids) = build(&mut references, boxes.len(), settings);
    (tree, ids.iter().map(|&id| id as u32).collect())
}

fn places(leaf: Leaf) -> std::ops::Range<usize> {
    leaf.first()..leaf.first() + leaf.count()
}

/// A tree and its rays. For each ray, every place whose box it meets and where it enters that.
struct Case {
    tree: Tree,
    rays: Vec<Ray>,
    met: Vec<Vec<(usize, f32)>>,
}

fn for_each_case(check: impl Fn(&Case)) {
    let mut rng = Rng::with_seed(1);
    for (size, offset) in SCALES {
        for leaf_size in [1, 8] {
            let boxes = cases::boxes(&mut rng, size, offset);
            let (tree, ids) =
                tree_of(&boxes, Settings { leaf_size, slack: 0.0, splits: Splits::Never });
            let rays = cases::rays(&mut rng, &boxes, size);
            let meets = |ray| {
                let entries = ids.iter().map(|&id| cases::entry(ray, &boxes[id as usize]));
                Vec::from_iter(entries.enumerate().filter_map(|(place, t)| Some((place, t?))))
            };
            let met = Vec::from_iter(rays.iter().map(meets));
            assert!(met.iter().filter(|met| !met.is_empty()).count() > rays.len() / 4);
            check(&Case { tree, rays, met });
        }
    }
}

#[test]
fn every_box_that_a_ray_touches_is_visited_once() {
    for_each_case(|Case { tree, rays, met }| {
        for setup in driver::all() {
            let mut visits = vec![[0u8; 300]; rays.len()];
            driver::trace(setup, tree, rays, &mut |ray, leaf| {
                visits[ray][places(leaf)].iter_mut().for_each(|count| *count += 1);
                None
            });
            for ((ray, met), visits) in rays.iter().zip(met).zip(visits) {
                assert!(met.iter().all(|&(place, _)| visits[place] == 1), "{setup:?} {ray:?}");
            }
        }
    });
}

/// An ordered traversal finds the nearest box and all that tie with it, and any other finds some box.
#[test]
fn shortening_a_ray_loses_nothing_that_still_counts() {
    for_each_case(|Case { tree, rays, met }| {
        for setup @ (_, _, ordered) in driver::all() {
            let mut found = vec![Vec::new(); rays.len()];
            let nearest = |hits: &[(usize, f32)]| hits.iter().map(|hit| hit.1).reduce(f32::min);
            driver::trace(setup, tree, rays, &mut |ray, leaf| {
                found[ray].extend(met[ray].iter().filter(|hit| places(leaf).contains(&hit.0)));
                // The triangle test may report a `t` that is too small by this much.
                nearest(&found[ray])
                    .map(|t| if ordered { t - 9e-5 * t.abs() } else { f32::NEG_INFINITY })
            });
            for ((ray, met), found) in rays.iter().zip(met).zip(found) {
                assert_eq!(met.is_empty(), found.is_empty(), "{setup:?} {ray:?}");
                let t = nearest(met);
                let mut ties = met.iter().filter(|hit| Some(hit.1) == t);
                assert!(!ordered || ties.all(|hit| found.contains(hit)), "{setup:?} {ray:?}");
            }
        }
    });
}

#[test]
fn a_cone_holds_its_rays() {
    struct Around<'a>(&'a [Ray]);

    impl WithBackend for Around<'_> {
        type Output = Option<Cone>;

        fn run<B: Backend>(self) -> Option<Cone> {
            Cone::around::<B>(self.0)
        }
    }

    let (mut rng, mut forwards, mut backwards) = (Rng::with_seed(2), 0, 0);
    for (size, offset) in SCALES {
        let boxes = cases::boxes(&mut rng, size, offset);
        for run in cases::rays(&mut rng, &boxes, size).chunks(RAYS) {
            for cone in Isa::available().into_iter().filter_map(|isa| isa.run(Around(run))) {
                for ray in run.iter().filter(|ray| Rays::<f32>::splat(ray).valid()) {
                    let direction = cone.direction(&Rays::<f32>::splat(ray)).lane(0);
                    assert_eq!(cone.directions.include(direction), cone.directions, "{ray:?}");
                    let mut start = ray.origin.as_dvec3();
                    if direction == ray.direction {
                        forwards += 1;
                    } else {
                        start -= direction.as_dvec3();
                        backwards += 1;
                    }
                    let (min, max) = (cone.apex.min.as_dvec3(), cone.apex.max.as_dvec3());
                    assert_eq!(start.clamp(min, max), start, "{ray:?}");
                }
            }
        }
    }
    assert!(forwards > 1000 && backwards > 200, "{forwards} {backwards}");
}

/// Hits mean nothing here. But only the tree's own leaves may be shown, each at most once for a ray.
#[test]
fn arbitrary_boxes_clips_rays_and_limits_stay_within_the_tree() {
    struct Arbitrary(Mutex<Rng>);

    impl Clip for Arbitrary {
        fn clip(&self, _: u64, _: usize, _: f32) -> [Aabb; 2] {
            [(); 2].map(|()| cases::wild_box(&mut self.0.lock().unwrap()))
        }
    }

    let (mut rng, clip, mut visits) = (Rng::with_seed(3), Arbitrary(Rng::with_seed(4).into()), 0);
    for round in 0..90 {
        let count = [0, 1, 5, 40, 200][round % 5];
        let boxes = Vec::from_iter((0..count).map(|_| cases::wild_box(&mut rng)));
        let splits = [Splits::Never, Splits::Large(&clip), Splits::Spatial(&clip)][round % 3];
        let slack = [0.0, 0.0, 0.5, f32::MAX][rng.usize(..4)];
        let (tree, _) = tree_of(&boxes, Settings { leaf_size: rng.usize(1..=8), slack, splits });
        let leaves = BTreeSet::from_iter(tree.leaves().map(|leaf| (leaf.first(), leaf.count())));
        let ray = |_| {
            let [origin, direction] =
                [(); 2].map(|()| Vec3::from([(); 3].map(|()| cases::wild(&mut rng))));
            Ray::new(origin, direction)
                .with_range(cases::wild(&mut rng).abs(), 9.0 * cases::wild(&mut rng))
        };
        let rays = Vec::from_iter((0..[1, 3, 300][round / 30]).map(ray));
        for setup in driver::all() {
            let mut shown = BTreeSet::new();
            driver::trace(setup, &tree, &rays, &mut |ray, leaf| {
                assert!(leaves.contains(&(leaf.first(), leaf.count())), "{setup:?}");
                assert!(shown.insert((ray, leaf.first())), "{setup:?}");
                rng.bool().then(|| cases::wild(&mut rng))
            });
            visits += shown.len();
        }
    }
    assert!(visits > 10_000);
}
