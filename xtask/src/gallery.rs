//! `cargo xtask gallery`: renders the pictures of the README and the docs into `docs/images/`.

use anyhow::{Result, ensure};

use crate::cargo;

/// Each picture's name, and the arguments of `octaray render` that make it.
const PICTURES: &[(&str, &str)] = &[
    ("knot", "scenes/knot.toml"),
    ("studio", "--size 640x360 --spp 32"),
    ("whitted", "scenes/whitted.toml --size 640x360 --spp 32"),
    ("cornell", "scenes/cornell.toml --size 360x360 --spp 256"),
    ("terrain", "scenes/terrain.toml --size 640x360 --spp 32"),
    ("shapes", "scenes/shapes.toml --size 640x360 --spp 32"),
    ("implicit", "scenes/implicit.toml --size 640x360 --spp 8"),
    ("instances", "scenes/instances.toml --size 640x360 --spp 16"),
    ("heat", "--size 640x360 --spp 4 --integrator heat"),
];

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The pictures to render, such as `cornell`; all by default
    names: Vec<String>,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let known: Vec<&str> = PICTURES.iter().map(|&(name, _)| name).collect();
    for name in &args.names {
        ensure!(known.contains(&name.as_str()), "`{name}` is not one of {}", known.join(", "));
    }
    for (name, arguments) in PICTURES {
        if args.names.is_empty() || args.names.iter().any(|chosen| chosen == name) {
            let mut command = cargo::octaray();
            command.current_dir(cargo::root()).arg("render").args(arguments.split(' '));
            cargo::run(command.arg("-o").arg(format!("docs/images/{name}.jpg")))?;
        }
    }
    Ok(())
}
