//! Every reader against files written here, whose measures follow from their construction.

#![allow(clippy::disallowed_methods, reason = "these tests pin no bits")]

mod arrays;
mod colors;
mod files;
mod foreign;
mod gltf;
mod gltf_pose;
mod gltf_scene;
mod images;
mod measure;
mod mtl;
mod obj;
mod off;
mod pieces;
mod ply;
mod polygon;
mod stl;
mod support;
mod threemf;
mod threemf_colors;
mod threemf_limits;
