//! Cutting a mesh into parts, and welding parts into a mesh.

use std::collections::HashMap;

use glam::DAffine3;
use octaray_bench::Mesh;

#[derive(Clone)]
pub(crate) struct Part {
    pub(crate) mesh: Mesh,
    pub(crate) transform: DAffine3,
}

pub(crate) fn weld(parts: &[Part]) -> Mesh {
    let mut whole = Mesh::default();
    for Part { mesh, transform } in parts {
        whole.append(mesh, |point| transform.transform_point3(point.into()).as_vec3());
    }
    whole
}

/// So many runs of triangles, in their order.
pub(crate) fn runs(mesh: &Mesh, count: usize) -> Vec<Part> {
    let length = mesh.triangles.len().div_ceil(count).max(1);
    mesh.triangles.chunks(length).map(|triangles| part(mesh, triangles)).collect()
}

/// The sets of triangles that vertices join.
pub(crate) fn components(mesh: &Mesh) -> Vec<Part> {
    let mut parents = Vec::from_iter(0..mesh.positions.len() as u32);
    let root = |parents: &mut [u32], mut vertex: u32| {
        while parents[vertex as usize] != vertex {
            parents[vertex as usize] = parents[parents[vertex as usize] as usize];
            vertex = parents[vertex as usize];
        }
        vertex
    };
    for triangle in &mesh.triangles {
        let roots = triangle.map(|vertex| root(&mut parents, vertex));
        roots.into_iter().for_each(|each| parents[each as usize] = roots[0]);
    }
    let mut sorted = mesh.triangles.clone();
    let roots = Vec::from_iter((0..parents.len() as u32).map(|vertex| root(&mut parents, vertex)));
    let component = |triangle: &[u32; 3]| roots[triangle[0] as usize];
    sorted.sort_by_key(component);
    sorted.chunk_by(|a, b| component(a) == component(b)).map(|run| part(mesh, run)).collect()
}

/// Some triangles of a mesh, with only the vertices that they use.
fn part(whole: &Mesh, triangles: &[[u32; 3]]) -> Part {
    let (mut positions, mut known) = (Vec::new(), HashMap::new());
    let mut own = |vertex: u32| {
        *known.entry(vertex).or_insert_with(|| {
            positions.push(whole.positions[vertex as usize]);
            positions.len() as u32 - 1
        })
    };
    let triangles = triangles.iter().map(|triangle| triangle.map(&mut own)).collect();
    Part { mesh: Mesh { positions, triangles }, transform: DAffine3::IDENTITY }
}
