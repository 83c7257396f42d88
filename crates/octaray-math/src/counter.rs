//! Statistics that cost nothing when they are off.

/// Hears of the work that a traversal does. Each method does nothing unless overridden.
pub trait Counter {
    /// Whether any method does anything.
    const ENABLED: bool = true;

    /// A node was visited, by one ray or by several together.
    #[inline(always)]
    fn node(&mut self) {}

    /// `used` pairs of a ray and a box were tested, in `issued` lanes.
    #[inline(always)]
    fn boxes(&mut self, _used: u32, _issued: u32) {}

    /// `used` pairs of a ray and a primitive were tested, in `issued` lanes.
    #[inline(always)]
    fn primitives(&mut self, _used: u32, _issued: u32) {}

    /// The ray with this index in the current batch needed exact arithmetic.
    #[inline(always)]
    fn exact(&mut self, _ray: usize) {}

    /// The current batch has ended.
    #[inline(always)]
    fn end_batch(&mut self) {}
}

/// Counts nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct NoCounter;

impl Counter for NoCounter {
    const ENABLED: bool = false;
}
