//! `octaray view`: a scene in the browser.

use std::path::{self, PathBuf};

use anyhow::{Context, Result};
use clap::ArgMatches;
use octaray_render::Renderer;
use octaray_scene::Description;
use octaray_view::{Server, Viewer};
use serde_json::json;

use crate::console::Console;
use crate::flags::{Shot, Tracing};
use crate::{input, shell, units};

const EXAMPLES: &str = "\
Examples:
  octaray view scan.ply
  octaray view room.glb --integrator path --environment sky.hdr
  ssh -t -L 8000:127.0.0.1:8000 server octaray view scan.ply --port 8000 --no-open";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// A mesh, a glTF model or a scene file (.toml) [default: a built-in scene]
    input: Option<PathBuf>,
    /// The port on 127.0.0.1 [default: any that is free]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Print the address, but start no browser
    #[arg(long)]
    no_open: bool,
    #[command(flatten)]
    shared: Shared,
}

// With `render`.
#[derive(clap::Args)]
struct Shared {
    #[command(flatten)]
    shot: Shot,
    #[command(flatten)]
    tracing: Tracing,
}

pub(crate) fn run(args: &Args, matches: &ArgMatches, console: &Console) -> Result<()> {
    let (Shared { shot, tracing }, input) = (&args.shared, args.input.as_deref());
    tracing.building.start_threads()?;
    let mut description = input.map_or_else(|| Ok(Description::builtin()), Description::read)?;
    let filed = (description.camera.clone(), description.settings.clone());
    shot.apply(&mut description)?;
    let start = command_start(args, matches)?;
    let port = args.port.unwrap_or(0);
    let server = Server::bind(port)
        .with_context(|| format!("cannot listen on port {port}; choose another with --port"))?;
    let world = Box::leak(Box::new(input::world(&description, tracing.building.quality, console)?));
    let Description { camera, settings, .. } = description;
    // A wrong camera is reported here, and not in the page.
    Renderer::draft(world, &camera, &settings)?;

    let (report, url) = (&world.assembly().report, server.url());
    console.note(format_args!(
        "Loaded {} in {}. Ctrl-C stops the viewer, which is at",
        units::count(report.triangles, "triangle"),
        units::time(report.load_seconds + report.build_seconds),
    ));
    console.result(&json!({ "url": url, "port": server.port() }), &url)?;
    if !args.no_open
        && let Err(error) = open::that_detached(server.ticket())
    {
        console.warn(format_args!("cannot start a browser ({error}); open the address yourself"));
    }

    let name = input.and_then(|input| input.file_name()).map(|name| name.to_string_lossy());
    server.serve(Viewer {
        name: name.unwrap_or("The built-in scene".into()).into(),
        world,
        filed,
        given: (camera, settings),
        kernel: tracing.kernel,
        isa: tracing.isa,
        command: Box::new(move |flags| shell::words(start.iter().chain(&flags)) + " -o view.png"),
    })
}

/// The words that all views have in common. Paths are absolute, as the command will be pasted into
/// another terminal.
fn command_start(args: &Args, matches: &ArgMatches) -> Result<Vec<String>> {
    let mut words = vec!["octaray".into(), "render".into()];
    words.extend(args.input.as_ref().map(path::absolute).transpose()?.map(Into::into));
    for (name, value) in shell::typed_flags::<Shared>(matches) {
        let value = match value {
            _ if Viewer::DECIDES.contains(&name.as_str()) => continue,
            Some(file) if name == "environment" => Some(path::absolute(file)?.into()),
            value => value,
        };
        words.push(shell::flag(&name, value));
    }
    Ok(words.into_iter().map(|word| word.to_string_lossy().into()).collect())
}
