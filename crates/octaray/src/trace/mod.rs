//! The kernels: traversals joined to leaf tests, and the choice among them.
//!
//! A traversal improves the answers that it is given, so objects can be traced in turn.

mod auto;
mod bundle;
mod instances;
mod leaf;
mod set;
mod shape;
mod stream;

use octaray_math::{Backend, Counter, Job, Lanes, NoCounter, Octet};
pub(crate) use set::one_in_set;

use crate::geometry::Kind;
use crate::hit::Answer;
use crate::{Geometry, Hit, Isa, Kernel, Ray, Scene};

/// The options of a query that are the same for all its rays.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Options {
    pub kernel: Kernel,
    pub isa: Isa,
    /// Whether `auto` looks for bundles.
    pub bundles: bool,
    pub mask: u32,
    pub cull_back_faces: bool,
}

/// Rays and their answers so far.
pub(crate) struct Batch<'a, A> {
    pub rays: &'a [Ray],
    /// The primitive that each ray ignores. It may be shorter than the rays.
    pub skip: &'a [Option<Hit>],
    pub answers: &'a mut [A],
}

/// What a leaf test has to know beyond the ray.
#[derive(Clone, Copy)]
pub(crate) struct Rules<'a> {
    /// The number that hits are given.
    pub object: u32,
    pub cull_back_faces: bool,
    pub skip: &'a [Option<Hit>],
}

/// The primitive of an object that a ray ignores, or a number that no primitive has.
#[inline(always)]
pub(crate) fn skipped(skip: &[Option<Hit>], ray: usize, object: u32) -> u32 {
    match skip.get(ray) {
        Some(Some(hit)) if hit.object == object => hit.primitive,
        _ => u32::MAX,
    }
}

/// Answers a single ray.
#[inline(always)]
pub(crate) fn one<A: Answer>(
    scene: &Scene,
    options: &Options,
    ray: &Ray,
    skip: &[Option<Hit>],
) -> A {
    let mut answer = A::MISS;
    if let [only] = &scene.objects[..]
        && let Some(mesh) = only.plain_mesh(options.mask)
        && !matches!(
            options.kernel,
            Kernel::Packet4 | Kernel::Packet8 | Kernel::Bundle | Kernel::Stream
        )
    {
        let rules = Rules { object: 0, cull_back_faces: options.cull_back_faces, skip };
        one_in_set(mesh, options, rules, ray, &mut answer);
    } else {
        let (rays, answers) = (std::slice::from_ref(ray), std::slice::from_mut(&mut answer));
        self::scene(scene, options, Batch { rays, skip, answers }, &mut NoCounter);
    }
    answer
}

/// Traces a batch through a scene, whatever its answers held before.
pub(crate) fn scene<A: Answer, C: Counter>(
    scene: &Scene,
    options: &Options,
    Batch { rays, skip, answers }: Batch<'_, A>,
    counter: &mut C,
) {
    // The answers of a plain mesh are cleared run by run, which hides the wait for their memory.
    let mut rest = &scene.loose[..];
    if let [object, others @ ..] = rest
        && let Some(set) = scene.objects[*object as usize].plain_mesh(options.mask)
    {
        let rules = Rules { object: *object, cull_back_faces: options.cull_back_faces, skip };
        let target = set::Primitives { set, rules, answers: &mut *answers, stale: true };
        options.isa.run(Traversal { target, options, rays, counter });
        counter.end_batch();
        rest = others;
    } else {
        answers.fill(A::MISS);
    }
    for (tree, ids) in &scene.trees {
        let batch = Batch { rays, skip, answers: &mut *answers };
        let target = instances::Instances::new(scene, (tree, ids), options, batch);
        options.isa.run(Traversal { target, options, rays, counter });
    }
    let mut moved = Vec::new();
    for &object in rest {
        let instance = &scene.objects[object as usize];
        if instance.mask & options.mask == 0 {
            continue;
        }
        // A traversal starts from each ray's own limits, so earlier hits go into a copy.
        let has_tree = matches!(*instance.geometry.0, Kind::Mesh(_) | Kind::Spheres(_));
        let mut local = rays;
        let single;
        if instance.placement.is_some() || (has_tree && object != scene.loose[0]) {
            let localise = |(ray, answer): (&Ray, &A)| Ray {
                tmax: answer.tmax(ray),
                ..instance.localise(ray)
            };
            if let ([ray], [answer]) = (rays, &*answers) {
                single = [localise((ray, answer))];
                local = &single;
            } else {
                moved.clear();
                moved.extend(rays.iter().zip(&*answers).map(localise));
                local = &moved;
            }
        }
        let batch = Batch { rays: local, skip, answers: &mut *answers };
        geometry(&instance.geometry, object, options, batch, counter);
    }
}

