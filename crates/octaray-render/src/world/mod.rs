//! A description made ready for rays: trees, materials, textures and lights.

mod subject;

use octaray::{Aabb, Scene};
use octaray_io::Camera;
use octaray_scene::contents::{Contents, Detail, Form};
use octaray_scene::{Assembly, BuildOptions, Description, Digest};

use self::subject::{Outline, Subject};
use crate::Error;
use crate::light::{Emitters, Lights};
use crate::shading::{self, Material, MeshShading, Prototype, Shading, flat_axes};

/// A scene with all that shading needs. One world serves any number of cameras and frames.
pub struct World {
    assembly: Assembly,
    pub(crate) shading: Shading,
    pub(crate) lights: Lights,
    pub(crate) emitters: Option<Emitters>,
    /// The cameras of a bare model.
    pub(crate) cameras: Vec<Camera>,
    pub(crate) subject: Subject,
    pub(crate) is_bare: bool,
    /// Whether any material [has gaps](Material::has_gaps).
    pub(crate) has_gaps: bool,
    /// Whether any [lets light pass](Material::lets_light_pass).
    pub(crate) lets_light_pass: bool,
    pub(crate) has_alpha: bool,
    /// Whether any absorbs light inside.
    pub(crate) absorbs: bool,
    /// Whether it has meshes, and anything that is not clay.
    pub(crate) has_looks: bool,
    pub(crate) has_plane: bool,
    /// Of all that it was built from.
    pub(crate) digest: u128,
}

impl World {
    /// Loads the scene and builds the trees, on the current rayon pool.
    pub fn build(description: &Description, options: &BuildOptions) -> Result<World, Error> {
        let contents = Contents::load(description, Detail::Appearance, options)?;
        let digest = contents.digest();
        let Contents { prototypes, mut layout, appearance } = contents;

        let mut creases = vec![Vec::new(); prototypes.len()];
        for instance in layout.instances() {
            let known = &mut creases[instance.prototype];
            known.extend(instance.smooth.filter(|crease| !known.contains(crease)));
        }
        let built = layout.build(prototypes, options, |index, mut prototype, built| {
            let outline = Outline::new(&prototype, &built);
            let mesh = match &mut prototype.form {
                Form::Mesh(mesh) => {
                    let (mesh, described) =
                        (std::mem::take(&mut **mesh), description.materials.len());
                    Some(Box::new(MeshShading::new(mesh, &built, described, &creases[index])))
                }
                _ => None,
            };
            let (axes, form) = (flat_axes(&prototype.form), prototype.form);
            (Prototype { geometry: built.geometry, axes, form, mesh }, outline)
        })?;
        let (prototypes, outlines): (Vec<Prototype>, Vec<_>) = built.into_iter().unzip();
        let mut shading = Shading {
            has_normals: prototypes.iter().flat_map(|own| &own.mesh).any(|mesh| mesh.has_normals()),
            prototypes,
            instances: Vec::with_capacity(layout.instances().len()),
            materials: shading::materials(&description.materials, &appearance),
            images: appearance.images,
        };
        let assembly = layout.assemble(|instance| shading.place(instance))?;
        Ok(World {
            lights: Lights::new(description, &appearance.lights, appearance.sky, &assembly),
            emitters: Emitters::new(&shading),
            cameras: appearance.cameras,
            subject: Subject::new(&assembly.scene, &shading, &outlines),
            is_bare: description.bare,
            has_gaps: shading.any_material(Material::has_gaps),
            lets_light_pass: shading.any_material(Material::lets_light_pass),
            has_alpha: shading.any_material(Material::has_alpha),
            absorbs: shading.any_material(|material| material.absorption != glam::Vec3::ZERO),
            has_looks: shading.prototypes.iter().any(|each| each.mesh.is_some())
                && shading.any_material(|material| !material.is_clay()),
            has_plane: shading
                .prototypes
                .iter()
                .any(|each| matches!(each.form, Form::Plane { .. })),
            assembly,
            shading,
            digest,
        })
    }

    /// The geometry, and what building it took.
    pub fn assembly(&self) -> &Assembly {
        &self.assembly
    }

    /// The box that a camera frames, in the traced scene's coordinates. It leaves out planes, and parts
    /// so far off that the rest would be too small to see.
    pub fn bounds(&self) -> Aabb {
        self.subject.bounds
    }

    #[inline]
    pub(crate) fn scene(&self) -> &Scene {
        &self.assembly.scene
    }
}
