//! The word that is stored with each primitive.

use glam::{BVec3, Vec3};

/// A primitive's number and, for a triangle, by how many places its corners were turned for storage.
///
/// The triangle test measures edges from the first corner. From the tip of a needle they are nearly
/// parallel and their cross product cancels, so the corner opposite the longest edge goes first.
/// Labels compare as their numbers do, also as `i32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Label(pub u32);

impl Label {
    /// The bits that hold the turns.
    pub const TURNS: u32 = 3;

    /// Makes the bits a normal number. Unused lanes compute with them, and a subnormal one is slow.
    const NORMAL: u32 = 1 << 30;

    /// The label of a primitive that is stored as it was given. The number is below 2^28.
    #[inline(always)]
    pub fn plain(primitive: u32) -> Self {
        Self(Self::NORMAL | primitive << 2)
    }

    /// The primitive's number.
    #[inline(always)]
    pub fn primitive(self) -> u32 {
        (self.0 & !Self::NORMAL) >> 2
    }

    /// Puts the stored corners back in the order given, without a branch.
    #[inline(always)]
    pub fn restore(self, [a, b, c]: [Vec3; 3]) -> [Vec3; 3] {
        let (once, twice) = (BVec3::splat(self.0 & 1 != 0), BVec3::splat(self.0 & 2 != 0));
        [
            Vec3::select(twice, b, Vec3::select(once, c, a)),
            Vec3::select(twice, c, Vec3::select(once, a, b)),
            Vec3::select(twice, a, Vec3::select(once, b, c)),
        ]
    }
}
