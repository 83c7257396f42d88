//! The `[[objects]]` tables.

use std::collections::HashMap;

use glam::DVec3;
use octaray_kernel::Implicit;
use octaray_math::Aabb;

use super::error::{Checked, Fault};
use super::placement;
use super::value::{Kind, Table, Value};
use crate::description::{Generator, Object, Shape};

/// The most objects in a scene, copies included.
pub(super) const MAX_OBJECTS: u32 = 1 << 22;
/// Each copy of an implicit surface holds its expression, and together they may take this much.
const MAX_EXPRESSION_BYTES: usize = 1 << 30;

const KINDS: [Kind; 9] = [
    ("mesh", &["file", "smooth"]),
    ("generated", &["generator", "triangles", "smooth"]),
    ("sphere", &["center", "radius"]),
    ("spheres", &["spheres"]),
    ("plane", &["point", "normal"]),
    ("quad", &["corner", "u", "v"]),
    ("disk", &["center", "normal", "radius"]),
    ("box", &["min", "max"]),
    ("implicit", &["f", "min", "max"]),
];
const COMMON: [&str; 5] = ["material", "transform", "jitter", "instances", "repeat"];

/// `names` are those of the materials, in order.
pub(super) fn objects(list: Value, names: &[&str]) -> Checked<Vec<Object>> {
    let indices: HashMap<&str, usize> = names.iter().copied().zip(0..).collect();
    let material = |value: Value| {
        let name = value.text()?;
        indices.get(name).copied().ok_or_else(|| match names {
            [] => Fault::unknown(value.span(), "material", name, names)
                .help(format!("define it in a table `[materials.{}]`", name.escape_debug())),
            _ => Fault::unknown(value.span(), "material", name, names),
        })
    };

    let mut objects = Vec::new();
    let mut expression_bytes = 0usize;
    list.tables(|value| {
        let (kind, table) = value.typed(&KINDS, &COMMON)?;
        let shape = shape(kind, table)?;
        let smooth = table.optional("smooth", |v| Ok(v.between(0.0, 180.0)? as f32))?;
        let materials =
            table.optional("material", |v| v.one_or_more(material))?.unwrap_or_default();
        let transforms = placement::copies(table, MAX_OBJECTS as usize - objects.len())?;
        if let Shape::Implicit { f, .. } = &shape {
            expression_bytes =
                expression_bytes.saturating_add(f.len().saturating_mul(transforms.len()));
            if expression_bytes > MAX_EXPRESSION_BYTES {
                return Err(table.fault("f", "the copies of expressions take more than 1 GiB"));
            }
        }
        let mut materials = materials.iter().copied().cycle();
        objects.extend(transforms.into_iter().map(|transform| Object {
            material: materials.next(),
            transform,
            smooth,
            ..Object::new(shape.clone())
        }));
        Ok(())
    })?;
    Ok(objects)
}

fn shape(kind: &str, table: Table) -> Checked<Shape> {
    let point = |key| table.required(key, Value::vector);
    let direction = |key| table.required(key, Value::direction);
    let radius = || table.required("radius", Value::positive);
    Ok(match kind {
        "mesh" => Shape::Mesh { file: table.required("file", Value::file)? },
        "generated" => {
            let triangles =
                table.optional("triangles", |v| v.count(1, Generator::MAX_TRIANGLES))?;
            let generator =
                table.required("generator", |v| v.choice(Generator::ALL, Generator::NAMES))?;
            Shape::Generated { generator, triangles: triangles.unwrap_or(100_000) }
        }
        "sphere" => Shape::Sphere { center: point("center")?, radius: radius()? },
        "spheres" => Shape::Spheres(table.required("spheres", |v| v.list(sphere_row))?.into()),
        "plane" => Shape::Plane { point: point("point")?, normal: direction("normal")? },
        "quad" => {
            let (corner, u, v) = (point("corner")?, direction("u")?, direction("v")?);
            if u.cross(v) == DVec3::ZERO {
                return Err(table.fault("v", "`u` and `v` are parallel, so the quad has no area"));
            }
            Shape::Quad { corner, u, v }
        }
        "disk" => Shape::Disk {
            center: point("center")?,
            normal: direction("normal")?,
            radius: radius()?,
        },
        "box" => {
            let (min, max) = corners(table)?;
            Shape::Box { min, max }
        }
        _ => {
            let f = table.required("f", expression)?;
            let (min, max) = corners(table)?;
            Shape::Implicit { f, min, max }
        }
    })
}

fn sphere_row(value: Value) -> Checked<[f32; 4]> {
    let [x, y, z, radius] = value.array("rows of four numbers, [x, y, z, radius],", Ok)?;
    Ok([x.number()?, y.number()?, z.number()?, radius.positive()?].map(|n| n as f32))
}

fn corners(table: Table) -> Checked<(DVec3, DVec3)> {
    let (min, max) = (table.required("min", Value::vector)?, table.required("max", Value::vector)?);
    if let Some(axis) = (0..3).find(|&axis| max[axis] < min[axis]) {
        let axis = ["x", "y", "z"][axis];
        return Err(table.fault("max", format!("`max` is below `min` along {axis}")));
    }
    if min.cmpeq(max).bitmask().count_ones() > 1 {
        return Err(table.fault("max", "`max` must be above `min` along at least two axes"));
    }
    Ok((min, max))
}

fn expression(value: Value) -> Checked<String> {
    let text = value.text()?;
    match Implicit::new(text, Aabb::EMPTY) {
        Ok(_) => Ok(text.into()),
        Err(error) => Err(value.fault_in_text(error.column, format!("in `f`, {error}"))),
    }
}
