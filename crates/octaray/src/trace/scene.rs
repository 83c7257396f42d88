//! Tracing the objects of a scene in turn.

use octaray_math::{Counter, NoCounter};

use super::batch::{Batch, Options, Rules};
use super::geometry::geometry;
use super::instances::Instances;
use super::kernel::traverse;
use super::set::one_in_set;
use crate::geometry::Kind;
use crate::hit::Answer;
use crate::{Hit, Kernel, Ray, Scene};

/// Answers a single ray.
#[inline(always)]
pub(crate) fn one<A: Answer>(
    scene: &Scene,
    options: &Options,
    ray: &Ray,
    skip: &[Option<Hit>],
) -> A {
    let mut answer = A::MISS;
    if let [only] = &scene.objects[..]
        && let Some(mesh) = only.plain_mesh(options.mask)
        && !matches!(
            options.kernel,
            Kernel::Packet4 | Kernel::Packet8 | Kernel::Bundle | Kernel::Stream
        )
    {
        let rules = Rules { object: 0, cull_back_faces: options.cull_back_faces, skip };
        one_in_set(mesh, options, rules, ray, &mut answer);
    } else {
        let (rays, answers) = (std::slice::from_ref(ray), std::slice::from_mut(&mut answer));
        self::scene(scene, options, Batch::new(rays, skip, answers), &mut NoCounter);
    }
    answer
}

/// Traces a batch through a scene.
pub(crate) fn scene<A: Answer, C: Counter>(
    scene: &Scene,
    options: &Options,
    mut batch: Batch<'_, A>,
    counter: &mut C,
) {
    // A plain mesh goes first, because it takes the rays as they are.
    let mut rest = &scene.loose[..];
    if let [object, others @ ..] = rest
        && let instance = &scene.objects[*object as usize]
        && instance.plain_mesh(options.mask).is_some()
    {
        geometry(&instance.geometry, *object, options, batch.lend(), counter);
        rest = others;
    }
    batch.clear(0..batch.rays.len());
    let Batch { rays, skip, answers, .. } = batch;
    for (tree, ids) in &scene.trees {
        let batch = Batch::new(rays, skip, answers);
        traverse(Instances::new(scene, tree, ids, options, batch), options, rays, counter);
    }
    let mut moved = Vec::new();
    for &object in rest {
        let instance = &scene.objects[object as usize];
        if instance.mask & options.mask == 0 {
            continue;
        }
        // A traversal starts from each ray's own limits, so earlier hits go into a copy.
        let has_tree = matches!(*instance.geometry.0, Kind::Mesh(_) | Kind::Spheres(_));
        let mut local = rays;
        let single;
        if instance.transform.is_some() || (has_tree && object != scene.loose[0]) {
            let localise = |(ray, answer): (&Ray, &A)| Ray {
                tmax: answer.tmax(ray),
                ..instance.localise(ray)
            };
            if let ([ray], [answer]) = (rays, &*answers) {
                single = [localise((ray, answer))];
                local = &single;
            } else {
                moved.clear();
                moved.extend(rays.iter().zip(&*answers).map(localise));
                local = &moved;
            }
        }
        let batch = Batch::new(local, skip, answers);
        geometry(&instance.geometry, object, options, batch, counter);
    }
}
