//! The renderer against closed forms, and against itself under changes that must not matter.

#![allow(clippy::disallowed_methods, reason = "these tests pin no bits")]

mod backdrops;
mod cameras;
mod cubes;
mod drafts;
mod invariance;
mod layers;
mod lights;
mod materials;
mod models;
mod rooms;
mod sections;
mod studio;

use std::path::Path;

use glam::{Vec3, Vec4};
use octaray_render::{Film, Rect, Renderer, Tile, World};
use octaray_scene::description::Integrator;
use octaray_scene::{BuildOptions, Description, scene_file};

const LIT: [Integrator; 2] = [Integrator::Whitted, Integrator::Path];

/// Parallel rays straight down from y = 1, onto a tiny patch around the Y axis.
const DOWN: &str = r#"camera = { eye = [0, 1, 0], target = [0, 0, 0], projection = "orthographic", height = 1e-3 }"#;

/// The plane y = 0 with an albedo of one half.
const FLOOR: &str = r#"
    [materials.grey]
    type = "diffuse"
    color = 0.5
    [[objects]]
    type = "plane"
    point = [0, 0, 0]
    normal = [0, 1, 0]
    material = "grey"
"#;

/// A scene file in `folder`, as 4 x 4 pixels of 256 samples.
fn scene_in(folder: &Path, text: &str) -> Description {
    let path = folder.join("scene.toml");
    std::fs::write(&path, text).unwrap();
    let mut scene = scene_file::read(&path).unwrap_or_else(|error| panic!("{error}"));
    (scene.settings.size, scene.settings.spp) = ([4, 4], 256);
    scene
}

fn scene(text: &str) -> Description {
    scene_in(tempfile::tempdir().unwrap().path(), text)
}

fn with_renderer<T>(scene: &Description, task: impl FnOnce(Renderer) -> T) -> T {
    let world = World::build(scene, &BuildOptions::default()).unwrap();
    task(Renderer::new(&world, &scene.camera, &scene.settings).unwrap())
}

fn render(scene: &Description) -> Film {
    with_renderer(scene, |renderer| renderer.render(0, Rect::whole(scene.settings.size)).0)
}

fn colors(film: &Film) -> impl Iterator<Item = Vec4> {
    film.values().chunks(film.channels().len()).map(Vec4::from_slice)
}

/// The mean colour of the picture.
fn mean(scene: &Description, integrator: Integrator) -> Vec3 {
    let mut scene = scene.clone();
    scene.settings.integrator = integrator;
    let film = render(&scene);
    colors(&film).sum::<Vec4>().truncate() / film.region().area() as f32
}

/// Every channel is within 1% of `expected`, or exactly zero if that is.
#[track_caller]
fn assert_near(found: Vec3, expected: f32) {
    assert!(
        (found - expected).abs().max_element() <= 0.01 * expected,
        "{found} against {expected}"
    );
}

#[track_caller]
fn assert_radiance(scene: &Description, expected: f32) {
    for integrator in LIT {
        assert_near(mean(scene, integrator), expected);
    }
}

/// The mean absolute difference of two pictures, in which no firefly counts for much.
fn difference(a: &Film, b: &Film) -> f32 {
    let sum: f32 =
        colors(a).zip(colors(b)).map(|(a, b)| (a - b).abs().max_element().min(0.5)).sum();
    sum / a.region().area() as f32
}

/// The deviation of the pixels' green over its mean, for a picture that should be even.
fn grain(film: &Film) -> f32 {
    let count = film.region().area() as f32;
    let mean = colors(film).map(|color| color.y).sum::<f32>() / count;
    (colors(film).map(|color| (color.y / mean - 1.0).powi(2)).sum::<f32>() / count).sqrt()
}
