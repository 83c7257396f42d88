//! The flags that decide how finished samples become a picture.

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use octaray_job::{Denoiser, Finish};

#[derive(clap::Args, Clone, Copy)]
#[command(next_help_heading = "Finish")]
pub(crate) struct Finishing {
    /// Remove the noise with Intel Open Image Denoise 2, which has to be installed
    #[arg(long)]
    pub(crate) denoise: bool,
    /// The bits of each channel in a .png or .apng
    #[arg(long, value_name = "BITS", default_value = "8")]
    #[arg(value_parser = PossibleValuesParser::new(["8", "16"]).try_map(|bits| bits.parse::<u8>()))]
    bit_depth: u8,
}

impl Finishing {
    /// Loads the denoiser, if it is asked for.
    pub(crate) fn load(self) -> Result<Finish> {
        let denoiser = self.denoise.then(Denoiser::load).transpose()?;
        Ok(Finish { denoiser, ..self.without_denoiser() })
    }

    pub(crate) fn without_denoiser(self) -> Finish {
        Finish { denoiser: None, is_deep: self.bit_depth == 16 }
    }

    /// Those that differ from their defaults, as flags again.
    pub(crate) fn words(self) -> Vec<&'static str> {
        let flags = [(self.denoise, "--denoise"), (self.bit_depth == 16, "--bit-depth=16")];
        flags.into_iter().filter_map(|(is_set, flag)| is_set.then_some(flag)).collect()
    }
}
