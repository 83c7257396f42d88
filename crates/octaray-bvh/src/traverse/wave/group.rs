//! A run of rays in packets, for the top of a tree.

use octaray_math::{Aabb, Mask, Octet};

use super::slots::Slots;
use crate::node::Child;
use crate::slab::Unordered;
use crate::traverse::bundle::{PACKETS, RAYS};
use crate::traverse::list::List;

/// Packets go no further once a run has listed so many pairs.
pub(super) const MOST_PAIRS: usize = 24 * RAYS;

/// Where each ray of a run enters a box.
pub(super) type Entries<F> = [F; PACKETS];

/// The rays in the slots from `first` on whose bits are set.
#[derive(Clone, Copy)]
pub(super) struct Group {
    pub first: usize,
    pub active: u64,
}

impl Group {
    /// Lists a pair for each ray, given where they enter the child.
    #[inline(always)]
    pub fn list<F: Octet>(self, child: Child, entries: &Entries<F>, list: &mut List) {
        let (lanes, mut list) =
            (F::numbered().or_bits(F::splat_bits(self.first as u32)), list.appender(RAYS));
        for (packet, bits) in self.active.to_le_bytes().into_iter().enumerate() {
            let slots = lanes.or_bits(F::splat_bits(8 * packet as u32));
            list.eight(F::splat_bits(child.0), entries[packet].with_low_bytes(slots), bits.into());
        }
    }

    /// Whether packets test so many boxes sooner than each ray would test its eight. A box takes them
    /// as long as a node takes `rays_a_box` rays.
    #[inline(always)]
    pub fn is_worth(self, boxes: u32, rays_a_box: u32) -> bool {
        self.active.count_ones() >= 6 + rays_a_box * boxes
    }
}

/// All rays of a run, with their limits so far.
pub(super) struct Packets<F>([Unordered<F>; PACKETS]);

impl<F: Octet> Packets<F> {
    #[inline(always)]
    pub fn new(slots: &Slots, first: usize) -> Self {
        let mut packets = [slots.packet(first).unordered(); PACKETS];
        for (index, packet) in packets.iter_mut().enumerate().skip(1) {
            *packet = slots.packet::<F>(first + 8 * index).unordered();
        }
        Self(packets)
    }

    /// One bit for each ray that meets a box.
    #[inline(always)]
    pub fn test(&self, bounds: &Aabb, entries: &mut Entries<F>) -> u64 {
        // Or the compiler loads all rays before its caller's loop, only to spill them.
        let (packets, mut rays) = (std::hint::black_box(&self.0), 0);
        for (index, (packet, entries)) in packets.iter().zip(entries).enumerate() {
            let (entry, mask) = packet.test(bounds);
            *entries = entry;
            rays |= u64::from(mask.bits()) << (8 * index);
        }
        rays
    }
}
