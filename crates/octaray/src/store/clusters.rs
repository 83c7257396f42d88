//! What the subtrees of a tree look like from afar.

use glam::Vec3;
use octaray_bvh::{Leaf, Tree};
use octaray_kernel::point::{Expansions, Moments};
use octaray_math::Octet;

use crate::Error;

pub(crate) struct Clusters {
    /// Those of each node's children.
    expansions: Vec<Expansions>,
    pub whole: Moments,
}

/// The parts of a tree that were too near a point to count as clusters, each with its caution.
#[derive(Default)]
pub(crate) struct Opened {
    nodes: Vec<(usize, f32)>,
    pub leaves: Vec<(Leaf, f32)>,
}

impl Clusters {
    pub fn new(tree: &Tree, mut of_leaf: impl FnMut(Leaf) -> Moments) -> Result<Self, Error> {
        Error::check_memory(tree.node_count() * size_of::<Expansions>())?;
        let mut expansions = vec![Expansions::default(); tree.node_count()];
        let whole = tree.fold(&mut of_leaf, &mut |node, children| {
            let whole = Moments::sum(children);
            expansions[node] = Expansions::new(children, &whole);
            whole
        });
        Ok(Self { expansions, whole })
    }

    /// The solid angle of all but the leaves that this leaves in `opened`, in eight parts.
    ///
    /// The errors of layers that lie on each other add up, so all below a node are taken with the
    /// [caution](Expansions::caution) that it asks for, if that is above the one given.
    #[inline(always)]
    pub fn far_sums<F: Octet>(
        &self,
        tree: &Tree,
        point: Vec3,
        caution: f32,
        opened: &mut Opened,
    ) -> F {
        let Opened { nodes, leaves } = opened;
        leaves.clear();
        nodes.clear();
        nodes.push((0, caution));
        let (mut sums, mut next) = (F::splat(0.0), 0);
        while let Some(&(node, caution)) = nodes.get(next) {
            let caution = caution.max(self.expansions[node].caution());
            let (angles, near) = self.expansions[node].solid_angles::<F>(point, caution);
            tree.open(
                node,
                near,
                |node| nodes.push((node, caution)),
                |leaf| leaves.push((leaf, caution)),
            );
            (sums, next) = (sums + angles, next + 1);
        }
        sums
    }

    /// The most that the magnitude of the whole solid angle can be.
    #[inline(always)]
    pub fn limit<F: Octet>(&self, point: Vec3) -> f64 {
        Self::total(self.expansions[0].limits::<F>(point))
    }

    /// The sum of eight parts, in one order on every back end.
    #[inline(always)]
    pub fn total<F: Octet>(parts: F) -> f64 {
        let halves = parts + parts.swap_halves();
        let quarters = halves + halves.swap_neighbours();
        f64::from(quarters.lane(0) + quarters.lane(2))
    }
}
