//! Hashes of pictures. They are the same on every processor and under every compiler flag, which
//! `cargo xtask arm-test` checks. A change to one of them needs a new version of Octaray.

#[path = "rendering/cubes.rs"]
mod cubes;

use std::fs;
use std::path::Path;

use image::{Rgb, Rgb32FImage, RgbImage, Rgba, RgbaImage};
use octaray_render::{Rect, Renderer, World};
use octaray_scene::description::{Aov, Integrator, Settings};
use octaray_scene::{BuildOptions, Description, scene_file};
use xxhash_rust::xxh3::xxh3_64;

const STILL_LIFE: &str = "
    [materials]
    glass = { type = 'glass', color = [0.8, 0.9, 1] }
    chrome = { type = 'mirror' }
    gold = { type = 'pbr', color = '#ffd080', metallic = 1, roughness = 0.3 }
    tiles = { type = 'diffuse', color = { type = 'checker', colors = [0.8, 0.1], scale = 3 } }
    poster = { type = 'pbr', color = { type = 'image', file = 'photo.jpg' } }
    lace = { type = 'diffuse', color = { type = 'image', file = 'lace.png', scale = 2 } }
    lamp = { type = 'emissive', radiance = [9, 8, 6] }
    [[objects]]
    type = 'generated'
    generator = 'knot'
    triangles = 2000
    jitter = { scale = [0.8, 1.2], rotate = { axis = [1, 2, 3], degrees = 50 } }
    instances = [[0, 1, 0], [1, 1, -2], [-2, 1, -1]]
    [[objects]]
    type = 'sphere'
    center = [1, 0.5, 1]
    radius = 0.4
    material = ['glass', 'chrome', 'poster']
    repeat = { count = 3, translate = [0.9, 0, -0.3] }
    [[objects]]
    type = 'box'
    min = [-1.5, 0.1, 0]
    max = [-1, 1, 1]
    material = ['gold', 'tiles']
    repeat = { count = 2, rotate = { axis = [0, 1, 0], degrees = 50 } }
    [[objects]]
    type = 'quad'
    corner = [-2.5, 0.1, 1.5]
    u = [1, 0, 0.2]
    v = [0, 1.5, 0]
    material = 'lace'
    [[objects]]
    type = 'implicit'
    f = 'x^4 + (y - 2.4)^2 + z^2 + 0.05 * cos(12 * x) - 0.2'
    min = [-1, 1.5, -1]
    max = [1, 3.2, 1]
";

const LIGHTS: &str = "
    [[objects]]
    type = 'plane'
    point = [0, 0, 0]
    normal = [0, 1, 0]
    material = 'tiles'
    [[objects]]
    type = 'disk'
    center = [-1, 3.5, 0]
    normal = [0.2, -1, 0]
    radius = 0.5
    material = 'lamp'
    [[objects]]
    type = 'spheres'
    spheres = [[2, 2, 1, 0.2], [2.5, 1.5, -1, 0.1]]
    material = 'lamp'
    [[objects]]
    type = 'generated'
    generator = 'sphere'
    triangles = 50
    smooth = 20
    transform = [{ scale = [0.2, 0.3, 0.1] }, { rotate = { axis = [1, 1, 0], degrees = 20 } }, { translate = [-2, 2, 1] }]
    material = 'lamp'
    [[lights]]
    type = 'spot'
    position = [2, 4, 3]
    direction = [-2, -4, -3]
    intensity = 30
    [[lights]]
    type = 'directional'
    direction = [1, -2, -1]
    irradiance = 0.5
    angle = 4
    [camera]
    eye = [1, 2.5, 7]
    aperture = 0.05
    [render]
    background = { file = 'sky.exr', rotation = 40 }
";

/// An open room with a textured, bumpy floor, for the indoor studio.
const ROOM: &str = "mtllib room.mtl
v -1 -1 -1\nv 1 -1 -1\nv 1 1 -1\nv -1 1 -1\nv -1 -1 1\nv 1 -1 1\nv 1 1 1\nv -1 1 1
vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1
f 1 2 3 4\nf 1 4 8 5\nf 2 6 7 3\nf 4 3 7 8
usemtl floor\nf 1/1 5/2 6/3 2/4\n";

fn write_files(folder: &Path) {
    let byte = |x: u32, y: u32, salt: u32| (x * x * salt + 31 * y + 7 * x * y) as u8;
    let photo = RgbImage::from_fn(40, 24, |x, y| Rgb([3, 5, 11].map(|salt| byte(x, y, salt))));
    photo.save(folder.join("photo.jpg")).unwrap();
    let lace = RgbaImage::from_fn(8, 8, |x, y| Rgba([200, 90, 40, byte(x, y, 13)]));
    lace.save(folder.join("lace.png")).unwrap();
    let bumps = RgbImage::from_fn(8, 8, |x, y| Rgb([96 + 8 * x as u8, 96 + 8 * y as u8, 240]));
    bumps.save(folder.join("bumps.png")).unwrap();
    let radiance = |x, y| Rgb([2, 3, 9].map(|salt| f32::from(byte(x, y, salt)) / 400.0));
    Rgb32FImage::from_fn(16, 8, radiance).save(folder.join("sky.exr")).unwrap();
    fs::write(folder.join("room.obj"), ROOM).unwrap();
    let floor = "newmtl floor\nKs 0.5 0.5 0.5\nNs 80\nmap_Kd photo.jpg\nnorm bumps.png\n";
    fs::write(folder.join("room.mtl"), floor).unwrap();
}

