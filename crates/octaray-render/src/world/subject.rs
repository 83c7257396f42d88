//! What a camera frames: a few points that stand for the scene, without any stray parts.

use glam::{BVec3, DVec3, Vec3, Vec3A};
use octaray::{Aabb, Ray, Scene};
use octaray_io::Region;
use octaray_scene::contents::{Built, Form, Prototype};
use rayon::prelude::*;

use crate::shading::{BOUNDED, Shading, flat_axes};
use crate::warp::circle;

/// The cells along each side of the grid that thins the points.
const CELLS: usize = 64;
/// Past this many points, objects are represented by their boxes.
const BUDGET: usize = 4_000_000;
/// A picture of a scene that fills less than this share of its bounds looks empty.
const SPARSE: f32 = 0.005;

pub(crate) struct Subject {
    /// Points of the surfaces that reach about as far as they do in every direction.
    pub(crate) outline: Vec<Vec3>,
    pub(crate) bounds: Aabb,
    /// Whether it leaves out far parts, beside which the rest would be too small to see.
    pub(crate) is_trimmed: bool,
}

/// Points of a prototype that reach about as far as it does in every direction.
pub(super) struct Outline {
    points: Vec<Vec3>,
    /// Where most of what can be seen of it lies.
    core: Region,
}

impl Subject {
    /// `outlines` has that of each prototype.
    pub(super) fn new(scene: &Scene, shading: &Shading, outlines: &[Outline]) -> Subject {
        let share = (BUDGET / shading.instances.len().max(1)).max(8);
        let boxes: Vec<_> =
            shading.prototypes.iter().map(|each| corners(each.geometry.bounds())).collect();
        let points = shading.instances.iter().flat_map(|instance| {
            let index = instance.prototype as usize;
            let own = &outlines[index].points;
            let points = if own.len() <= share { own } else { &boxes[index] };
            points.iter().map(|&point| instance.to_world.transform_point3(point))
        });
        let cores = shading.instances.iter().map(|instance| {
            let core = outlines[instance.prototype as usize]
                .core
                .transformed(&instance.to_world.as_daffine3());
            (core, core.size * core.size)
        });
        let all = scene.bounds();
        let near = cluster(points.clone(), visible_core(cores), all).filter(|_| is_sparse(scene));
        let outline = match near {
            Some(near) => thin(points.filter(|&point| holds(near, point)), near),
            None => thin(points, all),
        };
        Subject { outline, bounds: near.unwrap_or(all), is_trimmed: near.is_some() }
    }
}

impl Outline {
    pub(super) fn new(&Prototype { ref form, core, .. }: &Prototype, built: &Built) -> Outline {
        let ring = |count: u32| (0..count).map(move |step| circle(step as f32 / count as f32));
        let (bounds, Built { positions, triangles, .. }) = (built.geometry.bounds(), built);
        let points = match *form {
            Form::Mesh(_) => {
                let position = |vertex: u32| Vec3::from(positions[vertex as usize]);
                let corners = |triangle: &[u32; 3]| triangle.map(position);
                // The tree leaves out triangles that no ray can hit.
                let is_in = |point: &Vec3| holds(bounds, *point);
                let points = triangles.iter().flat_map(corners).filter(is_in);
                let thinned = triangles.par_chunks(1 << 16).map(|run| {
                    thin(fresh(run.as_flattened()).into_iter().map(position).filter(is_in), bounds)
                });
                let thinned = thinned.collect::<Vec<_>>().concat();
                let triangles = triangles.iter().map(|triangle| {
                    // A spike can have a large area, and still be too thin to see.
                    let [a, b, c] = corners(triangle).map(DVec3::from);
                    let region = Region::between(a.min(b).min(c), a.max(b).max(c));
                    (region, (b - a).cross(c - a).length_squared() / (region.size * region.size))
                });
                return Outline::of_many(thinned.into_iter(), points, triangles, core, bounds);
            }
            Form::Sphere(_) | Form::Spheres(_) => {
                let ball: Vec<Vec3> = if form.spheres().len() > 1000 {
                    Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]).collect()
                } else {
                    let meridian = |turn| ring(12).map(move |p| Vec3::from((turn * p.x, p.y)));
                    ring(12).take(6).flat_map(meridian).collect()
                };
                let points = form.spheres().iter().flat_map(|&[x, y, z, radius]| {
                    ball.iter().map(move |&direction| Vec3::new(x, y, z) + direction * radius)
                });
                let spheres = form.spheres().iter().map(|sphere| {
                    let [x, y, z, radius] = sphere.map(f64::from);
                    (Region { center: DVec3::new(x, y, z), size: 2.0 * radius }, radius * radius)
                });
                let points = points.filter(|point| point.is_finite());
                return Outline::of_many(points.clone(), points, spheres, core, bounds);
            }
            Form::Quad { corner, u, v } => vec![corner, corner + u, corner + v, corner + u + v],
            Form::Disk { center, radius, .. } => {
                let [right, up] = flat_axes(form);
                ring(24).map(|p| center + (right * p.x + up * p.y) * radius).collect()
            }
            Form::Plane { .. } => return Outline { points: Vec::new(), core: Region::default() },
            Form::Box { .. } | Form::Implicit { .. } => corners(bounds),
        };
        Outline { points, core }
    }

    /// Thins the points of many primitives, most of which lie in the `core`. The `likely` ones include
    /// all that a grid over the bounds keeps.
    fn of_many(
        likely: impl Iterator<Item = Vec3>,
        points: impl Iterator<Item = Vec3> + Clone,
        primitives: impl Iterator<Item = (Region, f64)> + Clone,
        core: Region,
        bounds: Aabb,
    ) -> Outline {
        let mut outline = Outline { points: thin(likely, bounds), core };
        if is_spread(core, bounds) {
            outline.core = visible_core(primitives);
            // A grid over all the bounds would reduce the cluster to a dot.
            if let Some(near) = cluster(points.clone(), outline.core, bounds) {
                outline.points.extend(thin(points.filter(|&point| holds(near, point)), near));
            }
        }
        outline
    }
}

