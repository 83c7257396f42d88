//! Who is compared with whom.

use octaray_bench::{Answers, RaySet, Workload};

use crate::cases::Content;
use crate::clock::Clock;

/// An acceleration structure, with its settings.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Tree {
    Octaray,
    OctarayHigh,
    OctarayFast,
    /// Octaray on the parts of a scene as one mesh.
    Welded,
    Embree,
    EmbreeHigh,
    EmbreeRobust,
    EmbreeCompact,
    Obvhs,
    Bvh,
}

impl Tree {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Tree::Octaray => "Octaray",
            Tree::OctarayHigh => "Octaray high",
            Tree::OctarayFast => "Octaray fast",
            Tree::Welded => "Octaray welded",
            Tree::Embree => "Embree",
            Tree::EmbreeHigh => "Embree high",
            Tree::EmbreeRobust => "Embree robust",
            Tree::EmbreeCompact => "Embree compact",
            Tree::Obvhs => "obvhs",
            Tree::Bvh => "bvh",
        }
    }

    /// Whether it must give the same bits as `auto`.
    pub(crate) fn is_octaray(self) -> bool {
        matches!(self, Tree::Octaray | Tree::OctarayHigh | Tree::OctarayFast)
    }

    /// Whether it is compared on such a scene.
    pub(crate) fn suits(self, content: &Content) -> bool {
        match self {
            Tree::Octaray | Tree::Embree => true,
            Tree::Welded => matches!(content, Content::Parts(_)),
            _ => matches!(content, Content::Mesh(_)),
        }
    }

    pub(crate) fn is_embree(self) -> bool {
        matches!(self, Tree::Embree | Tree::EmbreeHigh | Tree::EmbreeRobust | Tree::EmbreeCompact)
    }
}

/// Which of a tree's ways to trace are tried. The fastest of them counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Calls {
    /// Octaray's batch call as it comes, or every call that a peer has.
    Default,
    /// Octaray's batch call with each kernel but `auto`.
    Fixed,
    /// One ray in each call.
    Single,
    /// Octaray's batch call, with 64 rays in each.
    Small,
    /// Octaray's batch call on a pool of two threads.
    TwoThreads,
    /// Octaray's batch call on the portable back end.
    Portable,
}

pub(crate) type Entrant = (Tree, Calls);

/// A group of comparisons that can be asked for.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Contender {
    /// `auto` over Embree's fastest call at its default quality
    Embree,
    /// A scene in parts over the same triangles as one mesh
    Welded,
    /// Two threads over one
    Threads,
    /// `auto` over the best fixed kernel
    Kernels,
    /// The single-ray call over rtcIntersect1 or rtcOccluded1
    Single,
    /// Batches of 64 rays over Embree
    Small,
    /// The portable back end over Embree
    Portable,
    /// The high-quality tree over the default one, and over Embree's high quality
    High,
    /// The fast build's tree over the default one
    Fast,
    /// `auto` over Embree's robust mode
    Robust,
    /// `auto` over Embree's compact mode
    Compact,
    /// `auto` over the obvhs crate
    Obvhs,
    /// `auto` over the bvh crate
    Bvh,
}

/// The throughput of one entrant over that of another.
pub(crate) struct Comparison {
    pub(crate) contender: Contender,
    pub(crate) title: &'static str,
    pub(crate) ours: Entrant,
    pub(crate) theirs: Entrant,
    /// Both trace one ray in this many, which keeps the whole table to a few minutes.
    pub(crate) thinning: usize,
    /// The ray sets that it is made on.
    pub(crate) sets: &'static [RaySet],
}

