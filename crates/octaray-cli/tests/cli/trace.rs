//! `octaray trace`.

use std::fs::File;
use std::io::Read;

use bytemuck::CheckedBitPattern;
use serde_json::json;

use crate::folder::{Folder, KERNELS, SURVEY, cube_at};

impl Folder {
    pub fn write_rays(&self, shape: &[u64], values: &[f64]) {
        self.write_npy("<f8", shape, values.iter().flat_map(|value| value.to_le_bytes()));
    }

    pub fn write_npy(&self, kind: &str, shape: &[u64], data: impl Iterator<Item = u8>) {
        let shape: String = shape.iter().map(|side| format!("{side}, ")).collect();
        let header = format!("{{'descr': '{kind}', 'fortran_order': False, 'shape': ({shape}), }}");
        let mut bytes = b"\x93NUMPY\x01\x00\x76\x00".to_vec();
        bytes.extend(format!("{header:117}\n").bytes());
        bytes.extend(data);
        self.write("rays.npy", bytes);
    }

    /// The shape and the values of an array in `hits.npz`.
    pub fn array<T: CheckedBitPattern>(&self, name: &str) -> (Vec<u64>, Vec<T>) {
        let mut archive = zip::ZipArchive::new(File::open(self.path("hits.npz")).unwrap()).unwrap();
        let mut bytes = Vec::new();
        archive.by_name(&format!("{name}.npy")).unwrap().read_to_end(&mut bytes).unwrap();
        let (header, data) = bytes[10..].split_at(u16::from_le_bytes([bytes[8], bytes[9]]).into());
        let header = str::from_utf8(header).unwrap();
        let kind = match std::any::type_name::<T>() {
            "f32" => "<f4",
            "f64" => "<f8",
            "u32" => "<u4",
            "i64" => "<i8",
            _ => "|b1",
        };
        assert!(header.contains(kind), "{name}: {header}");
        let shape = header.split(['(', ')']).nth(1).unwrap().split(',');
        let values = data.chunks(size_of::<T>()).map(bytemuck::checked::pod_read_unaligned);
        (shape.flat_map(|side| side.trim().parse()).collect(), values.collect())
    }
}

/// Through the cube at half speed, past it, from inside it, and without a direction.
const RAYS: [[f64; 6]; 4] = [
    [0.75, 0.25, 3.0, 0.0, 0.0, -0.5],
    [2.0, 0.25, 3.0, 0.0, 0.0, -1.0],
    [0.25, 0.75, 0.5, 0.0, 0.0, -1.0],
    [0.5, 0.5, 0.5, 0.0, 0.0, 0.0],
];

#[test]
fn closest_hits_keep_the_leading_shape() {
    let folder = Folder::new();
    folder.write_rays(&[2, 2, 6], RAYS.as_flattened());
    let flags = "--kernel stream --isa portable --threads 3 --repeat 2";
    let report = folder.run(&format!("trace cube.obj rays.npy -o hits.npz {flags}"));
    let facts = ["rays", "hits", "kernel", "isa", "threads"].map(|key| &report[key]);
    assert_eq!(json!(facts), json!([4, 2, "stream", "portable", 3]));
    assert!(report["trace_seconds"].as_f64().unwrap() > 0.0);

    let (inf, none) = (f32::INFINITY, u32::MAX);
    assert_eq!(folder.array("t"), (vec![2, 2], vec![4.0, inf, 0.5, inf]));
    assert_eq!(folder.array::<f32>("u").1, [0.5, 0.0, 0.5, 0.0]);
    assert_eq!(folder.array::<f32>("v").1, [0.25, 0.0, 0.25, 0.0]);
    assert_eq!(folder.array::<u32>("object").1, [0, none, 0, none]);
    assert_eq!(folder.array::<u32>("primitive").1, [2, none, 1, none]);
    let normals = [[0.0_f32, 0.0, 1.0], [0.0; 3], [0.0, 0.0, -1.0], [0.0; 3]];
    assert_eq!(folder.array("normal"), (vec![2, 2, 3], normals.concat()));
}

#[test]
fn any_hit_heeds_the_range_and_culling() {
    let folder = Folder::new();
    let rays = [(0, 0.0, 3.9), (0, 0.0, 4.0), (0, 6.1, 9.0), (2, 0.0, 9.0)];
    let rows = rays.map(|(ray, tmin, tmax)| [&RAYS[ray][..], &[tmin, tmax]].concat());
    folder.write_rays(&[4, 8], &rows.concat());
    assert_eq!(folder.run("trace cube.obj rays.npy -o hits.npz --query any")["hits"], 2);
    assert_eq!(folder.array("occluded"), (vec![4], vec![false, true, false, true]));
    folder.run("trace cube.obj rays.npy -o hits.npz --query any --cull-back-faces");
    assert_eq!(folder.array::<bool>("occluded").1, [false, true, false, false]);
}

#[test]
fn all_hits_come_flat_with_offsets() {
    let folder = Folder::new();
    folder.write_rays(&[2, 2, 6], RAYS.as_flattened());
    assert_eq!(folder.run("trace cube.obj rays.npy -o hits.npz --query all")["hits"], 3);
    assert_eq!(folder.array::<i64>("offsets"), (vec![5], vec![0, 2, 2, 3, 3]));
    assert_eq!(folder.array::<f32>("t"), (vec![3], vec![4.0, 6.0, 0.5]));
    assert_eq!(folder.array::<u32>("primitive").1, [2, 0, 1]);
    assert_eq!(folder.array::<f32>("normal").0, [3, 3]);
}

