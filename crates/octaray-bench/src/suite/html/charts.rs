//! Bar and line charts in inline SVG. Every scale starts at zero.

use maud::{Markup, html};

use crate::Interval;
use crate::suite::baseline::{Change, Verdict};

pub(super) struct Bar {
    pub(super) label: String,
    /// The CSS class that gives its colour.
    pub(super) class: &'static str,
    pub(super) value: Option<Interval>,
    /// The median, the interval and the speed-up, as text.
    pub(super) figures: [String; 3],
    pub(super) change: Option<Change>,
}

pub(super) fn bars(bars: Vec<Bar>) -> Markup {
    let top = highest(bars.iter().map(|bar| bar.value));
    let x = |value: f64| format!("{:.1}%", 100.0 * value / top);
    html! {
        div.bars {
            @for Bar { label, class, value, figures: [median, interval, speedup], change } in bars {
                span { (label) }
                svg class=(class) role="img" {
                    title { (interval) }
                    @if let Some(value) = value {
                        rect width=(x(value.median)) height="100%" rx="2" {}
                        line x1=(x(value.low)) x2=(x(value.high)) y1="50%" y2="50%" {}
                    }
                }
                span.figure { (median) }
                strong.figure { (speedup) }
                @match change {
                    Some(change) if change.verdict == Verdict::Faster => span.faster { (change) },
                    Some(change) if change.verdict == Verdict::Slower => span.slower { (change) },
                    _ => span {},
                }
            }
        }
    }
}

pub(super) struct Series {
    pub(super) label: &'static str,
    pub(super) class: &'static str,
    /// One for each tick.
    pub(super) values: Vec<Option<Interval>>,
}

/// `ticks` label evenly spaced places along the horizontal axis.
pub(super) fn lines(ticks: &[String], series: Vec<Series>) -> Markup {
    const LEFT: f64 = 32.0;
    const RIGHT: f64 = 340.0;
    const TOP: f64 = 24.0;
    const BOTTOM: f64 = 190.0;
    let highest = highest(series.iter().flat_map(|series| series.values.iter().copied()));
    let step = round_step(highest / 5.0);
    let steps = (highest / step).ceil();
    let decimals = -libm::log10(step).floor() as usize;
    let x =
        |tick: usize| (LEFT + (RIGHT - LEFT) * (tick as f64 + 0.5) / ticks.len() as f64).round();
    let y = |value: f64| (BOTTOM - (BOTTOM - TOP) * value / (steps * step)).round();
    html! {
        svg.plot viewBox="0 0 340 210" role="img" {
            @for value in (0..=steps as u32).map(|line| f64::from(line) * step) {
                line x1=(LEFT) x2=(RIGHT) y1=(y(value)) y2=(y(value)) {}
                text x=(LEFT - 6.0) y=(y(value) + 4.0) text-anchor="end" { (format!("{value:.decimals$}")) }
            }
            @for (tick, label) in ticks.iter().enumerate() {
                text x=(x(tick)) y=(BOTTOM + 16.0) text-anchor="middle" { (label) }
            }
            @for (index, series) in series.iter().enumerate() {
                @let points = || (0..).zip(&series.values).filter_map(|(tick, &value)| Some((x(tick), value?)));
                g class=(series.class) {
                    text x=(LEFT + 64.0 * index as f64) y="12" { "\u{25cf} " (series.label) }
                    polyline points={ @for (x, value) in points() { (x) "," (y(value.median)) " " } } {}
                    @for (x, value) in points() {
                        line x1=(x) x2=(x) y1=(y(value.low)) y2=(y(value.high)) {}
                        circle cx=(x) cy=(y(value.median)) r="3" {}
                    }
                }
            }
        }
    }
}

fn highest(values: impl Iterator<Item = Option<Interval>>) -> f64 {
    values.flatten().map(|value| value.high).fold(1e-6, f64::max)
}

/// The first of 1, 2 and 5 times a power of ten that reaches `least`.
fn round_step(least: f64) -> f64 {
    let power = libm::exp10(libm::log10(least).floor());
    power * [1.0, 2.0, 5.0].into_iter().find(|factor| factor * power >= least).unwrap_or(10.0)
}
