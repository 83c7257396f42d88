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

use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::prelude::*;

/// How often signals are looked for. Each look waits for the interpreter's lock.
const PATIENCE: Duration = Duration::from_millis(50);

/// So few items keep that lock, which can take milliseconds to get back.
const FEW: usize = 16;

/// The most threads that the caller allows.
#[derive(Clone, Copy)]
pub(crate) struct Threads(usize);

impl Threads {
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
    /// The most in a chunk, between which signals are seen.
    pub most: usize,
}

impl Batch {
    /// Gives `work` each chunk, with what `cut` gives for its length and the memory of its thread.
    pub fn run<T: Send, W: Default>(
        self,
        py: Python<'_>,
        mut cut: impl FnMut(usize) -> T + Send,
        work: impl Fn(&mut W, Range<usize>, T) -> PyResult<()> + Sync,
    ) -> PyResult<()> {
        let Self { count: total, threads, least, most } = self;
        if total <= FEW {
            return work(&mut W::default(), 0..total, cut(total));
        }
        let (threads, rest, stop) =
            (threads.for_shares(total / least), Mutex::new((0, cut)), AtomicBool::new(false));
        let next = || {
            let (start, cut) = &mut *rest.lock().unwrap_or_else(PoisonError::into_inner);
            let left = total - *start;
            let share =
                if threads == 1 { most } else { (left / threads / 2).next_multiple_of(least) };
            let length = share.clamp(least, most).min(left);
            *start += length;
            (length > 0 && !stop.load(Relaxed)).then(|| (*start - length..*start, cut(length)))
        };
        let labour = |between: &mut dyn FnMut() -> PyResult<()>| {
            let mut memory = W::default();
            std::iter::from_fn(next)
                .try_for_each(|(range, own)| work(&mut memory, range, own).and_then(|()| between()))
                .inspect_err(|_| stop.store(true, Relaxed))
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

    /// The same for chunks of one slice.
    pub fn fill<T: Send, W: Default>(
        self,
        py: Python<'_>,
        mut results: &mut [T],
        work: impl Fn(&mut W, Range<usize>, &mut [T]) -> PyResult<()> + Sync,
    ) -> PyResult<()> {
        self.run(py, |length| results.split_off_mut(..length).unwrap_or_default(), work)
    }
}
