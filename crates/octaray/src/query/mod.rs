//! What is asked of a scene: a query's options here, and its calls in `calls`.

mod all_hits;
mod answers;
mod calls;
mod contacts;
#[cfg(feature = "counters")]
mod counts;
mod hit;
mod rules;
mod sink;
mod trace;

#[cfg(feature = "counters")]
pub use counts::Counts;
pub use hit::{Candidate, Hit};
use rules::{Filter, Rules, Skip};
use trace::Options;

use crate::{Isa, Kernel, Scene};

/// A [`Scene`] with options for tracing it.
///
/// In options for each ray, a single ray is ray 0, and rays beyond the slice are left as they are.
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
    pub(crate) scene: &'a Scene,
    pub(crate) options: Options,
    rules: Rules<'a>,
    parallel: bool,
}

impl<'a> Query<'a> {
    #[inline]
    pub(crate) fn new(scene: &'a Scene) -> Self {
        let options = Options { kernel: Kernel::Auto, isa: Isa::best(), bundles: true };
        Self { scene, options, rules: Rules::NONE, parallel: true }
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
        self.rules.mask = mask;
        self
    }

    /// Gives ray `i` only those bits of the query's [mask](Self::mask) that `masks[i]` has.
    #[inline]
    pub fn ray_masks(mut self, masks: &'a [u32]) -> Self {
        self.rules.masks = masks;
        self
    }

    /// Ignores surfaces whose normal points the way of the ray.
    #[inline]
    pub fn cull_back_faces(mut self, cull: bool) -> Self {
        self.rules.cull_back_faces = cull;
        self
    }

    /// Makes ray `i` ignore the whole primitive of `hits[i]`, such as the triangle that it starts on.
    #[inline]
    pub fn skip(mut self, hits: &'a [Option<Hit>]) -> Self {
        self.rules.skip = Skip::Hits(hits);
        self
    }

    /// [`skip`](Self::skip) by the [records](Self::write_closest_hits) of hits and misses.
    #[inline]
    pub fn skip_records(mut self, hits: &'a [Hit]) -> Self {
        self.rules.skip = Skip::Records(hits);
        self
    }

    /// [`skip`](Self::skip) by `[object, primitive]`. A pair that names nothing skips nothing.
    #[inline]
    pub fn skip_primitives(mut self, ids: &'a [[u32; 2]]) -> Self {
        self.rules.skip = Skip::Primitives(ids);
        self
    }

    /// Makes each ray ignore all triangles that have a corner at its origin, so that it can leave a
    /// vertex in any direction without an offset.
    ///
    /// The origin has to be the vertex itself, or for an object with a transform the vertex
    /// transformed to within rounding.
    #[inline]
    pub fn skip_corners_at_origin(mut self, skip: bool) -> Self {
        self.rules.from_vertices = skip;
        self
    }

    /// Counts only the hits for which `filter` is true. Rays go on through the others within the
    /// same traversal, also to the far side of a shape.
    ///
    /// The filter gets hits that the other options let pass, in any order, on any thread, and
    /// perhaps more than once. It must give the same answer each time.
    ///
    /// ```
    /// use octaray::{Candidate, Geometry, Ray, Scene};
    ///
    /// let scene = Scene::new([Geometry::sphere([0.0; 3], 1.0)?])?;
    /// let exits = |candidate: &Candidate| !candidate.front_face;
    /// let hit = scene.query().filter(&exits).closest_hit(&Ray::new([0.0, 0.0, -3.0], [0.0, 0.0, 1.0]));
    /// assert_eq!(hit.map(|hit| hit.t), Some(4.0));
    /// # Ok::<(), octaray::Error>(())
    /// ```
    #[inline]
    pub fn filter(mut self, filter: &'a (dyn Fn(&Candidate) -> bool + Sync)) -> Self {
        self.rules.filter = Some(Filter(filter));
        self
    }

    /// Keeps batches on the calling thread, for callers that are parallel themselves.
    #[inline]
    pub fn sequential(self) -> Self {
        Self { parallel: false, ..self }
    }
}
