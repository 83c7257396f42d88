//! Lane types, rays, boxes and exact arithmetic for Octaray.
