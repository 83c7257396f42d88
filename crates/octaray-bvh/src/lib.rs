//! The 8-wide bounding volume hierarchy of Octaray and its traversals.
