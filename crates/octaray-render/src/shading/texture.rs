//! Looking colours up in images and patterns.

use std::sync::LazyLock;

use glam::{Vec2, Vec3, Vec4};
use octaray_io::{Image, Pixels, Texture, Wrap, srgb_to_linear};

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
pub(super) fn texel(texture: &Texture, images: &[Image], uv: Vec2, is_color: bool) -> Vec4 {
    let image = &images[texture.image];
    let mut uv = texture.transform.transform_point2(uv);
    if texture.nearest {
        let size = Vec2::new(image.width as f32, image.height as f32);
        uv = ((uv * size).floor() + 0.5) / size;
    }
    lookup(image, uv, texture.wrap, is_color)
}

static LINEAR: LazyLock<[f32; 256]> =
    LazyLock::new(|| std::array::from_fn(|byte| srgb_to_linear(byte as f64 / 255.0)));

/// Interpolates between the four pixels around `uv`.
pub(crate) fn lookup(image: &Image, uv: Vec2, wrap: [Wrap; 2], is_color: bool) -> Vec4 {
    let ([left, right], across) = neighbours(uv.x, image.width, wrap[0]);
    let ([top, bottom], down) = neighbours(uv.y, image.height, wrap[1]);
    let linear = &*LINEAR;
    let pixel = |x: usize, y: usize| match &image.pixels {
        Pixels::Floats(pixels) => Vec3::from(pixels[y * image.width as usize + x]).extend(1.0),
        Pixels::Bytes(pixels) => match pixels[y * image.width as usize + x] {
            [r, g, b, a] if is_color => {
                Vec3::from([r, g, b].map(|c| linear[usize::from(c)])).extend(f32::from(a) / 255.0)
            }
            bytes => Vec4::from(bytes.map(f32::from)) / 255.0,
        },
    };
    let mix = |a: Vec4, b: Vec4, share: f32| a + (b - a) * share;
    let row = |y| mix(pixel(left, y), pixel(right, y), across);
    mix(row(top), row(bottom), down)
}

/// The two pixels around a coordinate, and the share of the second.
fn neighbours(coordinate: f32, size: u32, wrap: Wrap) -> ([usize; 2], f32) {
    let place = coordinate * size as f32 - 0.5;
    let place = if place.abs() < 1e9 { place } else { 0.0 };
    let first = place as i64 - i64::from(place < 0.0);
    let size = i64::from(size);
    let wrapped = [first, first + 1].map(|index| match wrap {
        _ if (0..size).contains(&index) => index,
        Wrap::Repeat => index.rem_euclid(size),
        Wrap::Clamp => index.clamp(0, size - 1),
        Wrap::Mirror => index.rem_euclid(2 * size).min((-1 - index).rem_euclid(2 * size)),
    });
    (wrapped.map(|index| index as usize), place - first as f32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrapping_follows_gltf() {
        let pixels = Pixels::Floats(vec![[0.0; 3], [1.0; 3], [2.0; 3], [3.0; 3]]);
        let image = Image { width: 4, height: 1, pixels };
        let at = |u, wrap| lookup(&image, Vec2::new(u, 0.5), [wrap; 2], true).x;
        assert_eq!(at(0.5, Wrap::Repeat), 1.5);
        assert_eq!([at(1.375, Wrap::Repeat), at(-0.125, Wrap::Repeat)], [1.0, 3.0]);
        assert_eq!([at(1.375, Wrap::Mirror), at(-0.375, Wrap::Mirror)], [2.0, 1.0]);
        assert_eq!([at(1.375, Wrap::Clamp), at(-7.0, Wrap::Clamp)], [3.0, 0.0]);
        assert!(at(f32::NAN, Wrap::Repeat).is_finite());
    }
}
