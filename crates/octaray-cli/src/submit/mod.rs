//! `octaray submit`: a render as a Slurm job array, and a merge job that waits for it.

mod sbatch;

use std::path::PathBuf;
use std::{env, fs, path};

use anyhow::{Context, Result};
use clap::parser::ValueSource;
use clap::{ArgMatches, Args as _, value_parser};
use octaray_job::Shard;
use serde_json::json;

use self::sbatch::{Batch, text, words};
use crate::console::Console;
use crate::render::{self, Options};
use crate::{flags, input, units};

const EXAMPLES: &str = "\
Examples:
  octaray submit room.toml --integrator path --spp 65536 -o room.exr --shards 32 \\
      -- --partition=cpu --cpus-per-task=16 --time=2:00:00
  octaray submit helmet.glb --turntable 360 -o helmet.gif --dry-run";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// A mesh, a glTF model or a scene file (.toml) [default: a built-in scene]
    input: Option<PathBuf>,
    /// The picture: .png, .jpg, .exr, .gif or .apng. Parts and logs go in the folder FILE.parts
    #[arg(long, short, value_name = "FILE", default_value = "octaray.png")]
    output: PathBuf,
    /// The number of tasks in the job array
    #[arg(long, value_name = "N", default_value = "8", value_parser = value_parser!(u32).range(1..=Shard::MAX_COUNT.into()))]
    shards: u32,
    /// Run at most this many tasks at once
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    max_running: Option<u32>,
    /// Print the sbatch commands with their scripts, and submit nothing
    #[arg(long)]
    dry_run: bool,
    /// Do not load the scene here first, where it may be too large
    #[arg(long)]
    no_check: bool,
    /// Options for sbatch, given to both jobs
    #[arg(last = true, value_name = "SBATCH_OPTION")]
    sbatch: Vec<String>,
    #[command(flatten)]
    options: Options,
}

pub(crate) fn run(args: &Args, matches: &ArgMatches, console: &Console) -> Result<()> {
    check(args, console)?;
    let plan = Plan::new(args, matches)?;
    if args.dry_run {
        let [render, merge] = [plan.render(), plan.merge("RENDER_JOB")];
        let text = format!(
            "{}\n\n# RENDER_JOB stands for the number that the first sbatch prints.\n{}",
            render.to_shell(),
            merge.to_shell()
        );
        return console.result(&json!({ "render": render, "merge": merge }), text);
    }

    let folder = &plan.folder;
    fs::create_dir_all(folder).with_context(|| format!("{folder}: cannot create it"))?;
    let render_job = plan.render().submit().inspect_err(|_| {
        // This removes only an empty folder, so parts from an earlier submission stay.
        let _ = fs::remove_dir(folder);
    })?;
    let merge_job = plan.merge(&render_job.to_string()).submit().with_context(|| {
        let merge = plan.merge_command();
        format!("job {render_job} is queued, but not its merge; when it ends, run `{merge}`")
    })?;
    let text = format!(
        "Submitted job {render_job} with {}, and job {merge_job} to merge them into {}\n\
         Parts and logs go in {folder}",
        units::count(args.shards.into(), "task"),
        args.output.display(),
    );
    let report = json!({
        "render_job": render_job,
        "merge_job": merge_job,
        "shards": args.shards,
        "folder": folder,
    });
    console.result(&report, text)
}

/// Finds now what would otherwise fail every task after its wait in the queue.
fn check(args: &Args, console: &Console) -> Result<()> {
    let is_ours = |option: &&String| ["-a", "--ar", "--wr"].iter().any(|o| option.starts_with(o));
    if let Some(option) = args.sbatch.iter().find(is_ours) {
        return Err(flags::usage(format_args!(
            "`{option}` would replace the job array or its script; use --shards and --max-running"
        )));
    }
    args.options.tracing.building.start_threads()?;
    let description = args.options.picture.describe(args.input.as_deref())?;
    let outputs = render::check_outputs(&args.output, &description, console)?;
    if !args.no_check {
        let building = &args.options.tracing.building;
        let world = input::world(&description, building.quality, console)?;
        args.options.plan(&description, &world, &outputs, console)?;
    }
    Ok(())
}

/// The words of the two scripts. Every path is absolute, or relative to `here`.
struct Plan<'a> {
    args: &'a Args,
    program: String,
    here: String,
    input: Option<String>,
    output: String,
    folder: String,
    flags: Vec<String>,
}

