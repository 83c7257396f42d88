//! Triangles, shapes, instances and queries, on every kernel and instruction set.

// Inputs and references need not be the same bits on every platform.
#![allow(clippy::disallowed_methods)]

mod analytic;
mod balance;
mod crowds;
mod extremes;
mod foreign;
mod harness;
mod implicit;
mod instances;
mod lattice;
mod meshes;
mod oracle;
mod queries;
mod random;
mod rational;
mod reference;
mod shape_cases;
mod spawning;
mod triangle_cases;
mod watertight;
