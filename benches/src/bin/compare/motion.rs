//! Timing scenes that move, and the surfaces of hits, on one thread.

use std::path::Path;

use anyhow::Result;
use octaray::{Change, Geometry, Hit, Object, Quality, Scene, Surface};
use octaray_bench::{Interval, Mesh, RaySet, Workload, interleave};

use crate::cases::{self, Input};
use crate::clock::Clock;
use crate::embree::{self, Deforming, Embree};
use crate::lidar::{self, Frame, Scan, Sensor, Street};

/// These are short, so they get more rounds than the ray sets.
const ROUNDS: usize = 15;

const MILLISECONDS: (&str, f64) = ("ms", 1e3);

/// The seconds of one job.
pub(crate) struct Timing {
    pub(crate) name: String,
    /// Its name, and how many make a second.
    pub(crate) unit: (&'static str, f64),
    pub(crate) ours: Interval,
    /// By the fastest way, which is named.
    pub(crate) embree: Option<(String, Interval)>,
}

/// `embree` is where that is installed. Its devices share their threads, so no other may exist.
pub(crate) fn measure(input: &Input, embree: Option<&Path>, clock: Clock) -> Result<Vec<Timing>> {
    eprintln!("Timing moving scenes");
    rayon::ThreadPoolBuilder::new().num_threads(1).build()?.install(|| {
        let embree = embree.map(|prefix| Embree::load(prefix, c"threads=1")).transpose()?;
        on_this_thread(input, embree.as_ref(), clock)
    })
}

fn on_this_thread(input: &Input, embree: Option<&Embree>, clock: Clock) -> Result<Vec<Timing>> {
    let mut timings =
        vec![update(input, true, embree, clock)?, update(input, false, embree, clock)?];
    for (name, meshes) in [
        ("one 8-triangle mesh".to_owned(), vec![Mesh::ball(0)]),
        (input.name.clone(), vec![input.mesh.clone()]),
        ("different meshes".to_owned(), cases::assorted(lidar::MOVERS)),
    ] {
        let name = format!("lidar frame: {} x {name}", lidar::MOVERS);
        timings.push(frames(name, &Street::new(meshes, &input.mesh), embree, clock)?);
    }
    timings.extend(surfaces(input, clock)?);
    embree.map(Embree::check).transpose()?;
    Ok(timings)
}

/// Lets Octaray, which is contender 0, take turns with Embree's ways. `pass` also gets the round.
fn race(
    name: String,
    ways: Vec<String>,
    mut pass: impl FnMut(usize, usize) -> Result<f64>,
) -> Result<Timing> {
    let mut rounds = vec![0; 1 + ways.len()];
    let seconds = interleave(rounds.len(), ROUNDS, |contender| {
        rounds[contender] += 1;
        pass(contender, rounds[contender] - 1)
    });
    let interval =
        |seconds: Vec<Result<f64>>| Ok(Interval::of(Result::<Vec<_>>::from_iter(seconds)?));
    let intervals = seconds.into_iter().map(interval).collect::<Result<Vec<_>>>()?;
    let theirs = ways.into_iter().zip(intervals[1..].iter().copied());
    let embree = theirs.min_by(|a, b| a.1.median.total_cmp(&b.1.median));
    Ok(Timing { name, unit: MILLISECONDS, ours: intervals[0], embree })
}

/// Bringing a mesh's tree up to date, by a refit or else by the fast build.
fn update(
    Input { name, mesh, .. }: &Input,
    refits: bool,
    embree: Option<&Embree>,
    clock: Clock,
) -> Result<Timing> {
    let poses = [0.0, 1.0, 2.0].map(|phase| cases::bent(mesh, 0.03, phase));
    let theirs = embree.map(|embree| Deforming::new(embree, mesh, refits)).transpose()?;
    let deformable = Geometry::deformable_mesh(&mesh.positions, &mesh.triangles)?;
    let mut scene = Scene::merged([Object::new(deformable)])?;
    let (job, way) = if refits { ("refit", "refit") } else { ("fast build", "low quality") };
    race(
        format!("{job}: {name}"),
        theirs.iter().map(|_| way.into()).collect(),
        |contender, round| {
            let positions = &poses[round % poses.len()];
            if let (1, Some(theirs)) = (contender, &theirs) {
                return Ok(theirs.update(positions, clock));
            }
            let (seconds, done) = clock.time(|| match refits {
                true => scene.update([Change::Vertices(0, positions)]),
                false => Geometry::mesh_with_quality(positions, &mesh.triangles, Quality::Fast)
                    .and_then(|geometry| scene.update([Change::Geometry(0, &geometry)])),
            });
            Ok(done.map(|()| seconds)?)
        },
    )
}

fn frames(name: String, street: &Street, embree: Option<&Embree>, clock: Clock) -> Result<Timing> {
    let frames: Vec<Frame> = (0..=ROUNDS).map(|frame| street.frame(0.1 * frame as f32)).collect();
    let streets = embree.map(|embree| embree::Street::both(embree, street)).transpose()?;
    let ways: Vec<_> = (streets.iter().flatten())
        .flat_map(|street| street.calls().into_iter().map(move |call| (street, call)))
        .collect();
    let (mut sensor, mut scan) = (Sensor::new(street)?, Scan::default());
    let names = ways.iter().map(|(_, call)| call.name()).collect();
    let timing = race(name, names, |contender, round| match contender.checked_sub(1) {
        None => sensor.scan(&frames[round], clock),
        Some(way) => Ok(ways[way].0.scan(&frames[round], ways[way].1, &mut scan, clock)),
    })?;
    sensor.scan(&frames[1], clock)?;
    for (street, call) in ways {
        street.scan(&frames[1], call, &mut scan, clock);
        sensor.check(&scan)?;
    }
    Ok(timing)
}

/// The time for each hit, on the mesh and on an instance of it, for coherent rays and random ones.
fn surfaces(Input { name, mesh, view, .. }: &Input, clock: Clock) -> Result<Vec<Timing>> {
    let plain = Scene::from_mesh(&mesh.positions, &mesh.triangles)?;
    let turn = glam::Affine3A::from_rotation_y(0.01);
    let turned =
        Scene::new(plain.objects().map(|own| Object::new(own.geometry.clone()).transform(turn)))?;
    let mut timings = Vec::new();
    for work in Workload::standard(&plain, view, &[RaySet::Primary, RaySet::Random], 0)? {
        for (scene, kind) in [(&plain, ""), (&turned, "an instance of ")] {
            let found = work.rays.iter().zip(scene.closest_hits(&work.rays));
            let (rays, hits): (Vec<_>, Vec<Hit>) =
                found.filter_map(|(&ray, hit)| Some((ray, hit?))).unzip();
            let mut surfaces = vec![Surface::NONE; hits.len()];
            let name = format!("surfaces: {} rays on {kind}{name}", work.name);
            let timing = race(name, Vec::new(), |_, _| {
                let (seconds, done) =
                    clock.time(|| scene.query().write_surfaces(&rays, &hits, &mut surfaces));
                Ok(done.map(|()| seconds / hits.len().max(1) as f64)?)
            })?;
            timings.push(Timing { unit: ("ns a hit", 1e9), ..timing });
        }
    }
    Ok(timings)
}
