//! Lists of work: pairs of a ray or a point and a child of a node.

use octaray_math::{Mask, Octet};

use crate::node::Child;

/// The bits of a key that name the ray's slot. The others are those of where it enters the child,
/// which is not negative. So keys compare as integers, and err towards near.
pub(super) const SLOT_BITS: u32 = 0xff;

/// How far past its end a list may be read or written.
const MARGIN: usize = 24;

/// The slot that a key names.
#[inline(always)]
pub(super) fn slot(key: u32) -> u8 {
    key as u8
}

/// Children and keys, in two rows of one length.
#[derive(Default)]
pub(super) struct List {
    children: Vec<u32>,
    keys: Vec<u32>,
    pub length: usize,
}

/// Some pairs that have been taken off a list. Both rows go on for a margin.
#[derive(Clone, Copy)]
pub(super) struct Pairs<'a> {
    pub children: &'a [u32],
    pub keys: &'a [u32],
    pub length: usize,
}

impl<'a> Pairs<'a> {
    /// The child and the key of each pair from the given one on. Those past the end mean nothing.
    #[inline(always)]
    pub fn from(self, first: usize) -> impl Iterator<Item = (Child, u32)> {
        let (children, keys) = (&self.children[first..], &self.keys[first..]);
        children[..self.length].iter().map(|&child| Child(child)).zip(keys.iter().copied())
    }
}

impl List {
    /// Takes off the last pairs, up to `most`.
    #[inline(always)]
    pub fn take(&mut self, most: usize) -> Pairs<'_> {
        self.reserve(0);
        let length = self.length.min(most);
        self.length -= length;
        Pairs { children: &self.children[self.length..], keys: &self.keys[self.length..], length }
    }

    /// The first few of the pairs that [`take`](Self::take) would give.
    #[inline(always)]
    pub fn head(&self, most: usize, few: usize) -> impl Iterator<Item = (Child, u32)> {
        let places = self.length.saturating_sub(most)..self.length;
        let children = self.children[places.clone()].iter().map(|&child| Child(child));
        children.zip(self.keys[places].iter().copied()).take(few)
    }

    #[inline(always)]
    pub fn keys(&self) -> &[u32] {
        &self.keys[..self.length]
    }

    #[cfg(test)]
    pub fn capacity(&self) -> usize {
        self.keys.len()
    }

    /// Makes room for `more` pairs.
    #[inline(always)]
    pub fn appender(&mut self, more: usize) -> Appender<'_> {
        self.reserve(more);
        let keys = &mut self.keys[..self.children.len()];
        Appender {
            children: &mut self.children,
            keys,
            length: self.length,
            total: &mut self.length,
        }
    }

    #[inline(always)]
    fn reserve(&mut self, more: usize) {
        if self.length + more + MARGIN > self.children.len() {
            self.grow(self.length + more + MARGIN);
        }
    }

    #[cold]
    fn grow(&mut self, room: usize) {
        // Rows that lay a power of two apart would compete for the same sets of the cache.
        self.children.resize(room.next_power_of_two() + 112, 0);
        self.keys.resize(self.children.len(), 0);
    }
}

/// The end of a list, in a form that stays in registers.
pub(super) struct Appender<'a> {
    children: &'a mut [u32],
    keys: &'a mut [u32],
    length: usize,
    total: &'a mut usize,
}

impl Appender<'_> {
    /// Adds the pairs whose bits are set.
    #[inline(always)]
    pub fn eight<F: Octet>(&mut self, children: F, keys: F, bits: u32) {
        let places = self.length..self.length + 8;
        let rows = [&mut self.children[places.clone()], &mut self.keys[places]];
        let rows =
            rows.map(|row| bytemuck::cast_slice_mut(row).try_into().expect("it has eight places"));
        self.length += F::write_compressed([children, keys], bits, rows);
    }

    /// Adds a pair if it is `wanted`, without a branch.
    #[inline(always)]
    pub fn one(&mut self, child: Child, key: u32, wanted: bool) {
        (self.children[self.length], self.keys[self.length]) = (child.0, key);
        self.length += usize::from(wanted);
    }
}

impl Drop for Appender<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        *self.total = self.length;
    }
}

/// Divides pairs into nodes, leaves and perhaps those beyond a horizon. Those beyond their slot's limit are
/// dropped, which may be left undone unless `cull` is set.
#[inline(always)]
pub(super) fn sort<F: Octet>(
    fresh: Pairs<'_>,
    (limits, cull): (&[f32], bool),
    [nodes, leaves]: [&mut List; 2],
    late: Option<(i32, &mut List)>,
) {
    let count = fresh.length;
    let (mut nodes, mut leaves) = (nodes.appender(count), leaves.appender(count));
    let horizon = late.as_ref().map_or(i32::MAX, |&(horizon, _)| horizon);
    let mut late = late.map(|(_, list)| list.appender(count));
    if !F::PERMUTES {
        for (child, key) in fresh.from(0) {
            let limit = (limits[usize::from(slot(key))].to_bits() | SLOT_BITS) as i32;
            let (is_alive, is_due) = (key as i32 <= limit, key as i32 <= horizon);
            nodes.one(child, key, is_alive & is_due & child.is_node());
            leaves.one(child, key, is_alive & is_due & !child.is_node());
            if let Some(late) = &mut late {
                late.one(child, key, is_alive & !is_due);
            }
        }
        return;
    }
    let horizon = F::splat_bits(horizon as u32);
    let eights = fresh.children.as_chunks::<8>().0.iter().zip(fresh.keys.as_chunks::<8>().0);
    for (first, (children, own)) in (0..count).step_by(8).zip(eights) {
        let (children, keys) =
            (F::load(bytemuck::cast_slice(children)), F::load(bytemuck::cast_slice(own)));
        let mut alive = (1 << (count - first).min(8)) - 1;
        if cull {
            let limits = F::load(&std::array::from_fn::<_, 8, _>(|lane| {
                limits[usize::from(slot(own[lane]))]
            }));
            alive &= !limits.or_bits(F::splat_bits(SLOT_BITS)).bits_lt(keys).bits();
        }
        let (is_late, zero) = (horizon.bits_lt(keys).bits(), F::splat(0.0));
        let is_node = children.and_bits(F::splat_bits(Child::KIND)).bits_eq(zero).bits();
        nodes.eight(children, keys, alive & !is_late & is_node);
        leaves.eight(children, keys, alive & !is_late & !is_node);
        if let Some(late) = &mut late {
            late.eight(children, keys, alive & is_late);
        }
    }
}
