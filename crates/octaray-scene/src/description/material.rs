//! Materials and textures as the user gives them.

use std::path::PathBuf;

use glam::{Vec2, Vec3};

/// How a surface scatters or emits light. Reflectances lie between 0 and 1.
#[derive(Clone, Debug, PartialEq)]
pub enum Material {
    /// Lambertian.
    Diffuse {
        /// The reflectance.
        color: Texture,
    },
    /// A perfect mirror.
    Mirror {
        /// The reflectance, the same at every angle.
        color: Texture,
    },
    /// A smooth solid that reflects and refracts. Its normals point outwards.
    Glass {
        /// The index of refraction.
        ior: f32,
        /// The share of light left after passing in and out again.
        color: Texture,
    },
    /// Emits on the side of the normal and reflects nothing.
    Emissive {
        /// The emitted radiance.
        radiance: Texture,
    },
    /// The metallic-roughness model of glTF.
    Pbr {
        /// The base colour.
        color: Texture,
        /// 0 for a dielectric, 1 for a metal.
        metallic: f32,
        /// From 0 for polished to 1 for matt.
        roughness: f32,
    },
}

impl Material {
    /// Its colour or radiance.
    pub fn texture(&self) -> &Texture {
        let (Material::Diffuse { color: texture }
        | Material::Mirror { color: texture }
        | Material::Glass { color: texture, .. }
        | Material::Pbr { color: texture, .. }
        | Material::Emissive { radiance: texture }) = self;
        texture
    }
}

/// A colour that may vary over a surface.
#[derive(Clone, Debug, PartialEq)]
pub enum Texture {
    /// The same everywhere.
    Constant(Vec3),
    /// Squares that alternate over the surface coordinates.
    Checker {
        /// The two colours.
        colors: [Vec3; 2],
        /// Squares for each unit of the coordinates. On a plane the unit is the scene's; quads,
        /// disks, spheres and the faces of boxes span one unit.
        scale: Vec2,
    },
    /// A repeating image. Its alpha, if it has any, cuts holes.
    Image {
        /// A PNG, JPEG, HDR or EXR file.
        file: PathBuf,
        /// Repeats for each unit of the coordinates.
        scale: Vec2,
    },
}

impl From<[f32; 3]> for Texture {
    fn from(color: [f32; 3]) -> Texture {
        Texture::Constant(color.into())
    }
}

/// The linear colour that `white`, `black` or the sRGB of `#rrggbb` stands for, in any letter case.
pub fn named_color(text: &str) -> Option<Vec3> {
    let digits = match text.trim().to_lowercase().as_str() {
        "white" => 0xff_ffff,
        "black" => 0,
        other => {
            let digits = other.strip_prefix('#').filter(|d| d.len() == 6 && !d.starts_with('+'))?;
            u32::from_str_radix(digits, 16).ok()?
        }
    };
    let [_, bytes @ ..] = digits.to_be_bytes();
    Some(bytes.map(|byte| octaray_io::srgb_to_linear(f64::from(byte) / 255.0)).into())
}
