//! Exact, reproducible SIMD ray tracing on the CPU.
