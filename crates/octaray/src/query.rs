//! Queries with options, and how batches are shared out among threads.

use octaray_bvh::parallel_map;
use octaray_math::{Counter, NoCounter};
use rayon::prelude::*;

use crate::hit::Answer;
use crate::trace::{self, Batch, Options};
use crate::{Hit, Isa, Kernel, Ray, Scene};

/// The most rays that one call of a kernel takes: enough for `auto` to learn what suits them.
const CHUNK: usize = 16384;

/// Fewer rays than this are not worth another thread.
const LEAST_CHUNK: usize = 256;

/// A [`Scene`] with options for tracing it.
///
/// ```
/// use octaray::{Geometry, Kernel, Ray, Scene};
///
/// let scene = Scene::new([Geometry::sphere([0.0; 3], 1.0)?])?;
/// let from_inside = [Ray::new([0.0; 3], [0.0, 0.0, 1.0])];
/// let query = scene.query().kernel(Kernel::Packet8);
/// assert_eq!(query.any_hits(&from_inside), [true]);
/// assert_eq!(query.cull_back_faces(true).any_hits(&from_inside), [false]);
/// # Ok::<(), octaray::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Query<'a> {
    scene: &'a Scene,
    options: Options,
    skip: &'a [Option<Hit>],
    parallel: bool,
}

impl<'a> Query<'a> {
    #[inline]
    pub(crate) fn new(scene: &'a Scene) -> Self {
        let options = Options {
            kernel: Kernel::Auto,
            isa: Isa::best(),
            bundles: true,
            mask: !0,
            cull_back_faces: false,
        };
        Self { scene, options, skip: &[], parallel: true }
    }

    /// Sets the kernel, which changes only the speed.
    #[inline]
    pub fn kernel(mut self, kernel: Kernel) -> Self {
        self.options.kernel = kernel;
        self
    }

    /// Sets the instruction set, which changes only the speed.
    #[inline]
    pub fn isa(mut self, isa: Isa) -> Self {
        self.options.isa = isa;
        self
    }

    /// Sees only the objects whose [mask](crate::Object::mask) shares a bit with this one.
    #[inline]
    pub fn mask(mut self, mask: u32) -> Self {
        self.options.mask = mask;
        self
    }

    /// Ignores surfaces whose normal points the way of the ray.
    #[inline]
    pub fn cull_back_faces(mut self, cull: bool) -> Self {
        self.options.cull_back_faces = cull;
        self
    }

    /// Makes ray `i` ignore the whole primitive of `hits[i]`, such as the triangle that it starts on.
    /// A single ray is ray 0, and rays beyond the slice ignore nothing.
    #[inline]
    pub fn skip(self, hits: &'a [Option<Hit>]) -> Self {
        Self { skip: hits, ..self }
    }

    /// Keeps batches on the calling thread, for callers that are parallel themselves.
    #[inline]
    pub fn sequential(self) -> Self {
        Self { parallel: false, ..self }
    }

    /// [`Scene::closest_hit`] with these options.
    pub fn closest_hit(&self, ray: &Ray) -> Option<Hit> {
        trace::one(self.scene, &self.options, ray, self.skip)
    }

    /// [`Scene::any_hit`] with these options.
    pub fn any_hit(&self, ray: &Ray) -> bool {
        trace::one(self.scene, &self.options, ray, self.skip)
    }

    /// [`Scene::all_hits`] with these options.
    pub fn all_hits(&self, ray: &Ray) -> Vec<Hit> {
        crate::all_hits::find(self.scene, &self.options, ray, self.skip)
    }

    /// [`Scene::closest_hits`] with these options.
    pub fn closest_hits(&self, rays: &[Ray]) -> Vec<Option<Hit>> {
        let mut hits = Vec::new();
        self.closest_hits_into(rays, &mut hits);
        hits
    }

    /// [`Scene::any_hits`] with these options.
    pub fn any_hits(&self, rays: &[Ray]) -> Vec<bool> {
        let mut occluded = Vec::new();
        self.any_hits_into(rays, &mut occluded);
        occluded
    }

    /// Replaces the contents of `hits` by [`closest_hits`](Self::closest_hits), reusing its memory.
    pub fn closest_hits_into(&self, rays: &[Ray], hits: &mut Vec<Option<Hit>>) {
        self.batch(rays, hits, || NoCounter);
    }

    /// Replaces the contents of `occluded` by [`any_hits`](Self::any_hits), reusing its memory.
    pub fn any_hits_into(&self, rays: &[Ray], occluded: &mut Vec<bool>) {
        self.batch(rays, occluded, || NoCounter);
    }

    /// [`all_hits`](Self::all_hits) for each ray.
    pub fn all_hits_batch(&self, rays: &[Ray]) -> Vec<Vec<Hit>> {
        let find = |index| self.starting_at(index).all_hits(&rays[index]);
        if self.parallel {
            (0..rays.len()).into_par_iter().map(find).collect()
        } else {
            (0..rays.len()).map(find).collect()
        }
    }

    /// The query for the rays from this one on.
    pub(crate) fn starting_at(&self, ray: usize) -> Self {
        self.skip(self.skip.get(ray..).unwrap_or(&[]))
    }

    /// Answers every ray, and returns the counter of each chunk.
    pub(crate) fn batch<A: Answer, C: Counter + Send>(
        &self,
        rays: &[Ray],
        answers: &mut Vec<A>,
        counter: impl Fn() -> C + Sync,
    ) -> Vec<C> {
        answers.resize(rays.len(), A::MISS);
        let parallel = self.parallel && rays.len() > LEAST_CHUNK;
        let threads = if parallel { rayon::current_num_threads() } else { 1 };
        let share = if threads > 1 { rays.len() / (8 * threads) } else { CHUNK };
        let size = share.next_multiple_of(LEAST_CHUNK).clamp(LEAST_CHUNK, CHUNK);
        let chunk = |(index, answers): (usize, &mut [A])| {
            let (rays, mut counter) = (&rays[index * size..][..answers.len()], counter());
            let batch = Batch::stale(rays, self.starting_at(index * size).skip, answers);
            trace::scene(self.scene, &self.options, batch, &mut counter);
            counter
        };
        if threads > 1 {
            parallel_map(answers.chunks_mut(size).enumerate(), chunk)
        } else {
            answers.chunks_mut(size).enumerate().map(chunk).collect()
        }
    }
}
