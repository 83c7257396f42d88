//! Where the prototypes of a scene stand.

use std::ops::Range;

use glam::{DAffine3, DVec3};
use octaray_io::Region;

use crate::description::Shape;
use crate::names::Names;
use crate::{Description, Report};

/// The instances of a scene. They are worked out on demand, as there can be millions.
pub struct Layout<'a> {
    pub(crate) description: &'a Description,
    /// The instances of each model in its own coordinates, as a prototype and a transform.
    pub(super) nodes: Vec<(usize, DAffine3)>,
    /// Which of those each object of the description has.
    pub(super) objects: Vec<Range<usize>>,
    /// For each prototype, what has been subtracted from its coordinates.
    pub(super) anchors: Vec<DVec3>,
    pub(crate) names: Names,
    pub(crate) origin: DVec3,
    pub(crate) core: Region,
    pub(crate) report: Report,
}

/// One placement of a prototype, which is one object of the traced scene.
#[derive(Clone, Copy, Debug)]
pub struct Instance {
    /// An index into [`Contents::prototypes`](super::Contents::prototypes).
    pub prototype: usize,
    /// From the prototype's coordinates to the scene's.
    pub transform: DAffine3,
    /// How its object's copy scales volumes, apart from what a model's own nodes do.
    pub growth: f64,
    /// An index into [`Description::materials`], which replaces the prototype's own.
    pub material: Option<usize>,
    /// The crease angle of [`Object::smooth`](crate::description::Object::smooth).
    pub smooth: Option<f32>,
    /// Its object's place in the description.
    pub(crate) object: usize,
    /// Its copy's place among the copies of all objects.
    pub(crate) number: u32,
}

impl Layout<'_> {
    /// The instances: object by object, copy by copy, and within a model in the file's order.
    pub fn instances(&self) -> impl ExactSizeIterator<Item = Instance> {
        let objects = self.description.objects.iter().enumerate();
        let copies = objects.flat_map(|(index, object)| {
            (0..object.copies.len()).map(move |copy| (index, object, copy))
        });
        let mut instances = copies.zip(0..).flat_map(move |((index, object, copy), number)| {
            let material = copy.checked_rem(object.materials.len()).map(|i| object.materials[i]);
            let growth = object.copies[copy].matrix3.determinant().abs();
            self.nodes[self.objects[index].clone()].iter().map(move |&(prototype, node)| {
                let mut transform = object.copies[copy] * node;
                transform.translation =
                    transform.transform_point3(self.anchors[prototype]) - self.origin;
                Instance {
                    prototype,
                    transform,
                    growth,
                    material,
                    smooth: object.smooth,
                    object: index,
                    number,
                }
            })
        });
        (0..self.report.objects).map(move |_| instances.next().expect("they were counted"))
    }

    /// What to call an object of the description in a message.
    pub(crate) fn name(&self, object: usize) -> String {
        match &self.description.objects[object].shape {
            Shape::File(file) => file.display().to_string(),
            _ if self.description.bare => "the mesh".into(),
            _ => format!("object {}", object + 1),
        }
    }
}
