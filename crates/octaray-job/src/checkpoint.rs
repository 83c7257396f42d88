//! The folder in which a task keeps its frames until it ends.
//!
//! Its name has the job's fingerprint and the shard, but not the number of samples. A task that must
//! not touch the checkpoint of another, such as a trial beside a long render, takes the next free
//! name. It locks a folder before changing anything in it.

use std::fs;
use std::path::{Path, PathBuf};

use octaray_io::Outputs;

use crate::canvas::Canvas;
use crate::control::{Control, Event};
use crate::error::{Error, Fault, cannot_write};
use crate::job::Job;
use crate::lock::Lock;
use crate::part::{self, PartFile, Record};
use crate::picture;
use crate::shard::Shard;

const SUFFIX: &str = ".checkpoint";

/// The most checkpoints of one job beside one output.
const NAMES: u32 = 16;

pub(crate) struct Checkpoint<'a> {
    /// The folders that it could be, in the order in which they are taken.
    pub(crate) names: Vec<PathBuf>,
    output: &'a Path,
    job: &'a Job<'a>,
    shard: Shard,
    folder: Option<PathBuf>,
    lock: Option<Lock>,
}

/// What the headers of a folder's frames say.
#[derive(Clone, Copy, Default, PartialEq)]
struct Survey {
    /// The samples that its task was to reach.
    goal: u32,
    /// The most samples of any tile.
    most: u32,
    work: u64,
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

impl Survey {
    fn of(folder: &Path) -> Option<Survey> {
        let files = Some(frame_files(folder)).filter(|files| !files.is_empty())?;
        let records = files.iter().filter_map(|file| PartFile::peek(file));
        Some(records.fold(Survey::default(), |survey, record| Survey {
            goal: survey.goal.max(record.spp().unwrap_or(0)),
            most: survey.most.max(record.most()),
            work: survey.work.saturating_add(record.work()),
        }))
    }
}

impl<'a> Checkpoint<'a> {
    pub(crate) fn new(output: &'a Path, job: &'a Job, shard: Shard) -> Checkpoint<'a> {
        let tag = xxhash_rust::xxh3::xxh3_64(format!("{} {shard}", job.fingerprint()).as_bytes());
        let name = |number: u32| {
            let number = if number > 1 { format!("-{number}") } else { String::new() };
            let mut folder = output.as_os_str().to_owned();
            folder.push(format!(".{:08x}{number}{SUFFIX}", tag as u32));
            PathBuf::from(folder)
        };
        let names = (1..=NAMES).map(name).collect();
        Checkpoint { names, output, job, shard, folder: None, lock: None }
    }

    /// Takes over the checkpoint to resume, or else one that this very render will supersede.
    /// Returns the most samples that a tile will be restored with.
    pub(crate) fn choose(&mut self, control: &Control) -> Result<u32, Error> {
        let spp = self.job.spp();
        let found = self.names.iter().filter_map(|name| Some((name.clone(), Survey::of(name)?)));
        let (mut usable, further): (Vec<_>, Vec<_>) = found.partition(|(_, own)| own.most <= spp);
        usable.sort_by_key(|(_, survey)| survey.work);
        let is_superseded = |survey: &Survey| survey.goal == spp && self.job.time.is_none();
        let chosen = usable.iter().rfind(|(_, survey)| control.resume || is_superseded(survey));
        if let Some((folder, survey)) = chosen {
            self.folder = Some(folder.clone());
            // Other failures show when there is something to save.
            if matches!(self.lock(), Err(Error::Busy { .. })) || Survey::of(folder) != Some(*survey)
            {
                return Err(Error::Busy { path: self.output.into() });
            }
        }
        match (usable.last(), further.first()) {
            (Some((folder, survey)), _) if control.resume => {
                (control.report)(Event::Resuming(folder));
                return Ok(survey.most);
            }
            (Some((folder, _)), _) => (control.report)(Event::NotResuming(folder)),
            _ if !control.resume => {}
            (_, Some((folder, own))) => {
                (control.report)(Event::FurtherCheckpoint(folder, own.most))
            }
            _ => match self.stranger() {
                Some(folder) => (control.report)(Event::OtherCheckpoint(&folder)),
                None if self.output.exists() && PartFile::peek(self.output).is_none() => {
                    (control.report)(Event::NothingToResume(self.output));
                }
                None => {}
            },
        }
        Ok(0)
    }

