//! Flags and value syntax that several commands share.

use std::fmt::Display;
use std::str::FromStr;

use anyhow::{Context, Result};
use clap::builder::{PossibleValuesParser, RangedU64ValueParser, TypedValueParser};
use clap::error::ErrorKind;
use octaray::{Isa, Kernel, Quality};

/// More threads than any machine has cores, and few enough to start at once.
const MAX_THREADS: u64 = 4096;

/// How trees are built.
#[derive(clap::Args)]
#[command(next_help_heading = "Speed (hits are the same whatever is chosen)")]
pub struct Building {
    /// Worker threads [default: one for each core]
    #[arg(long, value_name = "N", value_parser = thread_count())]
    pub threads: Option<usize>,
    /// `fast` for a quicker build and slower rays; `high` for the reverse
    #[arg(long, default_value = "standard", value_parser = quality(), ignore_case = true)]
    pub quality: Quality,
}

impl Building {
    /// Starts the global pool and returns its size.
    pub fn start_threads(&self) -> Result<usize> {
        start_threads(self.threads)
    }
}

/// How trees are built and rays are traced.
#[derive(clap::Args)]
pub struct Tracing {
    #[command(flatten)]
    #[allow(missing_docs, reason = "clap would show them")]
    pub building: Building,
    /// The traversal; `auto` picks one for each run of rays
    #[arg(long, default_value = "auto", value_parser = kernel(), ignore_case = true)]
    pub kernel: Kernel,
    /// The instruction set; `auto` picks the best that the processor has
    #[arg(long, default_value = "auto", value_parser = isa(), ignore_case = true)]
    pub isa: Isa,
}

/// Starts the global pool and returns its size.
pub fn start_threads(threads: Option<usize>) -> Result<usize> {
    rayon::ThreadPoolBuilder::new()
        .num_threads(threads.unwrap_or(0))
        .build_global()
        .context("cannot start the worker threads; try a lower --threads")?;
    Ok(rayon::current_num_threads())
}

/// Parses one of the names, which also appear in the help and the completions.
pub(crate) fn one_of<T>(names: &[&'static str]) -> impl TypedValueParser<Value = T> + use<T>
where
    T: FromStr<Err: Display> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names)
        .try_map(|name| name.to_lowercase().parse().map_err(|error: T::Err| error.to_string()))
}

/// Parses the name of a kernel.
pub fn kernel() -> impl TypedValueParser<Value = Kernel> {
    one_of(&Kernel::ALL.map(Kernel::name))
}

/// Parses the name of an instruction set.
pub fn isa() -> impl TypedValueParser<Value = Isa> {
    one_of(&["auto", "portable", "avx2"])
}

/// Parses the name of a quality.
pub fn quality() -> impl TypedValueParser<Value = Quality> {
    one_of(&Quality::ALL.map(Quality::name))
}

/// Parses a number of threads.
pub fn thread_count() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=MAX_THREADS)
}

/// An error for flags that do not go together, which exits with status 2.
pub fn usage(message: impl Display) -> anyhow::Error {
    clap::Error::raw(ErrorKind::ArgumentConflict, format!("{message}\n")).into()
}

/// Parses `N` numbers with commas between them.
pub fn numbers<T: FromStr, const N: usize>(text: &str) -> Result<[T; N], String> {
    let parse = |item: &str| item.parse().map_err(|_| format!("cannot read `{item}` as a number"));
    let values: Vec<T> = text.split(',').map(str::trim).map(parse).collect::<Result<_, _>>()?;
    let found = values.len();
    values.try_into().map_err(|_| match N {
        1 => "expected one number, with a point before any decimals".into(),
        _ => format!("expected {N} numbers between commas, found {found}"),
    })
}

/// Parses `N` finite numbers, such as a point's `X,Y,Z`.
pub fn finite<const N: usize>(text: &str) -> Result<[f64; N], String> {
    let values: [f64; N] = numbers(text)?;
    if values.iter().all(|&value| (value as f32).is_finite()) {
        Ok(values)
    } else {
        Err("expected finite numbers".into())
    }
}

/// Parses one finite number.
pub fn real(text: &str) -> Result<f64, String> {
    finite(text).map(|[value]| value)
}
