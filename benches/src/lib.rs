//! Criterion benchmarks and the comparison with peers.
