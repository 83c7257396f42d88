//! ZBrush's vertex colours: comments of `#MRGB`, then a mask, red, green and blue for each vertex in hex.

use crate::color;

const WHITE: [u8; 3] = [255; 3];

/// Blocks of colours, each with the number of vertices that come before it in the file.
#[derive(Default)]
pub(super) struct Polypaint(Vec<(usize, Vec<[u8; 3]>)>);

impl Polypaint {
    #[cold]
    pub(super) fn read(&mut self, vertices: usize, digits: &[u8]) {
        let color = |digits: &[u8; 8]| {
            let value =
                str::from_utf8(digits).ok().and_then(|hex| u32::from_str_radix(hex, 16).ok());
            value.map(u32::to_be_bytes).map_or(WHITE, |[_, rgb @ ..]| rgb)
        };
        self.push(vertices, digits.as_chunks().0.iter().map(color).collect());
    }

    pub(super) fn append(&mut self, later: Polypaint) {
        later.0.into_iter().for_each(|(vertices, colors)| self.push(vertices, colors));
    }

    fn push(&mut self, vertices: usize, colors: Vec<[u8; 3]>) {
        match self.0.last_mut() {
            Some((before, block)) if *before == vertices => block.extend(colors),
            _ => self.0.push((vertices, colors)),
        }
    }

    /// From 0 to 255 for the first vertices, or none if all is white, as a model is until it is painted.
    pub(super) fn colors(self) -> Vec<[f32; 4]> {
        if self.0.iter().flat_map(|(_, block)| block).all(|&color| color == WHITE) {
            return Vec::new();
        }
        let mut colors = Vec::new();
        for (before, block) in self.0 {
            // A block follows its vertices, and the objects before them may have no colours.
            colors.resize(before.saturating_sub(block.len()).max(colors.len()), [color::ABSENT; 4]);
            colors.extend(block.iter().map(|&[r, g, b]| [r, g, b, 255].map(f32::from)));
        }
        colors
    }
}
