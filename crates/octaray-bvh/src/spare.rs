//! Working memory that each thread keeps between calls.
//!
//! Clearing new memory would cost a short batch more than its rays do.

use std::any::Any;
use std::cell::RefCell;

thread_local! {
    /// Traversals start others, so a type can be here several times.
    static SPARE: RefCell<Vec<Box<dyn Any>>> = const { RefCell::new(Vec::new()) };
}

/// A value that this thread has put back, or else a new one.
#[inline(never)]
pub fn take<T: Any>(new: impl FnOnce() -> Box<T>) -> Box<T> {
    let find = |spare: &RefCell<Vec<Box<dyn Any>>>| {
        let place = spare.borrow().iter().rposition(|value| value.is::<T>())?;
        spare.borrow_mut().swap_remove(place).downcast().ok()
    };
    SPARE.try_with(find).ok().flatten().unwrap_or_else(new)
}

/// Keeps a value for the next [`take`].
#[inline(never)]
pub fn put_back(value: Box<dyn Any>) {
    // It fails only while the thread ends, when nothing is left to reuse the memory.
    let _ = SPARE.try_with(|spare| spare.borrow_mut().push(value));
}
