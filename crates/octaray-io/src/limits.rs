//! The limits that `docs/formats.md` states.

use crate::ErrorKind;
use crate::error::Parsed;

/// Bytes of one file, after decompression.
pub(crate) const FILE_BYTES: u64 = 32 << 30;
/// Bytes of a PLY header.
pub(crate) const HEADER_BYTES: usize = 16 << 20;
/// Vertices or triangles of one mesh. Indices are `u32`, and the last value means none.
pub(crate) const ELEMENTS: usize = u32::MAX as usize - 1;
/// Corners of a polygon that a fan does not cover. Ear clipping takes quadratic time at worst.
pub(crate) const CONCAVE_CORNERS: usize = 20_000;

/// Gzip and zip may always expand to this many bytes.
pub(crate) const FREE_BYTES: u64 = 64 << 20;
/// glTF, and 3MF's copies of meshes, may always take this many bytes. It is more, because meshes may
/// share their data.
pub(crate) const FREE_GLTF_BYTES: u64 = 512 << 20;
/// Beyond those, the bytes that one byte of gzip, zip or glTF may expand to.
pub(crate) const EXPANSION: u64 = 200;
/// Beyond [`FREE_BYTES`], how many times over a zip archive may be read. Each entry takes a buffer's worth.
pub(crate) const ZIP_PASSES: u64 = 32;

/// Levels of XML elements.
pub(crate) const XML_DEPTH: usize = 256;
/// Bytes of one XML tag, text or comment.
pub(crate) const XML_TOKEN_BYTES: u64 = 32 << 20;
/// Levels of 3MF objects within each other.
pub(crate) const COMPONENT_DEPTH: usize = 256;
/// Layers of a 3MF multiproperty. Those above are ignored.
pub(crate) const PROPERTY_LAYERS: usize = 16;

/// Instances of one model.
pub(crate) const INSTANCES: usize = 10_000_000;
/// Extra visits to glTF nodes that have several parents.
pub(crate) const SHARED_NODES: u64 = 1_000_000;

/// Pixels of one image.
pub(crate) const IMAGE_PIXELS: u64 = 1 << 28;
/// Pixels of all the images of a model.
pub(crate) const MODEL_PIXELS: u64 = 1 << 31;
/// An image may always have this many pixels.
pub(crate) const FREE_PIXELS: u64 = 1 << 24;
/// Beyond [`FREE_PIXELS`], the pixels for each byte of an image's file.
pub(crate) const PIXELS_PER_BYTE: u64 = 8192;

pub(crate) fn check_elements(count: usize, what: &str) -> Parsed<()> {
    if count > ELEMENTS {
        let text = format!(
            "{count} {what} in one mesh are more than the limit of {ELEMENTS}; split the mesh"
        );
        return Err(ErrorKind::TooLarge(text).into());
    }
    Ok(())
}
