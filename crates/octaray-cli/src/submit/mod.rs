//! `octaray submit`: a render as a Slurm job array, and a merge job that waits for it.

mod options;
mod sbatch;

use std::path::{Path, PathBuf};
use std::{env, fs, path};

use anyhow::{Context, Result, anyhow, ensure};
use clap::{ArgMatches, value_parser};
use octaray_job::{Destination, Error, Shard};
use serde_json::json;

use self::sbatch::{Batch, Failure, text};
use crate::console::Console;
use crate::finishing::Finishing;
use crate::render::{self, Options};
use crate::shell::{self, words};
use crate::{flags, input, output, units};

/// Slurm's default MaxArraySize is 1001, and the indices of tasks lie below it.
const USUAL_MOST_SHARDS: u32 = 1000;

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
    /// Do not load the scene or the denoiser here first, where they may not fit or be missing
    #[arg(long)]
    no_check: bool,
    /// Options for sbatch, given to both jobs
    #[arg(last = true, value_name = "SBATCH_OPTION")]
    sbatch: Vec<String>,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    finishing: Finishing,
}

pub(crate) fn run(args: &Args, matches: &ArgMatches, console: &Console) -> Result<()> {
    options::check(&args.sbatch)?;
    if args.options.timed.time.is_some() {
        let hint = "Slurm's own --time goes after `--`";
        return Err(flags::usage(format_args!("{}. {hint}", Error::TimedShard)));
    }
    let path = render::fill(&args.output, args.input.as_deref());
    let plan = Plan::new(args, &path, matches)?;
    check(args, &path, plan.folder.as_ref(), console)?;
    if args.dry_run {
        if args.shards > USUAL_MOST_SHARDS {
            console.warn(array_hint(args.shards));
        }
        let [render, merge] = [plan.render(), plan.merge("RENDER_JOB", None)];
        let text = format!(
            "{}\n\n# RENDER_JOB stands for the number that the first sbatch prints.\n{}",
            render.to_shell(),
            merge.to_shell()
        );
        return console.result(&json!({ "render": render, "merge": merge }), text);
    }

    let folder = &plan.folder;
    // An earlier submission may be waiting to use a folder that is still empty.
    let is_new = !Path::new(folder).exists();
    fs::create_dir_all(folder).with_context(|| format!("{folder}: cannot create it"))?;
    let merge = plan.merge_command();
    let render_job = plan.render().submit().map_err(|Failure { error, complaints, may_be_queued }| {
        if may_be_queued {
            return anyhow!("{error}. The array may be queued: see `squeue`, and when it ends, run `{merge}`");
        }
        if is_new {
            let _ = fs::remove_dir(folder);
        }
        let is_too_long = complaints.contains("job array")
            || args.shards > USUAL_MOST_SHARDS && !complaints.is_empty();
        if is_too_long { anyhow!("{error}. {}", array_hint(args.shards)) } else { error }
    })?;
    let cluster = render_job.cluster.as_deref();
    let merge_job =
        plan.merge(&render_job.number.to_string(), cluster).submit().map_err(|failure| {
            let merge_job =
                if failure.may_be_queued { "perhaps not its merge" } else { "not its merge" };
            anyhow!(
                "{}. Slurm has {render_job}, but {merge_job}; when it ends, run `{merge}`",
                failure.error
            )
        })?;
    ensure!(
        !merge_job.has_failed,
        "{merge_job}, the merge of {render_job}, failed; see the logs in {folder}"
    );
    let text = format!(
        "Submitted {render_job} with {}, and job {} to merge them into {}\n\
         Parts and logs go in {folder}",
        units::count(args.shards.into(), "task"),
        merge_job.number,
        path.display(),
    );
    let report = json!({
        "render_job": render_job.number,
        "merge_job": merge_job.number,
        "cluster": cluster,
        "shards": args.shards,
        "folder": folder,
    });
    console.result(&report, text)
}

fn array_hint(shards: u32) -> String {
    format!(
        "--shards {shards} has to be below Slurm's MaxArraySize, which is {} unless `scontrol show \
         config` says otherwise; use fewer shards, and more cores for each with `-- --cpus-per-task=N`",
        USUAL_MOST_SHARDS + 1
    )
}

/// Finds now what would otherwise fail every task after its wait in the queue. The merge job knows
/// no scene, so this is also the only chance to keep it from replacing an input.
fn check(args: &Args, path: &Path, folder: &Path, console: &Console) -> Result<()> {
    let Args { input, options, finishing, .. } = args;
    let finish = if args.no_check { finishing.without_denoiser() } else { finishing.load()? };
    options.tracing.building.start_threads()?;
    let description = options.timed.describe(input.as_deref())?;
    let files = options.files(Destination { path, shard: None, finish }, &description, console)?;
    let mut inputs = output::named_inputs(input.as_deref(), &description);
    output::check_early(&inputs, &files, &[folder.into()])?;
    if !args.no_check {
        let world = input::world(&description, options.tracing.building.quality, console)?;
        inputs.extend(output::loaded_inputs(&world.assembly().report));
        output::check_early(&inputs, &files, &[folder.into()])?;
        options.job(&options.renderer(&description, &world, console)?)?;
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
    fn new(args: &'a Args, output: &Path, matches: &ArgMatches) -> Result<Plan<'a>> {
        let output = text(path::absolute(output)?)?;
        Ok(Plan {
            args,
            program: text(env::current_exe()?)?,
            here: text(env::current_dir()?)?,
            input: args.input.as_ref().map(|input| text(path::absolute(input)?)).transpose()?,
            folder: format!("{output}.parts"),
            output,
            flags: (shell::typed_flags::<Options>(matches).into_iter())
                .map(|(name, value)| text(shell::flag(&name, value)))
                .collect::<Result<_>>()?,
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
        let mut options = self.options("octaray-render", "shard-%a.log", &[&array]);
        options.retain(|option| !options::is_wait(option));
        Batch { options, script, unset: &["SBATCH_WAIT"] }
    }

    fn merge(&self, render_job: &str, cluster: Option<&str>) -> Batch {
        let dependency = format!("--dependency=afterok:{render_job}");
        // A job's number means nothing on another cluster.
        let cluster = cluster.map(|cluster| format!("--clusters={cluster}"));
        let mut fixed = vec![dependency.as_str(), "--kill-on-invalid-dep=yes"];
        fixed.extend(cluster.as_deref());
        Batch {
            options: self.options("octaray-merge", "merge.log", &fixed),
            script: format!("{}exec {}\n", self.preamble("merge.log"), self.merge_command()),
            unset: &["SBATCH_ARRAY_INX"],
        }
    }

    fn merge_command(&self) -> String {
        let [program, folder, output] =
            [&self.program, &self.folder, &self.output].map(|path| words([path]));
        let flags: String =
            self.args.finishing.words().iter().flat_map(|flag| [" ", flag]).collect();
        format!("{program} merge {folder}/shard-*-of-{}.exr{flags} -o {output}", self.args.shards)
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
