use std::collections::{HashMap, HashSet};
use std::fmt::Write;

use glam::DVec3;

use crate::support::*;

/// The triangles have the polygon's area and winding, and its outline is their only boundary.
#[track_caller]
fn assert_covered(outline: &[[i32; 2]], axis: usize) {
    let mut text = String::new();
    for (index, &[a, b]) in outline.iter().enumerate() {
        let mut point = [5; 3];
        (point[(axis + 1) % 3], point[(axis + 2) % 3]) = (a, b);
        writeln!(text, "v {} {} {}\nvt {index}\nvt 0", point[0], point[1], point[2]).unwrap();
    }
    let face: String =
        (1..=outline.len()).map(|corner| format!(" {corner}/{}", 2 * corner - 1)).collect();
    let model = parse("a.obj", format!("{text}f{face}\n"));
    let mesh = &model.meshes[0];
    let n = outline.len();
    assert_eq!(mesh.triangles.len(), n - 2);

    let shoelace: i32 = (0..n)
        .map(|i| outline[i][0] * outline[(i + 1) % n][1] - outline[i][1] * outline[(i + 1) % n][0])
        .sum();
    let doubled = corners(&model)
        .into_iter()
        .map(|t| t.map(DVec3::from))
        .map(|[a, b, c]| (b - a).cross(c - a)[axis]);
    assert_eq!(doubled.map(f64::abs).sum::<f64>(), f64::from(shoelace.abs()), "{outline:?}");

    let edges: HashSet<_> =
        mesh.triangles.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]).collect();
    let boundary: HashSet<_> =
        edges.iter().copied().filter(|&(a, b)| !edges.contains(&(b, a))).collect();
    assert_eq!(boundary, (0..n as u32).map(|i| (i, (i + 1) % n as u32)).collect());
    for (index, triangle) in mesh.triangles.iter().enumerate() {
        assert_eq!(
            mesh.texcoords[0].corners(&mesh.triangles, index).map(|[u, _]| u as u32),
            *triangle
        );
    }
}

/// The outline of a random patch of grid cells, which is full of corners in line. `None` if the
/// patch has a hole or touches itself.
fn patch(rng: &mut fastrand::Rng) -> Option<Vec<[i32; 2]>> {
    let (mut cells, mut at) = (HashSet::new(), [0, 0]);
    for _ in 0..rng.usize(1..120) {
        cells.insert(at);
        at[rng.usize(..2)] += if rng.bool() { 1 } else { -1 };
    }
    let mut next = HashMap::new();
    for &[x, y] in &cells {
        let corners = [[x, y], [x + 1, y], [x + 1, y + 1], [x, y + 1]];
        for (side, beyond) in [[x, y - 1], [x + 1, y], [x, y + 1], [x - 1, y]].iter().enumerate() {
            if !cells.contains(beyond)
                && next.insert(corners[side], corners[(side + 1) % 4]).is_some()
            {
                return None;
            }
        }
    }
    let start = *next.keys().min()?;
    let outline: Vec<_> =
        std::iter::successors(Some(start), |at| Some(next[at]).filter(|&to| to != start)).collect();
    (outline.len() == next.len()).then_some(outline)
}

#[test]
fn random_outlines_are_covered_exactly() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut tried = 0;
    while tried < 1500 {
        let Some(mut outline) = patch(&mut rng) else { continue };
        if rng.bool() {
            outline.reverse();
        }
        if rng.bool() {
            let repeated = rng.usize(..outline.len());
            outline.insert(repeated, outline[repeated]);
        }
        let start = rng.usize(..outline.len());
        outline.rotate_left(start);
        assert_covered(&outline, rng.usize(..3));
        tried += 1;
    }
}

#[test]
fn darts_and_keyholes_are_covered_from_any_corner() {
    let dart = vec![[0, 0], [4, 2], [0, 4], [1, 2]];
    let keyhole =
        vec![[0, 0], [9, 0], [9, 9], [0, 9], [0, 0], [3, 3], [3, 6], [6, 6], [6, 3], [3, 3]];
    for mut outline in [dart, keyhole] {
        for _ in 0..outline.len() {
            outline.rotate_left(1);
            assert_covered(&outline, 2);
        }
    }
}
