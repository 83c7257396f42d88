//! Working without the interpreter's lock, while Ctrl-C is honoured.
//!
//! No thread outlives the call that it works for, unless that is interrupted, and rayon's global pool
//! is never used. So a forked process misses nothing.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use bytemuck::Zeroable;
use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::prelude::*;

use crate::error::require_memory;
use crate::output::Blank;

/// How often signals are looked for. Each look waits for the interpreter's lock.
const PATIENCE: Duration = Duration::from_millis(50);

/// Chunks grow while they are quicker than this, and shrink if they try that patience.
const BRIEF: Duration = Duration::from_millis(5);

/// The address space that a thread may take before it does anything, for its stack and its heap.
const THREAD_BYTES: usize = 160 << 20;

/// What a job takes before it asks for its larger needs.
const JOB_BYTES: usize = 16 << 20;

/// The most threads that the caller allows.
#[derive(Clone, Copy)]
pub(crate) struct Threads(usize);

impl Threads {
    pub const ONE: Self = Self(1);
    pub const ALL: Self = Self(usize::MAX);

    /// How many to use for so many shares of work.
    pub fn for_shares(self, shares: usize) -> usize {
        static CORES: OnceLock<usize> = OnceLock::new();
        let cores = *CORES.get_or_init(|| thread::available_parallelism().map_or(1, Into::into));
        shares.min(self.0).clamp(1, cores)
    }
}

impl FromPyObject<'_, '_> for Threads {
    type Error = PyErr;

    fn extract(given: Borrowed<PyAny>) -> PyResult<Self> {
        match given.extract() {
            Ok(None) => Ok(Self::ALL),
            Ok(Some(most @ 1..)) => Ok(Self(most)),
            _ => Err(PyValueError::new_err(format!(
                "threads must be a whole number from 1, or None for all cores, not {}",
                given.repr()?
            ))),
        }
    }
}

/// Runs a job on a rayon pool of its own. If a signal raises an exception meanwhile, the job's flag is
/// set, and it is left to end unheard.
pub(crate) fn job<T: Send + 'static>(
    py: Python<'_>,
    threads: usize,
    work: impl FnOnce(&AtomicBool) -> PyResult<T> + Send + 'static,
) -> PyResult<T> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().map_err(|error| {
        PyOSError::new_err(format!("cannot start {threads} threads: {error}; try fewer"))
    })?;
    // Each thread takes its heap first, or it could take what the job has just been promised.
    py.detach(|| pool.broadcast(|_| drop(std::hint::black_box(Box::new(0)))));
    require_memory(JOB_BYTES, "a thread")?;
    let (stop, (sender, receiver)) = (Arc::new(AtomicBool::new(false)), channel());
    let flag = stop.clone();
    pool.spawn(move || _ = sender.send(catch_unwind(AssertUnwindSafe(|| work(&flag)))));
    py.detach(move || {
        loop {
            match receiver.recv_timeout(PATIENCE) {
                Ok(outcome) => return outcome.unwrap_or_else(|panic| resume_unwind(panic)),
                Err(RecvTimeoutError::Timeout) => {
                    Python::attach(|py| py.check_signals())
                        .inspect_err(|_| stop.store(true, Relaxed))?;
                }
                Err(RecvTimeoutError::Disconnected) => unreachable!("the job always answers"),
            }
        }
    })
}

/// How a batch is shared out.
#[derive(Clone, Copy)]
pub(crate) struct Batch {
    pub count: usize,
    pub threads: Threads,
    /// The fewest items that are worth a thread.
    pub least: usize,
    /// The fewest and the most in a chunk, between which signals are seen.
    pub sizes: [usize; 2],
    /// The working memory that an item of a chunk takes.
    pub item_bytes: usize,
}

impl Batch {
    /// Gives `work` each chunk, with what `cut` gives for its length and the memory of its thread.
    pub fn run<T: Send, W: Default>(
        self,
        py: Python<'_>,
        mut cut: impl FnMut(usize) -> T + Send,
        work: impl Fn(&mut W, Range<usize>, T) -> PyResult<()> + Sync,
    ) -> PyResult<()> {
        let Self { count: total, least, sizes: [first, most], .. } = self;
        // One item keeps the interpreter's lock, which can take milliseconds to get back.
        if total <= 1 {
            return work(&mut W::default(), 0..total, cut(total));
        }
        let (threads, rest, stop) =
            (self.affordable_threads()?, Mutex::new((0, cut)), AtomicBool::new(false));
        let next = |size: usize| {
            let (start, cut) = &mut *rest.lock().unwrap_or_else(PoisonError::into_inner);
            let left = total - *start;
            let share =
                if threads == 1 { left } else { (left / threads / 2 + 1).next_multiple_of(least) };
            let length = share.min(size).min(left);
            *start += length;
            (length > 0 && !stop.load(Relaxed)).then(|| (*start - length..*start, cut(length)))
        };
        let labour = |between: &mut dyn FnMut() -> PyResult<()>| {
            let (mut memory, mut size) = (W::default(), first);
            while let Some((range, own)) = next(size) {
                let start = Instant::now();
                work(&mut memory, range, own)
                    .and_then(|()| between())
                    .inspect_err(|_| stop.store(true, Relaxed))?;
                size = match start.elapsed() {
                    time if time < BRIEF => most.min(8 * size),
                    time if time > PATIENCE => first.max(size / 8),
                    _ => size,
                };
            }
            Ok(())
        };
        py.detach(|| {
            thread::scope(|scope| {
                // If the system refuses a thread, the others do its share.
                let spawn =
                    |_| thread::Builder::new().spawn_scoped(scope, || labour(&mut || Ok(())));
                let (helpers, mut looked) =
                    (Vec::from_iter((1..threads).flat_map(spawn)), Instant::now());
                let own = labour(&mut || {
                    if looked.elapsed() > PATIENCE {
                        Python::attach(|py| py.check_signals())?;
                        looked = Instant::now();
                    }
                    Ok(())
                });
                let outcomes = helpers.into_iter().map(|helper| helper.join());
                outcomes
                    .map(|own| own.unwrap_or_else(|panic| resume_unwind(panic)))
                    .fold(own, Result::and)
            })
        })
    }

    /// The same for chunks of one array.
    pub fn fill<T: Send + Copy + Zeroable, W: Default>(
        self,
        py: Python<'_>,
        mut results: Blank<'_, T>,
        work: impl Fn(&mut W, Range<usize>, &mut [T]) -> PyResult<()> + Sync,
    ) -> PyResult<()> {
        self.run(
            py,
            |length| results.take(length),
            |memory, range, own| work(memory, range, own.zeroed()),
        )
    }

    /// Fewer threads do it if memory is short.
    fn affordable_threads(self) -> PyResult<usize> {
        let mut threads = self.threads.for_shares(self.count / self.least);
        let bytes = self.item_bytes * self.count.min(self.sizes[1]);
        while threads > 1 {
            if require_memory(threads * (bytes + THREAD_BYTES), "threads").is_ok() {
                return Ok(threads);
            }
            threads /= 2;
        }
        require_memory(bytes, "the query").map(|()| 1)
    }
}
