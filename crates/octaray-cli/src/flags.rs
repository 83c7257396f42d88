//! Flags and value syntax that several commands share.

use std::fmt::Display;
use std::str::FromStr;

use anyhow::{Context, Result};
use clap::builder::RangedU64ValueParser;
use clap::error::ErrorKind;

/// More threads than any machine has cores, and few enough to start at once.
const MAX_THREADS: u64 = 4096;

/// `--threads`.
#[derive(clap::Args)]
pub(crate) struct Threads {
    /// Worker threads [default: one for each core]
    #[arg(long, value_name = "N", value_parser = thread_count())]
    threads: Option<usize>,
}

impl Threads {
    /// Starts the global pool and returns its size.
    pub(crate) fn start(&self) -> Result<usize> {
        rayon::ThreadPoolBuilder::new()
            .num_threads(self.threads.unwrap_or(0))
            .build_global()
            .context("cannot start the worker threads; try a lower --threads")?;
        Ok(rayon::current_num_threads())
    }
}

pub(crate) fn thread_count() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=MAX_THREADS)
}

/// An error for flags that do not go together, which exits with status 2.
pub(crate) fn usage(message: impl Display) -> anyhow::Error {
    clap::Error::raw(ErrorKind::ArgumentConflict, format!("{message}\n")).into()
}

/// Parses `N` numbers with commas between them.
pub(crate) fn numbers<T: FromStr, const N: usize>(text: &str) -> Result<[T; N], String> {
    let parse = |item: &str| item.parse().map_err(|_| format!("cannot read `{item}` as a number"));
    let values: Vec<T> = text.split(',').map(str::trim).map(parse).collect::<Result<_, _>>()?;
    let found = values.len();
    values.try_into().map_err(|_| format!("expected {N} numbers between commas, found {found}"))
}

/// Parses `N` finite numbers, such as a point's `X,Y,Z`.
pub(crate) fn finite<const N: usize>(text: &str) -> Result<[f64; N], String> {
    let values: [f64; N] = numbers(text)?;
    if values.iter().all(|&value| (value as f32).is_finite()) {
        Ok(values)
    } else {
        Err("expected finite numbers".into())
    }
}