impl<'a> Plan<'a> {
    fn new(args: &'a Args, matches: &ArgMatches) -> Result<Plan<'a>> {
        let output = text(path::absolute(&args.output)?)?;
        Ok(Plan {
            args,
            program: text(env::current_exe()?)?,
            here: text(env::current_dir()?)?,
            input: args.input.as_ref().map(|input| text(path::absolute(input)?)).transpose()?,
            folder: format!("{output}.parts"),
            output,
            flags: render_flags(matches)?,
        })
    }

    fn render(&self) -> Batch {
        let shards = self.args.shards;
        let limit = self.args.max_running.map(|limit| format!("%{limit}")).unwrap_or_default();
        let command = [&self.program, "render"].into_iter().chain(self.input.as_deref());
        let command = words(command.chain(self.flags.iter().map(String::as_str)));
        // Where Slurm does not bind tasks to cores, the default would take the whole node.
        let threads = match self.args.options.tracing.building.threads {
            Some(_) => "",
            None => r#" ${SLURM_CPUS_ON_NODE:+"--threads=$SLURM_CPUS_ON_NODE"}"#,
        };
        // With `exec`, Slurm's SIGTERM reaches the render, which then saves a checkpoint.
        let script = format!(
            "{preamble}exec {command} --resume{threads} \\\n    \
             --shard \"$SLURM_ARRAY_TASK_ID/{shards}\" \\\n    \
             -o {folder}/\"shard-$SLURM_ARRAY_TASK_ID-of-{shards}.exr\"\n",
            preamble = self.preamble("shard-$SLURM_ARRAY_TASK_ID.log"),
            folder = words([&self.folder]),
        );
        let array = format!("--array=1-{shards}{limit}");
        Batch { options: self.options("octaray-render", "shard-%a.log", &[&array]), script }
    }

    fn merge(&self, render_job: &str) -> Batch {
        let dependency = format!("--dependency=afterok:{render_job}");
        let fixed = [&dependency, "--kill-on-invalid-dep=yes"];
        Batch {
            options: self.options("octaray-merge", "merge.log", &fixed),
            script: format!("{}exec {}\n", self.preamble("merge.log"), self.merge_command()),
        }
    }

    fn merge_command(&self) -> String {
        let [program, folder, output] =
            [&self.program, &self.folder, &self.output].map(|path| words([path]));
        format!("{program} merge {folder}/shard-*-of-{}.exr -o {output}", self.args.shards)
    }

    /// Slurm drops every backslash from a log's path, and offers no way to escape one.
    fn slurm_can_log(&self) -> bool {
        !self.folder.contains('\\')
    }

    /// The start of a script, which opens its own log if Slurm cannot.
    fn preamble(&self, log: &str) -> String {
        let mut lines = format!("#!/bin/sh\nset -eu\ncd {}\n", words([&self.here]));
        if !self.slurm_can_log() {
            lines += &format!("exec >>{}/\"{log}\" 2>&1\n", words([&self.folder]));
        }
        lines
    }

    /// Our defaults, the user's options and then the fixed ones, as the last of a kind wins.
    fn options(&self, name: &str, log: &str, fixed: &[&str]) -> Vec<String> {
        // Slurm expands `%` anywhere in a log's path, the working folder included.
        let log = if self.slurm_can_log() {
            format!("{}/{log}", self.folder.replace('%', "%%"))
        } else {
            "/dev/null".into()
        };
        let mut options = vec![
            format!("--job-name={name}"),
            format!("--output={log}"),
            "--open-mode=append".into(),
            "--requeue".into(),
        ];
        options.extend_from_slice(&self.args.sbatch);
        options.extend(fixed.iter().chain(&["--parsable"]).map(|&option| option.into()));
        options
    }
}

/// The render flags as the user typed them.
fn render_flags(matches: &ArgMatches) -> Result<Vec<String>> {
    let mut flags = Vec::new();
    for flag in Options::augment_args(clap::Command::new("render")).get_arguments() {
        let id = flag.get_id().as_str();
        let (Some(name), Some(ValueSource::CommandLine)) =
            (flag.get_long(), matches.value_source(id))
        else {
            continue;
        };
        if flag.get_action().takes_values() {
            for value in matches.get_raw(id).into_iter().flatten() {
                flags.push(format!("--{name}={}", text(value)?));
            }
        } else {
            flags.push(format!("--{name}"));
        }
    }
    Ok(flags)
}
