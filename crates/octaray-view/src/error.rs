//! Why a request from the page has no answer.

/// The page shows its text.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("cannot read the message: {0}")]
    Message(#[from] serde_json::Error),
    #[error("the picture is larger than {0} pixels, or has a side over {1}")]
    TooLarge(u64, u32),
    #[error("no enclosed space was found in this scene")]
    NoInterior,
    #[error(transparent)]
    Render(#[from] octaray_render::Error),
}
