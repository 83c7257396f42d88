//! The tile renderer of Octaray: from a scene to linear pixels. It reads and writes no files.
//!
//! A [`World`] is built once from a description, and a [`Renderer`] turns it into [`Film`]s. A
//! [`Look`] makes 8-bit pixels of those, and the `octaray-job` crate saves them.
//!
//! ```
//! use octaray_render::{Rect, Renderer, World};
//! use octaray_scene::{BuildOptions, Description, Mesh};
//!
//! let positions = vec![[0.0, 0.0, 0.0], [4.0, 0.0, 0.0], [0.0, 3.0, 0.0]];
//! let mut scene = Description::of_mesh(Mesh { positions, triangles: vec![[0, 1, 2]], ..Mesh::default() });
//! scene.settings.size = [32, 18];
//!
//! let world = World::build(&scene, &BuildOptions::default())?;
//! let renderer = Renderer::new(&world, &scene.camera, &scene.settings)?;
//! let (film, _rays) = renderer.render(0, Rect::whole(scene.settings.size));
//! assert_eq!(renderer.look().develop(&film, false).len(), 32 * 18 * 3);
//! # Ok::<(), octaray_render::Error>(())
//! ```

#![forbid(unsafe_code)]

mod bsdf;
mod camera;
mod diagnosis;
mod error;
mod film;
mod frame;
mod guide;
mod heat;
mod integrator;
mod lanes;
mod light;
mod look;
mod renderer;
mod sampler;
mod shading;
mod studio;
mod tile;
mod transport;
mod trial;
mod vector;
mod warp;
mod world;

pub use error::Error;
pub use film::{Channel, Film, Rect, Tile};
#[doc(hidden)]
pub use heat::HeatScale;
pub use look::Look;
pub use renderer::Renderer;
pub use world::World;
