//! Hashes of data, which tell whether two processes are working on the same picture.
//!
//! Every field is named here, so one that is added and forgotten does not compile.

use glam::{Affine2, DAffine3, DVec3, Vec2, Vec3};
use octaray_io as io;
use xxhash_rust::xxh3::Xxh3;

use crate::contents::{Appearance, Contents, Form, Instance};
use crate::description::{
    Aov, Camera, Integrator, Light, Material, Projection, SectionPlane, Settings, Sky, Texture,
    ToneMap,
};

/// Data with a hash of its values. File names and where the data lies in memory play no part.
pub trait Digest {
    /// Adds the values to a hash.
    fn feed(&self, hasher: &mut Xxh3);

    /// The hash of this alone.
    fn digest(&self) -> u128 {
        let mut hasher = Xxh3::new();
        self.feed(&mut hasher);
        hasher.digest128()
    }
}

/// Feeds the expressions to the hasher, in order.
macro_rules! feed {
    ($hasher:ident: $($value:expr),*) => {{ $($value.feed($hasher);)* }};
}

/// Implements the trait as the digest of an expression of the value.
macro_rules! by {
    ($($type:ty),+ => |$value:ident| $other:expr) => {$(
        impl Digest for $type {
            fn feed(&self, hasher: &mut Xxh3) {
                let $value = self;
                $other.feed(hasher);
            }
        }
    )+};
}

/// Implements the trait by a pattern for each variant, and the values that it binds.
macro_rules! by_cases {
    ($type:ty { $($pattern:pat => $($value:expr),*;)+ }) => {
        impl Digest for $type {
            fn feed(&self, hasher: &mut Xxh3) {
                match self {
                    $($pattern => feed!(hasher: $($value),*),)+
                }
            }
        }
    };
}

/// Implements the trait for a struct, by all its fields.
macro_rules! by_fields {
    ($type:path: $($field:ident),+) => {
        by_cases!($type { Self { $($field),+ } => $($field),+; });
    };
}

/// A long list of plain numbers, hashed as one run of bytes.
struct Bulk<'a, T>(&'a [T]);

impl<T: bytemuck::Pod> Digest for Bulk<'_, T> {
    fn feed(&self, hasher: &mut Xxh3) {
        self.0.len().feed(hasher);
        hasher.update(bytemuck::cast_slice(self.0));
    }
}

impl Digest for u64 {
    fn feed(&self, hasher: &mut Xxh3) {
        hasher.update(&self.to_le_bytes());
    }
}

impl<T: Digest> Digest for [T] {
    fn feed(&self, hasher: &mut Xxh3) {
        self.len().feed(hasher);
        self.iter().for_each(|item| item.feed(hasher));
    }
}

impl<T: Digest> Digest for Option<T> {
    fn feed(&self, hasher: &mut Xxh3) {
        self.as_slice().feed(hasher);
    }
}

impl<A: Digest, B: Digest> Digest for (A, B) {
    fn feed(&self, hasher: &mut Xxh3) {
        feed!(hasher: self.0, self.1);
    }
}

impl<T: Digest + ?Sized> Digest for &T {
    fn feed(&self, hasher: &mut Xxh3) {
        T::feed(self, hasher);
    }
}

impl<T: bytemuck::Pod> Digest for io::Attribute<T> {
    fn feed(&self, hasher: &mut Xxh3) {
        let io::Attribute { values, indexing } = self;
        feed!(hasher: Bulk(values), indexing);
    }
}

by!(bool, u32, usize, io::Wrap => |value| (*value as u64));
by!(u128 => |value| (*value as u64, (*value >> 64) as u64));
by!(f32, f64 => |value| value.to_bits());
by!(str, String => |value| Bulk(value.as_bytes()));
by!(Vec2, Vec3, DVec3 => |value| value.to_array());
by!(Affine2, DAffine3 => |value| Bulk(&value.to_cols_array()));
by!(Aov, Integrator, Projection, ToneMap => |value| value.name());

