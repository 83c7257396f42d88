//! What is asked of a point and a primitive: how far apart they are, whether a line from the point
//! crosses it, and how large it looks from there. `docs/exactness.md` has the bounds.
//!
//! Where a point lies in the plane of a triangle or level with an edge, it counts as moved by
//! `(e, e^2, e^3)` for an infinitely small `e`, in every test alike.

mod bounds;
mod crossing;
mod foot;
mod moments;
mod solid_angle;

pub use bounds::{Bounds, Sides, pairs_beyond, sphere_bounds};
pub use crossing::{Crossed, HalfLine, Settled, crossings};
pub use foot::{Foot, Nearest, similarity};
pub use moments::{Expansions, Moments};
pub use solid_angle::{settle_solid_angle, solid_angles};
