//! Looking colours up in images and patterns.

use std::sync::LazyLock;

use glam::{Vec2, Vec3, Vec3A, Vec4};
use octaray_io::{Image, Pixels, Texture, Wrap, srgb_to_linear};
use octaray_math::{Lanes, Vector};

use crate::lanes::{by_lane, floor, index, indices, saturate};

/// Squares of two colours.
#[derive(Clone, Copy)]
pub(super) struct Checker {
    pub(super) colors: [Vec3; 2],
    pub(super) scale: Vec2,
}

impl Checker {
    pub(super) fn at(&self, uv: Vec2) -> Vec4 {
        let cell = (Vec2::new(uv.x, 1.0 - uv.y) * self.scale).floor();
        self.colors[((cell.x as i64 ^ cell.y as i64) & 1) as usize].extend(1.0)
    }
}

/// Linear RGBA. Bytes are taken as sRGB if the texture `is_color`.
#[inline(always)]
pub(super) fn texel<F: Lanes>(
    texture: &Texture,
    images: &[Image],
    [u, v]: [F; 2],
    is_color: bool,
) -> [F; 4] {
    let (image, [a, b, c, d, e, f]) = (&images[texture.image], texture.transform.to_cols_array());
    let (u, v) = (
        u * F::splat(a) + v * F::splat(c) + F::splat(e),
        u * F::splat(b) + v * F::splat(d) + F::splat(f),
    );
    let mut axes = [
        Between::new(u, image.width, texture.wrap[0]),
        Between::new(v, image.height, texture.wrap[1]),
    ];
    if texture.nearest {
        for Between { share, .. } in &mut axes {
            *share = floor(*share + F::splat(0.5));
        }
    }
    blend(&axes, |x, y| pixel(image, x, y, is_color))
}

/// The colour of a latitude-longitude image, and a value of its pixels that is interpolated alike.
#[inline(always)]
pub(crate) fn on_globe<F: Lanes>(
    image: &Image,
    u: F,
    v: F,
    value: impl Fn(usize, usize) -> f32,
) -> (Vector<F>, F) {
    let axes =
        [Between::new(u, image.width, Wrap::Repeat), Between::new(v, image.height, Wrap::Clamp)];
    let [r, g, b, value] =
        blend(&axes, |x, y| Vec3A::from_vec4(pixel(image, x, y, true)).extend(value(x, y)));
    (Vector::new(r, g, b), value)
}

#[inline]
pub(crate) fn globe_pixel(image: &Image, [x, y]: [u32; 2]) -> Vec3A {
    Vec3A::from_vec4(pixel(image, x as usize, y as usize, true))
}

static LINEAR: LazyLock<[f32; 256]> =
    LazyLock::new(|| std::array::from_fn(|byte| srgb_to_linear(byte as f64 / 255.0)));

#[inline(always)]
fn pixel(image: &Image, x: usize, y: usize, is_color: bool) -> Vec4 {
    let at = y * image.width as usize + x;
    match &image.pixels {
        Pixels::Floats(pixels) => Vec3::from(pixels[at]).extend(1.0),
        Pixels::Bytes(pixels) if is_color => {
            let ([r, g, b, a], linear) = (pixels[at], &*LINEAR);
            Vec3::from([r, g, b].map(|c| linear[usize::from(c)])).extend(f32::from(a) / 255.0)
        }
        Pixels::Bytes(pixels) => Vec4::from(pixels[at].map(f32::from)) / 255.0,
    }
}

/// Interpolates between four pixels.
#[inline(always)]
fn blend<F: Lanes>([x, y]: &[Between<F>; 2], pixel: impl Fn(usize, usize) -> Vec4) -> [F; 4] {
    by_lane(|lane| {
        let [left, right] = x.pixels.each_ref().map(|own| index(own, lane));
        let [top, bottom] = y.pixels.each_ref().map(|own| index(own, lane));
        let mix = |a: Vec4, b: Vec4, share: &F| a + (b - a) * share.lane(lane);
        let high = mix(pixel(left, top), pixel(right, top), &x.share);
        mix(high, mix(pixel(left, bottom), pixel(right, bottom), &x.share), &y.share)
    })
}

/// The two pixels around a coordinate, as [`indices`], and the share of the second.
struct Between<F> {
    pixels: [F; 2],
    share: F,
}

impl<F: Lanes> Between<F> {
    #[inline(always)]
    fn new(coordinate: F, size: u32, wrap: Wrap) -> Self {
        let (one, half, last) = (F::splat(1.0), F::splat(0.5), F::splat((size - 1) as f32));
        let within = match wrap {
            Wrap::Repeat => coordinate - floor(coordinate),
            Wrap::Clamp => coordinate,
            Wrap::Mirror => (coordinate - floor(coordinate * half + half) * F::splat(2.0)).abs(),
        };
        let place = saturate(within) * F::splat(size as f32) - half;
        let (first, zero) = (floor(place), F::splat(0.0));
        let [before, after] = if wrap == Wrap::Repeat { [last, zero] } else { [zero, last] };
        let pixels = [
            indices(F::select(first.lt(zero), before, first)),
            indices(F::select(first.lt(last), first + one, after)),
        ];
        Between { pixels, share: place - first }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrapping_follows_gltf() {
        let pixels = Pixels::Floats(vec![[0.0; 3], [1.0; 3], [2.0; 3], [3.0; 3]]);
        let image = Image { width: 4, height: 1, pixels };
        let at = |u, wrap| {
            blend(&[Between::new(u, 4, wrap), Between::new(0.5_f32, 1, wrap)], |x, y| {
                pixel(&image, x, y, true)
            })[0]
        };
        assert_eq!(at(0.5, Wrap::Repeat), 1.5);
        assert_eq!([at(1.375, Wrap::Repeat), at(-0.125, Wrap::Repeat)], [1.0, 3.0]);
        assert_eq!([at(1.375, Wrap::Mirror), at(-0.375, Wrap::Mirror)], [2.0, 1.0]);
        assert_eq!([at(1.375, Wrap::Clamp), at(-7.0, Wrap::Clamp)], [3.0, 0.0]);
        assert!(at(f32::NAN, Wrap::Repeat).is_finite());
    }
}
