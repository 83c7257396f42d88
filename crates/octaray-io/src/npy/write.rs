//! Writing arrays.

use std::io::{self, Write};
use std::path::PathBuf;

use glam::DVec3;
use zip::write::{SimpleFileOptions, StreamWriter};
use zip::{CompressionMethod, ZipWriter};

use super::Column;
use super::header::{self, Header};
use crate::{Error, ErrorKind, Output};

/// A type that an array in a [`Npz`] can hold.
pub trait Element: Copy {
    /// NumPy's name for the type.
    const DESCR: &str;

    /// Appends the value's little-endian bytes.
    fn append_to(self, bytes: &mut Vec<u8>);
}

macro_rules! elements {
    ($($type:ty: $descr:literal),*) => {$(
        impl Element for $type {
            const DESCR: &str = $descr;

            #[inline]
            fn append_to(self, bytes: &mut Vec<u8>) {
                bytes.extend_from_slice(&self.to_le_bytes());
            }
        }
    )*};
}

elements!(f32: "<f4", f64: "<f8", u32: "<u4", u64: "<u8", i64: "<i8");

impl Element for bool {
    const DESCR: &str = "|b1";

    #[inline]
    fn append_to(self, bytes: &mut Vec<u8>) {
        bytes.push(self.into());
    }
}

/// The header of an array of `count` values.
fn header_of<T: Element>(shape: &[u64], count: u64) -> io::Result<Vec<u8>> {
    if Some(count) != header::count(shape) {
        let shape = header::tuple(shape);
        return Err(io::Error::other(format!("{count} values do not fill shape {shape}")));
    }
    Ok(Header { descr: T::DESCR.into(), fortran_order: false, shape: shape.to_vec() }.to_bytes())
}

fn write_array<T: Element>(
    out: &mut impl Write,
    (shape, count): (&[u64], usize),
    values: impl IntoIterator<Item = T>,
) -> io::Result<()> {
    let mut bytes = header_of::<T>(shape, count as u64)?;
    for value in values {
        value.append_to(&mut bytes);
        if bytes.len() >= 1 << 16 {
            out.write_all(&bytes)?;
            bytes.clear();
        }
    }
    out.write_all(&bytes)
}

/// Writes rays that are relative to `origin` as a `.npy` file of shape `(..shape, 8)`, and
/// commits it. It is float32 if `origin` is zero, and otherwise float64 with `origin` added.
pub fn write_rays(
    mut out: Output,
    shape: &[u64],
    rays: &[[f32; 8]],
    origin: DVec3,
) -> Result<(), Error> {
    let (shape, values) = ([shape, &[8]].concat(), rays.as_flattened().iter().copied());
    let written = if origin == DVec3::ZERO {
        write_array(&mut out, (&shape, 8 * rays.len()), values)
    } else {
        let shifts = [origin.x, origin.y, origin.z, 0.0, 0.0, 0.0, 0.0, 0.0].into_iter().cycle();
        write_array(
            &mut out,
            (&shape, 8 * rays.len()),
            values.zip(shifts).map(|(value, shift)| f64::from(value) + shift),
        )
    };
    written.map_err(|error| ErrorKind::Write(error).in_file(out.path()))?;
    out.commit()
}

/// Writes named arrays as `numpy.savez` does. Equal arrays give equal files.
pub struct Npz {
    path: PathBuf,
    zip: ZipWriter<StreamWriter<Deferred>>,
}

/// Keeps the first failure from the zip writer, which would meet it again when dropped, and print it.
struct Deferred {
    out: Output,
    failure: Option<io::Error>,
}

impl Write for Deferred {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.failure.is_none() {
            self.failure = self.out.write_all(bytes).err();
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Npz {
    /// Starts an archive.
    pub fn new(out: Output) -> Npz {
        Npz {
            path: out.path().to_owned(),
            zip: ZipWriter::new_stream(Deferred { out, failure: None }),
        }
    }

    /// Adds an array, whose `values` come in C order and fill `shape`.
    pub fn array<T: Element>(
        &mut self,
        name: &str,
        shape: &[u64],
        values: impl IntoIterator<Item = T>,
    ) -> Result<(), Error> {
        let mut column = self.column();
        column.extend(values)?;
        self.add(name, shape, column)
    }

    /// An empty column, for an array whose values come a few at a time.
    pub fn column<T: Element>(&self) -> Column<T> {
        Column::new(self.path.clone())
    }

    /// Adds an array, whose values are in C order and fill `shape`.
    pub fn add<T: Element>(
        &mut self,
        name: &str,
        shape: &[u64],
        values: Column<T>,
    ) -> Result<(), Error> {
        let options = SimpleFileOptions::default()
            .compression_method(CompressionMethod::Stored)
            .large_file(values.count >= (1 << 31) / size_of::<T>() as u64);
        let write = || {
            self.zip.start_file(format!("{name}.npy"), options)?;
            self.zip.write_all(&header_of::<T>(shape, values.count)?)?;
            values.copy_to(&mut self.zip)
        };
        write().map_err(|error| ErrorKind::Write(error).in_file(&self.path))
    }

    /// Ends the archive and puts it in place. A write that failed on the way is reported here.
    pub fn commit(self) -> Result<(), Error> {
        let failed = |error| ErrorKind::Write(error).in_file(&self.path);
        let Deferred { out, failure } =
            self.zip.finish().map_err(|error| failed(error.into()))?.into_inner();
        failure.map_or_else(|| out.commit(), |error| Err(failed(error)))
    }
}
