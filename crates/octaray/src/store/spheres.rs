//! Sets of spheres.

use glam::Vec3;
use octaray_bvh::{Leaf, Settings, Splits};
use octaray_kernel::triangle::Filtered;
use octaray_kernel::{Label, Shape, Sphere, intersect_spheres, screen_spheres};
use octaray_math::{Lanes, Mask, Rays};

use super::set::Builder;
use super::stats::Flaw;
use super::{Across, Block, Primitive, Rows, SHAPE_SLACK, Set};
use crate::Error;

pub(crate) type Spheres = Set<Ball>;

/// A centre, a radius and a label.
pub(crate) struct Ball;

impl Primitive for Ball {
    const WORDS: usize = 5;
    const TRIANGLE: bool = false;

    #[inline(always)]
    fn precompute<F: Lanes>(&Rays { origin: o, direction: d, tmin, tmax }: &Rays<F>) -> [F; 8] {
        [o.x, o.y, o.z, d.x, d.y, d.z, tmin, tmax]
    }

    #[inline(always)]
    fn screen<F: Lanes>(ray: &[f32; 8], block: Block<'_>) -> u32 {
        let rows = Across(block, 0);
        screen_spheres(&Rays::<F>::splat(bytemuck::cast_ref(ray)), rows.vector(0), rows.row(3))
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
        if hits.found.any() { Some(Filtered { hits, front: hits.found, unsure: 0 }) } else { None }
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
        let write = |leaves: &[Leaf], numbers: &[u32], blocks: &mut [f32]| {
            for leaf in leaves {
                let block = &mut blocks[(leaf.first() - leaves[0].first()) * Ball::WORDS..];
                for (index, &number) in numbers[leaf.first()..][..leaf.count()].iter().enumerate() {
                    let label = f32::from_bits(Label::plain(number).0);
                    for (row, word) in
                        spheres[number as usize].into_iter().chain([label]).enumerate()
                    {
                        block[row * leaf.count() + index] = word;
                    }
                }
            }
        };
        let settings =
            Settings { leaf_size: Leaf::CAPACITY, slack: SHAPE_SLACK, splits: Splits::Never };
        Ok(Self::build(spheres.len(), Builder::SurfaceArea(settings), bounds, write))
    }

    /// The sphere that some words store.
    pub fn sphere(rows: &impl Rows<f32>) -> Option<Sphere> {
        Sphere::new(rows.vector(0).lane(0), rows.row(3))
    }
}
