//! The colours that some programs put in the two spare bytes of a binary facet, five bits a channel.
//!
//! Materialise Magics has `COLOR=` and a default in the header, red in the low bits, and the top bit
//! clear where a facet has its own colour. VisCAM and SolidView have blue there, and the top bit set.

use crate::{Attribute, Indexing, color};

const TOP: u16 = 1 << 15;

pub(super) struct Convention {
    /// Magics' default colour.
    default: Option<[u8; 3]>,
    /// MeshLab writes Magics' header and order, but sets the top bit.
    is_meshlab: bool,
}

impl Convention {
    pub(super) fn of(header: &[u8]) -> Convention {
        let default = header.windows(9).find_map(|at| at.strip_prefix(b"COLOR=")?.try_into().ok());
        Convention { default, is_meshlab: header.starts_with(b"COLOR=\x7f\x7f\x7f MATERIAL=") }
    }

    /// Whether facets with these `codes` are coloured. Most programs leave a constant or junk there.
    pub(super) fn sees_colors(&self, mut codes: impl Iterator<Item = u16> + Clone) -> bool {
        let first = codes.clone().next().unwrap_or(0);
        let varies = codes.clone().any(|code| code != first);
        match self.default {
            // One grey all over is what CAD programs write for a part without an appearance.
            Some(_) => {
                let [r, g, b] = self.color(first, varies);
                varies || (first != 0x2020 && (r != g || g != b))
            }
            None => {
                varies
                    && codes.clone().all(|code| code == 0 || code >= TOP)
                    && codes.any(|code| code != 0 && code != u16::MAX)
            }
        }
    }

    pub(super) fn colors(&self, codes: &[u16]) -> Attribute<[f32; 4]> {
        let varies = codes.iter().any(|&code| code != codes[0]);
        let color = |&code: &u16| {
            let [r, g, b] = self.color(code, varies);
            [r, g, b, 255].map(f32::from)
        };
        let mut values = Vec::from_iter(codes.iter().map(color));
        color::linearize(&mut values, Some(255.0));
        Attribute { values, indexing: Indexing::PerTriangle }
    }

    fn color(&self, code: u16, varies: bool) -> [u8; 3] {
        let channel = |shift: u16| ((code >> shift & 31) * 255 / 31) as u8;
        match self.default {
            // Zero is black only among other colours.
            Some(default) if (code >= TOP) != self.is_meshlab || (code == 0 && !varies) => default,
            Some(_) => [0, 5, 10].map(channel),
            None if code >= TOP => [10, 5, 0].map(channel),
            None => [255; 3],
        }
    }
}
