//! The word that is stored with each primitive.

use glam::Vec3;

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

    /// The label of a triangle, and its corners in the order for storage.
    #[inline]
    pub fn turn(primitive: u32, [a, b, c]: [Vec3; 3]) -> (Self, [Vec3; 3]) {
        let opposite = [b.distance_squared(c), c.distance_squared(a), a.distance_squared(b)];
        let first = usize::from(opposite[1] > opposite[0]);
        let first = if opposite[2] > opposite[first] { 2 } else { first };
        let cycle = [a, b, c, a, b];
        (
            Self(Self::plain(primitive).0 | first as u32),
            [cycle[first], cycle[first + 1], cycle[first + 2]],
        )
    }

    /// The primitive's number.
    #[inline(always)]
    pub fn primitive(self) -> u32 {
        (self.0 & !Self::NORMAL) >> 2
    }

    /// Puts values that belong to the stored corners back in the order given.
    #[inline]
    pub fn restore<T>(self, [a, b, c]: [T; 3]) -> [T; 3] {
        match self.0 & Self::TURNS {
            0 => [a, b, c],
            1 => [c, a, b],
            _ => [b, c, a],
        }
    }
}
