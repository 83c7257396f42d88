//! The surfaces of a block of hits on triangles.
//!
//! One loop without branches runs the code of a single hit over columns of them, and the compiler
//! puts it in lanes. So the results are the same bits. It marks the hits that need a branch, such as
//! those near an edge.

use glam::{DAffine3, DMat3, DVec3, Vec3};
use octaray_kernel::Label;
use octaray_kernel::triangle::rounded_det;
use octaray_math::Octet;

use super::lift::Lift;
use super::triangle::TrianglePoint;
use crate::scene::{Instance, Transform};
use crate::store::{Found, Triangle, label};
use crate::{Ray, Surface};

pub(super) const BLOCK: usize = 32;

/// A hit whose triangle has been found.
#[derive(Clone, Copy)]
pub(super) struct Located<'a> {
    /// Its place in its chunk.
    pub index: usize,
    pub triangle: Found<'a>,
    pub instance: &'a Instance,
}

/// A number for each hit of a block.
type Column<T> = [T; BLOCK];

#[inline(always)]
fn get<T: Copy, V: From<[T; 3]>>(columns: &[Column<T>], first: usize, place: usize) -> V {
    [columns[first][place], columns[first + 1][place], columns[first + 2][place]].into()
}

#[inline(always)]
fn set<T>(columns: &mut [Column<T>], first: usize, place: usize, vector: impl Into<[T; 3]>) {
    [columns[first][place], columns[first + 1][place], columns[first + 2][place]] = vector.into();
}

/// Room for one block.
#[derive(Default)]
pub(super) struct Columns {
    given: Given,
    results: Results,
}

#[derive(Default)]
#[repr(C, align(32))]
struct Given {
    /// As they are stored.
    corners: [Column<f32>; 9],
    labels: Column<u32>,
    /// The origin and the direction.
    rays: [Column<f32>; 6],
    /// The axes of the inverse, then those of the transform and its translation.
    transforms: [Column<f64>; 21],
}

/// The position, the normal, the two origins, and the side: positive on the front, and zero where the
/// rest does not hold.
#[derive(Default)]
#[repr(align(32))]
struct Results([Column<f32>; 13]);

const SIDE: usize = 12;

impl Columns {
    /// Gives `take` the index of each hit, and its surface unless that needs a branch. If that need
    /// not be `whole`, only its normal means anything. The hits all have a transform, or none has.
    #[inline(always)]
    pub fn work_out<F: Octet, const PLACED: bool>(
        &mut self,
        hits: &[Located<'_>],
        rays: &[Ray],
        whole: bool,
        mut take: impl FnMut(usize, Option<Surface>),
    ) {
        let hits = &hits[..hits.len().min(BLOCK)];
        self.given.gather::<F, PLACED>(hits, rays, whole);
        solve::<PLACED>(&self.given, &mut self.results, hits.len(), whole);
        if !whole {
            for (place, hit) in (0..BLOCK).zip(hits) {
                let surface = Surface { normal: get(&self.results.0, 3, place), ..Surface::NONE };
                take(hit.index, (self.results.0[SIDE][place] != 0.0).then_some(surface));
            }
            return;
        }
        for (first, hits) in (0..BLOCK).step_by(8).zip(hits.chunks(8)) {
            let mut halves = [[F::splat(0.0); 8]; 2];
            for (row, column) in halves.as_flattened_mut().iter_mut().zip(&self.results.0) {
                *row = F::load(&column[first..]);
            }
            let halves = [F::transpose(halves[0]), F::transpose(halves[1])];
            for (lane, hit) in (0..8).zip(hits) {
                let words = [halves[0][lane].to_array(), halves[1][lane].to_array()];
                let words = words.as_flattened();
                let surface = Surface {
                    position: Vec3::from_slice(words),
                    normal: Vec3::from_slice(&words[3..]),
                    origins: [Vec3::from_slice(&words[6..]), Vec3::from_slice(&words[9..])],
                    front_face: words[SIDE] > 0.0,
                    id: hit.instance.id,
                };
                take(hit.index, (words[SIDE] != 0.0).then_some(surface));
            }
        }
    }
}

impl Given {
    #[inline(always)]
    fn gather<F: Octet, const PLACED: bool>(
        &mut self,
        hits: &[Located<'_>],
        rays: &[Ray],
        whole: bool,
    ) {
        for (first, hits) in (0..BLOCK).step_by(8).zip(hits.chunks(8)) {
            let mut rows = [F::splat(0.0); 8];
            for (lane, Located { index, triangle, instance }) in (0..8).zip(hits) {
                let words = triangle.in_lanes::<F, Triangle>().words::<Triangle>();
                let place = first + lane;
                for (column, word) in self.corners.iter_mut().zip(words) {
                    column[place] = word;
                }
                self.labels[place] = label(&words).0;
                if whole {
                    rows[lane] = F::load(bytemuck::cast_ref::<_, [f32; 8]>(&rays[*index]));
                }
                if let (true, Some(transform)) = (PLACED, &instance.transform) {
                    let (inverse, forward) =
                        (transform.inverse.to_cols_array(), transform.forward.to_cols_array());
                    (0..9).for_each(|word| self.transforms[word][place] = inverse[word]);
                    if whole {
                        (0..12).for_each(|word| self.transforms[9 + word][place] = forward[word]);
                    }
                }
            }
            if whole {
                for (column, row) in self.rays.iter_mut().zip(F::transpose(rows)) {
                    column[first..first + 8].copy_from_slice(row.lanes());
                }
            }
        }
    }
}

/// The loop has its input and its output as two parameters, or the compiler cannot tell them apart.
/// It runs to a multiple of eight, so that it needs no scalar tail.
#[inline(always)]
fn solve<const PLACED: bool>(
    given: &Given,
    Results(results): &mut Results,
    count: usize,
    whole: bool,
) {
    for place in 0..count.min(BLOCK).div_ceil(8) * 8 {
        let matrix = |first: usize| {
            let own = &given.transforms[first..];
            DMat3::from_cols(get(own, 0, place), get(own, 3, place), get(own, 6, place))
        };
        let forward =
            DAffine3 { matrix3: matrix(9), translation: get(&given.transforms, 18, place) };
        let transform = Transform { inverse: matrix(0), forward };
        let transform = if PLACED { Some(&transform) } else { None };
        let (origin, direction): (Vec3, Vec3) =
            (get(&given.rays, 0, place), get(&given.rays, 3, place));
        let ray = Transform::localise(transform, &Ray::new(origin, direction));
        let own = &given.corners;
        let stored = [get(own, 0, place), get(own, 3, place), get(own, 6, place)];
        let [a, b, c] = Label(given.labels[place]).restore_stored(stored);
        let corners: [DVec3; 3] = [a.into(), b.into(), c.into()];

        let (weights, is_sound) = TrianglePoint::weights_of_ray(corners, &ray);
        let point = TrianglePoint::new(corners, weights);
        let (det, is_certain) = rounded_det(ray.direction.into(), corners);
        let lift = Lift::new(transform, point.surface(det > 0.0));
        let Surface { position, normal, front_face, origins, .. } = lift.finish_in_place(0);
        set(results, 3, place, normal);
        if whole {
            set(results, 0, place, position);
            set(results, 6, place, origins[0]);
            set(results, 9, place, origins[1]);
            let holds = is_sound & is_certain & point.is_inside(lift.margin);
            let side = if front_face { 1.0 } else { -1.0 };
            results[SIDE][place] = if holds { side } else { 0.0 };
        } else {
            results[SIDE][place] = if lift.point.normal.length_squared() > 0.0 { 1.0 } else { 0.0 };
        }
    }
}
