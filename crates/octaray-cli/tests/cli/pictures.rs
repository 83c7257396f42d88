//! What picture files say besides their pixels: windows and frame rates.

use std::io::Cursor;

use image::AnimationDecoder;
use image::codecs::gif::GifDecoder;

use crate::folder::Folder;

impl Folder {
    /// The first and last pixel of an EXR file's data window, and of its display window.
    pub fn windows(&self, name: &str) -> [[i32; 4]; 2] {
        let meta = exr::meta::MetaData::read_from_file(self.path(name), true).unwrap();
        let windows =
            [meta.headers[0].data_window(), meta.headers[0].shared_attributes.display_window];
        windows.map(|w| [w.position.x(), w.position.y(), w.max().x(), w.max().y()])
    }

    /// The milliseconds for which a GIF shows each frame.
    fn delays(&self, name: &str) -> Vec<u32> {
        let frames = GifDecoder::new(Cursor::new(self.read(name))).unwrap().into_frames();
        frames.map(|frame| frame.unwrap().delay().numer_denom_ms().0).collect()
    }
}

#[test]
fn a_crop_stands_at_its_place_in_the_full_picture() {
    let (folder, render) = (Folder::new(), "render scene.toml --size 64x32");
    for flags in
        ["-o c.exr", "--turntable 2 -o t.exr", "--shard 1/2 -o 1.exr", "--shard 2/2 -o 2.exr"]
    {
        folder.run(&format!("{render} --crop 40,8,16,8 {flags}"));
    }
    folder.run("merge 1.exr 2.exr -o merged.exr");
    for name in ["c.exr", "t_0001.exr", "t_0002.exr", "1.exr", "merged.exr"] {
        assert_eq!(folder.windows(name), [[40, 8, 55, 15], [0, 0, 63, 31]], "{name}");
    }
    folder.run(&format!("{render} -o whole.exr"));
    assert_eq!(folder.windows("whole.exr"), [[0, 0, 63, 31]; 2]);
    let whole = &folder.channels("whole.exr")["G"];
    let rows = whole.chunks(64).skip(8).take(8).flat_map(|row| &row[40..56]);
    assert!(rows.eq(&folder.channels("c.exr")["G"]));
}

#[test]
fn a_gif_keeps_time_or_warns() {
    let folder = Folder::new();
    for fps in [1, 7, 24, 30, 50, 51, 60] {
        let render = format!("render scene.toml --size 4x4 --turntable 12 --fps {fps}");
        folder.run(&format!("{render} --shard 1/1 -o part.exr"));
        for args in [&render, "merge part.exr"] {
            let message = folder.stderr(0, &format!("{args} -o out.gif"));
            assert_eq!(message.contains("50 frames a second"), fps > 50, "{message}");
            let mut time = 0;
            for (delay, shown) in folder.delays("out.gif").into_iter().zip(1..) {
                time += delay;
                let due = 1000.0 * f64::from(shown) / f64::from(fps.min(50));
                assert!(delay >= 20 && (f64::from(time) - due).abs() <= 5.0, "{fps}: {time} ms");
            }
        }
    }
    let message = folder.stderr(0, "merge part.exr -o out.apng");
    assert!(!message.contains("warning"), "{message}");
}
