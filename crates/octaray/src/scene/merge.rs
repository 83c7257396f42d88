//! Choosing which meshes go into one tree.
//!
//! Applying a transform rounds the vertices, so what [`with_transforms`] chooses depends on the
//! objects alone. Merging without one changes no hit, so [`without_transforms`] may go by what
//! earlier scenes have built.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;

use octaray_bvh::parallel_map;

use super::Instance;
use super::group::Members;
use crate::store::{Merged, Mesh, Piece};

/// Copies may add this many triangles, or as many as the meshes have if that is more.
const COPIES: usize = 1 << 20;

/// Where not all copies fit, the scene has a top level anyway. Only meshes of up to this many
/// triangles are then worth merging: they trace badly as instances, and are often tiles with seams.
const SMALL: usize = 256;

/// Rays try the groups in turn, so a scene takes up no more earlier ones than this.
const EARLIER_GROUPS: usize = 3;

/// A mesh, and all objects that place it.
struct Uses<'a> {
    mesh: &'a Mesh,
    objects: Vec<u32>,
}

impl Uses<'_> {
    /// The triangles of all copies but the first.
    fn added(&self) -> usize {
        (self.objects.len() - 1).saturating_mul(self.mesh.triangles)
    }
}

/// The meshes that have triangles and no moving object, in the order of their first objects.
fn fixed_meshes(objects: &[Instance]) -> Vec<Uses<'_>> {
    let (mut meshes, mut places) = (Vec::new(), HashMap::new());
    for (index, Instance { geometry, .. }) in (0..).zip(objects) {
        if let Some(mesh) = geometry.as_mesh().filter(|mesh| mesh.triangles > 0) {
            let place = *places.entry(geometry.address()).or_insert_with(|| {
                meshes.push(Uses { mesh, objects: Vec::new() });
                meshes.len() - 1
            });
            meshes[place].objects.push(index);
        }
    }
    meshes.retain(|uses| uses.objects.iter().all(|&index| !objects[index as usize].moving));
    meshes
}

/// One tree over these meshes, as far as it has room and they keep their detail. A lone mesh
/// without a transform is better off in a tree of its own.
fn merge(objects: &[Instance], mut meshes: Vec<Uses<'_>>) -> Option<Members> {
    let mut room = Merged::LIMIT;
    meshes.retain(|uses| {
        room.checked_sub(uses.mesh.triangles + uses.added()).map(|rest| room = rest).is_some()
    });
    let transform = |index: u32| objects[index as usize].transform.as_ref().map(|t| &t.forward);
    let pieces = parallel_map(&meshes, |Uses { mesh, objects }| {
        let pieces = Piece::each(mesh, objects.iter().map(|&index| transform(index)));
        let placed = objects.iter().copied().zip(pieces);
        Vec::from_iter(placed.filter(|(_, piece)| piece.keeps_its_detail()))
    });
    let mut pieces = Vec::from_iter(pieces.into_iter().flatten());
    pieces.sort_unstable_by_key(|&(object, _)| object);
    let (members, pieces): (Vec<u32>, Vec<_>) = pieces.into_iter().unzip();
    let pays = members.len() > 1 || members.iter().any(|&object| transform(object).is_some());
    pays.then(|| (Arc::new(Merged::new(&pieces)), members.into_iter().enumerate().collect()))
}

/// Merges the meshes that are used once, and then those whose copies add the least.
pub(super) fn with_transforms(objects: &[Instance]) -> Vec<Members> {
    let mut meshes = fixed_meshes(objects);
    let mut budget = meshes.iter().map(|uses| uses.mesh.triangles).sum::<usize>().max(COPIES);
    if meshes.iter().map(Uses::added).fold(0, usize::saturating_add) > budget {
        meshes.retain(|uses| uses.added() == 0 || uses.mesh.triangles <= SMALL);
    }
    meshes.sort_by_key(Uses::added);
    meshes.retain(|uses| budget.checked_sub(uses.added()).map(|rest| budget = rest).is_some());
    Vec::from_iter(merge(objects, meshes))
}

/// Merges the meshes without a transform that are in no tree yet, and takes up the trees that
/// others were merged into before.
pub(super) fn without_transforms(objects: &[Instance]) -> Vec<Members> {
    let plain = (0..).zip(objects).filter_map(|(index, object)| {
        let mesh = object.geometry.as_mesh()?;
        (object.transform.is_none() && !object.moving).then_some((index, mesh))
    });
    let mut groups = earlier(plain.clone());
    let is_new = |mesh: &Mesh| !mesh.has_tree() && mesh.shared.get().is_none();
    if plain.filter(|(_, mesh)| is_new(mesh)).count() > 1 {
        let mut meshes = fixed_meshes(objects);
        meshes.retain(|uses| match uses.objects[..] {
            [only] => is_new(uses.mesh) && objects[only as usize].transform.is_none(),
            _ => false,
        });
        if let Some((merged, members)) = merge(objects, meshes) {
            for &(piece, object) in &members {
                if let Some(mesh) = objects[object as usize].geometry.as_mesh() {
                    mesh.shared.get_or_init(|| (merged.clone(), piece));
                }
            }
            groups.push((merged, members));
        }
    }
    groups
}

/// The largest earlier trees of which these meshes make up at least half.
fn earlier<'a>(meshes: impl Iterator<Item = (u32, &'a Mesh)>) -> Vec<Members> {
    let (mut groups, mut places) = (Vec::<Members>::new(), HashMap::new());
    for (object, mesh) in meshes {
        let Some((merged, piece)) = mesh.shared.get() else { continue };
        let place = *places.entry(Arc::as_ptr(merged)).or_insert_with(|| {
            groups.push((merged.clone(), Vec::new()));
            groups.len() - 1
        });
        // Ties go by the numbers in the tree, so those must be in the order of the objects.
        let members = &mut groups[place].1;
        if members.last().is_none_or(|(last, _)| last < piece) {
            members.push((*piece, object));
        }
    }
    let used = |(merged, members): &Members| {
        let size = |&(piece, _): &(usize, u32)| merged.firsts[piece + 1] - merged.firsts[piece];
        members.iter().map(size).sum::<u32>() as usize
    };
    groups.retain(|group| 2 * used(group) >= group.0.set.primitives);
    groups.sort_by_cached_key(|group| Reverse(used(group)));
    groups.truncate(EARLIER_GROUPS);
    groups
}
