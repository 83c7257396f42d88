//! Sets of spheres.

use glam::Vec3;
use octaray_bvh::{Leaf, Reference, Splits, parallel_map, wave};
use octaray_kernel::triangle::Filtered;
use octaray_kernel::{Label, Shape, Sphere, intersect_spheres, screen_spheres};
use octaray_math::{Lanes, Mask, Rays};

use super::set::Builder;
use super::stats::Flaw;
use super::{Block, CHUNK, LeftOut, Primitive, Rows, SHAPE_SLACK, Set, WORDS, Words};
use crate::{Error, Ray};

pub(crate) type Spheres = Set<Ball>;

/// A centre, a radius and a label.
pub(crate) struct Ball;

impl Primitive for Ball {
    const ROWS: usize = 5;
    const SHARERS: usize = 1;
    const SLACK: f32 = SHAPE_SLACK;
    const TRIANGLE: bool = false;

    #[inline(always)]
    fn stored<F: Lanes>(block: Block<'_>, first: usize) -> Words<F> {
        let mut words = [F::splat(0.0); WORDS];
        for (row, word) in [0, 1, 2, 3, WORDS - 1].into_iter().enumerate() {
            words[word] = block.row(row, first);
        }
        words
    }

    #[inline(always)]
    fn arranged<F: Lanes>(stored: Words<F>) -> Words<F> {
        stored
    }

    #[inline(always)]
    fn precompute<F: Lanes>(&Rays { origin: o, direction: d, .. }: &Rays<F>) -> [F; wave::WORDS] {
        [o.x, o.y, o.z, d.x, d.y, d.z, F::splat(0.0)]
    }

    #[inline(always)]
    fn screen<F: Lanes>(ray: [f32; wave::WORDS], _: [F; 2], block: Block<'_>, first: usize) -> u32 {
        let ray = Ray::new(Vec3::from_slice(&ray), Vec3::from_slice(&ray[3..]));
        let rows = Self::stored::<F>(block, first);
        screen_spheres(&Rays::splat(&ray), rows.vector(0), rows.row(3))
    }

    #[inline(always)]
    fn test<F: Lanes>(
        rays: &Rays<F>,
        rows: &impl Rows<F>,
        active: u32,
        cull_back_faces: bool,
    ) -> Option<Filtered<F>> {
        let active = F::Mask::from_bits(active);
        let radius = F::select(active, rows.row(3), F::splat(f32::NAN));
        let hits = intersect_spheres(rays, rows.vector(0), radius, cull_back_faces);
        if hits.found.any() {
            Some(Filtered { hits, front: hits.found, unsure: 0, rough: 0 })
        } else {
            None
        }
    }
}

impl Spheres {
    pub fn new(spheres: &[[f32; 4]]) -> Result<Self, Error> {
        Error::check_count("spheres", spheres.len())?;
        let bounds = |primitive: usize| {
            let [x, y, z, radius] = spheres[primitive];
            let finite = spheres[primitive].iter().all(|number| number.is_finite());
            let bounds = Sphere::new(Vec3::new(x, y, z), radius).and_then(|sphere| sphere.bounds());
            bounds.ok_or(if finite { Flaw::NoArea } else { Flaw::NotFinite })
        };
        let builder = Builder::SurfaceArea(Splits::Never);
        let mut references = builder.room::<Ball>(spheres.len(), 0)?;
        let fill = |(index, chunk): (usize, &mut [Reference])| {
            let (mut kept, mut left_out) = (0, LeftOut::default());
            for primitive in (index * CHUNK..).take(chunk.len()) {
                match bounds(primitive) {
                    Ok(bounds) => {
                        chunk[kept] = Reference::new(bounds, primitive as u64);
                        kept += 1;
                    }
                    Err(flaw) => left_out.count(flaw),
                }
            }
            (kept, left_out)
        };
        let chunks = parallel_map(references.chunks_mut(CHUNK).enumerate(), fill);
        let (mut count, mut left_out) = (0, LeftOut::default());
        for (start, (kept, flawed)) in (0..).step_by(CHUNK).zip(chunks) {
            if start > count {
                references.copy_within(start..start + kept, count);
            }
            (count, left_out) = (count + kept, left_out.and(flawed));
        }

        let write = |leaves: &[Leaf], numbers: &[u64], blocks: &mut [f32]| {
            for leaf in leaves {
                let first = leaf.first() - leaves[0].first();
                let block = &mut blocks[first * Ball::ROWS..];
                for (index, &number) in numbers[first..][..leaf.count()].iter().enumerate() {
                    let label = f32::from_bits(Label::new(number as u32, 0).0);
                    for (row, word) in
                        spheres[number as usize].into_iter().chain([label]).enumerate()
                    {
                        block[row * leaf.count() + index] = word;
                    }
                }
            }
            blocks.len() / Ball::ROWS
        };
        let mut set = Self::build(spheres.len(), (references, count), builder, &write);
        set.stats = set.stats.over(spheres.len(), left_out);
        Ok(set)
    }
}

impl Ball {
    /// The sphere that some words store.
    pub fn sphere(rows: &Words<f32>) -> Option<Sphere> {
        Sphere::new(rows.vector(0).lane(0), rows.row(3))
    }
}
