use std::io::Write;
use std::slice::from_ref;
use std::sync::Mutex;

use octaray_io::{Format, Options, Outputs, Pixels};

use crate::support::*;

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn gzip_is_known_by_its_content() {
    let (start, end) = TRIANGLE.as_bytes().split_at(10);
    for name in ["a.obj.gz", "A.OBJ.GZ", "a.obj", "a.gz"] {
        assert_measures(&parse(name, [gzip(start), gzip(end)].concat()), 1, 3.0);
    }
    assert_refused("a.obj.gz", &gzip(TRIANGLE.as_bytes())[..20], "truncated");
}

#[test]
fn a_gzip_bomb_is_refused() {
    assert_refused("a.ply.gz", gzip(&vec![0; 4 << 20]).repeat(1000), "expands past the limit");
}

#[test]
fn what_is_not_a_model_is_named() {
    let pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n";
    assert_refused("a.glb", pointer, "Git LFS pointer");
    assert_refused("a.obj", "\n<!DOCTYPE html>\n<html>", "web page");
    assert_refused("a.stl", "", "empty");
    assert_refused("a.bin", "hello", "convert it to OBJ, PLY, STL, OFF, 3MF");
    assert_eq!(parse("a.ply", "OFF 3 1 0 0 0 0 1 0 0 0 1 0 3 0 1 2").format, Format::Off);

    let folder = Folder::new();
    let message = |path| octaray_io::load(path, &Options::default()).unwrap_err().to_string();
    assert!(message(folder.path("")).contains("directory"));
    assert!(message(folder.path("gone.obj")).contains("gone.obj: cannot read it"));
    assert!(message(folder.write("a.ply", pointer)).contains("git lfs pull"));
}

#[cfg(unix)]
#[test]
fn references_lead_only_to_regular_files() {
    let folder = Folder::new();
    let _socket = std::os::unix::net::UnixListener::bind(folder.path("socket")).unwrap();
    let warnings = |name: &str| {
        let text = format!("mtllib {name}\nv 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl a\nf 1 2 3\n");
        octaray_io::load(folder.write("a.obj", text), &Default::default())
            .unwrap()
            .warnings
            .concat()
    };
    assert!(warnings("socket").contains("regular file"), "{}", warnings("socket"));
    assert!(warnings("x-none://host/a.mtl").contains("is a URL"));
    assert!(output(folder.path("socket")).is_err());
}

#[test]
fn progress_rises_to_one() {
    let shares = Mutex::new(Vec::new());
    let options = Options {
        progress: Some(&|share| shares.lock().unwrap().push(share)),
        ..Options::default()
    };
    octaray_io::load(Folder::new().write("a.obj.gz", gzip(TRIANGLE.as_bytes())), &options).unwrap();
    let shares = shares.into_inner().unwrap();
    assert!(shares.len() > 2 && shares.is_sorted() && shares.last() == Some(&1.0), "{shares:?}");
}

#[test]
fn an_output_appears_whole_or_not_at_all() {
    let folder = Folder::new();
    let path = folder.write("out", "old");
    let started = || {
        let mut out = output(path.clone()).unwrap();
        out.write_all(&[b'x'; 100_000]).unwrap();
        out
    };
    drop(started());
    assert_eq!(std::fs::read(&path).unwrap(), b"old");
    started().commit().unwrap();
    assert_eq!(std::fs::read(&path).unwrap(), [b'x'; 100_000]);
    assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 1);
    assert!(output(folder.path("no/out")).unwrap_err().to_string().contains("does not exist"));
    assert!(output(folder.path("")).unwrap_err().to_string().contains("folder"));
}

#[test]
fn only_checked_outputs_can_be_created() {
    let folder = Folder::new();
    let [file, own, other] = ["file", "own", "other"].map(|name| folder.path(name));
    let outputs = Outputs::check(&[], from_ref(&file), from_ref(&own)).unwrap();
    std::fs::create_dir(&own).unwrap();
    assert!(outputs.create(&file).is_ok() && outputs.create(&own.join("any")).is_ok());
    assert!(outputs.create(&other).is_err() && outputs.create(&own.join("../other")).is_err());

    let refusal = |inputs: &[_], files: &[_]| {
        Outputs::check(inputs, files, from_ref(&own)).unwrap_err().to_string()
    };
    assert!(refusal(&[], &[file, own.join("../file")]).contains("the same place"));
    assert!(refusal(&[], &[own.join("file")]).contains("leads into"));
    std::fs::create_dir(own.join("deep")).unwrap();
    assert!(refusal(&[folder.write("own/deep/in", "")], &[]).contains("holds one of the inputs"));
}

#[test]
fn high_dynamic_range_images_stay_linear() {
    let folder = Folder::new();
    let image = image::Rgb32FImage::from_raw(1, 2, vec![64.0, 2.0, 0.5, 0.25, 0.0, 0.125]).unwrap();
    for name in ["sky.hdr", "sky.exr"] {
        image.save(folder.path(name)).unwrap();
        let read = octaray_io::read_image(folder.path(name)).unwrap();
        assert_eq!(
            (read.height, read.pixels),
            (2, Pixels::Floats(vec![[64.0, 2.0, 0.5], [0.25, 0.0, 0.125]]))
        );
    }
    let huge = folder.write("huge.hdr", "#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 9000 +X 9000\n");
    assert!(octaray_io::read_image(huge).unwrap_err().to_string().contains("more than the limit"));
}
