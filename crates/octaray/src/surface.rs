//! The surface at a hit, and new rays from it.

use glam::{DVec3, Vec3};
use octaray_kernel::{Shape, SurfacePoint, triangle};
use octaray_math::{ROUNDOFF, Rays};

use crate::geometry::{Analytic, Kind};
use crate::object::Instance;
use crate::{Hit, Ray, Scene};

/// The relative error of rounding to `f32`, with room for the step that is added before it.
const ROUNDING: f64 = 1.25 * ROUNDOFF as f64;
/// The cotangent of the sharpest crease that keeps a new ray in: about 7 degrees.
const CREASE: f64 = 8.0;
/// The most that an origin moves along a triangle, in units of its margin from the edges.
const SLIVER: f64 = 32.0;

/// The surface at a [`Hit`], in the scene's coordinates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Surface {
    /// The point that was hit.
    pub position: Vec3,
    /// The geometric normal, of unit length. It points outwards, whichever side was hit.
    pub normal: Vec3,
    /// Whether the ray came from the side that the normal points to. For a triangle this is exact.
    /// Among [all hits](Scene::all_hits) it tells entries from exits, also where they share a `t`.
    pub front_face: bool,
    /// The object's [id](crate::Object::id).
    pub id: u64,
    /// The nearest safe origins in front of the surface and behind it.
    origins: [Vec3; 2],
}

impl Surface {
    /// The surface at a hit that names nothing.
    const NOWHERE: Self = Self {
        position: Vec3::ZERO,
        normal: Vec3::ZERO,
        front_face: false,
        id: 0,
        origins: [Vec3::NAN; 2],
    };

    /// A ray that leaves the surface. It starts just far enough off it not to hit it here again.
    #[inline]
    pub fn spawn(&self, direction: Vec3) -> Ray {
        Ray::new(self.origins[usize::from(direction.dot(self.normal) < 0.0)], direction)
    }

    /// A ray from the surface that reaches `target` at `t = 1` and stops at `t = 1 - 2^-12`, so
    /// that a surface through the target is not hit although its `t` may be off by 1e-4.
    #[inline]
    pub fn spawn_to(&self, target: Vec3) -> Ray {
        let origin = self.spawn(target - self.position).origin;
        Ray::new(origin, target - origin).with_range(0.0, 1.0 - 1.0 / 4096.0)
    }
}

impl Scene {
    /// The surface at a hit of this ray.
    ///
    /// For a hit that [`try_surface`](Self::try_surface) refuses, the position, the normal and the
    /// id are zero, `front_face` is false, and spawned rays hit nothing.
    pub fn surface(&self, ray: &Ray, hit: &Hit) -> Surface {
        self.try_surface(ray, hit).unwrap_or(Surface::NOWHERE)
    }

    /// [`surface`](Self::surface), or `None` for what cannot be a hit of this ray in this scene:
    /// its object or primitive does not exist or was left out, one of its numbers is NaN, its `t`
    /// is infinite, or the ray can hit nothing. It does not trace the ray again.
    pub fn try_surface(&self, ray: &Ray, hit: &Hit) -> Option<Surface> {
        let object = self.objects.get(hit.object as usize)?;
        let (ray, at) = (&object.localise(ray), hit.intersection());
        if !at.t.is_finite() || at.u.is_nan() || at.v.is_nan() || !Rays::<f32>::splat(ray).valid() {
            return None;
        }
        let stay = |point: &SurfacePoint, _| point.position;
        Some(match &*object.geometry.0 {
            Kind::Mesh(mesh) => {
                let point = TrianglePoint::new(mesh.triangle(hit.primitive)?, ray, hit);
                place(object, point.surface(), |_, margin| point.inset(margin))
            }
            Kind::Spheres(set) => place(object, set.sphere(hit.primitive)?.point(ray, at), stay),
            _ if hit.primitive != 0 => return None,
            Kind::Analytic(shape) => {
                place(object, shape.point(ray, at), |point, margin| match shape {
                    Analytic::Quad(quad) => quad.inset(point, margin),
                    Analytic::Cuboid(cuboid) => cuboid.inset(point, margin),
                    _ => point.position,
                })
            }
            Kind::Implicit(implicit) => place(object, implicit.point(ray, at), stay),
        })
    }
}

