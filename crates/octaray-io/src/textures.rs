//! The images that a model's materials ask for, gathered while parsing and decoded together.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::error::Parsed;
use crate::limits::MODEL_PIXELS;
use crate::loader::{Loader, Progress};
use crate::{Error, ErrorKind, Image, Model, Pixels, image, input};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    File(PathBuf),
    Embedded { name: String, bytes: Vec<u8> },
}

impl Source {
    fn with_bytes<T>(&self, read: fn(&[u8], &Path) -> Parsed<T>) -> Result<T, Error> {
        let (name, bytes) = match self {
            Source::File(path) => (path.as_path(), Cow::Owned(input::read(path)?)),
            Source::Embedded { name, bytes } => (Path::new(name), Cow::Borrowed(&bytes[..])),
        };
        read(&bytes, name).map_err(|fault| fault.in_file(name))
    }
}

/// How to make one image. MTL keeps in separate files what glTF keeps in the channels of one.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Recipe {
    /// White if absent.
    pub(crate) base: Option<Source>,
    /// Grey images that replace red, green, blue and alpha.
    pub(crate) channels: [Option<Source>; 4],
    /// Whether to drop the image if it is grey. In place of normals it then holds heights, of no
    /// known scale.
    pub(crate) needs_color: bool,
}

impl Recipe {
    pub(crate) fn plain(source: Source) -> Recipe {
        Recipe { base: Some(source), channels: Default::default(), needs_color: false }
    }

    pub(crate) fn file(path: PathBuf) -> Recipe {
        Recipe::plain(Source::File(path))
    }

    fn sources(&self) -> impl Iterator<Item = &Source> {
        self.base.iter().chain(self.channels.iter().flatten())
    }

    fn make(&self) -> Result<Option<Image>, Error> {
        let mut made = self.base.as_ref().map(|base| base.with_bytes(image::decode)).transpose()?;
        for (channel, source) in self.channels.iter().enumerate() {
            let Some(source) = source else { continue };
            let grey = source.with_bytes(image::decode)?;
            let white =
                || Pixels::Bytes(vec![[255; 4]; grey.width as usize * grey.height as usize]);
            let made = made.get_or_insert_with(|| Image {
                width: grey.width,
                height: grey.height,
                pixels: white(),
            });
            replace_channel(made, channel, &grey, self.base.as_ref() == Some(source));
        }
        Ok(made.filter(|image| !(self.needs_color && is_grey(image))))
    }
}

/// Whether most of it is, within what JPEG does to it.
fn is_grey(image: &Image) -> bool {
    let Pixels::Bytes(pixels) = &image.pixels else { return false };
    let greys = pixels.iter().filter(|&&[r, g, b, _]| r.abs_diff(b).max(g.abs_diff(b)) < 32);
    2 * greys.count() > pixels.len()
}

/// Stretches `grey` over a channel. Alpha comes from its alpha, unless it is a grey and opaque mask.
fn replace_channel(image: &mut Image, channel: usize, grey: &Image, is_itself: bool) {
    let (Pixels::Bytes(pixels), Pixels::Bytes(values)) = (&mut image.pixels, &grey.pixels) else {
        return;
    };
    let has_alpha = || is_itself || values.iter().any(|value| value[3] < 255) || !is_grey(grey);
    let from = if channel == 3 && has_alpha() { 3 } else { 1 };
    let (width, height) = (image.width as usize, image.height as usize);
    for (y, row) in pixels.chunks_mut(width).enumerate() {
        let values = &values[y * grey.height as usize / height * grey.width as usize..];
        for (x, pixel) in row.iter_mut().enumerate() {
            pixel[channel] = values[x * grey.width as usize / width][from];
        }
    }
}

#[derive(Default)]
pub(crate) struct Textures {
    indices: HashMap<Recipe, usize>,
}

impl Textures {
    /// The index for [`Texture::image`](crate::Texture::image) until the images are decoded.
    pub(crate) fn add(&mut self, recipe: Recipe) -> usize {
        let next = self.indices.len();
        *self.indices.entry(recipe).or_insert(next)
    }

    /// Decodes the images into `model`. One that fails is a warning, and its textures are removed.
    pub(crate) fn decode(self, model: &mut Model, progress: Progress, loader: &mut Loader) {
        let mut recipes: Vec<_> = self.indices.into_iter().collect();
        recipes.sort_unstable_by_key(|&(_, index)| index);

        // Headers first and in order, so that the same images pass the limit on every run.
        let mut pixels = 0;
        let mut admit = |recipe: &Recipe| {
            for source in recipe.sources() {
                if let Source::File(path) = source {
                    loader.note_read(path.clone());
                }
                pixels += source.with_bytes(image::count_pixels)?;
            }
            if pixels > MODEL_PIXELS {
                let text =
                    format!("images past the limit of {MODEL_PIXELS} pixels in all are left out");
                return Err(ErrorKind::TooLarge(text).in_file(loader.path));
            }
            Ok(())
        };
        let mut admitted: Vec<_> =
            recipes.iter().map(|(recipe, _)| admit(recipe).map(|()| recipe)).collect();

        let mut new_indices = Vec::new();
        while !admitted.is_empty() {
            let wave = admitted.par_drain(..admitted.len().min(4 * rayon::current_num_threads()));
            for made in wave.map(|recipe| recipe?.make()).collect::<Vec<_>>() {
                let image =
                    made.map_err(|error| loader.warn(format!("texture {error}"))).ok().flatten();
                new_indices.push(image.is_some().then_some(model.images.len()));
                model.images.extend(image);
            }
            progress.report(new_indices.len() as f32 / recipes.len() as f32);
        }
        for slot in model.materials.iter_mut().flat_map(|material| material.textures_mut()) {
            *slot = slot.and_then(|texture| {
                Some(crate::Texture { image: new_indices[texture.image]?, ..texture })
            });
        }
    }
}
