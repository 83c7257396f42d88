//! Denoising through Intel Open Image Denoise 2, which is loaded at run time if it is installed.
//!
//! This crate is internal: any release may change its API. `octaray-job` has its `Denoiser`.

mod flat;
#[allow(unsafe_code)]
mod oidn;
mod picture;
mod search;

pub use picture::{Guides, Picture};

/// The library, ready for use. It stays loaded until the process ends.
#[derive(Clone, Copy, Debug)]
pub struct Denoiser(oidn::Library);

/// The library is missing, or has failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No library could be loaded. The text says why not.
    #[error(
        "denoising needs Intel Open Image Denoise 2, but {0}. Install it with `conda install -c \
         conda-forge openimagedenoise`, with your system's package manager or from \
         https://www.openimagedenoise.org. If it is not on the loader's path or in the active conda \
         environment, set {variable} to its file, {name}",
        variable = search::VARIABLE,
        name = search::NAMES[0]
    )]
    Missing(String),
    /// The library is there, but gives this reason for not using the processor.
    #[error(
        "Open Image Denoise cannot use the processor ({0}). Its CPU module, or the TBB or C++ runtime \
         that this needs, may be missing or too old. A conda environment's library needs that \
         environment's Python, or its libstdc++.so.6 in LD_PRELOAD"
    )]
    Processor(String),
    /// The library's own message.
    #[error("Open Image Denoise failed: {0}")]
    Failed(String),
}
