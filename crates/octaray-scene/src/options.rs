//! How to build a scene.

use octaray::Quality;
use octaray_io::RayArray;

/// How to build an [`Assembly`](crate::Assembly).
#[derive(Clone, Copy, Default)]
pub struct BuildOptions<'a> {
    /// How much work goes into the trees of meshes.
    pub quality: Quality,
    /// Whether to fill in [`Report::survey`](crate::Report::survey), which takes time.
    pub measure: bool,
    /// The rays that will be traced, if they are known. Where f32 holds both them and the scene
    /// as they are, no origin is chosen that would round them.
    pub rays: Option<&'a RayArray>,
    /// Called now and then, from any thread.
    pub progress: Option<&'a (dyn Fn(Stage) + Sync)>,
}

impl BuildOptions<'_> {
    pub(crate) fn report(&self, stage: Stage) {
        if let Some(progress) = self.progress {
            progress(stage);
        }
    }
}

/// What a build is doing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    /// Reading a file, of which this share is done.
    Loading(f32),
    /// Building the trees.
    Building,
}
