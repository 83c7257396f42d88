//! Changing the objects that move.

use std::collections::HashMap;

use glam::{Affine3A, DAffine3};

use super::instance::{Instance, Transform};
use super::top::Top;
use crate::store::Stored;
use crate::{Error, Geometry, Scene};

/// A change to the [moving](crate::Object::moving) object at some place in a scene.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Change<'a> {
    /// Replaces its transform.
    Transform(u32, Affine3A),
    /// The same in `f64`.
    TransformF64(u32, DAffine3),
    /// Gives each vertex of its [deformable mesh](Geometry::deformable_mesh) a new position, for
    /// all objects of this scene that share the mesh. Clones elsewhere stay as they are.
    ///
    /// The tree keeps its shape, so tracing slows down if triangles leave their neighbours.
    Vertices(u32, &'a [[f32; 3]]),
    /// Replaces its geometry, such as by a mesh of [`Quality::Fast`](crate::Quality::Fast).
    Geometry(u32, &'a Geometry),
    /// Replaces its [mask](crate::Object::mask). Zero hides it.
    Mask(u32, u32),
}

/// What some changes come to. Of two of a kind for one object or mesh, the later counts.
#[derive(Default)]
struct Plan<'a> {
    transforms: Vec<(u32, Option<Transform>)>,
    masks: Vec<(u32, u32)>,
    geometries: HashMap<u32, &'a Geometry>,
    /// Each deformable mesh by its address, with its new positions.
    positions: HashMap<usize, (Geometry, &'a [[f32; 3]])>,
}

impl Scene {
    /// Changes objects that [move](crate::Object::moving). Nothing is built again for the others, and
    /// the hits are exactly those of a scene that was made this way. Make a frame's changes in one call.
    /// Within it, vertices move last.
    ///
    /// ```
    /// use octaray::glam::{Affine3A, Vec3};
    /// use octaray::{Change, Geometry, Object, Ray, Scene};
    ///
    /// let mut scene = Scene::merged([Object::new(Geometry::sphere(Vec3::ZERO, 1.0)?).moving()])?;
    /// scene.update([Change::Transform(0, Affine3A::from_translation(5.0 * Vec3::X))])?;
    /// assert_eq!(scene.closest_hit(&Ray::new(Vec3::ZERO, Vec3::X)).map(|hit| hit.t), Some(4.0));
    /// # Ok::<(), octaray::Error>(())
    /// ```
    ///
    /// # Errors
    /// If an object does not exist or does not move, a transform has no inverse, positions do not
    /// fit their mesh, or there is no memory for a new mesh's tree. The scene is then as it was.
    pub fn update<'a>(
        &mut self,
        changes: impl IntoIterator<Item = Change<'a>>,
    ) -> Result<(), Error> {
        let mut plan = Plan::default();
        changes.into_iter().try_for_each(|change| plan.add(change, &self.objects))?;
        super::build_trees(plan.geometries.values().copied())?;
        self.carry_out(plan);
        Ok(())
    }

    fn carry_out(&mut self, Plan { transforms, masks, geometries, mut positions }: Plan<'_>) {
        for (object, transform) in transforms {
            self.objects[object as usize].transform = transform;
        }
        for (object, mask) in masks {
            self.objects[object as usize].mask = mask;
        }
        for (object, geometry) in geometries {
            self.objects[object as usize].geometry = geometry.clone();
        }
        if !positions.is_empty() {
            // The objects let go of their meshes meanwhile, so that those can change in place.
            let (mut deformed, nothing) = (Vec::new(), Geometry::nothing());
            for &object in &self.movers {
                let geometry = &mut self.objects[object as usize].geometry;
                if positions.contains_key(&geometry.address()) {
                    deformed.push((object, std::mem::replace(geometry, nothing.clone()).address()));
                }
            }
            octaray_bvh::parallel_map(positions.values_mut(), |(mesh, positions)| {
                mesh.refit(positions)
            });
            for (object, address) in deformed {
                self.objects[object as usize].geometry = positions[&address].0.clone();
            }
        }
        self.moving = Top::new(&self.objects, &self.movers);
        self.surveys = Default::default();
        self.find_sole_tree();
    }
}

impl<'a> Plan<'a> {
    fn add(&mut self, change: Change<'a>, objects: &[Instance]) -> Result<(), Error> {
        let (Change::Transform(object, _)
        | Change::TransformF64(object, _)
        | Change::Vertices(object, _)
        | Change::Geometry(object, _)
        | Change::Mask(object, _)) = change;
        let refuse = |why| Error::CannotChange { object, why };
        let instance = objects.get(object as usize).ok_or(refuse("the scene has fewer objects"))?;
        if !instance.moving {
            return Err(refuse("it is fixed; call `moving` on it before making the scene"));
        }
        let mut place = |forward| {
            let singular = Error::SingularTransform { object: object as usize };
            Transform::new(forward)
                .map(|checked| self.transforms.push((object, checked)))
                .ok_or(singular)
        };
        match change {
            Change::Transform(_, forward) => place(forward.as_daffine3())?,
            Change::TransformF64(_, forward) => place(forward)?,
            Change::Mask(_, mask) => self.masks.push((object, mask)),
            Change::Geometry(_, geometry) => _ = self.geometries.insert(object, geometry),
            Change::Vertices(_, positions) => {
                let geometry = self.geometries.get(&object).copied().unwrap_or(&instance.geometry);
                let Stored::Deformable(mesh) = &*geometry.0 else {
                    return Err(refuse("its vertices are fixed; make it by `deformable_mesh`"));
                };
                Error::check_length("positions", positions, mesh.vertices())?;
                self.positions.insert(geometry.address(), (geometry.clone(), positions));
            }
        }
        Ok(())
    }
}