/// Renders the scene that `describe` makes from the files above, with each integrator. Of one that
/// has a size, it renders a piece.
#[track_caller]
fn assert_pinned(describe: impl Fn(&Path) -> Description, pinned: &[(Integrator, u64)]) {
    let folder = tempfile::tempdir().unwrap();
    write_files(folder.path());
    let mut scene = describe(folder.path());
    if scene.settings.size == Settings::default().size {
        scene.settings.size = [48, 27];
    }
    let [width, height] = scene.settings.size;
    let region = Rect { x: (width - 48) / 2, y: height - 27, width: 48, height: 27 };
    scene.settings.spp = 4;
    scene.settings.aovs = Aov::ALL.to_vec();
    let world = World::build(&scene, &BuildOptions::default()).unwrap();
    let hash = |&(integrator, _): &(Integrator, u64)| {
        scene.settings.integrator = integrator;
        let renderer = Renderer::new(&world, &scene.camera, &scene.settings).unwrap();
        assert_eq!(renderer.warnings(), [""; 0]);
        let film = renderer.render(0, region).0;
        let bytes: Vec<u8> = film.values().iter().flat_map(|value| value.to_le_bytes()).collect();
        (integrator, xxh3_64(&bytes))
    };
    let found: Vec<_> = pinned.iter().map(hash).collect();
    assert!(found == pinned, "the hashes are {found:016x?}");
}

fn parsed(text: &str, folder: &Path) -> Description {
    scene_file::parse(text, &folder.join("scene.toml")).unwrap()
}

#[test]
fn a_still_life_in_the_studio() {
    let pinned = [
        (Integrator::Whitted, 0x82a0_a57e_291b_2fc3),
        (Integrator::Path, 0x3707_1cc1_a941_0d5a),
        (Integrator::Ao, 0xa14e_813f_0e4e_a5d3),
        (Integrator::Normal, 0x5eb2_11b0_34f3_2b71),
        (Integrator::Depth, 0xe9e7_8954_b14a_3c7f),
    ];
    assert_pinned(|folder| parsed(STILL_LIFE, folder), &pinned);
}

#[test]
fn a_still_life_under_every_kind_of_light() {
    let pinned =
        [(Integrator::Whitted, 0xa34a_1821_fa4e_b2c6), (Integrator::Path, 0xf5b4_0e96_394a_b87e)];
    assert_pinned(|folder| parsed(&format!("{STILL_LIFE}{LIGHTS}"), folder), &pinned);
}

#[test]
fn a_bare_model_from_inside() {
    let pinned = [
        (Integrator::Whitted, 0x1c97_1606_2b3e_60d6),
        (Integrator::Path, 0x905c_9d4f_68c3_736e),
        (Integrator::Heat, 0x6906_d26c_b322_86e3),
    ];
    let describe = |folder: &Path| {
        let mut scene = Description::of_model(folder.join("room.obj"));
        scene.camera.eye = Some([0.2, 0.3, 0.6].into());
        scene.camera.target = Some([0.0, -0.8, -1.0].into());
        scene
    };
    assert_pinned(describe, &pinned);
}

#[test]
fn layered_materials() {
    let pinned =
        [(Integrator::Whitted, 0xd7de_ff31_0457_c5a4), (Integrator::Path, 0x91a4_afcf_5519_8711)];
    let lights = "lights = [{ type = 'point', position = [2, 4, 3], intensity = 30 }]
        render.background = { file = 'sky.exr' }";
    assert_pinned(
        |folder| parsed(&format!("{lights}\n{}", cubes::write_heap(folder)), folder),
        &pinned,
    );
}

#[test]
fn the_mapped_shadow_of_a_large_picture() {
    let describe = |folder: &Path| {
        let mut scene = parsed(STILL_LIFE, folder);
        scene.settings.size = [320, 208];
        scene
    };
    assert_pinned(describe, &[(Integrator::Whitted, 0x4aaa_5754_790a_c503)]);
}

#[test]
fn a_guided_room_with_a_window() {
    let room = "camera = { eye = [0.5, 0.5, 1.5], target = [0, 0.5, 0] }
        render = { size = [160, 104], background = { file = 'sky.exr' } }
        objects = [
            { type = 'box', min = [-2, -1, -2], max = [2, 0, 2], instances = [[0, 0, 0], [0, 3, 0.4]] },
            { type = 'box', min = [-3, 0, -2], max = [-2, 2, 2], instances = [[0, 0, 0], [5, 0, 0]] },
            { type = 'box', min = [-2, 0, -3], max = [2, 2, -2], instances = [[0, 0, 0], [0, 0, 5]] },
        ]";
    assert_pinned(|folder| parsed(room, folder), &[(Integrator::Path, 0x8e09_7baf_a307_425d)]);
}
