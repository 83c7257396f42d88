//! Where geometry is placed: objects, merged into groups or under a top-level tree.

mod contents;
mod group;
mod instance;
mod merge;
mod object;
mod top;
mod update;

use std::collections::HashSet;
use std::fmt;

pub(crate) use contents::Faces;
pub use contents::Placed;
use group::Members;
pub(crate) use group::{Group, Owner, Owners};
pub(crate) use instance::{Home, Instance, Transform};
pub use object::Object;
use octaray_bvh::parallel_map;
use top::Top;
pub use update::Change;

use crate::points::Surveys;
use crate::store::TriangleSet;
use crate::{Error, Geometry, Hit, Query, Ray};

/// Objects, ready to trace. Threads can share a scene.
pub struct Scene {
    pub(crate) objects: Vec<Instance>,
    pub(crate) groups: Vec<Group>,
    /// The objects that are neither merged nor moving.
    fixed: Top,
    moving: Top,
    /// The objects of the latter.
    movers: Vec<u32>,
    sole: Option<Sole>,
    pub(crate) surveys: Surveys,
}

/// What a scene of one tree consists of. Single rays take a shorter way through it.
enum Sole {
    Mesh(Owners),
    Group,
}

impl Scene {
    /// A scene of [`Object`]s, or of plain [`Geometry`], whose meshes are merged into one tree with
    /// their transforms applied. Hits number the objects in this order.
    ///
    /// A scene in parts then traces as fast as one welded mesh, and parts that share corners have no
    /// gap between them. These stay instances:
    ///
    /// - [moving](Object::moving) objects;
    /// - meshes with copies, if all copies would add over 2^20 triangles and more than the meshes
    ///   have. Those of up to 256 triangles are then still merged within that budget;
    /// - objects so small for their distance from zero that rounding would spoil their triangles.
    ///
    /// # Errors
    /// If a transform has no inverse, or there is not enough memory for the trees.
    pub fn merged(objects: impl IntoIterator<Item = impl Into<Object>>) -> Result<Self, Error> {
        Self::of(instances(objects)?, merge::with_transforms)
    }

    /// A scene in which every object with a transform is an instance. It is quick to make again from
    /// the same geometries, as it builds only the top level then.
    ///
    /// Meshes without a transform are merged, and their geometries keep that tree for later scenes.
    /// Threads that make their first scenes at the same time each build it.
    ///
    /// # Errors
    /// If a transform has no inverse, or there is not enough memory for the trees.
    pub fn new(objects: impl IntoIterator<Item = impl Into<Object>>) -> Result<Self, Error> {
        Self::of(instances(objects)?, merge::without_transforms)
    }

    /// A scene of one [mesh](Geometry::mesh).
    pub fn from_mesh(positions: &[[f32; 3]], triangles: &[[u32; 3]]) -> Result<Self, Error> {
        Self::new([Geometry::built_mesh(positions, triangles)?])
    }

    fn of(
        mut objects: Vec<Instance>,
        merge: fn(&[Instance]) -> Result<Vec<Members>, Error>,
    ) -> Result<Self, Error> {
        let merged = merge(&objects)?.into_iter().zip(0..);
        let groups =
            merged.map(|(members, group)| Group::new(members, group, &mut objects)).collect();
        build_trees(
            objects.iter().filter(|object| object.home.is_none()).map(|object| &object.geometry),
        )?;
        let rest =
            (0..objects.len() as u32).filter(|&index| objects[index as usize].home.is_none());
        let (movers, fixed): (Vec<_>, Vec<_>) =
            rest.partition(|&index| objects[index as usize].moving);
        let (fixed, moving) = (Top::new(&objects, &fixed), Top::new(&objects, &movers));
        let surveys = Surveys::default();
        let mut scene = Self { objects, groups, fixed, moving, movers, sole: None, surveys };
        scene.find_sole_tree();
        Ok(scene)
    }

    #[inline(always)]
    pub(crate) fn tops(&self) -> [&Top; 2] {
        [&self.fixed, &self.moving]
    }

    /// The one tree that holds every object in the scene's own coordinates, if there is one.
    #[inline(always)]
    pub(crate) fn sole_tree(&self) -> Option<(&TriangleSet, &Owners)> {
        match (self.sole.as_ref()?, self.groups.first()) {
            (Sole::Mesh(owners), _) => Some((self.objects[0].geometry.triangles()?, owners)),
            (Sole::Group, group) => group.map(|group| (&group.merged.set, &group.owners)),
        }
    }

    /// Finds that out, once the objects are in place.
    fn find_sole_tree(&mut self) {
        self.sole = match &self.objects[..] {
            [only @ Instance { transform: None, home: None, .. }] => {
                Some(Sole::Mesh(Owners::one(Owner::alone(0, only))))
            }
            _ if self.groups.len() != 1 => None,
            _ => self
                .tops()
                .iter()
                .all(|top| top.loose.is_empty() && top.trees.is_empty())
                .then_some(Sole::Group),
        };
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
    /// Rays that share an origin, an end or a direction are quickest, in any order.
    pub fn closest_hits(&self, rays: &[Ray]) -> Vec<Option<Hit>> {
        self.query().closest_hits(rays)
    }

    /// Whether each ray hits anything, traced together on the current rayon pool.
    pub fn any_hits(&self, rays: &[Ray]) -> Vec<bool> {
        self.query().any_hits(rays)
    }
}

/// Builds the trees of those meshes that have none yet.
fn build_trees<'a>(geometries: impl Iterator<Item = &'a Geometry>) -> Result<(), Error> {
    let mut seen = HashSet::new();
    let unbuilt = geometries.filter_map(|geometry| {
        geometry.as_mesh().filter(|mesh| mesh.tree().is_none() && seen.insert(geometry.address()))
    });
    parallel_map(unbuilt, |mesh| mesh.build().map(drop)).into_iter().collect()
}

fn instances(objects: impl IntoIterator<Item = impl Into<Object>>) -> Result<Vec<Instance>, Error> {
    let objects = objects.into_iter();
    // Collecting results would lose the count, and grow the list to twice what it needs.
    Error::check_count("objects", objects.size_hint().0)?;
    let mut instances = Vec::with_capacity(objects.size_hint().0);
    for (object, given) in objects.enumerate() {
        instances.push(Instance::new(given.into()).ok_or(Error::SingularTransform { object })?);
    }
    Error::check_count("objects", instances.len())?;
    Ok(instances)
}

impl fmt::Debug for Scene {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Scene");
        fields.field("objects", &self.objects.len()).field("bounds", &self.bounds()).finish()
    }
}
