//! The lids of all open meshes of a scene, and their solid angle.

use std::sync::Arc;

use glam::Vec3;
use octaray_bvh::{Reference, Settings, Splits, Tree};
use octaray_kernel::point::Moments;
use octaray_math::Backend;

use super::crossings::localised;
use crate::scene::Transform;
use crate::store::{Clusters, Lid, Opened, Rim};
use crate::{Aabb, Error};

/// Up to so many are taken in turn.
const FEW: usize = 4;

/// A lid where an object has it.
pub(super) struct Sheet {
    pub rim: Arc<Rim>,
    /// A similarity and its scale.
    pub placed: Option<(Transform, f64)>,
}

impl Sheet {
    #[inline(always)]
    fn lid(&self) -> &Lid {
        self.rim.lid.as_ref().expect("only an open mesh has a sheet")
    }

    #[inline(always)]
    fn local(&self, point: Vec3) -> Vec3 {
        localised(self.placed.as_ref().map(|(transform, _)| transform), point)
    }

    fn moments(&self) -> Moments {
        let own = self.lid().clusters.whole;
        self.placed.map_or(own, |(transform, scale)| own.transformed(&transform.forward, scale))
    }

    #[inline(always)]
    fn solid_angle<B: Backend>(&self, point: Vec3, caution: f32, opened: &mut Opened) -> f64 {
        B::enter(
            #[inline(always)]
            || self.lid().solid_angle::<B::F8>(self.local(point), caution, opened),
        )
    }
}

#[derive(Default)]
pub(super) struct Sheets {
    /// In the order of the tree's places, if there is one.
    all: Vec<Sheet>,
    tree: Option<(Tree, Clusters)>,
}

impl Sheets {
    pub fn new(all: Vec<Sheet>) -> Result<Self, Error> {
        if all.len() <= FEW {
            return Ok(Self { all, tree: None });
        }
        Error::check_memory(2 * size_of::<Sheet>() * all.len())?;
        let mut references = Vec::from_iter((0..).zip(&all).map(|(id, sheet)| {
            let (centre, radius) = sheet.moments().ball();
            let [min, max] = [-radius, radius].map(|end| (centre + end).as_vec3());
            Reference::new(Aabb { min: min.max(Vec3::MIN), max: max.min(Vec3::MAX) }, id)
        }));
        let settings = Settings { leaf_size: 1, slack: 0.0, splits: Splits::Never };
        let (tree, ids) = octaray_bvh::build(&mut references, all.len(), settings);
        let mut given = Vec::from_iter(all.into_iter().map(Some));
        let all = Vec::from_iter(ids.iter().filter_map(|&id| given[id as usize].take()));
        let clusters = Clusters::new(&tree, |leaf| all[leaf.first()].moments())?;
        Ok(Self { all, tree: Some((tree, clusters)) })
    }

    /// Their solid angle, as a share of the sphere.
    #[inline(always)]
    pub fn solid_angle<B: Backend>(&self, point: Vec3, [outer, inner]: &mut [Opened; 2]) -> f64 {
        let Some((tree, clusters)) = &self.tree else {
            let caution = (self.all.len() as f32).sqrt();
            return self
                .all
                .iter()
                .map(|sheet| sheet.solid_angle::<B>(point, caution, inner))
                .sum();
        };
        let far = Clusters::total(clusters.far_sums::<B::F8>(tree, point, 1.0, outer));
        let near = outer.leaves.iter().map(|&(leaf, caution)| (&self.all[leaf.first()], caution));
        far + near
            .map(|(sheet, caution)| sheet.solid_angle::<B>(point, caution, inner))
            .sum::<f64>()
    }

    /// The most that its magnitude can be.
    #[inline(always)]
    pub fn limit<B: Backend>(&self, point: Vec3) -> f64 {
        if let Some((_, clusters)) = &self.tree {
            return clusters.limit::<B::F8>(point);
        }
        let mut sum = 0.0;
        for sheet in &self.all {
            sum += sheet.lid().clusters.limit::<B::F8>(sheet.local(point));
        }
        sum
    }
}
