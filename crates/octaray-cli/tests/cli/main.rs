//! End-to-end tests of the `octaray` binary, on files that they write themselves.

mod batches;
mod bench;
mod checkpoints;
mod coordinates;
mod finish;
mod folder;
mod geometry;
mod info;
mod looks;
mod memory;
mod nearest;
mod outputs;
mod pictures;
mod render;
mod samples;
mod shards;
mod submit;
mod trace;
mod unfinished;
mod usage;
mod view;
mod viewer;
