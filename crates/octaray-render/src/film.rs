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

/// The channels that complete the means of the colour, or of an AOV, to their sums.
fn remainder_names(aov: Option<Aov>) -> &'static [&'static str] {
    match aov {
        None => &["sum.r", "sum.g", "sum.b", "sum.a"],
        Some(Aov::Normal) => &["sum.normal.x", "sum.normal.y", "sum.normal.z"],
        Some(Aov::Albedo) => &["sum.albedo.r", "sum.albedo.g", "sum.albedo.b"],
        Some(Aov::Depth | Aov::Ids) => &[],
    }
}

/// A film [with sums](Film::with_sums), which can take more samples.
#[derive(Clone, Debug, PartialEq)]
pub struct Tile {
    /// The means and the sums.
    pub film: Film,
    /// How many samples each pixel has had.
    pub spp: u32,
}

/// Linear pixels of a part of a picture: premultiplied RGBA, then the channels of each AOV.
///
/// Two films are equal if every bit is.
#[derive(Clone, Debug)]
pub struct Film {
    region: Rect,
    aovs: Vec<Aov>,
    has_sums: bool,
    stride: usize,
    values: Vec<f32>,
}

impl Film {
    /// A film of zeros. The order and repeats of `aovs` do not matter.
    pub fn new(region: Rect, aovs: &[Aov]) -> Film {
        Film::blank(region, aovs, false)
    }

    /// The same with further channels, from which the sum of each pixel's samples follows exactly.
    ///
    /// A sum is an `f64`. Its channel holds its bits less those of the mean times the number of
    /// samples, as an `i32`.
    pub fn with_sums(region: Rect, aovs: &[Aov]) -> Film {
        Film::blank(region, aovs, true)
    }

    fn blank(region: Rect, aovs: &[Aov], has_sums: bool) -> Film {
        let aovs = Aov::ALL.into_iter().filter(|aov| aovs.contains(aov)).collect();
        let film = Film { region, aovs, has_sums, stride: 0, values: Vec::new() };
        let stride = film.channels().len();
        Film { stride, values: vec![0.0; region.area() * stride], ..film }
    }

    /// Whether it was made [with sums](Film::with_sums).
    #[doc(hidden)]
    pub fn has_sums(&self) -> bool {
        self.has_sums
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
        let sums = [None].into_iter().chain(self.aovs.iter().copied().map(Some));
        let sums = sums.filter(|_| self.has_sums).flat_map(remainder_names);
        let sums = sums.map(|&name| Channel { name, is_id: true });
        color.into_iter().chain(layers).chain(sums).collect()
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

    /// Copies the pixels that both films cover from `other`, and their sums if both have those.
    ///
    /// # Panics
    /// If the films have different AOVs.
    pub fn paste(&mut self, other: &Film) {
        assert_eq!(self.aovs, other.aovs, "films with different layers");
        let Some(common) = self.region.intersect(other.region) else { return };
        let width = common.width as usize;
        for y in common.y..common.y + common.height {
            let (to, from) = (self.start(common.x, y), other.start(common.x, y));
            let to = &mut self.values[to..][..width * self.stride];
            let from = &other.values[from..][..width * other.stride];
            if self.stride == other.stride {
                to.copy_from_slice(from);
                continue;
            }
            for (to, from) in to.chunks_exact_mut(self.stride).zip(from.chunks_exact(other.stride))
            {
                to.iter_mut().zip(from).for_each(|(to, from)| *to = *from);
            }
        }
    }

    /// The channels of a pixel that the film covers.
    pub(crate) fn pixel_mut(&mut self, [x, y]: [u32; 2]) -> &mut [f32] {
        let start = self.start(x, y);
        &mut self.values[start..][..self.stride]
    }

    /// For each channel of the colour or of an AOV that is a mean: its place in a pixel, and that of
    /// its remainder.
    pub(crate) fn summed(&self, aov: Option<Aov>) -> Vec<[usize; 2]> {
        let (Some(first), channels) =
            (aov.map_or(Some(0), |aov| self.first_channel(aov)), self.channels())
        else {
            return Vec::new();
        };
        let place = |name: &&str| channels.iter().position(|own| own.name == *name);
        (first..).zip(remainder_names(aov).iter().filter_map(place)).map(Into::into).collect()
    }

    /// Where the channels of an AOV start in a pixel, if the film has it.
    pub(crate) fn first_channel(&self, aov: Aov) -> Option<usize> {
        let before = &self.aovs[..self.aovs.iter().position(|&own| own == aov)?];
        Some(4 + before.iter().map(|&other| channel_names(other).len()).sum::<usize>())
    }

    fn start(&self, x: u32, y: u32) -> usize {
        let row = (y - self.region.y) as usize * self.region.width as usize;
        (row + (x - self.region.x) as usize) * self.stride
    }
}

impl PartialEq for Film {
    fn eq(&self, other: &Film) -> bool {
        (self.region, &self.aovs, self.has_sums) == (other.region, &other.aovs, other.has_sums)
            && self.values.iter().zip(&other.values).all(|(a, b)| a.to_bits() == b.to_bits())
    }
}

/// Samples below this count as zero, so that every mean has the full precision of an `f32`.
pub(crate) const LEAST_SAMPLE: f32 = 1e-20;

/// The mean of so many samples, and its [remainder](Film::with_sums).
#[inline]
pub(crate) fn split(sum: f64, spp: u32) -> [f32; 2] {
    let mean = (sum / f64::from(spp)) as f32;
    let remainder = sum.to_bits().wrapping_sub((f64::from(mean) * f64::from(spp)).to_bits());
    [mean, f32::from_bits(remainder as u32)]
}

/// The sum that was [split].
#[inline]
pub(crate) fn join([mean, remainder]: [f32; 2], spp: u32) -> f64 {
    let near = (f64::from(mean) * f64::from(spp)).to_bits();
    f64::from_bits(near.wrapping_add_signed(remainder.to_bits().cast_signed().into()))
}

#[cfg(test)]
mod tests {
    use octaray_math::hash::{hash, unit};

    use super::*;

    #[test]
    fn a_sum_comes_back_from_its_mean_and_remainder() {
        for case in 0..100_000 {
            let [a, b, c, d] = [0, 1, 2, 3].map(|i| hash(4 * case + i));
            let size = f64::from(unit(a)) + f64::from(unit(b)) / 3e7 - 0.25;
            let (sum, spp) =
                (size * libm::exp2(f64::from(c % 160) - 66.0), 1 + (d >> (8 + d % 24)));
            assert_eq!(join(split(sum, spp), spp).to_bits(), sum.to_bits(), "{sum} of {spp}");
        }
        assert_eq!(split(0.0, 7).map(f32::to_bits), [0, 0]);
    }
}
