//! Interleaved timing and its statistics.

use serde::{Deserialize, Serialize};

/// The least probability with which an [`Interval`] holds the true median, given five samples.
const CONFIDENCE: f64 = 0.9;

/// An interval wider than this share of its median marks a timing as noisy.
const NOISY_WIDTH: f64 = 0.2;

/// Calls `pass` once for each of `contenders` to warm up, then once for each in each of `rounds`,
/// and returns what each contender's passes after the warm-up gave.
///
/// Taking turns spreads a machine's slow spells over all contenders. The order is shuffled for each
/// round so that none always inherits the caches of the same predecessor.
pub fn interleave<T>(
    contenders: usize,
    rounds: usize,
    mut pass: impl FnMut(usize) -> T,
) -> Vec<Vec<T>> {
    let mut order: Vec<usize> = (0..contenders).collect();
    let mut samples: Vec<Vec<T>> = order.iter().map(|_| Vec::new()).collect();
    for &contender in &order {
        pass(contender);
    }
    let mut rng = fastrand::Rng::with_seed(0);
    for _ in 0..rounds {
        rng.shuffle(&mut order);
        for &contender in &order {
            samples[contender].push(pass(contender));
        }
    }
    samples
}

/// A median with a confidence interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Interval {
    /// The median of the samples.
    pub median: f64,
    /// The lower end.
    pub low: f64,
    /// The upper end.
    pub high: f64,
}

impl Interval {
    /// The narrowest pair of order statistics that holds the true median with 90% confidence,
    /// whatever the distribution. Under five samples no pair does, and the interval is their range.
    /// Without samples it is NaN.
    pub fn of(samples: impl IntoIterator<Item = f64>) -> Interval {
        let mut sorted: Vec<f64> = samples.into_iter().collect();
        sorted.sort_by(f64::total_cmp);
        let Some(last) = sorted.len().checked_sub(1) else {
            return Interval { median: f64::NAN, low: f64::NAN, high: f64::NAN };
        };
        let trimmed = trimmed(sorted.len());
        Interval {
            median: sorted[last / 2].midpoint(sorted[last.div_ceil(2)]),
            low: sorted[trimmed],
            high: sorted[last - trimmed],
        }
    }

    /// Millions of items a second, from the `seconds` that passes over `items` took.
    pub fn millions_per_second(items: usize, seconds: &[f64]) -> Interval {
        // A pass can be shorter than the clock's tick.
        Interval::of(seconds.iter().map(|seconds| items as f64 / seconds.max(1e-9) / 1e6))
    }

    /// Whether the interval is wider than a fifth of the median.
    pub fn is_noisy(&self) -> bool {
        self.high - self.low > NOISY_WIDTH * self.median
    }
}

/// How many of `n` sorted samples can be dropped from each end. The number of samples below the
/// true median is binomial, and dropping `k` misses it when at most `k` lie on one side.
fn trimmed(n: usize) -> usize {
    // In logarithms, because 2^-n underflows.
    let mut log_term = -(n as f64) * std::f64::consts::LN_2;
    let mut tail = libm::exp(log_term);
    for k in 1..n {
        log_term += libm::log((n - k + 1) as f64 / k as f64);
        tail += libm::exp(log_term);
        if 2.0 * tail > 1.0 - CONFIDENCE {
            return k - 1;
        }
    }
    0
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ranks(n: u32) -> [f64; 3] {
        let interval = Interval::of((1..=n).rev().map(f64::from));
        [interval.low, interval.median, interval.high]
    }

    #[test]
    fn intervals_match_the_sign_test_table() {
        assert_eq!(ranks(1), [1.0, 1.0, 1.0]);
        assert_eq!(ranks(2), [1.0, 1.5, 2.0]);
        assert_eq!(ranks(5), [1.0, 3.0, 5.0]);
        assert_eq!(ranks(7), [1.0, 4.0, 7.0]);
        assert_eq!(ranks(8), [2.0, 4.5, 7.0]);
        assert_eq!(ranks(11), [3.0, 6.0, 9.0]);
        assert_eq!(ranks(20), [6.0, 10.5, 15.0]);
        assert_eq!(ranks(100), [42.0, 50.5, 59.0]);
    }

    #[test]
    fn one_slow_pass_in_nine_is_not_noise_but_three_are() {
        let with_slow = |slow| (0..9).map(|i| if i < slow { 2.0 } else { 1.0 }).collect::<Vec<_>>();
        let calm = Interval::millions_per_second(3_000_000, &with_slow(1));
        assert_eq!(calm, Interval { median: 3.0, low: 3.0, high: 3.0 });
        assert!(!calm.is_noisy());
        assert!(Interval::millions_per_second(3_000_000, &with_slow(3)).is_noisy());
    }

    #[test]
    fn each_round_has_each_contender_once_and_the_warm_up_is_dropped() {
        let mut turns = 0..;
        let samples = interleave(4, 6, |_| turns.next().unwrap());
        for turns in &samples {
            assert_eq!(turns.iter().map(|turn| turn / 4).collect::<Vec<_>>(), [1, 2, 3, 4, 5, 6]);
            assert!(turns.iter().any(|turn| turn % 4 != turns[0] % 4), "the order never changes");
        }
    }
}
