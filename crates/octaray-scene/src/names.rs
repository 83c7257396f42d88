//! What the files call the objects of a traced scene.

use std::ops::Range;
use std::sync::Arc;

/// A model's names are kept once, however many copies of it there are.
#[derive(Debug, Default)]
pub(crate) struct Names {
    /// One for each instance in each model.
    pub(crate) of_nodes: Vec<Option<Arc<str>>>,
    /// For each object of the description: its first in the scene, and the nodes of each of its copies.
    pub(crate) objects: Vec<(usize, Range<usize>)>,
}

impl Names {
    pub(crate) fn of(&self, object: usize) -> Option<&str> {
        let after = self.objects.partition_point(|&(first, _)| first <= object);
        let (first, nodes) = self.objects[..after].last()?;
        self.of_nodes[nodes.start + (object - first).checked_rem(nodes.len())?].as_deref()
    }
}
