//! A world, a camera and settings, turned into tiles on the rayon pool.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use glam::DVec3;
use octaray::{Hit, Isa, Kernel};
use octaray_scene::Digest;
use rayon::prelude::*;

use crate::camera::{Pose, Probe};
use crate::frame::Frame;
use crate::guide::Guide;
use crate::integrator::{self, Integrator, Sketch};
use crate::light::{Ground, OcclusionMap, Rig, Windows};
use crate::studio::Studio;
use crate::tile::Worker;
use crate::transport::{Pixel, Stream};
use crate::trial::Trial;
use crate::{Error, Film, Look, Rect, Tile, World, diagnosis, transport};
use octaray_scene::description::{self, Camera, Settings};

/// Renders the frames of one picture or turntable.
///
/// A pixel depends on the world, the camera and the settings alone: never on the tiles, the kernel,
/// the instruction set or the threads.
pub struct Renderer<'a> {
    world: &'a World,
    settings: Settings,
    camera: Camera,
    pose: Pose,
    probe: Probe,
    studio: Option<Studio>,
    /// Scales the world's lamps and suns.
    gain: f32,
    integrator: Box<dyn Integrator>,
    /// Whether a [`Sketch`] stands in for that, until the renderer has learnt.
    is_sketch: bool,
    learnt: Learnt,
    /// Whether the user's own lights cast a shadow on a ground.
    has_ground: bool,
    depth_range: [f32; 2],
    warnings: Vec<String>,
    kernel: Kernel,
    isa: Isa,
}

/// What is found out from the first frame before any is rendered.
#[derive(Default)]
struct Learnt {
    windows: Option<Windows>,
    occlusion: Option<OcclusionMap>,
    /// The typical radiance.
    level: f32,
    guide: Option<Guide>,
}

impl<'a> Renderer<'a> {
    /// A good side for [`Rect::tiles`].
    pub const TILE_SIDE: u32 = 32;

    /// Checks the settings, places the camera and sets up the lights. That traces some rays, on the
    /// current rayon pool.
    pub fn new(world: &'a World, camera: &Camera, settings: &Settings) -> Result<Self, Error> {
        let renderer = Renderer::draft(world, camera, settings)?.learn(&AtomicBool::new(false));
        Ok(renderer.expect("nothing cancels it"))
    }

    /// The quick part of [`new`](Self::new), for a camera that moves. Until it has
    /// [learnt](Self::learn), its pictures are noisier, or in the studio under `whitted` have no shadows.
    pub fn draft(world: &'a World, camera: &Camera, settings: &Settings) -> Result<Self, Error> {
        camera.validate()?;
        settings.validate()?;
        let mut settings = settings.clone();
        settings.aovs.sort_unstable();
        settings.aovs.dedup();
        let settings = &settings;
        let pose = Pose::new(world, camera, settings)?;
        let probe = Probe::new(world, &pose.view(0.0, settings.size));
        let studio = (world.lights.wants_studio(world.emitters.is_some()))
            .then(|| Studio::new(world, &probe, pose.up.as_vec3(), settings.ground));
        let mut renderer = Renderer {
            world,
            settings: settings.clone(),
            camera: camera.clone(),
            pose,
            gain: match studio {
                Some(_) => Studio::gain(world, &probe),
                None => world.lights.gain(&probe.points),
            },
            is_sketch: studio.is_some() && settings.integrator == description::Integrator::Whitted,
            studio,
            integrator: integrator::choose(world, settings, &probe),
            learnt: Learnt::default(),
            has_ground: settings.ground
                && !(probe.enclosed || world.has_plane)
                && (settings.backdrop.is_some() || world.is_bare && world.lights.has_map()),
            depth_range: depth_range(world, &pose, &probe, settings),
            probe,
            warnings: Vec::new(),
            kernel: Kernel::default(),
            isa: Isa::default(),
        };
        if world.subject.is_trimmed && camera.eye.is_none() {
            let warning = "parts far from the rest are left out of the view; give an eye and a target to see them";
            renderer.warnings.push(warning.into());
        }
        Ok(renderer)
    }

