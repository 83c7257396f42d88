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
use crate::Error;
use crate::store::{Merged, Mesh, Piece, Rounding, Share};

/// Copies may add this many triangles, or as many as the meshes have if that is more.
const COPIES: usize = 1 << 20;

/// Where not all copies fit, the scene has a top level anyway. Only meshes of up to this many
/// triangles are then worth merging: they trace badly as instances, and are often tiles with seams.
const SMALL: usize = 256;

/// Rays try the groups in turn, so a scene has no more than this.
const GROUPS: usize = 4;

/// A mesh, and the fixed objects that place it.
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

/// The meshes that have triangles, in the order of their first objects. Those that move play no part,
/// so no update changes what a fresh scene would merge.
fn fixed_meshes(objects: &[Instance]) -> Vec<Uses<'_>> {
    let (mut meshes, mut places) = (Vec::new(), HashMap::new());
    for (index, Instance { geometry, moving, .. }) in (0..).zip(objects) {
        if let Some(mesh) = geometry.as_mesh().filter(|mesh| mesh.triangles > 0 && !moving) {
            let place = *places.entry(geometry.address()).or_insert_with(|| {
                meshes.push(Uses { mesh, objects: Vec::new() });
                meshes.len() - 1
            });
            meshes[place].objects.push(index);
        }
    }
    meshes
}

/// One tree over these meshes, as far as it has room and they keep their detail. A lone mesh
/// without a transform is better off in a tree of its own.
fn merge(objects: &[Instance], mut meshes: Vec<Uses<'_>>) -> Result<Option<Members>, Error> {
    let mut room = Merged::LIMIT;
    meshes.retain(|uses| {
        room.checked_sub(uses.mesh.triangles + uses.added()).map(|rest| room = rest).is_some()
    });
    let transform = |index: u32| objects[index as usize].transform.as_ref().map(|t| &t.forward);
    let each = parallel_map(&meshes, |Uses { mesh, objects }| {
        let pieces = Piece::each(mesh, objects.iter().map(|&index| transform(index)))?;
        Ok(Vec::from_iter(objects.iter().copied().zip(pieces)))
    });
    let mut each = each.into_iter().collect::<Result<Vec<_>, Error>>()?;
    let rounding = Rounding::of(each.iter().flatten().map(|(_, piece)| piece));
    if let Some(rounding) = rounding {
        parallel_map(&mut each, |own| own.retain(|(_, piece)| piece.keeps_its_detail(rounding)));
    }
    let mut pieces = Vec::from_iter(each.into_iter().flatten());
    pieces.sort_unstable_by_key(|&(object, _)| object);
    let (members, pieces): (Vec<u32>, Vec<_>) = pieces.into_iter().unzip();
    // Without a transform among those that are left, there is nothing to round.
    let rounding = rounding.filter(|_| members.iter().any(|&object| transform(object).is_some()));
    if members.len() <= 1 && rounding.is_none() {
        return Ok(None);
    }
    Ok(Some((Arc::new(Merged::new(&pieces, rounding)?), members.into_iter().enumerate().collect())))
}

/// Merges the meshes that are used once, and then those whose copies add the least.
pub(super) fn with_transforms(objects: &[Instance]) -> Result<Vec<Members>, Error> {
    let mut meshes = fixed_meshes(objects);
    let mut budget = meshes.iter().map(|uses| uses.mesh.triangles).sum::<usize>().max(COPIES);
    if meshes.iter().map(Uses::added).fold(0, usize::saturating_add) > budget {
        meshes.retain(|uses| uses.added() == 0 || uses.mesh.triangles <= SMALL);
    }
    meshes.sort_by_key(Uses::added);
    meshes.retain(|uses| budget.checked_sub(uses.added()).map(|rest| budget = rest).is_some());
    merge(objects, meshes).map(Vec::from_iter)
}

/// Merges the meshes without a transform that are in no tree yet, and takes up the trees that
/// others were merged into before.
pub(super) fn without_transforms(objects: &[Instance]) -> Result<Vec<Members>, Error> {
    let plain = (0..).zip(objects).filter_map(|(index, object)| {
        let mesh = object.geometry.as_mesh()?;
        (object.transform.is_none() && !object.moving).then_some((index, mesh))
    });
    let is_new = |mesh: &Mesh| mesh.tree().is_none() && mesh.share.get().is_none();
    if plain.clone().filter(|(_, mesh)| is_new(mesh)).count() > 1 {
        let mut meshes = fixed_meshes(objects);
        meshes.retain(|uses| match uses.objects[..] {
            [only] => is_new(uses.mesh) && objects[only as usize].transform.is_none(),
            _ => false,
        });
        if let Some((merged, members)) = merge(objects, meshes)? {
            let meshes =
                members.iter().filter_map(|&(_, at)| objects[at as usize].geometry.as_mesh());
            // This stops where another thread has been quicker, whose tree is then taken up.
            _ = meshes.zip(Share::all(merged)).try_for_each(|(mesh, share)| mesh.share.set(share));
        }
    }
    Ok(shared(plain))
}

/// The largest trees that these meshes have a share in, and make up enough of.
fn shared<'a>(meshes: impl Iterator<Item = (u32, &'a Mesh)>) -> Vec<Members> {
    let (mut groups, mut places) = (Vec::<Members>::new(), HashMap::new());
    for (object, share) in meshes.filter_map(|(object, mesh)| Some((object, mesh.share.get()?))) {
        let Some(merged) = share.tree() else { continue };
        let place = *places.entry(Arc::as_ptr(&merged)).or_insert_with(|| {
            groups.push((merged, Vec::new()));
            groups.len() - 1
        });
        // Ties go by the numbers in the tree, so those must be in the order of the objects.
        let members = &mut groups[place].1;
        if members.last().is_none_or(|&(last, _)| last < share.piece) {
            members.push((share.piece, object));
        }
    }
    let used = |(merged, members): &Members| -> usize {
        members.iter().map(|&(piece, _)| merged.size_of(piece)).sum()
    };
    groups.retain(|group| group.0.is_worth(used(group)));
    groups.sort_by_cached_key(|group| Reverse(used(group)));
    groups.truncate(GROUPS);
    groups
}
