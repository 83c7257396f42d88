//! Pairs as references for a builder.

use glam::{Vec3A, Vec3Swizzles};
use octaray_bvh::{Buffer, Reference, Splits, parallel_map};

use super::Triangle;
use super::indexed::View;
use super::pairs::Pairs;
use super::set::Builder;
use crate::{Aabb, Error};

/// Where a ray meets so many boxes on average, as among long diagonal slivers, splits get more room.
const CROWDED: f64 = 200.0;
const SPARE_IN_A_CROWD: usize = 24;
const MOST_SPARE_IN_A_CROWD: usize = 1 << 20;

pub(super) struct Boxed {
    /// The builder's [room](Builder::room), which starts with `count` of them.
    pub references: Buffer<Reference>,
    pub count: usize,
    pub bounds: Aabb,
    /// The most that one of them measures along any axis.
    pub longest: f32,
}

/// What some boxes take up.
#[derive(Clone, Copy)]
struct Summary {
    min: Vec3A,
    max: Vec3A,
    longest: Vec3A,
    area: f64,
}

impl Summary {
    const EMPTY: Self =
        Self { min: Vec3A::INFINITY, max: Vec3A::NEG_INFINITY, longest: Vec3A::ZERO, area: 0.0 };

    #[inline(always)]
    fn of(bounds: Aabb) -> Self {
        let (min, max) = (Vec3A::from(bounds.min), Vec3A::from(bounds.max));
        let size = (max - min).as_dvec3();
        Self { min, max, longest: max - min, area: size.dot(size.yzx()) }
    }

    #[inline(always)]
    fn and(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            longest: self.longest.max(other.longest),
            area: self.area + other.area,
        }
    }
}

impl Boxed {
    /// `bounds` gives the box for the [corners](super::pairs::Pair::corners) of a pair.
    pub fn new(
        Pairs(runs): Pairs,
        mesh: View<'_>,
        builder: Builder<'_>,
        bounds: impl Fn([Vec3A; 4]) -> Aabb + Sync,
    ) -> Result<Self, Error> {
        let count = runs.iter().map(Vec::len).sum();
        let mut references = builder.room::<Triangle>(count, 0)?;
        let mut rest = &mut references[..];
        let shares =
            runs.into_iter().filter_map(|run| Some((rest.split_off_mut(..run.len())?, run)));
        let runs = parallel_map(shares, |(references, pairs)| {
            references.iter_mut().zip(pairs).fold(Summary::EMPTY, |all, (reference, pair)| {
                let own = bounds(pair.corners(mesh));
                *reference = Reference::new(own, pair.id());
                all.and(Summary::of(own))
            })
        });
        let all = runs.into_iter().fold(Summary::EMPTY, Summary::and);
        let bounds = Aabb { min: all.min.into(), max: all.max.into() };

        let cuts = matches!(builder, Builder::SurfaceArea(Splits::Large(_) | Splits::Spatial(_)));
        if cuts && all.area > CROWDED * Summary::of(bounds).area {
            let spare = (SPARE_IN_A_CROWD * count).min(MOST_SPARE_IN_A_CROWD);
            let mut larger = builder.room::<Triangle>(count, spare)?;
            larger[..count].copy_from_slice(&references[..count]);
            references = larger;
        }
        Ok(Self { references, count, bounds, longest: all.longest.max_element() })
    }
}