    /// The rest of [`new`](Self::new), unless `cancel` is set meanwhile: trial renders that find the
    /// ground's shadow, a room's windows and where its light comes from.
    pub fn learn(mut self, cancel: &AtomicBool) -> Option<Self> {
        self.is_sketch = false;
        // Each step renders with what those before it have found.
        self.learnt = Learnt::default();
        self.learnt.occlusion = transport::map_occlusion(&self.frame(0), cancel);
        let trial = self.integrator().shows_lights().then(|| self.learn_light(cancel));
        let warning = diagnosis::diagnose(&self.frame(0), &self.probe, trial.as_ref());
        self.warnings.extend(warning);
        (!cancel.load(Ordering::Relaxed)).then_some(self)
    }

    fn learn_light(&mut self, cancel: &AtomicBool) -> Trial {
        let Frame { rig: Rig { dome, reach, .. }, view, .. } = self.frame(0);
        if !dome.is_black() && reach == f32::INFINITY {
            let (rays, up) = (&self.probe.rays, self.pose.up.as_vec3());
            self.learnt.windows = Windows::find(self.world, rays, up, view.section, cancel);
        }
        let trial = Trial::new(&self.frame(0), self.integrator(), cancel);
        self.learnt.level = trial.typical();
        if self.probe.enclosed && self.integrator().strategy().interreflects() {
            self.learnt.guide = transport::learn_guide(&self.frame(0), cancel);
        }
        trial
    }

    /// Traces with this kernel.
    #[must_use]
    pub fn kernel(self, kernel: Kernel) -> Self {
        Renderer { kernel, ..self }
    }

    /// Traces with this instruction set.
    #[must_use]
    pub fn isa(self, isa: Isa) -> Self {
        Renderer { isa, ..self }
    }

    /// Why the picture will come out black or empty, or leave something out.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The settings, with the AOVs in the order of a film's.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// A hash of the data that decides the pixels, within one release. Paths, the kernel, the
    /// instruction set and the number of samples are not in it.
    #[doc(hidden)]
    pub fn digest(&self) -> u128 {
        let Renderer { world, camera, settings, .. } = self;
        // A heat map alone shows the tree, which depends on the quality of the build.
        let is_heat = settings.integrator == description::Integrator::Heat;
        let tree = is_heat.then(|| world.scene().stats()).map(|tree| (tree.nodes, tree.references));
        ((world.digest, tree), (camera, &Settings { spp: 1, ..settings.clone() })).digest()
    }

    /// The eye, target, up axis and lens that were given or chosen.
    pub fn camera(&self) -> Camera {
        self.pose.describe(self.world.assembly().origin)
    }

    /// What the centre of a pixel of the first frame shows, and where that is in the user's coordinates.
    pub fn pick(&self, pixel: [u32; 2]) -> Option<(Hit, DVec3)> {
        let frame = self.frame(0);
        let pixel = Pixel::new(&frame, pixel);
        let (hit, _) = Stream::default().centers(&frame, &[pixel])[0]?;
        let ray = frame.view.central_ray(pixel.center());
        Some((hit, self.world.assembly().widen(self.world.scene().surface(&ray, &hit).position)))
    }

    /// How to turn this renderer's films into sRGB pictures.
    pub fn look(&self) -> Look {
        let Settings { exposure, tone_map, transparent, backdrop, integrator, .. } = self.settings;
        Look {
            exposure,
            tone_map,
            transparent,
            backdrop: backdrop.map(Into::into),
            integrator,
            depth_range: self.depth_range,
        }
    }

    /// Renders a region of a frame on the current rayon pool. Also returns the number of rays.
    pub fn render(&self, frame: u32, region: Rect) -> (Film, u64) {
        const POISON: &str = "pasting a tile does not panic";
        let Settings { ref aovs, spp, size, .. } = self.settings;
        let film = Mutex::new(Film::new(region, aovs));
        let seen = region.intersect(Rect::whole(size));
        let tiles = seen.map(|seen| seen.tiles(Renderer::TILE_SIDE)).unwrap_or_default();
        let blank =
            |index: usize| Some(Tile { film: Film::with_sums(*tiles.get(index)?, aovs), spp: 0 });
        let paste = |_, tile: Tile| film.lock().expect(POISON).paste(&tile.film);
        let rays = self.refine(frame, spp, &AtomicBool::new(false), &blank, &paste);
        (film.into_inner().expect(POISON), rays)
    }

