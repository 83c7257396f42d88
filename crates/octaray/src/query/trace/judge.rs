//! How `auto` chooses between bundles and the stream.

use octaray_bvh::Tree;

/// Beyond this many steps, packets do better than a bundle.
pub(super) const LARGEST_BUDGET: u32 = 1024;

/// A step of a bundle takes about as long as so many of the stream.
const STEPS_PER_BUNDLE_STEP: usize = 12;

/// How many steps each of a bundle's counts for. A large tree is not in the cache, and a bundle waits
/// for each node and leaf that the stream would have fetched ahead.
pub(super) fn slowness(tree: &Tree) -> u32 {
    match tree.bytes() >> 20 {
        ..24 => 1,
        24..72 => 2,
        _ => 3,
    }
}

/// Weighs bundles against the stream by the steps that each has taken so far.
#[derive(Clone, Copy)]
pub(super) struct Judge {
    /// The steps of a bundle that take as long as streaming its rays.
    par: u32,
    /// How far recent bundles have stayed under par.
    credit: u32,
    /// How often in a row that has run out. Each time, bundles rest for twice as many runs.
    failures: u32,
    rest: u32,
    /// Whether the run just judged ended a rest, after which the stream's cost is wanted.
    rested: bool,
}

impl Judge {
    /// Par where the stream has little to do.
    const LEAST_PAR: u32 = 56;

    pub const fn new() -> Self {
        Self { par: Self::LEAST_PAR, credit: Self::LEAST_PAR, failures: 0, rest: 0, rested: false }
    }

    /// The steps after which the next bundle gives up, unless bundles are resting.
    pub fn budget(&mut self) -> Option<u32> {
        self.rested = self.rest == 1;
        let resting = self.rest > 0;
        self.rest = self.rest.saturating_sub(1);
        (!resting).then_some(2 * self.par + self.credit)
    }

    /// Notes the steps of a bundle, or that it gave up.
    pub fn bundled(&mut self, steps: Option<u32>) {
        match steps.and_then(|steps| (self.credit + self.par).checked_sub(steps)) {
            Some(credit) => {
                self.credit = credit.min(3 * self.par);
                self.failures = if credit >= self.par { 0 } else { self.failures };
            }
            None => {
                self.failures = (self.failures + if steps.is_some() { 1 } else { 2 }).min(6);
                (self.credit, self.rest) = (0, 1 << self.failures);
            }
        }
    }

    pub fn rest_ends(&mut self) -> bool {
        std::mem::take(&mut self.rested)
    }

    /// Notes the steps that the stream took for some runs.
    pub fn streamed(&mut self, steps: usize, runs: usize) {
        let par = 24 + steps / runs / STEPS_PER_BUNDLE_STEP;
        self.par = par.clamp(Self::LEAST_PAR as usize, LARGEST_BUDGET as usize) as u32;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether each of 1000 runs is tried as a bundle, given what it would take as one and in a stream.
    fn tried(
        bundle_steps: impl Fn(usize) -> u32,
        stream_steps: impl Fn(usize) -> usize,
    ) -> Vec<bool> {
        let mut judge = Judge::new();
        let run = |index| {
            let budget = judge.budget();
            if let Some(budget) = budget {
                judge.bundled(Some(bundle_steps(index)).filter(|&steps| steps <= budget));
            } else if judge.rest_ends() {
                judge.streamed(stream_steps(index), 1);
            }
            budget.is_some()
        };
        (0..1000).map(run).collect()
    }

    fn count(tried: &[bool]) -> usize {
        tried.iter().filter(|&&tried| tried).count()
    }

    #[test]
    fn cheap_bundles_go_on_through_the_odd_costly_one() {
        assert_eq!(count(&tried(|_| 30, |_| 500)), 1000);
        assert_eq!(count(&tried(|run| if run % 10 == 9 { 150 } else { 30 }, |_| 500)), 1000);
    }

    #[test]
    fn costly_bundles_rest_for_longer_each_time_but_are_tried_again() {
        let tried = tried(|run| if run < 500 { 5000 } else { 30 }, |_| 500);
        let rests: Vec<_> = tried.split(|&tried| tried).map(<[_]>::len).take(5).collect();
        assert_eq!(rests, [0, 4, 16, 64, 64]);
        assert!(tried[500 + 64..].iter().all(|&tried| tried));
    }

    #[test]
    fn the_cost_of_the_stream_decides_what_is_costly() {
        assert!(count(&tried(|_| 300, |_| 1000)) < 30);
        assert!(count(&tried(|_| 300, |_| 4000)) > 990);
        let later = tried(|_| 300, |run| if run < 500 { 1000 } else { 4000 });
        assert_eq!(count(&later[500 + 2 * 64..]), 500 - 2 * 64);
    }
}
