//! Finding every hit of each ray.

use anyhow::{Result, ensure};
use octaray::Scene;
use octaray_bench::{Interval, RaySet, Workload, interleave};

use crate::MAX_DISAGREEMENT;
use crate::cases::Input;
use crate::clock::Clock;
use crate::embree::{Collector, Embree};
use crate::motion::Timing;

const ROUNDS: usize = 3;

/// One random ray in so many is traced.
const THINNING: usize = 4;

/// The time for each ray, beside that of Embree's fastest call with a filter that collects the hits.
pub(crate) fn measure(input: &Input, embree: Option<&Embree>, clock: Clock) -> Result<Timing> {
    let scene = Scene::from_mesh(&input.mesh.positions, &input.mesh.triangles)?;
    let work = Workload::standard(&scene, &input.view, &[RaySet::Random], 0)?[0].thinned(THINNING);
    let theirs = embree.map(|embree| Collector::new(embree, &input.mesh)).transpose()?;
    let calls = theirs.as_ref().map_or(Vec::new(), Collector::calls);

    let (query, mut hits, mut offsets) =
        (scene.query().sequential(), Vec::new(), vec![0; work.rays.len() + 1]);
    let passes = interleave(1 + calls.len(), ROUNDS, |index| match (&theirs, index) {
        (Some(theirs), 1..) => theirs.pass(&work, calls[index - 1], clock),
        _ => {
            let (seconds, done) =
                clock.time(|| query.write_all_hits(&work.rays, &mut hits, &mut offsets));
            (seconds, done.map_or(0, |()| hits.len()))
        }
    });
    let agrees = |&(_, count): &(f64, usize)| {
        count.abs_diff(hits.len()) as f64 <= MAX_DISAGREEMENT * hits.len() as f64
    };
    ensure!(passes.iter().flatten().all(agrees), "{}: the numbers of all hits differ", input.name);

    let time = |passes: &Vec<(f64, usize)>| {
        Interval::of(passes.iter().map(|pass| pass.0 / work.rays.len() as f64))
    };
    let theirs = calls.iter().zip(&passes[1..]).map(|(call, passes)| (call.name(), time(passes)));
    Ok(Timing {
        name: format!("all hits of a random ray, {}", input.name),
        unit: ("ns", 1e9),
        ours: time(&passes[0]),
        embree: theirs.min_by(|a, b| a.1.median.total_cmp(&b.1.median)),
    })
}