/// The vertices, without most of those that have come shortly before.
fn fresh(vertices: &[u32]) -> Vec<u32> {
    let (mut recent, mut fresh, mut count) = ([u32::MAX; 1024], vec![0; vertices.len()], 0);
    for &vertex in vertices {
        fresh[count] = vertex;
        count +=
            usize::from(std::mem::replace(&mut recent[vertex as usize % 1024], vertex) != vertex);
    }
    fresh.truncate(count);
    fresh
}

/// The core of regions that each weigh as much as can be seen of them.
fn visible_core(regions: impl Iterator<Item = (Region, f64)> + Clone) -> Region {
    const SAMPLES: f64 = 255.0;
    let regions = regions.filter(|&(_, weight)| weight.is_normal());
    let step = regions.clone().map(|(_, weight)| weight).sum::<f64>() / SAMPLES;
    let mut due = 0.0;
    let samples = regions.filter_map(|(region, weight)| {
        due += weight;
        (due >= step).then(|| (region, std::mem::take(&mut due)))
    });
    Region::core(samples).unwrap_or_default()
}

fn is_spread(core: Region, bounds: Aabb) -> bool {
    core.size > 0.0 && f64::from(bounds.size().max_element()) > 8.0 * core.size
}

fn holds(bounds: Aabb, point: Vec3) -> bool {
    point.cmpge(bounds.min).all() && point.cmple(bounds.max).all()
}

/// The box around the points near the `core`, if a wide gap parts them from the rest.
fn cluster(points: impl Iterator<Item = Vec3>, core: Region, bounds: Aabb) -> Option<Aabb> {
    let (center, size) = (core.center.as_vec3(), core.size as f32);
    if !is_spread(core, bounds) {
        return None;
    }
    // The points by their distance, in shells that are each twice as wide as the one before.
    let mut shells = [Aabb::EMPTY; u64::BITS as usize];
    for point in points {
        let shell = &mut shells
            [(((point - center).abs().max_element() / size) as u64).max(1).ilog2() as usize];
        *shell = shell.include(point);
    }
    let gap = shells.windows(2).position(|pair| pair.iter().all(Aabb::is_empty))?;
    let near = shells[..gap].iter().copied().reduce(Aabb::union)?;
    (near.size().max_element() > 0.0 && !shells[gap..].iter().all(Aabb::is_empty)).then_some(near)
}

/// Whether the scene looks empty along every axis, in a square around its bounds.
fn is_sparse(scene: &Scene) -> bool {
    const SIDE: u32 = 64;
    let (center, size) = (scene.bounds().center(), scene.bounds().size().max_element());
    let across = |step: u32| size * ((step as f32 + 0.5) / SIDE as f32 - 0.5);
    (0..3).all(|axis| {
        let [ahead, right, up] = [0, 1, 2].map(|turn| Vec3::AXES[(axis + turn) % 3]);
        let ray = |i| {
            Ray::new(
                center + right * across(i % SIDE) + up * across(i / SIDE) - ahead * size,
                ahead,
            )
        };
        let rays: Vec<Ray> = (0..SIDE * SIDE).map(ray).collect();
        let seen =
            scene.query().mask(BOUNDED).any_hits(&rays).into_iter().filter(|&hit| hit).count();
        (seen as f32) < SPARSE * rays.len() as f32
    })
}

fn corners(bounds: Aabb) -> Vec<Vec3> {
    let corner =
        |i| Vec3::select(BVec3::new(i & 1 > 0, i & 2 > 0, i & 4 > 0), bounds.max, bounds.min);
    if bounds.is_empty() { Vec::new() } else { (0..8).map(corner).collect() }
}

/// Keeps one point in each cell of a grid, and the farthest point each way along each axis.
fn thin(points: impl Iterator<Item = Vec3>, bounds: Aabb) -> Vec<Vec3> {
    let scale = CELLS as f32 / bounds.size().max_element();
    let mut taken = vec![0_u64; CELLS * CELLS];
    let mut kept = Vec::new();
    let (mut extremes, mut reach) = (None, [Vec3A::INFINITY, Vec3A::NEG_INFINITY]);
    for point in points {
        let own = Vec3A::from(point);
        let cell = ((own - Vec3A::from(bounds.min)) * scale)
            .to_array()
            .map(|c| (c as u8).min(CELLS as u8 - 1));
        let row = &mut taken[usize::from(cell[0]) * CELLS + usize::from(cell[1])];
        if *row & 1 << cell[2] == 0 {
            *row |= 1 << cell[2];
            kept.push(point);
        }
        if !(own.cmplt(reach[0]) | own.cmpgt(reach[1])).any() {
            continue;
        }
        reach = [reach[0].min(own), reach[1].max(own)];
        for (axis, [low, high]) in extremes.get_or_insert([[point; 2]; 3]).iter_mut().enumerate() {
            if point[axis] < low[axis] {
                *low = point;
            } else if point[axis] > high[axis] {
                *high = point;
            }
        }
    }
    kept.extend(extremes.into_iter().flatten().flatten());
    kept
}
