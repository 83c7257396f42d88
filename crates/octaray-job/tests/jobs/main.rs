//! Pictures, parts and checkpoints.

mod parts;
mod passes;
mod pictures;

use octaray_render::{Film, Rect, Renderer, World};
use octaray_scene::{BuildOptions, Description, scene_file};

fn scene(text: &str) -> Description {
    scene_file::parse(text, "scene.toml".as_ref()).unwrap_or_else(|error| panic!("{error}"))
}

fn with_renderer<T>(scene: &Description, task: impl FnOnce(Renderer) -> T) -> T {
    let world = World::build(scene, &BuildOptions::default()).unwrap();
    task(Renderer::new(&world, &scene.camera, &scene.settings).unwrap())
}

fn render(scene: &Description) -> Film {
    with_renderer(scene, |renderer| renderer.render(0, Rect::whole(scene.settings.size)).0)
}
