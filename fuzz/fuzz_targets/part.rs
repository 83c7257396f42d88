//! Parts and checkpoints, through both kinds of merge.
//!
//! An EXR file is merged as it is, which tests the reader up to the checksum. Any other input is a
//! recipe for files with true headers and checksums: a line `{RECORD}` starts a file, a line
//! `+{RECORD}` adds a layer to it, and the remaining bytes choose the output and fill the tiles. A
//! record with `samples` makes a layer of format 2, and any other one of format 1.
#![no_main]

use std::path::PathBuf;

use exr::compression::Compression;
use exr::math::{RoundingMode, Vec2};
use exr::meta::BlockDescription;
use exr::meta::attribute::{
    AttributeValue, ChannelDescription, LevelMode, LineOrder, SampleType, Text, TileDescription,
};
use exr::meta::header::Header;
use octaray_fuzz::write;
use octaray_render::{Film, Rect};
use octaray_scene::description::Aov;
use serde_json::{Value, from_value};
use xxhash_rust::xxh3::xxh3_64;

/// A larger layer keeps its claims, but gets no tiles.
const MOST_PIXELS: usize = 2048;
const MOST_LAYERS: usize = 6;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (paths, choice) = match bytes {
        [0x76, 0x2f, .., last] => (vec![write("0.exr", bytes)], *last),
        _ => build(bytes),
    };
    let extension = ["exr", "png", "jpg", "gif", "apng"][usize::from(choice) % 5];
    let finish = octaray_job::Finish { is_deep: choice >= 224, denoiser: None };
    let folder = tempfile::tempdir().unwrap();
    let [whole, unfinished] =
        ["a", "b"].map(|name| folder.path().join(name).with_extension(extension));
    let whole = octaray_job::merge(&paths, &whole, finish);
    let unfinished = octaray_job::merge_unfinished(&paths, &unfinished, finish);
    for error in [&whole, &unfinished].into_iter().filter_map(|outcome| outcome.as_ref().err()) {
        assert!(!error.to_string().contains(|c: char| c.is_control() && c != '\n'), "{error:?}");
    }
    assert!(unfinished.iter().all(|merged| (1..=merged.tiles).contains(&merged.rendered_tiles)));
    if let Ok(whole) = whole {
        assert_eq!(whole.rendered_tiles, whole.tiles);
        assert!(whole.spp.iter().all(|spp| spp.start() == spp.end()));
        let read = |files: &[PathBuf]| {
            Vec::from_iter(files.iter().map(|file| std::fs::read(file).unwrap()))
        };
        assert!(read(&whole.files) == read(&unfinished.unwrap().files));
    }
});

fn build(mut bytes: &[u8]) -> (Vec<PathBuf>, u8) {
    let mut records = Vec::new();
    while let [b'{' | b'+', ..] = bytes
        && let Some(end) = bytes.iter().position(|&byte| byte == b'\n')
        && records.len() < MOST_LAYERS
    {
        records.push(&bytes[..end]);
        bytes = &bytes[end + 1..];
    }
    let mut data = bytes.iter().copied().cycle().chain(std::iter::repeat(0));
    let choice = data.next().unwrap();
    let files =
        records.chunk_by(|_, next| next[0] == b'+').enumerate().filter_map(|(index, lines)| {
            let layers =
                lines.iter().map(|line| layer(line.strip_prefix(b"+").unwrap_or(line), &mut data));
            Some(write(&format!("{index}.exr"), &file(layers.collect::<Option<_>>()?)?))
        });
    (files.collect(), choice)
}

