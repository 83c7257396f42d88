//! Numbers as people read them.

use std::ops::RangeInclusive;
use std::time::Duration;

use indicatif::{FormattedDuration, HumanCount};

/// A count with its noun, such as `1 ray` or `2,048 rays`.
pub(crate) fn count(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(count), if count == 1 { "" } else { "s" })
}

/// Samples for each pixel, without separators, so that the number can be given to `--spp`.
pub(crate) fn samples(spp: &RangeInclusive<u32>) -> String {
    match (spp.start(), spp.end()) {
        (least, most) if least == most => format!("{least} spp"),
        (least, most) => format!("{least} to {most} spp"),
    }
}

pub(crate) fn time(seconds: f64) -> String {
    match seconds {
        ..0.01 => format!("{:.2} ms", seconds * 1e3),
        ..1.0 => format!("{:.0} ms", seconds * 1e3),
        ..120.0 => format!("{seconds:.2} s"),
        _ => FormattedDuration(Duration::from_secs(seconds as u64)).to_string(),
    }
}

pub(crate) fn rate(rays: u64, seconds: f64) -> String {
    format!("{:.2} Mrays/s", rays as f64 / seconds.max(1e-9) / 1e6)
}