    /// Brings tiles of a frame up to `spp` samples on the current rayon pool, and returns the number
    /// of rays. In whatever steps a tile gets its samples, it ends with the same bits.
    ///
    /// `tile` is asked for the tiles 0, 1, 2 and so on, until it has none, and `done` gets each back
    /// with its number. Both are called from any thread. Once `cancel` is set, the tiles under way are
    /// dropped within a wave.
    ///
    /// # Panics
    /// If a tile has more samples already, or is not a film with sums and the AOVs of the settings.
    pub fn refine(
        &self,
        frame: u32,
        spp: u32,
        cancel: &AtomicBool,
        tile: &(dyn Fn(usize) -> Option<Tile> + Sync),
        done: &(dyn Fn(usize, Tile) + Sync),
    ) -> u64 {
        let (frame, next) = (self.frame(frame), AtomicUsize::new(0));
        // Each thread keeps its buffers and takes the next tile, so the load evens out.
        let work = |_| {
            let mut worker = Worker::new(&frame, self.integrator(), cancel);
            loop {
                let index = next.fetch_add(1, Ordering::Relaxed);
                let Some(Tile { mut film, spp: had }) = tile(index) else { break };
                assert!(had <= spp && film.has_sums() && film.aovs() == self.settings.aovs);
                let Some(()) = worker.add(&mut film, had..spp) else { break };
                done(index, Tile { film, spp });
            }
            worker.ray_count()
        };
        (0..rayon::current_num_threads()).into_par_iter().with_max_len(1).map(work).sum()
    }

    /// What guides a denoiser for a picture of `spp` samples, in a tile of a frame: a film whose AOVs
    /// are the normal and the albedo of what shows sharply, also in mirrors and through glass.
    #[doc(hidden)]
    pub fn guides(&self, frame: u32, tile: Rect, spp: u32) -> Film {
        let (frame, cancel) = (self.frame(frame), AtomicBool::new(false));
        Worker::new(&frame, self.integrator(), &cancel).guides(tile, spp.clamp(1, 16))
    }

    fn integrator(&self) -> &dyn Integrator {
        if self.is_sketch { &Sketch } else { &*self.integrator }
    }

    fn frame(&self, frame: u32) -> Frame<'_> {
        let Renderer { world, ref settings, isa, .. } = *self;
        let up = self.pose.up.as_vec3();
        let view = self.pose.view(f64::from(frame) / f64::from(settings.frames), settings.size);
        let rig = match &self.studio {
            Some(studio) => studio.rig(world, &view, self.gain),
            None => {
                let rig = Rig::given(&world.lights, up).with(&world.lights, self.gain);
                let ground = self.has_ground.then(|| Ground::new(world, up, view.eye, &rig));
                Rig { ground: ground.flatten(), ..rig }
            }
        };
        let Learnt { windows, occlusion, level, guide } = &self.learnt;
        let rig = self.integrator().rig(Rig { windows: windows.as_ref(), ..rig });
        let query = world.scene().query().kernel(self.kernel).isa(isa).sequential();
        let (strategy, occlusion, guide) =
            (self.integrator().strategy(), occlusion.as_ref(), guide.as_ref());
        let faint = strategy.shadow_roulette * level;
        Frame { world, settings, strategy, query, isa, view, rig, faint, guide, occlusion }
    }
}

/// The nearest and nearly the farthest distance in view, over the whole turn of a turntable.
fn depth_range(world: &World, pose: &Pose, first: &Probe, settings: &Settings) -> [f32; 2] {
    let steps = settings.frames.min(8);
    let view = |step: u32| pose.view(f64::from(step) / f64::from(steps), settings.size);
    let others = Vec::from_iter((1..steps).map(|step| Probe::new(world, &view(step))));
    let ranges = others.iter().chain([first]).filter_map(|Probe { distances, .. }| {
        // An endless plane must not set the scale.
        let far =
            distances.get(distances.len() * 99 / 100)?.min(4.0 * distances[distances.len() / 2]);
        Some([distances[0], far])
    });
    ranges.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]).unwrap_or([0.0, 1.0])
}
