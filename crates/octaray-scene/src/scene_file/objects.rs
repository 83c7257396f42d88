//! The `[[objects]]` tables.

use std::collections::HashMap;

use super::error::{Checked, Fault};
use super::table::Table;
use super::transforms::{self, MAX_COPIES};
use super::value::Value;
use crate::description::{Generator, Object, Shape};

const KINDS: [&str; 9] =
    ["mesh", "generated", "sphere", "spheres", "plane", "quad", "disk", "box", "implicit"];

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
    let mut copies_left = MAX_COPIES;
    list.tables(|table| {
        let shape = shape(table)?;
        let smooth = match shape {
            Shape::File(_) | Shape::Generated { .. } => table.optional("smooth", Value::single)?,
            _ => None,
        };
        let variant = match shape {
            Shape::File(_) => table.optional("variant", Value::text)?.map(String::from),
            _ => None,
        };
        let materials = table.or("material", Vec::new(), |v| v.one_or_more(material))?;
        let copies = transforms::copies(table, copies_left)?;
        copies_left -= copies.len();
        Ok(Object { shape, copies, materials, smooth, variant })
    })
}

fn shape(table: &Table) -> Checked<Shape> {
    let vector = |key| table.required(key, Value::vector);
    let radius = || table.required("radius", Value::number);
    Ok(match table.kind(&KINDS)? {
        "mesh" => Shape::File(table.required("file", Value::file)?),
        "generated" => Shape::Generated {
            generator: table
                .required("generator", |v| v.choice(Generator::ALL, Generator::name))?,
            triangles: table.or("triangles", 100_000, Value::count)?,
        },
        "sphere" => Shape::Sphere { center: vector("center")?, radius: radius()? },
        "spheres" => {
            let row = |v: Value| v.array("rows of four numbers, [x, y, z, radius],", Value::number);
            Shape::Spheres(table.required("spheres", |v| v.list(row))?.into())
        }
        "plane" => Shape::Plane { point: vector("point")?, normal: vector("normal")? },
        "quad" => Shape::Quad { corner: vector("corner")?, u: vector("u")?, v: vector("v")? },
        "disk" => {
            Shape::Disk { center: vector("center")?, normal: vector("normal")?, radius: radius()? }
        }
        "box" => Shape::Box { min: vector("min")?, max: vector("max")? },
        _ => Shape::Implicit {
            f: table.required("f", Value::text)?.into(),
            min: vector("min")?,
            max: vector("max")?,
        },
    })
}
