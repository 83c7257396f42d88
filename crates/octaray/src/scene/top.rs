//! The top level: trees over the objects that are not merged.

use octaray_bvh::{Buffer, Reference, Settings, Splits, Tree};

use super::Instance;
use crate::Aabb;
use crate::store::Stored;

/// Up to this many shapes with a closed formula are tried in turn, which is quicker than a tree.
const FEW_SHAPES: usize = 8;

/// The same for all other objects.
const FEW_OBJECTS: usize = 2;

/// A tree pads all its boxes by the largest slack among its objects, so those with badly conditioned
/// transforms get trees of their own: one for each of these limits. Beyond the last, no box helps.
const SLACK_LIMITS: [f32; 3] = [1e-4, 3e-3, 1e-1];

/// Some of a scene's objects, arranged for rays.
pub(crate) struct Top {
    /// The objects that every ray is tried against.
    pub loose: Vec<u32>,
    /// The trees over the others, each with the object at each of its places. Most scenes have one.
    pub trees: Vec<(Tree, Vec<u32>)>,
    pub bounds: Aabb,
}

impl Top {
    /// The meshes among the members have their trees.
    pub fn new(objects: &[Instance], members: &[u32]) -> Self {
        let (mut bounded, mut loose, mut bounds) = (Vec::new(), Vec::new(), Aabb::EMPTY);
        for &index in members {
            match objects[index as usize].bounds() {
                None => loose.push(index),
                Some(own) if own.is_empty() => {}
                Some(own) => {
                    bounds = bounds.union(own);
                    bounded.push((index, own));
                }
            }
        }
        let plain = |&(index, _): &(u32, Aabb)| {
            let Instance { geometry, transform, .. } = &objects[index as usize];
            matches!(*geometry.0, Stored::Analytic(_)) && transform.is_none()
        };
        if bounded.iter().filter(|object| plain(object)).count() <= FEW_SHAPES {
            loose.extend(bounded.extract_if(.., |object| plain(object)).map(|(index, _)| index));
        }
        let mut trees = Vec::new();
        for limit in SLACK_LIMITS {
            let fits = |(index, _): &mut (u32, Aabb)| objects[*index as usize].slack() <= limit;
            let members: Vec<_> = bounded.extract_if(.., fits).collect();
            if members.len() <= FEW_OBJECTS {
                loose.splice(..0, members.iter().map(|&(index, _)| index));
            } else {
                trees.push(tree_over(objects, &members));
            }
        }
        loose.extend(bounded.iter().map(|&(index, _)| index));
        Self { loose, trees, bounds }
    }
}

/// A tree over some objects with their boxes, and the object at each of its places.
fn tree_over(objects: &[Instance], members: &[(u32, Aabb)]) -> (Tree, Vec<u32>) {
    let (mut references, mut slack) = (Buffer::zeroed(members.len()), 0.0f32);
    for (reference, &(index, bounds)) in references.iter_mut().zip(members) {
        let object = &objects[index as usize];
        let Aabb { min, max } = object.tightened(bounds);
        let shift =
            object.transform.as_ref().map(|placed| placed.forward.translation.abs().max_element());
        let margin = object.slack() * shift.unwrap_or(0.0) as f32;
        *reference = Reference::new(Aabb { min: min - margin, max: max + margin }, index.into());
        slack = slack.max(object.slack());
    }
    let settings = Settings { leaf_size: 1, slack, splits: Splits::Never };
    let (tree, ids) = octaray_bvh::build(&mut references, members.len(), settings);
    (tree, ids.iter().map(|&id| id as u32).collect())
}
