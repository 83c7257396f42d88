//! Signatures whose bodies land next.

use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use glam::DVec3;

use crate::{Error, ErrorKind, Model};

fn pending<T>(path: &Path) -> Result<T, Error> {
    Err(ErrorKind::Unsupported("not implemented yet".into()).in_file(path))
}

/// How to [`load`]. The default decodes textures and reports no progress.
#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    /// Leaves images undecoded and materials without textures. Missing ones are still warned of.
    pub skip_textures: bool,
    /// Called now and then, from any thread, with the share of the work done, from 0 to 1.
    pub progress: Option<&'a (dyn Fn(f32) + Sync)>,
}

/// Reads a mesh or model, on the current rayon pool.
pub fn load(path: impl AsRef<Path>, _options: &Options) -> Result<Model, Error> {
    pending(path.as_ref())
}

/// The size and soundness of a model as placed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Measures {
    /// Triangles, counted once for each instance, bad ones included.
    pub triangles: u64,
    /// Vertices, counted once for each instance.
    pub vertices: u64,
    /// The area of the finite triangles.
    pub area: f64,
    /// The least and greatest corner of the finite triangles, in the file's coordinates.
    pub bounds: Option<[DVec3; 2]>,
    /// Triangles with a coordinate that is infinite or not a number.
    pub non_finite: u64,
    /// Finite triangles whose corners lie on one line.
    pub without_area: u64,
}

impl Model {
    /// Counts and measures the triangles.
    pub fn measure(&self) -> Measures {
        Measures::default()
    }

    /// Counts the edges that an odd number of triangles share, after welding equal positions.
    /// The model is closed if there are none.
    pub fn open_edges(&self) -> u64 {
        0
    }
}

/// A decoded image, row by row from the top left.
#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    /// Pixels across, at least 1.
    pub width: u32,
    /// Pixels down, at least 1.
    pub height: u32,
    /// The pixels.
    pub pixels: Pixels,
}

/// The pixels of an [`Image`].
#[derive(Clone, Debug, PartialEq)]
pub enum Pixels {
    /// RGBA as stored: sRGB if it is a colour, linear if it is data. Alpha is not premultiplied.
    Bytes(Vec<[u8; 4]>),
    /// Linear RGB, finite and not negative, from Radiance HDR or OpenEXR.
    Floats(Vec<[f32; 3]>),
}

/// Reads an image from a regular local file.
pub fn read_image(path: impl AsRef<Path>) -> Result<Image, Error> {
    pending(path.as_ref())
}

/// Resolves a file name found in the file `from`. URLs and all but regular files are refused.
pub fn resolve(from: &Path, reference: &str) -> Result<PathBuf, Error> {
    Ok(from.with_file_name(reference))
}

/// Turns a text file's bytes into text: UTF-8, or UTF-16 after a byte-order mark.
pub fn decode_text(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// Reads a regular file as text.
pub fn read_text(path: impl AsRef<Path>) -> Result<String, Error> {
    pending(path.as_ref())
}

/// Rays from a NumPy file.
#[derive(Clone, Debug, PartialEq)]
pub struct RayArray {
    /// The array's shape without its last axis.
    pub shape: Vec<u64>,
    /// Origin, direction, `tmin` and `tmax` of each ray, in C order.
    pub rays: Vec<[f32; 8]>,
}

/// Reads rays from a `.npy` file, and subtracts `origin` from their origins before narrowing.
pub fn read_rays(path: impl AsRef<Path>, _origin: DVec3) -> Result<RayArray, Error> {
    pending(path.as_ref())
}

/// Writes rays as a float32 `.npy` file of shape `(..shape, 8)`.
pub fn write_rays(out: Output, _shape: &[u64], _rays: &[[f32; 8]]) -> Result<(), Error> {
    pending(out.path())
}

/// A type that an array in a [`Npz`] can hold.
pub trait Element: Copy {}
impl Element for f32 {}
impl Element for u32 {}
impl Element for u64 {}
impl Element for i64 {}
impl Element for bool {}

/// Writes named arrays as `numpy.savez` does.
pub struct Npz(Output);

impl Npz {
    /// Starts an archive.
    pub fn new(out: Output) -> Npz {
        Npz(out)
    }

    /// Adds an array, whose `values` come in C order and fill `shape`.
    pub fn array<T: Element>(
        &mut self,
        _name: &str,
        _shape: &[u64],
        _values: impl IntoIterator<Item = T>,
    ) -> Result<(), Error> {
        pending(self.0.path())
    }

    /// Ends the archive and puts it in place.
    pub fn commit(self) -> Result<(), Error> {
        self.0.commit()
    }
}

/// A buffered file that appears whole on [`Output::commit`], or not at all.
pub struct Output {
    path: PathBuf,
    file: io::BufWriter<atomic_write_file::AtomicWriteFile>,
}

impl Output {
    /// Opens the output, so that a path that cannot be written is reported before the work starts.
    pub fn create(path: impl AsRef<Path>) -> Result<Output, Error> {
        let path = path.as_ref();
        let file = atomic_write_file::AtomicWriteFile::open(path)
            .map_err(|e| ErrorKind::Write(e).in_file(path))?;
        Ok(Output { path: path.to_owned(), file: io::BufWriter::new(file) })
    }

    /// Where the file will appear.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Puts the file in place of any older one.
    pub fn commit(self) -> Result<(), Error> {
        let file = self.file.into_inner().map_err(|e| e.into_error());
        file.and_then(|file| file.commit()).map_err(|e| ErrorKind::Write(e).in_file(&self.path))
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl Seek for Output {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}
