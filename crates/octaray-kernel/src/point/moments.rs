//! The solid angle of a cluster of triangles from afar: Barill et al., "Fast Winding Numbers for
//! Soups and Clouds" (2018), to the second order.

use std::f64::consts::PI;

use glam::{DAffine3, DMat3, DVec3, Vec3};
use octaray_math::{Lanes, Mask, Vector};

/// A cluster is far away beyond so many of its radii, if it also meets the tolerance.
const LEAST_RADII: f32 = 1.6;

/// The most that the first term left out may come to.
const TOLERANCE: f64 = 3e-3;

/// Integrals over some triangles of their unit normal `n`, with the way `y` from their centre.
#[derive(Clone, Copy)]
pub struct Moments {
    area: f64,
    centre: DVec3,
    /// No point of them is farther from the centre.
    radius: f64,
    /// Those of `n`, of `n_i y` for each `i`, and of `n_i y y^T`.
    zeroth: DVec3,
    first: [DVec3; 3],
    second: [DMat3; 3],
}

fn outer(a: DVec3, b: DVec3) -> DMat3 {
    DMat3::from_cols(a * b.x, a * b.y, a * b.z)
}

impl Moments {
    const NONE: Self = Self {
        area: 0.0,
        centre: DVec3::ZERO,
        radius: 0.0,
        zeroth: DVec3::ZERO,
        first: [DVec3::ZERO; 3],
        second: [DMat3::ZERO; 3],
    };

    /// Those of one triangle.
    pub fn of(corners: [Vec3; 3]) -> Self {
        let corners @ [a, b, c] = corners.map(DVec3::from);
        let (zeroth, centre) = ((b - a).cross(c - a) / 2.0, (a + b + c) / 3.0);
        let ways = corners.map(|corner| corner - centre);
        let spread = ways.iter().map(|&way| outer(way, way)).sum::<DMat3>() / 12.0;
        Self {
            // Rounding can leave a sliver none, but it has to count in a centre.
            area: zeroth.length().max(f64::from(f32::MIN_POSITIVE) * f64::from(f32::MIN_POSITIVE)),
            centre,
            radius: DVec3::from(ways.map(DVec3::length)).max_element(),
            zeroth,
            second: zeroth.to_array().map(|normal| spread * normal),
            ..Self::NONE
        }
    }

    /// Those of some clusters together.
    pub fn sum(parts: &[Self]) -> Self {
        let area: f64 = parts.iter().map(|part| part.area).sum();
        Self::about(parts.iter().map(|part| part.centre * (part.area / area)).sum(), parts)
    }

    fn about(centre: DVec3, parts: &[Self]) -> Self {
        let mut all = Self { centre, ..Self::NONE };
        for part in parts {
            all.area += part.area;
            let shift = part.centre - centre;
            all.radius = all.radius.max(shift.length() + part.radius);
            all.zeroth += part.zeroth;
            for i in 0..3 {
                let moved = part.first[i] + shift * part.zeroth[i];
                all.first[i] += moved;
                all.second[i] += part.second[i] + outer(moved, shift) + outer(shift, part.first[i]);
            }
        }
        all
    }

    /// Those under a similarity of this scale. A mirror keeps the outside outside.
    #[must_use]
    pub fn transformed(&self, transform: &DAffine3, scale: f64) -> Self {
        let (matrix, normals) = (transform.matrix3, transform.matrix3 * scale);
        let first = self.first.map(|first| matrix * first);
        let second = self.second.map(|second| matrix * second * matrix.transpose());
        let rows = [0, 1, 2].map(|i| normals.row(i));
        Self {
            area: self.area * scale * scale,
            centre: transform.transform_point3(self.centre),
            radius: self.radius * scale,
            zeroth: normals * self.zeroth,
            first: rows.map(|row| first[0] * row.x + first[1] * row.y + first[2] * row.z),
            second: rows.map(|row| second[0] * row.x + second[1] * row.y + second[2] * row.z),
        }
    }

    /// The centre and the radius of a ball around the triangles.
    pub fn ball(&self) -> (DVec3, f64) {
        (self.centre, self.radius)
    }
}

/// The products of one, two and three coordinates, each by its axes in rising order.
const TERMS: usize = 3 + 6 + 10;

/// The place of a product among them.
fn term<const N: usize>(mut axes: [usize; N]) -> usize {
    axes.sort_unstable();
    match axes[..] {
        [i] => i,
        [i, j] => 3 + [0, 2, 3][i] + j,
        [i, j, k] => 9 + [0, 3, 4][i] + [0, 2, 3][j] + k,
        _ => unreachable!("a term has one to three axes"),
    }
}

