//! What can go wrong. No ray makes a query fail.

/// Why a geometry or a scene could not be made or changed, a query not answered, or a name not understood.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A triangle names a vertex that does not exist.
    #[error(
        "triangle {triangle} uses vertex {index}, but there are only {vertices} vertices, counted from 0"
    )]
    IndexOutOfRange {
        /// The first such triangle.
        triangle: usize,
        /// The index that it uses.
        index: u32,
        /// The number of vertices.
        vertices: usize,
    },
    /// There are too many primitives in one geometry, or too many objects in a scene.
    #[error("{count} {what} are more than the limit of {limit}")]
    TooMany {
        /// What was counted.
        what: &'static str,
        /// How many there are.
        count: usize,
        /// How many there may be.
        limit: usize,
    },
    /// The system would refuse the memory for a mesh, its tree or a list of hits.
    #[error(
        "not enough memory: about {} MiB more would be needed; raise the limit on memory, or use \
         fewer triangles or rays",
        bytes >> 20
    )]
    OutOfMemory {
        /// What the next step takes.
        bytes: usize,
    },
    /// A shape has no extent, or a number that is not finite.
    #[error("a {shape} needs {needs}")]
    InvalidShape {
        /// The kind of shape.
        shape: &'static str,
        /// What a valid one has.
        needs: &'static str,
    },
    /// The formula of an implicit surface has a fault.
    #[error("column {column} of the expression: {message}")]
    Expression {
        /// The character at fault, counted from 1.
        column: usize,
        /// What is wrong there.
        message: String,
    },
    /// A transform has no inverse, or takes its object beyond the range of `f32`.
    #[error(
        "the transform of object {object} is singular or not finite: check for a scale of zero"
    )]
    SingularTransform {
        /// The object's place in the scene.
        object: usize,
    },
    /// A change names an object that does not exist, or that cannot change in that way.
    #[error("object {object} cannot be changed: {why}")]
    CannotChange {
        /// The object's place in the scene.
        object: u32,
        /// The cause, and the remedy.
        why: &'static str,
    },
    /// A query of points has no answer for one of the objects.
    #[error("object {object}, counted from 0, is {why}")]
    Unsupported {
        /// The object's place in the scene.
        object: u32,
        /// What it is, and the remedy.
        why: &'static str,
    },
    /// A slice has another length than those that go with it.
    #[error("{needed} {what} are needed, but there are {given}")]
    WrongLength {
        /// What the slice holds.
        what: &'static str,
        /// Its length.
        given: usize,
        /// The length that it must have.
        needed: usize,
    },
    /// A name is not that of a [`Kernel`](crate::Kernel) or a [`Quality`](crate::Quality).
    #[error("unknown name `{name}`: use one of {expected}")]
    UnknownName {
        /// The name given.
        name: String,
        /// The names that exist.
        expected: String,
    },
}

/// For the small allocations beside a large one, and the alignment of huge pages.
const SPARE_BYTES: usize = 32 << 20;

impl Error {
    /// The most primitives in one geometry, and the most objects in a scene.
    const LIMIT: usize = 250_000_000;

    pub(crate) fn check_count(what: &'static str, count: usize) -> Result<(), Self> {
        if count > Self::LIMIT {
            Err(Self::TooMany { what, count, limit: Self::LIMIT })
        } else {
            Ok(())
        }
    }

    /// Asks for memory that is about to be needed, where a refusal is not yet the end of the process.
    pub(crate) fn check_memory(bytes: usize) -> Result<(), Self> {
        let mut trial = Vec::<u8>::new();
        let is_granted = bytes < 1 << 20 || trial.try_reserve_exact(bytes + SPARE_BYTES).is_ok();
        // An allocation that nothing uses may be optimised into a success.
        std::hint::black_box(trial);
        if is_granted { Ok(()) } else { Err(Self::OutOfMemory { bytes: bytes + SPARE_BYTES }) }
    }

    pub(crate) fn check_length<T>(
        what: &'static str,
        slice: &[T],
        needed: usize,
    ) -> Result<(), Self> {
        let given = slice.len();
        if given == needed { Ok(()) } else { Err(Self::WrongLength { what, given, needed }) }
    }
}
