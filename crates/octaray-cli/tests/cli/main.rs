//! End-to-end tests of the `octaray` binary, on files that they write themselves.

mod bench;
mod checkpoints;
mod folder;
mod info;
mod render;
mod shards;
mod submit;
mod trace;
mod usage;
