//! The queues in which the rays of a stream wait.

use octaray_math::{Backend, set_bits};

/// Slots that wait for the same kind of step. No slot is in two queues, or twice in one.
pub(super) struct Queue {
    /// Sorting writes one past the last.
    pub slots: [u8; 257],
    pub length: usize,
}

impl Queue {
    pub const EMPTY: Self = Self { slots: [0; 257], length: 0 };

    #[inline(always)]
    pub fn waiting(&self) -> &[u8] {
        &self.slots[..self.length]
    }
}

/// Lists the slots that are in neither queue, and returns how many they are. `free` has an entry for
/// every slot of the stream.
#[inline(always)]
pub(super) fn list_free<B: Backend>(queues: [&Queue; 2], free: &mut [u8]) -> usize {
    B::enter(
        #[inline(always)]
        move || {
            let mut busy = [0u64; 4];
            for queue in queues {
                for &slot in queue.waiting() {
                    busy[slot as usize / 64] |= 1 << (slot % 64);
                }
            }
            let mut count = 0;
            for (word, busy) in busy[..free.len() / 64].iter().enumerate() {
                for bit in set_bits(!busy) {
                    free[count] = (64 * word + bit) as u8;
                    count += 1;
                }
            }
            count
        },
    )
}
