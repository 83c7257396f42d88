//! Batch scripts, and handing them to Slurm.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::{fmt, thread};

use anyhow::{Result, anyhow, ensure};

use crate::shell::words;
use serde::Serialize;

/// One call of `sbatch`. Options are its arguments and never `#SBATCH` lines, which have no way to
/// quote every name.
#[derive(Serialize)]
pub(super) struct Batch {
    pub(super) options: Vec<String>,
    pub(super) script: String,
    /// Variables that would stand for options which do not suit this job.
    #[serde(skip)]
    pub(super) unset: &'static [&'static str],
}

/// A job in Slurm's queue.
pub(super) struct Queued {
    pub(super) number: u64,
    /// Present where several clusters could have taken it.
    pub(super) cluster: Option<String>,
    /// Whether sbatch reported a failure all the same, as it does after waiting for a failed job.
    pub(super) has_failed: bool,
}

/// A call that gave no job number.
pub(super) struct Failure {
    pub(super) error: anyhow::Error,
    /// What sbatch wrote to standard error, in lower case.
    pub(super) complaints: String,
    pub(super) may_be_queued: bool,
}

/// Words of the errors that leave open whether the controller got the request.
const LOST_REPLY: [&str; 5] = ["timed out", "timeout", "zero bytes", "socket", "receive"];

impl Queued {
    /// Reads `JOB` or `JOB;CLUSTER`, or the sentence that a wrapper without `--parsable` prints.
    fn parse(line: &str, has_failed: bool) -> Option<Queued> {
        let line = line.trim().trim_start_matches("Submitted batch job ");
        let (number, cluster) =
            line.split_once(';').or(line.split_once(" on cluster ")).unwrap_or((line, ""));
        let cluster = (!cluster.is_empty()).then(|| cluster.into());
        Some(Queued { number: number.parse().ok()?, cluster, has_failed })
    }
}

impl fmt::Display for Queued {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "job {}", self.number)?;
        self.cluster.iter().try_for_each(|cluster| write!(f, " on cluster {cluster}"))
    }
}

impl Batch {
    pub(super) fn submit(&self) -> Result<Queued, Failure> {
        let mut command = Command::new("sbatch");
        command.args(&self.options).stdin(Stdio::piped());
        for name in self.unset {
            command.env_remove(name);
        }
        let spawned = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut sbatch = spawned.map_err(|error| Failure {
            error: anyhow!(
                "cannot run `sbatch` ({error}); submit from a machine with Slurm, or use --dry-run"
            ),
            complaints: String::new(),
            may_be_queued: false,
        })?;
        let (stdin, stderr) = (sbatch.stdin.take(), sbatch.stderr.take());
        let mut complaints = String::new();
        let answer = thread::scope(|scope| {
            // The lines are shown as they come, because sbatch may retry for minutes.
            scope.spawn(|| {
                for line in stderr.into_iter().flat_map(|pipe| BufReader::new(pipe).split(b'\n')) {
                    let Ok(line) = line else { break };
                    let line = String::from_utf8_lossy(&line);
                    let _ = writeln!(io::stderr(), "{line}");
                    complaints += &line.to_lowercase();
                }
            });
            // Only a refusal breaks the pipe, and that is the better explanation.
            let _ = stdin.map(|mut stdin| stdin.write_all(self.script.as_bytes()));
            sbatch.wait_with_output()
        });
        let (error, may_be_queued) = match answer {
            Err(error) => (anyhow!("cannot read the answer of sbatch: {error}"), true),
            Ok(answer) => {
                let (text, status) = (String::from_utf8_lossy(&answer.stdout), answer.status);
                // A site may add notices before or after the number.
                let mut lines = text.lines().rev();
                if let Some(job) = lines.find_map(|line| Queued::parse(line, !status.success())) {
                    return Ok(job);
                } else if status.success() {
                    (anyhow!("sbatch gave no job number, but {:?}", text.trim()), true)
                } else if status.code().is_none()
                    || LOST_REPLY.iter().any(|words| complaints.contains(words))
                {
                    (anyhow!("sbatch got no answer ({status})"), true)
                } else {
                    (anyhow!("sbatch refused the job ({status})"), false)
                }
            }
        };
        Err(Failure { error, complaints, may_be_queued })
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

/// A path or value as text for a script.
pub(super) fn text(value: impl Into<OsString>) -> Result<String> {
    let value = value.into().into_string().map_err(|value| {
        anyhow!("{} is not UTF-8, which a batch script needs; rename it", value.display())
    })?;
    // sbatch takes such a script for one with DOS line ends, and refuses it.
    ensure!(!value.contains('\r'), "{value:?} has a carriage return, which Slurm refuses");
    Ok(value)
}
