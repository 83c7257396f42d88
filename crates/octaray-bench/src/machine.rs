//! What the figures were measured on.

use octaray::Isa;
use serde::Serialize;
use sysinfo::{CpuRefreshKind, RefreshKind, System};

/// The processor, and how this program was compiled.
#[derive(Clone, Debug, Serialize)]
pub struct Machine {
    /// The processor's name.
    pub cpu: String,
    /// The logical cores that this process may use.
    pub cores: usize,
    /// The best back end that the processor runs.
    pub isa: &'static str,
    /// The target triple.
    pub target: &'static str,
    /// The compiler and its version.
    pub compiler: &'static str,
    /// Cargo's optimisation level.
    pub opt_level: &'static str,
    /// Any extra compiler flags.
    pub rustflags: &'static str,
    /// Octaray's version.
    pub version: &'static str,
}

impl Machine {
    /// Describes the machine that this program runs on.
    pub fn this() -> Machine {
        let system =
            System::new_with_specifics(RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing()));
        let brand = system.iter().flat_map(System::cpus).map(|cpu| cpu.brand().trim()).next();
        Machine {
            cpu: brand.filter(|brand| !brand.is_empty()).unwrap_or(std::env::consts::ARCH).into(),
            cores: std::thread::available_parallelism().map_or(1, usize::from),
            isa: Isa::best().name(),
            target: env!("TARGET"),
            compiler: env!("COMPILER"),
            opt_level: env!("OPT_LEVEL"),
            rustflags: env!("FLAGS"),
            version: env!("CARGO_PKG_VERSION"),
        }
    }
}
