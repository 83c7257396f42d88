//! What can go wrong in a benchmark.

/// Why a benchmark could not run, or does not count.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The library refused a mesh.
    #[error(transparent)]
    Scene(#[from] octaray::Error),
    /// The system refused a thread pool.
    #[error("cannot start the worker threads; ask for fewer")]
    Threads(#[from] rayon::ThreadPoolBuildError),
    /// The ray sets are sized by the bounds of the scene, and it has none.
    #[error("the scene has nothing of finite size to aim rays at; bring rays of your own")]
    NoBounds,
    /// The camera has no direction.
    #[error("the camera's eye and target are the same point; move one of them")]
    NoDirection,
    /// A table of views is malformed.
    #[error("line {line}: {problem}")]
    Views {
        /// The line at fault, from 1.
        line: usize,
        /// What was expected there.
        problem: String,
    },
    /// A subdivided mesh would outgrow its 32-bit indices.
    #[error("subdividing would make more than 2^30 triangles; subdivide fewer times")]
    TooManyTriangles,
    /// A kernel disagreed with the scalar kernel.
    #[error(
        "{kernel} ({isa}) differs from the scalar kernel on {mismatches} {rays} rays of {input}; \
         this is a bug in Octaray, please report it"
    )]
    Mismatch {
        /// The name of the input.
        input: String,
        /// The name of the ray set.
        rays: String,
        /// The kernel at fault.
        kernel: String,
        /// The back end that it ran on.
        isa: String,
        /// How many rays had another result.
        mismatches: usize,
    },
}
