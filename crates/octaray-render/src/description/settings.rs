//! Size, sampling and look of a picture, and the names of the choices.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Generator, Projection};

/// How to render a scene.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// Width and height in pixels, each at most [`Settings::MAX_SIDE`].
    pub size: [u32; 2],
    /// Samples for each pixel, at most [`Settings::MAX_SPP`].
    pub spp: u32,
    /// Chooses the samples.
    pub seed: u64,
    /// What to compute.
    pub integrator: Integrator,
    /// Bounces after the first hit, at most [`Settings::MAX_DEPTH`].
    pub max_depth: u32,
    /// How far the `ao` integrator looks, in scene units. By default it suits the view.
    pub ao_distance: Option<f32>,
    /// Brightens 8-bit pictures by this many stops.
    pub exposure: f32,
    /// How 8-bit pictures show highlights.
    pub tone_map: ToneMap,
    /// Leaves the background transparent. The studio's shadow stays, in the alpha channel.
    pub transparent: bool,
    /// Whether studio lighting comes with a ground that takes the shadow.
    pub ground: bool,
    /// Layers to record beside the colour.
    pub aovs: Vec<Aov>,
    /// Frames of one full turn around the target. A still has 1.
    pub frames: u32,
}

impl Settings {
    /// The longest side of a picture.
    pub const MAX_SIDE: u32 = 32_768;
    /// The most samples for each pixel.
    pub const MAX_SPP: u32 = 1 << 24;
    /// The most bounces.
    pub const MAX_DEPTH: u32 = 1024;
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            size: [1280, 720],
            spp: 16,
            seed: 0,
            integrator: Integrator::Whitted,
            max_depth: 8,
            ao_distance: None,
            exposure: 0.0,
            tone_map: ToneMap::Neutral,
            transparent: false,
            ground: true,
            aovs: Vec::new(),
            frames: 1,
        }
    }
}

/// What a picture shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Integrator {
    /// Direct light and sky light, with recursive reflection and refraction.
    #[default]
    Whitted,
    /// Global illumination.
    Path,
    /// Ambient occlusion.
    Ao,
    /// The shading normal, as `n / 2 + 1 / 2`.
    Normal,
    /// The distance from the camera.
    Depth,
    /// The cost of tracing each camera ray, with a legend.
    Heat,
}

/// How radiance above the range of an 8-bit picture is brought into it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ToneMap {
    /// Leaves colours up to 0.8 alone, and rolls brighter ones off towards white.
    #[default]
    Neutral,
    /// An S-curve with more contrast.
    Filmic,
    /// `x / (1 + x)`.
    Reinhard,
    /// Clips at 1.
    None,
}

/// A layer recorded beside the colour (an arbitrary output variable).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Aov {
    /// The distance from the camera through the pixel's centre; infinite for a miss.
    Depth,
    /// The shading normal in scene coordinates, averaged over the pixel.
    Normal,
    /// The surface colour, averaged over the pixel.
    Albedo,
    /// The object and primitive at the pixel's centre; `u32::MAX` for a miss.
    Ids,
}

/// A name that is not one of the choices.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{name}` is not one of {}", choices.join(", "))]
pub struct UnknownName {
    name: String,
    choices: &'static [&'static str],
}

macro_rules! named {
    ($type:ident: $($variant:ident $name:literal),+) => {
        impl $type {
            /// Every choice.
            pub const ALL: &'static [$type] = &[$($type::$variant),+];
            /// The name of every choice.
            pub const NAMES: &'static [&'static str] = &[$($name),+];

            /// Its name in flags and scene files.
            pub fn name(self) -> &'static str {
                match self {
                    $($type::$variant => $name),+
                }
            }
        }

        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.name())
            }
        }

        impl FromStr for $type {
            type Err = UnknownName;

            fn from_str(name: &str) -> Result<$type, UnknownName> {
                let found = Self::ALL.iter().find(|c| c.name().eq_ignore_ascii_case(name.trim()));
                found.copied().ok_or_else(|| UnknownName { name: name.into(), choices: Self::NAMES })
            }
        }
    };
}

named!(Integrator: Whitted "whitted", Path "path", Ao "ao", Normal "normal", Depth "depth", Heat "heat");
named!(ToneMap: Neutral "neutral", Filmic "filmic", Reinhard "reinhard", None "none");
named!(Aov: Depth "depth", Normal "normal", Albedo "albedo", Ids "ids");
named!(Projection: Perspective "perspective", Orthographic "orthographic");
named!(Generator: Knot "knot", Sphere "sphere", Terrain "terrain");
