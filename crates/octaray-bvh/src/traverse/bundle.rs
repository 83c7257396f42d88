//! Up to 64 rays that share one interval test at each node, with packet slab tests at the leaves.

use glam::Vec3;
use octaray_math::{Aabb, Backend, Counter, Lanes, Mask, Octet, Ray, Rays, Vector, set_bits};

pub use super::cone::Cone;
use super::cone::Faces;
use super::stack::Storage;
use crate::node::{Child, Heading, WIDTH};
use crate::{Boxes, Leaf, Slabs, Tree};

/// The packets in a bundle.
pub const PACKETS: usize = 8;

/// The most rays in a bundle.
pub const RAYS: usize = 8 * PACKETS;

/// The leaf test of a bundle.
pub trait Visitor<F, C> {
    /// Tests a leaf for the rays whose bits are set, a byte for each packet. It may lower their
    /// `tmax`, where negative infinity ends a ray, and returns a bit for each packet that it changed.
    /// `None` gives up the bundle.
    fn visit(
        &mut self,
        leaf: Leaf,
        active: u64,
        packets: &mut [Rays<F>; PACKETS],
        counter: &mut C,
    ) -> Option<u32>;
}

/// The rays of a bundle in lanes. The memory is reused from one bundle to the next.
pub struct Bundle<B: Backend> {
    packets: [Rays<B::F8>; PACKETS],
    slabs: [Slabs<B::F8>; PACKETS],
}

impl<B: Backend> Default for Bundle<B> {
    #[inline(always)]
    fn default() -> Self {
        let (zero, zeros) = (B::F8::splat(0.0), Vector::splat(Vec3::ZERO));
        let rays = Rays { origin: zeros, direction: zeros, tmin: zero, tmax: zero };
        let slabs = Slabs { scale: zeros, near: zeros, far: zeros, tmin: zero, tmax: zero };
        Self { packets: [rays; PACKETS], slabs: [slabs; PACKETS] }
    }
}

impl<F: Octet, B: Backend<F8 = F>> Bundle<B> {
    /// The rays of the last traversal, if that showed its visitor a leaf.
    #[inline(always)]
    pub fn packets(&mut self) -> &mut [Rays<F>; PACKETS] {
        &mut self.packets
    }

    /// Shows the visitor every leaf that may hold a hit of one of 1 to [`RAYS`] rays, given the
    /// cone [around](Cone::around) them.
    ///
    /// Returns how many nodes and leaves it tested, or `None` if it gave up after `budget` of them.
    #[inline(always)]
    pub fn traverse<C: Counter>(
        &mut self,
        tree: &Tree,
        rays: &[Ray],
        cone: &Cone,
        budget: u32,
        visitor: &mut impl Visitor<F, C>,
        counter: &mut C,
    ) -> Option<u32> {
        let mut faces = Faces::new::<B>(cone, tree.padding);
        let heading = Heading::of(rays[rays.len() / 2].direction);
        let (nodes, signs) = (&*tree.nodes, cone.common_signs());
        let (mut steps, mut loaded) = (0, false);

        // An entry is a parent, one of its slots, and where the cone enters that.
        let mut storage = Storage::<(Child, u32, f32)>::new();
        let mut stack = storage.stack();
        let mut parent = Child::ROOT;
        loop {
            counter.node();
            let node = &nodes[parent.index()];
            let (entry, met) = faces.test(node);
            let order = node.order(&heading);
            let entry = F::select(met, entry.abs(), F::splat(-1.0)).reorder(order);
            for digit in set_bits(!entry.sign_bits() & 0xff) {
                stack.push((parent, order >> (4 * digit) & 7, entry.lane(digit)));
            }
            parent = loop {
                let Some((parent, slot, entry)) = stack.pop() else { return Some(steps) };
                if entry > faces.length.lane(0) {
                    continue;
                }
                steps += 1;
                if steps > budget {
                    return None;
                }
                let (node, slot) = (&nodes[parent.index()], slot as usize % WIDTH);
                let child = node.children[slot];
                if !child.is_leaf() {
                    break child;
                }
                if !loaded {
                    self.load(rays, tree.padding);
                    loaded = true;
                }

                let active = self.meet(&node.bounds(slot), signs);
                counter.boxes(rays.len() as u32, RAYS as u32);
                if active == 0 {
                    continue;
                }
                let changed = visitor.visit(child.leaf(), active, &mut self.packets, counter)?;
                if changed == 0 {
                    continue;
                }
                let farthest = self.shorten();
                if farthest < 0.0 {
                    return Some(steps);
                }
                if !cone.reversed {
                    faces.length = F::splat(farthest);
                }
            };
        }
    }

    /// One bit for each ray that meets a box. It is quicker if all have the given signs.
    #[inline(always)]
    fn meet(&self, bounds: &Aabb, signs: Option<Vec3>) -> u64 {
        let mut bits = 0;
        if let Some(signs) = signs.map(Vector::<F>::splat) {
            let (min, max) = (Vector::splat(bounds.min), Vector::splat(bounds.max));
            let boxes = Boxes { near: signs.by_sign(max, min), far: signs.by_sign(min, max) };
            for (packet, slabs) in self.slabs.iter().enumerate() {
                bits |= u64::from(slabs.test(&boxes).1.bits()) << (8 * packet);
            }
        } else {
            for (packet, slabs) in self.slabs.iter().enumerate() {
                bits |= u64::from(slabs.test_box(bounds).1.bits()) << (8 * packet);
            }
        }
        bits
    }

    /// Puts the rays in lanes. Those that are not valid have ended from the start.
    #[inline(always)]
    fn load(&mut self, rays: &[Ray], padding: f32) {
        B::enter(
            #[inline(always)]
            || {
                for index in 0..PACKETS {
                    let mut packet = Rays::<F>::load(rays.get(8 * index..).unwrap_or(&[]));
                    let valid = packet.valid();
                    if (!valid).any() {
                        let mut ended =
                            [Ray::new([0.0; 3], [1.0; 3]).with_range(0.0, f32::NEG_INFINITY); 8];
                        for lane in set_bits(valid.bits()) {
                            ended[lane % 8] = packet.lane(lane);
                        }
                        packet = Rays::load(&ended);
                    }
                    self.slabs[index] = Slabs::new(&packet, padding);
                    self.packets[index] = packet;
                }
            },
        );
    }

    /// Takes over the packets' limits, and returns the largest.
    #[inline(always)]
    fn shorten(&mut self) -> f32 {
        let mut farthest = F::splat(f32::NEG_INFINITY);
        for (slabs, packet) in self.slabs.iter_mut().zip(&self.packets) {
            slabs.shorten(packet.tmax);
            farthest = farthest.max(slabs.tmax);
        }
        for order in [0x3210_7654, 0x5476_1032, 0x6745_2301] {
            farthest = farthest.max(farthest.reorder(order));
        }
        farthest.lane(0)
    }
}
