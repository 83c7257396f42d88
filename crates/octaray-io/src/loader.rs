//! The state of one load that the readers share.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use crate::error::{Parsed, quote};
use crate::reference::Finder;
use crate::textures::Textures;
use crate::{ErrorKind, Model, Options};

const MOST_WARNINGS: usize = 20;

pub(crate) struct Loader<'a> {
    pub(crate) path: &'a Path,
    /// Spans the parsing of the file.
    pub(crate) progress: Progress<'a>,
    pub(crate) textures: Textures,
    pub(crate) options: Options<'a>,
    /// Absent when the bytes did not come from a file, so that no names are followed.
    finder: Option<Finder>,
    files: Vec<PathBuf>,
    named_files: BTreeSet<PathBuf>,
    warnings: Vec<String>,
    warned: HashSet<String>,
}

impl<'a> Loader<'a> {
    pub(crate) fn new(path: &'a Path, on_disk: bool, options: &Options<'a>) -> Loader<'a> {
        Loader {
            path,
            progress: Progress::new(options, 0.2..0.9),
            textures: Textures::default(),
            options: *options,
            finder: on_disk.then(Finder::default),
            files: on_disk.then(|| path.to_owned()).into_iter().collect(),
            named_files: BTreeSet::new(),
            warnings: Vec::new(),
            warned: HashSet::new(),
        }
    }

    /// Fails if the caller has no room for a mesh whose other lists take `bytes`.
    pub(crate) fn afford(&self, triangles: usize, bytes: usize) -> Parsed<()> {
        let Some(budget) = self.options.budget else { return Ok(()) };
        let bytes = bytes as u64 + (size_of::<[u32; 3]>() * triangles) as u64;
        budget(triangles as u64, bytes).map_err(|why| ErrorKind::TooLarge(why).into())
    }

    pub(crate) fn warn(&mut self, warning: impl Into<String>) {
        let warning = warning.into();
        if self.warned.insert(warning.clone()) && self.warnings.len() < MOST_WARNINGS {
            self.warnings.push(warning);
        }
    }

    /// Finds a file that `from` names. The error quotes the name and gives the reason.
    pub(crate) fn find(&mut self, from: &Path, name: &str) -> Result<PathBuf, String> {
        let finder = self.finder.as_mut().ok_or("is outside the bytes given");
        finder
            .and_then(|finder| finder.find(from, name))
            .inspect(|file| _ = self.named_files.insert(file.clone()))
            .map_err(|why| format!("{} {why}", quote(name)))
    }

    /// As [`Loader::find`], with a warning for an error.
    pub(crate) fn find_texture(&mut self, from: &Path, name: &str) -> Option<PathBuf> {
        self.find(from, name).map_err(|why| self.warn(format!("texture {why}"))).ok()
    }

    pub(crate) fn note_read(&mut self, file: PathBuf) {
        self.files.push(file);
    }

    /// Decodes the textures, and hands the model its warnings and files.
    pub(crate) fn finish(mut self, mut model: Model) -> Model {
        if !self.options.keep_f64 {
            model.narrow();
        }
        let textures = std::mem::take(&mut self.textures);
        if self.options.skip_textures {
            model.materials.iter_mut().flat_map(|m| m.textures_mut()).for_each(|slot| *slot = None);
        } else {
            textures.decode(&mut model, Progress::new(&self.options, 0.9..1.0), &mut self);
        }
        if self.warned.len() > MOST_WARNINGS {
            self.warnings.push(format!("and {} more warnings", self.warned.len() - MOST_WARNINGS));
        }
        let mut seen = HashSet::new();
        self.files.retain(|file| seen.insert(file.clone()));
        Progress::new(&self.options, 0.0..1.0).report(1.0);
        let named_files = self.named_files.into_iter().collect();
        Model { warnings: self.warnings, files: self.files, named_files, ..model }
    }
}

/// Reports the progress of one stage as a share of the whole load.
#[derive(Clone, Copy)]
pub(crate) struct Progress<'a> {
    callback: Option<&'a (dyn Fn(f32) + Sync)>,
    start: f32,
    end: f32,
}

impl<'a> Progress<'a> {
    pub(crate) fn new(options: &Options<'a>, span: Range<f32>) -> Progress<'a> {
        Progress { callback: options.progress, start: span.start, end: span.end }
    }

    pub(crate) fn report(self, share: f32) {
        if let Some(callback) = self.callback {
            callback((self.start + (self.end - self.start) * share).min(self.end));
        }
    }

    /// Does some work for each item on the current rayon pool, given its index. The first fault counts.
    pub(crate) fn each<T: Send, R: Send>(
        self,
        items: impl IntoIterator<Item = T>,
        work: impl Fn(usize, T) -> Parsed<R> + Sync,
    ) -> Parsed<Vec<R>> {
        // All callers share one parallel loop, as each would compile rayon's scheduling anew.
        fn run(count: usize, task: &(dyn Fn(usize) + Sync)) {
            (0..count).into_par_iter().for_each(task);
        }
        let tasks = Vec::from_iter(items.into_iter().map(|item| Mutex::new((Some(item), None))));
        let done = AtomicUsize::new(0);
        run(tasks.len(), &|index| {
            let (item, result) = &mut *tasks[index].lock().unwrap_or_else(PoisonError::into_inner);
            *result = item.take().map(|item| work(index, item));
            self.report(done.fetch_add(1, Ordering::Relaxed) as f32 / tasks.len() as f32);
        });
        tasks.into_iter().filter_map(|task| task.into_inner().ok()?.1).collect()
    }

    /// The stage that takes up this share of this one.
    pub(crate) fn part(self, share: Range<f32>) -> Progress<'a> {
        let at = |share: f32| self.start + (self.end - self.start) * share;
        Progress { start: at(share.start), end: at(share.end), ..self }
    }

    /// For loops over records: reports `done / total` at every 65,536th `record`.
    #[inline]
    pub(crate) fn tick(self, record: usize, done: usize, total: usize) {
        if record & 0xffff == 0xffff {
            self.report(done as f32 / total as f32);
        }
    }
}
