//! From the flattened nodes to a model's instances, cameras and lights.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4, PI};

use glam::{DAffine3, DVec3, Vec3};

use super::material::Materials;
use super::nodes::{self, Copies};
use super::schema::{self, Node, Whole};
use super::store::Store;
use crate::error::{Parsed, invalid};
use crate::limits::INSTANCES;
use crate::loader::Loader;
use crate::{Camera, ErrorKind, Format, Instance, Light, LightKind, Mesh, Model, Projection};

pub(super) fn build(store: &Store, loader: &mut Loader) -> Parsed<Model> {
    let document = store.document;
    let placed = nodes::flatten(document)?;
    let mut uses = mesh_uses(store, &placed, loader)?;

    let mut materials = Materials::default();
    let mut meshes: Vec<Option<Mesh>> = vec![None; document.meshes.len()];
    for (done, (index, _)) in uses.iter().enumerate() {
        let about = index.of(&document.meshes, "mesh")?;
        if meshes[index.0].is_none() {
            loader.progress.report(done as f32 / uses.len() as f32);
            let read = super::mesh::read(store, about, &mut materials, loader);
            meshes[index.0] =
                Some(read.map_err(|fault| fault.within(format!("mesh {}", index.0)))?);
        }
    }
    uses.retain(|(index, _)| {
        meshes[index.0].as_ref().is_some_and(|mesh| !mesh.triangles.is_empty())
    });
    if uses.is_empty() {
        let holds = match meshes.iter().any(Option::is_some) {
            true => {
                "its meshes hold only points or lines, like a point cloud; export it as a polygon mesh"
            }
            false => "its scene holds no meshes",
        };
        return Err(ErrorKind::NoTriangles(holds.into()).into());
    }

    let mut model = Model { materials: materials.list, ..Model::empty(Format::Gltf) };
    place_meshes(&mut model, meshes, uses, store)?;
    for (node, world) in placed {
        let (node, pose) = (&document.nodes[node], Pose::of(world));
        if let Some(index) = node.camera {
            match document.cameras.get(index.0).and_then(|about| camera(about, node, pose?)) {
                Some(camera) => model.cameras.push(camera),
                None => loader.warn(format!("camera {} is not valid and is left out", index.0)),
            }
        }
        if let Some(index) = node.extensions.punctual.light {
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

/// Each placement of a mesh, with its transform to the world.
fn mesh_uses(
    store: &Store,
    placed: &[(usize, DAffine3)],
    loader: &mut Loader,
) -> Parsed<Vec<(Whole, DAffine3)>> {
    let document = store.document;
    // A library of meshes, with nothing to say where they stand.
    if document.nodes.is_empty() {
        return Ok((0..document.meshes.len())
            .map(|index| (Whole(index), DAffine3::IDENTITY))
            .collect());
    }
    let with_mesh = || {
        placed.iter().filter_map(|&(node, world)| Some((node, document.nodes[node].mesh?, world)))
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
    let mut uses = Vec::with_capacity(total);
    for (index, mesh, world) in with_mesh() {
        let node = &document.nodes[index];
        let weights = if node.weights.is_empty() {
            &mesh.of(&document.meshes, "mesh")?.weights
        } else {
            &node.weights
        };
        if node.skin.is_some() || weights.iter().any(|&weight| weight != 0.0) {
            loader.warn("skins and morph targets are not applied");
        }
        let copies = copies(index)?;
        uses.extend((0..copies.count).map(|copy| (mesh, world * copies.transform(copy))));
    }
    Ok(uses)
}

fn place_meshes(
    model: &mut Model,
    mut waiting: Vec<Option<Mesh>>,
    uses: Vec<(Whole, DAffine3)>,
    store: &Store,
) -> Parsed<()> {
    let mut indices: Vec<Option<usize>> = vec![None; waiting.len()];
    for (Whole(index), transform) in uses {
        if !transform.as_affine3a().is_finite() {
            return Err(invalid(format!(
                "mesh {index} is placed by a transform that is not finite"
            )));
        }
        if is_invertible(&transform) {
            let mesh = *indices[index].get_or_insert(model.meshes.len());
            model.meshes.extend(waiting[index].take());
            model.instances.push(Instance { mesh, transform });
        } else if let Some(mesh) =
            waiting[index].as_ref().or(indices[index].map(|placed| &model.meshes[placed]))
        {
            // No ray can be taken into a flattened mesh's space, so it gets a copy in the model's.
            store.spend(mesh.positions.len() + mesh.triangles.len() + 4, 48)?;
            let place = |vertex| transform.transform_point3(mesh.position(vertex)).into();
            let flat = Mesh {
                positions: Vec::new(),
                wide_positions: (0..mesh.vertices() as u32).map(place).collect(),
                normals: None,
                ..mesh.clone()
            };
            model
                .instances
                .push(Instance { mesh: model.meshes.len(), transform: DAffine3::IDENTITY });
            model.meshes.push(flat);
        }
    }
    Ok(())
}

/// Whether it is, once it has been rounded to f32.
fn is_invertible(transform: &DAffine3) -> bool {
    let matrix = transform.matrix3.as_mat3();
    let volume_if_square = matrix.x_axis.length() * matrix.y_axis.length() * matrix.z_axis.length();
    let volume = matrix.determinant().abs();
    volume.is_normal() && volume > 1e-6 * volume_if_square && matrix.inverse().is_finite()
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
    let projection = match (&about.perspective, &about.orthographic) {
        (Some(lens), _) if lens.yfov > 0.0 && lens.yfov < PI => {
            let aspect = lens.aspect_ratio.filter(|&aspect| aspect > 0.0 && aspect.is_finite());
            Projection::Perspective { fov: lens.yfov.to_degrees(), aspect }
        }
        (None, Some(lens)) if (4.0 * lens.xmag * lens.ymag).is_normal() => {
            Projection::Orthographic { width: 2.0 * lens.xmag.abs(), height: 2.0 * lens.ymag.abs() }
        }
        _ => return None,
    };
    let name = about.name.as_ref().or(node.name.as_ref()).cloned().unwrap_or_default();
    Some(Camera { name, eye: pose.position, forward: pose.forward, up: pose.up, projection })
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
