//! Shapes, instances and queries, on every kernel and instruction set.

#![allow(clippy::disallowed_methods, reason = "these tests pin no bits")]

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
