//! End-to-end tests of the `octaray` binary, on files that they write themselves.

mod bench;
mod checkpoints;
mod coordinates;
mod folder;
mod geometry;
mod info;
mod looks;
mod memory;
mod nearest;
mod outputs;
mod pictures;
mod render;
mod shards;
mod submit;
mod trace;
mod unfinished;
mod usage;
