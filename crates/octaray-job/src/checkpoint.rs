//! The folder in which a task keeps its frames until it ends.
//!
//! Its name has the job's fingerprint and the shard, so a trial render to the same output cannot
//! replace the checkpoint of a long one.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::canvas::Canvas;
use crate::error::cannot_write;
use crate::file::{self, Layer, PartFile, damaged};
use crate::write_picture;
use crate::{Error, Fault, Job, Shard};

const SUFFIX: &str = ".checkpoint";

pub(crate) struct Checkpoint<'a> {
    pub(crate) folder: PathBuf,
    output: &'a Path,
    job: &'a Job,
    shard: Shard,
}

impl<'a> Checkpoint<'a> {
    pub(crate) fn new(output: &'a Path, job: &'a Job, shard: Shard) -> Checkpoint<'a> {
        let tag = xxhash_rust::xxh3::xxh3_64(format!("{} {shard}", job.fingerprint).as_bytes());
        let mut folder = output.as_os_str().to_owned();
        folder.push(format!(".{:08x}{SUFFIX}", tag as u32));
        Checkpoint { folder: folder.into(), output, job, shard }
    }

    /// A checkpoint of some other job for the same output.
    pub(crate) fn stranger(&self) -> Option<PathBuf> {
        let output = self.output.file_name()?;
        let siblings = fs::read_dir(self.output.with_file_name(".")).ok()?;
        let mut names = siblings.flatten().map(|entry| PathBuf::from(entry.file_name()));
        let name = names.find(|name| {
            name.as_os_str().as_encoded_bytes().ends_with(SUFFIX.as_bytes())
                && name.with_extension("").file_stem() == Some(output)
        })?;
        Some(self.output.with_file_name(name))
    }

    pub(crate) fn has(&self, frame: u32) -> bool {
        self.path(frame).exists()
    }

    pub(crate) fn layer(&self, frame: u32) -> Result<Layer, Fault> {
        let path = self.path(frame);
        let layer = PartFile::open(&path)?.layer(0)?;
        let record = &layer.record;
        if (&record.job, record.shard, record.frame) == (self.job, self.shard, frame) {
            Ok(layer)
        } else {
            Err(Fault::OtherJob { path, other: self.output.into() })
        }
    }

    pub(crate) fn load(&self, frame: u32) -> Result<Canvas, Fault> {
        Canvas::from_layer(self.layer(frame)?).map_err(|error| damaged(&self.path(frame), error))
    }

    pub(crate) fn encode(&self, canvas: &Canvas) -> Result<Layer, Error> {
        let layer = canvas.to_layer(self.job, self.shard);
        layer.map_err(|error| cannot_write(self.output, io::Error::other(error)))
    }

    /// Saves a frame, unless an earlier run got further with it. Returns whether it did.
    pub(crate) fn save(&self, canvas: &Canvas) -> Result<bool, Error> {
        if let Ok(earlier) = self.layer(canvas.frame)
            && earlier.record.pending.iter().map(|run| run.len()).sum::<usize>()
                < canvas.tiles_left()
        {
            return Ok(false);
        }
        fs::create_dir_all(&self.folder).map_err(|error| cannot_write(&self.folder, error))?;
        let layer = self.encode(canvas)?;
        file::write(&self.path(canvas.frame), vec![layer.header()], |_| Ok(layer.clone()))?;
        Ok(true)
    }

    /// Saves a frame together with a picture of it.
    pub(crate) fn save_with_picture(&self, canvas: &Canvas) -> Result<(), Error> {
        if self.save(canvas)? {
            write_picture(&self.picture(), &canvas.film, &self.job.look)?;
        }
        Ok(())
    }

    pub(crate) fn picture(&self) -> PathBuf {
        self.folder.join("so-far.png")
    }

    pub(crate) fn remove(&self) -> Result<(), Error> {
        if self.folder.exists() {
            fs::remove_dir_all(&self.folder).map_err(|error| cannot_write(&self.folder, error))?;
        }
        Ok(())
    }

    fn path(&self, frame: u32) -> PathBuf {
        self.folder.join(format!("frame-{}.exr", frame + 1))
    }
}
