//! From linear floats to sRGB in 8 or 16 bits.

use std::sync::LazyLock;

use glam::{Vec3A, Vec4};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Film;
use octaray_math::hash::hash;
use octaray_scene::description::{Aov, Integrator, ToneMap};

/// Where the neutral tone map starts to bend.
const KNEE: f32 = 0.8;

/// All that it takes, besides the film, to make an 8-bit picture.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Look {
    /// In stops.
    pub exposure: f32,
    /// For the integrators that compute light.
    pub tone_map: ToneMap,
    /// Whether to keep the alpha channel.
    pub transparent: bool,
    /// The linear colour to show where the film is transparent. No exposure or tone map changes it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub backdrop: Option<[f32; 3]>,
    /// What the film's colour means.
    pub integrator: Integrator,
    /// The distances that are shown as white and as dark grey.
    pub depth_range: [f32; 2],
}

impl Look {
    /// RGBA with straight alpha, or else RGB with anything transparent laid over white.
    pub fn develop(&self, film: &Film, has_alpha: bool) -> Vec<u8> {
        self.levels(film, has_alpha, byte)
    }

    /// The same in 16 bits.
    pub fn develop_deep(&self, film: &Film, has_alpha: bool) -> Vec<u16> {
        self.levels(film, has_alpha, |value| (value * 65_535.0 + 0.5) as u16)
    }

    /// Lays a film over the backdrop, if there is one, for those who want linear values.
    #[doc(hidden)]
    pub fn flatten(&self, film: &mut Film) {
        let Some(backdrop) = self.backdrop else { return };
        let stride = film.channels().len();
        for pixel in film.values_mut().chunks_exact_mut(stride) {
            let clear = (1.0 - pixel[3]).clamp(0.0, 1.0);
            (Vec3A::from_slice(pixel) + Vec3A::from(backdrop) * clear)
                .extend(1.0)
                .write_to_slice(pixel);
        }
    }

    fn levels<T: Copy + Default + Send>(
        &self,
        film: &Film,
        has_alpha: bool,
        level: impl Fn(f32) -> T + Sync,
    ) -> Vec<T> {
        let gain = libm::exp2f(self.exposure);
        let develop = |pixel: &[f32]| {
            let stored = Vec4::from_slice(pixel);
            let alpha = stored.w.clamp(0.0, 1.0);
            let color = if alpha > 0.0 { Vec3A::from_vec4(stored) / alpha } else { Vec3A::ZERO };
            let color = match self.integrator {
                Integrator::Whitted | Integrator::Path => tone_mapped(self.tone_map, color * gain),
                Integrator::Ao => color * gain,
                Integrator::Heat | Integrator::Normal => color,
                Integrator::Depth => Vec3A::splat(self.nearness(color.x)),
            };
            let is_linear = !matches!(self.integrator, Integrator::Normal | Integrator::Depth);
            let encoded = |color| if is_linear { srgb(color) } else { color };
            match self.backdrop.map(Vec3A::from) {
                Some(behind) if is_linear => {
                    srgb(behind.lerp(color.min(Vec3A::ONE), alpha)).extend(1.0)
                }
                Some(behind) => srgb(behind).lerp(color, alpha).extend(1.0),
                None if has_alpha => encoded(color).extend(alpha),
                None => Vec3A::splat(f32::from(self.transparent))
                    .lerp(encoded(color), alpha)
                    .extend(1.0),
            }
        };
        quantized(film, if has_alpha { 4 } else { 3 }, develop, level)
    }

    /// One of the film's AOVs as RGB, to look at, unless the film lacks it.
    pub fn layer(&self, film: &Film, aov: Aov) -> Option<Vec<u8>> {
        let first = film.first_channel(aov)?;
        Some(quantized(
            film,
            3,
            |pixel| {
                let values = &pixel[first..];
                let color = match aov {
                    Aov::Depth if values[0].is_infinite() => Vec3A::ZERO,
                    Aov::Depth => Vec3A::splat(self.nearness(values[0])),
                    Aov::Normal => Vec3A::from_slice(values) * 0.5 + 0.5,
                    Aov::Albedo => srgb(Vec3A::from_slice(values)),
                    Aov::Ids if values[0].to_bits() == u32::MAX => Vec3A::ZERO,
                    Aov::Ids => {
                        let [r, g, b, _] = hash(values[0].to_bits().wrapping_add(1)).to_le_bytes();
                        Vec3A::from([r, g, b].map(f32::from)) / 320.0 + 0.2
                    }
                };
                color.extend(1.0)
            },
            byte,
        ))
    }

