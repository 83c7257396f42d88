//! Objects under a top-level tree.

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use octaray_bvh::{Buffer, Reference, Settings, Splits, Tree};

use crate::geometry::Kind;
use crate::object::Instance;
use crate::{Aabb, Error, Geometry, Hit, Object, Query, Ray, TreeStats};

/// Up to this many shapes with a closed formula are tried in turn, which is quicker than a tree.
const FEW_SHAPES: usize = 8;

/// The same for all other objects.
const FEW_OBJECTS: usize = 2;

/// A tree pads all its boxes by the largest slack among its objects, so those with badly conditioned
/// transforms get trees of their own: one for each of these limits. Beyond the last, no box helps.
const SLACK_LIMITS: [f32; 3] = [1e-4, 3e-3, 1e-1];

/// Objects, ready to trace. A scene does not change, and threads can share it.
pub struct Scene {
    pub(crate) objects: Vec<Instance>,
    /// The objects that every ray is tried against.
    pub(crate) loose: Vec<u32>,
    /// The trees over the others, each with the object at each of its places. Most scenes have one.
    pub(crate) trees: Vec<(Tree, Vec<u32>)>,
    bounds: Aabb,
}

impl Scene {
    /// A scene of [`Object`]s, or of plain [`Geometry`]. Hits number them in this order.
    ///
    /// # Errors
    /// If a transform has no inverse.
    pub fn new(objects: impl IntoIterator<Item = impl Into<Object>>) -> Result<Self, Error> {
        let objects = objects.into_iter();
        // Collecting results would lose the count, and grow the list to twice what it needs.
        Error::check_count("objects", objects.size_hint().0)?;
        let mut instances = Vec::with_capacity(objects.size_hint().0);
        for (object, given) in objects.enumerate() {
            instances.push(Instance::new(given.into()).ok_or(Error::SingularTransform { object })?);
        }
        Self::of(instances)
    }

    /// A scene of one [mesh](Geometry::mesh).
    pub fn from_mesh(positions: &[[f32; 3]], triangles: &[[u32; 3]]) -> Result<Self, Error> {
        Self::new([Geometry::mesh(positions, triangles)?])
    }

    fn of(objects: Vec<Instance>) -> Result<Self, Error> {
        Error::check_count("objects", objects.len())?;
        let (mut bounded, mut loose, mut bounds) = (Vec::new(), Vec::new(), Aabb::EMPTY);
        for (index, object) in (0..).zip(&objects) {
            match object.bounds() {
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
            matches!(*geometry.0, Kind::Analytic(_)) && transform.is_none()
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
                trees.push(tree_over(&objects, &members));
            }
        }
        loose.extend(bounded.iter().map(|&(index, _)| index));
        Ok(Self { objects, loose, trees, bounds })
    }

    /// The box around all objects but planes.
    pub fn bounds(&self) -> Aabb {
        self.bounds
    }

    /// The size of all trees together. Shared geometry counts once.
    pub fn stats(&self) -> TreeStats {
        let below =
            self.geometries().fold(TreeStats::default(), |sum, geometry| sum + geometry.stats());
        let top = self.trees.iter().fold(TreeStats::default(), |sum, (tree, ids)| {
            sum + TreeStats::of(
                tree,
                ids.len(),
                ids.len() * (size_of::<Instance>() + size_of::<u32>()),
            )
        });
        TreeStats { depth: top.depth + below.depth, ..top + below }
    }

    /// How many searches along rays, in the implicit surfaces of this scene, have reached their
    /// limit of work and so may have missed hits.
    ///
    /// The count is kept by each [`Geometry`] from when it is made, whichever scene traces it. It
    /// can differ between kernels, as a search ends at the nearest hit known so far.
    pub fn incomplete_searches(&self) -> u64 {
        let count = |geometry: &Geometry| match &*geometry.0 {
            Kind::Implicit(implicit) => implicit.incomplete_searches(),
            _ => 0,
        };
        self.geometries().map(count).sum()
    }

    /// Each geometry once.
    fn geometries(&self) -> impl Iterator<Item = &Geometry> {
        let mut seen = HashSet::new();
        let geometries = self.objects.iter().map(|object| &object.geometry);
        geometries.filter(move |geometry| seen.insert(Arc::as_ptr(&geometry.0)))
    }

    /// A query with default options, which its methods change.
    #[inline]
    pub fn query(&self) -> Query<'_> {
        Query::new(self)
    }

    /// The hit with the smallest `t`, then the lowest object, then the lowest primitive.
    #[inline]
    pub fn closest_hit(&self, ray: &Ray) -> Option<Hit> {
        self.query().closest_hit(ray)
    }

    /// Whether the ray hits anything.
    #[inline]
    pub fn any_hit(&self, ray: &Ray) -> bool {
        self.query().any_hit(ray)
    }

    /// Every hit, closest first.
    ///
    /// A ray from outside a closed mesh, a sphere or a box has as many entries as exits, which
    /// [`Surface::front_face`](crate::Surface::front_face) tells apart. A crossing through a shared
    /// edge or corner is one hit, and a touch is an entry and an exit.
    pub fn all_hits(&self, ray: &Ray) -> Vec<Hit> {
        self.query().all_hits(ray)
    }

    /// The [closest hit](Self::closest_hit) of each ray, traced together on the current rayon pool.
    ///
    /// Each run of 64 rays is quickest if they start or end at one point and stay close together.
    pub fn closest_hits(&self, rays: &[Ray]) -> Vec<Option<Hit>> {
        self.query().closest_hits(rays)
    }

    /// Whether each ray hits anything, traced together on the current rayon pool.
    pub fn any_hits(&self, rays: &[Ray]) -> Vec<bool> {
        self.query().any_hits(rays)
    }
}

/// A tree over some objects with their boxes, and the object at each of its places.
fn tree_over(objects: &[Instance], members: &[(u32, Aabb)]) -> (Tree, Vec<u32>) {
    let (mut references, mut slack) = (Buffer::zeroed(members.len()), 0.0f32);
    for (reference, &(index, Aabb { min, max })) in references.iter_mut().zip(members) {
        let object = &objects[index as usize];
        let shift = object.transform.as_ref().map(|placed| placed.translation.abs().max_element());
        let margin = object.slack() * shift.unwrap_or(0.0) as f32;
        *reference = Reference::new(Aabb { min: min - margin, max: max + margin }, index);
        slack = slack.max(object.slack());
    }
    let settings = Settings { leaf_size: 1, slack, splits: Splits::Never };
    octaray_bvh::build(&mut references, members.len(), settings)
}

impl fmt::Debug for Scene {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Scene");
        fields.field("objects", &self.objects.len()).field("bounds", &self.bounds).finish()
    }
}
