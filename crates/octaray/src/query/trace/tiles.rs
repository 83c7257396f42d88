//! Taking rays that come row by row, as from a camera or a lidar, in tiles.
//!
//! A run of 64 rays along one row is too long for a bundle. Eight from each of eight rows are not.

use octaray_bvh::bundle::RAYS;

use crate::Ray;

/// The ray from which the next row is looked for. It is a little way in, as the two ends of a ring
/// of beams are neighbours too.
const ANCHOR: usize = 21;

/// Shorter rows make compact runs as they are.
const SHORTEST_ROW: usize = 24;

/// Rows may be this many times as far apart as the rays within one.
const WIDEST_GAP: f32 = 16.0;

/// The places of the rays tile by tile, if they come in rows.
pub(super) fn order(rays: &[Ray]) -> Option<Vec<u32>> {
    let (row, stretch) = rows(rays)?;
    let mut order = Vec::with_capacity(rays.len());
    let (mut rest, mut start) = (Vec::new(), 0);
    let best = height(stretch);
    while let Some(height) = ((rays.len() - start) / row).checked_ilog2().filter(|&log| log > 0) {
        let height = best.min(1 << height);
        let (width, starts) = (RAYS / height, (start..).step_by(row).take(height));
        for column in (0..row / width).map(|tile| tile * width) {
            starts.clone().for_each(|start| order.extend(places(start + column, width)));
        }
        starts.for_each(|start| rest.extend(places(start + row - row % width, row % width)));
        start += height * row;
    }
    order.extend(places(start, rays.len() - start).chain(rest));
    Some(order)
}

/// The rays in a band of tiles, if they come in rows.
pub(super) fn band(rays: &[Ray]) -> Option<usize> {
    rows(rays).map(|(row, stretch)| row * height(stretch))
}

/// The height that makes a tile about square.
fn height(stretch: f32) -> usize {
    [16, 8, 4].into_iter().find(|&height| stretch * (height * height) as f32 <= 128.0).unwrap_or(2)
}

fn places(start: usize, count: usize) -> std::ops::Range<u32> {
    start as u32..(start + count) as u32
}

/// The length of a row, and how many times as far apart the rows are as the rays within one.
fn rows(rays: &[Ray]) -> Option<(usize, f32)> {
    let [anchor, next, ..] = rays.get(ANCHOR..).filter(|_| rays.len() >= 4 * RAYS)? else {
        return None;
    };
    // Rays fan out from a point, or else their origins move.
    let fans_out = anchor.origin == next.origin;
    let point = |ray: &Ray| if fans_out { ray.direction } else { ray.origin };
    let gap = |a: usize, b: usize| point(&rays[a]).distance(point(&rays[b]));
    let step = gap(ANCHOR, ANCHOR + 1);
    let is_a_line = gap(ANCHOR - 12, ANCHOR) > 10.0 * step && gap(ANCHOR - 2, ANCHOR) < 3.0 * step;
    if !is_a_line {
        return None;
    }

    // The first place where the rays come back close to the anchor.
    let (from, later) = (point(anchor), &rays[ANCHOR + SHORTEST_ROW - 1..rays.len() / 2 + ANCHOR]);
    let squares = later.iter().map(|ray| point(ray).distance_squared(from));
    let near = (WIDEST_GAP * step) * (WIDEST_GAP * step);
    let found =
        squares.clone().zip(squares.skip(1)).position(|(own, next)| own <= near && own < next)?;
    let row = SHORTEST_ROW - 1 + found;
    let apart = gap(ANCHOR, ANCHOR + row);
    let holds_at = |share: usize| {
        let place = (rays.len() - row - 1) * share / 7;
        gap(place, place + row) <= 3.0 * apart.max(step)
    };
    (found > 0 && [2, 5, 7].into_iter().all(holds_at)).then_some((row, apart / step))
}

#[cfg(test)]
mod tests {
    use glam::{Vec2, Vec3};

    use super::*;

    /// The rays of a grid from some way into its first row, and where each is in it.
    fn grid(row: usize, count: usize, ray: impl Fn(Vec2) -> Ray) -> (Vec<Ray>, Vec<Vec2>) {
        let cell = |index: usize| Vec2::new((index % row) as f32, (index / row) as f32);
        (5..5 + count).map(|index| (ray(cell(index)), cell(index))).unzip()
    }

    fn camera(cell: Vec2) -> Ray {
        Ray::new(Vec3::ONE, (cell * 1e-3 - 0.3).extend(1.0).normalize())
    }

    #[test]
    fn rows_become_compact_runs_with_every_ray_once() {
        let parallel = |cell: Vec2| Ray::new((cell * Vec2::new(0.1, 0.3)).extend(9.0), Vec3::NEG_Z);
        for (row, count) in [(64, 4000), (724, 16384), (1920, 16384), (1000, 4096)] {
            for (rays, cells) in [grid(row, count, camera), grid(row, count, parallel)] {
                let mut order = order(&rays).unwrap();
                let is_compact = |run: &&[u32]| {
                    let first = cells[run[0] as usize];
                    run.iter().all(|&ray| cells[ray as usize].distance(first) < 17.0)
                };
                let compact = order.chunks(RAYS).filter(is_compact).count();
                assert!(compact * RAYS > count * 2 / 3, "{compact} runs of rows of {row}");
                order.sort_unstable();
                assert!(order.into_iter().eq(0..count as u32));
            }
        }
    }

    #[test]
    fn other_orders_are_left_alone() {
        let (mut rays, _) = grid(512, 8192, camera);
        let tiles = Vec::from_iter(order(&rays).unwrap().into_iter().map(|ray| rays[ray as usize]));
        assert_eq!(order(&tiles), None);
        assert_eq!(order(&grid(9000, 8192, camera).0), None);
        assert_eq!(order(&[rays[0]; 1000]), None);
        fastrand::Rng::with_seed(1).shuffle(&mut rays);
        assert_eq!(order(&rays), None);
    }
}
