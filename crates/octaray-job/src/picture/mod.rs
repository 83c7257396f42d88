//! Writing films as pictures. Every file appears whole or not at all.

mod animation;
mod format;
mod pixels;
mod still;

use std::path::{Path, PathBuf};

use octaray_io::{Output, Outputs};
use octaray_render::{Film, Look};
use octaray_scene::description::Aov;

use self::animation::{Animation, FASTEST_GIF};
pub(crate) use self::format::Format;
use self::pixels::Levels;
pub(crate) use self::pixels::Pixels;
use crate::denoise;
use crate::destination::Finish;
use crate::error::{Cause, Error, cannot_encode};
use crate::spec::Spec;

/// The most memory that a pixel takes on its way into an 8-bit file: four bytes, and up to three
/// times as many in the encoder's growing buffers if it does not compress.
pub(crate) const EIGHT_BIT_BYTES: u64 = 16;

/// Takes the pixels of a frame.
pub(crate) type Write<'a> = &'a mut dyn FnMut(&dyn Pixels) -> Result<(), Error>;

/// The picture files of a job.
pub(crate) struct Pictures<'a> {
    path: &'a Path,
    format: Format,
    finish: Finish,
    frames: u32,
    /// The AOVs that get files of their own.
    beside: Vec<Aov>,
}

impl<'a> Pictures<'a> {
    pub(crate) fn new(
        path: &'a Path,
        finish: Finish,
        frames: u32,
        aovs: &[Aov],
    ) -> Result<Pictures<'a>, Error> {
        let format = Format::of(path)?;
        if format.is_animated() && !aovs.is_empty() {
            return Err(Error::AnimatedLayers);
        }
        if finish.is_deep && !matches!(format, Format::Png | Format::Apng) {
            return Err(Error::Depth { path: path.into() });
        }
        let beside = Aov::ALL.into_iter().filter(|aov| format != Format::Exr && aovs.contains(aov));
        Ok(Pictures { path, format, finish, frames, beside: beside.collect() })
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

    /// The memory that making a picture takes, besides the canvas.
    pub(crate) fn bytes(&self, spec: &Spec) -> u64 {
        let pixel = if self.format == Format::Exr { 0 } else { EIGHT_BIT_BYTES };
        // The encoder starts when the denoiser is done, which has needed more than it does.
        let encoding = (pixel << u8::from(self.finish.is_deep)) * spec.region.area() as u64;
        self.finish.denoiser.map_or(encoding, |_| denoise::bytes(spec))
    }

    /// Writes these frames, each of which `supply` hands to its second argument.
    pub(crate) fn write(
        &self,
        outputs: &Outputs,
        spec: &Spec,
        frames: &[u32],
        mut supply: impl FnMut(u32, Write) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let levels = Levels { has_alpha: spec.look.transparent, is_deep: self.finish.is_deep };
        if self.format.is_animated() {
            let output = outputs.create(self.path)?;
            let mut animation =
                Animation::new(output, self.format, levels, spec, frames.len() as u32)?;
            frames
                .iter()
                .try_for_each(|&frame| supply(frame, &mut |pixels| animation.push(pixels)))?;
            return animation.commit();
        }
        frames.iter().try_for_each(|&frame| {
            let path = self.frame_path(frame);
            supply(frame, &mut |pixels| self.write_still(outputs, &path, spec, levels, pixels))
        })
    }

    fn write_still(
        &self,
        outputs: &Outputs,
        path: &Path,
        spec: &Spec,
        levels: Levels,
        pixels: &dyn Pixels,
    ) -> Result<(), Error> {
        let (region, look) = (spec.region, &spec.look);
        let mut files = vec![encode(outputs.create(path)?, |out| match self.format {
            Format::Exr => still::exr(out, spec, pixels),
            Format::Jpeg => still::jpeg(out, region, &Levels::RGB.develop(pixels, region, look)),
            _ => still::png(out, region, &levels.develop(pixels, region, look), levels),
        })?];
        for &aov in &self.beside {
            let bytes = Levels::RGB
                .gather(pixels, region, |strip| look.layer(strip, aov).unwrap_or_default());
            let output = outputs.create(&layer_path(path, aov))?;
            files.push(encode(output, |out| still::png(out, region, &bytes, Levels::RGB))?);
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
    let pictures = Pictures::new(path, Finish::default(), 1, film.aovs())?;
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
    pictures.write(&Outputs::check(inputs, &files, &[])?, &spec, &[0], |_, write| write(film))?;
    Ok(files)
}

/// Writes a frame as a plain PNG.
pub(crate) fn write_preview(output: Output, spec: &Spec, pixels: &dyn Pixels) -> Result<(), Error> {
    let levels = Levels { has_alpha: spec.look.transparent, is_deep: false };
    let bytes = levels.develop(pixels, spec.region, &spec.look);
    Ok(encode(output, |out| still::png(out, spec.region, &bytes, levels))?.commit()?)
}

fn encode(
    mut output: Output,
    encoder: impl FnOnce(&mut Output) -> Result<(), Cause>,
) -> Result<Output, Error> {
    encoder(&mut output).map_err(|cause| cannot_encode(output.path(), cause))?;
    Ok(output)
}
