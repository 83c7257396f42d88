//! A one-node Slurm that lives and dies with a set of private namespaces.
//!
//! It runs without authentication, so nothing outside may be able to reach it, and its clients
//! must not be able to reach a real cluster. The network namespace sees to both. The process
//! namespace ends the daemons and their jobs when the test ends, however that happens.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use anyhow::{Context, Result, ensure};

use crate::cargo;

const PROGRAMS: [&str; 8] =
    ["unshare", "ip", "slurmctld", "slurmd", "sbatch", "scontrol", "sinfo", "squeue"];
const PATIENCE: Duration = Duration::from_secs(300);

/// This program again, as the first process of new namespaces.
pub(super) fn isolated_self() -> Result<Command> {
    let path = env::var_os("PATH").unwrap_or_default();
    for program in PROGRAMS {
        ensure!(
            env::split_paths(&path).any(|folder| folder.join(program).is_file()),
            "`{program}` is not on PATH; on Debian, install slurmctld, slurmd, slurm-client and \
             iproute2, and run this as root"
        );
    }
    let mut command = Command::new("unshare");
    command.args(["--net", "--pid", "--mount-proc", "--kill-child"]).arg(env::current_exe()?);
    Ok(command)
}

pub(super) struct Slurm {
    configuration: PathBuf,
}

impl Slurm {
    /// Starts the daemons with their state and logs in `folder`, and waits for the node.
    pub(super) fn start(folder: &Path) -> Result<Self> {
        connect_network()?;
        let slurm = Self { configuration: folder.join("slurm.conf") };
        fs::create_dir_all(folder.join("state"))?;
        fs::create_dir_all(folder.join("spool"))?;
        fs::write(&slurm.configuration, configuration(folder))?;
        for (daemon, args) in [("slurmctld", &["-D"][..]), ("slurmd", &["-D", "-N", "node"])] {
            let log = fs::File::create(folder.join(format!("{daemon}.log")))?;
            let mut command = slurm.command(daemon);
            command.args(args).stdout(Stdio::null()).stderr(log).spawn().context(daemon)?;
        }
        wait_for("the node to come up", || {
            let state = slurm.ask("sinfo", &["--noheader", "--format=%T"]);
            Ok(state.is_ok_and(|state| state == "idle"))
        })?;
        Ok(slurm)
    }

    /// A program that sees this Slurm, and none of the caller's Slurm settings.
    pub(super) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("PATH", env::var_os("PATH").unwrap_or_default());
        command.env("SLURM_CONF", &self.configuration);
        command
    }

    /// Runs a Slurm client and returns what it printed.
    pub(super) fn ask(&self, program: &str, args: &[&str]) -> Result<String> {
        output(self.command(program).args(args))
    }

    pub(super) fn wait_until_idle(&self) -> Result<()> {
        wait_for("the queue to empty", || self.is_idle())
    }

    pub(super) fn is_idle(&self) -> Result<bool> {
        Ok(self.ask("squeue", &["--noheader"])?.is_empty())
    }
}

/// Runs a command that has to succeed, and returns its standard output.
pub(super) fn output(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot start {command:?}"))?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{command:?} failed ({}): {complaint}", output.status);
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

pub(super) fn wait_for(event: &str, mut happened: impl FnMut() -> Result<bool>) -> Result<()> {
    let start = Instant::now();
    while !happened()? {
        ensure!(start.elapsed() < PATIENCE, "waited {PATIENCE:?} for {event}");
        thread::sleep(Duration::from_millis(100));
    }
    Ok(())
}

/// Slurm resolves names with `AI_ADDRCONFIG`, which finds nothing, not even 127.0.0.1, unless an
/// interface other than the loopback has an address. Both ends of the pair stay in the namespace.
fn connect_network() -> Result<()> {
    let up = output(Command::new("ip").args(["link", "show", "up"]))?;
    ensure!(
        std::process::id() == 1 && up.is_empty(),
        "refusing to start Slurm outside the test's own namespaces"
    );
    for step in [
        "link set lo up",
        "link add near type veth peer name far",
        "address add 192.0.2.1/24 dev near",
        "link set near up",
        "link set far up",
    ] {
        cargo::run(Command::new("ip").args(step.split(' ')))?;
    }
    Ok(())
}

fn configuration(folder: &Path) -> String {
    let folder = folder.display();
    // A requeued job waits for its credential to expire, by default for two minutes.
    format!(
        "\
ClusterName=octaray
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthType=auth/none
AuthInfo=cred_expire=10
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
NodeName=node NodeAddr=127.0.0.1 CPUs=2
PartitionName=render Nodes=node State=UP
"
    )
}
