//! Checking a set of parts, and joining them.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use octaray_io::Outputs;
use rayon::prelude::*;

use crate::checkpoint::frame_files;
use crate::error::{Error, Fault};
use crate::part::{PartFile, Record};
use crate::picture::{Format, Pictures};

/// What a merge wrote.
#[derive(Debug)]
#[non_exhaustive]
pub struct Merged {
    /// The pictures.
    pub files: Vec<PathBuf>,
    /// The tiles that were finished, over all frames.
    pub finished_tiles: u64,
    /// The tiles of the whole job.
    pub tiles: u64,
    /// What the pictures lack, in words for the user.
    pub warnings: Vec<String>,
}

/// Joins the parts of a job, given in any order, into the files of a single render to `output`.
///
/// Every part is checked first. If any is at fault, nothing is written and the error names each.
pub fn merge(parts: &[PathBuf], output: &Path) -> Result<Merged, Error> {
    check_early(output)?;
    let (files, mut faults) = open_all(parts, |path| match PartFile::open(path) {
        Ok(file) if file.is_part() => Ok(file),
        Err(fault) if frame_files(path).is_empty() => Err(fault),
        _ => Err(Fault::Unfinished { path: path.into() }),
    });
    if let Some(model) = commonest(&files) {
        faults.extend(compare(&files, model));
    }
    join(&files, faults, output)
}

/// Writes the finished tiles of any parts and checkpoints of one job, from any release.
///
/// A checkpoint is its folder, or the file of one frame. The sources may overlap, and be cut into
/// different numbers of shards. Unfinished tiles are zero, and frames without a finished tile are
/// left out.
pub fn merge_unfinished(sources: &[PathBuf], output: &Path) -> Result<Merged, Error> {
    check_early(output)?;
    let expand =
        |path: &PathBuf| if path.is_dir() { frame_files(path) } else { vec![path.clone()] };
    let paths: Vec<_> = sources.iter().flat_map(expand).collect();
    let (files, mut faults) = open_all(&paths, PartFile::open);
    if let Some(model) = commonest(&files) {
        faults.extend(files.iter().filter_map(|file| other_job(file, model)));
    }
    join(&files, faults, output)
}

/// Finds a wrong name or folder before the parts are read. Only they tell which files it stands for.
fn check_early(output: &Path) -> Result<(), Error> {
    Format::of(output)?;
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
fn join(files: &[PartFile], mut faults: Vec<Fault>, output: &Path) -> Result<Merged, Error> {
    let mut layers = BTreeMap::<u32, Vec<(&PartFile, usize, &Record)>>::new();
    for file in files {
        for (index, record) in file.records().enumerate() {
            if record.finished_tiles().next().is_some() {
                layers.entry(record.frame).or_default().push((file, index, record));
            }
        }
    }
    if layers.is_empty() && faults.is_empty() {
        faults.push(Fault::NoTiles);
    }
    if !faults.is_empty() {
        return Err(Error::Merge(faults));
    }
    let (spec, frames) = (&files[0].record().spec, Vec::from_iter(layers.keys().copied()));
    let pictures = Pictures::new(output, spec.frames, &spec.aovs)?;
    let inputs: Vec<_> = files.iter().map(|file| file.path.clone()).collect();
    let written = pictures.files(frames.iter().copied());
    let outputs = Outputs::check(&inputs, &written, &[])?;
    spec.require_memory(pictures.encoder_bytes(), 1)?;

    let mut finished_tiles = 0;
    pictures.write(&outputs, spec, &frames, |frame| {
        let (mut film, mut finished) = (spec.film(), vec![false; spec.tile_count()]);
        for &(file, index, record) in &layers[&frame] {
            file.paste(index, &mut film)?;
            record.finished_tiles().for_each(|tile| finished[tile] = true);
        }
        finished_tiles += finished.iter().filter(|&&finished| finished).count() as u64;
        Ok(film)
    })?;
    let mut warnings = pictures.warnings(spec.look.transparent, spec.fps);
    if let absent @ 1.. = spec.frames as usize - frames.len() {
        warnings.push(format!(
            "frames without a finished tile are left out: {absent} of {}",
            spec.frames
        ));
    }
    let tiles = spec.tile_count() as u64 * u64::from(spec.frames);
    Ok(Merged { files: written, finished_tiles, tiles, warnings })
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

/// What keeps the parts from being each shard of `model`'s job once.
fn compare(parts: &[PartFile], model: &PartFile) -> Vec<Fault> {
    let count = model.record().shard.count;
    let mut faults = Vec::new();
    let mut seen = BTreeMap::<u32, &PathBuf>::new();
    for part in parts {
        let (path, shard) = (part.path.clone(), part.record().shard);
        if let Some(fault) = other_job(part, model) {
            faults.push(fault);
        } else if shard.count != count {
            let other = model.path.clone();
            faults.push(Fault::OtherCut { path, count: shard.count, other, expected: count });
        } else if let Some(other) = seen.insert(shard.index, &part.path) {
            faults.push(Fault::Repeated { path, shard, other: other.clone() });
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
