//! `octaray merge --unfinished`.
#![cfg(unix)]

use crate::checkpoints::{RENDER, TERM};
use crate::folder::Folder;

impl Folder {
    /// The green values of a picture of 480 x 320, tile by tile.
    fn tiles(&self, name: &str) -> Vec<Vec<f32>> {
        let green = &self.channels(name)["G"];
        let tile = |tile: usize| {
            let rows = green.chunks(480).skip(tile / 15 * 32).take(32);
            rows.flat_map(|row| row[tile % 15 * 32..][..32].to_vec()).collect()
        };
        (0..150).map(tile).collect()
    }
}

#[test]
fn each_tile_comes_from_the_source_with_the_most_samples() {
    let folder = Folder::new();
    folder.run(&format!("{RENDER} -o whole.exr"));
    folder.run(&format!("{RENDER} --shard 2/3 -o part.exr"));
    let sources = [
        folder.interrupt(&format!("{RENDER} -o a.png"), "frame-1.exr", TERM),
        folder.interrupt(&format!("{RENDER} --shard 1/2 -o b.exr"), "frame-1.exr", TERM)
            + "/frame-1.exr",
        "part.exr".into(),
    ];
    let whole = folder.tiles("whole.exr");
    let merge = |sources: &str, rendered: usize| {
        let report = folder.run(&format!("merge --unfinished {sources} -o out.exr"));
        let tiles = folder.tiles("out.exr");
        assert_eq!(tiles.iter().filter(|tile| tile.iter().any(|&own| own > 0.0)).count(), rendered);
        assert!(report["rendered_tiles"] == rendered && report["tiles"] == 150, "{report}");
        assert_eq!(report["spp"] == 0, rendered < 150);
        Vec::from_iter(tiles.iter().zip(&whole).map(|(own, whole)| own == whole))
    };
    let each = [(0, 150), (1, 75), (2, 50)].map(|(source, tiles)| merge(&sources[source], tiles));
    let any = Vec::from_iter((0..150).map(|tile| each.iter().any(|finished| finished[tile])));
    assert_eq!(any, merge(&sources.join(" "), 150));
    assert_eq!(any, merge(&format!("part.exr {} {}", sources[1], sources[0]), 150));
    let message = folder.stderr(0, "merge --unfinished part.exr -o a.png");
    assert!(message.contains("50 tiles of 150 (33%), with 8 spp"), "{message}");

    folder.refuses(1, &format!("merge {} -o x.png", sources[0]), &["merge --unfinished"]);
    folder.run("render scene.toml --shard 1/2 -o other.exr");
    let args = format!("merge --unfinished other.exr {} -o x.png", sources.join(" "));
    folder.refuses(1, &args, &["other.exr: from another job"]);
    folder.refuses(1, "merge --unfinished . -o x.png", &["no rendered tile"]);
    let frame = format!("{}/frame-1.exr", sources[0]);
    folder.refuses(
        1,
        &format!("merge --unfinished {} -o {frame}", sources[0]),
        &["one of the inputs"],
    );
}

#[test]
fn frames_keep_their_numbers_and_missing_ones_are_left_out() {
    let (folder, render) =
        (Folder::new(), "render scene.toml --size 64x32 --threads 1 --turntable 40");
    folder.run(&format!("{render} -o whole.exr"));
    let checkpoint =
        folder.interrupt(&format!("{render} --shard 2/2 -o 2.exr"), "frame-6.exr", TERM);
    let message = folder.stderr(0, &format!("merge --unfinished {checkpoint} -o out.exr"));
    assert!(message.contains("left out"), "{message}");
    folder.assert_same("whole_0002.exr", "out_0002.exr");
    folder.assert_same("whole_0004.exr", "out_0004.exr");
    assert!(!folder.path("out_0001.exr").exists() && !folder.path("out_0003.exr").exists());

    folder.run(&format!(
        "merge --unfinished {checkpoint}/frame-4.exr {checkpoint}/frame-2.exr -o out.apng"
    ));
    let bytes = folder.read("out.apng");
    assert_eq!(bytes.windows(4).filter(|&name| name == b"fcTL").count(), 2);
}
