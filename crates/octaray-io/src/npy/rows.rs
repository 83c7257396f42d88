//! Reading rays and points.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::header::{self, Header};
use crate::error::{Parsed, invalid, quote};
use crate::scalar::Scalar;
use crate::source::Source;
use crate::{Error, ErrorKind, Place, gzip};

/// NumPy itself refuses a header of a hundredth of this.
const LONGEST_HEADER: usize = 1 << 20;

/// Rays, each as origin, direction, `tmin` and `tmax`.
pub type RayArray = Rows<8>;

/// Points.
pub type PointArray = Rows<3>;

/// Rows of `N` numbers in the precision in which they were given. Those of a file are read as they are
/// asked for.
#[derive(Clone)]
pub struct Rows<const N: usize> {
    shape: Vec<u64>,
    count: usize,
    /// The numbers that the source has for each. A ray may lack its last two.
    width: usize,
    scalar: Scalar,
    big_endian: bool,
    fortran_order: bool,
    path: PathBuf,
    source: Source<'static>,
    /// Where the numbers start in the source.
    start: usize,
}

impl<const N: usize> Rows<N> {
    /// The most rows in a batch.
    pub const BATCH: usize = 1 << 18;

    /// A list of rows.
    pub fn new(rows: &[[f64; N]]) -> Self {
        Rows {
            shape: vec![rows.len() as u64],
            count: rows.len(),
            width: N,
            scalar: Scalar::F64,
            big_endian: cfg!(target_endian = "big"),
            fortran_order: false,
            path: PathBuf::new(),
            source: Source::Bytes(bytemuck::cast_slice(rows.as_flattened()).to_vec().into()),
            start: 0,
        }
    }

    /// The array's shape without its last axis.
    pub fn shape(&self) -> &[u64] {
        &self.shape
    }

    /// Whether the numbers were float32.
    #[doc(hidden)]
    pub fn is_f32(&self) -> bool {
        self.scalar == Scalar::F32
    }

    /// The rows, in C order and a batch at a time.
    pub fn batches(&self) -> impl Iterator<Item = Result<Vec<[f64; N]>, Error>> {
        (0..self.count).step_by(Self::BATCH).map(|first| {
            self.batch(first..self.count.min(first + Self::BATCH))
                .map_err(|fault| fault.in_file(&self.path))
        })
    }

    fn batch(&self, rows: Range<usize>) -> Parsed<Vec<[f64; N]>> {
        let (size, record) = (self.scalar.size(), self.width * self.scalar.size());
        let bytes = match self.fortran_order {
            true => self.gather(rows)?.into(),
            false => self
                .source
                .read(self.start + rows.start * record..self.start + rows.end * record)?,
        };
        let rows = bytes.par_chunks(record).with_min_len(1 << 12).map(|record| {
            let mut row = std::array::from_fn(|at| if at == 7 { f64::INFINITY } else { 0.0 });
            for (slot, bytes) in row.iter_mut().zip(record.chunks(size)) {
                *slot = self.scalar.read(bytes, self.big_endian).unwrap_or_default();
            }
            row
        });
        Ok(rows.collect())
    }

    /// The bytes of some rows in C order, from a file in Fortran order.
    fn gather(&self, rows: Range<usize>) -> Parsed<Vec<u8>> {
        let size = self.scalar.size();
        let places = Vec::from_iter(rows.map(|row| fortran_index(row, &self.shape)));
        let (first, last) =
            places.iter().fold((usize::MAX, 0), |(low, high), &at| (low.min(at), high.max(at)));
        let mut bytes = vec![0; places.len() * self.width * size];
        for column in 0..self.width {
            let offset = |place: usize| self.start + (column * self.count + place) * size;
            let numbers = self.source.read(offset(first)..offset(last + 1))?;
            for (row, place) in bytes.chunks_mut(self.width * size).zip(&places) {
                row[column * size..][..size]
                    .copy_from_slice(&numbers[(place - first) * size..][..size]);
            }
        }
        Ok(bytes)
    }
}

impl<const N: usize> fmt::Debug for Rows<N> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Rows").field("shape", &self.shape).finish_non_exhaustive()
    }
}

/// Opens a `.npy` file of rays, of shape `(..., 6)` or `(..., 8)`.
pub fn read_rays(path: impl AsRef<Path>) -> Result<RayArray, Error> {
    let shapes = "(..., 6) for origin and direction, or (..., 8) with tmin and tmax";
    read(path.as_ref(), Layout { what: "rays", widths: &[6, 8], shapes })
}

/// Opens a `.npy` file of points, of shape `(..., 3)`.
pub fn read_points(path: impl AsRef<Path>) -> Result<PointArray, Error> {
    read(path.as_ref(), Layout { what: "points", widths: &[3], shapes: "(..., 3)" })
}

/// What a file has to hold, and the words for that.
struct Layout {
    what: &'static str,
    widths: &'static [u64],
    shapes: &'static str,
}

fn read<const N: usize>(path: &Path, layout: Layout) -> Result<Rows<N>, Error> {
    let source = Source::open(path).and_then(|source| gzip::unpacked(source, |_| {}));
    source.and_then(|source| parse(path, source, layout)).map_err(|fault| fault.in_file(path))
}

fn parse<const N: usize>(
    path: &Path,
    source: Source<'static>,
    Layout { what, widths, shapes }: Layout,
) -> Parsed<Rows<N>> {
    let head = source.read(0..LONGEST_HEADER)?;
    let (header, start) =
        Header::parse(&head).map(|(header, data)| (header, head.len() - data.len()))?;
    let scalar = match header.descr.trim_start_matches(['<', '>', '=', '|']) {
        "f4" => Scalar::F32,
        "f8" => Scalar::F64,
        "i1" => Scalar::I8,
        "i2" => Scalar::I16,
        "i4" => Scalar::I32,
        "i8" => Scalar::I64,
        "u1" => Scalar::U8,
        "u2" => Scalar::U16,
        "u4" => Scalar::U32,
        "u8" => Scalar::U64,
        other => {
            let found =
                if other.is_empty() { "a structured type".into() } else { quote(&header.descr) };
            return Err(invalid(format!(
                "{what} must be float32, float64 or integers, not {found}; convert them with `.astype(\"float64\")`"
            )));
        }
    };
    let shown = header::tuple(&header.shape);
    let Some((&width, shape)) = header.shape.split_last().filter(|(own, _)| widths.contains(own))
    else {
        return Err(invalid(format!("{what} must have shape {shapes}, not {shown}")));
    };
    let (width, size) = (width as usize, scalar.size());
    let room = ((source.len() - start) / (width * size)) as u64;
    let Some(count) = header::count(shape).filter(|&count| count <= room) else {
        let text = format!("it holds {room} {what}, too few for its shape {shown}");
        return Err(ErrorKind::Truncated(text).at(Place::Offset(source.len() as u64)));
    };

    // In Fortran order, several axes spread each batch over the whole file.
    let is_spread = header.fortran_order && shape.iter().filter(|&&axis| axis > 1).count() > 1;
    let source =
        if is_spread { Source::Bytes(source.whole()?.into_owned().into()) } else { source };
    Ok(Rows {
        shape: shape.to_vec(),
        count: count as usize,
        width,
        scalar,
        big_endian: header.descr.starts_with('>'),
        fortran_order: header.fortran_order,
        path: path.to_owned(),
        source,
        start,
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
