//! Sharing out large pieces of work.

use std::sync::Mutex;

use rayon::prelude::*;

/// The result of `work` for each item, in order. Each item is a task on the current rayon pool.
///
/// Every parallel iterator compiles rayon's scheduling anew. All callers of this share one.
pub fn parallel_map<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    const ONE_USER: &str = "each task has a lock of its own, and runs once";
    let tasks: Vec<_> = items.into_iter().map(|item| Mutex::new((Some(item), None))).collect();
    each(tasks.len(), &|index| {
        let (item, result) = &mut *tasks[index].lock().expect(ONE_USER);
        *result = item.take().map(&work);
    });
    let mut results = Vec::with_capacity(tasks.len());
    for task in tasks {
        results.push(task.into_inner().ok().and_then(|(_, result)| result).expect(ONE_USER));
    }
    results
}

fn each(count: usize, task: &(dyn Fn(usize) + Sync)) {
    (0..count).into_par_iter().with_max_len(1).for_each(task);
}
