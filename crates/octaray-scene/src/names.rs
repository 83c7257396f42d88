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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_copy_of_a_model_has_its_names() {
        // Two copies of a model with two nodes, an object without copies, a shape, and the model again.
        let names = Names {
            of_nodes: vec![Some("lid".into()), Some("pot".into()), None],
            objects: vec![(0, 0..2), (4, 0..0), (4, 2..3), (5, 0..2)],
        };
        let found = [0, 1, 2, 3, 4, 5, 6].map(|object| names.of(object).unwrap_or("none"));
        assert_eq!(found, ["lid", "pot", "lid", "pot", "none", "lid", "pot"]);
    }
}