    fn nearness(&self, distance: f32) -> f32 {
        let [near, far] = self.depth_range;
        1.0 - 0.85 * ((distance - near) / (far - near).max(1e-4 * far)).clamp(0.0, 1.0)
    }
}

fn byte(value: f32) -> u8 {
    (value * 255.0 + 0.5) as u8
}

fn quantized<T: Copy + Default + Send>(
    film: &Film,
    channels: usize,
    color: impl Fn(&[f32]) -> Vec4 + Sync,
    level: impl Fn(f32) -> T + Sync,
) -> Vec<T> {
    let mut levels = vec![T::default(); film.region().area() * channels];
    let pixels = film.values().par_chunks(film.channels().len());
    levels.par_chunks_mut(channels).zip(pixels).with_min_len(1 << 12).for_each(
        |(levels, pixel)| {
            let color = color(pixel).to_array().map(&level);
            levels.iter_mut().zip(color).for_each(|(level, own)| *level = own);
        },
    );
    levels
}

#[inline(always)]
fn tone_mapped(map: ToneMap, color: Vec3A) -> Vec3A {
    let color = color.min(Vec3A::splat(1e12));
    match map {
        // The shoulder of Khronos's PBR Neutral: hue stays, and the brightest turn white.
        ToneMap::Neutral if color.max_element() > KNEE => {
            let (peak, headroom) = (color.max_element(), 1.0 - KNEE);
            let bent = 1.0 - headroom * headroom / (peak + headroom - KNEE);
            Vec3A::splat(bent).lerp(color * (bent / peak), 1.0 / (0.15 * (peak - bent) + 1.0))
        }
        ToneMap::Neutral | ToneMap::None => color,
        // Narkowicz's fit of the ACES curve, at the exposure that he gives for the original.
        ToneMap::Filmic => {
            let x = color * 0.6;
            x * (2.51 * x + 0.03) / (x * (2.43 * x + 0.59) + 0.14)
        }
        ToneMap::Reinhard => color / (1.0 + color),
    }
}

/// The transfer function of IEC 61966-2-1, clipped at white.
#[inline(always)]
fn srgb(linear: Vec3A) -> Vec3A {
    const STEPS: usize = 1024;
    // Over the root, it is nearly straight.
    static CURVE: LazyLock<[f32; STEPS + 2]> = LazyLock::new(|| {
        let curve = |root: f64| 1.055 * libm::pow(root.min(1.0), 2.0 / 2.4) - 0.055;
        std::array::from_fn(|step| curve(step as f64 / STEPS as f64) as f32)
    });
    let curve = &*CURVE;
    let place = Vec3A::from(linear.min(Vec3A::ONE).to_array().map(f32::sqrt)) * STEPS as f32;
    let steps = place.to_array().map(|own| own as u16);
    let [low, high] =
        [0, 1].map(|next| Vec3A::from(steps.map(|step| curve[usize::from(step) + next])));
    let curved = low + (high - low) * (place - Vec3A::from(steps.map(f32::from)));
    Vec3A::select(linear.cmpgt(Vec3A::splat(0.003_130_8)), curved, 12.92 * linear)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn srgb_has_its_known_points_and_its_inverse() {
        assert_eq!(
            [0.0, 0.18, 0.5, 7.0].map(|x| (srgb(Vec3A::splat(x)).x * 255.0).round()),
            [0.0, 118.0, 188.0, 255.0]
        );
        for value in (0..=255).map(|byte| byte as f32 / 255.0) {
            assert!(
                (srgb(Vec3A::splat(octaray_io::srgb_to_linear(value.into()))).x - value).abs()
                    < 1e-5
            );
        }
    }

    #[test]
    fn tone_maps_rise_from_black_to_white() {
        for map in ToneMap::ALL {
            let curve: Vec<f32> =
                (0..2000).map(|i| tone_mapped(map, Vec3A::splat(i as f32 / 100.0)).x).collect();
            assert!(curve[0] == 0.0 && curve.is_sorted() && curve[1999] > 0.95, "{map}");
        }
        let color = Vec3A::new(0.8, 0.4, 0.01);
        assert_eq!(tone_mapped(ToneMap::Neutral, color), color);
    }
}
