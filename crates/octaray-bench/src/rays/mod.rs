//! The seeded ray sets.

mod maker;
pub(crate) mod random;
#[cfg(test)]
mod tests;
mod triangles;

use std::fmt;

use fastrand::Rng;
use octaray::{Ray, Scene};
use serde::{Deserialize, Serialize};

use self::maker::Maker;
use crate::{Error, View};

/// Thinning keeps this many neighbours together, so that rays stay as coherent as they were.
const RUN: usize = 1024;

macro_rules! ray_sets {
    ($($set:ident $name:literal $question:ident $about:literal,)*) => {
        /// A kind of ray that renderers and simulations trace.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum RaySet {
            $(#[doc = $about] $set,)*
        }

        impl RaySet {
            /// Every set: the standard ones, the everyday ones, and the hard ones.
            pub const ALL: &[RaySet] = &[$(RaySet::$set),*];

            /// The name used in flags and reports.
            pub fn name(self) -> &'static str {
                match self {
                    $(RaySet::$set => $name,)*
                }
            }

            /// What its rays are, in a sentence.
            pub fn about(self) -> &'static str {
                match self {
                    $(RaySet::$set => $about,)*
                }
            }

            fn question(self) -> Question {
                match self {
                    $(RaySet::$set => Question::$question,)*
                }
            }
        }
    };
}

ray_sets! {
    Primary "primary" Closest "From a pinhole camera through 1024 x 1024 pixels, in tiles.",
    Shadow "shadow" Any "From each primary hit to one point light.",
    Ao "ao" Any "From each primary hit, cosine distributed, a tenth of the scene long.",
    Diffuse "diffuse" Closest "From each primary hit, cosine distributed, without a limit.",
    Random "random" Closest "From uniform points in the bounds, in uniform directions.",
    Rows "rows" Closest "The primary rays, row by row.",
    Ortho "ortho" Closest "Straight down from a grid over the bounds, row by row.",
    Lidar "lidar" Closest "64 rings of 2048 beams, from each of four places near the eye.",
    Sun "sun" Any "From the middle of each triangle towards one sun, then the next.",
    Bake "bake" Any "64 cosine distributed rays from the middle of each of 8192 triangles.",
    Bounce "bounce" Closest "The bounce after the diffuse rays, or indoors the one after that.",
    Shuffled "shuffled" Closest "The diffuse rays in random order.",
    Vertices "vertices" Any "Ambient occlusion from the very vertices of the mesh.",
    Posts "posts" Closest "Straight down through vertices.",
    Edges "edges" Closest "Straight down through the middles of edges.",
    Far "far" Closest "The grid of parallel rays, from a million diagonals away.",
}

impl RaySet {
    /// The rays of a renderer, in the order that suits a tracer.
    pub const STANDARD: &[RaySet] = RaySet::ALL.split_at(5).0;

    /// Rays in the orders in which programs make them.
    pub const EVERYDAY: &[RaySet] = RaySet::ALL.split_at(12).0.split_at(5).1;

    /// Rays that `f32` arithmetic alone cannot decide.
    pub const HARD: &[RaySet] = RaySet::ALL.split_at(12).1;

    /// The name of each group of sets, with its members.
    pub const GROUPS: [(&str, &[RaySet]); 3] =
        [("standard", Self::STANDARD), ("everyday", Self::EVERYDAY), ("hard", Self::HARD)];

    /// The set with this name, the sets of the group with it, or `all`.
    ///
    /// # Errors
    /// A message that lists the names.
    pub fn named(name: &str) -> Result<&'static [RaySet], String> {
        let sets = Self::ALL.chunks(1).map(|set| (set[0].name(), set));
        let mut choices = sets.chain(Self::GROUPS).chain([("all", Self::ALL)]);
        let names = Vec::from_iter(choices.clone().map(|(name, _)| name)).join(", ");
        let found = choices.find(|(own, _)| own.eq_ignore_ascii_case(name.trim()));
        found.map(|(_, sets)| sets).ok_or_else(|| format!("expected one of {names}"))
    }
}

impl fmt::Display for RaySet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// What is asked of each ray.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Question {
    /// Its closest hit.
    Closest,
    /// Whether it hits anything.
    Any,
}

/// Rays to be timed.
#[derive(Clone, Debug)]
pub struct Workload {
    /// The name of the ray set or file.
    pub name: String,
    /// What is asked of each ray.
    pub question: Question,
    /// The rays.
    pub rays: Vec<Ray>,
}

impl Workload {
    /// Makes the given `sets` for a scene. The rays depend on the arguments alone, on any machine.
    /// Sets that start at primary hits are empty if the camera sees nothing, and those that start
    /// from triangles if there are none.
    pub fn standard(
        scene: &Scene,
        view: &View,
        sets: &[RaySet],
        seed: u64,
    ) -> Result<Vec<Workload>, Error> {
        if sets.is_empty() {
            return Ok(Vec::new());
        }
        let maker = Maker::new(scene, view, seed)?;
        let workload = |&set: &RaySet| Workload {
            name: set.name().into(),
            question: set.question(),
            rays: maker.rays(set),
        };
        Ok(sets.iter().map(workload).collect())
    }

    /// About one ray in `factor`: one run of 1024 out of each `factor` runs. The run is picked at
    /// random, as a fixed stride would keep the same columns of the picture in every row.
    pub fn thinned(&self, factor: usize) -> Workload {
        let mut rng = Rng::with_seed(0);
        let groups = self.rays.chunks(RUN * factor.max(1));
        let runs = groups.filter_map(|group| {
            let runs = group.len().div_ceil(RUN) as u32;
            group.chunks(RUN).nth(rng.u32(..runs) as usize)
        });
        let rays = runs.flatten().copied().collect();
        Workload { name: self.name.clone(), question: self.question, rays }
    }
}
