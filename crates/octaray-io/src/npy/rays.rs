//! Reading rays.

use std::fmt;
use std::path::Path;

use rayon::prelude::*;

use super::header::{self, Header};
use crate::error::{Parsed, invalid, quote};
use crate::scalar::Scalar;
use crate::{Error, ErrorKind, Place, gzip, input};

/// Rays in the precision in which they were given.
#[derive(Clone)]
pub struct RayArray {
    shape: Vec<u64>,
    count: usize,
    /// The numbers of one ray: 6 or 8.
    width: usize,
    scalar: Scalar,
    big_endian: bool,
    fortran_order: bool,
    bytes: Vec<u8>,
    /// Where the numbers start in the bytes.
    start: usize,
}

impl RayArray {
    /// A list of rays, each as origin, direction, `tmin` and `tmax`.
    pub fn new(rays: &[[f64; 8]]) -> RayArray {
        RayArray {
            shape: vec![rays.len() as u64],
            count: rays.len(),
            width: 8,
            scalar: Scalar::F64,
            big_endian: cfg!(target_endian = "big"),
            fortran_order: false,
            bytes: bytemuck::cast_slice(rays).to_vec(),
            start: 0,
        }
    }

    /// The array's shape without its last axis.
    pub fn shape(&self) -> &[u64] {
        &self.shape
    }

    /// Whether the numbers were float32.
    pub fn is_f32(&self) -> bool {
        self.scalar == Scalar::F32
    }

    /// Origin, direction, `tmin` and `tmax` of each ray, in C order.
    pub fn rays(&self) -> impl IndexedParallelIterator<Item = [f64; 8]> {
        (0..self.count).into_par_iter().with_min_len(1 << 12).map(|index| {
            let (first, stride) = match self.fortran_order {
                true => (fortran_index(index, &self.shape), self.count),
                false => (index * self.width, 1),
            };
            let mut ray = [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, f64::INFINITY];
            for (column, slot) in ray[..self.width].iter_mut().enumerate() {
                let place = self.start + (first + column * stride) * self.scalar.size();
                *slot = self.scalar.read(&self.bytes[place..], self.big_endian).unwrap_or_default();
            }
            ray
        })
    }
}

impl fmt::Debug for RayArray {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("RayArray").field("shape", &self.shape).finish_non_exhaustive()
    }
}

/// Reads rays from a `.npy` file of shape `(..., 6)` or `(..., 8)`.
pub fn read_rays(path: impl AsRef<Path>) -> Result<RayArray, Error> {
    let path = path.as_ref();
    let bytes = input::read(path)?;
    let bytes = if gzip::is_gzip(&bytes) { gzip::inflate(&bytes, |_| {}) } else { Ok(bytes) };
    bytes.and_then(parse).map_err(|fault| fault.in_file(path))
}

fn parse(bytes: Vec<u8>) -> Parsed<RayArray> {
    let (header, data) = Header::parse(&bytes)?;
    let scalar = match header.descr.trim_start_matches(['<', '>', '=', '|']) {
        "f4" => Scalar::F32,
        "f8" => Scalar::F64,
        other => {
            let found =
                if other.is_empty() { "a structured type".into() } else { quote(&header.descr) };
            return Err(invalid(format!(
                "rays must be float32 or float64, not {found}; convert them with `.astype(\"float64\")`"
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

    Ok(RayArray {
        shape: shape.to_vec(),
        count: count as usize,
        width,
        scalar,
        big_endian: header.descr.starts_with('>'),
        fortran_order: header.fortran_order,
        start: bytes.len() - data.len(),
        bytes,
    })
}

/// Where the element at `index` in C order lies in Fortran order.
fn fortran_index(mut index: usize, shape: &[u64]) -> usize {
    shape.iter().rev().fold(0, |place, &axis| {
        let coordinate = index % axis as usize;
        index /= axis as usize;
        place * axis as usize + coordinate
    })
}
