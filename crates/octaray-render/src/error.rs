//! What can go wrong between a description and its pixels.

use octaray_scene::description::Invalid;

/// A scene could not be built or viewed. The message is complete.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The scene could not be built.
    #[error(transparent)]
    Scene(#[from] octaray_scene::Error),
    /// A value of the camera or the settings is out of its range.
    #[error(transparent)]
    Invalid(#[from] Invalid),
    /// The camera cannot be placed in this scene. The text says why.
    #[error("{0}")]
    Camera(String),
}
