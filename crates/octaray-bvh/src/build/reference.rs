//! The builder's view of a primitive.

use bytemuck::{Pod, Zeroable};
use glam::Vec3A;
use octaray_math::Aabb;

use crate::parallel_map;

/// References are shared out among threads in chunks of this many.
pub(super) const CHUNK: usize = 1 << 12;

/// Runs of at most this many references stay on one thread, bar those of subtrees.
pub(super) const PARALLEL: usize = 4 * CHUNK;

/// A primitive's box and id.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(32))]
pub struct Reference([f32; 8]);

/// Makes an id's bits a normal number: they ride along in vector arithmetic, where a subnormal one
/// would be slow.
const NORMAL: u32 = 1 << 30;

impl Reference {
    /// A reference to the primitive with this id, which is below 2^29.
    #[inline]
    pub fn new(Aabb { min, max }: Aabb, id: u32) -> Self {
        Self([min.x, min.y, min.z, f32::from_bits(id | NORMAL), max.x, max.y, max.z, 0.0])
    }

    #[inline(always)]
    pub(super) fn id(&self) -> u32 {
        self.0[3].to_bits() & !NORMAL
    }

    /// Twice the centre along an axis.
    #[inline(always)]
    pub(super) fn centroid(&self, axis: usize) -> f32 {
        self.0[axis % 4] + self.0[4 + axis % 4]
    }

    #[inline(always)]
    pub(super) fn extent(&self) -> Extent {
        let [min, max]: [Vec3A; 2] = bytemuck::cast(self.0);
        Extent { min, max }
    }
}

/// A box in vector registers.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    pub min: Vec3A,
    pub max: Vec3A,
}

impl Extent {
    pub const EMPTY: Self = Self { min: Vec3A::INFINITY, max: Vec3A::NEG_INFINITY };

    #[inline(always)]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    #[inline(always)]
    pub fn intersection(self, other: Self) -> Self {
        Self { min: self.min.max(other.min), max: self.max.min(other.max) }
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        !self.min.cmple(self.max).all()
    }

    /// The parts below and above a plane.
    #[inline(always)]
    pub fn halves(self, axis: usize, position: f32) -> [Self; 2] {
        let (on_axis, position) = (Vec3A::AXES[axis].cmpgt(Vec3A::ZERO), Vec3A::splat(position));
        [
            Self { max: Vec3A::select(on_axis, position, self.max), ..self },
            Self { min: Vec3A::select(on_axis, position, self.min), ..self },
        ]
    }

    #[inline(always)]
    pub fn size(self) -> Vec3A {
        self.max - self.min
    }

    /// Twice the centre.
    #[inline(always)]
    pub fn centroid(self) -> Vec3A {
        self.min + self.max
    }

    /// Half the surface area after scaling, which keeps it from overflow and underflow.
    #[inline(always)]
    pub fn area(self, scale: f32) -> f32 {
        let size = ((self.max - self.min) * scale).max(Vec3A::ZERO);
        size.dot(glam::Vec3Swizzles::yzx(size))
    }
}

impl From<Aabb> for Extent {
    #[inline(always)]
    fn from(bounds: Aabb) -> Self {
        Self { min: bounds.min.into(), max: bounds.max.into() }
    }
}

impl From<Extent> for Aabb {
    #[inline(always)]
    fn from(extent: Extent) -> Self {
        Self { min: extent.min.into(), max: extent.max.into() }
    }
}

/// The boxes around some references and around their centroids.
#[derive(Clone, Copy)]
pub(super) struct Spread {
    pub bounds: Extent,
    pub centroids: Extent,
}

impl Spread {
    #[inline(always)]
    pub fn of(references: &[Reference]) -> Self {
        let empty = Self { bounds: Extent::EMPTY, centroids: Extent::EMPTY };
        let measure = |spread: &mut Self, chunk: &[Reference]| {
            *spread = chunk.iter().map(Reference::extent).fold(*spread, |spread, bounds| {
                let centroid = bounds.centroid();
                spread.union(Self { bounds, centroids: Extent { min: centroid, max: centroid } })
            });
        };
        let mut spread = empty;
        gather(references, &mut spread, || empty, measure, |all, part| *all = all.union(*part));
        spread
    }

    #[inline(always)]
    fn union(self, other: Self) -> Self {
        Self {
            bounds: self.bounds.union(other.bounds),
            centroids: self.centroids.union(other.centroids),
        }
    }

    /// The scale for areas within these bounds.
    #[inline(always)]
    pub fn scale(&self) -> f32 {
        1.0 / (self.bounds.max - self.bounds.min).max_element().max(f32::MIN_POSITIVE)
    }
}

/// Adds references to a summary: many of them in parallel chunks, which are merged in order.
#[inline(always)]
pub(super) fn gather<T: Send>(
    references: &[Reference],
    summary: &mut T,
    empty: impl Fn() -> T + Sync,
    add: impl Fn(&mut T, &[Reference]) + Sync,
    merge: impl Fn(&mut T, &T),
) {
    if references.len() <= PARALLEL {
        return add(summary, references);
    }
    let summarise = |chunk| {
        let mut part = empty();
        add(&mut part, chunk);
        part
    };
    for part in parallel_map(references.chunks(CHUNK), summarise) {
        merge(summary, &part);
    }
}

/// How many of the boxes a random line through all of them meets, on average.
pub(super) fn crowding(references: &[Reference], spread: &Spread) -> f32 {
    let mut sum = 0.0;
    let add = |sum: &mut f32, chunk: &[Reference]| {
        *sum += chunk.iter().map(|reference| reference.extent().area(spread.scale())).sum::<f32>();
    };
    gather(references, &mut sum, || 0.0, add, |all, part| *all += part);
    sum / spread.bounds.area(spread.scale())
}