#[test]
fn no_rays_give_empty_arrays() {
    let folder = Folder::new();
    folder.write_rays(&[0, 6], &[]);
    assert_eq!(folder.run("trace cube.obj rays.npy -o hits.npz")["rays"], 0);
    assert_eq!(folder.array::<f32>("normal"), (vec![0, 3], vec![]));
}

#[test]
fn one_ray_is_printed() {
    let folder = Folder::new();
    let report = folder.run("trace scene.toml --ray -1,3,0.5,0,-1,0,0,2 --query all");
    let hit = &report["intersections"][0];
    assert_eq!((&report["hits"], &hit["object"]), (&json!(1), &json!(2)));
    assert!((hit["t"].as_f64().unwrap() - 1.6).abs() < 1e-5, "{hit}");
    let stdout = |args| folder.command(args).output().unwrap().stdout;
    assert!(stdout("trace cube.obj --ray 0.75,0.25,3,0,0,-1").starts_with(b"t 2  object 0"));
    assert_eq!(stdout("trace cube.obj --ray 5,5,5,0,0,1"), b"miss\n");
}

#[test]
fn rays_at_a_survey_are_in_its_coordinates() {
    let folder = Folder::new();
    folder.write("survey.obj", cube_at(0.1, SURVEY));
    let [x, y, z] = SURVEY;
    let ray = |dy: f64| [x + 0.05, y + dy, z + 1.0, 0.0, 0.0, -1.0];
    folder.write_rays(&[3, 6], [ray(-0.001), ray(0.001), ray(0.101)].as_flattened());
    folder.run("trace survey.obj rays.npy -o hits.npz");
    let t = folder.array::<f32>("t").1;
    assert!(t[0].is_infinite() && (t[1] - 0.9).abs() < 1e-4 && t[2].is_infinite(), "{t:?}");

    let flag = ray(0.001).map(|value| value.to_string()).join(",");
    let report = folder.run(&format!("trace survey.obj --ray {flag}"));
    let north = report["intersections"][0]["position"][1].as_f64().unwrap();
    assert!((north - y - 0.001).abs() < 1e-5, "{report}");
}

#[test]
fn hit_files_are_identical_across_kernels_back_ends_and_threads() {
    let folder = Folder::new();
    let ray = |i: u32| [2.0, 2.0, 5.0, f64::from(i % 64) / -16.0, f64::from(i / 64) / -16.0, -4.0];
    folder.write_rays(&[4096, 6], &(0..4096).flat_map(ray).collect::<Vec<_>>());
    let report = folder.run("trace scene.toml rays.npy -o first.npz --quality high");
    assert!(report["hits"].as_u64().unwrap() > 3000);
    for kernel in KERNELS {
        for flags in ["--isa portable --threads 1", "--isa auto --threads 3"] {
            folder.run(&format!("trace scene.toml rays.npy -o hits.npz --kernel {kernel} {flags}"));
            folder.assert_same("first.npz", "hits.npz");
        }
    }
}

#[test]
fn many_rays_keep_their_places_from_batch_to_batch() {
    const COUNT: usize = 400_000;
    let folder = Folder::new();
    // Two in three go down through the cube, each from a height of its own.
    let (passes, height) =
        (|ray: usize| !ray.is_multiple_of(3), |ray: usize| 2.0 + ray as f32 / 4096.0);
    let ray = |ray| [if passes(ray) { 0.75 } else { 2.0 }, 0.25, height(ray), 0.0, 0.0, -1.0];
    folder.write_npy(
        "<f4",
        &[COUNT as u64, 6],
        (0..COUNT).flat_map(ray).flat_map(f32::to_le_bytes),
    );
    let through = || (0..COUNT).filter(|&ray| passes(ray));
    let is_near = |(t, depth): (f32, f32)| t == depth || (t - depth).abs() < 1e-4;

    let report = folder.run("trace cube.obj rays.npy -o hits.npz");
    assert_eq!(json!([&report["rays"], &report["hits"]]), json!([COUNT, through().count()]));
    let depths = (0..COUNT).map(|ray| if passes(ray) { height(ray) - 1.0 } else { f32::INFINITY });
    assert!(folder.array("t").1.into_iter().zip(depths).all(is_near));
    let normals = (0..COUNT).flat_map(|ray| [0.0, 0.0, f32::from(passes(ray))]);
    assert!(folder.array::<f32>("normal").1.into_iter().eq(normals));

    folder.run("trace cube.obj rays.npy -o hits.npz --query all");
    let offsets = (0..=COUNT as i64).map(|ray| 2 * (ray - (ray + 2) / 3));
    assert!(folder.array::<i64>("offsets").1.into_iter().eq(offsets));
    let (shape, t) = folder.array("t");
    assert_eq!(shape, [2 * through().count() as u64]);
    assert!(
        t.into_iter().zip(through().flat_map(|ray| [height(ray) - 1.0, height(ray)])).all(is_near)
    );
    assert_eq!(folder.names(), ["cube.obj", "hits.npz", "rays.npy", "scene.toml"]);
}
