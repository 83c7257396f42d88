//! Builds every tree for a case, and times and checks the entrants on its rays.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use octaray::{Hit, Quality, Query, Scene};
use octaray_bench::{Answers, Interval, RaySet, View, Workload, interleave};

use crate::cases::{Case, Content};
use crate::clock::Clock;
use crate::contenders::{Build, Comparison, Entrant, Tracer, Tree};
use crate::crates::{Bvh, Obvhs};
use crate::embree::Embree;
use crate::{leaks, ours, parts};

/// An entrant's calls are first tried on one ray in this many.
const TRIAL_THINNING: usize = 32;
const TRIAL_ROUNDS: usize = 2;
/// The second call of the trial is timed in full too if it took at most this multiple of the first.
const RUNNER_UP: f64 = 1.15;
const MAX_BUILD_ROUNDS: usize = 3;
/// Two hits on different primitives agree if they are this close, in diagonals of the scene.
const TOLERANCE: f32 = 1e-4;

/// The settings of a run.
pub(crate) struct Race<'a> {
    pub(crate) embree: Option<&'a Embree>,
    pub(crate) comparisons: Vec<&'static Comparison>,
    pub(crate) sets: Vec<RaySet>,
    pub(crate) rounds: usize,
    /// The rounds of the comparisons that take only part of each set.
    pub(crate) thinned_rounds: usize,
    pub(crate) clock: Clock,
}

/// All that was measured on one case.
pub(crate) struct Outcome {
    pub(crate) name: String,
    pub(crate) is_mesh: bool,
    pub(crate) primitives: usize,
    pub(crate) costs: BTreeMap<Tree, Cost>,
    /// By the comparison's title and the ray set's name: our side, then theirs.
    pub(crate) speeds: BTreeMap<(&'static str, String), [Speed; 2]>,
    /// The largest share of a ray set on which one of the tree's calls disagreed with `auto`.
    pub(crate) disagreement: BTreeMap<Tree, f64>,
}

pub(crate) struct Cost {
    pub(crate) seconds: f64,
    pub(crate) bytes: usize,
}

#[derive(Clone)]
pub(crate) struct Speed {
    /// The fastest call, if there was a choice.
    pub(crate) call: Option<String>,
    pub(crate) mrays: Interval,
}

impl<'a> Race<'a> {
    pub(crate) fn run(&self, case: &Case) -> Result<Outcome> {
        let is_mesh = matches!(case.content, Content::Mesh(_));
        let comparisons: Vec<&Comparison> = (self.comparisons.iter().copied())
            .filter(|pair| pair.ours.0.suits(&case.content) && pair.theirs.0.suits(&case.content))
            .collect();
        let builds = self.build_in_turns(&case.content, trees(&comparisons))?;

        let scene = ours::scene(&case.content, Quality::Standard)?;
        let view = case.view.unwrap_or_else(|| View::outside(&scene.bounds()));
        let query = ours::query(&scene, matches!(case.content, Content::Cutouts(_)));
        let mut judge = Judge {
            scene: &scene,
            query,
            clock: self.clock,
            checks_peers: true,
            disagreement: BTreeMap::new(),
        };
        let mut speeds = BTreeMap::new();
        let applies =
            |pair: &Comparison, set: &RaySet| pair.sets.contains(set) && case.content.takes(set);
        let sets = self.sets.iter().filter(|set| comparisons.iter().any(|pair| applies(pair, set)));
        let sets = Vec::from_iter(sets.copied());
        for (set, work) in sets.iter().zip(Workload::standard(&scene, &view, &sets, 0)?) {
            if work.rays.is_empty() {
                continue;
            }
            let comparisons =
                Vec::from_iter(comparisons.iter().copied().filter(|pair| applies(pair, set)));
            judge.checks_peers = !RaySet::HARD.contains(set);
            let finalists = judge.trial(&work, &comparisons, &builds);
            for thinning in comparisons.iter().map(|pair| pair.thinning).collect::<BTreeSet<_>>() {
                let heat: Vec<_> =
                    comparisons.iter().copied().filter(|pair| pair.thinning == thinning).collect();
                let rounds = if thinning == 1 { self.rounds } else { self.thinned_rounds };
                let best = judge.heat(&work.thinned(thinning), &heat, &finalists, rounds);
                for pair in heat {
                    let sides = [pair.ours, pair.theirs].map(|entrant| best[&entrant].clone());
                    speeds.insert((pair.title, work.name.clone()), sides);
                }
            }
        }
        let cost = |build: &Build| Cost { seconds: build.seconds, bytes: build.bytes };
        Ok(Outcome {
            name: case.name.clone(),
            is_mesh,
            primitives: case.content.primitives(),
            costs: builds.iter().map(|(&tree, build)| (tree, cost(build))).collect(),
            speeds,
            disagreement: judge.disagreement,
        })
    }

