//! The distances of each kind of primitive, several at a time.

use glam::{DVec3, Vec3};
use octaray_bvh::points::Centre;
use octaray_kernel::point::{Bounds, Foot, Nearest, Sides, pairs_beyond, sphere_bounds};
use octaray_math::{Lanes, Mask, Vector};

use crate::scene::Transform;
use crate::store::{Ball, Block, Primitive, Rows, Single, Triangle, label};

/// The most leaves whose limits are found together.
pub(super) const LEAVES: usize = 8;

/// The most primitives that are measured together.
pub(super) const PRIMITIVES: usize = 16;

pub(super) trait Measured: Primitive + Sized {
    /// What [`bounds`](Self::bounds) keeps of a leaf between its steps.
    type Begun<F: Lanes>: Copy + Default;

    /// A bit for some lanes that are beyond a radius, which allows for 16 roundings of their distance.
    #[inline(always)]
    fn beyond<F: Lanes>(_: Block<'_>, _: &Centre, _: f32) -> u32 {
        0
    }

    fn begin<F: Lanes>(block: Block<'_>, centre: &Centre) -> Self::Begun<F>;

    /// The limits on the distances in some leaves.
    fn bounds<F: Lanes>(begun: &[Self::Begun<F>], bounds: &mut [Bounds<F>]);

    /// Puts a primitive under a transform at a place of the table, with a point. It may wait there for
    /// [`measure`](Self::measure).
    fn enter(
        table: &mut Table,
        place: usize,
        single: Single<'_>,
        transform: Option<&Transform>,
        point: Vec3,
    );

    /// Completes the feet at the first places.
    fn measure(table: &mut Table, count: usize);
}

/// Columns of numbers, so that a loop over them runs in lanes.
#[derive(Default)]
pub(super) struct Table {
    /// Three corners and a point.
    given: [[[f64; PRIMITIVES]; 3]; 4],
    feet: [[f64; PRIMITIVES]; 6],
}

impl Table {
    #[inline(always)]
    pub fn foot(&self, place: usize) -> Foot {
        let at = |row: usize| self.feet[row][place % PRIMITIVES];
        Foot { position: DVec3::new(at(0), at(1), at(2)), square: at(3), weights: [at(4), at(5)] }
    }

    #[inline(always)]
    fn set_foot(&mut self, place: usize, Foot { position, square, weights: [u, v] }: Foot) {
        for (row, value) in
            self.feet.iter_mut().zip([position.x, position.y, position.z, square, u, v])
        {
            row[place] = value;
        }
    }

    #[inline(always)]
    fn given(&self, vector: usize, place: usize) -> DVec3 {
        let [x, y, z] = &self.given[vector];
        DVec3::new(x[place], y[place], z[place])
    }

    #[inline(always)]
    fn give(&mut self, vector: usize, place: usize, value: DVec3) {
        let [x, y, z] = &mut self.given[vector % 4];
        [x[place], y[place], z[place]] = value.to_array();
    }
}

impl Measured for Triangle {
    type Begun<F: Lanes> = Sides<F>;

    #[inline(always)]
    fn beyond<F: Lanes>(block: Block<'_>, centre: &Centre, radius: f32) -> u32 {
        let words = Self::stored::<F>(block, 0);
        pairs_beyond(centre.to(words.vector(0)), centre.to(words.vector(3)), F::splat(radius))
            .bits()
    }

    #[inline(always)]
    fn begin<F: Lanes>(block: Block<'_>, centre: &Centre) -> Sides<F> {
        let words = Self::stored::<F>(block, 0);
        let (a, b): (_, Vector<F>) = (centre.to(words.vector(0)), centre.to(words.vector(3)));
        Sides::new([a, b, b.swap_neighbours()])
    }

    #[inline(always)]
    fn bounds<F: Lanes>(begun: &[Sides<F>], bounds: &mut [Bounds<F>]) {
        for (sides, own) in begun.iter().zip(&mut *bounds) {
            [own.lower, own.upper] = sides.weights();
        }
        for (sides, own) in begun.iter().zip(bounds) {
            *own = sides.bounds([own.lower, own.upper]);
        }
    }

    #[inline(always)]
    fn enter(
        table: &mut Table,
        place: usize,
        single: Single<'_>,
        transform: Option<&Transform>,
        point: Vec3,
    ) {
        let words = single.words::<Self>();
        for (corner, given) in Self::corners(&words).into_iter().zip(label(&words).given_places()) {
            table.give(given, place, Transform::place(transform, corner.into()));
        }
        table.give(3, place, point.into());
    }

    #[inline(always)]
    fn measure(table: &mut Table, count: usize) {
        for place in 0..count.next_multiple_of(4).min(PRIMITIVES) {
            let corners = [table.given(0, place), table.given(1, place), table.given(2, place)];
            table.set_foot(place, Foot::on_triangle(corners, table.given(3, place)));
        }
    }
}

impl Measured for Ball {
    type Begun<F: Lanes> = Bounds<F>;

    #[inline(always)]
    fn begin<F: Lanes>(block: Block<'_>, centre: &Centre) -> Bounds<F> {
        let words = Self::stored::<F>(block, 0);
        sphere_bounds(centre.to(words.vector(0)), words.row(3))
    }

    #[inline(always)]
    fn bounds<F: Lanes>(begun: &[Bounds<F>], bounds: &mut [Bounds<F>]) {
        bounds[..begun.len()].copy_from_slice(begun);
    }

    fn enter(
        table: &mut Table,
        place: usize,
        single: Single<'_>,
        transform: Option<&Transform>,
        point: Vec3,
    ) {
        let foot =
            |sphere: octaray_kernel::Sphere| sphere.foot(Transform::map(transform), point.into());
        table.set_foot(place, Self::sphere(&single.words::<Self>()).map_or(Foot::NONE, foot));
    }

    fn measure(_: &mut Table, _: usize) {}
}