#[rustfmt::skip]
pub(crate) static COMPARISONS: [Comparison; 16] = {
    use Contender as C;
    const AUTO: Entrant = (Tree::Octaray, Calls::Default);
    const HIGH: Entrant = (Tree::OctarayHigh, Calls::Default);
    const EMBREE: Entrant = (Tree::Embree, Calls::Default);
    const ONE_RAY: Entrant = (Tree::Embree, Calls::Single);
    const fn row(contender: C, title: &'static str, ours: Entrant, theirs: Entrant, thinning: usize) -> Comparison {
        Comparison { contender, title, ours, theirs, thinning, sets: RaySet::STANDARD }
    }
    [
        row(C::Embree, "Octaray / Embree", AUTO, EMBREE, 1),
        Comparison { sets: RaySet::EVERYDAY, ..row(C::Embree, "everyday rays / Embree", AUTO, EMBREE, 1) },
        Comparison { sets: RaySet::HARD, ..row(C::Embree, "hard rays / Embree's one ray", AUTO, ONE_RAY, 8) },
        row(C::Welded, "in parts / welded", AUTO, (Tree::Welded, Calls::Default), 1),
        row(C::Portable, "portable back end / Embree", (Tree::Octaray, Calls::Portable), EMBREE, 4),
        row(C::Single, "one ray a call / Embree's one ray", (Tree::Octaray, Calls::Single), ONE_RAY, 4),
        row(C::Small, "64 rays a call / Embree", (Tree::Octaray, Calls::Small), EMBREE, 4),
        row(C::Robust, "Octaray / Embree robust", AUTO, (Tree::EmbreeRobust, Calls::Default), 4),
        row(C::Compact, "Octaray / Embree compact", AUTO, (Tree::EmbreeCompact, Calls::Default), 4),
        row(C::High, "high quality / Embree high", HIGH, (Tree::EmbreeHigh, Calls::Default), 4),
        row(C::High, "high quality / standard", HIGH, AUTO, 4),
        row(C::Fast, "fast quality / standard", (Tree::OctarayFast, Calls::Default), AUTO, 4),
        row(C::Kernels, "auto / best fixed kernel", AUTO, (Tree::Octaray, Calls::Fixed), 4),
        row(C::Threads, "two threads / one", (Tree::Octaray, Calls::TwoThreads), AUTO, 1),
        row(C::Obvhs, "Octaray / obvhs", AUTO, (Tree::Obvhs, Calls::Default), 16),
        row(C::Bvh, "Octaray / bvh", AUTO, (Tree::Bvh, Calls::Default), 64),
    ]
};

/// A finished tree, with what it cost.
pub(crate) struct Build<'a> {
    pub(crate) tree: Box<dyn Built + 'a>,
    pub(crate) seconds: f64,
    pub(crate) bytes: usize,
}

pub(crate) trait Built {
    /// At least one way to trace.
    fn tracers(&self, calls: Calls) -> Vec<Tracer<'_>>;
}

type Pass<'a> = dyn Fn(&Workload, &mut Answers, Clock) -> f64 + 'a;

/// One way to trace.
pub(crate) struct Tracer<'a> {
    pub(crate) name: String,
    /// Overwrites the answers, which have the workload's kind and length, and returns the seconds
    /// spent on tracing alone.
    pub(crate) pass: Box<Pass<'a>>,
}

impl<'a> Tracer<'a> {
    pub(crate) fn new(
        name: impl Into<String>,
        pass: impl Fn(&Workload, &mut Answers, Clock) -> f64 + 'a,
    ) -> Tracer<'a> {
        Tracer { name: name.into(), pass: Box::new(pass) }
    }
}

/// Answers each ray with a call of its own. `rays` are in the layout that the calls take.
pub(crate) fn one_by_one<R>(
    rays: &[R],
    answers: &mut Answers,
    closest: impl Fn(&R) -> Option<octaray::Hit>,
    any: impl Fn(&R) -> bool,
) {
    match answers {
        Answers::Closest(hits) => hits.iter_mut().zip(rays).for_each(|(hit, r)| *hit = closest(r)),
        Answers::Any(hits) => hits.iter_mut().zip(rays).for_each(|(hit, r)| *hit = any(r)),
    }
}
