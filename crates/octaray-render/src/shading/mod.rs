//! What stands behind the objects of the traced scene: materials, textures and normals.

mod finish;
mod form;
mod interaction;
mod layers;
mod material;
mod medium;
mod mesh;
mod point;
mod smooth;
mod texture;

use glam::{Affine3A, Mat3A, Vec3};
use octaray::{Geometry, Hit};
use octaray_io::Image;
use octaray_scene::contents::{self, Form};

pub(crate) use self::finish::Points;
pub(crate) use self::form::flat_axes;
pub(crate) use self::interaction::Interaction;
pub(crate) use self::material::{Kind, Material, materials};
pub(crate) use self::medium::Medium;
pub(crate) use self::mesh::MeshShading;
pub(crate) use self::point::SurfacePoint;
pub(crate) use self::texture::{globe_pixel, on_globe};

/// The mask of planes.
const ENDLESS: u32 = 1;
/// The mask of all other objects.
pub(crate) const BOUNDED: u32 = 2;

pub(crate) struct Shading {
    pub(crate) prototypes: Vec<Prototype>,
    /// One for each object of the traced scene.
    pub(crate) instances: Vec<Instance>,
    pub(crate) materials: Vec<Material>,
    pub(crate) images: Vec<Image>,
    /// Whether any mesh has normals.
    pub(crate) has_normals: bool,
}

/// Geometry that any number of instances share.
pub(crate) struct Prototype {
    pub(crate) geometry: Geometry,
    /// A mesh has gone from it into `mesh`.
    pub(crate) form: Form,
    pub(crate) mesh: Option<Box<MeshShading>>,
    /// Right and up on a plane or a disk.
    pub(crate) axes: [Vec3; 2],
}

/// One placement of a [`Prototype`].
pub(crate) struct Instance {
    pub(crate) to_world: Affine3A,
    pub(crate) to_local: Affine3A,
    /// Takes normals to the world, but for their length.
    normal_to_world: Mat3A,
    /// From lengths in the scene to those in the model, by [`contents::Instance::growth`].
    shrinkage: f32,
    pub(crate) prototype: u32,
    /// Replaces the materials and vertex colours of the prototype.
    pub(crate) material: Option<u32>,
    /// Which of a mesh's sets of smoothed normals replaces its own.
    smoothed: Option<u32>,
}

impl Shading {
    /// Adds an instance, and returns its object for the traced scene.
    pub(crate) fn place(&mut self, given: &contents::Instance) -> octaray::Object {
        let prototype = &self.prototypes[given.prototype];
        let inverse = given.transform.inverse();
        let largest = inverse.matrix3.to_cols_array().map(f64::abs).into_iter().fold(0.0, f64::max);
        let instance = Instance {
            to_world: given.transform.as_affine3a(),
            to_local: inverse.as_affine3a(),
            normal_to_world: (inverse.matrix3.transpose() / largest).as_mat3().into(),
            shrinkage: 1.0 / libm::cbrtf(given.growth as f32),
            prototype: given.prototype as u32,
            material: given.material.map(|index| (material::FIRST_DESCRIBED + index) as u32),
            smoothed: prototype.mesh.as_ref().and_then(|mesh| mesh.smoothed(given.smooth?)),
        };
        self.instances.push(instance);
        let mask = if matches!(prototype.form, Form::Plane { .. }) { ENDLESS } else { BOUNDED };
        octaray::Object::new(prototype.geometry.clone()).mask(mask)
    }

    #[inline]
    pub(crate) fn prototype(&self, instance: &Instance) -> &Prototype {
        &self.prototypes[instance.prototype as usize]
    }

    /// Every material that the instance may show, but for the default ones.
    pub(crate) fn materials_of(&self, instance: &Instance) -> impl Iterator<Item = &Material> {
        let own = match (&self.prototype(instance).mesh, instance.material) {
            (Some(mesh), None) => &mesh.used_materials[..],
            _ => &[],
        };
        let given = instance.material.map(|index| index as usize);
        own.iter().copied().chain(given).map(|index| &self.materials[index])
    }

    /// Whether any material that can be seen passes the test.
    pub(crate) fn any_material(&self, test: impl Fn(&Material) -> bool) -> bool {
        self.instances.iter().any(|instance| self.materials_of(instance).any(&test))
    }

    #[inline]
    pub(crate) fn is_mesh(&self, hit: &Hit) -> bool {
        self.prototype(&self.instances[hit.object as usize]).mesh.is_some()
    }

    #[inline]
    pub(crate) fn material_of_hit(&self, hit: &Hit) -> &Material {
        self.material(&self.instances[hit.object as usize], hit.primitive)
    }

    #[inline]
    pub(crate) fn material(&self, instance: &Instance, primitive: u32) -> &Material {
        &self.materials[match (instance.material, &self.prototype(instance).mesh) {
            (Some(material), _) => material as usize,
            (None, Some(mesh)) => mesh.material(primitive as usize),
            (None, None) => material::CLAY,
        }]
    }
}
