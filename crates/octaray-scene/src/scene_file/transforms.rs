//! Where an object stands, and where its copies do.

use glam::{DAffine3, DMat3, DMat4, DVec3};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::error::Checked;
use super::table::Table;
use super::value::Value;
use crate::require_memory;

/// The most objects in a scene file, copies included.
pub(super) const MAX_COPIES: usize = 1 << 22;

/// The transform of each copy of an object, of which there may be up to `limit`.
pub(super) fn copies(object: &Table, limit: usize) -> Checked<Vec<DAffine3>> {
    let base = object.or("transform", DAffine3::IDENTITY, transform)?;
    let jitter = object.optional("jitter", |v| v.table(Jitter::read))?;
    let mut copies =
        object.or("instances", vec![DAffine3::IDENTITY], |list| list.list(instance))?;
    let repeats = object.or("repeat", Vec::new(), |list| list.one_or_more(|v| v.table(repeat)))?;

    let total = repeats.iter().fold(copies.len(), |total, (count, _)| total.saturating_mul(*count));
    if total > limit {
        let message = format!("a scene may have up to {MAX_COPIES} objects, copies included");
        return Err(object.fault("repeat", message));
    }
    if total > copies.len() {
        require_memory((total * size_of::<DAffine3>()) as u64, "these copies", "use fewer")
            .map_err(|error| object.fault("repeat", error.to_string()))?;
        copies.reserve_exact(total - copies.len());
    }
    for (count, step) in repeats {
        for index in 0..copies.len() * (count - 1) {
            copies.push(step * copies[index]);
        }
    }
    for (index, copy) in copies.iter_mut().enumerate() {
        *copy *= jitter.as_ref().map_or(base, |jitter| jitter.of_copy(index) * base);
    }
    Ok(copies)
}

/// Steps that apply in the order written.
fn transform(value: Value) -> Checked<DAffine3> {
    let steps = value.one_or_more(|step| {
        let transform = step.table(combined)?;
        if step.keys().count() > 1 {
            let help = "write `[{ scale = 2 }, { translate = [0, 1, 0] }]`";
            return Err(step
                .fault("each step needs a table of its own, to fix the order")
                .help(help));
        }
        Ok(transform)
    })?;
    Ok(steps.into_iter().fold(DAffine3::IDENTITY, |before, step| step * before))
}

/// The steps of one table, in this order.
fn combined(table: &Table) -> Checked<DAffine3> {
    let scale = |v: Value| v.each("one number or three", Value::number).map(DVec3::from_array);
    let steps = [
        table.optional("scale", scale)?.map(DAffine3::from_scale),
        table.optional("rotate", turn)?.map(|(axis, degrees)| rotation(axis, degrees)),
        table.optional("translate", Value::vector)?.map(DAffine3::from_translation),
        table.optional("matrix", matrix)?,
    ];
    Ok(steps.into_iter().flatten().fold(DAffine3::IDENTITY, |before, step| step * before))
}

/// A unit axis and degrees.
fn turn(value: Value) -> Checked<(DVec3, f64)> {
    let axis =
        |v: Value| v.vector()?.try_normalize().ok_or_else(|| v.fault("an axis cannot be zero"));
    value.table(|table| {
        Ok((table.required("axis", axis)?, table.required("degrees", Value::number)?))
    })
}

/// Rodrigues' formula. Quarter turns are exact, and all turns are the same on every platform.
fn rotation(axis: DVec3, degrees: f64) -> DAffine3 {
    let (sin, cos) = libm::sincos((degrees % 360.0).to_radians());
    let (sin, cos) = if degrees % 90.0 == 0.0 { (sin.round(), cos.round()) } else { (sin, cos) };
    let [x, y, z] =
        DVec3::AXES.map(|v| cos * v + sin * axis.cross(v) + (1.0 - cos) * axis.dot(v) * axis);
    DAffine3::from_mat3(DMat3::from_cols(x, y, z))
}

fn matrix(value: Value) -> Checked<DAffine3> {
    const LAST: [f64; 4] = [0.0, 0.0, 0.0, 1.0];
    let rows = value.list(|row| row.array("rows of four numbers", Value::number))?;
    let ([a, b, c] | [a, b, c, LAST]) = rows[..] else {
        let help = "write rows, with the translation last in each; a fourth row is [0, 0, 0, 1]";
        return Err(value.fault("this is not an affine matrix of three or four rows").help(help));
    };
    Ok(DAffine3::from_mat4(DMat4::from_cols_array_2d(&[a, b, c, LAST]).transpose()))
}

/// A position or a transform.
fn instance(value: Value) -> Checked<DAffine3> {
    if value.is_table() || value.list(|step| Ok(step.is_table())).is_ok_and(|t| t.contains(&true)) {
        transform(value)
    } else {
        value.vector().map(DAffine3::from_translation)
    }
}

/// A number of copies, and the transform from each to the next.
fn repeat(table: &Table) -> Checked<(usize, DAffine3)> {
    let count = |v: Value| {
        Some(v.count()?).filter(|&n| n > 0).ok_or_else(|| v.expected("a whole number above 0"))
    };
    Ok((table.required("count", count)? as usize, combined(table)?))
}

/// How much copies differ at random.
struct Jitter {
    seed: u64,
    scale: [f64; 2],
    turn: (DVec3, f64),
    shift: DVec3,
}

impl Jitter {
    fn read(table: &Table) -> Checked<Jitter> {
        let factor = |v: Value| {
            Some(v.number()?).filter(|&n| n > 0.0).ok_or_else(|| v.expected("a number above 0"))
        };
        Ok(Jitter {
            seed: table.or("seed", 0, Value::whole)?,
            scale: table
                .or("scale", [1.0; 2], |v| v.array("the least and the greatest factor", factor))?,
            turn: table.or("rotate", (DVec3::Y, 0.0), turn)?,
            shift: table.or("translate", DVec3::ZERO, Value::vector)?,
        })
    }

    fn of_copy(&self, index: usize) -> DAffine3 {
        // A hash with a published definition keeps a scene the same from release to release.
        let [size, angle, x, y, z] = [0, 1, 2, 3, 4].map(|draw| {
            let hash = xxh3_64_with_seed(&(5 * index as u64 + draw).to_le_bytes(), self.seed);
            hash as i64 as f64 / i64::MAX as f64
        });
        let [least, greatest] = self.scale;
        let size = least + (greatest - least) * (0.5 + 0.5 * size);
        DAffine3::from_translation(self.shift * DVec3::new(x, y, z))
            * rotation(self.turn.0, self.turn.1 * angle)
            * DAffine3::from_scale(DVec3::splat(size))
    }
}
