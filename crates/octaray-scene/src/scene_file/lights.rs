//! The `[[lights]]` tables and the background.

use super::error::Checked;
use super::materials::color;
use super::table::Table;
use super::value::Value;
use crate::description::{Light, Sky};

pub(super) fn light(table: &Table) -> Checked<Light> {
    let position = || table.required("position", Value::vector);
    let direction =
        || table.required("direction", |v| Ok(v.vector()?.normalize_or_zero().as_vec3()));
    let intensity = || table.required("intensity", color);
    Ok(match table.kind(&["point", "spot", "directional"])? {
        "point" => Light::Point { position: position()?, intensity: intensity()?, range: None },
        "spot" => {
            let outer = table.or("outer", 45.0, Value::number)?;
            Light::Spot {
                position: position()?,
                direction: direction()?,
                intensity: intensity()?,
                range: None,
                inner: table.or("inner", 0.75 * outer, Value::number)? as f32,
                outer: outer as f32,
            }
        }
        _ => Light::Directional {
            direction: direction()?,
            irradiance: table.required("irradiance", color)?,
            angle: table.or("angle", 0.0, Value::single)?,
        },
    })
}

pub(super) fn sky(value: Value) -> Checked<Sky> {
    if value.text().is_ok_and(|text| !text.starts_with('#')) {
        return Ok(Sky::Map { file: value.file()?, strength: 1.0, rotation: 0.0 });
    }
    if !value.is_table() {
        return color(value).map(Sky::Constant);
    }
    value.table(|table| {
        Ok(Sky::Map {
            file: table.required("file", Value::file)?,
            strength: table.or("strength", 1.0, Value::single)?,
            rotation: table.or("rotation", 0.0, Value::single)?,
        })
    })
}