    /// How many rays each tree lets out of a closed mesh, if a point inside it can be found.
    pub(crate) fn leaks(&self, case: &Case) -> Result<Option<leaks::Leaks>> {
        let Content::Mesh(mesh) = &case.content else { return Ok(None) };
        let scene = ours::scene(&case.content, Quality::Standard)?;
        let Some(work) = leaks::rays(mesh, &scene) else { return Ok(None) };
        let mut escaped = BTreeMap::new();
        for tree in trees(&self.comparisons).into_iter().filter(|tree| tree.suits(&case.content)) {
            let build = self.build(&case.content, tree)?;
            escaped.insert(tree, leaks::count(&*build.tree, &work));
        }
        Ok(Some(leaks::Leaks { name: case.name.clone(), rays: work.rays.len(), escaped }))
    }

    /// The last build of each tree, with the median time of all.
    fn build_in_turns(&self, content: &Content, trees: Vec<Tree>) -> Result<Builds<'a>> {
        let mut builds = BTreeMap::new();
        let seconds = interleave(trees.len(), self.rounds.min(MAX_BUILD_ROUNDS), |index| {
            builds.remove(&trees[index]);
            let build = self.build(content, trees[index])?;
            Ok(builds.entry(trees[index]).or_insert(build).seconds)
        });
        let seconds =
            seconds.into_iter().map(Result::from_iter).collect::<Result<Vec<Vec<_>>>>()?;
        for (build, seconds) in builds.values_mut().zip(seconds) {
            build.seconds = Interval::of(seconds).median;
        }
        Ok(builds)
    }

    fn build(&self, content: &Content, tree: Tree) -> Result<Build<'a>> {
        match (tree, content) {
            (Tree::Octaray, _) => ours::build(content, Quality::Standard, self.clock),
            (Tree::OctarayHigh, _) => ours::build(content, Quality::High, self.clock),
            (Tree::OctarayFast, _) => ours::build(content, Quality::Fast, self.clock),
            (Tree::Welded, Content::Parts(parts)) => {
                ours::build(&Content::Mesh(parts::weld(parts)), Quality::Standard, self.clock)
            }
            (Tree::Obvhs, Content::Mesh(mesh)) => Ok(Obvhs::build(mesh, self.clock)),
            (Tree::Bvh, Content::Mesh(mesh)) => Ok(Bvh::build(mesh, self.clock)),
            _ => (self.embree.filter(|_| tree.is_embree()))
                .with_context(|| format!("{} cannot build this scene", tree.name()))?
                .build(content, tree, self.clock),
        }
    }
}

type Builds<'a> = BTreeMap<Tree, Build<'a>>;

/// The calls of an entrant that are timed in full.
struct Finalists<'a> {
    tracers: Vec<Tracer<'a>>,
    had_choice: bool,
}

fn entrants(comparisons: &[&Comparison]) -> BTreeSet<Entrant> {
    comparisons.iter().flat_map(|pair| [pair.ours, pair.theirs]).collect()
}

