//! A mesh whose vertices can move under the same tree.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use glam::{Vec3, Vec3A};
use octaray_bvh::{Leaf, Splits, parallel_map};
use octaray_kernel::Label;

use super::boxed::Boxed;
use super::indexed::View;
use super::pairs::{IndexedPair, Pair, Pairs, Rule};
use super::set::Builder;
use super::{LeftOut, Triangle, TriangleSet, block, leaves};
use crate::{Aabb, Error};

#[derive(Clone)]
pub(crate) struct Deformable {
    /// It holds every triangle once and whole. Flawed ones too, as a move can mend them.
    pub set: TriangleSet,
    topology: Arc<Topology>,
}

struct Topology {
    vertices: usize,
    leaves: Vec<Leaf>,
    /// The pair at each place.
    places: Vec<IndexedPair>,
}

impl Deformable {
    pub(super) fn new(positions: &[[f32; 3]], triangles: &[[u32; 3]]) -> Result<Self, Error> {
        let mesh = View::new(positions, triangles)?;
        let bounds = |corners: [Vec3A; 4]| {
            let finite = corners.into_iter().map(Vec3::from).filter(|corner| corner.is_finite());
            let bounds = finite.fold(Aabb::EMPTY, Aabb::include);
            if bounds.is_empty() { bounds.include(Vec3::ZERO) } else { bounds }
        };
        let builder = Builder::SurfaceArea(Splits::Never);
        let boxed = Boxed::new(Pairs::find(mesh, Rule::Deformable)?.0, mesh, builder, bounds)?;
        let runs = Mutex::new(BTreeMap::new());
        let note = |leaves: &[Leaf], ids: &[u64], _: &mut [f32]| {
            let pairs = Vec::from_iter(ids.iter().map(|&id| Pair::of_id(id).indexed(mesh)));
            let labels = pairs.iter().flat_map(|pair| pair.labels);
            let triangles = labels.filter(|&label| label != Label::VACANT).count();
            let first = leaves.first().map(|leaf| leaf.first());
            runs.lock().unwrap_or_else(PoisonError::into_inner).insert(first, pairs);
            triangles
        };
        let mut set =
            TriangleSet::build(mesh.count, (boxed.references, boxed.count), builder, &note);
        let runs = runs.into_inner().unwrap_or_else(PoisonError::into_inner);
        let places = Vec::from_iter(runs.into_values()).concat();
        let leaves: Vec<Leaf> = set.tree.leaves().collect();
        set.stats.bytes += size_of_val(&*places) + size_of_val(&*leaves);
        let topology = Arc::new(Topology { vertices: positions.len(), leaves, places });
        let mut mesh = Self { set, topology };
        mesh.refit(positions);
        Ok(mesh)
    }

    pub fn vertices(&self) -> usize {
        self.topology.vertices
    }

    /// Takes a new position for each of its [vertices](Self::vertices).
    pub fn refit(&mut self, positions: &[[f32; 3]]) {
        let (Topology { leaves, places, .. }, set) = (&*self.topology, &mut self.set);
        let runs =
            parallel_map(block::runs::<Triangle>(leaves, &mut set.words), |(run, blocks)| {
                leaves::write(positions, |place| places[place], run, blocks)
            });
        let (mut boxes, mut left_out) = (Vec::with_capacity(leaves.len()), LeftOut::default());
        for run in runs {
            boxes.extend(run.boxes);
            left_out = left_out.and(run.left_out);
        }
        set.tree.refit(&boxes);
        set.rims = Default::default();
        set.stats = set.stats.over(set.primitives, left_out);
    }
}
