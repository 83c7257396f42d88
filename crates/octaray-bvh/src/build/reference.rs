//! The builder's view of a primitive.

use bytemuck::{Pod, Zeroable};
use glam::Vec3A;
use octaray_math::{Aabb, Backend, Isa, Octet, Portable, WithBackend};

use crate::parallel_map;

/// References are shared out among threads in chunks of this many.
pub(super) const CHUNK: usize = 1 << 12;

/// Runs of at most this many references stay on one thread, bar those of subtrees.
pub(super) const PARALLEL: usize = 4 * CHUNK;

/// Eight lanes for code that is not compiled for each back end.
pub(super) type Plain = <Portable as Backend>::F8;

/// A box in eight lanes. The lower corner is negated, so that one `max` joins two.
///
/// Each corner leaves a lane free.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(32))]
pub(super) struct Cell(pub [f32; 8]);

impl Cell {
    pub const EMPTY: Self = Self::of(f32::NEG_INFINITY, 0.0);

    /// One value in the lanes of the corners, and another in the free ones.
    #[inline(always)]
    pub const fn of(corner: f32, free: f32) -> Self {
        Self([corner, corner, corner, free, corner, corner, corner, free])
    }

    #[inline(always)]
    pub fn new(Aabb { min, max }: Aabb, [first, second]: [f32; 2]) -> Self {
        Self([-min.x, -min.y, -min.z, first, max.x, max.y, max.z, second])
    }

    #[inline(always)]
    pub fn lanes<F: Octet>(&self) -> F {
        F::load(&self.0)
    }

    #[inline(always)]
    pub fn extent(self) -> Extent {
        let [low, max]: [Vec3A; 2] = bytemuck::cast(self);
        Extent { min: -low, max }
    }
}

impl<F: Octet> From<F> for Cell {
    #[inline(always)]
    fn from(lanes: F) -> Self {
        Self(lanes.to_array())
    }
}

/// The bits of the corners' lanes. An id must not enter arithmetic, where a subnormal is slow.
const CORNERS: Cell = Cell::of(f32::from_bits(u32::MAX), 0.0);

/// A primitive's box and id.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Reference(Cell);

impl Reference {
    /// A reference to the primitive with this id, which means nothing to the builder.
    #[inline]
    pub fn new(bounds: Aabb, id: u64) -> Self {
        Self(Cell::new(bounds, bytemuck::cast(id)))
    }

    /// The id.
    #[inline(always)]
    pub fn id(&self) -> u64 {
        bytemuck::cast([self.0.0[3], self.0.0[7]])
    }

    /// The box.
    #[inline(always)]
    pub fn bounds(&self) -> Aabb {
        self.0.extent().into()
    }

    /// Swaps two in registers, where a slice's own `swap` goes through the stack.
    #[inline(always)]
    pub(super) fn swap<F: Octet>(all: &mut [Self], first: usize, second: usize) {
        let (a, b) = (all[first].0.lanes::<F>(), all[second].0.lanes::<F>());
        (all[first], all[second]) = (Self(b.into()), Self(a.into()));
    }

    /// Twice the centre along an axis.
    #[inline(always)]
    pub(super) fn centroid(&self, axis: usize) -> f32 {
        self.0.0[4 + axis % 4] - self.0.0[axis % 4]
    }

    /// The box as a [`Cell`] with zeros in the free lanes.
    #[inline(always)]
    pub(super) fn lanes<F: Octet>(&self) -> F {
        self.0.lanes::<F>().and_bits(CORNERS.lanes())
    }

    #[inline(always)]
    pub(super) fn extent(&self) -> Extent {
        Cell::from(self.lanes::<Plain>()).extent()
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

/// What some references take up.
#[derive(Clone, Copy)]
pub(super) struct Spread {
    pub bounds: Extent,
    pub centroids: Extent,
    /// The most that one of them measures along each axis.
    pub longest: Vec3A,
}

impl Spread {
    pub const EMPTY: Self =
        Self { bounds: Extent::EMPTY, centroids: Extent::EMPTY, longest: Vec3A::ZERO };

    pub fn of(references: &[Reference]) -> Self {
        struct Measure<'a>(&'a [Reference]);

        impl WithBackend for Measure<'_> {
            type Output = Spread;

            #[inline(always)]
            fn run<B: Backend>(self) -> Spread {
                Spread::in_lanes::<B::F8>(self.0)
            }
        }
        let add = |all: &mut Self, chunk: &_| *all = all.union(Isa::best().run(Measure(chunk)));
        let mut all = Self::EMPTY;
        gather(references, &mut all, || Self::EMPTY, add, |all, part| *all = all.union(*part));
        all
    }

    #[inline(always)]
    pub fn in_lanes<F: Octet>(references: &[Reference]) -> Self {
        let (mut bounds, mut longest) = (Cell::EMPTY.lanes::<F>(), F::splat(0.0));
        let mut centroids = bounds;
        for reference in references {
            let cell = reference.lanes::<F>();
            bounds = bounds.max(cell);
            centroids = centroids.max(cell - cell.swap_halves());
            longest = longest.max(cell + cell.swap_halves());
        }
        Self {
            bounds: Cell::from(bounds).extent(),
            centroids: Cell::from(centroids).extent(),
            longest: Cell::from(longest).extent().max,
        }
    }

    #[inline(always)]
    pub fn union(self, other: Self) -> Self {
        Self {
            bounds: self.bounds.union(other.bounds),
            centroids: self.centroids.union(other.centroids),
            longest: self.longest.max(other.longest),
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
