//! A mesh that gets a tree of its own only if a scene does not merge it with others.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use glam::Vec3;

use super::indexed::{Indexed, View, in_turn, tabulate};
use super::{LeftOut, Share, TriangleSet, triangles};
use crate::{Aabb, Quality};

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
    fn new(mesh: View<'_>, quality: Quality) -> Self {
        let set = TriangleSet::new(mesh, quality);
        let suspects = if set.stats.without_area > 0 { mesh.triangles.len() } else { 0 };
        let is_collinear = |&(_, corners @ [a, b, c]): &(usize, [Vec3; 3])| {
            a != b && b != c && c != a && triangles::flaw(corners).is_some()
        };
        let collinear =
            (0..suspects).map(|index| (index, mesh.corners(index))).filter(is_collinear);
        Self { set, collinear: collinear.collect() }
    }

    /// The mesh again. Triangles that no transform can give an area are points.
    fn indexed(&self) -> Indexed {
        let count = self.set.primitives;
        let corners = |index: usize| self.set.lookup().corners(index as u32).unwrap_or_default();
        let mut positions = tabulate(3 * count, |index| corners(index / 3)[index % 3].to_array());
        for &(index, corners) in &self.collinear {
            positions[3 * index..][..3].copy_from_slice(&corners.map(Into::into));
        }
        Indexed { positions, unrounded: None, triangles: in_turn(count) }
    }
}

impl Mesh {
    pub(super) fn new(given: Indexed, quality: Quality) -> Self {
        let triangles = given.triangles.len();
        Self { triangles, quality, given: Some(Arc::new(given)).into(), ..Self::default() }
    }

    /// A mesh with its own tree, which needs no copy of the slices.
    pub(super) fn built(mesh: View<'_>) -> Self {
        let own = Own::new(mesh, Quality::default()).into();
        Self { triangles: mesh.triangles.len(), own, ..Self::default() }
    }

    pub fn has_tree(&self) -> bool {
        self.own.get().is_some()
    }

    /// Its own tree, which is built on first use.
    #[inline(always)]
    pub fn tree(&self) -> &TriangleSet {
        &self.own.get().unwrap_or_else(|| self.build()).set
    }

    #[cold]
    fn build(&self) -> &Own {
        let given = self.indexed();
        let built = Own::new(given.view(), self.quality);
        let own = self.own.get_or_init(|| built);
        self.given().take_if(|given| given.unrounded.is_none());
        own
    }

    fn given(&self) -> MutexGuard<'_, Option<Arc<Indexed>>> {
        self.given.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The positions and indices.
    pub(super) fn indexed(&self) -> Arc<Indexed> {
        let given = self.given().clone();
        let rebuilt = || Some(Arc::new(self.own.get()?.indexed()));
        given.or_else(rebuilt).expect("they are let go only for a tree")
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
        match (self.own.get(), self.survey.get()) {
            (_, Some(&survey)) => survey,
            (Some(Own { set, .. }), _) => (set.tree.bounds(), set.stats.left_out()),
            _ => {
                let survey = self.indexed().view().survey();
                *self.survey.get_or_init(|| survey)
            }
        }
    }

    /// A triangle's corners, unless it can never be hit.
    pub fn triangle(&self, primitive: u32) -> Option<[Vec3; 3]> {
        let primitive = Some(primitive).filter(|&index| (index as usize) < self.triangles)?;
        let corners = match (self.kept.get(), self.own.get()) {
            (Some(kept), _) => kept.view().corners(primitive as usize),
            (_, Some(own)) => return own.set.lookup().corners(primitive),
            _ => self.indexed().view().corners(primitive as usize),
        };
        triangles::flaw(corners).is_none().then_some(corners)
    }
}
