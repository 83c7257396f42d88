//! The triangle test and the slab test alone: every ray against every shape, with no tree.

use std::hint::black_box;

use fastrand::Rng;
use glam::Vec3;
use octaray_bvh::{Boxes, Slabs};
use octaray_kernel::triangle::{self, Triangles};
use octaray_math::{Aabb, Backend, Isa, Lanes, Mask, Ray, Rays, Vector, WithBackend, set_bits};

use crate::rays::random::{direction, point};

/// Few enough of each to stay in the first-level cache.
const RAYS: usize = 64;
const SHAPES: usize = 256;

/// An intersection test, and which of its sides fills the lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Test {
    /// Möller–Trumbore with its exact fallback: one ray against several triangles.
    Triangles,
    /// The same for several rays against one triangle.
    TrianglePacket,
    /// The slab test of one ray against several boxes.
    Boxes,
    /// The slab test of several rays against one box.
    BoxPacket,
}

impl Test {
    /// Every test.
    pub const ALL: [Test; 4] =
        [Test::Triangles, Test::TrianglePacket, Test::Boxes, Test::BoxPacket];

    /// The name used in reports.
    pub fn name(self) -> &'static str {
        match self {
            Test::Triangles => "Möller–Trumbore, triangles in lanes",
            Test::TrianglePacket => "Möller–Trumbore, rays in lanes",
            Test::Boxes => "slab test, boxes in lanes",
            Test::BoxPacket => "slab test, rays in lanes",
        }
    }
}

/// Seeded rays, triangles and the triangles' boxes.
pub struct Pairs {
    rays: Vec<Ray>,
    triangles: Vec<[Vec3; 3]>,
    boxes: Vec<Aabb>,
    /// For each corner and axis, that coordinate of every triangle.
    corner_rows: [Rows; 3],
    /// The same for the least and the greatest corner of every box.
    box_rows: [Rows; 2],
}

/// Aligned as a node's rows are, so that no load straddles two cache lines.
#[repr(align(64))]
struct Rows([[f32; SHAPES]; 3]);

impl Rows {
    fn new(point: impl Fn(usize) -> Vec3) -> Rows {
        Rows(std::array::from_fn(|axis| std::array::from_fn(|shape| point(shape)[axis])))
    }
}

impl Default for Pairs {
    fn default() -> Pairs {
        let mut rng = Rng::with_seed(0);
        let ray = |_| {
            let origin = 0.5 + 2.0 * direction(&mut rng).as_vec3();
            Ray::new(origin, point(&mut rng) - origin)
        };
        let rays = (0..RAYS).map(ray).collect();
        let triangle = |_| {
            let centre = point(&mut rng);
            [(); 3].map(|()| centre + 0.4 * direction(&mut rng).as_vec3())
        };
        let triangles: Vec<[Vec3; 3]> = (0..SHAPES).map(triangle).collect();
        let bounds = |corners: &[Vec3; 3]| corners.iter().copied().fold(Aabb::EMPTY, Aabb::include);
        let boxes: Vec<Aabb> = triangles.iter().map(bounds).collect();
        Pairs {
            corner_rows: [0, 1, 2].map(|corner| Rows::new(|shape| triangles[shape][corner])),
            box_rows: [Rows::new(|shape| boxes[shape].min), Rows::new(|shape| boxes[shape].max)],
            rays,
            triangles,
            boxes,
        }
    }
}

impl Pairs {
    /// The pairs of a ray and a shape that one sweep tests.
    pub const COUNT: usize = RAYS * SHAPES;

    /// The lane counts.
    pub const WIDTHS: [usize; 3] = [1, 4, 8];

    /// Tests every pair, `sweeps` times over, and returns the hits of one sweep. A `width` other
    /// than 1 or 4 stands for 8.
    pub fn sweep(&self, test: Test, width: usize, isa: Isa, sweeps: usize) -> u32 {
        (0..sweeps)
            .fold(0, |_, _| black_box(isa.run(Sweep { pairs: black_box(self), test, width })))
    }

    // Each loop hides its index from the compiler, which would otherwise vectorise the one-lane
    // version across iterations.

    #[inline(always)]
    fn triangles<F: Lanes>(&self) -> u32 {
        let [a, b, c] = &self.corner_rows;
        let mut hits = 0;
        for ray in &self.rays {
            let rays = Rays::<F>::splat(ray);
            for block in 0..SHAPES / F::WIDTH {
                let first = black_box(block) % (SHAPES / F::WIDTH) * F::WIDTH;
                let (a, b) = (load(a.0.each_ref(), first), load(b.0.each_ref(), first));
                let triangles =
                    Triangles { a, b, c: load(c.0.each_ref(), first), label: F::splat(0.0) };
                hits += intersect(&rays, &triangles, |lane| (*ray, self.triangles[first + lane]));
            }
        }
        hits
    }

    #[inline(always)]
    fn triangle_packet<F: Lanes>(&self) -> u32 {
        let mut hits = 0;
        for packet in self.rays.chunks(F::WIDTH) {
            let rays = Rays::<F>::load(packet);
            for corners in &self.triangles {
                let [a, b, c] = *black_box(corners);
                let (a, b, c) = (Vector::splat(a), Vector::splat(b), Vector::splat(c));
                let triangles = Triangles { a, b, c, label: F::splat(0.0) };
                hits += intersect(&rays, &triangles, |lane| (packet[lane], *corners));
            }
        }
        hits
    }

