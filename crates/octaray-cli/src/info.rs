//! `octaray info`: what a file holds, and the tree built over it.

use std::path::PathBuf;

use anyhow::{Context, Result};
use indicatif::{HumanBytes, HumanCount};
use octaray::glam::DVec3;
use octaray_scene::{BuildOptions, Description};
use serde_json::json;

use crate::console::Console;
use crate::flags::Building;
use crate::{input, units};

const EXAMPLES: &str = "\
Examples:
  octaray info bunny.ply
  octaray info scan.ply.gz --json";

/// The text names this many materials or variants. The JSON has them all.
const NAMES_SHOWN: usize = 8;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// A mesh, a glTF model or a scene file (.toml)
    input: PathBuf,
    #[command(flatten)]
    building: Building,
}

pub(crate) fn run(args: &Args, console: &Console) -> Result<()> {
    args.building.start_threads()?;
    let options =
        BuildOptions { quality: args.building.quality, measure: true, ..Default::default() };
    let assembly =
        input::assemble(&args.input, &Description::read(&args.input)?, options, console)?;
    let loaded = &assembly.report;
    let survey = loaded.survey.as_ref().context("the meshes were not measured")?;
    let (meshes, tree) = (&survey.meshes, assembly.scene.stats());
    let closed = meshes.triangles > 0 && survey.open_edges == 0;
    let format = loaded.format.map_or("scene file".into(), |format| format.to_string());
    let corners = |[min, max]: [DVec3; 2]| json!({ "min": min.to_array(), "max": max.to_array() });
    let report = json!({
        "format": format,
        "objects": loaded.objects,
        "triangles": meshes.triangles,
        "vertices": meshes.vertices,
        "area": meshes.area,
        "bounds": meshes.bounds.map(corners),
        "origin": assembly.origin.to_array(),
        "closed": closed,
        "open_edges": survey.open_edges,
        "bad_triangles": { "non_finite": meshes.non_finite, "without_area": meshes.without_area },
        "materials": loaded.materials,
        "variants": loaded.variants,
        "bvh_bytes": tree.bytes,
        "bvh": {
            "nodes": tree.nodes,
            "leaves": tree.leaves,
            "references": tree.references,
            "depth": tree.depth,
        },
        "load_seconds": loaded.load_seconds,
        "build_seconds": loaded.build_seconds,
        "warnings": loaded.warnings,
    });

    let mut rows = vec![
        ("format", format),
        ("objects", HumanCount(loaded.objects as u64).to_string()),
        ("triangles", HumanCount(meshes.triangles).to_string()),
    ];
    if let Some([min, max]) = meshes.bounds {
        let size = (max - min).max_element();
        let open_edges = units::count(survey.open_edges, "open edge");
        rows.extend([
            ("vertices", HumanCount(meshes.vertices).to_string()),
            ("bounds", format!("{} to {}", point(min, size), point(max, size))),
            ("size", point(max - min, size)),
            ("area", rounded(meshes.area, meshes.area).to_string()),
            ("closed", if closed { "yes".into() } else { format!("no, {open_edges}") }),
        ]);
    }
    if assembly.origin != DVec3::ZERO {
        rows.push(("recentred on", point(assembly.origin, 1.0)));
    }
    let (flat, non_finite) = (HumanCount(meshes.without_area), HumanCount(meshes.non_finite));
    let nodes = units::count(tree.nodes as u64, "node");
    let (leaves, bytes) = (HumanCount(tree.leaves as u64), HumanBytes(tree.bytes as u64));
    let [load, build] = [loaded.load_seconds, loaded.build_seconds].map(units::time);
    rows.extend([
        ("bad triangles", format!("{flat} without area, {non_finite} not finite")),
        ("materials", listed(&loaded.materials)),
    ]);
    if !loaded.variants.is_empty() {
        rows.push(("variants", listed(&loaded.variants)));
    }
    rows.extend([
        ("tree", format!("{nodes}, {leaves} leaves, depth {}, {bytes}", tree.depth)),
        ("time", format!("{load} to load, {build} to build")),
    ]);
    let lines: Vec<_> = rows.iter().map(|(name, value)| format!("{name:<15}{value}")).collect();
    console.result(&report, lines.join("\n"))
}

fn listed(names: &[String]) -> String {
    // Quoting also keeps control characters in a file from reaching the terminal.
    let mut shown: Vec<_> = names.iter().take(NAMES_SHOWN).map(|n| format!("{n:?}")).collect();
    if names.len() > NAMES_SHOWN {
        shown.push(format!("and {} more", names.len() - NAMES_SHOWN));
    }
    if names.is_empty() { "none".into() } else { shown.join(", ") }
}

fn point(point: DVec3, scale: f64) -> String {
    let [x, y, z] = point.to_array().map(|value| rounded(value, scale));
    format!("({x}, {y}, {z})")
}

/// Rounds to the sixth digit of `scale`, so that a small model far away keeps its detail.
fn rounded(value: f64, scale: f64) -> f64 {
    let decimals = (5.0 - libm::log10(scale).floor()).clamp(0.0, 60.0) as usize;
    format!("{value:.decimals$}").parse().unwrap_or(value)
}
