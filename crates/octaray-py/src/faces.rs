//! A value for every triangle of a scene of meshes, which is quicker to read than the tree.

use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use octaray::{Hit, Placed};
use pyo3::prelude::*;

use crate::Built;
use crate::error::require_memory;
use crate::threads::{Batch, Threads};

/// What an object costs a table, in triangles.
const OBJECT: u64 = 64;

/// It is made only once as many values have been asked for, so it never costs more than they did.
#[derive(Default)]
pub(crate) struct Faces<T> {
    asked: AtomicU64,
    table: OnceLock<Table<T>>,
}

/// The values of each object.
pub(crate) struct Table<T>(Vec<Vec<T>>);

impl<T: Copy> Table<T> {
    /// That of a hit's triangle, unless it is a miss.
    #[inline]
    pub fn get(&self, hit: &Hit) -> Option<T> {
        self.0.get(hit.object as usize)?.get(hit.primitive as usize).copied()
    }
}

impl<T: Clone + Default + Send> Faces<T> {
    /// Notes that so many values are asked for, and gives the table if that is due. `write` finds the
    /// values for hits without it.
    pub fn table(
        &self,
        py: Python,
        (built, count, threads): (&Built, usize, Threads),
        write: impl Fn(&[Hit], &mut [T]) -> PyResult<()> + Sync,
    ) -> PyResult<Option<&Table<T>>> {
        let objects = built.assembly.scene.objects();
        let size = built.assembly.report.triangles + OBJECT * objects.len() as u64;
        let is_due = built.has_only_meshes && self.asked.fetch_add(count as u64, Relaxed) >= size;
        let has_room = || require_memory(size_of::<T>() * size as usize, "a table").is_ok();
        if is_due && self.table.get().is_none() && has_room() {
            let of_object = |(object, placed): (u32, Placed)| {
                let mut values = vec![T::default(); placed.geometry.primitives()];
                let hit =
                    |primitive| Hit { t: 0.0, object, primitive: primitive as u32, ..Hit::MISS };
                let (batch, mut rest) = (Batch::of_hits(values.len(), threads), &mut values[..]);
                let cut = |length| rest.split_off_mut(..length).unwrap_or_default();
                batch.run(py, cut, |(), range, own| write(&Vec::from_iter(range.map(hit)), own))?;
                Ok(values)
            };
            let _ =
                self.table.set(Table((0..).zip(objects).map(of_object).collect::<PyResult<_>>()?));
        }
        Ok(self.table.get())
    }
}