/// Eight clusters in lanes. Lengths are in units of each one's radius.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub struct Expansions {
    centres: [[f32; 8]; 3],
    /// One over each radius.
    scales: [f32; 8],
    /// The square of the distance from which each meets the tolerance.
    thresholds: [f32; 8],
    /// These and the coefficients are over the area of the unit sphere.
    areas: [f32; 8],
    coefficients: [[f32; 8]; TERMS],
    caution: f32,
}

impl Expansions {
    /// Those of the up to eight clusters of a whole. The other lanes add nothing.
    pub fn new(clusters: &[Moments], whole: &Moments) -> Self {
        let layers = whole.zeroth.length() / (whole.radius * whole.radius);
        let mut own = Self { caution: libm::pow(layers.max(1.0), 0.4) as f32, ..Self::default() };
        for (lane, given) in clusters.iter().enumerate().filter(|(_, own)| own.area > 0.0) {
            let centre = given.centre.as_vec3();
            let Moments { radius, zeroth, first, second, .. } =
                Moments::about(centre.into(), &[*given]);

            let mut sums = [0.0; TERMS];
            let squared = 4.0 * PI * radius * radius;
            let (cubed, fourth) = (squared * radius, squared * radius * radius);
            for i in 0..3 {
                sums[i] += zeroth[i] / squared;
                for j in 0..3 {
                    sums[term([i, j])] -= 3.0 * first[i][j] / cubed;
                    sums[term([j, j])] += first[i][i] / cubed;
                    for k in 0..3 {
                        let trace = 2.0 * second[j].col(j)[i] + second[i].col(j)[j];
                        sums[term([i, j, k])] += 7.5 * second[i].col(j)[k] / fourth;
                        sums[term([i, k, k])] -= 1.5 * trace / fourth;
                    }
                }
            }
            let area = given.area / squared;
            let least = libm::pow(4.0 * area / TOLERANCE, 0.4);
            (0..3).for_each(|axis| own.centres[axis][lane] = centre[axis]);
            (0..TERMS).for_each(|term| own.coefficients[term][lane] = sums[term] as f32);
            own.scales[lane] = (radius.recip() as f32).min(f32::MAX);
            (own.thresholds[lane], own.areas[lane]) = (least as f32, area as f32);
        }
        own
    }

    /// The factor on thresholds that divides the tolerance among the layers of the whole.
    #[inline(always)]
    pub fn caution(&self) -> f32 {
        self.caution
    }

    /// The way from a point to each centre, and its square, which is finite.
    #[inline(always)]
    fn ways<F: Lanes>(&self, point: Vec3) -> (Vector<F>, F) {
        let [x, y, z] = &self.centres;
        let centres = Vector::new(F::load(x), F::load(y), F::load(z));
        let way = (centres - Vector::splat(point)) * F::load(&self.scales);
        let (square, most) = (way.dot(way), F::splat(f32::MAX));
        (way, F::select(square.lt(most), square, most))
    }

    /// The solid angle of each cluster that is far from a point, and a bit for each of the others.
    #[inline(always)]
    pub fn solid_angles<F: Lanes>(&self, point: Vec3, caution: f32) -> (F, u32) {
        let (way, square) = self.ways::<F>(point);
        let inverse = F::splat(1.0) / square.sqrt();
        let Vector { x, y, z } = way * inverse;
        let mut c = [x; TERMS];
        for (lanes, row) in c.iter_mut().zip(&self.coefficients) {
            *lanes = F::load(row);
        }
        let (yy, yz, zz) = (y * y, y * z, z * z);
        let linear = c[0] * x + c[1] * y + c[2] * z;
        let quadratic = x * (c[3] * x + c[4] * y + c[5] * z) + c[6] * yy + c[7] * yz + c[8] * zz;
        let with_x = x * (c[9] * x + c[10] * y + c[11] * z) + c[12] * yy + c[13] * yz + c[14] * zz;
        let cubic = x * with_x + yy * (c[15] * y + c[16] * z) + zz * (c[17] * y + c[18] * z);
        let angle = (linear + (quadratic + cubic * inverse) * inverse) * (inverse * inverse);
        let threshold = F::load(&self.thresholds) * F::splat(caution);
        let is_far = square.gt(threshold) & square.gt(F::splat(LEAST_RADII * LEAST_RADII));
        let counts = is_far & angle.abs().lt(F::splat(f32::INFINITY));
        (F::select(counts, angle, F::splat(0.0)), (!is_far).bits())
    }

    /// The most that the magnitude of each one's solid angle can be. It is infinite within its ball.
    #[inline(always)]
    pub fn limits<F: Lanes>(&self, point: Vec3) -> F {
        let (areas, zero) = (F::load(&self.areas), F::splat(0.0));
        let gap = self.ways::<F>(point).1.sqrt() - F::splat(1.0);
        let within = F::select(areas.gt(zero), F::splat(f32::INFINITY), zero);
        F::select(gap.gt(zero), areas / (gap * gap), within)
    }
}
