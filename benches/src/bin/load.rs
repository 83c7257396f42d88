//! Load times of binary PLY against `ply-rs-bw`, and of OBJ against `tobj`.
//!
//! Each reader goes from a path to positions and triangles in memory. The files are in the page
//! cache, the readers take turns, and every result is checked against the mesh that was written.

#![allow(clippy::disallowed_methods, reason = "all contenders run in one process")]

use std::f32::consts::TAU;
use std::fs::File;
use std::io::{BufReader, BufWriter, Write};
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use octaray_bench::Mesh;
use ply_rs_bw::parser::{Parser as PlyParser, Reader as PlyReader};
use ply_rs_bw::ply::{PropertyAccess, PropertyAccessResult};

/// Time Octaray's PLY and OBJ readers against their peers.
#[derive(Parser)]
struct Args {
    /// The least number of triangles in the generated mesh
    #[arg(long, default_value_t = 4_000_000)]
    triangles: u32,
    /// Timed loads by each reader
    #[arg(long, default_value_t = 7, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
}

type Reader<'a> = (String, &'a dyn Fn(&Path) -> Result<Mesh>);

fn main() -> Result<()> {
    let args = Args::parse();
    let mesh = bumpy_torus(args.triangles);
    let folder = tempfile::tempdir()?;
    let (ply, obj) = (folder.path().join("torus.ply"), folder.path().join("torus.obj"));
    write_ply(&mesh, &ply)?;
    write_obj(&mesh, &obj)?;

    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    let on_one_thread = |path: &Path| one_thread.install(|| with_octaray(path));
    println!("{} triangles, median of {} rounds\n", mesh.triangles.len(), args.rounds);
    println!("| file | reader | seconds (least to most) | Mtriangles/s | speedup |");
    println!("| --- | --- | --- | --- | --- |");
    let peers: [(_, _, Reader); 2] = [
        ("binary PLY", &ply, ("ply-rs-bw".into(), &with_ply_rs)),
        ("OBJ", &obj, ("tobj".into(), &with_tobj)),
    ];
    for (format, path, peer) in peers {
        let all = format!("Octaray, {} threads", rayon::current_num_threads());
        let readers: [Reader; 3] =
            [peer, ("Octaray, 1 thread".into(), &on_one_thread), (all, &with_octaray)];
        let times = take_turns(&readers, path, &mesh, args.rounds)?;
        let median = |times: &[f64]| times[times.len() / 2];
        let megabytes = path.metadata()?.len() / 1_000_000;
        for ((name, _), own) in readers.iter().zip(&times) {
            let (seconds, least, most) = (median(own), own[0], own[own.len() - 1]);
            let (rate, speedup) =
                (mesh.triangles.len() as f64 / seconds / 1e6, median(&times[0]) / seconds);
            println!(
                "| {format}, {megabytes} MB | {name} | {seconds:.3} ({least:.3} to {most:.3}) | {rate:.1} | {speedup:.1} |"
            );
        }
    }
    Ok(())
}

/// The sorted times of each reader.
fn take_turns(
    readers: &[Reader],
    path: &Path,
    written: &Mesh,
    rounds: u32,
) -> Result<Vec<Vec<f64>>> {
    let mut times = vec![Vec::new(); readers.len()];
    for round in 0..rounds as usize {
        for turn in (0..readers.len()).map(|turn| (turn + round) % readers.len()) {
            let (name, read) = &readers[turn];
            let start = Instant::now();
            let mesh = read(path)?;
            times[turn].push(start.elapsed().as_secs_f64());
            ensure!(
                coordinates(&mesh).eq(coordinates(written)),
                "{name} read another mesh than was written"
            );
        }
    }
    times.iter_mut().for_each(|times| times.sort_by(f64::total_cmp));
    Ok(times)
}

/// By corner, because `tobj` numbers the vertices again.
fn coordinates(mesh: &Mesh) -> impl Iterator<Item = [f32; 3]> {
    mesh.triangles.iter().flatten().map(|&vertex| mesh.positions[vertex as usize])
}

