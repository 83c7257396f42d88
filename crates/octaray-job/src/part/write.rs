//! Writing parts and the frames of checkpoints.

use std::io::{Seek, SeekFrom, Write};

use exr::block::chunk::{Chunk, CompressedBlock, CompressedTileBlock};
use exr::block::writer::ChunksWriter;
use exr::meta::attribute;
use exr::meta::header::Header;
use octaray_io::Output;

use super::record::{Record, Seal};
use crate::error::{Cause, Error, cannot_encode};

/// The magic number and the version, which stand before the headers.
const PREAMBLE: u64 = 8;

/// Takes the compressed tiles of a layer in order, each with its index.
pub(crate) type Sink<'a> = &'a mut dyn FnMut(usize, Vec<u8>) -> Result<(), Cause>;

/// Writes and commits a file with a layer for each record, whose tiles `fill` supplies.
pub(crate) fn write(
    mut output: Output,
    records: &[Record],
    fill: impl Fn(&Record, Sink) -> Result<(), Cause>,
) -> Result<(), Error> {
    encode(&mut output, records, fill).map_err(|cause| cannot_encode(output.path(), cause))?;
    Ok(output.commit()?)
}

fn encode(
    output: &mut Output,
    records: &[Record],
    fill: impl Fn(&Record, Sink) -> Result<(), Cause>,
) -> Result<(), Cause> {
    let seal = |record| serde_json::to_vec(record).map(|json| Seal { json, checksum: 0 });
    let mut seals = records.iter().map(seal).collect::<Result<Vec<_>, _>>()?;
    let headers = |seals: &[Seal]| -> Vec<Header> {
        records.iter().zip(seals).map(|(record, seal)| record.to_header(seal)).collect()
    };
    let mut filled = Ok(());
    let written = exr::block::write(&mut *output, headers(&seals).into(), true, |_, writer| {
        filled = records.iter().zip(&mut seals).enumerate().try_for_each(|(layer_index, layer)| {
            let (record, seal) = layer;
            let mut hasher = seal.hasher();
            fill(record, &mut |tile, compressed_pixels_le| {
                hasher.update(&compressed_pixels_le);
                let coordinates = record.coordinates(tile);
                let block = CompressedTileBlock { coordinates, compressed_pixels_le };
                let compressed_block = CompressedBlock::Tile(block);
                Ok(writer.write_chunk(tile, Chunk { layer_index, compressed_block })?)
            })?;
            seal.checksum = hasher.digest();
            Ok::<(), Cause>(())
        });
        if filled.is_ok() { Ok(()) } else { Err(exr::error::Error::Aborted) }
    });
    filled?;
    written?;
    // A checksum has a fixed length, so the headers fit where they stood.
    output.seek(SeekFrom::Start(PREAMBLE))?;
    for header in headers(&seals) {
        // They come in the order of a hash map, and equal parts should be equal files.
        let mut attributes = Vec::from_iter(header.all_named_attributes());
        attributes.sort_by_key(|&(name, _)| name);
        attributes.iter().try_for_each(|(name, value)| attribute::write(name, value, output))?;
        output.write_all(&[0])?;
    }
    Ok(())
}
