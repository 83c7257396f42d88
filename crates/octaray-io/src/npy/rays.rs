//! Reading rays.

use std::path::Path;

use glam::DVec3;
use rayon::prelude::*;

use super::header::{self, Header};
use crate::error::{Parsed, invalid, quote};
use crate::scalar::Scalar;
use crate::{Error, ErrorKind, Place, gzip, input};

/// Rays from a NumPy file.
#[derive(Clone, Debug, PartialEq)]
pub struct RayArray {
    /// The array's shape without its last axis.
    pub shape: Vec<u64>,
    /// Origin, direction, `tmin` and `tmax` of each ray, in C order.
    pub rays: Vec<[f32; 8]>,
}

/// Reads rays from a `.npy` file of shape `(..., 6)` or `(..., 8)`.
///
/// `origin` is subtracted from their origins before they are narrowed to f32: give
/// [`Model::origin`](crate::Model::origin).
pub fn read_rays(path: impl AsRef<Path>, origin: DVec3) -> Result<RayArray, Error> {
    let path = path.as_ref();
    let bytes = input::read(path)?;
    let bytes = if gzip::is_gzip(&bytes) { gzip::inflate(&bytes, |_| {}) } else { Ok(bytes) };
    bytes.and_then(|bytes| parse(&bytes, origin)).map_err(|fault| fault.in_file(path))
}

fn parse(bytes: &[u8], origin: DVec3) -> Parsed<RayArray> {
    let (header, data) = Header::parse(bytes)?;
    let scalar = match header.descr.trim_start_matches(['<', '>', '=', '|']) {
        "f4" => Scalar::F32,
        "f8" => Scalar::F64,
        other => {
            let found =
                if other.is_empty() { "a structured type".into() } else { quote(&header.descr) };
            return Err(invalid(format!(
                "rays must be float32 or float64, not {found}; convert them with `.astype(\"float32\")`"
            )));
        }
    };
    let shown = header::tuple(&header.shape);
    let Some((&width @ (6 | 8), shape)) = header.shape.split_last() else {
        return Err(invalid(format!(
            "rays must have shape (..., 6) for origin and direction, or (..., 8) with tmin and tmax, not {shown}"
        )));
    };
    let (width, size) = (width as usize, scalar.size());
    let room = (data.len() / (width * size)) as u64;
    let Some(count) = header::count(shape).filter(|&count| count <= room) else {
        let text = format!("it holds {room} rays, too few for its shape {shown}");
        return Err(ErrorKind::Truncated(text).at(Place::Offset(bytes.len() as u64)));
    };

    let big_endian = header.descr.starts_with('>');
    let ray = |index: usize| {
        let (first, stride) = match header.fortran_order {
            true => (fortran_index(index, shape), count as usize),
            false => (index * width, 1),
        };
        let mut ray = [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, f32::INFINITY];
        for (column, slot) in ray[..width].iter_mut().enumerate() {
            let value = scalar
                .read(&data[(first + column * stride) * size..], big_endian)
                .unwrap_or_default();
            *slot = if column < 3 { value - origin[column] } else { value } as f32;
        }
        ray
    };
    let rays = (0..count as usize).into_par_iter().with_min_len(1 << 12).map(ray).collect();
    Ok(RayArray { shape: shape.to_vec(), rays })
}

/// Where the element at `index` in C order lies in Fortran order.
fn fortran_index(mut index: usize, shape: &[u64]) -> usize {
    shape.iter().rev().fold(0, |place, &axis| {
        let coordinate = index % axis as usize;
        index /= axis as usize;
        place * axis as usize + coordinate
    })
}
