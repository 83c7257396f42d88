//! Checking a set of parts, and joining them.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::deliver::deliver;
use crate::file::{PartFile, damaged};
use crate::{Error, Fault, Job, Shard, canvas};

/// Joins the parts of a job, given in any order, and returns the files written. They are those of
/// a single render to `output`.
///
/// Every part is checked first. If any is at fault, nothing is written and the error names each.
pub fn merge(parts: &[PathBuf], output: &Path) -> Result<Vec<PathBuf>, Error> {
    let mut faults = Vec::new();
    let checked: Vec<_> = parts.par_iter().map(|path| Part::check(path)).collect();
    let sound: Vec<_> =
        checked.into_iter().filter_map(|part| part.map_err(|f| faults.push(f)).ok()).collect();
    if parts.is_empty() {
        faults.push(Fault::NoParts);
    }
    let Some(model) = commonest(&sound).filter(|model| {
        faults.extend(compare(&sound, model));
        faults.is_empty()
    }) else {
        return Err(Error::Merge(faults));
    };

    deliver(output, &model.job, |frame| {
        let mut film = model.job.film();
        for Part { file, .. } in &sound {
            if let Ok(index) = file.records.binary_search_by_key(&frame, |record| record.frame) {
                canvas::paste(file.layer(index)?, &mut film).map_err(|e| damaged(&file.path, e))?;
            }
        }
        Ok(Cow::Owned(film))
    })
}

/// A file that holds all of one shard, undamaged.
pub(crate) struct Part {
    pub(crate) job: Job,
    pub(crate) shard: Shard,
    file: PartFile,
}

impl Part {
    pub(crate) fn check(path: &Path) -> Result<Part, Fault> {
        let file = PartFile::open(path)?;
        for index in 0..file.records.len() {
            file.layer(index)?;
        }
        let (job, shard) = (file.records[0].job.clone(), file.records[0].shard);
        let records = || file.records.iter();
        let is_whole = records().all(|r| r.job == job && r.shard == shard && r.pending.is_empty())
            && records().map(|record| record.frame).eq(shard.frames(job.frames));
        if is_whole {
            Ok(Part { job, shard, file })
        } else {
            Err(Fault::Unfinished { path: path.into() })
        }
    }
}

/// The first part of the job that most parts belong to, so that the odd one out gets the blame.
fn commonest(parts: &[Part]) -> Option<&Part> {
    let mut votes = HashMap::new();
    for part in parts {
        *votes.entry((&part.job.fingerprint, part.shard.count)).or_insert(0) += 1;
    }
    parts.iter().rev().max_by_key(|part| votes[&(&part.job.fingerprint, part.shard.count)])
}

/// What keeps the parts from being each shard of `model`'s job once.
fn compare(parts: &[Part], model: &Part) -> Vec<Fault> {
    let count = model.shard.count;
    let mut faults = Vec::new();
    let mut seen = BTreeMap::<u32, &PathBuf>::new();
    for Part { job, shard, file } in parts {
        let (path, other) = (file.path.clone(), model.file.path.clone());
        if *job != model.job {
            faults.push(Fault::OtherJob { path, other });
        } else if shard.count != count {
            faults.push(Fault::OtherCut { path, count: shard.count, other, expected: count });
        } else if let Some(other) = seen.insert(shard.index, &file.path) {
            faults.push(Fault::Repeated { path, shard: *shard, other: other.clone() });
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
