//! From a renderer to files: pictures and animations, and renders that are cut up, stopped and put
//! together again without changing a bit.
//!
//! A [`Job`] is a picture or a turntable. A [`Task`] renders all of it, or one [`Shard`] into a
//! part, and keeps a checkpoint on the way. [`merge`] joins parts. Parts and checkpoints share one
//! format, which `docs/cluster.md` describes. Their tiles keep sums, so they can take more samples.
//!
//! ```
//! # let folder = tempfile::tempdir()?;
//! # let [first, second, picture] = ["1.exr", "2.exr", "out.png"].map(|name| folder.path().join(name));
//! use octaray_job::{Control, Destination, Finish, Job, Task};
//! use octaray_render::{Renderer, World};
//! use octaray_scene::Description;
//!
//! let mut scene = Description::builtin();
//! (scene.settings.size, scene.settings.spp) = ([64, 36], 1);
//! let world = World::build(&scene, &Default::default())?;
//! let renderer = Renderer::new(&world, &scene.camera, &scene.settings)?;
//! let job = Job::new(&renderer, None, 25)?;
//!
//! let inputs = &world.assembly().report.files;
//! for (path, shard) in [(&first, "1/2"), (&second, "2/2")] {
//!     let destination = Destination { shard: Some(shard.parse()?), ..Destination::new(path) };
//!     Task::new(&job, destination, inputs)?.run(&Control::default())?;
//! }
//! let merged = octaray_job::merge(&[first, second], &picture, Finish::default())?;
//! assert_eq!(merged.files, [picture]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

mod blocks;
mod canvas;
mod checkpoint;
mod control;
mod denoise;
mod destination;
mod error;
mod job;
mod lock;
mod merge;
mod part;
mod passes;
mod picture;
mod rounds;
mod shard;
mod spec;
mod task;

pub use control::{Control, Ending, Event, Outcome};
pub use destination::{Destination, Finish};
pub use error::{Error, Fault};
pub use job::Job;
pub use merge::{Merged, merge, merge_unfinished};
pub use octaray_denoise::Denoiser;
pub use picture::write_picture;
pub use shard::{InvalidShard, Shard};
pub use task::Task;
