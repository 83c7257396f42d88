//! Everything that reaches the terminal. Results go to standard output; progress, notes, warnings
//! and errors to standard error. Nothing here panics when a stream is closed.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;

/// The `--json` and `--quiet` flags, which every command takes.
#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Messages")]
pub(crate) struct Console {
    /// Print the result as one JSON object
    #[arg(long, global = true)]
    pub(crate) json: bool,
    /// Show no progress and no closing line; warnings and errors still appear
    #[arg(long, short, global = true)]
    pub(crate) quiet: bool,
    /// The input that warnings, errors and bars are about, where there are many.
    #[arg(skip)]
    subject: Option<String>,
}

impl Console {
    /// The same console, whose messages name this input.
    pub(crate) fn about(&self, input: &Path) -> Console {
        Console { subject: Some(input.display().to_string()), ..*self }
    }

    /// Prints a command's result: `value` under `--json`, otherwise `text`.
    pub(crate) fn result(&self, value: &impl Serialize, text: impl Display) -> Result<()> {
        if self.json { print(serde_json::to_string_pretty(value)?) } else { print(text) }
    }

    /// Ends a command whose result is a file: `value` under `--json`, and the closing line.
    pub(crate) fn finish(&self, value: &impl Serialize, closing: impl Display) -> Result<()> {
        self.note(closing);
        self.report(value)
    }

    /// Prints `value` under `--json`.
    pub(crate) fn report(&self, value: &impl Serialize) -> Result<()> {
        if self.json { print(serde_json::to_string_pretty(value)?) } else { Ok(()) }
    }

    /// Says how the work is going, unless `--quiet`.
    pub(crate) fn note(&self, message: impl Display) {
        if !self.quiet {
            tell(message);
        }
    }

    pub(crate) fn warn(&self, message: impl Display) {
        tell(format_args!("warning: {}", self.with_subject(message.to_string())));
    }

    pub(crate) fn error(&self, error: &anyhow::Error) {
        tell(format_args!("error: {}", self.with_subject(Console::message(error))));
    }

    /// An error's text, without the frame that clap puts around its own.
    pub(crate) fn message(error: &anyhow::Error) -> String {
        format!("{error:#}").trim_start_matches("error: ").trim_end().into()
    }

    fn with_subject(&self, message: String) -> String {
        match &self.subject {
            Some(subject) if !message.starts_with(subject) => format!("{subject}: {message}"),
            _ => message,
        }
    }

    /// A bar over `steps` steps. It shows only on a terminal, and clears itself when dropped.
    pub(crate) fn bar(&self, message: impl Into<String>, steps: u64) -> ProgressBar {
        self.progress("{prefix}{msg} [{bar:30}] {percent}%, {eta} left", message.into(), steps)
    }

    /// Like [`Self::bar`], for work of unknown length.
    pub(crate) fn spinner(&self, message: impl Into<String>) -> ProgressBar {
        self.progress("{prefix}{msg} {spinner} {elapsed}", message.into(), 0)
    }

    fn progress(&self, template: &str, message: String, steps: u64) -> ProgressBar {
        let bar = if self.quiet { ProgressBar::hidden() } else { ProgressBar::new(steps) };
        let style = ProgressStyle::with_template(template).expect("the templates are constant");
        let bar = bar
            .with_style(style.progress_chars("=> "))
            .with_prefix(self.with_subject(String::new()))
            .with_message(message)
            .with_finish(ProgressFinish::AndClear);
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        bar
    }
}

fn print(text: impl Display) -> Result<()> {
    let mut out = io::stdout().lock();
    match writeln!(out, "{text}").and_then(|()| out.flush()) {
        // The reader, such as `head`, has all that it wants.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.context("cannot write to standard output"),
    }
}

fn tell(message: impl Display) {
    // A failure to write to standard error has nowhere left to be reported.
    let _ = writeln!(io::stderr(), "{message}");
}
