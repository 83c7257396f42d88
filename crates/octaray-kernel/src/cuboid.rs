//! Axis-aligned boxes as shapes, by the slab test of Kay and Kajiya (1986).

use glam::{DAffine3, DVec3, Vec3};
use octaray_math::{Aabb, Hits, Lanes, Mask, ROUNDOFF, Ray, Rays, Vector};

use crate::point::{Foot, Nearest};
use crate::shape::{Intersection, Shape, SurfacePoint, point_on_ray, saturate};

/// The six faces of an axis-aligned box, edges included.
///
/// `u` and `v` run from 0 to 1 along z and y on the faces across x, along x and z on those
/// across y, and along x and y on those across z.
#[derive(Clone, Copy, Debug)]
pub struct Cuboid {
    min: Vec3,
    max: Vec3,
}

/// The values of `t` between which a ray is between two parallel faces.
#[derive(Clone, Copy)]
struct Slab<F> {
    near: F,
    far: F,
}

impl<F: Lanes> Slab<F> {
    #[inline(always)]
    fn new(min: f32, max: f32, origin: F, direction: F) -> Self {
        let to_min = (F::splat(min) - origin) / direction;
        let to_max = (F::splat(max) - origin) / direction;
        Self { near: direction.by_sign(to_max, to_min), far: direction.by_sign(to_min, to_max) }
    }

    /// Each distance is rounded twice, so at an edge the exit can come out before the entry.
    #[inline(always)]
    fn is_met(self) -> F::Mask {
        (self.near - self.far).le(F::splat(4.0 * ROUNDOFF) * self.near.abs())
    }
}

/// The latest entry and the earliest exit. A ray that runs in a face gets NaN for it, which
/// loses every comparison and so limits nothing.
#[inline(always)]
fn overlap<F: Lanes>(slabs: &[Slab<F>; 3]) -> Slab<F> {
    let (mut near, mut far) = (F::splat(f32::NEG_INFINITY), F::splat(f32::INFINITY));
    for slab in slabs {
        near = F::select(slab.near.gt(near), slab.near, near);
        far = F::select(slab.far.lt(far), slab.far, far);
    }
    Slab { near, far }
}

impl Cuboid {
    /// `None` unless the corners are finite and in order. The box may be flat along one axis.
    pub fn new(min: Vec3, max: Vec3) -> Option<Self> {
        let has_area = min.cmple(max).all() && min.cmplt(max).bitmask().count_ones() >= 2;
        (has_area && (max - min).is_finite()).then_some(Self { min, max })
    }

    /// Whether a point is in it or on it.
    pub fn contains(&self, point: DVec3) -> bool {
        point.cmpge(self.min.into()).all() && point.cmple(self.max.into()).all()
    }

    /// The nearest point of the same face that is `margin` from its edges, if it is that wide.
    pub fn inset(&self, point: &SurfacePoint, margin: f64) -> DVec3 {
        let (min, max) = (self.min.as_dvec3(), self.max.as_dvec3());
        let margin = (0.5 * (max - min)).min(margin * (1.0 - point.normal.abs()));
        point.position.max(min + margin).min(max - margin)
    }

    #[inline(always)]
    fn slabs<F: Lanes>(&self, rays: &Rays<F>) -> [Slab<F>; 3] {
        [
            Slab::new(self.min.x, self.max.x, rays.origin.x, rays.direction.x),
            Slab::new(self.min.y, self.max.y, rays.origin.y, rays.direction.y),
            Slab::new(self.min.z, self.max.z, rays.origin.z, rays.direction.z),
        ]
    }

    /// `u` and `v` on the face through which the rays enter or leave at `t`.
    #[inline(always)]
    fn coordinates<F: Lanes>(
        &self,
        rays: &Rays<F>,
        slabs: &[Slab<F>; 3],
        leaves: F::Mask,
        t: F,
    ) -> [F; 2] {
        let across_x = F::select(leaves, slabs[0].far, slabs[0].near).eq(t);
        let across_y = F::select(leaves, slabs[1].far, slabs[1].near).eq(t) & !across_x;
        let offset = rays.origin - Vector::splat(self.min) + rays.direction * t;
        let share = offset * Vector::splat((self.max - self.min).recip());
        [
            saturate(F::select(across_x, share.z, share.x)),
            saturate(F::select(across_y, share.z, share.y)),
        ]
    }
}

impl Nearest for Cuboid {
    fn foot(&self, transform: &DAffine3, point: DVec3) -> Foot {
        let (min, max) = (self.min.as_dvec3(), self.max.as_dvec3());
        let [x, y, z] = DVec3::AXES.map(|axis| axis * (max - min));
        let faces = [[x, y], [y, z], [z, x]].map(|[u, v]| [[min, u, v], [max, -u, -v]]);
        Foot::on_faces(faces.as_flattened(), transform, point)
    }
}

impl Shape for Cuboid {
    #[inline(always)]
    fn intersect<F: Lanes>(&self, rays: &Rays<F>, cull_back_faces: bool) -> Hits<F> {
        let slabs = self.slabs(rays);
        let within @ Slab { near, far } = overlap(&slabs);
        let leaves = if cull_back_faces { F::Mask::from_bits(0) } else { near.lt(rays.tmin) };
        let t = F::select(leaves, far, near);
        let infinity = F::splat(f32::INFINITY);
        let found = within.is_met() & rays.spans(t) & near.lt(infinity) & t.abs().lt(infinity);
        if !found.any() {
            return Hits::none();
        }

        let [u, v] = self.coordinates(rays, &slabs, leaves, t);
        Hits { found, t, u, v }
    }

    fn exit(&self, ray: &Ray) -> Option<Intersection> {
        let rays = Rays::<f32>::splat(ray);
        let slabs = self.slabs(&rays);
        let within @ Slab { near, far } = overlap(&slabs);
        let [u, v] = self.coordinates(&rays, &slabs, true, far);
        let exit = Intersection { t: if far < near { near } else { far }, u, v };
        (within.is_met() && exit.t.is_finite())
            .then(|| exit.apart_from(Intersection::entry(self, ray)))
    }

    fn point(&self, ray: &Ray, hit: Intersection) -> SurfacePoint {
        let slabs = self.slabs(&Rays::<f32>::splat(ray));
        let Slab { near, far } = overlap(&slabs);
        let leaves = hit.t != near || (far <= near && self.exit(ray) == Some(hit));
        let t = if leaves { far } else { near };
        let is_face = |slab: &Slab<f32>| t == if leaves { slab.far } else { slab.near };
        let axis = slabs.iter().position(is_face).unwrap_or(2);
        let high = ray.direction[axis].is_sign_positive() == leaves;

        let (min, max) = (self.min.as_dvec3(), self.max.as_dvec3());
        let (point, clearance) = point_on_ray(ray, hit.t);
        let mut position = point.clamp(min, max);
        position[axis] = if high { max[axis] } else { min[axis] };
        let normal = if high { DVec3::AXES[axis] } else { -DVec3::AXES[axis] };
        SurfacePoint { position, normal, front_face: !leaves, clearance }
    }

    fn bounds(&self) -> Option<Aabb> {
        Some(Aabb { min: self.min, max: self.max })
    }
}
