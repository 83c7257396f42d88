//! Every hit along a ray.
//!
//! A traversal finds every triangle that the ray meets, edges and corners included. Of those that
//! it meets on their boundary, the ones count that a perturbed ray still meets. That ray crosses
//! the interiors of triangles alone, so it enters a closed mesh as often as it leaves it.

use std::cell::LazyCell;

use glam::Vec3;
use octaray_bvh::{Leaf, LeafData, Tree, single};
use octaray_kernel::triangle::{self, Perturbation};
use octaray_kernel::{Intersection, Shape};
use octaray_math::{NoCounter, Rays, power_of_two};

use crate::geometry::Kind;
use crate::object::Instance;
use crate::set::{Mesh, Splat};
use crate::trace::{self, Options, Rules, skipped};
use crate::{Hit, Ray, Scene};

/// A hit on a boundary has its `t` from the exact path, which is right to a few roundings. So those
/// at one point differ by less than this share.
const SAME_POINT: f32 = power_of_two(-20);

pub(crate) fn find(scene: &Scene, options: &Options, ray: &Ray, skip: &[Option<Hit>]) -> Vec<Hit> {
    let search = Search { scene, options, ray };
    let mut found = Vec::new();
    search.each_object(|object, instance, ray| {
        let rules = Rules { object, cull_back_faces: options.cull_back_faces, skip };
        collect(&instance.geometry.0, options, rules, ray, &mut found);
    });
    // The sort is stable, which keeps the crossings of one shape in their order.
    found.sort_by(|a, b| a.0.order(&b.0));
    // A triangle that was split is in several leaves.
    found.dedup();

    let on_boundary = found.extract_if(.., |&mut (_, on_boundary)| on_boundary);
    let boundary: Vec<_> = on_boundary.filter_map(|(hit, _)| search.boundary_hit(hit)).collect();
    let mut hits: Vec<Hit> = found.into_iter().map(|(hit, _)| hit).collect();
    if !boundary.is_empty() {
        hits.extend(search.crossings(&boundary));
        hits.sort_by(Hit::order);
    }
    hits
}

/// Adds the hits of a ray on one geometry, each with whether it is on the boundary of a triangle.
fn collect(kind: &Kind, options: &Options, rules: Rules, ray: &Ray, found: &mut Vec<(Hit, bool)>) {
    let Rules { object, cull_back_faces, skip } = rules;
    let hit = |Intersection { t, u, v }, primitive| (Hit { t, u, v, object, primitive }, false);
    let follows = |exit: &Intersection, first| *exit != first && exit.t <= ray.tmax;
    match kind {
        Kind::Mesh(mesh) => trace::one_in_set(mesh, options, rules, ray, found),
        Kind::Spheres(spheres) => {
            let start = found.len();
            trace::one_in_set(spheres, options, rules, ray, found);
            for index in (start..found.len()).filter(|_| !cull_back_faces) {
                let first = found[index].0;
                let exit = spheres.sphere(first.primitive).and_then(|sphere| sphere.exit(ray));
                let exit = exit.filter(|exit| follows(exit, first.intersection()));
                found.extend(exit.map(|exit| hit(exit, first.primitive)));
            }
        }
        _ if skipped(skip, 0, object) == 0 => {}
        Kind::Analytic(shape) => {
            let Some(first) = Intersection::nearest(shape, ray, cull_back_faces) else { return };
            let exit = shape.exit(ray).filter(|exit| !cull_back_faces && follows(exit, first));
            found.extend([first].into_iter().chain(exit).map(|crossing| hit(crossing, 0)));
        }
        Kind::Implicit(implicit) => {
            let crossings = implicit.all_hits(ray, cull_back_faces);
            found.extend(crossings.into_iter().map(|crossing| hit(crossing, 0)));
        }
    }
}

#[derive(Clone, Copy)]
struct Search<'a> {
    scene: &'a Scene,
    options: &'a Options,
    ray: &'a Ray,
}

