//! Intersection tests of Octaray, written once for every SIMD width.
