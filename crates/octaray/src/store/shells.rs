//! The connected parts of a mesh that are closed, but whose triangles do not all face one way.
//!
//! Their winding numbers mean little. A point is inside one if a half-line crosses it an odd number of times.

use std::hash::BuildHasher;

use foldhash::HashMap;
use glam::{DVec3, Vec3};
use octaray_kernel::triangle::has_area;

use super::TriangleSet;
use super::rim::{Corner, Surplus, corner};
use crate::Error;

/// The most that the search takes for a triangle.
const TRIANGLE_BYTES: usize = 160;

/// With more edges between opposed triangles than this for each triangle, a shell faces no way.
const MOST_OPPOSED: f64 = 0.45;

pub(crate) struct Shells {
    /// The shell of each triangle. It is zero for those in none, and one for all in shells that face no way.
    numbers: Vec<u32>,
    /// Whether most of each faces inwards, as a cavity does.
    are_inward: Vec<bool>,
}

/// A connected part that has edges between opposed triangles.
#[derive(Default)]
struct Part {
    opposed: usize,
    is_open: bool,
    triangles: usize,
    /// It is zero if every triangle is there twice, when even edges are no sign of being closed.
    fingerprint: u64,
    /// Sums over the triangles of a corner, the normal, and their product.
    corners: DVec3,
    normals: DVec3,
    heights: f64,
    shell: u32,
}

impl Shells {
    /// Those among the triangles whose numbers are `wanted`. Their edges are taken out of `rim`.
    pub(super) fn find(
        set: &TriangleSet,
        wanted: &dyn Fn(u32) -> bool,
        rim: &mut Vec<Surplus>,
    ) -> Result<Option<Self>, Error> {
        Error::check_memory(TRIANGLE_BYTES * set.primitives)?;
        let lookup = set.lookup();
        let triangles = (0..set.primitives as u32)
            .map(|number| wanted(number).then(|| lookup.corners(number)).flatten());
        let mut links = Links::default();
        triangles.clone().flatten().for_each(|corners| links.join(corners.map(corner)));

        let mut parts = HashMap::<u32, Part>::default();
        for &([from, _], _) in rim.iter().filter(|(_, surplus)| surplus % 2 == 0) {
            parts.entry(links.part(from)).or_default().opposed += 1;
        }
        for corner in loose_ends(rim) {
            parts.entry(links.part(corner)).and_modify(|part| part.is_open = true);
        }
        let mut numbers = Vec::with_capacity(set.primitives);
        for corners in triangles {
            numbers.push(corners.map_or(u32::MAX, |[a, ..]| links.part(corner(a))));
            if let Some((part, corners)) =
                numbers.last().and_then(|own| parts.get_mut(own)).zip(corners)
            {
                part.add(corners);
            }
        }

        let mut are_inward = vec![false; 2];
        for part in parts.values_mut().filter(|part| !part.is_open && part.fingerprint != 0) {
            part.shell = 1;
            if part.opposed as f64 <= MOST_OPPOSED * part.triangles as f64 {
                part.shell = are_inward.len() as u32;
                are_inward
                    .push(part.heights < part.normals.dot(part.corners) / part.triangles as f64);
            }
        }
        let shell = |part: u32| parts.get(&part).map_or(0, |part| part.shell);
        numbers.iter_mut().for_each(|number| *number = shell(*number));
        rim.retain(|&([from, _], _)| shell(links.part(from)) == 0);
        Ok(parts.values().any(|part| part.shell != 0).then_some(Self { numbers, are_inward }))
    }

    /// The shell of a triangle, or zero.
    #[inline(always)]
    pub fn of(&self, number: u32) -> u32 {
        self.numbers[number as usize]
    }

    /// What a shell adds to the winding number of a point within it.
    pub fn sign(&self, shell: u32) -> i32 {
        if self.are_inward[shell as usize] { -1 } else { 1 }
    }
}

impl Part {
    fn add(&mut self, corners: [Vec3; 3]) {
        let ([a, b, c], mut sorted) = (corners.map(DVec3::from), corners.map(corner));
        let normal = (b - a).cross(c - a);
        sorted.sort_unstable();
        self.fingerprint ^= foldhash::quality::FixedState::default().hash_one(sorted);
        (self.triangles, self.corners) = (self.triangles + 1, self.corners + a);
        (self.normals, self.heights) = (self.normals + normal, self.heights + normal.dot(a));
    }
}

/// The corners at which an odd edge ends without another in line with it, as a T-junction would have.
fn loose_ends(rim: &[Surplus]) -> Vec<Corner> {
    let odd = rim.iter().filter(|(_, surplus)| surplus % 2 != 0);
    let mut ends = Vec::from_iter(odd.flat_map(|&([a, b], _)| [[a, b], [b, a]]));
    ends.sort_unstable();
    let is_loose = |edges: &&[[Corner; 2]]| {
        let (at, mut others) = (edges[0][0], Vec::from_iter(edges.iter().map(|edge| edge[1])));
        while let Some(end) = others.pop() {
            match others.iter().position(|&other| !has_area(bytemuck::cast([at, end, other]))) {
                Some(partner) => _ = others.swap_remove(partner),
                None => return true,
            }
        }
        false
    };
    ends.chunk_by(|a, b| a[0] == b[0]).filter(is_loose).map(|edges| edges[0][0]).collect()
}

/// Which corners are connected: a forest of disjoint sets.
#[derive(Default)]
struct Links {
    numbers: HashMap<Corner, u32>,
    parents: Vec<u32>,
}

impl Links {
    /// The same number for all corners that are connected so far.
    fn part(&mut self, corner: Corner) -> u32 {
        let Self { numbers, parents } = self;
        let mut at = *numbers.entry(corner).or_insert_with(|| {
            parents.push(parents.len() as u32);
            parents.len() as u32 - 1
        }) as usize;
        while parents[at] as usize != at {
            parents[at] = parents[parents[at] as usize];
            at = parents[at] as usize;
        }
        at as u32
    }

    fn join(&mut self, corners: [Corner; 3]) {
        let parts = corners.map(|corner| self.part(corner));
        let first = parts[0].min(parts[1]).min(parts[2]);
        parts.iter().for_each(|&part| self.parents[part as usize] = first);
    }
}
