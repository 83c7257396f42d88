//! Batch scripts, and handing them to Slurm.

use std::ffi::OsString;
use std::io::Write;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde::Serialize;

/// One call of `sbatch`. Options are its arguments and never `#SBATCH` lines, which have no way to
/// quote every name.
#[derive(Serialize)]
pub(super) struct Batch {
    pub(super) options: Vec<String>,
    pub(super) script: String,
}

impl Batch {
    /// Submits the script, and returns the job's number.
    pub(super) fn submit(&self) -> Result<u64> {
        let mut sbatch = Command::new("sbatch")
            .args(&self.options)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .context("cannot run `sbatch`; submit from a machine with Slurm, or use --dry-run")?;
        let sent = sbatch.stdin.take().map(|mut stdin| stdin.write_all(self.script.as_bytes()));
        let answer = sbatch.wait_with_output()?;
        // A refusal also breaks the pipe, and is the better explanation.
        ensure!(answer.status.success(), "sbatch refused the job ({})", answer.status);
        sent.transpose().context("cannot send the script to sbatch")?;
        // `--parsable` prints `JOB` or `JOB;CLUSTER`, after any notices that the site adds.
        let answer = String::from_utf8_lossy(&answer.stdout);
        let number = answer.lines().last().and_then(|line| line.split(';').next()?.parse().ok());
        number.with_context(|| format!("sbatch gave no job number, but {:?}", answer.trim()))
    }

    /// The call as a shell would need it, with the script as a here-document.
    pub(super) fn to_shell(&self) -> String {
        let mut end = String::from("END");
        while self.script.contains(&end) {
            end.push('_');
        }
        format!("sbatch {} <<'{end}'\n{}{end}", words(&self.options), self.script)
    }
}

/// Quotes words so that a POSIX shell reads each back as it is.
pub(super) fn words(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let quote = |word: &str| {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "%+,-./:=_".contains(c);
        if !word.is_empty() && word.chars().all(is_plain) {
            word.to_owned()
        } else {
            format!("'{}'", word.replace('\'', r"'\''"))
        }
    };
    words.into_iter().map(|word| quote(word.as_ref())).collect::<Vec<_>>().join(" ")
}

/// A path or value as text for a script.
pub(super) fn text(value: impl Into<OsString>) -> Result<String> {
    let value = value.into().into_string().map_err(|value| {
        anyhow::anyhow!("{} is not UTF-8, which a batch script needs; rename it", value.display())
    })?;
    // sbatch takes such a script for one with DOS line ends, and refuses it.
    ensure!(!value.contains('\r'), "{value:?} has a carriage return, which Slurm refuses");
    Ok(value)
}
