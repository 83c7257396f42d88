//! Triangles, shapes, instances and queries, on every kernel and instruction set.

// Inputs and references need not be the same bits on every platform.
#![allow(clippy::disallowed_methods)]

mod analytic;
mod auto;
mod balance;
mod crowds;
mod extremes;
mod filters;
mod foreign;
mod harness;
mod implicit;
mod inside;
mod instances;
mod lattice;
mod merging;
mod meshes;
mod moving;
mod nearest;
mod oracle;
mod pairs;
mod points;
mod queries;
mod random;
mod rational;
mod records;
mod reference;
mod shape_cases;
mod spawning;
mod triangle_cases;
mod watertight;
