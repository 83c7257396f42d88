//! Shapes, instances and queries, on every kernel and instruction set.

mod analytic;
mod cases;
mod crowds;
mod harness;
mod implicit;
mod instances;
mod queries;
mod random;
mod reference;
mod spawning;
