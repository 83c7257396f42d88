//! Merged meshes as objects of one scene.

use std::sync::Arc;

use octaray_math::set_bits;

use super::instance::{Home, Instance};
use crate::Aabb;
use crate::store::{Block, Merged, Piece, Primitive, Single};

/// A merged tree, and the object that each of its pieces is.
pub(crate) struct Group {
    pub merged: Arc<Merged>,
    pub owners: Owners,
    pub bounds: Aabb,
}

/// The objects that the triangles of a tree belong to.
pub(crate) struct Owners {
    /// The owner of each number, which is shifted right first.
    pub table: Vec<Owner>,
    pub shift: u32,
    /// The bits that the masks of all have.
    pub common_mask: u32,
    /// The bits that any has.
    pub any_mask: u32,
}

impl Owners {
    /// A shift that takes every number to the first owner.
    pub const ONE: u32 = 31;

    pub fn one(owner: Owner) -> Self {
        Self { table: vec![owner], shift: Self::ONE, common_mask: owner.mask, any_mask: owner.mask }
    }

    /// The owner of the triangle with this number.
    pub fn of(&self, number: u32) -> Owner {
        self.table[(number >> self.shift) as usize]
    }

    /// Those of some lanes of a leaf whose owners a mask sees.
    pub fn seen<P: Primitive>((owners, mask): (&Self, u32), block: Block<'_>, lanes: u32) -> u32 {
        let owner = |lane| owners.of(Single(block, lane).label::<P>().primitive());
        set_bits(lanes).filter(|&lane| owner(lane).mask & mask != 0).map(|lane| 1 << lane).sum()
    }

    /// These with a mask, if that hides some of them.
    pub fn partly_hidden(&self, mask: u32) -> Option<(&Self, u32)> {
        (self.common_mask & mask == 0).then_some((self, mask))
    }
}

/// What a hit has to know of the object that a stored primitive belongs to.
#[derive(Clone, Copy, Default)]
pub(crate) struct Owner {
    pub object: u32,
    /// The stored number of its first primitive.
    pub first: u32,
    /// Zero for a piece that is not in this scene.
    pub mask: u32,
    /// Whether its triangles are stored with their second and third corners swapped.
    pub is_mirrored: bool,
}

impl Owner {
    /// An object that is stored on its own.
    #[inline(always)]
    pub fn alone(object: u32, instance: &Instance) -> Self {
        Self { object, mask: instance.mask, ..Self::default() }
    }
}

/// A merged tree, with pairs of one of its pieces and the object for that. Both rise.
pub(super) type Members = (Arc<Merged>, Vec<(usize, u32)>);

impl Group {
    /// Makes the members the scene's group with this number.
    pub(super) fn new((merged, members): Members, group: u8, objects: &mut [Instance]) -> Self {
        let Merged { firsts, shift, set } = &*merged;
        let is_whole = members.len() == firsts.len() - 1;
        let mut table = vec![Owner::default(); (firsts[firsts.len() - 1] >> shift) as usize];
        let (mut common_mask, mut any_mask) = (if is_whole { u32::MAX } else { 0 }, 0);
        let mut bounds = if is_whole { set.tree.bounds() } else { Aabb::EMPTY };
        for (piece, object) in members {
            let (instance, first) = (&mut objects[object as usize], firsts[piece]);
            let is_mirrored = Piece::is_mirror(instance.transform.as_ref().map(|t| &t.forward));
            table[(first >> shift) as usize..(firsts[piece + 1] >> shift) as usize].fill(Owner {
                object,
                first,
                mask: instance.mask,
                is_mirrored,
            });
            (common_mask, any_mask) = (common_mask & instance.mask, any_mask | instance.mask);
            let count = instance.geometry.primitives() as u32;
            instance.home = Some(Home { group, first, count, is_mirrored });
            if !is_whole {
                bounds = bounds.union(instance.geometry.bounds());
            }
        }
        Self { owners: Owners { table, shift: *shift, common_mask, any_mask }, merged, bounds }
    }
}
