//! Large arrays on huge pages.
#![allow(unsafe_code)]

use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use bytemuck::Pod;
use memmap2::MmapMut;

const HUGE_PAGE: usize = 2 << 20;

/// An array of fixed length that starts as zeros.
///
/// A large one asks for huge pages, because incoherent rays otherwise miss the TLB at every step.
pub struct Buffer<T> {
    /// Points into one of the two owners below, whose memory does not move with them.
    values: NonNull<[T]>,
    _heap: Vec<T>,
    _map: Option<MmapMut>,
}

// SAFETY: a buffer owns its values, as a `Vec` does.
unsafe impl<T: Send> Send for Buffer<T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Buffer<T> {}

impl<T: Pod> Buffer<T> {
    /// An array of `length` zeros.
    pub fn zeroed(length: usize) -> Self {
        let size = length * size_of::<T>();
        if size >= HUGE_PAGE / 2
            && let Ok(mut map) = MmapMut::map_anon(size.next_multiple_of(HUGE_PAGE) + HUGE_PAGE)
        {
            // Only advice: the memory works without it.
            #[cfg(target_os = "linux")]
            let _ = map.advise(memmap2::Advice::HugePage);
            let start = map.as_ptr().align_offset(HUGE_PAGE);
            let values = NonNull::from(bytemuck::cast_slice_mut(&mut map[start..start + size]));
            return Self { values, _heap: Vec::new(), _map: Some(map) };
        }
        let mut heap = vec![T::zeroed(); length];
        Self { values: NonNull::from(&mut heap[..]), _heap: heap, _map: None }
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
