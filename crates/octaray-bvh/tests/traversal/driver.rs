//! One leaf test for every traversal.

use octaray_bvh::bundle::{self, Bundle, Cone, PACKETS, RAYS};
use octaray_bvh::wave::{self, Candidate, Runs, Screen, Shortener, Slots, Trees};
use octaray_bvh::{Leaf, LeafData, Tree, packet, single};
use octaray_math::{Backend, Counter, Isa, Lanes, NoCounter, Ray, Rays, WithBackend, set_bits};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Traversal {
    Single1,
    Single4,
    Single8,
    Packet4,
    Packet8,
    Bundle,
    Wave,
    /// A wave that is given a tree for each ray.
    MixedWave,
}

/// Every traversal on every back end, ordered and not.
pub fn all() -> Vec<(Traversal, Isa, bool)> {
    use Traversal::*;
    let mut all = Vec::new();
    for traversal in [Single1, Single4, Single8, Packet4, Packet8, Bundle, Wave, MixedWave] {
        for isa in Isa::available() {
            all.extend([(traversal, isa, false), (traversal, isa, true)]);
        }
    }
    all
}

/// Given a ray's index and a leaf, returns the ray's new `tmax`, if it has one.
pub type Test<'a> = &'a mut dyn FnMut(usize, Leaf) -> Option<f32>;

/// Takes rays through a tree. Runs that have no cone go as packets in place of a bundle.
pub fn trace(
    (traversal, isa, ordered): (Traversal, Isa, bool),
    tree: &Tree,
    rays: &[Ray],
    test: Test<'_>,
) {
    let tmax = rays.iter().map(|ray| ray.tmax).collect();
    if ordered {
        isa.run(Driver::<true> { traversal, tree, rays, test, tmax, start: 0 });
    } else {
        isa.run(Driver::<false> { traversal, tree, rays, test, tmax, start: 0 });
    }
}

struct Driver<'a, const ORDERED: bool> {
    traversal: Traversal,
    tree: &'a Tree,
    rays: &'a [Ray],
    test: Test<'a>,
    tmax: Vec<f32>,
    /// The first ray of the current packet or bundle.
    start: usize,
}

impl<const ORDERED: bool> Driver<'_, ORDERED> {
    fn test(&mut self, ray: usize, leaf: Leaf) -> Option<f32> {
        self.tmax[ray] = (self.test)(ray, leaf)?;
        Some(self.tmax[ray])
    }

    fn singles<B: Backend, F: Lanes>(&mut self) {
        for (index, ray) in self.rays.iter().enumerate() {
            self.start = index;
            single::traverse::<B, F, _, _>(
                self.tree,
                LeafData::new(&[0], 0),
                ray,
                self,
                &mut NoCounter,
            );
        }
    }

    fn packets<F: Lanes>(&mut self, rays: std::ops::Range<usize>) {
        for start in rays.step_by(F::WIDTH) {
            self.start = start;
            packet::traverse(
                self.tree,
                &Rays::<F>::load(&self.rays[start..]),
                self,
                &mut NoCounter,
            );
        }
    }

    fn bundles<B: Backend>(&mut self) {
        let mut bundle = Bundle::<B>::default();
        for (index, run) in self.rays.chunks(RAYS).enumerate() {
            self.start = index * RAYS;
            match Cone::around::<B>(run) {
                Some(cone) => {
                    _ = bundle
                        .traverse(self.tree, run, &cone, u32::MAX, self, &mut NoCounter)
                        .unwrap()
                }
                None => self.packets::<B::F8>(self.start..self.start + run.len()),
            }
        }
    }

    fn waves<B: Backend>(&mut self, trees: Trees<'_>) {
        let numbers = &Vec::from_iter(0..self.rays.len().div_ceil(RAYS) as u32);
        let runs = Runs { rays: self.rays, numbers, near_first: &mut { ORDERED } };
        wave::traverse::<B, _, _>(trees, runs, self, &mut NoCounter);
    }
}

