//! From a path to the right reader.

use std::path::Path;

use crate::cursor::Cursor;
use crate::draft::Draft;
use crate::error::{Parsed, invalid};
use crate::loader::{Loader, Progress};
use crate::source::Source;
use crate::{
    Error, ErrorKind, Format, Model, foreign, gltf, gzip, input, obj, off, ply, stl, threemf,
};

/// How to [`load`]. The default decodes textures and reports no progress.
#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    /// Leaves images undecoded and materials without textures. Missing ones are still warned of.
    pub skip_textures: bool,
    /// Leaves positions as the file gives them: those with more digits than f32 has are in
    /// [`Mesh::wide_positions`](crate::Mesh::wide_positions), and [`Model::origin`] is zero.
    pub keep_f64: bool,
    /// The name of a glTF model's set of materials. A model without it keeps its default ones.
    pub variant: Option<&'a str>,
    /// Called now and then, from any thread, with the share of the work done, from 0 to 1.
    pub progress: Option<&'a (dyn Fn(f32) + Sync)>,
    /// Asked as soon as the size of a mesh is known. A refusal becomes [`ErrorKind::TooLarge`].
    pub budget: Option<&'a Budget>,
}

/// Given the triangles of a mesh and the bytes that reading it will take, says why not if there is no
/// room for it.
pub type Budget = dyn Fn(u64, u64) -> Result<(), String> + Sync;

/// Reads a mesh or model, on the current rayon pool.
pub fn load(path: impl AsRef<Path>, options: &Options) -> Result<Model, Error> {
    let path = path.as_ref();
    Source::open(path)
        .and_then(|source| parse(source, Loader::new(path, true, options), options))
        .map_err(|fault| fault.in_file(path))
}

/// Reads a mesh or model from memory, and touches no file.
///
/// `name` appears in errors, and its extension tells the format where the bytes do not.
pub fn load_bytes(name: impl AsRef<Path>, bytes: &[u8], options: &Options) -> Result<Model, Error> {
    let name = name.as_ref();
    input::refuse_lfs_pointer(bytes)
        .and_then(|()| {
            parse(Source::Bytes(bytes.into()), Loader::new(name, false, options), options)
        })
        .map_err(|fault| fault.in_file(name))
}

fn parse(source: Source, mut loader: Loader, options: &Options) -> Parsed<Model> {
    let progress = Progress::new(options, 0.0..0.2);
    let source = gzip::unpacked(source, |share| progress.report(share))?;
    let format = identify(loader.path, &source)?;
    // Only a file that fails is taken for another format, so that no signature hides a valid one.
    let foreign = foreign::refusal(&source.read(0..1024)?, None);
    let model = read(format, source, &mut loader).map_err(|fault| foreign.unwrap_or(fault))?;
    Ok(loader.finish(model))
}

fn read(format: Format, source: Source, loader: &mut Loader) -> Parsed<Model> {
    let read: fn(&Source, &mut Loader) -> Parsed<Draft> = match format {
        Format::Obj => obj::read,
        Format::Ply => ply::read,
        Format::Stl => stl::read,
        Format::Off => off::read,
        Format::Gltf => return gltf::read(&source.whole()?, loader),
        Format::ThreeMf => return threemf::read(&source, loader),
    };
    let draft = read(&source, loader)?;
    drop(source);
    draft.finish(format, loader)
}

impl Format {
    /// The format that a file's name suggests, in any letter case and with or without `.gz`.
    pub fn of_name(path: &Path) -> Option<Format> {
        match extension(path).as_str() {
            "obj" => Some(Format::Obj),
            "ply" => Some(Format::Ply),
            "stl" | "stla" | "stlb" => Some(Format::Stl),
            "off" | "coff" | "noff" => Some(Format::Off),
            "gltf" | "glb" | "vrm" => Some(Format::Gltf),
            "3mf" => Some(Format::ThreeMf),
            _ => None,
        }
    }
}

fn extension(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.trim_end_matches(".gz").rsplit_once('.').unwrap_or_default().1.into()
}

/// A signature decides, then the extension, then the first word.
fn identify(path: &Path, source: &Source) -> Parsed<Format> {
    let bytes = &*source.read(0..1 << 16)?;
    let named = Format::of_name(path);
    // The header of a binary STL is free text, and may look like any signature.
    if matches!(named, Some(Format::Stl | Format::ThreeMf) | None)
        && stl::has_binary_length(bytes, source.len())
    {
        return Ok(Format::Stl);
    }
    if bytes.is_empty() {
        return Err(invalid("the file is empty"));
    }
    let head = input::ascii_compatible(bytes);
    let word = Cursor::new(&head).next_word().to_ascii_lowercase();
    let unsupported = |what: &str| {
        let foreign = foreign::refusal(bytes, Some(&extension(path)));
        Err(foreign.unwrap_or_else(|| ErrorKind::Unsupported(what.into()).into()))
    };
    match (&word[..], named) {
        _ if bytes.starts_with(b"glTF") => Ok(Format::Gltf),
        _ if bytes.starts_with(b"PK\x03\x04") => {
            match named == Some(Format::ThreeMf) || threemf::is_package(source) {
                true => Ok(Format::ThreeMf),
                false => unsupported("this is a zip archive; unpack it first"),
            }
        }
        (b"<!doctype" | b"<html" | b"<html>", _) => {
            let page = "this is a web page, not a model; download the raw file";
            Err(foreign::refusal(bytes, None).unwrap_or(ErrorKind::Unsupported(page.into()).into()))
        }
        (b"ply", _) => Ok(Format::Ply),
        (b"solid", _) => Ok(Format::Stl),
        (word, Some(Format::Obj | Format::Ply) | None) if off::is_keyword(word) => Ok(Format::Off),
        (_, Some(Format::ThreeMf)) => unsupported("this is not a zip archive, as a 3MF file is"),
        (_, Some(format)) => Ok(format),
        (b"v" | b"o" | b"g" | b"mtllib", None) => Ok(Format::Obj),
        ([b'{', ..], None) => Ok(Format::Gltf),
        _ => unsupported("unknown format; convert it to OBJ, PLY, STL, OFF, 3MF, glTF or GLB"),
    }
}
