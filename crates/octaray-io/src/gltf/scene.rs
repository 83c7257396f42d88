//! From the flattened nodes to a model's instances, cameras and lights.

use std::collections::HashMap;
use std::f32::consts::{FRAC_PI_2, FRAC_PI_4, PI};
use std::sync::Arc;

use glam::{DAffine3, DVec3, Vec3};

use super::material::Materials;
use super::mesh::Deformation;
use super::nodes::{self, Copies, Placed};
use super::schema::{self, Node, Whole};
use super::skin::{self, Skin};
use super::store::Store;
use crate::error::{Parsed, invalid};
use crate::limits::INSTANCES;
use crate::loader::Loader;
use crate::transform::{flattened, is_invertible};
use crate::{Camera, ErrorKind, Format, Instance, Light, LightKind, Mesh, Model, Projection};

/// A mesh as a node deforms it. Nodes that do so alike share one.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Shape {
    mesh: Whole,
    /// The bits of the node's own morph weights.
    weights: Vec<u64>,
    /// With whether the node mirrors.
    skin: Option<(Whole, bool)>,
}

pub(super) fn build(store: &Store, loader: &mut Loader) -> Parsed<Model> {
    let document = store.document;
    let placed = nodes::flatten(document)?;
    let (shapes, mut uses) = mesh_uses(store, &placed)?;
    let has_skins = shapes.iter().any(|shape| shape.skin.is_some());
    let poses = if has_skins { nodes::poses(&document.nodes)? } else { Vec::new() };

    let mut materials = Materials::new(document, loader.options.variant);
    let mut meshes = Vec::new();
    for shape in &shapes {
        loader.progress.report(meshes.len() as f32 / shapes.len() as f32);
        let about = shape.mesh.of(&document.meshes, "mesh")?;
        let own = Vec::from_iter(shape.weights.iter().map(|&bits| f64::from_bits(bits)));
        let skin = shape.skin.map(|(index, is_mirrored)| {
            Skin::new(store, index, &poses, skin::handedness(is_mirrored))
        });
        let weights = if own.is_empty() { &about.weights } else { &own };
        let deformation = Deformation { weights, skin: skin.transpose()? };
        let mesh = super::mesh::read(store, about, &deformation, &mut materials, loader)
            .map_err(|fault| fault.within(format!("mesh {}", shape.mesh.0)))?;
        meshes.push(Some(mesh).filter(|mesh| !mesh.triangles.is_empty()));
    }
    uses.retain(|&Instance { mesh: shape, .. }| meshes[shape].is_some());
    if uses.is_empty() {
        let holds = if shapes.is_empty() {
            "its scene holds no meshes"
        } else {
            "its meshes hold only points or lines, like a point cloud; export it as a polygon mesh"
        };
        return Err(ErrorKind::NoTriangles(holds.into()).into());
    }

    let variants = &document.extensions.variants.variants;
    let variants = variants.iter().map(|variant| variant.name.clone()).collect();
    let mut model = Model { materials: materials.list, variants, ..Model::empty(Format::Gltf) };
    place_meshes(&mut model, &shapes, meshes, uses, store)?;
    for Placed { node, world, is_visible } in placed {
        let (node, pose) = (&document.nodes[node], Pose::of(world));
        if let Some(index) = node.camera {
            match document.cameras.get(index.0).and_then(|about| camera(about, node, pose?)) {
                Some(camera) => model.cameras.push(camera),
                None => loader.warn(format!("camera {} is not valid and is left out", index.0)),
            }
        }
        if let Some(index) = node.extensions.punctual.light.filter(|_| is_visible) {
            match document
                .extensions
                .punctual
                .lights
                .get(index.0)
                .and_then(|about| light(about, pose?))
            {
                Some(light) => model.lights.push(light),
                None => loader.warn(format!("light {} is not valid and is left out", index.0)),
            }
        }
    }
    Ok(model)
}

