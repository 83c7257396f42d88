//! Where most of a model lies, and an origin near it around which f32 keeps its detail.

use glam::{DAffine3, DVec3};

/// A cube along the axes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Region {
    /// Its middle.
    pub center: DVec3,
    /// The length of a side.
    pub size: f64,
}

impl Region {
    /// How many primitives stand for each of so many meshes when their [cores](Self::core) are found.
    pub fn samples_for_each(meshes: usize) -> usize {
        (4096 / meshes.max(1)).clamp(9, 255)
    }

    /// The cube around a box.
    pub fn between(min: DVec3, max: DVec3) -> Region {
        Region { center: min.midpoint(max), size: (max - min).max_element() }
    }

    /// The cube that holds half of these regions by weight, around their median. No minority
    /// moves it, however far away. `None` if none is finite and has a size.
    pub fn core(regions: impl IntoIterator<Item = (Region, f64)>) -> Option<Region> {
        let sound =
            |(region, _): &(Region, f64)| region.center.is_finite() && region.size.is_normal();
        let mut regions: Vec<_> = regions.into_iter().filter(sound).collect();
        let half = regions.iter().map(|&(_, weight)| weight).sum::<f64>() / 2.0;
        // Where two values share the middle, they are both given.
        let mut medians = |value: &dyn Fn(&Region) -> f64| {
            regions.sort_by(|a, b| value(&a.0).total_cmp(&value(&b.0)));
            let mut below = 0.0;
            let mut rest = regions.iter().skip_while(|(_, weight)| {
                below += weight;
                below < half
            });
            let (low, next) = (value(&rest.next()?.0), rest.next());
            Some([low, next.filter(|_| below == half).map_or(low, |(region, _)| value(region))])
        };
        // Of two equal halves, the one at zero is the likelier to be stray.
        let outer = |[low, high]: [f64; 2]| if high.abs() > low.abs() { high } else { low };
        let [x, y, z] = [0, 1, 2].map(|axis| medians(&|region| region.center[axis]).map(outer));
        let center = DVec3::new(x?, y?, z?);
        Some(Region { center, size: medians(&|region| 2.0 * region.reach(center))?[0] })
    }

    /// The greatest distance from `point` to any of it, along any axis.
    pub fn reach(&self, point: DVec3) -> f64 {
        (self.center - point).abs().max_element() + self.size / 2.0
    }

    /// A cube around its image.
    #[must_use]
    pub fn transformed(&self, transform: &DAffine3) -> Region {
        let stretch = (transform.matrix3.abs() * DVec3::ONE).max_element();
        Region { center: transform.transform_point3(self.center), size: stretch * self.size }
    }

    /// An origin for coordinates in and around it: zero, unless it is far away for its size.
    pub fn origin(&self) -> DVec3 {
        let Region { center, size } = *self;
        let distance = center.abs().max_element();
        let far = distance > 1024.0 * size || (distance > 1e4 && distance > 4.0 * size);
        if !(far && size > 0.0 && distance < f64::from(f32::MAX)) {
            return DVec3::ZERO;
        }
        // A multiple of a power of two, and within a factor of two of the region's coordinates on
        // its axis, so that subtracting it from those that were f32 is exact (Sterbenz 1974).
        let step = libm::scalbn(1.0, libm::ilogb(size) - 2).max(f64::MIN_POSITIVE);
        center.map(|c| if c.abs() > 2.0 * size { (c / step).round() * step } else { 0.0 })
    }
}
