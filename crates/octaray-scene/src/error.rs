//! What can go wrong between a file and a scene.

use crate::description::Invalid;

/// A scene could not be read or built. The message is complete.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read.
    #[error(transparent)]
    Io(#[from] octaray_io::Error),
    /// A scene file has a fault.
    #[error("{report}")]
    SceneFile {
        /// The fault, with the line that has it.
        report: String,
        /// The number of that line, from 1.
        line: usize,
    },
    /// A value of a description is out of its range.
    #[error(transparent)]
    Invalid(#[from] Invalid),
    /// An object has no valid geometry in f32.
    #[error("object {}: {cause}", index + 1)]
    Object {
        /// Its place in the description, from 0. The message counts from 1.
        index: usize,
        /// What is wrong with it.
        cause: octaray::Error,
    },
    /// No model has the set of materials that is asked for.
    #[error("there is no variant {name:?}; {}", choices(known))]
    Variant {
        /// What was asked for.
        name: String,
        /// What the models have.
        known: Vec<String>,
    },
    /// The work is past a limit, or needs more memory than there is. The text says which.
    #[error("{0}")]
    TooLarge(String),
}

fn choices(names: &[String]) -> String {
    let names = Vec::from_iter(names.iter().take(20).map(|name| format!("{name:?}")));
    match names.is_empty() {
        true => "only glTF models with KHR_materials_variants have any".into(),
        false => format!("the choices are {}", names.join(", ")),
    }
}

/// Fails at once if the system would refuse the `bytes` that `what` needs, which would otherwise
/// abort the process halfway.
pub fn require_memory(bytes: u64, what: &str, remedy: &str) -> Result<(), Error> {
    let mut trial = Vec::<u8>::new();
    let granted = usize::try_from(bytes).is_ok_and(|bytes| trial.try_reserve_exact(bytes).is_ok());
    // An allocation that nothing uses may be optimised into a success.
    std::hint::black_box(trial);
    granted.then_some(()).ok_or_else(|| {
        let amount = match bytes >> 20 {
            mebibytes @ ..1024 => format!("{} MiB", mebibytes + 1),
            mebibytes => format!("{:.1} GiB", mebibytes as f64 / 1024.0),
        };
        Error::TooLarge(format!(
            "not enough memory: about {amount} more would be needed for {what}; {remedy}"
        ))
    })
}
