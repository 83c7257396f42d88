//! Rectangles of linear float pixels.

use serde::{Deserialize, Serialize};

use octaray_scene::description::Aov;

/// A rectangle of pixels, counted from the top left of the whole picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Rect {
    /// The first column.
    pub x: u32,
    /// The first row.
    pub y: u32,
    /// The number of columns.
    pub width: u32,
    /// The number of rows.
    pub height: u32,
}

impl Rect {
    /// A whole picture.
    pub fn whole([width, height]: [u32; 2]) -> Rect {
        Rect { x: 0, y: 0, width, height }
    }

    /// The number of pixels.
    pub fn area(self) -> usize {
        self.width as usize * self.height as usize
    }

    /// The pixels in both rectangles, if there are any.
    pub fn intersect(self, other: Rect) -> Option<Rect> {
        let (x, y) = (self.x.max(other.x), self.y.max(other.y));
        let right = self.x.saturating_add(self.width).min(other.x.saturating_add(other.width));
        let bottom = self.y.saturating_add(self.height).min(other.y.saturating_add(other.height));
        (x < right && y < bottom).then(|| Rect { x, y, width: right - x, height: bottom - y })
    }

    /// Cuts the rectangle along the picture's grid of squares with this side, row by row.
    pub fn tiles(self, side: u32) -> Vec<Rect> {
        let side = side.max(1);
        let starts = |from: u32, length: u32| {
            (from - from % side..from.saturating_add(length)).step_by(side as usize)
        };
        starts(self.y, self.height)
            .flat_map(|y| starts(self.x, self.width).map(move |x| (x, y)))
            .filter_map(|(x, y)| self.intersect(Rect { x, y, width: side, height: side }))
            .collect()
    }
}

/// One value of each pixel of a [`Film`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Channel {
    /// Its name in an EXR file.
    pub name: &'static str,
    /// Whether its values are the bits of a `u32`.
    pub is_id: bool,
}

fn channel_names(aov: Aov) -> &'static [&'static str] {
    match aov {
        Aov::Depth => &["Z"],
        Aov::Normal => &["normal.X", "normal.Y", "normal.Z"],
        Aov::Albedo => &["albedo.R", "albedo.G", "albedo.B"],
        Aov::Ids => &["id.object", "id.primitive"],
    }
}

/// Linear pixels of a part of a picture: premultiplied RGBA, then the channels of each AOV.
///
/// Two films are equal if every bit is.
#[derive(Clone, Debug)]
pub struct Film {
    region: Rect,
    aovs: Vec<Aov>,
    stride: usize,
    values: Vec<f32>,
}

impl Film {
    /// A film of zeros. The order and repeats of `aovs` do not matter.
    pub fn new(region: Rect, aovs: &[Aov]) -> Film {
        let aovs: Vec<Aov> = Aov::ALL.into_iter().filter(|aov| aovs.contains(aov)).collect();
        let stride = 4 + aovs.iter().map(|&aov| channel_names(aov).len()).sum::<usize>();
        Film { region, aovs, stride, values: vec![0.0; region.area() * stride] }
    }

    /// The part of the picture that it covers.
    pub fn region(&self) -> Rect {
        self.region
    }

    /// The layers beside the colour.
    pub fn aovs(&self) -> &[Aov] {
        &self.aovs
    }

    /// The channels of a pixel, in order.
    pub fn channels(&self) -> Vec<Channel> {
        let color = ["R", "G", "B", "A"].map(|name| Channel { name, is_id: false });
        let layers = self.aovs.iter().flat_map(|&aov| {
            channel_names(aov).iter().map(move |&name| Channel { name, is_id: aov == Aov::Ids })
        });
        color.into_iter().chain(layers).collect()
    }

    /// All values, row by row and pixel by pixel.
    pub fn values(&self) -> &[f32] {
        &self.values
    }

    /// All values, to change.
    pub fn values_mut(&mut self) -> &mut [f32] {
        &mut self.values
    }

    /// The channels of the pixel at this place in the whole picture, if the film covers it.
    pub fn pixel(&self, x: u32, y: u32) -> Option<&[f32]> {
        self.region.intersect(Rect { x, y, width: 1, height: 1 })?;
        Some(&self.values[self.start(x, y)..][..self.stride])
    }

    /// Copies the pixels that both films cover from `other`.
    ///
    /// # Panics
    /// If the films have different AOVs.
    pub fn paste(&mut self, other: &Film) {
        assert_eq!(self.aovs, other.aovs, "films with different layers");
        let Some(common) = self.region.intersect(other.region) else { return };
        let length = common.width as usize * self.stride;
        for y in common.y..common.y + common.height {
            let (to, from) = (self.start(common.x, y), other.start(common.x, y));
            self.values[to..][..length].copy_from_slice(&other.values[from..][..length]);
        }
    }

    /// Sets every channel of a pixel that the film covers.
    pub(crate) fn set(&mut self, [x, y]: [u32; 2], values: &[f32]) {
        let start = self.start(x, y);
        self.values[start..][..self.stride].copy_from_slice(values);
    }

    /// Where the channels of one of the film's AOVs start in a pixel.
    pub(crate) fn first_channel(&self, aov: Aov) -> usize {
        let before = self.aovs.iter().take_while(|&&other| other != aov);
        4 + before.map(|&other| channel_names(other).len()).sum::<usize>()
    }

    fn start(&self, x: u32, y: u32) -> usize {
        let row = (y - self.region.y) as usize * self.region.width as usize;
        (row + (x - self.region.x) as usize) * self.stride
    }
}

impl PartialEq for Film {
    fn eq(&self, other: &Film) -> bool {
        (self.region, &self.aovs) == (other.region, &other.aovs)
            && self.values.iter().zip(&other.values).all(|(a, b)| a.to_bits() == b.to_bits())
    }
}
