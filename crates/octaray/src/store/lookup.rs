//! Finding the words of a primitive by its number.

use std::num::NonZeroU8;
use std::ops::Range;

use octaray_bvh::Leaf;
use octaray_math::prefetch;

use super::{Blocks, Primitive, Single};

/// A leaf and one of its primitives, in five bytes.
#[derive(Clone, Copy)]
#[repr(C, packed)]
pub(super) struct Place(Leaf, NonZeroU8);

impl Place {
    pub fn new(leaf: Leaf, index: usize) -> Self {
        Self(leaf, NonZeroU8::MIN.saturating_add(index as u8))
    }

    #[inline(always)]
    pub fn get(self) -> (Leaf, usize) {
        (self.0, usize::from(self.1.get()) - 1)
    }
}

/// Some primitives of a set, counted from the first of them.
pub(crate) struct Lookup<'a, P> {
    pub(super) places: &'a [Option<Place>],
    pub(super) blocks: Blocks<'a, P>,
}

impl<'a, P: Primitive> Lookup<'a, P> {
    /// Only those in a range of them.
    #[inline(always)]
    pub fn part(self, range: Range<usize>) -> Self {
        Self { places: &self.places[range], ..self }
    }

    /// The words of a primitive, unless it is not in the tree.
    #[inline(always)]
    pub fn get(&self, primitive: u32) -> Option<Single<'a>> {
        let (leaf, index) = (*self.places.get(primitive as usize)?)?.get();
        Some(Single(self.blocks.get(leaf), index))
    }

    /// Asks for what it takes to find a primitive.
    #[inline(always)]
    pub fn prefetch(&self, primitive: u32) {
        prefetch(self.places.as_ptr().wrapping_add(primitive as usize).cast());
    }
}
