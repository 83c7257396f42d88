//! The tile renderer and scene files of Octaray.
