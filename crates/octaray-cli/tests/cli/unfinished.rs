//! `octaray merge --unfinished`.
#![cfg(unix)]

use crate::checkpoints::{RENDER, TERM};
use crate::folder::Folder;

impl Folder {
    /// For each pixel, whether it is finished. Those that are not must be zero in all channels.
    fn finished_pixels(&self, name: &str, whole: &str) -> Vec<bool> {
        let (channels, whole) = (self.channels(name), self.channels(whole));
        let finished: Vec<bool> = channels["A"].iter().map(|&alpha| alpha > 0.0).collect();
        for (channel, values) in whole {
            let expected =
                values.iter().zip(&finished).map(|(&value, &is)| if is { value } else { 0.0 });
            assert!(expected.eq(channels[&channel].iter().copied()), "{name}: {channel}");
        }
        finished
    }
}

#[test]
fn checkpoints_and_parts_of_any_cut_add_their_tiles() {
    let folder = Folder::new();
    folder.run(&format!("{RENDER} -o whole.exr"));
    folder.run(&format!("{RENDER} --shard 2/3 -o part.exr"));
    let sources = [
        folder.interrupt(&format!("{RENDER} -o a.png"), "frame-1.exr", TERM),
        folder.interrupt(&format!("{RENDER} --shard 1/2 -o b.exr"), "frame-1.exr", TERM)
            + "/frame-1.exr",
        "part.exr".into(),
    ];
    let merge = |sources: &str| {
        let report = folder.run(&format!("merge --unfinished {sources} -o out.exr"));
        let finished = folder.finished_pixels("out.exr", "whole.exr");
        let tiles = finished.iter().filter(|&&is| is).count() / (32 * 32);
        assert!(
            tiles > 0 && report["finished_tiles"] == tiles && report["tiles"] == 150,
            "{report}"
        );
        finished
    };
    let each = sources.each_ref().map(|source| merge(source));
    let any = (0..480 * 320).map(|pixel| each.iter().any(|finished| finished[pixel]));
    assert!(any.eq(merge(&sources.join(" "))));
    assert!(
        folder
            .stderr(0, "merge --unfinished part.exr -o a.png")
            .contains("50 finished tiles of 150 (33%)")
    );

    folder.refuses(1, &format!("merge {} -o x.png", sources[0]), &["merge --unfinished"]);
    folder.run("render scene.toml --shard 1/2 -o other.exr");
    let args = format!("merge --unfinished other.exr {} -o x.png", sources.join(" "));
    folder.refuses(1, &args, &["other.exr: from another job"]);
    folder.refuses(1, "merge --unfinished . -o x.png", &["no finished tile"]);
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
