//! What a scene holds.

use std::collections::HashSet;

use glam::{DAffine3, Vec3};

use super::{Home, Instance, Transform};
use crate::store::{Lookup, Stored, Triangle};
use crate::{Aabb, Geometry, Scene, TreeStats};

/// An [`Object`](crate::Object) as a scene holds it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Placed<'a> {
    /// What it is.
    pub geometry: &'a Geometry,
    /// The map from the geometry's coordinates to the scene's.
    pub transform: DAffine3,
    /// Its [mask](crate::Object::mask).
    pub mask: u32,
    /// Its [id](crate::Object::id).
    pub id: u64,
    /// Whether [`Scene::update`] can change it.
    pub moving: bool,
    /// Whether its triangles are in the scene's coordinates, in a tree that it may share with others.
    pub merged: bool,
}

impl<'a> Placed<'a> {
    fn of(&Instance { ref geometry, transform, mask, id, moving, home }: &'a Instance) -> Self {
        let transform = *Transform::map(transform.as_ref());
        Self { geometry, transform, mask, id, moving, merged: home.is_some() }
    }
}

/// Where the triangles of an object are stored.
pub(crate) struct Faces<'a> {
    pub instance: &'a Instance,
    pub triangles: Lookup<'a, Triangle>,
    /// Whether their second and third corners are swapped.
    pub is_mirrored: bool,
}

impl Scene {
    /// The objects, in the order that hits number them.
    pub fn objects(&self) -> impl ExactSizeIterator<Item = Placed<'_>> {
        self.objects.iter().map(Placed::of)
    }

    /// The object with this number.
    pub fn object(&self, object: u32) -> Option<Placed<'_>> {
        self.objects.get(object as usize).map(Placed::of)
    }

    /// The corners of a triangle in the scene's coordinates, unless it can never be hit.
    pub fn triangle(&self, object: u32, primitive: u32) -> Option<[Vec3; 3]> {
        let faces = self.faces(object)?;
        let [a, b, c] = faces.triangles.corners(primitive)?;
        let place = |at: Vec3| Transform::place(faces.instance.unapplied(), at.into()).as_vec3();
        Some(if faces.is_mirrored { [a, c, b] } else { [a, b, c] }.map(place))
    }

    /// The triangles of an object, if it is a mesh.
    #[inline(always)]
    pub(crate) fn faces(&self, object: u32) -> Option<Faces<'_>> {
        let instance = self.objects.get(object as usize)?;
        let (set, own, is_mirrored) = match instance.home {
            None => (instance.geometry.triangles()?, 0..instance.geometry.primitives(), false),
            Some(Home { group, first, count, is_mirrored }) => {
                let own = first as usize..first as usize + count as usize;
                (&self.groups[usize::from(group)].merged.set, own, is_mirrored)
            }
        };
        Some(Faces { instance, triangles: set.lookup().part(own), is_mirrored })
    }

    /// The box around all objects but planes.
    pub fn bounds(&self) -> Aabb {
        let groups = self.groups.iter().map(|group| group.bounds);
        groups.chain(self.tops().map(|top| top.bounds)).fold(Aabb::EMPTY, Aabb::union)
    }

    /// The size of all trees together. Shared geometry counts once, unless its copies are merged.
    pub fn stats(&self) -> TreeStats {
        let sum =
            |all: &mut dyn Iterator<Item = TreeStats>| all.fold(TreeStats::default(), |a, b| a + b);
        let unmerged = self.objects.iter().filter(|object| object.home.is_none());
        let below = sum(&mut distinct(unmerged).map(Geometry::stats));
        let top =
            sum(&mut self.tops().into_iter().flat_map(|top| &top.trees).map(|(tree, ids)| {
                let bytes = ids.len() * (size_of::<Instance>() + size_of::<u32>());
                let (leaves, references) = (ids.len(), ids.len());
                TreeStats::of(tree)
                    + TreeStats { leaves, references, bytes, ..TreeStats::default() }
            }));
        let merged = sum(&mut self.groups.iter().map(|group| group.merged.set.stats));
        let mut stats = merged + TreeStats { depth: top.depth + below.depth, ..top + below };
        let meshes = distinct(self.objects.iter()).filter_map(Geometry::as_mesh);
        stats.bytes += meshes.map(|mesh| mesh.indexed_bytes()).sum::<usize>();
        stats.bytes +=
            self.groups.iter().map(|group| size_of_val(&*group.owners.table)).sum::<usize>();
        stats
    }

    /// How many searches along rays, in the implicit surfaces of this scene, have reached their
    /// limit of work and so may have missed hits.
    ///
    /// The count is kept by each [`Geometry`] from when it is made, whichever scene traces it. It
    /// can differ between kernels, as a search ends at the nearest hit known so far.
    pub fn incomplete_searches(&self) -> u64 {
        let count = |geometry: &Geometry| match &*geometry.0 {
            Stored::Implicit(implicit) => implicit.incomplete_searches(),
            _ => 0,
        };
        distinct(self.objects.iter()).map(count).sum()
    }
}

/// Each geometry of some objects once.
fn distinct<'a>(objects: impl Iterator<Item = &'a Instance>) -> impl Iterator<Item = &'a Geometry> {
    let mut seen = HashSet::new();
    objects.map(|object| &object.geometry).filter(move |geometry| seen.insert(geometry.address()))
}
