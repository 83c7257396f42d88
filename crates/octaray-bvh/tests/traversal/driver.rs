//! One leaf test for every traversal.

use octaray_bvh::bundle::{self, Bundle, Cone, PACKETS, RAYS};
use octaray_bvh::stream::Candidate;
use octaray_bvh::{Leaf, LeafData, Tree, packet, single, stream};
use octaray_math::{Backend, Isa, Lanes, NoCounter, Ray, Rays, WithBackend, set_bits};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Traversal {
    Single1,
    Single4,
    Single8,
    Packet4,
    Packet8,
    Bundle,
    Stream64,
    Stream256,
}

/// Every traversal on every back end, ordered and not.
pub fn all() -> Vec<(Traversal, Isa, bool)> {
    use Traversal::*;
    let mut all = Vec::new();
    for traversal in [Single1, Single4, Single8, Packet4, Packet8, Bundle, Stream64, Stream256] {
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

    fn singles<F: Lanes>(&mut self) {
        for (index, ray) in self.rays.iter().enumerate() {
            self.start = index;
            single::traverse::<F, _, _>(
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

    fn stream<B: Backend, const SLOTS: usize>(&mut self) {
        let packets = Vec::from_iter(0..self.rays.len().div_ceil(8) as u32);
        let (tree, leaves, rays) = (self.tree, LeafData::new(&[0], 0), self.rays);
        stream::traverse::<B, _, _, SLOTS>(tree, leaves, rays, &packets, self, &mut NoCounter);
    }
}

impl<const ORDERED: bool> WithBackend for Driver<'_, ORDERED> {
    type Output = ();

    fn run<B: Backend>(mut self) {
        match self.traversal {
            Traversal::Single1 => self.singles::<B::F1>(),
            Traversal::Single4 => self.singles::<B::F4>(),
            Traversal::Single8 => self.singles::<B::F8>(),
            Traversal::Packet4 => self.packets::<B::F4>(0..self.rays.len()),
            Traversal::Packet8 => self.packets::<B::F8>(0..self.rays.len()),
            Traversal::Bundle => self.bundles::<B>(),
            Traversal::Stream64 => self.stream::<B, 64>(),
            Traversal::Stream256 => self.stream::<B, 256>(),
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

impl<F: Lanes, const ORDERED: bool> stream::Visitor<F, NoCounter> for Driver<'_, ORDERED> {
    const ORDERED: bool = ORDERED;
    const PATIENCE: usize = 3;

    fn precompute(&Rays { origin: o, direction: d, tmin, tmax }: &Rays<F>) -> [F; 8] {
        [o.x, o.y, o.z, d.x, d.y, d.z, tmin, tmax]
    }

    fn screen(&self, precomputed: &[f32; 8], _: Leaf, _: &mut NoCounter) -> u8 {
        checksum(precomputed)
    }

    fn visit(&mut self, candidates: &[Candidate], shortened: &mut [f32], _: &mut NoCounter) {
        assert_eq!(candidates.len(), shortened.len());
        for (candidate, shortened) in candidates.iter().zip(shortened) {
            let ray = candidate.ray as usize;
            assert_eq!(candidate.places, checksum(bytemuck::cast_ref(&self.rays[ray])));
            if let Some(tmax) = self.test(ray, candidate.leaf) {
                *shortened = tmax;
            }
        }
    }
}

/// Never zero, so every ray passes the screen. It shows that the stream kept the right ray's words.
fn checksum(words: &[f32; 8]) -> u8 {
    (words.iter().fold(0, |sum, word| sum ^ word.to_bits()) % 255 + 1) as u8
}
