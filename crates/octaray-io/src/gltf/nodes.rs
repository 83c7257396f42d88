//! The node hierarchy, flattened in f64.

use glam::{DAffine3, DMat4, DQuat, DVec3};

use super::accessor::Accessor;
use super::schema::{Document, Node, Whole};
use super::store::Store;
use crate::ErrorKind;
use crate::error::{Parsed, invalid};
use crate::limits::SHARED_NODES;

/// A node where it stands in the scene.
pub(super) struct Placed {
    pub(super) node: usize,
    pub(super) world: DAffine3,
    /// Hidden nodes lose their meshes and lights, and keep their cameras.
    pub(super) is_visible: bool,
}

/// The nodes of the scene that hold something, depth first.
pub(super) fn flatten(document: &Document) -> Parsed<Vec<Placed>> {
    let nodes = &document.nodes;
    let start = |root| (root, 0, origin(document), true);
    let mut stack: Vec<_> = roots(document)?.into_iter().rev().map(start).collect();
    let (mut path, mut on_path) = (Vec::new(), vec![false; nodes.len()]);
    let mut placed = Vec::new();
    // The specification allows one parent. Files break that, and each extra one can double the scene.
    let mut visits_left = nodes.len() as u64 + SHARED_NODES;
    while let Some((index, depth, parent, is_visible)) = stack.pop() {
        let node = index.of(nodes, "node")?;
        path.drain(depth..).for_each(|left: usize| on_path[left] = false);
        if on_path[index.0] {
            return Err(invalid(format!(
                "the nodes form a cycle: node {} is its own ancestor",
                index.0
            )));
        }
        let is_visible = is_visible && node.extensions.visibility.visible != Some(false);
        visits_left = visits_left.checked_sub(node.children.len() as u64).ok_or_else(|| {
            ErrorKind::TooLarge(format!(
                "nodes with several parents add more than the limit of {SHARED_NODES} instances"
            ))
        })?;
        path.push(index.0);
        on_path[index.0] = true;

        let world = parent * local_transform(node);
        if node.mesh.or(node.camera).or(node.extensions.punctual.light).is_some() {
            placed.push(Placed { node: index.0, world, is_visible });
        }
        stack
            .extend(node.children.iter().rev().map(|&child| (child, depth + 1, world, is_visible)));
    }
    Ok(placed)
}

/// Where the file's own origin lies in the world.
pub(super) fn origin(document: &Document) -> DAffine3 {
    DAffine3::from_translation(document.extensions.relative_to.center.into())
}

/// From each node to the file's origin, whether or not it is in the scene, as joints need not be.
pub(super) fn poses(nodes: &[Node]) -> Parsed<Vec<DAffine3>> {
    let mut poses = vec![None; nodes.len()];
    let mut stack =
        Vec::from_iter(orphans(nodes)?.into_iter().map(|own| (own, DAffine3::IDENTITY)));
    while let Some((Whole(index), parent)) = stack.pop() {
        if poses[index].is_none() {
            let pose = *poses[index].insert(parent * local_transform(&nodes[index]));
            stack.extend(nodes[index].children.iter().map(|&child| (child, pose)));
        }
    }
    Ok(poses.into_iter().map(Option::unwrap_or_default).collect())
}

/// The nodes of the default scene or the first one. With no scenes, the nodes without a parent.
fn roots(document: &Document) -> Parsed<Vec<Whole>> {
    if !document.scenes.is_empty() {
        return Ok(document.scene.unwrap_or_default().of(&document.scenes, "scene")?.nodes.clone());
    }
    orphans(&document.nodes)
}

fn orphans(nodes: &[Node]) -> Parsed<Vec<Whole>> {
    let mut is_root = vec![true; nodes.len()];
    for child in nodes.iter().flat_map(|node| &node.children) {
        child.of(nodes, "node")?;
        is_root[child.0] = false;
    }
    // If every node has a parent there is a cycle, which a walk from all of them finds.
    let has_root = is_root.contains(&true);
    Ok((0..is_root.len()).filter(|&index| is_root[index] || !has_root).map(Whole).collect())
}

fn local_transform(node: &Node) -> DAffine3 {
    // Some writers put an identity matrix beside the parts.
    match node
        .matrix
        .as_ref()
        .map(DMat4::from_cols_array)
        .filter(|matrix| *matrix != DMat4::IDENTITY)
    {
        Some(matrix) => DAffine3::from_mat4(matrix),
        None => compose(node.translation, node.rotation, node.scale),
    }
}

fn compose(
    translation: Option<[f64; 3]>,
    rotation: Option<[f64; 4]>,
    scale: Option<[f64; 3]>,
) -> DAffine3 {
    // A quaternion with few digits is not quite of unit length. Viewers use it as it is.
    DAffine3::from_scale_rotation_translation(
        scale.map_or(DVec3::ONE, DVec3::from),
        rotation.map_or(DQuat::IDENTITY, DQuat::from_array),
        translation.map_or(DVec3::ZERO, DVec3::from),
    )
}

/// The copies of a node's mesh: one, or as `EXT_mesh_gpu_instancing` says.
pub(super) struct Copies<'a> {
    pub(super) count: usize,
    translations: Option<Accessor<'a>>,
    rotations: Option<Accessor<'a>>,
    scales: Option<Accessor<'a>>,
}

impl<'a> Copies<'a> {
    pub(super) fn of(node: &Node, store: &'a Store) -> Parsed<Self> {
        let attributes = &node.extensions.instancing.attributes;
        let open = |name, components| {
            attributes.get(name).map(|&index| Accessor::open(store, index, components)).transpose()
        };
        let parts = [open("TRANSLATION", 3)?, open("ROTATION", 4)?, open("SCALE", 3)?];
        let mut counts = parts.iter().flatten().map(|part| part.count);
        let count = counts.next().unwrap_or(1);
        if counts.any(|other| other != count) {
            return Err(invalid("its instancing attributes differ in length"));
        }
        let [translations, rotations, scales] = parts;
        Ok(Copies { count, translations, rotations, scales })
    }

    /// From a copy to its node.
    pub(super) fn transform(&self, copy: usize) -> DAffine3 {
        let vector = |part: &Option<Accessor>| part.as_ref().map(|part| part.get(copy));
        compose(
            vector(&self.translations),
            self.rotations.as_ref().map(|part| part.get(copy)),
            vector(&self.scales),
        )
    }
}
