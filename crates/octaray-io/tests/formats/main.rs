//! Every reader against files written here, whose measures follow from their construction.

mod arrays;
mod files;
mod gltf;
mod gltf_scene;
mod measure;
mod mtl;
mod obj;
mod off;
mod ply;
mod polygon;
mod stl;
mod support;