    #[inline(always)]
    fn boxes<F: Lanes>(&self) -> u32 {
        let mut hits = Tally(0);
        for ray in &self.rays {
            let slabs = Slabs::new(&Rays::<F>::splat(ray), 0.0);
            let row = |axis: usize, far: bool| {
                &self.box_rows[usize::from(ray.direction[axis].is_sign_negative() != far)].0[axis]
            };
            let [near, far] = [false, true].map(|far| [0, 1, 2].map(|axis| row(axis, far)));
            for block in 0..SHAPES / F::WIDTH {
                let first = black_box(block) % (SHAPES / F::WIDTH) * F::WIDTH;
                hits.add(slabs.test(&Boxes { near: load(near, first), far: load(far, first) }).1);
            }
        }
        hits.0
    }

    #[inline(always)]
    fn box_packet<F: Lanes>(&self) -> u32 {
        let mut hits = Tally(0);
        for packet in self.rays.chunks(F::WIDTH) {
            let slabs = Slabs::new(&Rays::<F>::load(packet), 0.0);
            for bounds in &self.boxes {
                hits.add(slabs.test_box(black_box(bounds)).1);
            }
        }
        hits.0
    }
}

#[inline(always)]
fn load<F: Lanes>([x, y, z]: [&[f32; SHAPES]; 3], first: usize) -> Vector<F> {
    Vector::new(F::load(&x[first..]), F::load(&y[first..]), F::load(&z[first..]))
}

/// The number of lanes with a hit. `pair` gives a lane's ray and triangle to the exact fallback.
#[inline(always)]
fn intersect<F: Lanes>(
    rays: &Rays<F>,
    triangles: &Triangles<F>,
    pair: impl Fn(usize) -> (Ray, [Vec3; 3]),
) -> u32 {
    let Some(filtered) = triangle::filter(rays, triangles, (1 << F::WIDTH) - 1, false) else {
        return 0;
    };
    let mut hits = black_box(filtered.hits).found.bits().count_ones();
    for lane in set_bits(filtered.unsure) {
        let (ray, corners) = pair(lane);
        hits += u32::from(triangle::settle(&ray, corners, false).is_some());
    }
    hits
}

/// Counts true lanes by table: the baseline instruction set has no population count, and working
/// one out would cost as much as the slab test.
struct Tally(u32);

impl Tally {
    #[inline(always)]
    fn add(&mut self, mask: impl Mask) {
        static COUNTS: [u8; 256] = {
            let mut counts = [0; 256];
            let mut bits = 0;
            while bits < 256 {
                counts[bits] = bits.count_ones() as u8;
                bits += 1;
            }
            counts
        };
        self.0 += u32::from(COUNTS[mask.bits() as usize & 0xff]);
    }
}

struct Sweep<'a> {
    pairs: &'a Pairs,
    test: Test,
    width: usize,
}

impl Sweep<'_> {
    /// Each width is a function of its own, which keeps its disassembly apart.
    #[inline(always)]
    fn at_width<B: Backend, F: Lanes>(self) -> u32 {
        B::enter(
            #[inline(always)]
            || match self.test {
                Test::Triangles => self.pairs.triangles::<F>(),
                Test::TrianglePacket => self.pairs.triangle_packet::<F>(),
                Test::Boxes => self.pairs.boxes::<F>(),
                Test::BoxPacket => self.pairs.box_packet::<F>(),
            },
        )
    }
}

impl WithBackend for Sweep<'_> {
    type Output = u32;

    #[inline(always)]
    fn run<B: Backend>(self) -> u32 {
        match self.width {
            1 => self.at_width::<B, B::F1>(),
            4 => self.at_width::<B, B::F4>(),
            _ => self.at_width::<B, B::F8>(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The line passes on one side of all three edges. Every ray starts outside all the shapes.
    fn meets_triangle(ray: &Ray, corners: &[Vec3; 3]) -> bool {
        let [a, b, c] = corners.map(|corner| corner.as_dvec3() - ray.origin.as_dvec3());
        let side = |edge: glam::DVec3| edge.dot(ray.direction.as_dvec3()) > 0.0;
        side(a.cross(b)) == side(b.cross(c)) && side(b.cross(c)) == side(c.cross(a))
    }

    fn meets_box(ray: &Ray, bounds: &Aabb) -> bool {
        let t =
            |corner: Vec3| (corner.as_dvec3() - ray.origin.as_dvec3()) / ray.direction.as_dvec3();
        let (low, high) = (t(bounds.min), t(bounds.max));
        low.min(high).max_element() <= low.max(high).min_element()
    }

    #[test]
    fn every_width_finds_the_hits_that_f64_does() {
        let pairs = Pairs::default();
        let all = || pairs.rays.iter().flat_map(|ray| (0..SHAPES).map(move |shape| (ray, shape)));
        let triangles = all().filter(|&(ray, i)| meets_triangle(ray, &pairs.triangles[i])).count();
        let boxes = all().filter(|&(ray, i)| meets_box(ray, &pairs.boxes[i])).count();
        assert!(100 < triangles && triangles < boxes);
        for (test, expected) in Test::ALL.into_iter().zip([triangles, triangles, boxes, boxes]) {
            for (isa, width) in
                Isa::available().into_iter().flat_map(|i| Pairs::WIDTHS.map(|w| (i, w)))
            {
                assert_eq!(
                    pairs.sweep(test, width, isa, 2) as usize,
                    expected,
                    "{test:?} {isa} {width}"
                );
            }
        }
    }
}
