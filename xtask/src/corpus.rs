//! `cargo xtask corpus DIR`: runs `octaray info` on a folder of files whose measures are known.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::cargo;

/// How far a bound may be off, as a share of the diagonal.
const BOUNDS_TOLERANCE: f64 = 1e-5;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A folder with an `expected.tsv`, as docs/formats.md describes
    dir: PathBuf,
    /// Check this `octaray` instead of building one
    #[arg(long)]
    binary: Option<PathBuf>,
    /// Expect this in place of a cell of the table
    #[arg(long, num_args = 3, value_names = ["PATH", "COLUMN", "VALUE"], allow_hyphen_values = true)]
    expect: Vec<String>,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let table = args.dir.join("expected.tsv");
    let text =
        fs::read_to_string(&table).with_context(|| format!("cannot read {}", table.display()))?;
    let mut lines =
        text.lines().filter(|line| !line.trim().is_empty()).map(|line| line.split('\t'));
    let columns = lines.next().context("the table is empty")?;
    let mut rows: Vec<Row> = lines.map(|cells| Row(columns.clone().zip(cells).collect())).collect();
    ensure!(!rows.is_empty(), "{} has no rows", table.display());
    for [path, column, value] in args.expect.as_chunks().0 {
        let row = rows.iter_mut().find(|row| row.0.get("path") == Some(&path.as_str()));
        let cell = row.and_then(|row| row.0.get_mut(column.as_str()));
        *cell.with_context(|| format!("the table has no `{column}` for {path}"))? = value;
    }

    let binary = args.binary.clone().map_or_else(build, Ok)?;
    let mut failures = 0;
    for row in &rows {
        let name = row.cell("path")?;
        if let Err(error) = check(&binary, &args.dir.join(name), row) {
            println!("FAILED {name}: {error:#}");
            failures += 1;
        }
    }
    println!("{} of {} files are as expected", rows.len() - failures, rows.len());
    ensure!(failures == 0, "{failures} files failed");
    Ok(())
}

/// Builds the binary in the dev profile, whose overflow checks are wanted here.
fn build() -> Result<PathBuf> {
    let mut command = cargo::command(&[
        "build",
        "--package",
        "octaray-cli",
        "--message-format=json-render-diagnostics",
    ]);
    let output = command.stderr(Stdio::inherit()).output().context("cannot start cargo")?;
    ensure!(output.status.success(), "the build failed");
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
    let mut binaries =
        messages.flatten().filter_map(|message| message["executable"].as_str().map(PathBuf::from));
    binaries.next().context("cargo built no binary")
}

struct Row<'a>(HashMap<&'a str, &'a str>);

impl Row<'_> {
    fn cell(&self, column: &str) -> Result<&str> {
        self.0.get(column).copied().with_context(|| format!("a row has no `{column}`"))
    }

    fn number(&self, column: &str) -> Result<f64> {
        self.cell(column)?.parse().with_context(|| format!("`{column}` is not a number"))
    }
}

fn check(binary: &Path, file: &Path, row: &Row) -> Result<()> {
    let output = Command::new(binary)
        .args(["info", "--json"])
        .arg(file)
        .output()
        .context("cannot start octaray")?;
    let message = String::from_utf8_lossy(&output.stderr);
    if row.number("triangles")? == 0.0 {
        let refused = output.status.code() == Some(1) && message.contains("no triangles");
        ensure!(refused, "expected `no triangles`, got {}: {}", output.status, message.trim());
        return Ok(());
    }
    ensure!(output.status.success(), "{}", message.trim());
    let info: Value = serde_json::from_slice(&output.stdout)?;
    let compare = |column: &str, found: &Value, tolerance: f64| {
        let expected = row.number(column)?;
        let close = found.as_f64().is_some_and(|found| (found - expected).abs() <= tolerance);
        ensure!(close, "{column} is {found}, expected {expected}");
        Ok(())
    };
    compare("triangles", &info["triangles"], 0.0)?;
    compare("area", &info["area"], row.number("area_rel_tol")? * row.number("area")?)?;

    let mut diagonal = 0f64;
    for axis in ["x", "y", "z"] {
        diagonal = diagonal
            .hypot(row.number(&format!("max_{axis}"))? - row.number(&format!("min_{axis}"))?);
    }
    for end in ["min", "max"] {
        for (index, axis) in ["x", "y", "z"].iter().enumerate() {
            compare(
                &format!("{end}_{axis}"),
                &info["bounds"][end][index],
                BOUNDS_TOLERANCE * diagonal,
            )?;
        }
    }
    Ok(())
}