/// Its coordinates have the six decimals that exporters write, so that both files hold it exactly.
fn bumpy_torus(triangles: u32) -> Mesh {
    let side = (f64::from(triangles) / 2.0).sqrt().ceil() as u32;
    let cells = || (0..side).flat_map(|i| (0..side).map(move |j| (i, j)));
    let position = |(i, j): (u32, u32)| {
        let (u, v) = (TAU * i as f32 / side as f32, TAU * j as f32 / side as f32);
        let tube = 0.4 + 0.05 * (17.0 * u).sin() * (11.0 * v).sin();
        let ring = 1.0 + tube * v.cos();
        [ring * u.cos(), tube * v.sin(), ring * u.sin()].map(|x| (x * 1e6).round() / 1e6)
    };
    let pair = |(i, j): (u32, u32)| {
        let [a, b, c, d] = [(0, 0), (0, 1), (1, 1), (1, 0)]
            .map(|(di, dj)| (i + di) % side * side + (j + dj) % side);
        [[a, b, c], [a, c, d]]
    };
    Mesh { positions: cells().map(position).collect(), triangles: cells().flat_map(pair).collect() }
}

fn write_ply(mesh: &Mesh, path: &Path) -> Result<()> {
    let mut out = BufWriter::new(File::create(path)?);
    mesh.write_ply(&mut out)?;
    Ok(out.into_inner()?.sync_all()?)
}

fn write_obj(mesh: &Mesh, path: &Path) -> Result<()> {
    let mut out = BufWriter::new(File::create(path)?);
    for [x, y, z] in &mesh.positions {
        writeln!(out, "v {x:.6} {y:.6} {z:.6}")?;
    }
    for [a, b, c] in &mesh.triangles {
        writeln!(out, "f {} {} {}", a + 1, b + 1, c + 1)?;
    }
    Ok(out.into_inner()?.sync_all()?)
}

fn with_octaray(path: &Path) -> Result<Mesh> {
    let mesh = octaray_io::load(path, &Default::default())?.meshes.remove(0);
    Ok(Mesh { positions: mesh.positions, triangles: mesh.triangles })
}

fn with_tobj(path: &Path) -> Result<Mesh> {
    let mesh = tobj::load_obj(path, &tobj::LoadOptions::default())?
        .0
        .pop()
        .context("tobj found no mesh")?
        .mesh;
    Ok(Mesh {
        positions: mesh.positions.as_chunks().0.to_vec(),
        triangles: mesh.indices.as_chunks().0.to_vec(),
    })
}

/// With element types of our own, which is much faster than its default of a map for each element.
fn with_ply_rs(path: &Path) -> Result<Mesh> {
    let mut reader = PlyReader::new(BufReader::with_capacity(1 << 18, File::open(path)?));
    let header = PlyParser::<Vertex>::new().read_header(&mut reader)?;
    let vertices = PlyParser::<Vertex>::new().read_payload_for_element(
        &mut reader,
        &header.elements["vertex"],
        &header,
    )?;
    let faces = PlyParser::<Face>::new().read_payload_for_element(
        &mut reader,
        &header.elements["face"],
        &header,
    )?;
    Ok(Mesh {
        positions: vertices.into_iter().map(|vertex| vertex.0).collect(),
        triangles: faces.into_iter().map(|face| face.0).collect(),
    })
}

struct Vertex([f32; 3]);

impl PropertyAccess for Vertex {
    fn new() -> Self {
        Vertex([0.0; 3])
    }

    fn set_float(&mut self, name: &str, value: f32) -> PropertyAccessResult {
        match name {
            "x" => self.0[0] = value,
            "y" => self.0[1] = value,
            "z" => self.0[2] = value,
            _ => return PropertyAccessResult::Ignored,
        }
        PropertyAccessResult::Set
    }
}

struct Face([u32; 3]);

impl PropertyAccess for Face {
    fn new() -> Self {
        Face([0; 3])
    }

    fn set_list_int(&mut self, _name: &str, indices: Vec<i32>) -> PropertyAccessResult {
        let [a, b, c] = indices[..] else { return PropertyAccessResult::UnsupportedType };
        self.0 = [a as u32, b as u32, c as u32];
        PropertyAccessResult::Set
    }
}
