//! The word that is stored with each primitive.

use glam::{BVec3, Vec3};
use octaray_math::Lanes;

/// A primitive's number and, for a triangle, the order of its corners.
///
/// A triangle has three orders, which are rotations of each other. It is *given* in one, and *stored*
/// with the corner first that it does not share with its partner. The triangle test measures edges
/// from the first corner, and from the tip of a needle their cross product cancels. So it is *tested*
/// with the corner opposite the longest edge first.
///
/// | bits | meaning |
/// | --- | --- |
/// | 30, 31 | the place among the stored corners of the one that is tested first, or 3 if nothing can hit it |
/// | 28, 29 | one more than that corner's place among the given ones |
/// | 0 to 27 | the number |
///
/// Unused lanes compute with labels. As an `f32` none is subnormal, which would be slow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(pub u32);

impl Label {
    /// The bits of the number.
    pub const NUMBER: u32 = (1 << 28) - 1;

    /// The label of a lane that holds no primitive.
    pub const VACANT: Self = Self(u32::MAX);

    /// The bits that are all set for a primitive that nothing can hit.
    pub const ABSENT: u32 = Self::stored(3);

    const GIVEN: u32 = 3 << 28;

    pub(crate) const fn stored(place: u32) -> u32 {
        place << 30
    }

    pub(crate) const fn given(place: u32) -> u32 {
        (place + 1) << 28
    }

    /// The label of a primitive whose stored corners start with the given one at `place`, as long as
    /// they are tested in that order too. The number is below [`NUMBER`](Self::NUMBER).
    #[inline(always)]
    pub fn new(number: u32, place: u32) -> Self {
        Self(Self::given(place) | number)
    }

    /// The primitive's number.
    #[inline(always)]
    pub fn primitive(self) -> u32 {
        self.0 & Self::NUMBER
    }

    /// The place among the given corners of the first stored one, for a [new](Self::new) label.
    #[inline(always)]
    pub fn place(self) -> usize {
        ((self.0 >> 28 & 3) - 1) as usize
    }

    /// The lanes whose primitives can be hit.
    #[inline(always)]
    pub fn present<F: Lanes>(labels: F) -> F::Mask {
        let absent = F::splat_bits(Self::ABSENT);
        !labels.and_bits(absent).bits_eq(absent)
    }

    /// The lanes in which the corner that is tested first is the second stored one, and the third.
    #[inline(always)]
    pub(crate) fn stored_turns<F: Lanes>(labels: F) -> [F::Mask; 2] {
        let bits = labels.and_bits(F::splat_bits(Self::ABSENT));
        [bits.bits_eq(F::splat_bits(Self::stored(1))), bits.bits_eq(F::splat_bits(Self::stored(2)))]
    }

    /// The same among the given corners.
    #[inline(always)]
    pub(crate) fn given_turns<F: Lanes>(labels: F) -> [F::Mask; 2] {
        let bits = labels.and_bits(F::splat_bits(Self::GIVEN));
        [bits.bits_eq(F::splat_bits(Self::given(1))), bits.bits_eq(F::splat_bits(Self::given(2)))]
    }

    /// Puts corners from the order of testing back in that given, without a branch.
    #[inline(always)]
    pub fn restore_tested(self, corners: [Vec3; 3]) -> [Vec3; 3] {
        turn_back(corners, Self::given_turns(f32::from_bits(self.0)))
    }

    /// The place among the given corners of each stored one.
    #[inline(always)]
    pub fn given_places(self) -> [usize; 3] {
        let turn = (self.0 >> 28 & 3) + 2 - (self.0 >> 30).min(2);
        // Pairs of bits that count to three again and again.
        let places = 0b10_01_00_10_01_00_10_01_00 >> (2 * turn);
        [places & 3, places >> 2 & 3, places >> 4 & 3]
    }

    /// Puts corners from the order of storage back in that given, without a branch.
    #[inline(always)]
    pub fn restore_stored(self, corners: [Vec3; 3]) -> [Vec3; 3] {
        let place = (self.0 >> 28 & 3) as i32 - 1 - (self.0 >> 30) as i32;
        turn_back(corners, [(place == 1) | (place == -2), (place == 2) | (place == -1)])
    }
}

/// Undoes a rotation that brought the second or the third corner to the front.
#[inline(always)]
fn turn_back([a, b, c]: [Vec3; 3], [once, twice]: [bool; 2]) -> [Vec3; 3] {
    let (once, twice) = (BVec3::splat(once), BVec3::splat(twice));
    [
        Vec3::select(twice, b, Vec3::select(once, c, a)),
        Vec3::select(twice, c, Vec3::select(once, a, b)),
        Vec3::select(twice, a, Vec3::select(once, b, c)),
    ]
}
