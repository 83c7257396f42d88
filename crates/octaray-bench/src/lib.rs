//! Ray sets, timing and reports for benchmarking Octaray.
