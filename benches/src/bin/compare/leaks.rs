//! Rays that find a way out of a closed mesh.

use std::collections::BTreeMap;

use glam::Vec3;
use octaray::{Ray, Scene};
use octaray_bench::{Answers, Mesh, Question, Workload};

use crate::clock::Clock;
use crate::contenders::{Built, Calls, Tree};

pub(crate) struct Leaks {
    pub(crate) name: String,
    pub(crate) rays: usize,
    pub(crate) escaped: BTreeMap<Tree, usize>,
}

/// Rays towards every vertex and edge midpoint of a closed mesh, from the origin or else from the
/// centre of the bounds. There are none if both lie outside.
pub(crate) fn rays(mesh: &Mesh, scene: &Scene) -> Option<Workload> {
    let probes = [[0.3, 0.5, 0.8], [-0.7, 0.2, -0.4], [0.1, -0.9, 0.35]];
    let crossings = |point: Vec3, probe: [f32; 3]| scene.all_hits(&Ray::new(point, probe)).len();
    let inside = |&point: &Vec3| probes.iter().all(|&probe| crossings(point, probe) % 2 == 1);
    let origin = [Vec3::ZERO, scene.bounds().center()].into_iter().find(inside)?;
    let targets = mesh.clone().subdivided(1).ok()?.positions;
    let rays = (targets.into_iter().map(|target| Vec3::from(target) - origin))
        .filter(|direction| direction.is_finite() && *direction != Vec3::ZERO)
        .map(|direction| Ray::new(origin, direction));
    Some(Workload { name: "leaks".into(), question: Question::Closest, rays: rays.collect() })
}

/// The misses of the tree's most watertight call.
pub(crate) fn count(tree: &dyn Built, work: &Workload) -> usize {
    let misses = tree.tracers(Calls::Default).into_iter().map(|tracer| {
        let mut answers = Answers::Closest(vec![None; work.rays.len()]);
        (tracer.pass)(work, &mut answers, Clock::Wall);
        work.rays.len() - answers.hits()
    });
    misses.min().unwrap_or(work.rays.len())
}
