//! The tile renderer and scene files of Octaray.
//!
//! A [`Description`] is a scene as plain data. A [`World`] is built from it once, a [`Renderer`]
//! turns that into [`Film`]s, and [`write_picture`] saves them.
//!
//! ```no_run
//! use octaray_render::{BuildOptions, Description, Rect, Renderer, World, write_picture};
//!
//! let scene = Description::of_model("bunny.ply");
//! let world = World::build(&scene, &BuildOptions::default())?;
//! let renderer = Renderer::new(&world, &scene.camera, &scene.settings)?;
//! let (film, _rays) = renderer.render(0, Rect::whole(scene.settings.size));
//! write_picture("bunny.png".as_ref(), &film, &renderer.look())?;
//! # Ok::<(), octaray_render::Error>(())
//! ```

#![forbid(unsafe_code)]

mod bsdf;
mod camera;
pub mod description;
mod diagnosis;
mod error;
mod film;
mod generate;
mod integrator;
mod lanes;
mod light;
mod output;
pub mod parts;
mod renderer;
mod sampler;
pub mod scene_file;
mod vector;
mod warp;
mod world;

pub use description::Description;
pub use error::Error;
pub use film::{Channel, Film, Rect};
pub use output::{Animation, ImageFormat, Look, frame_path, picture_paths, write_picture};
pub use renderer::Renderer;
pub use world::{Assembly, BuildOptions, Stage, Survey, World};
