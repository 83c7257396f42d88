//! `octaray completions`: a completion script generated from the flags themselves.

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use crate::Cli;
use crate::console::Console;

const EXAMPLES: &str = "\
Examples:
  octaray completions bash > ~/.local/share/bash-completion/completions/octaray
  octaray completions fish > ~/.config/fish/completions/octaray.fish";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The shell that will read the script
    shell: Shell,
}

pub(crate) fn run(args: &Args, console: &Console) -> Result<()> {
    // The generator panics on a failed write, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "octaray", &mut script);
    let script = String::from_utf8(script)?;
    console.result(&serde_json::json!({ "script": script }), script.trim_end())
}
