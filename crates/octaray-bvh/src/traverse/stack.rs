//! A traversal stack that costs nothing to create.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;

use crate::node::MAX_STACK;

/// Enough for the deepest tree. It is apart from the [`Stack`] so that the height stays in a register.
pub(super) struct Storage<T>([MaybeUninit<T>; MAX_STACK]);

pub(super) struct Stack<'a, T> {
    /// The first `height` entries are initialised.
    entries: &'a mut [MaybeUninit<T>; MAX_STACK],
    height: usize,
}

impl<T: Copy> Storage<T> {
    #[inline(always)]
    pub fn new() -> Self {
        Self([const { MaybeUninit::uninit() }; MAX_STACK])
    }

    #[inline(always)]
    pub fn stack(&mut self) -> Stack<'_, T> {
        Stack { entries: &mut self.0, height: 0 }
    }
}

impl<T: Copy> Stack<'_, T> {
    #[inline(always)]
    pub fn push(&mut self, entry: T) {
        self.entries[self.height].write(entry);
        self.height += 1;
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<T> {
        self.height = self.height.checked_sub(1)?;
        // SAFETY: the entry was below the height, so it is in bounds and `push` has written it.
        Some(unsafe { self.entries.get_unchecked(self.height).assume_init() })
    }

    /// The last `count` entries.
    #[inline(always)]
    pub fn top(&mut self, count: usize) -> &mut [T] {
        // SAFETY: the slice ends at the height, and indexing checks that it starts no later.
        unsafe { self.entries[self.height - count..self.height].assume_init_mut() }
    }
}
