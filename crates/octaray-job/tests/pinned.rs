//! Bytes that must be the same on every machine: files of release 0.1.0, and each picture format.
//!
//! `cargo xtask arm-test` runs these tests for Arm.

use std::fs;
use std::path::{Path, PathBuf};

use exr::prelude::read_first_flat_layer_from_file;
use octaray_job::{Finish, merge, merge_unfinished, write_picture};
use octaray_render::{Film, Look, Rect};
use octaray_scene::description::{Aov, Integrator, ToneMap};
use xxhash_rust::xxh3::xxh3_64;

/// A file that release 0.1.0 wrote.
fn released(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released").join(name)
}

/// The values of each channel, as the `exr` crate's own reader sees them.
fn channels(path: &Path) -> Vec<Vec<f32>> {
    let channels = read_first_flat_layer_from_file(path).unwrap().layer_data.channel_data.list;
    channels.iter().map(|channel| channel.sample_data.values_as_f32().collect()).collect()
}

#[test]
fn released_parts_merge_to_the_released_picture() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.exr");
    for merge in [merge, merge_unfinished] {
        merge(&["part-2.exr", "part-1.exr"].map(released), &path, Finish::default()).unwrap();
        assert!(fs::read(&path).unwrap() == fs::read(released("merged.exr")).unwrap());
    }
}

#[test]
fn a_released_checkpoint_gives_its_finished_tiles() {
    let folder = tempfile::tempdir().unwrap();
    let checkpoint = released("long.exr.8c03de2a.checkpoint");
    let frame = checkpoint.join("frame-1.exr");
    let [exr, png] = ["out.exr", "out.png"].map(|name| folder.path().join(name));
    for source in [[checkpoint.clone()], [frame.clone()]] {
        let merged = merge_unfinished(&source, &exr, Finish::default()).unwrap();
        assert_eq!((merged.rendered_tiles, merged.tiles, merged.spp), (15, 96, None));
        let channels = channels(&exr);
        assert_eq!(channels, self::channels(&frame));
        for (pixel, &alpha) in channels[0].iter().enumerate() {
            let tile = pixel / 96 / 8 * 12 + pixel % 96 / 8;
            assert_eq!(alpha, f32::from(tile < 15));
        }
        merge_unfinished(&source, &png, Finish::default()).unwrap();
        assert!(image::open(&png).unwrap() == image::open(checkpoint.join("so-far.png")).unwrap());
        assert!(
            merge(&source, &exr, Finish::default())
                .unwrap_err()
                .to_string()
                .contains("merge --unfinished")
        );
    }
}

#[test]
fn each_format_has_its_bytes() {
    let folder = tempfile::tempdir().unwrap();
    let look = Look {
        backdrop: None,
        exposure: 0.5,
        tone_map: ToneMap::Neutral,
        transparent: true,
        integrator: Integrator::Path,
        depth_range: [0.5, 1.5],
    };
    let hash = |(name, aovs): (&str, &[Aov])| {
        let mut film = Film::new(Rect::whole([45, 37]), aovs);
        let stride = film.channels().len();
        // A ramp with some noise, and more colours than a GIF's palette has.
        for (index, value) in film.values_mut().iter_mut().enumerate() {
            let noise = xxh3_64(&(index as u64).to_le_bytes()) % 16;
            *value =
                ((index / stride * (1 + index % stride)) % 360 + noise as usize) as f32 / 256.0;
        }
        let files = write_picture(&folder.path().join(name), &film, &look, &[]).unwrap();
        let bytes: Vec<u8> = files.iter().flat_map(|file| fs::read(file).unwrap()).collect();
        format!("{name} {:016x}", xxh3_64(&bytes))
    };
    let all = &Aov::ALL[..];
    let cases = [("a.png", all), ("a.jpg", &[]), ("a.gif", &[]), ("a.apng", &[]), ("a.exr", all)];
    assert_eq!(
        cases.map(hash),
        [
            "a.png fea98883aa4d3826",
            "a.jpg 98bf04b821cce344",
            "a.gif f0408daa20af4fe9",
            "a.apng b7c4aa9b0c2c57be",
            "a.exr f7c71cf238c2b2a9"
        ]
    );
}
