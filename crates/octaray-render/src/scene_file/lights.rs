//! The `[[lights]]` tables and the background.

use super::error::Checked;
use super::materials::radiance;
use super::value::{Kind, Value};
use crate::description::{Light, Sky};

const KINDS: [Kind; 3] = [
    ("point", &["position", "intensity"]),
    ("spot", &["position", "direction", "intensity", "inner", "outer"]),
    ("directional", &["direction", "irradiance", "angle"]),
];

pub(super) fn light(value: Value) -> Checked<Light> {
    let (kind, table) = value.typed(&KINDS, &[])?;
    let position = || table.required("position", Value::vector);
    let direction = || table.required("direction", |v| Ok(v.direction()?.normalize().as_vec3()));
    let intensity = || table.required("intensity", radiance);
    Ok(match kind {
        "point" => Light::Point { position: position()?, intensity: intensity()? },
        "spot" => {
            let outer = table.optional("outer", |outer| {
                outer.number_where("degrees above 0 and up to 180", |n| 0.0 < n && n <= 180.0)
            })?;
            let outer = outer.unwrap_or(45.0);
            let inner = table.optional("inner", |v| v.between(0.0, outer))?.unwrap_or(0.75 * outer);
            Light::Spot {
                position: position()?,
                direction: direction()?,
                intensity: intensity()?,
                inner: inner as f32,
                outer: outer as f32,
            }
        }
        _ => {
            let angle = table.optional("angle", |angle| {
                angle.number_where("degrees from 0 and below 180", |n| (0.0..180.0).contains(&n))
            })?;
            Light::Directional {
                direction: direction()?,
                irradiance: table.required("irradiance", radiance)?,
                angle: angle.unwrap_or(0.0) as f32,
            }
        }
    })
}

pub(super) fn sky(value: Value) -> Checked<Sky> {
    if value.text().is_ok_and(|text| !text.starts_with('#')) {
        return Ok(Sky::Map { file: value.file()?, strength: 1.0, rotation: 0.0 });
    }
    if !value.is_table() {
        return radiance(value).map(Sky::Constant);
    }
    let table = value.table(&["file", "strength", "rotation"])?;
    Ok(Sky::Map {
        file: table.required("file", Value::file)?,
        strength: table.optional("strength", Value::not_negative)?.unwrap_or(1.0) as f32,
        rotation: table.optional("rotation", Value::number)?.unwrap_or(0.0) as f32,
    })
}
