//! The geometry of a prototype, before and after its coordinates are narrowed.

use std::mem::take;
use std::sync::Arc;

use glam::{DVec3, Vec3};
use octaray::{Geometry, Quality};
use octaray_io::{Mesh, Region};
use rayon::prelude::*;

use crate::description::Shape;
use crate::rays::is_f32;

/// A [`Shape`] in f32, measured from a point near it.
#[expect(missing_docs, reason = "the fields are those of the shape")]
pub enum Form {
    /// Narrowed.
    Mesh(Box<Mesh>),
    /// One sphere.
    Sphere([f32; 4]),
    /// Each as x, y, z and radius.
    Spheres(Vec<[f32; 4]>),
    /// Its `point` is near the scene.
    Plane { point: Vec3, normal: Vec3 },
    /// A parallelogram.
    Quad { corner: Vec3, u: Vec3, v: Vec3 },
    /// A flat disk.
    Disk { center: Vec3, normal: Vec3, radius: f32 },
    /// A box along the axes.
    Box { min: Vec3, max: Vec3 },
    /// `f` takes the user's coordinates, in which the form's zero is at `anchor`.
    Implicit { f: String, anchor: DVec3, min: Vec3, max: Vec3 },
}

impl Form {
    /// The mesh, if it is one.
    pub fn mesh(&self) -> Option<&Mesh> {
        if let Form::Mesh(mesh) = self { Some(mesh) } else { None }
    }

    /// The spheres of one sphere or of a set. Other forms have none.
    #[inline]
    pub fn spheres(&self) -> &[[f32; 4]] {
        match self {
            Form::Sphere(sphere) => std::slice::from_ref(sphere),
            Form::Spheres(spheres) => spheres,
            _ => &[],
        }
    }

    /// Takes a mesh's positions and triangles out of it. `unrounded` replaces the positions, unless it is
    /// empty.
    pub(crate) fn build(
        &mut self,
        unrounded: &[[f64; 3]],
        quality: Quality,
    ) -> Result<Built, octaray::Error> {
        let (positions, triangles) = match self {
            Form::Mesh(mesh) => {
                (take(&mut mesh.positions).into(), take(&mut mesh.triangles).into())
            }
            _ => <(Arc<Vec<_>>, Arc<Vec<_>>)>::default(),
        };
        let geometry = match *self {
            Form::Mesh(_) if !unrounded.is_empty() => {
                Geometry::mesh_f64(unrounded, &triangles, quality)
            }
            Form::Mesh(_) => {
                Geometry::mesh_from_vecs(positions.clone(), triangles.clone(), quality)
            }
            Form::Sphere([x, y, z, radius]) => Geometry::sphere([x, y, z], radius),
            Form::Spheres(ref spheres) => Geometry::spheres(spheres),
            Form::Plane { point, normal } => Geometry::plane(point, normal),
            Form::Quad { corner, u, v } => Geometry::quad(corner, u, v),
            Form::Disk { center, normal, radius } => Geometry::disk(center, normal, radius),
            Form::Box { min, max } => Geometry::cuboid(min, max),
            Form::Implicit { ref f, anchor, min, max } => {
                Geometry::implicit_around(anchor, f, min, max)
            }
        }?;
        Ok(Built { geometry, positions, triangles })
    }
}

/// The geometry of a [`Form`].
pub struct Built {
    /// What rays hit.
    pub geometry: Geometry,
    /// Those of a mesh, which the geometry shares until it has its tree.
    pub positions: Arc<Vec<[f32; 3]>>,
    /// The same for its triangles.
    pub triangles: Arc<Vec<[u32; 3]>>,
}

/// Geometry in the user's coordinates.
pub(super) enum Wide<'a> {
    Mesh(Box<Mesh>),
    /// Any shape but a mesh.
    Shape(&'a Shape),
}

