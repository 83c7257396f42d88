//! Size, sampling and look of a picture.

use glam::Vec3;
use serde::{Deserialize, Serialize};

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
    /// Bounces after the first hit, apart from those through glass. At most [`Settings::MAX_DEPTH`].
    pub max_depth: u32,
    /// How far the `ao` integrator looks, in scene units. By default it suits the view.
    pub ao_distance: Option<f32>,
    /// Brightens 8-bit pictures by this many stops.
    pub exposure: f32,
    /// How 8-bit pictures show highlights.
    pub tone_map: ToneMap,
    /// Leaves the background transparent. The ground's shadow stays, in the alpha channel.
    pub transparent: bool,
    /// The linear colour to show behind the scene. It gives no light, and no exposure or tone map
    /// changes it. It excludes `transparent`.
    pub backdrop: Option<Vec3>,
    /// Whether a ground takes the shadow: in the studio, on a backdrop, and under a bare model's
    /// environment.
    pub ground: bool,
    /// Layers to record beside the colour.
    pub aovs: Vec<Aov>,
    /// Frames of one full turn around the target. A still has 1.
    pub frames: u32,
}

impl Settings {
    /// The longest side of a picture.
    pub const MAX_SIDE: u32 = 32_768;
    /// The most pixels in a picture, whose colours then take 4 GiB.
    pub const MAX_PIXELS: u64 = 1 << 28;
    /// The most frames in a turntable.
    pub const MAX_FRAMES: u32 = 100_000;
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
            backdrop: None,
            ground: true,
            aovs: Vec::new(),
            frames: 1,
        }
    }
}

octaray::named_choices! {
    /// What a picture shows.
    #[derive(Default, Serialize, Deserialize)]
    #[serde(rename_all = "lowercase")]
    Integrator {
        /// Direct light and sky light, with recursive reflection and refraction.
        #[default]
        Whitted "whitted",
        /// Global illumination.
        Path "path",
        /// Ambient occlusion.
        Ao "ao",
        /// The shading normal, as `n / 2 + 1 / 2`.
        Normal "normal",
        /// The distance from the camera through the pixel's centre.
        Depth "depth",
        /// The cost of tracing each camera ray, with a legend.
        Heat "heat",
    }
}

octaray::named_choices! {
    /// How radiance above the range of an 8-bit picture is brought into it.
    #[derive(Default, Serialize, Deserialize)]
    #[serde(rename_all = "lowercase")]
    ToneMap {
        /// Leaves colours up to 0.8 alone, and rolls brighter ones off towards white.
        #[default]
        Neutral "neutral",
        /// An S-curve with more contrast.
        Filmic "filmic",
        /// `x / (1 + x)`.
        Reinhard "reinhard",
        /// Clips at 1.
        None "none",
    }
}

octaray::named_choices! {
    /// A layer recorded beside the colour (an arbitrary output variable).
    #[derive(PartialOrd, Ord, Serialize, Deserialize)]
    #[serde(rename_all = "lowercase")]
    Aov {
        /// The distance from the camera through the pixel's centre; infinite for a miss.
        Depth "depth",
        /// The shading normal in scene coordinates, averaged over the pixel.
        Normal "normal",
        /// The surface colour, averaged over the pixel.
        Albedo "albedo",
        /// The object and primitive at the pixel's centre; `u32::MAX` for a miss.
        Ids "ids",
    }
}
