//! Where an object stands, and where its copies do.

use glam::{DAffine3, DMat3, DMat4, DVec3};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::error::Checked;
use super::objects::MAX_OBJECTS;
use super::value::{Table, Value};

const STEPS: [&str; 4] = ["scale", "rotate", "translate", "matrix"];

/// The transform of each copy of an object, of which there may be up to `room`.
pub(super) fn copies(object: Table, room: usize) -> Checked<Vec<DAffine3>> {
    let base = object.optional("transform", transform)?.unwrap_or(DAffine3::IDENTITY);
    let jitter = object.optional("jitter", Jitter::read)?;
    let instances = object.optional("instances", |list| list.list(instance))?;
    let repeats = object.optional("repeat", |list| list.one_or_more(repeat))?.unwrap_or_default();

    let mut copies = instances.unwrap_or(vec![DAffine3::IDENTITY]);
    if repeats.iter().fold(copies.len(), |total, (count, _)| total.saturating_mul(*count)) > room {
        let message = format!("a scene may have up to {MAX_OBJECTS} objects, copies included");
        return Err(object.fault("repeat", message));
    }
    for (count, step) in repeats {
        let row = copies.len();
        for index in 0..row * (count - 1) {
            copies.push(step * copies[index]);
        }
    }
    for (index, copy) in copies.iter_mut().enumerate() {
        *copy *= jitter.as_ref().map_or(base, |jitter| jitter.of_copy(index) * base);
        if !is_invertible(copy) {
            let message = "this makes an object too large, too small or too flat to trace";
            let key = ["repeat", "instances"].into_iter().find(|key| object.get(key).is_some());
            return Err(object.fault(key.unwrap_or("transform"), message));
        }
    }
    Ok(copies)
}

/// Whether the transform and its inverse both fit in `f32`.
fn is_invertible(transform: &DAffine3) -> bool {
    transform.matrix3.determinant() != 0.0
        && transform.as_affine3a().is_finite()
        && transform.matrix3.inverse().as_mat3().is_finite()
}

/// Steps that apply in the order written.
fn transform(value: Value) -> Checked<DAffine3> {
    let steps = value.one_or_more(|step| {
        let table = step.table(&STEPS)?;
        if STEPS.iter().filter(|key| table.get(key).is_some()).count() > 1 {
            let help = "write `[{ scale = 2 }, { translate = [0, 1, 0] }]`";
            return Err(step
                .fault("each step needs a table of its own, to fix the order")
                .help(help));
        }
        combined(table)
    })?;
    Ok(steps.into_iter().fold(DAffine3::IDENTITY, |before, step| step * before))
}

/// The steps of one table, in the order of [`STEPS`].
fn combined(table: Table) -> Checked<DAffine3> {
    let steps = [
        table.optional("scale", scale)?,
        table.optional("rotate", |v| turn(v).map(|(axis, degrees)| rotation(axis, degrees)))?,
        table.optional("translate", |v| v.vector().map(DAffine3::from_translation))?,
        table.optional("matrix", matrix)?,
    ];
    Ok(steps.into_iter().flatten().fold(DAffine3::IDENTITY, |before, step| step * before))
}

fn scale(value: Value) -> Checked<DAffine3> {
    let factors = DVec3::from_array(value.each("one number or three", Value::number)?);
    if factors.cmpeq(DVec3::ZERO).any() {
        return Err(value.fault("a scale of zero makes the transform singular"));
    }
    Ok(DAffine3::from_scale(factors))
}

/// A unit axis and degrees.
fn turn(value: Value) -> Checked<(DVec3, f64)> {
    let table = value.table(&["axis", "degrees"])?;
    let axis = table.required("axis", Value::direction)?.normalize();
    Ok((axis, table.required("degrees", Value::number)?))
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
    let matrix = DAffine3::from_mat4(DMat4::from_cols_array_2d(&[a, b, c, LAST]).transpose());
    if !is_invertible(&matrix) {
        return Err(value.fault("this matrix is singular"));
    }
    Ok(matrix)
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
fn repeat(value: Value) -> Checked<(usize, DAffine3)> {
    let table = value.table(&[&["count"], &STEPS[..]].concat())?;
    Ok((table.required("count", |v| v.count(1, MAX_OBJECTS))? as usize, combined(table)?))
}

/// How much copies differ at random.
struct Jitter {
    seed: u64,
    scale: [f64; 2],
    turn: (DVec3, f64),
    shift: DVec3,
}

impl Jitter {
    fn read(value: Value) -> Checked<Jitter> {
        let table = value.table(&["seed", "scale", "rotate", "translate"])?;
        let range = |v: Value| v.array("the least and the greatest factor", Value::positive);
        Ok(Jitter {
            seed: table.optional("seed", Value::seed)?.unwrap_or(0),
            scale: table.optional("scale", range)?.unwrap_or([1.0; 2]),
            turn: table.optional("rotate", turn)?.unwrap_or((DVec3::Y, 0.0)),
            shift: table.optional("translate", Value::vector)?.unwrap_or(DVec3::ZERO),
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