impl Wide<'_> {
    pub(super) fn mesh(&self) -> Option<&Mesh> {
        if let Wide::Mesh(mesh) = self { Some(mesh) } else { None }
    }

    pub(super) fn is_plane(&self) -> bool {
        matches!(self, Wide::Shape(Shape::Plane { .. }))
    }

    pub(super) fn primitives(&self) -> usize {
        match self {
            Wide::Mesh(mesh) => mesh.triangles.len(),
            Wide::Shape(Shape::Spheres(spheres)) => spheres.len(),
            Wide::Shape(_) => 1,
        }
    }

    /// The regions of up to `count` of its primitives. A plane's is a unit cube around its point.
    pub(super) fn samples(&self, count: usize) -> Vec<Region> {
        let ball = |center, radius: f64| Region { center, size: 2.0 * radius };
        let shape = match self {
            Wide::Mesh(mesh) => return mesh.samples(count).collect(),
            Wide::Shape(shape) => shape,
        };
        vec![match **shape {
            Shape::Spheres(ref spheres) => {
                let few = spheres.iter().step_by(spheres.len() / count + 1);
                return few.map(|row| ball(DVec3::from_slice(row), row[3])).collect();
            }
            Shape::Sphere { center, radius } | Shape::Disk { center, radius, .. } => {
                ball(center, radius)
            }
            Shape::Plane { point, .. } => ball(point, 0.5),
            Shape::Quad { corner, u, v } => {
                Region { center: corner + (u + v) / 2.0, size: (u.abs() + v.abs()).max_element() }
            }
            Shape::Box { min, max } | Shape::Implicit { min, max, .. } => Region::between(min, max),
            Shape::File(_) | Shape::Mesh(_) | Shape::Generated { .. } => unreachable!("{NO_MESH}"),
        }]
    }

    /// Whether f32 holds every position, measured from `anchor`.
    pub(super) fn is_f32(&self, anchor: DVec3) -> bool {
        let holds = |point: DVec3| is_f32(point - anchor);
        match self {
            Wide::Mesh(mesh) => {
                (0..mesh.vertices() as u32).into_par_iter().all(|v| holds(mesh.position(v)))
            }
            Wide::Shape(shape) => match **shape {
                Shape::Spheres(ref spheres) => {
                    spheres.iter().all(|row| holds(DVec3::from_slice(row)))
                }
                Shape::Sphere { center: point, .. }
                | Shape::Disk { center: point, .. }
                | Shape::Plane { point, .. }
                | Shape::Quad { corner: point, .. } => holds(point),
                Shape::Box { min, max } | Shape::Implicit { min, max, .. } => {
                    holds(min) && holds(max)
                }
                Shape::File(_) | Shape::Mesh(_) | Shape::Generated { .. } => {
                    unreachable!("{NO_MESH}")
                }
            },
        }
    }

    /// Subtracts `anchor` from its positions and rounds them. `scene` is where the rest of the scene
    /// lies, in the user's coordinates of this geometry.
    pub(super) fn narrow(self, anchor: DVec3, scene: Region) -> Form {
        let local = |point: DVec3| (point - anchor).as_vec3();
        let ball = |center: DVec3, radius: f64| local(center).extend(radius as f32).to_array();
        let shape = match self {
            Wide::Mesh(mut mesh) => {
                mesh.narrow(anchor);
                return Form::Mesh(mesh);
            }
            Wide::Shape(shape) => shape,
        };
        match *shape {
            Shape::Sphere { center, radius } => Form::Sphere(ball(center, radius)),
            Shape::Spheres(ref spheres) => Form::Spheres(
                spheres.iter().map(|row| ball(DVec3::from_slice(row), row[3])).collect(),
            ),
            Shape::Plane { point, normal } => {
                Form::Plane { point: local(nearby(point, normal, scene)), normal: normal.as_vec3() }
            }
            Shape::Quad { corner, u, v } => {
                Form::Quad { corner: local(corner), u: u.as_vec3(), v: v.as_vec3() }
            }
            Shape::Disk { center, normal, radius } => Form::Disk {
                center: local(center),
                normal: normal.as_vec3(),
                radius: radius as f32,
            },
            Shape::Box { min, max } => Form::Box { min: local(min), max: local(max) },
            Shape::Implicit { ref f, min, max } => {
                Form::Implicit { f: f.clone(), anchor, min: local(min), max: local(max) }
            }
            Shape::File(_) | Shape::Mesh(_) | Shape::Generated { .. } => unreachable!("{NO_MESH}"),
        }
    }
}

const NO_MESH: &str = "meshes have a variant of their own";

/// A point of the plane near the scene. Rounding the normal turns a plane about its point, which
/// from far away would lift it off the scene.
fn nearby(point: DVec3, normal: DVec3, scene: Region) -> DVec3 {
    // Steps of a round length leave a checker on a level floor where it was.
    const STEP: f64 = 16.0;
    let along = (scene.center - point).reject_from(normal);
    if along.abs().max_element() > 1024.0 * scene.size.max(1.0) {
        point + ((along / STEP).round() * STEP).reject_from(normal)
    } else {
        point
    }
}
