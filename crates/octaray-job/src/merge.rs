//! Checking a set of parts, and joining them.

use std::collections::{BTreeMap, HashMap};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use octaray_io::Outputs;
use octaray_render::Tile;
use octaray_scene::description::Aov;
use rayon::prelude::*;

use crate::canvas::Canvas;
use crate::checkpoint::frame_files;
use crate::denoise::Guides;
use crate::destination::{Destination, Finish};
use crate::error::{Error, Fault};
use crate::part::{PartFile, Record};
use crate::picture::{Pictures, Pixels};
use crate::shard::Shard;

/// What a merge wrote.
#[derive(Debug)]
#[non_exhaustive]
pub struct Merged {
    /// The pictures.
    pub files: Vec<PathBuf>,
    /// The fewest and the most samples of the tiles that have any. Format 1 does not tell.
    pub spp: Option<RangeInclusive<u32>>,
    /// The tiles that have samples, over all frames.
    pub rendered_tiles: u64,
    /// The tiles of the whole job.
    pub tiles: u64,
    /// What the pictures lack, in words for the user.
    pub warnings: Vec<String>,
}

/// Joins the parts of a job, given in any order, into the files of a single render to `output`.
///
/// Every part is checked first. If any is at fault, nothing is written and the error names each.
pub fn merge(parts: &[PathBuf], output: &Path, finish: Finish) -> Result<Merged, Error> {
    check_early(output, finish)?;
    let (files, mut faults) = open_all(parts, |path| match PartFile::open(path) {
        Ok(file) if file.is_part() => Ok(file),
        Err(fault) if frame_files(path).is_empty() => Err(fault),
        _ => Err(Fault::Unfinished { path: path.into() }),
    });
    if let Some(model) = commonest(&files) {
        faults.extend(compare(&files, model));
    }
    join(&files, faults, Destination { path: output, shard: None, finish })
}

/// Writes the picture so far from any parts and checkpoints of one job, from any release.
///
/// A checkpoint is its folder, or the file of one frame. The sources may overlap, and be cut into
/// different numbers of shards: each tile comes from the one with the most samples for it. Tiles that
/// none has are zero, and frames without any tile are left out.
pub fn merge_unfinished(
    sources: &[PathBuf],
    output: &Path,
    finish: Finish,
) -> Result<Merged, Error> {
    check_early(output, finish)?;
    let expand =
        |path: &PathBuf| if path.is_dir() { frame_files(path) } else { vec![path.clone()] };
    let paths: Vec<_> = sources.iter().flat_map(expand).collect();
    let (files, mut faults) = open_all(&paths, PartFile::open);
    if let Some(model) = commonest(&files) {
        faults.extend(files.iter().filter_map(|file| other_job(file, model)));
    }
    join(&files, faults, Destination { path: output, shard: None, finish })
}

/// Finds a wrong name or folder before the parts are read. Only they tell which files it stands for.
fn check_early(output: &Path, finish: Finish) -> Result<(), Error> {
    Pictures::new(output, finish, 1, &[])?;
    Outputs::check(&[], &[output.into()], &[])?;
    Ok(())
}

fn open_all(
    paths: &[PathBuf],
    open: impl Fn(&Path) -> Result<PartFile, Fault> + Sync,
) -> (Vec<PartFile>, Vec<Fault>) {
    let opened: Vec<_> = paths.par_iter().map(|path| open(path)).collect();
    let mut faults = Vec::new();
    let files = opened.into_iter().filter_map(|file| file.map_err(|f| faults.push(f)).ok());
    (files.collect(), faults)
}

