//! Why a request from the page has no answer.

/// The page shows its text.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("cannot read the message: {0}")]
    Message(#[from] serde_json::Error),
    #[error("the picture is larger than {0} pixels, or has a side over {1}")]
    TooLarge(u64, u32),
    #[error("no room with light in it was found; fly in with W, or cut the scene open")]
    NoInterior,
    #[error(transparent)]
    Render(#[from] octaray_render::Error),
}
