//! Large arrays on huge pages.

use std::ops::{Deref, DerefMut};

use bytemuck::Pod;
use memmap2::MmapMut;

const HUGE_PAGE: usize = 2 << 20;

/// An array of fixed length that starts as zeros.
///
/// A large one asks for huge pages, because incoherent rays otherwise miss the TLB at every step.
pub struct Buffer<T>(Storage<T>);

enum Storage<T> {
    Heap(Box<[T]>),
    Mapped { map: MmapMut, bytes: std::ops::Range<usize> },
}

impl<T: Pod> Buffer<T> {
    /// An array of `length` zeros.
    pub fn zeroed(length: usize) -> Self {
        let size = length * size_of::<T>();
        if size >= HUGE_PAGE / 2
            && let Ok(map) = MmapMut::map_anon(size.next_multiple_of(HUGE_PAGE) + HUGE_PAGE)
        {
            // Only advice: the memory works without it.
            #[cfg(target_os = "linux")]
            let _ = map.advise(memmap2::Advice::HugePage);
            let start = map.as_ptr().align_offset(HUGE_PAGE);
            return Self(Storage::Mapped { map, bytes: start..start + size });
        }
        Self(Storage::Heap(vec![T::zeroed(); length].into()))
    }
}

impl<T: Pod> Deref for Buffer<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        match &self.0 {
            Storage::Heap(values) => values,
            Storage::Mapped { map, bytes } => bytemuck::cast_slice(&map[bytes.clone()]),
        }
    }
}

impl<T: Pod> DerefMut for Buffer<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        match &mut self.0 {
            Storage::Heap(values) => values,
            Storage::Mapped { map, bytes } => bytemuck::cast_slice_mut(&mut map[bytes.clone()]),
        }
    }
}