/// Takes a point from an object's coordinates to the scene's, and finds the safe origins on its
/// two sides. `inset` moves the point to a given distance from the edges of its face.
fn place(
    object: &Instance,
    point: SurfacePoint,
    inset: impl FnOnce(&SurfacePoint, f64) -> DVec3,
) -> Surface {
    let transform = object.transform.as_ref();
    let to_scene =
        |p| transform.map_or(p, |placed| placed.forward.as_daffine3().transform_point3(p));
    let normal = point.normal.normalize_or(DVec3::Y);
    let scene_normal = transform.map_or(normal, |placed| placed.inverse.transpose() * normal);

    // An origin is rounded to f32 in the scene, and again on its way into a placed object. This
    // is how far that can move it along the normal and in all, in the object's coordinates.
    let rounding = |at: DVec3, in_scene: DVec3| {
        let (at, in_scene) = (ROUNDING * at.abs(), ROUNDING * in_scene.abs());
        let (mut along, mut all) = (normal.abs().dot(at), at);
        if let Some(placed) = transform {
            all += placed.inverse.abs() * in_scene;
            // The last term is for the transforms' own rounding in f64.
            along += scene_normal.abs().dot(in_scene) + ROUNDING * all.element_sum();
        }
        (along, all.element_sum())
    };
    let position = to_scene(point.position);
    let (along, all) = rounding(point.position, position);
    let mut height = point.clearance + along;

    // In a crease, the step off one face could go through the next.
    let base = inset(&point, all + 2.0 * height * CREASE);
    if base != point.position {
        height = point.clearance + rounding(base, to_scene(base)).0;
    }
    Surface {
        position: position.as_vec3(),
        normal: transform.map_or(normal, |_| scene_normal.normalize()).as_vec3(),
        front_face: point.front_face,
        id: object.id,
        origins: [height, -height].map(|height| to_scene(base + height * normal).as_vec3()),
    }
}

/// A point on a triangle.
struct TrianglePoint {
    corners: [DVec3; 3],
    normal: DVec3,
    weights: DVec3,
    front_face: bool,
}

impl TrianglePoint {
    fn new(corners: [Vec3; 3], ray: &Ray, hit: &Hit) -> Self {
        let front_face = triangle::faces(ray.direction, corners);
        let corners @ [a, b, c] = corners.map(DVec3::from);
        let (direction, normal) = (ray.direction.as_dvec3(), (b - a).cross(c - a));
        // The hit's own weights would place it only to within 2^-24 of a large triangle's size.
        let (moment, det) = (direction.cross(a - ray.origin.as_dvec3()), direction.dot(normal));
        let sound = det.abs() > 1e-6 * direction.abs().dot(normal.abs());
        let (u, v) = match sound {
            true => ((a - c).dot(moment) / det, (b - a).dot(moment) / det),
            false => (hit.u.into(), hit.v.into()),
        };
        let u = u.clamp(0.0, 1.0);
        let v = v.max(0.0).min(1.0 - u);
        Self { corners, normal, weights: DVec3::new(1.0 - u - v, u, v), front_face }
    }

    fn position(&self) -> DVec3 {
        let [a, b, c] = self.corners;
        a + self.weights.y * (b - a) + self.weights.z * (c - a)
    }

    fn surface(&self) -> SurfacePoint {
        // The side of a triangle that an origin is on is decided exactly, which leaves only the
        // rounding of the position in f64.
        let [a, b, c] = self.corners.map(DVec3::abs);
        let clearance = a.max(b).max(c).max_element() / (1u64 << 44) as f64;
        let Self { normal, front_face, .. } = *self;
        SurfacePoint { position: self.position(), normal, front_face, clearance }
    }

    /// The nearest point that is `margin` from the edges, or as far as the triangle allows.
    fn inset(&self, margin: f64) -> DVec3 {
        let ([a, b, c], position) = (self.corners, self.position());
        let squares = DVec3::from_array([b - c, c - a, a - b].map(DVec3::length_squared));
        let heights = self.weights * self.weights * self.normal.length_squared();
        if heights.cmpge(margin * margin * squares).all() {
            return position;
        }

        // Moving all edges in by the same distance shrinks the triangle about its incentre.
        let sides = squares.map(f64::sqrt);
        let centre = a + (sides.y * (b - a) + sides.z * (c - a)) / sides.element_sum();
        let share = (margin * sides.element_sum() / self.normal.length()).min(1.0);
        let [a, b, c] = self.corners.map(|corner| corner.lerp(centre, share));
        let shifts = [(a, b), (b, c), (c, a)].map(|(from, to)| {
            let along = (position - from).dot(to - from) / (to - from).length_squared();
            from + if along > 0.0 { along.min(1.0) } else { 0.0 } * (to - from) - position
        });
        let nearer =
            |a: DVec3, b: DVec3| if b.length_squared() < a.length_squared() { b } else { a };
        // From the tip of a sliver that point can be far away, where the light is different.
        position + nearer(nearer(shifts[0], shifts[1]), shifts[2]).clamp_length_max(SLIVER * margin)
    }
}
