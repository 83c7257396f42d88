//! Looking colours up in images and patterns.

use std::sync::LazyLock;

use glam::{Vec2, Vec3, Vec4};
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
    blend(image, &axes, is_color)
}

/// The colour of a latitude-longitude image.
#[inline(always)]
pub(crate) fn on_globe<F: Lanes>(image: &Image, u: F, v: F) -> Vector<F> {
    let axes =
        [Between::new(u, image.width, Wrap::Repeat), Between::new(v, image.height, Wrap::Clamp)];
    let [r, g, b, _] = blend(image, &axes, true);
    Vector::new(r, g, b)
}

static LINEAR: LazyLock<[f32; 256]> =
    LazyLock::new(|| std::array::from_fn(|byte| srgb_to_linear(byte as f64 / 255.0)));

/// Interpolates between four pixels.
#[inline(always)]
fn blend<F: Lanes>(image: &Image, [x, y]: &[Between<F>; 2], is_color: bool) -> [F; 4] {
    let (linear, width) = (&*LINEAR, image.width as usize);
    by_lane(|lane| {
        let [left, right] = x.pixels.each_ref().map(|own| index(own, lane));
        let [top, bottom] = y.pixels.each_ref().map(|own| index(own, lane) * width);
        let places = [top + left, top + right, bottom + left, bottom + right];
        let [a, b, c, d] = match &image.pixels {
            Pixels::Floats(pixels) => places.map(|at| Vec3::from(pixels[at]).extend(1.0)),
            Pixels::Bytes(pixels) if is_color => places.map(|at| {
                let [r, g, b, a] = pixels[at];
                Vec3::from([r, g, b].map(|c| linear[usize::from(c)])).extend(f32::from(a) / 255.0)
            }),
            Pixels::Bytes(pixels) => places.map(|at| Vec4::from(pixels[at].map(f32::from)) / 255.0),
        };
        let mix = |a: Vec4, b: Vec4, share: &F| a + (b - a) * share.lane(lane);
        mix(mix(a, b, &x.share), mix(c, d, &x.share), &y.share)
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
            blend(&image, &[Between::new(u, 4, wrap), Between::new(0.5_f32, 1, wrap)], true)[0]
        };
        assert_eq!(at(0.5, Wrap::Repeat), 1.5);
        assert_eq!([at(1.375, Wrap::Repeat), at(-0.125, Wrap::Repeat)], [1.0, 3.0]);
        assert_eq!([at(1.375, Wrap::Mirror), at(-0.375, Wrap::Mirror)], [2.0, 1.0]);
        assert_eq!([at(1.375, Wrap::Clamp), at(-7.0, Wrap::Clamp)], [3.0, 0.0]);
        assert!(at(f32::NAN, Wrap::Repeat).is_finite());
    }
}
