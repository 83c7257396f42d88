//! Mesh, model and array files for Octaray.