/// A header that agrees with the record, and the tiles.
fn layer(json: &[u8], data: &mut impl Iterator<Item = u8>) -> Option<(Header, Vec<Vec<u8>>)> {
    let record: Value = serde_json::from_slice(json).ok()?;
    let job = &record["job"];
    let region: Rect = from_value(job["region"].clone()).ok()?;
    let aovs: Vec<Aov> = from_value(job["aovs"].clone()).ok()?;
    let side = from_value::<u16>(job["tile_side"].clone()).ok().filter(|&side| side > 0)?.into();
    let size =
        Vec2(u16::try_from(region.width).ok()?.into(), u16::try_from(region.height).ok()?.into());
    let has_sums = record["samples"].is_array();
    let (film, nothing) = (if has_sums { Film::with_sums } else { Film::new }, Rect::whole([0, 0]));
    let own = film(nothing, &aovs).channels().into_iter().map(|channel| ("", channel));
    let guides = Film::new(nothing, &[Aov::Normal, Aov::Albedo]).channels().into_iter().skip(4);
    let guides = guides.filter(|_| record["guides"] == true).map(|channel| ("guide.", channel));
    let named = own.chain(guides).map(|(prefix, own)| ([prefix, own.name].concat(), own.is_id));
    let mut channels = Vec::from_iter(named);
    channels.sort();
    let channels = channels.iter().map(|(name, is_id)| {
        ChannelDescription::named(&**name, if *is_id { SampleType::U32 } else { SampleType::F32 })
    });
    let name = format!("frame-{}", record["frame"].as_u64()?.saturating_add(1));
    let is_whole = record["shard"].as_str()?.ends_with("/1");
    let mut header = Header::new(name.as_str().into(), size, channels.collect()).with_encoding(
        if is_whole { Compression::RLE } else { Compression::ZIP16 },
        BlockDescription::Tiles(TileDescription {
            tile_size: Vec2(side, side),
            level_mode: LevelMode::Singular,
            rounding_mode: RoundingMode::Down,
        }),
        LineOrder::Increasing,
    );
    i32::try_from(header.chunk_count).ok()?;
    if let Ok([width, height]) = from_value::<[u16; 2]>(job["full_size"].clone()) {
        let (x, y) = (u16::try_from(region.x).ok()?, u16::try_from(region.y).ok()?);
        header.own_attributes.layer_position = Vec2(x.into(), y.into());
        header.shared_attributes.display_window.size = Vec2(width.into(), height.into());
    }

    let mut tiles: Vec<Vec<u8>> = Vec::new();
    if (1..=MOST_PIXELS).contains(&region.area()) {
        for tile in Rect::whole([region.width, region.height]).tiles(side as u32) {
            // A tile as long as its pixels is stored, and any other has to be decompressed.
            let length = match data.next()? {
                short @ 128.. => usize::from(short - 128),
                _ => tile.area() * header.channels.bytes_per_pixel,
            };
            tiles.push(data.take(length).collect());
        }
    }
    let checksum = format!("{:016x}", xxh3_64(&[json, &tiles.concat()[..]].concat()));
    let text = |bytes: &[u8]| AttributeValue::Text(Text::from_slice_unchecked(bytes));
    header.own_attributes.other.extend([
        ("octarayPartVersion".into(), AttributeValue::I32(1 + i32::from(has_sums))),
        ("octarayPart".into(), text(json)),
        ("octarayChecksum".into(), text(checksum.as_bytes())),
    ]);
    Some((header, tiles))
}

fn file(layers: Vec<(Header, Vec<Vec<u8>>)>) -> Option<Vec<u8>> {
    let (headers, tiles): (Vec<_>, Vec<_>) = layers.into_iter().unzip();
    let has_several = headers.len() > 1;
    let mut bytes = vec![0x76, 0x2f, 0x31, 0x01, 2, if has_several { 0x10 } else { 0x02 }, 0, 0];
    Header::write_all(&headers, &mut bytes, has_several).ok()?;
    let (start, mut chunks) = (bytes.len() + 8 * tiles.iter().flatten().count(), Vec::new());
    for (index, (header, tiles)) in headers.iter().zip(&tiles).enumerate() {
        let columns = header.layer_size.width().div_ceil(header.max_block_pixel_size().width());
        for (number, tile) in tiles.iter().enumerate() {
            bytes.extend(((start + chunks.len()) as u64).to_le_bytes());
            let words = [index, number % columns, number / columns, 0, 0, tile.len()];
            chunks.extend(
                words[usize::from(!has_several)..]
                    .iter()
                    .flat_map(|&word| (word as u32).to_le_bytes()),
            );
            chunks.extend(tile);
        }
    }
    Some([bytes, chunks].concat())
}