by_fields!(
    Camera: eye, target, up, fov, projection, height, aperture, focus, azimuth, elevation, zoom, name,
    section
);
by_fields!(SectionPlane: point, normal);
by_fields!(
    Settings: size, spp, seed, integrator, max_depth, ao_distance, exposure, tone_map, transparent,
    backdrop, ground, aovs, frames
);
by_cases!(Sky {
    Self::Constant(radiance) => "constant", radiance;
    Self::Map { file: _, strength, rotation } => "map", strength, rotation;
});
by_cases!(Light {
    Self::Point { position, intensity, range } => "point", position, intensity, range;
    Self::Spot { position, direction, intensity, range, inner, outer } =>
        "spot", position, direction, intensity, range, inner, outer;
    Self::Directional { direction, irradiance, angle } => "directional", direction, irradiance, angle;
});
by_cases!(Material {
    Self::Diffuse { color } => "diffuse", color;
    Self::Mirror { color } => "mirror", color;
    Self::Glass { ior, color } => "glass", ior, color;
    Self::Emissive { radiance } => "emissive", radiance;
    Self::Pbr { color, metallic, roughness } => "pbr", color, metallic, roughness;
});
by_cases!(Texture {
    Self::Constant(color) => "constant", color;
    Self::Checker { colors, scale } => "checker", colors, scale;
    Self::Image { file: _, scale } => "image", scale;
});
by_cases!(Form {
    Self::Mesh(mesh) => "mesh", mesh;
    Self::Sphere(sphere) => "sphere", sphere;
    Self::Spheres(spheres) => "spheres", Bulk(spheres);
    Self::Plane { point, normal } => "plane", point, normal;
    Self::Quad { corner, u, v } => "quad", corner, u, v;
    Self::Disk { center, normal, radius } => "disk", center, normal, radius;
    Self::Box { min, max } => "box", min, max;
    Self::Implicit { f, anchor, min, max } => "implicit", f, anchor, min, max;
});
by_cases!(Instance {
    Self { prototype, transform, growth, material, smooth, object: _, number } =>
        prototype, transform, growth, material, smooth, number;
});
by_cases!(Appearance {
    Self { materials, images, image_files: _, sky, cameras, lights } => materials, images, sky, cameras, lights;
});

by_cases!(io::Mesh {
    Self { positions, wide_positions, triangles, normals, tangents, texcoords, colors, materials } =>
        Bulk(positions), Bulk(wide_positions), Bulk(triangles), normals, tangents, texcoords, colors,
        Bulk(materials);
});
by_cases!(io::Indexing {
    Self::PerVertex => "vertex";
    Self::PerTriangle => "triangle";
    Self::PerCorner(indices) => "corner", Bulk(indices);
});
by_fields!(
    io::Material: name, base_color, alpha, base_color_texture, metallic, roughness,
    metallic_roughness_texture, specular, specular_texture, specular_color, specular_color_texture,
    glossiness_texture, emission, emission_texture, normal_texture, normal_scale, transmission,
    transmission_texture, absorption, ior, solid, alpha_mode, double_sided, unlit, clear_coat, sheen,
    anisotropy, iridescence
);
by_fields!(io::ClearCoat: strength, texture, roughness, roughness_texture, normal_texture, normal_scale);
by_fields!(io::Sheen: color, color_texture, roughness, roughness_texture);
by_fields!(io::Anisotropy: strength, rotation, texture);
by_fields!(io::Iridescence: strength, texture, ior, thickness, thickness_texture);
by_cases!(io::AlphaMode {
    Self::Opaque => "opaque";
    Self::Mask(cutoff) => "mask", cutoff;
    Self::Blend => "blend";
});
by_fields!(io::Texture: image, set, transform, wrap, nearest);
by_fields!(io::Image: width, height, pixels);
by_cases!(io::Pixels {
    Self::Bytes(pixels) => "bytes", Bulk(pixels);
    Self::Floats(pixels) => "floats", Bulk(pixels);
});
by_fields!(io::Camera: name, eye, forward, up, projection, near);
by_cases!(io::Projection {
    Self::Perspective { fov, aspect } => "perspective", fov, aspect;
    Self::Orthographic { width, height } => "orthographic", width, height;
});

/// All of a scene but its camera and its settings.
impl Digest for Contents<'_> {
    fn feed(&self, hasher: &mut Xxh3) {
        let Contents { prototypes, layout, appearance } = self;
        let crate::Description { camera: _, settings: _, objects: _, sky, lights, materials, bare } =
            layout.description;
        let format = layout.report.format.map(|format| format.to_string());
        feed!(hasher: sky, lights, materials, bare, format, appearance, layout.origin);
        for material in materials {
            if let Texture::Image { file, .. } = material.texture() {
                appearance.image_files.get(file).feed(hasher);
            }
        }
        feed!(hasher: prototypes.len(), layout.instances().len());
        prototypes.iter().for_each(|each| feed!(hasher: each.form, Bulk(&each.unrounded)));
        layout.instances().for_each(|instance| instance.feed(hasher));
    }
}
