//! Large arrays on huge pages.
#![allow(unsafe_code)]

use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use bytemuck::Pod;
use memmap2::MmapMut;

const HUGE_PAGE: usize = 2 << 20;

/// An array of fixed length.
///
/// A large one asks for huge pages, because incoherent rays otherwise miss the TLB at every step.
pub struct Buffer<T> {
    /// Points into one of the two owners below, whose memory does not move with them.
    values: NonNull<[T]>,
    _heap: Vec<T>,
    map: Option<MmapMut>,
}

// SAFETY: a buffer owns its values, as a `Vec` does.
unsafe impl<T: Send> Send for Buffer<T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Buffer<T> {}

impl<T: Pod> Buffer<T> {
    /// An array of `length` zeros.
    pub fn zeroed(length: usize) -> Self {
        Self::with_reserve(length, 0)
    }

    /// An array of `length` zeros that can be [recycled](Self::recycle) as one of `reserve` bytes.
    pub fn with_reserve(length: usize, reserve: usize) -> Self {
        let size = length * size_of::<T>();
        let mapped = size.max(reserve).next_multiple_of(HUGE_PAGE) + HUGE_PAGE;
        if size >= HUGE_PAGE / 4
            && let Ok(map) = MmapMut::map_anon(mapped)
        {
            // Only advice: the memory works without it.
            #[cfg(target_os = "linux")]
            let _ = map.advise(memmap2::Advice::HugePage);
            return Self::within(map, length);
        }
        let mut heap = vec![T::zeroed(); length];
        Self { values: NonNull::from(&mut heap[..]), _heap: heap, map: None }
    }

    /// An array of `length` unspecified values, in this one's memory unless that would waste some.
    /// Fresh pages cost a large build a third of its time.
    pub fn recycle<U: Pod>(self, length: usize) -> Buffer<U> {
        let (old, new) = (size_of_val(&*self), length * size_of::<U>());
        match self.map.filter(|map| old <= new && new + HUGE_PAGE <= map.len()) {
            Some(map) => Buffer::within(map, length),
            None => Buffer::zeroed(length),
        }
    }

    fn within(mut map: MmapMut, length: usize) -> Self {
        let start = map.as_ptr().align_offset(HUGE_PAGE);
        let bytes = &mut map[start..][..length * size_of::<T>()];
        Self { values: bytemuck::cast_slice_mut(bytes).into(), _heap: Vec::new(), map: Some(map) }
    }
}

impl<T: Pod> Clone for Buffer<T> {
    fn clone(&self) -> Self {
        let mut copy = Self::zeroed(self.len());
        copy.copy_from_slice(self);
        copy
    }
}

impl<T> Deref for Buffer<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: the owner lives as long as `self`, and nothing else refers to its memory.
        unsafe { self.values.as_ref() }
    }
}

impl<T> DerefMut for Buffer<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `deref`.
        unsafe { self.values.as_mut() }
    }
}
