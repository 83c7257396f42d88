//! What is stored: shapes, and primitives under a tree that holds one mesh or many.

mod analytic;
mod block;
mod boxed;
mod clip;
mod clusters;
mod deformable;
mod geometry;
mod indexed;
mod leaves;
mod lid;
mod lookup;
mod matching;
mod merged;
mod mesh;
mod occluders;
mod pairs;
mod rim;
mod set;
mod share;
mod shells;
mod spheres;
mod stats;
mod triangles;

pub(crate) use analytic::{Analytic, SHAPE_SLACK};
pub(crate) use block::{Block, Blocks, LANES, Rows, Single, Splat, Unpacked, WORDS, Words, label};
pub(crate) use clusters::{Clusters, Opened};
pub(crate) use geometry::Stored;
pub use geometry::{Geometry, Kind};
pub(crate) use lid::Lid;
pub(crate) use lookup::{Found, Lookup};
pub(crate) use merged::{Merged, Piece, Rounding};
pub(crate) use mesh::Mesh;
pub(crate) use occluders::{Occluders, WALLS, Wall};
pub(crate) use rim::Rim;
pub(crate) use set::{Primitive, Set};
pub(crate) use share::Share;
pub(crate) use shells::Shells;
pub(crate) use spheres::{Ball, Spheres};
pub use stats::{LeftOut, TreeStats};
pub(crate) use triangles::{Triangle, TriangleSet};

/// Work on primitives is shared out among threads in chunks of this many.
const CHUNK: usize = 1 << 14;
