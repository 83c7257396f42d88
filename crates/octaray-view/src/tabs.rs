//! What is kept for each open page between its requests.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rayon::ThreadPool;

use crate::Viewer;
use crate::draft::Pace;
use crate::error::Error;
use crate::frame::Frame;
use crate::refinement::Refinement;
use crate::view::View;

/// With more pages at work than this, the one that has been silent longest has to start over.
const MOST: usize = 8;
/// A page that asks for no next step in this time has been closed.
const PATIENCE: Duration = Duration::from_secs(30);

/// The latest turn of each, by its page's number. The most recent comes last.
#[derive(Default)]
pub(crate) struct Tabs(Mutex<VecDeque<(u32, Turn)>>);

/// The work for one view of one page.
#[derive(Clone, Default)]
pub(crate) struct Turn {
    serial: u64,
    /// Set once the page has another view, or has gone.
    pub(crate) cancel: Arc<AtomicBool>,
    /// Shared by all turns of a page, so that its drafts follow one another.
    pace: Arc<Mutex<Pace>>,
    /// With the end of its latest step.
    refinement: Arc<Mutex<Option<(Refinement, Instant)>>>,
}

impl Tabs {
    /// Cancels the page's earlier turn. `None` if it already has a later one.
    pub(crate) fn turn(&self, tab: u32, serial: u64) -> Option<Turn> {
        let mut tabs = lock(&self.0);
        let known = tabs.iter().position(|own| own.0 == tab).and_then(|place| tabs.remove(place));
        let mut turn = known.map(|own| own.1).unwrap_or_default();
        if serial > turn.serial {
            turn.cancel.store(true, Ordering::Relaxed);
            turn = Turn { serial, pace: turn.pace, ..Turn::default() };
        }
        if tabs.len() == MOST {
            tabs.pop_front();
        }
        tabs.push_back((tab, turn.clone()));
        (serial == turn.serial).then_some(turn)
    }
}

impl Turn {
    /// A draft that has begun is finished. Otherwise a camera that keeps moving would show nothing.
    pub(crate) fn draft(&self, viewer: &Viewer, view: &View) -> Result<Option<Frame>, Error> {
        let mut pace = lock(&self.pace);
        (!self.cancel.load(Ordering::Relaxed)).then(|| pace.draft(viewer, view)).transpose()
    }

    /// The next step, unless it is cancelled. The lock is taken outside the pool, whose threads take
    /// up other work while they wait, and so could come to wait for their own lock.
    pub(crate) fn refine(
        &self,
        viewer: &Viewer,
        view: &View,
        pool: &ThreadPool,
    ) -> Result<Option<Frame>, Error> {
        let mut kept = lock(&self.refinement);
        let refinement = match kept.take() {
            None => pool.install(|| Refinement::new(viewer, view, &self.cancel))?,
            Some((begun, _)) => Some(begun),
        };
        let Some(mut refinement) = refinement else { return Ok(None) };
        let frame = pool.install(|| refinement.step(&self.cancel));
        *kept =
            (frame.is_some() && !refinement.is_finished()).then(|| (refinement, Instant::now()));
        Ok(frame)
    }

    /// Waits, and then frees the refinement unless it has gone on.
    pub(crate) fn expiry(&self) -> impl Future<Output = ()> + use<> {
        let refinement = Arc::downgrade(&self.refinement);
        async move {
            tokio::time::sleep(PATIENCE).await;
            if let Some(refinement) = refinement.upgrade()
                && let Ok(mut kept) = refinement.try_lock()
            {
                kept.take_if(|(_, since)| since.elapsed() >= PATIENCE);
            }
        }
    }
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_later_view_cancels_those_of_its_own_page_alone() {
        let tabs = Tabs::default();
        let turns = [(7, 1), (8, 1), (7, 1), (7, 3)].map(|(tab, serial)| tabs.turn(tab, serial));
        let cancelled = turns.map(|turn| turn.unwrap().cancel.load(Ordering::Relaxed));
        assert_eq!(cancelled, [true, false, true, false]);
        assert!(tabs.turn(7, 2).is_none() && tabs.turn(8, 2).is_some());
        (100..200).for_each(|tab| drop(tabs.turn(tab, 1)));
        assert_eq!(lock(&tabs.0).len(), MOST);
    }
}
