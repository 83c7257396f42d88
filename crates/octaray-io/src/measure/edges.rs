//! Whether a surface is closed.

use glam::DVec3;
use rayon::prelude::*;

use super::{Placed, finite_corners};
use crate::Mesh;

/// The most open edges for which instances are joined to each other, which takes 24 bytes for each.
const MOST_JOINED: u64 = 1 << 24;

/// Counts the edges that an odd number of triangles share, after welding positions that are equal
/// in f32. The surface is closed if there are none. The meshes must have been narrowed.
///
/// Instances close each other where their edges meet, unless over 16 million edges are open.
pub fn open_edges(placed: &[Placed]) -> u64 {
    let rims: Vec<_> = placed.iter().map(|(mesh, _)| rim(mesh)).collect();
    let meshes = || placed.iter().zip(&rims).filter(|(_, rim)| !rim.is_empty());
    let apart = meshes().map(|((_, copies), rim)| copies.len() as u64 * rim.len() as u64).sum();
    if meshes().map(|((_, copies), _)| copies.len()).sum::<usize>() < 2 || apart > MOST_JOINED {
        return apart;
    }
    let edges = || {
        meshes().flat_map(|((mesh, transforms), rim)| {
            transforms.iter().flat_map(move |transform| {
                let place = move |vertex| transform.transform_point3(mesh.position(vertex));
                rim.iter().map(move |edge| edge.map(place))
            })
        })
    };
    // Rounding in the transforms leaves noise that f32 would keep near zero, so a far finer grid
    // than f32's takes it out first. The odd offset keeps round numbers off the grid's ties.
    let largest = edges().flatten().map(|end| end.abs().max_element()).fold(0.0, f64::max);
    let step = libm::scalbn(1.0, libm::ilogb(largest.max(f64::MIN_POSITIVE)) - 30);
    let snapped = |end: DVec3| key(((end / step + 0.4321).floor() * step).as_vec3().into());
    let mut ends = Vec::with_capacity(apart as usize);
    let distinct = edges().map(|edge| edge.map(snapped)).filter(|[a, b]| a != b);
    ends.extend(distinct.map(|[a, b]| [a.min(b), a.max(b)]));
    ends.par_sort_unstable();
    odd_runs(&ends).count() as u64
}

/// Equal for equal positions. Adding zero turns -0 into 0.
fn key(position: [f32; 3]) -> [u32; 3] {
    position.map(|coordinate| (coordinate + 0.0).to_bits())
}

fn odd_runs<T: PartialEq + Copy>(sorted: &[T]) -> impl Iterator<Item = T> {
    sorted.chunk_by(|a, b| a == b).filter(|run| run.len() % 2 == 1).map(|run| run[0])
}

/// For each vertex, the first one at its position.
fn weld(positions: &[[f32; 3]]) -> Vec<u32> {
    let mut sorted: Vec<([u32; 3], u32)> =
        positions.iter().map(|&position| key(position)).zip(0..).collect();
    sorted.par_sort_unstable();
    let mut first = vec![0; positions.len()];
    for run in sorted.chunk_by(|a, b| a.0 == b.0) {
        run.iter().for_each(|&(_, vertex)| first[vertex as usize] = run[0].1);
    }
    first
}

/// The open edges of one mesh. A counting sort groups edges by their lower end, so that each takes
/// four bytes.
fn rim(mesh: &Mesh) -> Vec<[u32; 2]> {
    let welded = weld(&mesh.positions);
    let all_finite = mesh.positions.as_flattened().iter().all(|coordinate| coordinate.is_finite());
    let edges = || {
        let finite = mesh
            .triangles
            .iter()
            .filter(|triangle| all_finite || finite_corners(mesh, triangle).is_some());
        let welded = finite.map(|triangle| triangle.map(|vertex| welded[vertex as usize]));
        let sides = welded.flat_map(|[a, b, c]| [(a, b), (b, c), (c, a)]);
        sides.filter(|(a, b)| a != b).map(|(a, b)| (a.min(b) as usize, a.max(b)))
    };
    let mut starts = vec![0usize; welded.len() + 1];
    edges().for_each(|(low, _)| starts[low] += 1);
    let mut total = 0;
    for start in &mut starts {
        total += *start;
        *start = total;
    }
    // Each entry is now the end of its group, and counts down to the start as the group fills.
    let mut highs = vec![0; total];
    edges().for_each(|(low, high)| {
        starts[low] -= 1;
        highs[starts[low]] = high;
    });
    let mut open = Vec::new();
    for (group, low) in starts.windows(2).zip(0..) {
        let group = &mut highs[group[0]..group[1]];
        group.sort_unstable();
        open.extend(odd_runs(group).map(|high| [low, high]));
    }
    open
}
