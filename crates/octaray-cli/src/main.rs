//! The `octaray` command.

fn main() {}