impl<'a> Search<'a> {
    /// Visits each object that the query sees and the ray may hit, with the ray in its coordinates.
    fn each_object(self, mut visit: impl FnMut(u32, &Instance, &Ray)) {
        let mut visit = |object: u32| {
            let instance = &self.scene.objects[object as usize];
            let ray = instance.localise(self.ray);
            if instance.mask & self.options.mask != 0 && Rays::<f32>::splat(&ray).valid() {
                visit(object, instance, &ray);
            }
        };
        self.scene.loose.iter().copied().for_each(&mut visit);
        for (tree, ids) in &self.scene.trees {
            each_leaf(tree, LeafData::new(ids, 1), self.ray, &mut |leaf| visit(ids[leaf.first()]));
        }
    }

    fn boundary_hit(self, hit: Hit) -> Option<BoundaryHit<'a>> {
        let instance = &self.scene.objects[hit.object as usize];
        let corners = instance.geometry.triangle(hit.primitive)?;
        Some(BoundaryHit { hit, instance, ray: instance.localise(self.ray), corners })
    }

    /// The hits that count, among sorted ones on boundaries.
    ///
    /// The ray is moved into the first triangle, so that the closest hit stays. At a later point,
    /// the moved ray may pass by a rim or a ridge. It is then moved into the first triangle there.
    /// That leaves the balance alone unless the ray runs within a face, at whose two ends it must
    /// be on the same side.
    fn crossings(self, boundary: &[BoundaryHit]) -> Vec<Hit> {
        let within_a_face = LazyCell::new(|| self.runs_within_a_face());
        let together = |a: &BoundaryHit, b: &BoundaryHit| {
            b.hit.t - a.hit.t <= SAME_POINT * a.hit.t.abs() + f32::MIN_POSITIVE
        };
        let mut crossings = Vec::new();
        for point in boundary.chunk_by(together) {
            let before = crossings.len();
            crossings.extend(boundary[0].kept_with(point));
            if crossings.len() == before && !*within_a_face {
                crossings.extend(point[0].kept_with(point));
            }
        }
        crossings
    }

    /// Whether any part of the ray's line lies in a triangle that it is parallel to.
    fn runs_within_a_face(self) -> bool {
        let line = &self.ray.with_range(f32::NEG_INFINITY, f32::INFINITY);
        let mut within = false;
        Search { ray: line, ..self }.each_object(|_, instance, line| {
            let Kind::Mesh(mesh) = &*instance.geometry.0 else { return };
            each_leaf(&mesh.tree, mesh.blocks().data(), line, &mut |leaf| {
                for index in 0..leaf.count() {
                    let stored = Mesh::lanes::<f32>(&Splat(mesh.blocks().get(leaf), index));
                    let corners = [stored.a, stored.b, stored.c].map(|corner| corner.lane(0));
                    within = within || triangle::runs_within(line, corners);
                }
            });
        });
        within
    }
}

/// A hit on an edge or a corner of a triangle, with the ray in the coordinates of its object.
struct BoundaryHit<'a> {
    hit: Hit,
    instance: &'a Instance,
    ray: Ray,
    corners: [Vec3; 3],
}

impl BoundaryHit<'_> {
    /// The hits that remain when the ray is moved into this triangle.
    fn kept_with(&self, hits: &[BoundaryHit]) -> impl Iterator<Item = Hit> {
        let inwards = Perturbation::into_triangle(self.ray.origin, self.corners);
        let kept = move |other: &&BoundaryHit| {
            let there = inwards.transformed(self.instance.directions_to(other.instance));
            there.keeps(&other.ray, other.corners)
        };
        hits.iter().filter(kept).map(|other| other.hit)
    }
}

/// Visits each leaf that may hold a hit of the ray.
fn each_leaf(tree: &Tree, leaves: LeafData, ray: &Ray, visit: &mut dyn FnMut(Leaf)) {
    struct Each<'a>(&'a mut dyn FnMut(Leaf));

    impl single::Visitor<NoCounter> for Each<'_> {
        const ORDERED: bool = false;

        fn visit(&mut self, leaf: Leaf, _: &mut NoCounter) -> Option<f32> {
            self.0(leaf);
            None
        }
    }
    single::traverse::<f32, _, _>(tree, leaves, ray, &mut Each(visit), &mut NoCounter);
}
