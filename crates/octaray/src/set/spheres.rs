//! Sets of spheres.

use glam::Vec3;
use octaray_bvh::{Leaf, Settings, Splits};
use octaray_kernel::triangle::{Crossing, Filtered};
use octaray_kernel::{Label, Shape, Sphere, intersect_spheres, screen_spheres};
use octaray_math::{Lanes, Mask, Ray, Rays};

use super::{Across, Block, Flaw, Primitive, Rows, Set};
use crate::Error;
use crate::geometry::SHAPE_SLACK;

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
        if hits.found.any() { Some(Filtered { hits, unsure: 0 }) } else { None }
    }

    #[inline(always)]
    fn settle(_: &Ray, _: &impl Rows<f32>, _: bool) -> Option<Crossing> {
        unreachable!("the sphere test is never unsure")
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
        let store = |id: u32| {
            let [x, y, z, radius] = spheres[id as usize];
            [x, y, z, radius, f32::from_bits(Label::plain(id).0), 0.0, 0.0, 0.0, 0.0, 0.0]
        };
        let settings =
            Settings { leaf_size: Leaf::CAPACITY, slack: SHAPE_SLACK, splits: Splits::Never };
        Ok(Self::build(spheres.len(), settings, bounds, store))
    }

    /// One of the spheres, unless it was left out.
    pub fn sphere(&self, primitive: u32) -> Option<Sphere> {
        let rows = self.stored(primitive)?;
        Sphere::new(Rows::<f32>::vector(&rows, 0).lane(0), rows.row(3))
    }
}
