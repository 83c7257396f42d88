//! How many samples fit in a time.
//!
//! A round brings every frame to one number of samples and cannot be taken back. So rounds get shorter
//! as the time runs out, each sized by the one before.

/// A turntable's first round is a trial of about so many frames.
const TRIAL_FRAMES: usize = 4;

/// The seconds of a round, unless fetching its frames makes longer ones worth their risk.
const ROUND: f64 = 30.0;

/// The rounds of a job. One without a time has only one.
pub(crate) struct Rounds {
    most: u32,
    seconds: Option<f64>,
    frames: usize,
    /// The samples that some tile had at the start.
    restored: u32,
    /// The samples that every frame has.
    reached: u32,
    /// The round under way, and its start.
    current: Option<(Round, Clock)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Round {
    pub(crate) spp: u32,
    /// One frame in this many takes part.
    pub(crate) stride: usize,
}

/// Seconds since the first round began.
#[derive(Clone, Copy, Default)]
pub(crate) struct Clock {
    pub(crate) all: f64,
    /// Those that went into samples, and not into reading and writing frames.
    pub(crate) tracing: f64,
}

impl Rounds {
    pub(crate) fn new(most: u32, seconds: Option<f64>, frames: usize, restored: u32) -> Rounds {
        Rounds { most, seconds, frames, restored, reached: 0, current: None }
    }

    /// The samples of every pixel, once there is no next round.
    pub(crate) fn spp(&self) -> u32 {
        self.reached
    }

    pub(crate) fn next(&mut self, now: Clock) -> Option<Round> {
        let round = match (self.current, self.seconds) {
            (None, None) => Round { spp: self.most, stride: 1 },
            (None, Some(_)) if self.restored > 0 => Round { spp: self.restored, stride: 1 },
            (None, Some(_)) => Round { spp: 1, stride: self.frames.div_ceil(TRIAL_FRAMES) },
            (Some((last, start)), seconds) => {
                let had = self.reached;
                self.reached = if last.stride == 1 { last.spp } else { had };
                let scale = self.frames as f64 / self.frames.div_ceil(last.stride) as f64;
                let tracing = scale * (now.tracing - start.tracing);
                let overhead = (scale * (now.all - start.all) - tracing).max(0.0);
                let step = if had < self.restored {
                    // Evening out a checkpoint tells nothing about the cost of a sample.
                    u32::from(now.all + overhead < seconds?)
                } else {
                    step(seconds?, now.all, overhead, tracing / f64::from(last.spp - had))
                };
                Round { spp: self.reached.saturating_add(step).clamp(1, self.most), stride: 1 }
            }
        };
        self.current = Some((round, now));
        (round.spp > self.reached).then_some(round)
    }
}

/// The samples to add, if each takes `cost` seconds and a round takes `overhead` besides.
fn step(seconds: f64, spent: f64, overhead: f64, cost: f64) -> u32 {
    let left = seconds - spent - overhead;
    if left < cost.max(seconds / 50.0) {
        return 0;
    }
    let is_last = left <= (seconds / 10.0).max(4.0 * overhead);
    let round = if is_last { 0.9 * left } else { (left / 2.0).min(ROUND.max(50.0 * overhead)) };
    ((round / cost) as u32).max(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The samples and the seconds of a job whose frames cost so much for a visit, a pass and a sample.
    fn simulate(mut rounds: Rounds, [visit, pass, sample]: [f64; 3]) -> (u32, f64) {
        let (mut clock, mut frames) = (Clock::default(), vec![rounds.restored; rounds.frames]);
        while let Some(Round { spp, stride }) = rounds.next(clock) {
            for had in frames.iter_mut().step_by(stride) {
                let tracing = pass + sample * f64::from(spp - *had);
                clock =
                    Clock { all: clock.all + visit + tracing, tracing: clock.tracing + tracing };
                *had = spp;
            }
        }
        assert!(frames.iter().all(|&spp| spp == rounds.spp()));
        (rounds.spp(), clock.all)
    }

    #[test]
    fn a_job_ends_near_its_time() {
        for (seconds, frames, restored, costs) in [
            (1.0, 1, 0, [0.0, 0.02, 0.01]),
            (3600.0, 1, 0, [0.0, 0.02, 2.0]),
            (10.0, 1, 500, [0.0, 0.02, 0.1]),
            (60.0, 60, 0, [0.03, 0.005, 0.004]),
            (600.0, 7, 3, [0.2, 0.02, 0.5]),
        ] {
            let (_, spent) = simulate(Rounds::new(1 << 24, Some(seconds), frames, restored), costs);
            assert!((0.9..1.03).contains(&(spent / seconds)), "{spent} of {seconds}");
        }
    }

    #[test]
    fn a_job_gets_at_least_one_sample_and_at_most_those_asked_for() {
        for frames in [1, 9] {
            let spp = |most, seconds| simulate(Rounds::new(most, seconds, frames, 0), [0.1; 3]).0;
            assert_eq!([spp(99, Some(1e-3)), spp(1, Some(1e9)), spp(99, Some(1e9))], [1, 1, 99]);
            assert_eq!(spp(99, None), 99);
        }
    }
}
