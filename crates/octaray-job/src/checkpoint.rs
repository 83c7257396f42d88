//! The folder in which a task keeps its frames until it ends.
//!
//! Its name has the job's fingerprint and the shard, so a trial render to the same output cannot
//! replace the checkpoint of a long one. A task locks it before changing anything in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use octaray_io::Outputs;

use crate::canvas::Canvas;
use crate::error::{Error, Fault, cannot_write};
use crate::lock::Lock;
use crate::part::{self, PartFile, Record};
use crate::picture;
use crate::shard::Shard;
use crate::spec::Spec;

const SUFFIX: &str = ".checkpoint";

pub(crate) struct Checkpoint<'a> {
    pub(crate) folder: PathBuf,
    output: &'a Path,
    spec: &'a Spec,
    shard: Shard,
    lock: Mutex<Option<Lock>>,
}

/// The files of a checkpoint's frames, in order. There are none if the path is no folder.
pub(crate) fn frame_files(folder: &Path) -> Vec<PathBuf> {
    let numbered = fs::read_dir(folder).into_iter().flatten().flatten().filter_map(|entry| {
        let name = entry.file_name().into_string().ok()?;
        let number: u32 = name.strip_prefix("frame-")?.strip_suffix(".exr")?.parse().ok()?;
        Some((number, entry.path()))
    });
    let mut numbered: Vec<_> = numbered.collect();
    numbered.sort_unstable();
    numbered.into_iter().map(|(_, path)| path).collect()
}

impl<'a> Checkpoint<'a> {
    pub(crate) fn new(output: &'a Path, spec: &'a Spec, shard: Shard) -> Checkpoint<'a> {
        let tag = xxhash_rust::xxh3::xxh3_64(format!("{} {shard}", spec.fingerprint).as_bytes());
        let mut folder = output.as_os_str().to_owned();
        folder.push(format!(".{:08x}{SUFFIX}", tag as u32));
        Checkpoint { folder: folder.into(), output, spec, shard, lock: Mutex::default() }
    }

    /// Makes the folder, and keeps equal tasks out of it for as long as this value lives.
    pub(crate) fn lock(&self) -> Result<(), Error> {
        let mut lock = self.lock.lock().unwrap_or_else(PoisonError::into_inner);
        if lock.is_none() {
            *lock = Lock::take(&self.folder).map_err(|cause| cannot_write(&self.folder, cause))?;
        }
        if lock.is_some() { Ok(()) } else { Err(Error::Busy { path: self.output.into() }) }
    }

    /// A checkpoint of some other job for the same output.
    pub(crate) fn stranger(&self) -> Option<PathBuf> {
        let output = self.output.file_name()?;
        let siblings = fs::read_dir(self.output.with_file_name(".")).ok()?;
        let names = siblings.flatten().map(|entry| PathBuf::from(entry.file_name()));
        let names = names.filter(|name| {
            name.as_os_str().as_encoded_bytes().ends_with(SUFFIX.as_bytes())
                && name.with_extension("").file_stem() == Some(output)
        });
        let mut folders = names.map(|name| self.output.with_file_name(name));
        folders.find(|folder| !frame_files(folder).is_empty())
    }

    pub(crate) fn has(&self, frame: u32) -> bool {
        self.path(frame).exists()
    }

    pub(crate) fn open(&self, frame: u32) -> Result<PartFile, Fault> {
        let file = PartFile::open(&self.path(frame))?;
        let record = file.record();
        if (&record.spec, record.shard, record.frame) == (self.spec, self.shard, frame) {
            Ok(file)
        } else {
            Err(Fault::OtherJob { path: file.path, other: self.output.into() })
        }
    }

    /// Opens a frame that this task has finished.
    pub(crate) fn open_finished(&self, frame: u32) -> Result<PartFile, Fault> {
        match self.open(frame)? {
            file if file.record().pending.is_empty() => Ok(file),
            file => Err(Fault::Unfinished { path: file.path }),
        }
    }

    /// Saves a frame, unless an earlier run got further with it. Returns whether it did.
    pub(crate) fn save(&self, canvas: &Canvas, outputs: &Outputs) -> Result<bool, Error> {
        self.lock()?;
        let record = canvas.record();
        let is_further = |earlier: &Record| earlier.tiles_left() < record.tiles_left();
        if self.open(record.frame).is_ok_and(|earlier| is_further(earlier.record())) {
            return Ok(false);
        }
        let output = outputs.create(&self.path(record.frame))?;
        part::write(output, &[record], |record, sink| canvas.compress(record, sink))?;
        Ok(true)
    }

    /// Saves a frame together with a picture of it.
    pub(crate) fn save_with_picture(
        &self,
        canvas: &Canvas,
        outputs: &Outputs,
    ) -> Result<(), Error> {
        if self.save(canvas, outputs)? {
            picture::write_preview(outputs.create(&self.picture())?, self.spec, &canvas.develop())?;
        }
        Ok(())
    }

    pub(crate) fn picture(&self) -> PathBuf {
        self.folder.join("so-far.png")
    }

    /// Deletes the folder, unless an equal task is at work in it and will do so itself.
    pub(crate) fn remove(&self) -> Result<(), Error> {
        match self.folder.exists().then(|| self.lock()) {
            None | Some(Err(Error::Busy { .. })) => return Ok(()),
            Some(locked) => locked?,
        }
        let lock = self.lock.lock().unwrap_or_else(PoisonError::into_inner).take();
        lock.map_or(Ok(()), Lock::clear).map_err(|cause| cannot_write(&self.folder, cause))
    }

    fn path(&self, frame: u32) -> PathBuf {
        self.folder.join(format!("frame-{}.exr", frame + 1))
    }
}
