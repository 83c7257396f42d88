//! Every hit along a ray, in one traversal.

use std::collections::BTreeSet;

use octaray_bvh::{Leaf, LeafData, single};
use octaray_kernel::Shape;
use octaray_kernel::triangle::Distance;
use octaray_math::{NoCounter, Rays};

use crate::geometry::Kind;
use crate::trace::{self, Options, Rules, skipped};
use crate::{Hit, Ray, Scene};

pub(crate) fn find(scene: &Scene, options: &Options, ray: &Ray, skip: &[Option<Hit>]) -> Vec<Hit> {
    let mut search = Search { scene, ids: &[], options, ray, skip, found: Vec::new() };
    for &object in &scene.loose {
        search.object(object);
    }
    for (tree, ids) in &scene.trees {
        search.ids = ids;
        single::traverse::<f32, _, _>(
            tree,
            LeafData::new(ids, 1),
            ray,
            &mut search,
            &mut NoCounter,
        );
    }
    let mut found = search.found;
    found.sort_unstable_by(|a, b| a.0.order(&b.0));
    // A triangle that was split is in several leaves.
    found.dedup();

    // Of the triangles that the ray meets on their boundary at exactly one `t`, the first stays.
    let mut boundary = BTreeSet::new();
    found.retain(|&(hit, on_boundary)| {
        let object = &scene.objects[hit.object as usize];
        let Some(corners) = on_boundary.then(|| object.geometry.triangle(hit.primitive)).flatten()
        else {
            return true;
        };
        boundary.insert(Distance::new(&object.localise(ray), corners))
    });
    found.into_iter().map(|(hit, _)| hit).collect()
}

struct Search<'a> {
    scene: &'a Scene,
    /// The object at each place of the top-level tree being searched.
    ids: &'a [u32],
    options: &'a Options,
    ray: &'a Ray,
    skip: &'a [Option<Hit>],
    /// Each hit, and whether it is on the boundary of a triangle.
    found: Vec<(Hit, bool)>,
}

impl Search<'_> {
    fn object(&mut self, object: u32) {
        let instance = &self.scene.objects[object as usize];
        let (ray, cull_back_faces) = (instance.localise(self.ray), self.options.cull_back_faces);
        if instance.mask & self.options.mask == 0 || !Rays::<f32>::splat(&ray).valid() {
            return;
        }
        let (rules, start) = (Rules { object, cull_back_faces, skip: self.skip }, self.found.len());
        let found = &mut self.found;
        match &*instance.geometry.0 {
            Kind::Mesh(mesh) => trace::one_in_set(mesh, self.options, rules, &ray, found),
            Kind::Spheres(spheres) => {
                trace::one_in_set(spheres, self.options, rules, &ray, found);
                for index in start..found.len() {
                    let first = found[index].0;
                    if let Some(sphere) = spheres.sphere(first.primitive) {
                        let beyond = ray.with_range(first.t.next_up(), ray.tmax);
                        crossings(&sphere, beyond, cull_back_faces, first, found);
                    }
                }
            }
            _ if skipped(self.skip, 0, object) == 0 => {}
            Kind::Analytic(shape) => {
                let ids = Hit { t: 0.0, u: 0.0, v: 0.0, object, primitive: 0 };
                crossings(shape, ray, cull_back_faces, ids, found);
            }
            Kind::Implicit(implicit) => {
                let hit = |t| (Hit { t, u: 0.0, v: 0.0, object, primitive: 0 }, false);
                found.extend(implicit.all_hits(&ray, cull_back_faces).into_iter().map(hit));
            }
        }
    }
}

impl single::Visitor<NoCounter> for Search<'_> {
    const ORDERED: bool = false;

    fn visit(&mut self, leaf: Leaf, _: &mut NoCounter) -> Option<f32> {
        self.object(self.ids[leaf.first()]);
        None
    }
}

/// Adds each crossing of a shape, with the object and primitive of `ids`.
fn crossings(shape: &impl Shape, mut ray: Ray, cull: bool, ids: Hit, found: &mut Vec<(Hit, bool)>) {
    while ray.tmin <= ray.tmax
        && let next = shape.intersect::<f32>(&Rays::splat(&ray), cull)
        && next.found
    {
        found.push((Hit { t: next.t, u: next.u, v: next.v, ..ids }, false));
        ray.tmin = next.t.next_up();
    }
}
