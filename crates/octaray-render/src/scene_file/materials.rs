//! The `[materials.NAME]` tables, with their colours and textures.

use glam::{DVec2, DVec3, Vec2, Vec3};

use super::error::Checked;
use super::value::{Kind, Table, Value};
use crate::description::{Material, Texture};

const KINDS: [Kind; 5] = [
    ("diffuse", &["color"]),
    ("mirror", &["color"]),
    ("glass", &["ior", "color"]),
    ("emissive", &["radiance"]),
    ("pbr", &["color", "metallic", "roughness"]),
];
const TEXTURES: [Kind; 2] = [("checker", &["colors"]), ("image", &["file"])];

pub(super) fn material(value: Value) -> Checked<Material> {
    let (kind, table) = value.typed(&KINDS, &[])?;
    let color = |grey| {
        let given = table.optional("color", |color| texture(color, reflectance))?;
        Ok(given.unwrap_or(Texture::Constant(Vec3::splat(grey))))
    };
    let share =
        |key, default| Ok(table.optional(key, |v| v.between(0.0, 1.0))?.unwrap_or(default) as f32);
    Ok(match kind {
        "diffuse" => Material::Diffuse { color: color(0.5)? },
        "mirror" => Material::Mirror { color: color(0.9)? },
        "glass" => {
            let ior = table.optional("ior", Value::positive)?.unwrap_or(1.5) as f32;
            Material::Glass { ior, color: color(1.0)? }
        }
        "emissive" => {
            Material::Emissive { radiance: table.required("radiance", |v| texture(v, radiance))? }
        }
        _ => Material::Pbr {
            color: color(0.5)?,
            metallic: share("metallic", 0.0)?,
            roughness: share("roughness", 0.5)?,
        },
    })
}

fn texture(value: Value, color: fn(Value) -> Checked<Vec3>) -> Checked<Texture> {
    if !value.is_table() {
        return color(value).map(Texture::Constant);
    }
    let (kind, table) = value.typed(&TEXTURES, &["scale"])?;
    Ok(match kind {
        "checker" => Texture::Checker {
            colors: table.required("colors", |colors| colors.array("two colours", color))?,
            scale: scale(table)?,
        },
        _ => Texture::Image { file: table.required("file", Value::file)?, scale: scale(table)? },
    })
}

fn scale(table: Table) -> Checked<Vec2> {
    let scale = table.optional("scale", |scale| scale.each("one number or two", Value::number))?;
    Ok(scale.map_or(Vec2::ONE, |scale| DVec2::from_array(scale).as_vec2()))
}

fn reflectance(value: Value) -> Checked<Vec3> {
    color(value, |channel| {
        channel.between(0.0, 1.0).map_err(|fault| {
            fault.help("colours are linear; write an 8-bit sRGB colour as in \"#ff8000\"")
        })
    })
}

pub(super) fn radiance(value: Value) -> Checked<Vec3> {
    color(value, |channel| channel.not_negative())
}

fn color(value: Value, channel: fn(Value) -> Checked<f64>) -> Checked<Vec3> {
    let channels = match value.text().ok().and_then(srgb) {
        Some(channels) => channels,
        None => value.each("a colour, as in [0.8, 0.5, 0.1], 0.5 or \"#ff8000\",", channel)?,
    };
    Ok(DVec3::from_array(channels).as_vec3())
}

/// The linear channels of `#rrggbb`, by IEC 61966-2-1.
fn srgb(text: &str) -> Option<[f64; 3]> {
    let digits = text.strip_prefix('#').filter(|d| d.len() == 6 && !d.starts_with('+'))?;
    let [_, bytes @ ..] = u32::from_str_radix(digits, 16).ok()?.to_be_bytes();
    Some(bytes.map(|byte| match f64::from(byte) / 255.0 {
        dark @ ..=0.04045 => dark / 12.92,
        bright => libm::pow((bright + 0.055) / 1.055, 2.4),
    }))
}