/// The distinct shapes in the order of their first use, and each placement of one.
fn mesh_uses(store: &Store, placed: &[Placed]) -> Parsed<(Vec<Shape>, Vec<Instance>)> {
    let (document, origin) = (store.document, nodes::origin(store.document));
    // A library of meshes, with nothing to say where they stand.
    if document.nodes.is_empty() {
        let each = |mesh| {
            let shape = Shape { mesh: Whole(mesh), ..Shape::default() };
            (shape, Instance { mesh, transform: origin, name: None })
        };
        return Ok((0..document.meshes.len()).map(each).unzip());
    }
    let with_mesh = || {
        let visible = placed.iter().filter(|placed| placed.is_visible);
        visible.filter_map(|own| Some((own.node, document.nodes[own.node].mesh?, own.world)))
    };
    let copies = |node: usize| {
        Copies::of(&document.nodes[node], store)
            .map_err(|fault| fault.within(format!("node {node}")))
    };
    let mut total = 0usize;
    for (node, ..) in with_mesh() {
        total = total.saturating_add(copies(node)?.count);
        if total > INSTANCES {
            return Err(ErrorKind::TooLarge(format!(
                "the scene has more than the limit of {INSTANCES} instances"
            ))
            .into());
        }
    }
    // A skin means nothing to a mesh without joints.
    let has_joints = |own: &schema::Primitive| own.attributes.contains_key("JOINTS_0");
    let is_jointed =
        Vec::from_iter(document.meshes.iter().map(|mesh| mesh.primitives.iter().any(has_joints)));
    let (mut shapes, mut known, mut uses) = (Vec::new(), HashMap::new(), Vec::with_capacity(total));
    for (index, mesh, world) in with_mesh() {
        let (node, is_jointed) = (&document.nodes[index], *mesh.of(&is_jointed, "mesh")?);
        let is_mirrored = world.matrix3.determinant() < 0.0;
        let skin = node.skin.filter(|_| is_jointed).map(|skin| (skin, is_mirrored));
        let world = if skin.is_some() { origin * skin::handedness(is_mirrored) } else { world };
        store.spend(node.weights.len(), size_of::<u64>())?;
        let weights = node.weights.iter().map(|weight| weight.to_bits()).collect();
        let shape = *known.entry(Shape { mesh, weights, skin }).or_insert_with_key(|shape| {
            shapes.push(shape.clone());
            shapes.len() - 1
        });
        let (copies, name) = (copies(index)?, node.name.as_deref().map(Arc::from));
        let transforms = (0..copies.count).map(|copy| world * copies.transform(copy));
        uses.extend(transforms.map(|transform| Instance {
            mesh: shape,
            transform,
            name: name.clone(),
        }));
    }
    Ok((shapes, uses))
}

fn place_meshes(
    model: &mut Model,
    shapes: &[Shape],
    mut waiting: Vec<Option<Mesh>>,
    uses: Vec<Instance>,
    store: &Store,
) -> Parsed<()> {
    let mut indices: Vec<Option<usize>> = vec![None; waiting.len()];
    for Instance { mesh: index, transform, name } in uses {
        if !transform.as_affine3a().is_finite() {
            return Err(invalid(format!(
                "mesh {} is placed by a transform that is not finite",
                shapes[index].mesh.0
            )));
        }
        if is_invertible(&transform) {
            let mesh = *indices[index].get_or_insert(model.meshes.len());
            model.meshes.extend(waiting[index].take());
            model.instances.push(Instance { mesh, transform, name });
        } else if let Some(mesh) =
            waiting[index].as_ref().or(indices[index].map(|placed| &model.meshes[placed]))
        {
            store.spend(mesh.vertices() + mesh.triangles.len() + 4, 48)?;
            let flat = flattened(mesh, &transform);
            model.instances.push(Instance {
                mesh: model.meshes.len(),
                transform: DAffine3::IDENTITY,
                name,
            });
            model.meshes.push(flat);
        }
    }
    Ok(())
}

/// Where a camera or light stands. Both face along their node's -Z.
#[derive(Clone, Copy)]
struct Pose {
    position: DVec3,
    forward: Vec3,
    up: Vec3,
}

impl Pose {
    fn of(transform: DAffine3) -> Option<Pose> {
        let forward = (-transform.matrix3.z_axis).try_normalize()?;
        let up = transform.matrix3.y_axis.reject_from_normalized(forward).try_normalize()?;
        let position = transform.translation;
        position.as_vec3().is_finite().then(|| Pose {
            position,
            forward: forward.as_vec3(),
            up: up.as_vec3(),
        })
    }
}

fn camera(about: &schema::Camera, node: &Node, pose: Pose) -> Option<Camera> {
    let (projection, near) = match (&about.perspective, &about.orthographic) {
        (Some(lens), _) if lens.yfov > 0.0 && lens.yfov < PI => {
            let aspect = lens.aspect_ratio.filter(|&aspect| aspect > 0.0 && aspect.is_finite());
            (Projection::Perspective { fov: lens.yfov.to_degrees(), aspect }, lens.znear)
        }
        (None, Some(lens)) if (4.0 * lens.xmag * lens.ymag).is_normal() => {
            let [width, height] = [lens.xmag, lens.ymag].map(|half| 2.0 * half.abs());
            (Projection::Orthographic { width, height }, lens.znear)
        }
        _ => return None,
    };
    let name = about.name.as_ref().or(node.name.as_ref()).cloned().unwrap_or_default();
    let near = if near.is_finite() { near.max(0.0) } else { 0.0 };
    Some(Camera { name, eye: pose.position, forward: pose.forward, up: pose.up, projection, near })
}

fn light(about: &schema::Light, pose: Pose) -> Option<Light> {
    let kind = match about.r#type.as_str() {
        "point" => LightKind::Point,
        "directional" => LightKind::Directional,
        "spot" => {
            let outer = about.spot.outer_cone_angle.unwrap_or(FRAC_PI_4).clamp(0.0, FRAC_PI_2);
            LightKind::Spot { inner: about.spot.inner_cone_angle.clamp(0.0, outer), outer }
        }
        _ => return None,
    };
    let intensity = about.color.map_or(Vec3::ONE, Vec3::from) * about.intensity.unwrap_or(1.0);
    let range = about.range.filter(|&range| range > 0.0);
    let light = Light { kind, position: pose.position, direction: pose.forward, intensity, range };
    (intensity.is_finite() && intensity.min_element() >= 0.0).then_some(light)
}