impl<const ORDERED: bool> WithBackend for Driver<'_, ORDERED> {
    type Output = ();

    fn run<B: Backend>(mut self) {
        match self.traversal {
            Traversal::Single1 => self.singles::<B, B::F1>(),
            Traversal::Single4 => self.singles::<B, B::F4>(),
            Traversal::Single8 => self.singles::<B, B::F8>(),
            Traversal::Packet4 => self.packets::<B::F4>(0..self.rays.len()),
            Traversal::Packet8 => self.packets::<B::F8>(0..self.rays.len()),
            Traversal::Bundle => self.bundles::<B>(),
            Traversal::Wave => self.waves::<B>(Trees::One(self.tree)),
            Traversal::MixedWave => {
                let twins = [self.tree, &self.tree.clone()];
                let trees = Vec::from_iter((0..self.rays.len()).map(|ray| twins[ray / 5 % 2]));
                self.waves::<B>(Trees::Each(&trees));
            }
        }
    }
}

impl<const ORDERED: bool> single::Visitor<NoCounter> for Driver<'_, ORDERED> {
    const ORDERED: bool = ORDERED;

    fn visit(&mut self, leaf: Leaf, _: &mut NoCounter) -> Option<f32> {
        self.test(self.start, leaf)
    }
}

impl<F: Lanes, const ORDERED: bool> packet::Visitor<F, NoCounter> for Driver<'_, ORDERED> {
    fn visit(&mut self, leaf: Leaf, active: u32, _: &mut NoCounter) -> F {
        set_bits(active).for_each(|lane| _ = self.test(self.start + lane, leaf));
        let mut tmax = F::splat(f32::NEG_INFINITY);
        tmax.lanes_mut().iter_mut().zip(&self.tmax[self.start..]).for_each(|(lane, &t)| *lane = t);
        tmax
    }
}

impl<F: Lanes, const ORDERED: bool> bundle::Visitor<F, NoCounter> for Driver<'_, ORDERED> {
    fn visit(
        &mut self,
        leaf: Leaf,
        active: u64,
        packets: &mut [Rays<F>; PACKETS],
        _: &mut NoCounter,
    ) -> Option<u32> {
        let mut changed = 0;
        for ray in set_bits(active) {
            if let Some(tmax) = self.test(self.start + ray, leaf) {
                packets[ray / 8].tmax.set_lane(ray, tmax);
                changed |= 1 << (ray / 8);
            }
        }
        Some(changed)
    }
}

impl<F: Lanes, const ORDERED: bool> wave::Visitor<F, NoCounter> for Driver<'_, ORDERED> {
    const LEAVES: usize = 16;
    const NODES: usize = 16;

    fn precompute(&Rays { direction: d, .. }: &Rays<F>) -> [F; wave::WORDS] {
        [d.x, d.y, d.z, d.x, d.y, d.z, d.x]
    }

    fn screen(&self) -> impl Screen {
        Checksum
    }

    fn visit(&mut self, candidates: &mut [Candidate], mut slots: Shortener<'_>, _: &mut NoCounter) {
        for &Candidate { leaf, slot, lanes } in &*candidates {
            let ray = slots.ray(slot);
            assert_eq!(lanes, checksum(self.rays[ray].direction.as_ref()));
            if let Some(tmax) = self.test(ray, leaf) {
                slots.shorten(slot, tmax);
            }
        }
    }
}

/// Passes every ray, and shows that the wave kept the right ray's words.
struct Checksum;

impl Screen for Checksum {
    fn prefetch(&self, _: &Slots, _: u8, _: Leaf) {}

    fn lanes(&self, slots: &Slots, slot: u8, _: Leaf, _: &mut impl Counter) -> u8 {
        checksum(&slots.words(slot)[..3].try_into().unwrap())
    }
}

fn checksum(words: &[f32; 3]) -> u8 {
    (words.iter().fold(0, |sum, word| sum ^ word.to_bits()) % 255 + 1) as u8
}
