//! A mesh that gets a tree of its own only if a scene does not merge it with others.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use glam::Vec3;

use super::indexed::{Indexed, View, tabulate};
use super::{LeftOut, Share, TriangleSet, triangles};
use crate::{Aabb, Error, Quality};

/// No lock is held while rayon works: a thread that waits there takes up other tasks, which may ask
/// for this mesh. Two threads can thus do the same work, and the first result stays.
#[derive(Default)]
pub(crate) struct Mesh {
    pub triangles: usize,
    pub quality: Quality,
    /// Let go once its own tree holds the same.
    given: Mutex<Option<Arc<Indexed>>>,
    /// The same, once it has been merged. This takes no lock to read.
    kept: OnceLock<Arc<Indexed>>,
    survey: OnceLock<(Aabb, LeftOut)>,
    own: OnceLock<Own>,
    pub share: OnceLock<Share>,
}

struct Own {
    set: TriangleSet,
    /// The triangles whose three corners lie apart on one line, in order. Merging can round them off
    /// it, and they then close the gap between their neighbours.
    collinear: Vec<(usize, [Vec3; 3])>,
}

impl Own {
    fn new(mesh: View<'_>, quality: Quality) -> Result<Self, Error> {
        let (set, collinear) = TriangleSet::new(mesh, quality)?;
        let collinear =
            collinear.iter().map(|&index| (index as usize, mesh.corners(index as usize)));
        Ok(Self { set, collinear: collinear.collect() })
    }

    /// The mesh again. Triangles that no transform can give an area are points.
    fn indexed(&self) -> Result<Indexed, Error> {
        let count = self.set.primitives;
        let corners = |index: usize| self.set.lookup().corners(index as u32).unwrap_or_default();
        let mut positions = tabulate(3 * count, |index| corners(index / 3)[index % 3].to_array())?;
        for &(index, corners) in &self.collinear {
            positions[3 * index..][..3].copy_from_slice(&corners.map(Into::into));
        }
        Ok(Indexed::of_corners(positions))
    }
}

impl Mesh {
    pub(super) fn new(given: Indexed, quality: Quality) -> Self {
        let triangles = given.view().count;
        Self { triangles, quality, given: Some(Arc::new(given)).into(), ..Self::default() }
    }

    /// A mesh with its own tree, which needs no copy of the slices.
    pub(super) fn built(mesh: View<'_>) -> Result<Self, Error> {
        let own = Own::new(mesh, Quality::default())?.into();
        Ok(Self { triangles: mesh.count, own, ..Self::default() })
    }

    /// Its own tree, if that has been built.
    #[inline(always)]
    pub fn tree(&self) -> Option<&TriangleSet> {
        self.own.get().map(|own| &own.set)
    }

    /// Builds that, unless it is there.
    pub fn build(&self) -> Result<&TriangleSet, Error> {
        if let Some(set) = self.tree() {
            return Ok(set);
        }
        let built = Own::new(self.indexed()?.view(), self.quality)?;
        let own = self.own.get_or_init(|| built);
        self.given().take_if(|given| given.unrounded.is_none());
        Ok(&own.set)
    }

    fn given(&self) -> MutexGuard<'_, Option<Arc<Indexed>>> {
        self.given.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The positions and indices.
    pub(super) fn indexed(&self) -> Result<Arc<Indexed>, Error> {
        self.source().or_else(|own| own.indexed().map(Arc::new))
    }

    /// Those as they were given, or else the tree that has taken their place.
    fn source(&self) -> Result<Arc<Indexed>, &Own> {
        let given = self.given().clone();
        given.ok_or_else(|| self.own.get().expect("they are let go only for a tree"))
    }

    /// The tree if there is one, which takes no lock.
    fn tree_or_source(&self) -> Result<Arc<Indexed>, &Own> {
        self.own.get().map_or_else(|| self.source(), Err)
    }

    /// Notes that it has been merged.
    pub(super) fn keep(&self) {
        if let Some(given) = &*self.given() {
            self.kept.get_or_init(|| given.clone());
        }
    }

    /// The memory of the positions and indices, if it holds them.
    pub fn indexed_bytes(&self) -> usize {
        self.kept.get().or(self.given().as_ref()).map_or(0, |indexed| indexed.bytes())
    }

    /// The box around the triangles that can be hit, and the counts of the others.
    pub fn survey(&self) -> (Aabb, LeftOut) {
        if let Some(&survey) = self.survey.get() {
            return survey;
        }
        let survey = match self.tree_or_source() {
            Ok(given) => given.view().survey(),
            Err(Own { set, .. }) => (set.tree.bounds(), set.stats.left_out()),
        };
        *self.survey.get_or_init(|| survey)
    }

    /// A triangle's corners, unless it can never be hit.
    pub fn triangle(&self, primitive: u32) -> Option<[Vec3; 3]> {
        let primitive = Some(primitive).filter(|&index| (index as usize) < self.triangles)?;
        let corners = match self.kept.get() {
            Some(kept) => kept.view().corners(primitive as usize),
            None => match self.tree_or_source() {
                Ok(given) => given.view().corners(primitive as usize),
                Err(own) => return own.set.lookup().corners(primitive),
            },
        };
        triangles::flaw(corners).is_none().then_some(corners)
    }
}
