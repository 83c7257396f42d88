//! Writing films as pictures. Every file appears whole or not at all.

mod animation;
mod format;
mod still;

use std::borrow::Borrow;
use std::path::{Path, PathBuf};

use octaray_io::{Output, Outputs};
use octaray_render::{Film, Look};
use octaray_scene::description::Aov;

use self::animation::{Animation, FASTEST_GIF};
pub(crate) use self::format::Format;
use crate::error::{Cause, Error, cannot_encode};
use crate::spec::Spec;

/// The most memory that a pixel takes on its way into an 8-bit file: four bytes, and up to three
/// times as many in the encoder's growing buffers if it does not compress.
pub(crate) const EIGHT_BIT_BYTES: u64 = 16;

/// The picture files of a job.
pub(crate) struct Pictures<'a> {
    path: &'a Path,
    format: Format,
    frames: u32,
    /// The AOVs that get files of their own.
    beside: Vec<Aov>,
}

impl<'a> Pictures<'a> {
    pub(crate) fn new(path: &'a Path, frames: u32, aovs: &[Aov]) -> Result<Pictures<'a>, Error> {
        let format = Format::of(path)?;
        if format.is_animated() && !aovs.is_empty() {
            return Err(Error::AnimatedLayers);
        }
        let beside = Aov::ALL.into_iter().filter(|aov| format != Format::Exr && aovs.contains(aov));
        Ok(Pictures { path, format, frames, beside: beside.collect() })
    }

    /// The files that hold these frames.
    pub(crate) fn files(&self, frames: impl Iterator<Item = u32>) -> Vec<PathBuf> {
        if self.format.is_animated() {
            return vec![self.path.into()];
        }
        let with_layers = |path: PathBuf| {
            let layers: Vec<_> = self.beside.iter().map(|&aov| layer_path(&path, aov)).collect();
            [path].into_iter().chain(layers)
        };
        frames.map(|frame| self.frame_path(frame)).flat_map(with_layers).collect()
    }

    pub(crate) fn warnings(&self, transparent: bool, fps: u32) -> Vec<String> {
        let path = self.path.display();
        match self.format {
            Format::Jpeg if transparent => {
                vec![format!("{path} cannot hold transparency; use .png or .exr")]
            }
            Format::Gif if fps > FASTEST_GIF && self.frames > 1 => vec![format!(
                "{path} plays at {FASTEST_GIF} frames a second, not {fps}, as browsers show no \
                 faster GIF; use .apng"
            )],
            _ => Vec::new(),
        }
    }

    /// The memory that writing takes for each pixel, besides the film.
    pub(crate) fn encoder_bytes(&self) -> u64 {
        if self.format == Format::Exr { 0 } else { EIGHT_BIT_BYTES }
    }

    /// Writes these frames, asking for one film at a time.
    pub(crate) fn write<F: Borrow<Film>>(
        &self,
        outputs: &Outputs,
        spec: &Spec,
        frames: &[u32],
        mut film: impl FnMut(u32) -> Result<F, Error>,
    ) -> Result<(), Error> {
        if self.format.is_animated() {
            let output = outputs.create(self.path)?;
            let mut animation = Animation::new(output, self.format, spec, frames.len() as u32)?;
            frames.iter().try_for_each(|&frame| animation.push(film(frame)?.borrow()))?;
            return animation.commit();
        }
        frames.iter().try_for_each(|&frame| {
            self.write_still(outputs, &self.frame_path(frame), spec, film(frame)?.borrow())
        })
    }

    fn write_still(
        &self,
        outputs: &Outputs,
        path: &Path,
        Spec { region, full_size, look, .. }: &Spec,
        film: &Film,
    ) -> Result<(), Error> {
        let mut files = vec![encode(outputs.create(path)?, |out| match self.format {
            Format::Exr => still::exr(out, film, *full_size),
            Format::Jpeg => still::jpeg(out, *region, &look.develop(film, false)),
            _ => still::png(out, *region, &look.develop(film, look.transparent), look.transparent),
        })?];
        for &aov in &self.beside {
            let bytes = look.layer(film, aov).unwrap_or_default();
            let output = outputs.create(&layer_path(path, aov))?;
            files.push(encode(output, |out| still::png(out, *region, &bytes, false))?);
        }
        Ok(files.into_iter().try_for_each(Output::commit)?)
    }

    /// Frame 0 of a turntable `out.png` is `out_0001.png`.
    fn frame_path(&self, frame: u32) -> PathBuf {
        if self.frames == 1 {
            return self.path.into();
        }
        let digits = self.frames.to_string().len().max(4);
        let mut name = self.path.file_stem().unwrap_or_default().to_owned();
        name.push(format!("_{:0digits$}.", frame + 1));
        name.push(self.path.extension().unwrap_or_default());
        self.path.with_file_name(name)
    }
}

fn layer_path(path: &Path, aov: Aov) -> PathBuf {
    path.with_extension(format!("{aov}.png"))
}

/// Writes one film in the format that the path names, unless that would replace one of `inputs`.
///
/// Returns the files written: the picture, then for 8-bit formats each AOV as `NAME.AOV.png`.
pub fn write_picture(
    path: &Path,
    film: &Film,
    look: &Look,
    inputs: &[PathBuf],
) -> Result<Vec<PathBuf>, Error> {
    let pictures = Pictures::new(path, 1, film.aovs())?;
    let files = pictures.files(0..1);
    let spec = Spec {
        fingerprint: String::new(),
        region: film.region(),
        full_size: None,
        tile_side: 1,
        aovs: film.aovs().into(),
        frames: 1,
        fps: 1,
        look: *look,
    };
    pictures.write(&Outputs::check(inputs, &files, &[])?, &spec, &[0], |_| Ok(film))?;
    Ok(files)
}

/// Writes the developed pixels of a frame as a PNG.
pub(crate) fn write_preview(output: Output, spec: &Spec, bytes: &[u8]) -> Result<(), Error> {
    Ok(encode(output, |out| still::png(out, spec.region, bytes, spec.look.transparent))?
        .commit()?)
}

fn encode(
    mut output: Output,
    encoder: impl FnOnce(&mut Output) -> Result<(), Cause>,
) -> Result<Output, Error> {
    encoder(&mut output).map_err(|cause| cannot_encode(output.path(), cause))?;
    Ok(output)
}
