//! The `[materials.NAME]` tables, with their colours and textures.

use glam::{Vec2, Vec3};

use super::error::Checked;
use super::table::Table;
use super::value::Value;
use crate::description::{Material, Texture, named_color};

pub(super) fn material(table: &Table) -> Checked<Material> {
    let color = |grey| table.or("color", Texture::Constant(Vec3::splat(grey)), texture);
    Ok(match table.kind(&["diffuse", "mirror", "glass", "emissive", "pbr"])? {
        "diffuse" => Material::Diffuse { color: color(0.5)? },
        "mirror" => Material::Mirror { color: color(0.9)? },
        "glass" => {
            Material::Glass { ior: table.or("ior", 1.5, Value::single)?, color: color(1.0)? }
        }
        "emissive" => Material::Emissive { radiance: table.required("radiance", texture)? },
        _ => Material::Pbr {
            color: color(0.5)?,
            metallic: table.or("metallic", 0.0, Value::single)?,
            roughness: table.or("roughness", 0.5, Value::single)?,
        },
    })
}

fn texture(value: Value) -> Checked<Texture> {
    if !value.is_table() {
        return color(value).map(Texture::Constant);
    }
    value.table(|table| {
        let kind = table.kind(&["checker", "image"])?;
        let scale = Vec2::from(
            table.or("scale", [1.0; 2], |v| v.each("one number or two", Value::single))?,
        );
        Ok(match kind {
            "checker" => Texture::Checker {
                colors: table.required("colors", |v| v.array("two colours", color))?,
                scale,
            },
            _ => Texture::Image { file: table.required("file", Value::file)?, scale },
        })
    })
}

pub(super) fn color(value: Value) -> Checked<Vec3> {
    let wanted = "a colour, as in [0.8, 0.5, 0.1], 0.5, \"white\" or \"#ff8000\",";
    match value.text().ok().and_then(named_color) {
        Some(color) => Ok(color),
        None => value.each(wanted, Value::single).map(Vec3::from),
    }
}
