use std::fs::File;
use std::io::BufReader;

use exr::prelude::{FlatSamples, read_first_flat_layer_from_file};
use image::AnimationDecoder;
use image::codecs::{gif::GifDecoder, png::PngDecoder};
use octaray_job::{Control, Destination, Job, Task, write_picture};
use octaray_render::Look;
use octaray_scene::description::{Aov, ToneMap};

use super::*;

/// An emitter of radiance (0.5, 4, 0) three units away, which fills the right half of the picture.
fn half_lit_scene() -> Description {
    let mut scene = scene(
        "camera = { eye = [0, 0, 3], target = [0, 0, 0], projection = 'orthographic', height = 1 }
         render = { transparent = true, tone_map = 'none', aovs = ['ids', 'depth', 'normal'] }
         materials.lamp = { type = 'emissive', radiance = [0.5, 4, 0] }
         objects = [{ type = 'sphere', center = [9, 0, 0], radius = 1 },
             { type = 'quad', corner = [0, -1, 0], u = [1, 0, 0], v = [0, 2, 0], material = 'lamp' }]",
    );
    (scene.settings.size, scene.settings.spp) = ([32, 32], 2);
    scene
}

fn half_lit() -> (Film, Look) {
    let scene = half_lit_scene();
    (render(&scene), with_renderer(&scene, |renderer| renderer.look()))
}

#[test]
fn exr_holds_the_floats_and_ids_untouched() {
    let (folder, (film, look)) = (tempfile::tempdir().unwrap(), half_lit());
    let path = folder.path().join("out.EXR");
    assert_eq!(write_picture(&path, &film, &Look { exposure: 3.0, ..look }, &[]).unwrap().len(), 1);
    let channels = read_first_flat_layer_from_file(&path).unwrap().layer_data.channel_data.list;
    let ends = |name: &str| match &channels.iter().find(|c| c.name == *name).unwrap().sample_data {
        FlatSamples::F32(values) => [values[0], values[31]].map(f64::from),
        FlatSamples::U32(values) => [values[0], values[31]].map(f64::from),
        FlatSamples::F16(_) => panic!("{name} has half floats"),
    };
    assert_eq!([ends("G"), ends("A"), ends("normal.Z")], [[0.0, 4.0], [0.0, 1.0], [0.0, 1.0]]);
    assert_eq!([ends("Z"), ends("id.object")], [[f64::INFINITY, 3.0], [f64::from(u32::MAX), 1.0]]);
}

#[test]
fn exr_is_laid_over_the_backdrop() {
    let (folder, (film, look)) = (tempfile::tempdir().unwrap(), half_lit());
    let path = folder.path().join("out.exr");
    write_picture(&path, &film, &Look { backdrop: Some([0.25; 3]), ..look }, &[]).unwrap();
    let channels = read_first_flat_layer_from_file(&path).unwrap().layer_data.channel_data.list;
    let corner = channels.iter().map(|channel| channel.sample_data.value_by_flat_index(0).to_f32());
    assert_eq!(Vec::from_iter(corner.take(4)), [1.0, 0.25, 0.25, 0.25]);
}

#[test]
fn eight_bit_pictures_are_exposed_srgb() {
    let (folder, (film, look)) = (tempfile::tempdir().unwrap(), half_lit());
    let ends = |name: &str, look: Look| {
        write_picture(&folder.path().join(name), &film, &look, &[]).unwrap();
        let image = image::open(folder.path().join(name)).unwrap().into_rgba8();
        [image.get_pixel(0, 0).0, image.get_pixel(31, 0).0]
    };
    assert_eq!(ends("a.png", look), [[0; 4], [188, 255, 0, 255]]);
    assert_eq!(ends("a.png", Look { exposure: -3.0, ..look })[1], [71, 188, 0, 255]);
    assert_eq!(ends("a.png", Look { tone_map: ToneMap::Reinhard, ..look })[1], [156, 231, 0, 255]);
    let [clear, lit] = ends("a.jpeg", look);
    assert!(clear == [255; 4] && lit[0].abs_diff(188) < 3, "{clear:?} {lit:?}");
    let normals = image::open(folder.path().join("a.normal.png")).unwrap().into_rgb8();
    assert_eq!(normals.get_pixel(31, 0).0, [128, 128, 255]);
    assert_eq!(film.aovs(), [Aov::Depth, Aov::Normal, Aov::Ids]);
    assert!(
        write_picture(&folder.path().join("a.bmp"), &film, &look, &[])
            .unwrap_err()
            .to_string()
            .contains(".png")
    );
}

#[test]
fn an_animation_has_every_frame_and_its_transparency() {
    let (folder, mut scene) = (tempfile::tempdir().unwrap(), half_lit_scene());
    (scene.settings.frames, scene.settings.aovs) = (3, Vec::new());
    for name in ["turn.gif", "turn.apng"] {
        let path = folder.path().join(name);
        with_renderer(&scene, |renderer| {
            let job = Job::new(&renderer, None, 25).unwrap();
            let task = Task::new(&job, Destination::new(&path), &[]).unwrap();
            task.run(&Control::default()).unwrap();
        });
        let file = BufReader::new(File::open(&path).unwrap());
        let frames = match name {
            "turn.gif" => GifDecoder::new(file).unwrap().into_frames(),
            _ => PngDecoder::new(file).unwrap().apng().unwrap().into_frames(),
        };
        let frames = frames.collect_frames().unwrap();
        assert_eq!((frames.len(), frames[2].delay().numer_denom_ms()), (3, (40, 1)));
        assert_eq!(frames[0].buffer().get_pixel(31, 0).0, [188, 255, 0, 255]);
        assert_eq!(frames[0].buffer().get_pixel(0, 0).0[3], 0);
    }
    let destination = Destination::new("a/out.v2.png".as_ref());
    assert_eq!(destination.files(&scene.settings).unwrap()[0].to_str(), Some("a/out.v2_0001.png"));
}
