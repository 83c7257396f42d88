//! The cost of camera rays as colours, with a legend.

use glam::{Vec3, Vec4};
use octaray::{Kernel, Ray, Scene};
use octaray_io::srgb_to_linear;

const TITLE: &str = "TESTS PER RAY";
/// The legend's size and its bar's width, in cells. A letter is 3 by 5.
const LEGEND: [i64; 2] = [108, 26];
const BAR: i64 = 100;

/// The colours of a heat map, from no cost to a round number of tests.
#[derive(Clone, Copy, Debug)]
pub struct HeatScale {
    top: u32,
}

impl HeatScale {
    /// The box and primitive tests of each ray. The kernel is fixed, so that the picture is too.
    pub fn costs(scene: &Scene, rays: &[Ray]) -> Vec<u64> {
        let counts = scene.query().kernel(Kernel::Scalar).sequential().count_each(rays);
        counts.into_iter().map(|counts| counts.box_tests + counts.primitive_tests).collect()
    }

    /// A scale that nearly all of these costs fit under, so that a few grazing rays do not darken
    /// all the rest.
    pub fn new(costs: &[u64]) -> HeatScale {
        let mut costs = costs.to_vec();
        costs.sort_unstable();
        let high = costs.get(costs.len() * 199 / 200).copied().unwrap_or(0);
        let mut round =
            (0..8).flat_map(|power| [10, 20, 30, 40, 60, 80].map(|n| n * 10_u32.pow(power)));
        HeatScale { top: round.find(|&top| u64::from(top) >= high).unwrap_or(1_000_000_000) }
    }

    /// The cost that has the last colour.
    pub fn top(self) -> u32 {
        self.top
    }

    /// The 8-bit sRGB colour of a cost.
    pub fn color(self, cost: f64) -> [u8; 3] {
        colorous::INFERNO.eval_continuous(cost / f64::from(self.top)).as_array()
    }

    fn linear(self, cost: f64) -> Vec3 {
        self.color(cost).map(|byte| srgb_to_linear(f64::from(byte) / 255.0)).into()
    }

    /// The legend sits in the bottom left corner.
    fn legend(self, pixel: [u32; 2], [width, height]: [u32; 2]) -> Option<Vec3> {
        let cell = i64::from((width / 320).min(height / 180).max(1));
        let x = i64::from(pixel[0]) / cell - 3;
        let y = LEGEND[1] + 2 - i64::from(height - 1 - pixel[1]) / cell;
        if !(0..LEGEND[0]).contains(&x) || !(0..LEGEND[1]).contains(&y) {
            return None;
        }
        let (x, y) = (x - (LEGEND[0] - BAR) / 2, y - 3);
        if (0..BAR).contains(&x) && (7..13).contains(&y) {
            return Some(self.linear(f64::from(self.top) * (x as f64 + 0.5) / BAR as f64));
        }
        let labels = [0, 1, 2].into_iter().any(|halves: i64| {
            let text = (i64::from(self.top) * halves / 2).to_string();
            is_ink(&text, x - (BAR + 1 - 4 * text.len() as i64) * halves / 2, y - 15)
        });
        Some(Vec3::splat(if labels || is_ink(TITLE, x, y) { 1.0 } else { 0.02 }))
    }
}

/// The colour of a pixel whose rays cost this much on average.
pub(crate) fn pixel(scale: HeatScale, cost: f32, pixel: [u32; 2], size: [u32; 2]) -> Vec4 {
    scale.legend(pixel, size).unwrap_or_else(|| scale.linear(cost.into())).extend(1.0)
}

/// Whether the text covers this cell, counted from its top left.
fn is_ink(text: &str, x: i64, y: i64) -> bool {
    let letter = usize::try_from(x).ok().and_then(|x| text.as_bytes().get(x / 4));
    // Each octal digit is one row.
    let rows = match letter {
        Some(b'0') => 0o75557,
        Some(b'1') => 0o26227,
        Some(b'2') => 0o71747,
        Some(b'3') => 0o71717,
        Some(b'4') => 0o55711,
        Some(b'5') => 0o74717,
        Some(b'6') => 0o74757,
        Some(b'7') => 0o71111,
        Some(b'8') => 0o75757,
        Some(b'9') => 0o75717,
        Some(b'A') => 0o25755,
        Some(b'E') => 0o74647,
        Some(b'P') => 0o65644,
        Some(b'R') => 0o65655,
        Some(b'S') => 0o34216,
        Some(b'T') => 0o72222,
        Some(b'Y') => 0o55222,
        _ => return false,
    };
    x % 4 < 3 && (0..5).contains(&y) && rows >> (14 - 3 * y - x % 4) & 1 == 1
}
