//! Keeping a merged tree for later scenes, for as long as enough of its meshes exist.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::Merged;

/// The tree, and the size of its pieces whose meshes still exist.
type Kept = Option<(Arc<Merged>, usize)>;

/// A mesh's part in a tree that holds it without a transform.
pub(crate) struct Share {
    kept: Arc<Mutex<Kept>>,
    pub piece: usize,
}

impl Share {
    /// One for each piece, in order.
    pub fn all(merged: Arc<Merged>) -> impl Iterator<Item = Self> {
        let (pieces, size) = (merged.firsts.len() - 1, merged.set.primitives);
        let kept = Arc::new(Mutex::new(Some((merged, size))));
        (0..pieces).map(move |piece| Self { kept: kept.clone(), piece })
    }

    pub fn tree(&self) -> Option<Arc<Merged>> {
        self.kept().as_ref().map(|(merged, _)| merged.clone())
    }

    fn kept(&self) -> MutexGuard<'_, Kept> {
        self.kept.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.kept().take_if(|(merged, size)| {
            *size -= merged.size_of(self.piece);
            !merged.is_worth(*size)
        });
    }
}

#[cfg(test)]
mod tests {
    use crate::{Geometry, Scene};

    #[test]
    fn a_tree_goes_with_most_of_its_meshes() {
        let triangle = |z| Geometry::mesh(&[[0., 0., z], [1., 0., z], [0., 1., z]], &[[0, 1, 2]]);
        let mut meshes = [0., 1., 2., 3.].map(|z| triangle(z).unwrap()).to_vec();
        drop(Scene::new(meshes.clone()));
        for (count, is_kept) in [(4, true), (2, true), (1, false)] {
            meshes.truncate(count);
            assert_eq!(meshes[0].as_mesh().unwrap().share.get().unwrap().tree().is_some(), is_kept);
        }
    }
}