/// In order, each once.
fn trees(comparisons: &[&Comparison]) -> Vec<Tree> {
    let trees = entrants(comparisons).into_iter().map(|(tree, _)| tree);
    trees.chain([Tree::Octaray]).collect::<BTreeSet<_>>().into_iter().collect()
}

/// Times tracers, and holds every pass against the answers of `auto`.
struct Judge<'a> {
    scene: &'a Scene,
    query: Query<'a>,
    clock: Clock,
    /// On hard rays the peers are often wrong.
    checks_peers: bool,
    disagreement: BTreeMap<Tree, f64>,
}

impl Judge<'_> {
    /// Tries every call of each entrant on a sample, and keeps the one or two fastest.
    fn trial<'b>(
        &mut self,
        work: &Workload,
        comparisons: &[&Comparison],
        builds: &'b Builds,
    ) -> BTreeMap<Entrant, Finalists<'b>> {
        let sample = work.thinned(TRIAL_THINNING);
        let choose = |(tree, calls): Entrant| {
            let tracers = builds[&tree].tree.tracers(calls);
            if tracers.len() == 1 {
                return ((tree, calls), Finalists { tracers, had_choice: false });
            }
            let field: Vec<_> = tracers.iter().map(|tracer| (tree, tracer)).collect();
            let seconds = self.time(&sample, &field, TRIAL_ROUNDS);
            let least = seconds.into_iter().map(|seconds| Interval::of(seconds).low);
            let mut ranked: Vec<_> = least.zip(tracers).collect();
            ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
            let close = ranked[1].0 <= RUNNER_UP * ranked[0].0;
            let kept = ranked.into_iter().take(1 + usize::from(close)).map(|(_, tracer)| tracer);
            ((tree, calls), Finalists { tracers: kept.collect(), had_choice: true })
        };
        entrants(comparisons).into_iter().map(choose).collect()
    }

    /// The speed of the fastest finalist of each entrant in `comparisons`.
    fn heat(
        &mut self,
        work: &Workload,
        comparisons: &[&Comparison],
        finalists: &BTreeMap<Entrant, Finalists>,
        rounds: usize,
    ) -> BTreeMap<Entrant, Speed> {
        let (owners, field): (Vec<Entrant>, Vec<_>) = (entrants(comparisons).into_iter())
            .flat_map(|entrant| {
                finalists[&entrant].tracers.iter().map(move |tracer| (entrant, (entrant.0, tracer)))
            })
            .unzip();
        let seconds = self.time(work, &field, rounds);
        let mut best: BTreeMap<Entrant, Speed> = BTreeMap::new();
        for ((entrant, (_, tracer)), seconds) in owners.into_iter().zip(field).zip(seconds) {
            let mrays = Interval::millions_per_second(work.rays.len(), &seconds);
            if best.get(&entrant).is_none_or(|other| other.mrays.median < mrays.median) {
                let call = finalists[&entrant].had_choice.then(|| tracer.name.clone());
                best.insert(entrant, Speed { call, mrays });
            }
        }
        best
    }

    fn time(&mut self, work: &Workload, field: &[(Tree, &Tracer)], rounds: usize) -> Vec<Vec<f64>> {
        let reference = Answers::of(self.query, work);
        let mut answers = reference.clone();
        let tolerance = TOLERANCE * self.scene.bounds().size().length();
        let agree = |ray: usize, a: &Hit, b: &Hit| {
            (a.object, a.primitive) == (b.object, b.primitive)
                || (a.t - b.t).abs() * work.rays[ray].direction.length() <= tolerance
        };
        interleave(field.len(), rounds, |index| {
            let (tree, tracer) = field[index];
            answers.spoil(&reference);
            let seconds = (tracer.pass)(work, &mut answers, self.clock);
            let wrong = if tree.is_octaray() {
                answers.mismatches(&reference)
            } else if self.checks_peers {
                answers.disagreements(&reference, agree)
            } else {
                0
            };
            let worst = self.disagreement.entry(tree).or_default();
            *worst = worst.max(wrong as f64 / work.rays.len() as f64);
            seconds
        })
    }
}
