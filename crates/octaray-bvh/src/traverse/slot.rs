//! The state of one ray in a stream.

use bytemuck::{Pod, Zeroable};
use octaray_math::{Lanes, Octet, Vector};

use crate::Slabs;
use crate::node::{Child, Heading};

/// A ray in flight, in one cache line.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(super) struct Slot {
    scale: [f32; 3],
    near: [f32; 3],
    far: [f32; 3],
    tmin: f32,
    pub tmax: f32,
    pub heading: Heading,
    pub ray: u32,
    /// The index in the stacks of the child at which the ray waits.
    pub top: u32,
    /// The index of the [`Child::NONE`] under the ray's stack.
    pub bottom: u32,
    pub child: Child,
}

impl Slot {
    /// The two halves of a slot for each lane, with the fields from `ray` on still zero.
    #[inline(always)]
    pub fn halves<F: Octet>(&Slabs { scale, near, far, tmin, tmax }: &Slabs<F>) -> [[F; 8]; 2] {
        let (heading, zero) = (Heading::lanes(scale), F::splat(0.0));
        [
            F::transpose([scale.x, scale.y, scale.z, near.x, near.y, near.z, far.x, far.y]),
            F::transpose([far.z, tmin, tmax, heading, zero, zero, zero, zero]),
        ]
    }

    /// The slot of one lane.
    #[inline(always)]
    pub fn of<F: Octet>([low, high]: &[[F; 8]; 2], lane: usize) -> Self {
        bytemuck::cast([low[lane % 8].to_array(), high[lane % 8].to_array()])
    }

    /// The ray in every lane.
    #[inline(always)]
    pub fn slabs<F: Lanes>(&self) -> Slabs<F> {
        Slabs {
            scale: Vector::splat(self.scale.into()),
            near: Vector::splat(self.near.into()),
            far: Vector::splat(self.far.into()),
            tmin: F::splat(self.tmin),
            tmax: F::splat(self.tmax),
        }
    }
}
