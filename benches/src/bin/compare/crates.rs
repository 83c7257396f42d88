//! The Rust peers, `obvhs` and `bvh`. Neither reports `u` and `v`, which are left at zero.

use bvh::aabb::{Aabb, Bounded};
use bvh::bounding_hierarchy::{BHShape, BoundingHierarchy};
use glam::Vec3A;
use obvhs::BvhBuildParams;
use obvhs::cwbvh::CwBvh;
use obvhs::cwbvh::builder::build_cwbvh_from_tris;
use obvhs::ray::{Ray, RayHit};
use obvhs::rt_triangle::RtTriangle;
use obvhs::triangle::Triangle;
use octaray::Hit;
use octaray_bench::Mesh;

use crate::clock::Clock;
use crate::contenders::{Build, Built, Calls, Tracer, one_by_one};

/// The triangles with their indices, less those that are not finite, which neither crate accepts.
fn triangles(mesh: &Mesh) -> (Vec<Triangle>, Vec<u32>) {
    let corners = mesh.triangles.iter().map(|t| t.map(|i| Vec3A::from(mesh.positions[i as usize])));
    (corners.zip(0..))
        .filter(|(corners, _)| corners.iter().all(|corner| corner.is_finite()))
        .map(|([v0, v1, v2], primitive)| (Triangle { v0, v1, v2 }, primitive))
        .unzip()
}

fn hit(t: f32, primitive: u32) -> Hit {
    Hit { t, u: 0.0, v: 0.0, object: 0, primitive }
}

/// The compressed 8-wide tree, with precomputed triangles in the order of its leaves.
pub(crate) struct Obvhs {
    tree: CwBvh,
    leaves: Vec<RtTriangle>,
    primitives: Vec<u32>,
}

impl Obvhs {
    pub(crate) fn build(mesh: &Mesh, clock: Clock) -> Build<'static> {
        let (triangles, primitives) = triangles(mesh);
        let (seconds, built) = clock.time(|| {
            let settings = BvhBuildParams::medium_build();
            let tree = build_cwbvh_from_tris(&triangles, settings, &mut Default::default());
            let order = tree.primitive_indices.iter().map(|&index| index as usize);
            let (leaves, primitives) =
                order.map(|i| (RtTriangle::from(&triangles[i]), primitives[i])).unzip();
            Obvhs { tree, leaves, primitives }
        });
        let bytes = size_of_val(&*built.tree.nodes)
            + size_of_val(&*built.leaves)
            + size_of_val(&*built.primitives);
        Build { tree: Box::new(built), seconds, bytes }
    }
}

impl Built for Obvhs {
    fn tracers(&self, _: Calls) -> Vec<Tracer<'_>> {
        let test = |ray: &Ray, leaf: usize| self.leaves[leaf].intersect(ray);
        let closest = move |ray: &Ray| {
            let mut found = RayHit::none();
            (self.tree.ray_traverse(*ray, &mut found, test))
                .then(|| hit(found.t, self.primitives[found.primitive_id as usize]))
        };
        let any = move |ray: &Ray| !self.tree.ray_traverse_miss(*ray, test);
        vec![Tracer::new("CWBVH", move |work, answers, clock| {
            let rays: Vec<Ray> = (work.rays.iter())
                .map(|ray| Ray::new(ray.origin.into(), ray.direction.into(), ray.tmin, ray.tmax))
                .collect();
            clock.time(|| one_by_one(&rays, answers, closest, any)).0
        })]
    }
}

/// The crate's own triangle test culls back faces and loses small triangles to an epsilon, so its
/// leaves use the test of `obvhs`.
struct Leaf {
    triangle: RtTriangle,
    bounds: Aabb<f32, 3>,
    primitive: u32,
    node: usize,
}

impl Bounded<f32, 3> for Leaf {
    fn aabb(&self) -> Aabb<f32, 3> {
        self.bounds
    }
}

impl BHShape<f32, 3> for Leaf {
    fn set_bh_node_index(&mut self, node: usize) {
        self.node = node;
    }

    fn bh_node_index(&self) -> usize {
        self.node
    }
}

pub(crate) struct Bvh {
    tree: bvh::bvh::Bvh<f32, 3>,
    leaves: Vec<Leaf>,
}

/// One ray, as the tree and as the leaves take it.
type BvhRay = (bvh::ray::Ray<f32, 3>, Ray);

impl Bvh {
    pub(crate) fn build(mesh: &Mesh, clock: Clock) -> Build<'static> {
        let (triangles, primitives) = triangles(mesh);
        let leaf = |(triangle, primitive): (&Triangle, u32)| {
            let [min, max] =
                [triangle.aabb().min, triangle.aabb().max].map(|p| p.to_array().into());
            Leaf {
                triangle: triangle.into(),
                bounds: Aabb::with_bounds(min, max),
                primitive,
                node: 0,
            }
        };
        let mut leaves: Vec<Leaf> = triangles.iter().zip(primitives).map(leaf).collect();
        let (seconds, tree) = clock.time(|| bvh::bvh::Bvh::build_par(&mut leaves));
        let bytes = size_of_val(&*tree.nodes) + size_of_val(&*leaves);
        Build { tree: Box::new(Bvh { tree, leaves }), seconds, bytes }
    }

    /// The leaves whose boxes the ray enters, nearest first, each with the distance to its box.
    fn along<'a>(&'a self, ray: &'a BvhRay) -> impl Iterator<Item = (f32, &'a Leaf)> {
        let leaves = self.tree.nearest_traverse_iterator(&ray.0, &self.leaves);
        leaves.filter_map(|leaf| Some((ray.0.intersection_slice_for_aabb(&leaf.bounds)?.0, leaf)))
    }

    fn closest(&self, ray: &BvhRay) -> Option<Hit> {
        let (mut limit, mut found) = (ray.1.tmax, None);
        for (entry, leaf) in self.along(ray) {
            if entry > limit {
                break;
            }
            let t = leaf.triangle.intersect(&ray.1);
            if t < limit {
                (limit, found) = (t, Some(hit(t, leaf.primitive)));
            }
        }
        found
    }

    fn any(&self, ray: &BvhRay) -> bool {
        let mut within = self.along(ray).take_while(|&(entry, _)| entry <= ray.1.tmax);
        within.any(|(_, leaf)| leaf.triangle.intersect(&ray.1).is_finite())
    }
}

impl Built for Bvh {
    fn tracers(&self, _: Calls) -> Vec<Tracer<'_>> {
        // Not `Ray::new`, which would normalise the direction and so change `t`.
        let convert = |ray: &octaray::Ray| {
            let outer = bvh::ray::Ray {
                origin: ray.origin.to_array().into(),
                direction: ray.direction.to_array().into(),
                inv_direction: ray.direction.recip().to_array().into(),
            };
            (outer, Ray::new(ray.origin.into(), ray.direction.into(), ray.tmin, ray.tmax))
        };
        vec![Tracer::new("nearest first", move |work, answers, clock| {
            let rays: Vec<BvhRay> = work.rays.iter().map(convert).collect();
            clock.time(|| one_by_one(&rays, answers, |r| self.closest(r), |r| self.any(r))).0
        })]
    }
}