/// Traces a batch through one geometry, in its own coordinates.
#[inline(never)]
fn geometry<A: Answer, C: Counter>(
    geometry: &Geometry,
    object: u32,
    options: &Options,
    Batch { rays, skip, answers }: Batch<'_, A>,
    counter: &mut C,
) {
    let rules = Rules { object, cull_back_faces: options.cull_back_faces, skip };
    let (isa, kernel) = (options.isa, options.kernel);
    match &*geometry.0 {
        Kind::Mesh(set) => {
            let target = set::Primitives { set, rules, answers, stale: false };
            isa.run(Traversal { target, options, rays, counter });
        }
        Kind::Spheres(set) => {
            let target = set::Primitives { set, rules, answers, stale: false };
            isa.run(Traversal { target, options, rays, counter });
        }
        Kind::Analytic(shape) => {
            isa.run(shape::Formula { shape, rules, kernel, rays, answers });
            counter.primitives(rays.len() as u32, rays.len() as u32);
        }
        Kind::Implicit(implicit) => {
            shape::implicit(implicit, rules, rays, answers);
            counter.primitives(rays.len() as u32, rays.len() as u32);
        }
    }
    counter.end_batch();
}

/// A tree with its leaf tests. Rays are named by their place in `rays`.
trait Target<C: Counter> {
    /// Comes before all else for these rays.
    fn prepare(&mut self, _rays: std::ops::Range<usize>) {}

    /// Traces one ray.
    fn single<B: Backend, F: Lanes>(&mut self, rays: &[Ray], index: usize, counter: &mut C);

    /// Traces as many rays as there are lanes, from `start` on.
    fn packet<F: Lanes>(&mut self, rays: &[Ray], start: usize, counter: &mut C);

    /// Traces a bundle. Returns the work that it took, or nothing if that would exceed the budget.
    fn bundle<F: Octet>(&mut self, run: auto::Run<'_, F>, counter: &mut C) -> Option<u32>;

    /// Traces the eight rays from each of `starts` as a stream. Returns the work that it took.
    fn stream<F: Octet>(&mut self, rays: &[Ray], starts: &[u32], counter: &mut C) -> usize;
}

/// A kernel's run over a target.
struct Traversal<'a, T, C> {
    target: T,
    options: &'a Options,
    rays: &'a [Ray],
    counter: &'a mut C,
}

impl<C: Counter, T: Target<C>> Job for Traversal<'_, T, C> {
    type Output = ();

    #[inline(always)]
    fn run<B: Backend>(self) {
        let Self { mut target, options, rays, counter } = self;
        let (target, all) = (&mut target, 0..rays.len());
        let kernel = match options.kernel {
            Kernel::Auto if rays.len() < auto::FEW_RAYS => Kernel::Simd8,
            kernel => kernel,
        };
        if !matches!(kernel, Kernel::Bundle | Kernel::Stream | Kernel::Auto) {
            target.prepare(all.clone());
        }
        match kernel {
            Kernel::Scalar => auto::singles::<B, B::F1, C>(target, rays, all, counter),
            Kernel::Simd4 => auto::singles::<B, B::F4, C>(target, rays, all, counter),
            Kernel::Simd8 => auto::singles::<B, B::F8, C>(target, rays, all, counter),
            Kernel::Packet4 => auto::packets::<B, B::F4, C>(target, rays, all, counter),
            Kernel::Packet8 => auto::packets::<B, B::F8, C>(target, rays, all, counter),
            Kernel::Bundle | Kernel::Stream | Kernel::Auto => {
                auto::runs::<B, C>(target, options, rays, counter);
            }
        }
    }
}
