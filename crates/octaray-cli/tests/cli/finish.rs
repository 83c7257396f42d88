//! `--denoise` and `--bit-depth`.
//!
//! Tests that need Open Image Denoise pass without it, unless `OCTARAY_OIDN` is set.

use assert_cmd::assert::OutputAssertExt;
use image::{ColorType, ImageDecoder};

use crate::folder::Folder;

const NOISY: &str = "render scene.toml --size 96x64 --integrator path --spp 2";

fn has_denoiser() -> bool {
    let loaded = octaray_job::Denoiser::load().inspect_err(|error| eprintln!("skipped: {error}"));
    loaded.is_ok() || std::env::var_os("OCTARAY_OIDN").is_some()
}

impl Folder {
    /// The mean squared difference of some channels, with highlights clipped.
    fn error(&self, name: &str, truth: &str, channels: &[&str]) -> f32 {
        let (own, truth) = (self.channels(name), self.channels(truth));
        let pairs = channels.iter().flat_map(|&channel| own[channel].iter().zip(&truth[channel]));
        assert!(pairs.clone().all(|(value, _)| value.is_finite() && *value >= 0.0));
        let squares = Vec::from_iter(pairs.map(|(a, b)| a.min(1.0) - b.min(1.0)).map(|d| d * d));
        squares.iter().sum::<f32>() / squares.len() as f32
    }
}

#[test]
fn without_the_library_nothing_is_read_and_the_message_says_how_to_get_it() {
    let folder = Folder::new();
    for args in ["render gone.ply", "merge gone.exr -o a.png", "submit gone.ply --dry-run"] {
        for file in ["nowhere.so", "cube.obj"] {
            let mut command = folder.command(&format!("{args} --denoise"));
            let ended = command.env("OCTARAY_OIDN", folder.path(file)).assert().code(1);
            let message = String::from_utf8_lossy(&ended.get_output().stderr);
            let says = ["conda-forge openimagedenoise", "OCTARAY_OIDN"];
            assert!(says.iter().all(|words| message.contains(words)), "{message}");
            assert!(!message.contains("gone"), "{message}");
        }
    }
    assert_eq!(folder.names(), ["cube.obj", "scene.toml"]);
}

#[test]
fn denoising_cuts_the_error_and_leaves_the_aovs() {
    if !has_denoiser() {
        return;
    }
    let (folder, render) = (Folder::new(), "render cube.obj --size 96x64 --integrator ao --spp 2");
    for (render, gain) in [(render, 4.0), (NOISY, 2.0)] {
        folder.run(&format!("{render} --spp 256 -o truth.exr"));
        folder.run(&format!("{render} --aov normal,ids -o noisy.exr"));
        folder.run(&format!("{render} --aov normal,ids --denoise -o clean.exr"));
        let [noisy, clean] = ["noisy.exr", "clean.exr"]
            .map(|name| folder.error(name, "truth.exr", &["R", "G", "B"]));
        assert!(clean * gain < noisy, "{render}: {clean} against {noisy}");
    }
    let [noisy, clean] = ["noisy.exr", "clean.exr"].map(|name| folder.channels(name));
    assert!(["A", "normal.X", "id.object"].iter().all(|&name| noisy[name] == clean[name]));
    folder.run(&format!("{NOISY} --size 1x1 --denoise"));
    for integrator in ["normal", "depth", "heat"] {
        folder.refuses(
            2,
            &format!("render gone.ply --integrator {integrator} --denoise"),
            &[integrator],
        );
    }
}