    /// Makes the folder, and keeps other tasks out of it for as long as this value lives.
    pub(crate) fn lock(&mut self) -> Result<(), Error> {
        let take = |folder| Lock::take(folder).map_err(|cause| cannot_write(folder, cause));
        if self.lock.is_some() {
            return Ok(());
        } else if let Some(folder) = &self.folder {
            self.lock =
                Some(take(folder)?.ok_or_else(|| Error::Busy { path: self.output.into() })?);
            return Ok(());
        }
        let is_free = |name: &Path| frame_files(name).is_empty();
        for name in self.names.iter().filter(|name| is_free(name)) {
            // Another task may have saved and ended since the first look.
            if let Some(lock) = take(name)?.filter(|_| is_free(name)) {
                (self.folder, self.lock) = (Some(name.clone()), Some(lock));
                return Ok(());
            }
        }
        Err(Error::Checkpoints { path: self.output.into(), count: NAMES })
    }

    /// A checkpoint of some other job for the same output.
    fn stranger(&self) -> Option<PathBuf> {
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
        self.folder.is_some() && self.path(frame).exists()
    }

    pub(crate) fn open(&self, frame: u32) -> Result<PartFile, Fault> {
        let file = PartFile::open(&self.path(frame))?;
        if file.record().continues(&self.job.spec, self.shard) && file.record().frame == frame {
            Ok(file)
        } else {
            Err(Fault::OtherJob { path: file.path, other: self.output.into() })
        }
    }

    /// Reads a frame that this task has brought to so many samples.
    pub(crate) fn finished(&self, frame: u32, spp: u32) -> Result<Canvas<'a>, Fault> {
        let (file, mut canvas) =
            (self.open(frame)?, Canvas::blank(&self.job.spec, self.shard, frame));
        if !file.record().is_even_at(spp) {
            return Err(Fault::Unfinished { path: file.path });
        }
        file.restore(&mut canvas).map(|()| canvas)
    }

    /// Saves a frame, unless an earlier run got further with it. Returns whether it did.
    pub(crate) fn save(&mut self, canvas: &Canvas, outputs: &Outputs) -> Result<bool, Error> {
        self.lock()?;
        let (record, path) = (canvas.record(self.job.spp()), self.path(canvas.frame));
        let is_further = |earlier: Record| earlier.work() > record.work();
        if PartFile::peek(&path).is_some_and(is_further) && self.open(canvas.frame).is_ok() {
            return Ok(false);
        }
        part::write(outputs.create(&path)?, &[record], |record, sink| {
            canvas.compress(record, self.job.renderer, sink)
        })?;
        Ok(true)
    }

    /// Saves a frame together with a picture of it.
    pub(crate) fn save_with_picture(
        &mut self,
        canvas: &Canvas,
        outputs: &Outputs,
    ) -> Result<(), Error> {
        if self.save(canvas, outputs)? || !self.picture().exists() {
            picture::write_preview(outputs.create(&self.picture())?, canvas.spec, canvas)?;
        }
        Ok(())
    }

    pub(crate) fn picture(&self) -> PathBuf {
        self.folder().join("so-far.png")
    }

    /// Deletes the folder, or else what a task that was killed before its first frame has left.
    pub(crate) fn remove(&mut self) -> Result<(), Error> {
        let folder = self.folder();
        if folder.exists() && (self.folder.is_some() || frame_files(folder).is_empty()) {
            self.lock()?;
        }
        let cleared = self.lock.take().map_or(Ok(()), Lock::clear);
        cleared.map_err(|cause| cannot_write(self.folder(), cause))
    }

    fn folder(&self) -> &Path {
        self.folder.as_ref().unwrap_or(&self.names[0])
    }

    fn path(&self, frame: u32) -> PathBuf {
        self.folder().join(format!("frame-{}.exr", frame + 1))
    }
}