/// Writes the pictures of files of one job, unless there are faults.
fn join(
    files: &[PartFile],
    mut faults: Vec<Fault>,
    destination: Destination,
) -> Result<Merged, Error> {
    let mut sources = BTreeMap::<u32, Vec<&PartFile>>::new();
    for file in files {
        for record in file.records().filter(|record| record.counts().any(|(_, spp)| spp > 0)) {
            sources.entry(record.frame).or_default().push(file);
        }
    }
    if sources.is_empty() && faults.is_empty() {
        faults.push(Fault::NoTiles);
    }
    if !faults.is_empty() {
        return Err(Error::Merge(faults));
    }
    let (spec, frames) = (&files[0].record().spec, Vec::from_iter(sources.keys().copied()));
    let pictures = destination.pictures(spec)?;
    let inputs: Vec<_> = files.iter().map(|file| file.path.clone()).collect();
    let written = pictures.files(frames.iter().copied());
    let outputs = Outputs::check(&inputs, &written, &[])?;
    spec.require_memory(spec.film_bytes() + pictures.bytes(spec), 1)?;

    let (mut rendered_tiles, mut least, mut most, mut lacks_guides) = (0, u32::MAX, 0, false);
    pictures.write(&outputs, spec, &frames, |frame, write| {
        let mut canvas = Canvas::blank(spec, Shard::WHOLE, frame);
        let mut guides = destination.finish.denoiser.map(|_| Guides::none(spec));
        let has_guides = assemble(&sources[&frame], &mut canvas, guides.as_mut())?;
        for tile in canvas.tiles.iter().flatten() {
            (rendered_tiles, least, most) =
                (rendered_tiles + 1, least.min(tile.spp), most.max(tile.spp));
        }
        let Some((denoiser, mut guides)) = destination.finish.denoiser.zip(guides) else {
            return write(&canvas);
        };
        if !has_guides {
            (lacks_guides, guides) = (true, Guides::none(spec));
            canvas.tiles.iter().flatten().for_each(|tile| guides.paste(&tile.film));
        }
        write(&guides.denoise(denoiser, &canvas)?)
    })?;
    let mut warnings = pictures.warnings(spec.look.transparent, spec.fps);
    if let absent @ 1.. = spec.frames as usize - frames.len() {
        warnings.push(format!("frames without any tile are left out: {absent} of {}", spec.frames));
    }
    if lacks_guides {
        let way = match spec.aovs.contains(&Aov::Albedo) {
            true => "their AOVs stand in",
            false => "the colour is denoised alone, which blurs fine detail",
        };
        warnings.push(format!("checkpoints and parts of format 1 have no guides, so {way}"));
    }
    let spp = files.iter().all(|file| file.record().spp().is_some()).then_some(least..=most);
    let tiles = spec.tile_count() as u64 * u64::from(spec.frames);
    Ok(Merged { files: written, spp, rendered_tiles, tiles, warnings })
}

/// Fills a canvas with the best of each tile, less its sums. Returns whether all came with guides.
fn assemble(
    sources: &[&PartFile],
    canvas: &mut Canvas,
    mut guides: Option<&mut Guides>,
) -> Result<bool, Fault> {
    let mut is_guided = vec![false; canvas.tiles.len()];
    for file in sources {
        let is_wanted = |&(tile, spp): &(usize, u32)| {
            spp > canvas.spp(tile) || spp > 0 && file.record().has_guides() && !is_guided[tile]
        };
        let wanted = Vec::from_iter(file.counts(canvas.frame).filter(is_wanted));
        file.decode(canvas.frame, &wanted, |index, Tile { film, spp }, own| {
            is_guided[index] |= own.is_some();
            if let Some((guides, own)) = guides.as_mut().zip(own) {
                guides.paste(&own);
            }
            if spp > canvas.spp(index) {
                canvas.tiles[index] = Some(Tile { film: film.cut(film.region()), spp });
            }
        })?;
    }
    Ok(canvas.tiles.iter().zip(is_guided).all(|(tile, is_guided)| tile.is_none() || is_guided))
}

/// The first file of the commonest job and cut, so that the odd one out gets the blame.
fn commonest(files: &[PartFile]) -> Option<&PartFile> {
    fn keys(file: &PartFile) -> [(&str, Option<u32>); 2] {
        let Record { spec, shard, .. } = file.record();
        [(&spec.fingerprint, None), (&spec.fingerprint, Some(shard.count))]
    }
    let mut votes = HashMap::new();
    for key in files.iter().flat_map(keys) {
        *votes.entry(key).or_insert(0) += 1;
    }
    files.iter().rev().max_by_key(|file| keys(file).map(|key| votes[&key]))
}

fn other_job(file: &PartFile, model: &PartFile) -> Option<Fault> {
    (file.record().spec != model.record().spec)
        .then(|| Fault::OtherJob { path: file.path.clone(), other: model.path.clone() })
}

/// What keeps the parts from being each shard of `model`'s job once, with equal samples.
fn compare(parts: &[PartFile], model: &PartFile) -> Vec<Fault> {
    let count = model.record().shard.count;
    let mut faults = Vec::new();
    let mut seen = BTreeMap::<u32, &PathBuf>::new();
    let own = parts.iter().filter(|part| other_job(part, model).is_none());
    let furthest = own
        .filter(|part| part.record().shard.count == count)
        .max_by_key(|part| part.record().spp());
    let furthest = furthest.unwrap_or(model);
    for part in parts {
        let (path, shard) = (part.path.clone(), part.record().shard);
        if let Some(fault) = other_job(part, model) {
            faults.push(fault);
        } else if shard.count != count {
            let other = model.path.clone();
            faults.push(Fault::OtherCut { path, count: shard.count, other, expected: count });
        } else if let Some(other) = seen.insert(shard.index, &part.path) {
            faults.push(Fault::Repeated { path, shard, other: other.clone() });
        } else if let Some((spp, most)) = part.record().spp().zip(furthest.record().spp())
            && spp < most
        {
            faults.push(Fault::FewerSamples { path, spp, other: furthest.path.clone(), most });
        }
    }
    let mut first = 1;
    for present in seen.into_keys().chain([count + 1]) {
        if first < present {
            faults.push(Fault::Missing { first, last: present - 1, count });
        }
        first = present + 1;
    }
    faults
}
