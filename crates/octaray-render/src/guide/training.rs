//! Learning a [`Guide`] from the paths of a pilot render.
//!
//! What a single path finds is too noisy to go by. So a ray counts as what all rays have found that
//! ended in the same cell.

use glam::{Vec3, Vec3A};
use rayon::prelude::*;

use super::{BINS, FACINGS, Grid, Guide, Shares, Table};
use crate::lanes::{index, splat};
use crate::vector::bulk;

/// A matt vertex of a path, and its bounce.
#[derive(Clone, Copy)]
pub(crate) struct Step {
    pub(crate) point: Vec3,
    pub(crate) normal: Vec3,
    /// The numbers that chose the bounce.
    pub(crate) numbers: [f32; 2],
    /// The luminance that its ray found, unless there was none.
    pub(crate) found: Option<f32>,
    /// Whether the next step is where that ray ended.
    pub(crate) is_followed: bool,
}

impl Step {
    pub(crate) fn new(point: Vec3, normal: Vec3, numbers: [f32; 2]) -> Step {
        Step { point, normal, numbers, found: None, is_followed: false }
    }
}

/// The cells along the room's longest side.
const SIDE: f32 = 10.0;
/// Each bin starts with so many rays that are worth its cell's mean.
const PRIOR: f64 = 4.0;
/// No bin counts as less than this share of that mean, which bounds the weight of a bounce.
const LEAST: f64 = 0.3;
/// A cell with fewer rays than this stays even.
const FEWEST: usize = 32;

impl Guide {
    /// `None` if the steps are too few.
    pub(crate) fn learn(steps: &[Step]) -> Option<Guide> {
        let room =
            bulk(steps.iter().step_by(steps.len() / 2048 + 1).map(|step| step.point).collect())?;
        let scale = Some(SIDE / room.size().max_element()).filter(|scale| scale.is_finite())?;
        let counts = Vec3A::from(room.size() * scale).ceil().max(Vec3A::ONE);
        let grid = Grid { corner: room.min.into(), scale, counts };
        let cell = |step: &Step| {
            index(&grid.cells::<f32>(splat(step.point.into()), splat(step.normal.into())), 0)
        };
        let (places, count) = (
            Vec::from_par_iter(steps.par_iter().map(cell)),
            counts.element_product() as usize * FACINGS,
        );

        // Of the rays that end in each cell: their number, and the sums of what they found and of its square.
        let mut arrivals = vec![[0.0; 3]; count];
        for (step, &next) in steps.iter().zip(&places[1..]) {
            if let (Some(found), true) = (step.found.map(f64::from), step.is_followed) {
                let [rays, sum, squares] = arrivals[next];
                arrivals[next] = [rays + 1.0, sum + found, squares + found * found];
            }
        }
        // The root of the mean square is what counts, but the mean is steadier.
        let worths = Vec::from_iter(
            arrivals
                .iter()
                .map(|[rays, sum, squares]| 0.3 * sum / rays + 0.7 * (squares / rays).sqrt()),
        );
        let (mut cells, mut tallies) = (vec![0; count], vec![Tally::default()]);
        for (at, step) in steps.iter().enumerate() {
            let Some(found) = step.found else { continue };
            if cells[places[at]] == 0 {
                cells[places[at]] = tallies.len() as u16;
                tallies.push(Tally::default());
            }
            let worth = if step.is_followed { worths[places[at + 1]] } else { found.into() };
            tallies[usize::from(cells[places[at]])].add(step.numbers, worth);
        }
        Some(Guide { grid, cells, tables: tallies.par_iter().map(Tally::table).collect() })
    }
}

/// For each bin of a cell: its rays, and the sum of the squares of what they are worth.
#[derive(Clone, Default)]
struct Tally([[[f64; 2]; BINS]; BINS]);

impl Tally {
    fn add(&mut self, numbers: [f32; 2], worth: f64) {
        let [inner, outer] = numbers.map(|number| (number * BINS as f32) as usize % BINS);
        let [rays, squares] = &mut self.0[outer][inner];
        (*rays, *squares) = (*rays + 1.0, *squares + worth * worth);
    }

    /// The density with the least variance goes with the root of the mean square.
    fn table(&self) -> Table {
        let [rays, squares] =
            [0, 1].map(|which| self.0.as_flattened().iter().map(|bin| bin[which]).sum::<f64>());
        let level = |outer: usize, inner: usize| {
            let mut pooled = [PRIOR, PRIOR * squares / rays];
            // The second number goes round the normal, and the first away from it.
            for (outer, across) in [(outer + BINS - 1, 0.5), (outer, 1.0), (outer + 1, 0.5)] {
                for (inner, along) in
                    [(inner.saturating_sub(1), 0.5), (inner, 1.0), ((inner + 1).min(BINS - 1), 0.5)]
                {
                    pooled = [0, 1].map(|which| {
                        pooled[which] + across * along * self.0[outer % BINS][inner][which]
                    });
                }
            }
            let level = (pooled[1] / pooled[0] / (squares / rays)).sqrt();
            if rays as usize >= FEWEST && level.is_finite() { level.max(LEAST) } else { 1.0 }
        };
        let levels: [[f64; BINS]; BINS] =
            std::array::from_fn(|outer| std::array::from_fn(|inner| level(outer, inner)));
        Table { outer: shares(levels.map(|row| row.iter().sum())), inner: levels.map(shares) }
    }
}

fn shares(levels: [f64; BINS]) -> Shares {
    let (total, mut sum) = (levels.iter().sum::<f64>(), 0.0);
    levels.map(|level| {
        sum += level;
        (sum / total) as f32
    })
}
