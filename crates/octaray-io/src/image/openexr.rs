//! OpenEXR: the display window of the layer that is most like a picture.

use std::collections::BTreeMap;
use std::io::Cursor;

use exr::block::reader::{ChunksReader, Reader};
use exr::meta::attribute::SampleType;
use exr::meta::header::Header;
use exr::prelude::{Vec2, f16};

use super::{check_size, damaged};
use crate::ErrorKind;
use crate::error::Parsed;

/// Those of RGBA in f32. A file with more counts as that many more pixels.
const PIXEL_BYTES: usize = 16;

pub(super) struct Picture<'a> {
    pub(super) size: [u32; 2],
    reader: Reader<Cursor<&'a [u8]>>,
    part: usize,
    /// Where red, green and blue come from.
    channels: [usize; 3],
}

impl<'a> Picture<'a> {
    pub(super) fn open(bytes: &'a [u8]) -> Parsed<Self> {
        let reader = exr::block::read(Cursor::new(bytes), false).map_err(damaged)?;
        let flat = reader.headers().iter().enumerate().filter(|(_, header)| !header.deep);
        let layers = flat.filter_map(|(part, header)| Some((best_layer(header)?, part)));
        let ((_, channels), part) = layers.min_by_key(|&((rank, _), _)| rank).ok_or_else(|| {
            let text = "the image has no flat layer of colour or luminance; save it as RGB";
            ErrorKind::Unsupported(text.into())
        })?;
        let header = &reader.headers()[part];
        let narrow = |count: usize| u32::try_from(count).unwrap_or(u32::MAX);
        let (data, block) = (header.layer_size, header.max_block_pixel_size());
        check_size([data.0, data.1].map(narrow), bytes.len())?;
        let rows = block.1.saturating_mul(header.channels.bytes_per_pixel.div_ceil(PIXEL_BYTES));
        check_size([block.0, rows].map(narrow), bytes.len())?;
        let Vec2(width, height) = header.shared_attributes.display_window.size;
        Ok(Picture { size: [width, height].map(narrow), reader, part, channels })
    }

    /// What the data window does not cover is black.
    pub(super) fn decode(self) -> Parsed<Vec<[f32; 3]>> {
        let Picture { size, reader, part, channels } = self;
        let ([width, height], header) = (size.map(i64::from), reader.headers()[part].clone());
        let (data, display) = (
            header.own_attributes.layer_position,
            header.shared_attributes.display_window.position,
        );
        let mut pixels = vec![[0.0; 3]; (width * height) as usize];
        let chunks = reader
            .filter_chunks(false, |_, _, block| block.layer == part && block.level == Vec2(0, 0));
        let read = chunks.map_err(damaged)?.decompress_sequential(false, |_, block| {
            // A damaged table of offsets may lead to a block of any part.
            if block.index.layer != part {
                return Err(exr::error::Error::Invalid("offset table".into()));
            }
            for line in block.lines(&header.channels) {
                let at = line.location;
                let left = at.position.0 as i64 + i64::from(data.0) - i64::from(display.0);
                let y = at.position.1 as i64 + i64::from(data.1) - i64::from(display.1);
                let kind = header.channels.list[at.channel].sample_type;
                for channel in (0..3).filter(|&own| channels[own] == at.channel) {
                    for (x, bytes) in (left..).zip(line.value.chunks_exact(kind.bytes_per_sample()))
                    {
                        if (0..width).contains(&x) && (0..height).contains(&y) {
                            pixels[(y * width + x) as usize][channel] = sample(kind, bytes);
                        }
                    }
                }
            }
            Ok(())
        });
        read.map_err(damaged)?;
        Ok(pixels)
    }
}

fn sample(kind: SampleType, bytes: &[u8]) -> f32 {
    match kind {
        SampleType::F16 => f16::from_bits(bytemuck::pod_read_unaligned(bytes)).to_f32(),
        SampleType::F32 => bytemuck::pod_read_unaligned(bytes),
        SampleType::U32 => bytemuck::pod_read_unaligned::<u32>(bytes) as f32,
    }
}

/// A rank, of which the lowest is best, and the channels.
fn best_layer(header: &Header) -> Option<([bool; 3], [usize; 3])> {
    let mut layers = BTreeMap::<String, BTreeMap<String, usize>>::new();
    for (index, channel) in header.channels.list.iter().enumerate() {
        let name = channel.name.to_string().to_lowercase();
        let (layer, own) = name.rsplit_once('.').unwrap_or(("", &name));
        layers.entry(layer.into()).or_default().insert(own.into(), index);
    }
    let part =
        header.own_attributes.layer_name.as_ref().map(|name| name.to_string().to_lowercase());
    let ranked = layers.iter().filter_map(|(layer, own)| {
        let all = |names: [&str; 3]| {
            Some([*own.get(names[0])?, *own.get(names[1])?, *own.get(names[2])?])
        };
        let color = all(["r", "g", "b"]).or_else(|| all(["red", "green", "blue"]));
        // Beside X, a Y is part of a vector.
        let grey = all(["y"; 3]).filter(|_| !own.contains_key("x"));
        let only = (header.channels.list.len() == 1).then_some([0; 3]);
        let name = if layer.is_empty() { part.as_deref().unwrap_or_default() } else { layer };
        let pass = name.rsplit('.').next().unwrap_or_default();
        let is_main = ["", "combined", "beauty", "rgba", "rgb", "image"].contains(&pass);
        Some(([!is_main, color.is_none(), !name.is_empty()], color.or(grey).or(only)?))
    });
    ranked.min_by_key(|&(rank, _)| rank)
}