#[test]
fn a_denoised_shadow_is_smoother_and_clear_stays_clear() {
    if !has_denoiser() {
        return;
    }
    let (folder, render) =
        (Folder::new(), "render cube.obj --size 128x96 --zoom 0.5 --transparent");
    folder.run(&format!("{render} --spp 256 -o truth.exr"));
    folder.run(&format!("{render} --spp 2 -o noisy.exr"));
    folder.run(&format!("{render} --spp 2 --denoise --aov ids -o clean.exr"));
    let [noisy, clean] =
        ["noisy.exr", "clean.exr"].map(|name| folder.error(name, "truth.exr", &["A"]));
    assert!(clean * 2.0 < noisy, "{clean} against {noisy}");
    let [truth, clean] = ["truth.exr", "clean.exr"].map(|name| folder.channels(name));
    for level in [0.0, 1.0] {
        let around = |pixel: usize| (0..169).map(move |i| pixel + i % 13 + i / 13 * 128);
        let is_even =
            |&pixel: &usize| pixel % 128 < 116 && around(pixel).all(|at| truth["A"][at] == level);
        let even = Vec::from_iter((0..128 * 84).filter(is_even).flat_map(around));
        assert!(
            !even.is_empty() && even.iter().all(|&pixel| clean["A"][pixel] == level),
            "{level}"
        );
    }
    for (pixel, &alpha) in clean["A"].iter().enumerate() {
        assert!(alpha <= 1.0 && (alpha > 0.0 || clean["R"][pixel] + clean["B"][pixel] == 0.0));
    }
}

#[test]
fn a_denoised_merge_equals_the_denoised_render() {
    if !has_denoiser() {
        return;
    }
    let folder = Folder::new();
    for (flags, end) in [("--crop 5,3,70,50", ""), ("--turntable 2 --spp 20 --size 40x40", "_0002")]
    {
        folder.run(&format!("{NOISY} {flags} --denoise --threads 1 -o single.exr"));
        for index in 1..=3 {
            folder.run(&format!("{NOISY} {flags} --shard {index}/3 -o {index}.exr"));
        }
        assert_eq!(folder.stderr(0, "merge 1.exr 2.exr 3.exr --denoise -o merged.exr -q"), "");
        folder.assert_same(&format!("single{end}.exr"), &format!("merged{end}.exr"));
    }
    for part in ["part-1.exr", "part-2.exr"] {
        let path = format!("{}/../octaray-job/tests/released/{part}", env!("CARGO_MANIFEST_DIR"));
        folder.write(part, std::fs::read(path).unwrap());
    }
    assert!(
        folder.stderr(0, "merge part-1.exr part-2.exr --denoise -o a.png").contains("no guides")
    );
}

#[test]
fn sixteen_bits_refine_the_eight() {
    let folder = Folder::new();
    for (flags, color) in [("", ColorType::Rgb16), ("--transparent", ColorType::Rgba16)] {
        let render = format!("render cube.obj --size 45x37 {flags}");
        folder.run(&format!("{render} -o 8.png"));
        folder.run(&format!("{render} --bit-depth 16 -o 16.png"));
        let [low, high] = ["8.png", "16.png"].map(|name| image::open(folder.path(name)).unwrap());
        assert_eq!(high.color(), color);
        let (low, high) = (low.into_rgba16(), high.into_rgba16());
        assert!(low != high && low.iter().zip(&*high).all(|(a, b)| a.abs_diff(*b) <= 129));

        let message = folder.stderr(0, &format!("{render} --bit-depth 16 --shard 1/1 -o part.exr"));
        assert!(message.contains("give it to `octaray merge`"), "{message}");
        folder.run("merge part.exr --bit-depth 16 -o merged.png");
        folder.assert_same("16.png", "merged.png");
        folder.run(&format!("{render} --turntable 2 --bit-depth 16 -o turn.apng"));
        let file = std::io::Cursor::new(folder.read("turn.apng"));
        assert_eq!(image::codecs::png::PngDecoder::new(file).unwrap().color_type(), color);
    }
    for args in ["render -o a.jpg", "render -o a.gif", "render -o a.exr", "merge gone.exr -o a.jpg"]
    {
        folder.refuses(2, &format!("{args} --bit-depth 16"), &["only .png and .apng"]);
    }
    folder.refuses(2, "render --bit-depth 12", &["16"]);
}

#[test]
fn submit_gives_them_to_the_merge_job() {
    let report =
        Folder::new().run("submit --dry-run --no-check --denoise --bit-depth 16 -o new/a.png");
    let script = |job: &str| report[job]["script"].as_str().unwrap();
    assert!(
        script("merge").contains(" --denoise --bit-depth=16 ")
            && !script("render").contains("denoise")
    );
}
