//! The body of a binary PLY file.

use std::borrow::Cow;

use super::body::{Body, truncated};
use super::header::Property;
use crate::Place;
use crate::error::Parsed;
use crate::loader::Progress;
use crate::scalar::Scalar;
use crate::source::{PIECE, Source};

pub(super) struct Binary<'a> {
    source: &'a Source<'a>,
    /// The bytes from `start` on, of which `at` have been taken.
    piece: Cow<'a, [u8]>,
    start: usize,
    at: usize,
    pub(super) big_endian: bool,
}

impl<'a> Binary<'a> {
    pub(super) fn new(source: &'a Source<'a>, start: usize, big_endian: bool) -> Self {
        Binary { source, piece: Cow::default(), start, at: 0, big_endian }
    }

    /// The next bytes: at least so many, unless the file ends first.
    #[inline]
    fn ahead(&mut self, least: usize) -> Parsed<&[u8]> {
        if self.at + least > self.piece.len() {
            self.refill()?;
        }
        Ok(&self.piece[self.at..])
    }

    #[cold]
    fn refill(&mut self) -> Parsed<()> {
        (self.start, self.at) = (self.start + self.at, 0);
        self.piece = self.source.read(self.start..self.start + PIECE)?;
        Ok(())
    }

    #[inline]
    pub(super) fn advance(&mut self, length: usize) -> Parsed<()> {
        let (done, total) = self.extent();
        if length > total - done {
            return Err(truncated(Place::Offset(total as u64)));
        }
        self.at += length;
        Ok(())
    }

    /// Offers up to `most` records of `N` bytes to `take` until it declines one. Returns how many it
    /// took, which may be fewer still.
    #[inline]
    pub(super) fn take_records<const N: usize>(
        &mut self,
        most: usize,
        mut take: impl FnMut(&[u8; N]) -> bool,
    ) -> Parsed<usize> {
        let records = self.ahead(N)?.as_chunks().0.iter().take(most);
        let taken = records.take_while(|record| take(record)).count();
        self.at += taken * N;
        Ok(taken)
    }

    /// How many records of a size make a [run](Self::each_run).
    pub(super) fn run_of(size: usize) -> usize {
        (PIECE / size).max(1)
    }

    /// Does some work for each item in parallel, with a body at the start of its run of the records
    /// ahead, which all have one size. This body stays where it is.
    pub(super) fn each_run<T: Send, R: Send>(
        &self,
        (size, items): (usize, impl IntoIterator<Item = T>),
        progress: Progress,
        work: impl Fn(&mut Binary<'a>, T) -> Parsed<R> + Sync,
    ) -> Parsed<Vec<R>> {
        let ((done, total), items) = (self.extent(), Vec::from_iter(items));
        let start = |run: usize| total.min(done + run * Self::run_of(size) * size);
        let [from, to] = [0, items.len()].map(|run| start(run) as f32 / total as f32);
        progress.part(from..to).each(items, |run, item| {
            work(&mut Binary::new(self.source, start(run), self.big_endian), item)
        })
    }
}

impl<'a> Body<'a> for Binary<'a> {
    const IS_TEXT: bool = false;

    #[inline]
    fn value(&mut self, scalar: Scalar) -> Parsed<f64> {
        let big_endian = self.big_endian;
        let value = scalar.read(self.ahead(scalar.size())?, big_endian);
        self.at += scalar.size();
        value.ok_or_else(|| truncated(Place::Offset(self.source.len() as u64)))
    }

    #[inline]
    fn skip(&mut self, property: &Property) -> Parsed<()> {
        let count = property.list.map_or(Ok(1), |length| self.list_length(length))?;
        self.advance(count.saturating_mul(property.scalar.size()))
    }

    fn end_record(&mut self) {}

    #[inline]
    fn extent(&self) -> (usize, usize) {
        (self.start + self.at, self.source.len())
    }

    fn place(&self) -> Place {
        Place::Offset(self.extent().0 as u64)
    }

    fn surplus(&mut self) -> Parsed<Option<Place>> {
        let place = self.place();
        while let bytes @ [_, ..] = self.ahead(1)? {
            if bytes.iter().any(|&byte| byte > b' ' || (1..9).contains(&byte)) {
                return Ok(Some(place));
            }
            self.at = self.piece.len();
        }
        Ok(None)
    }

    fn binary(&mut self) -> Option<&mut Binary<'a>> {
        Some(self)
    }
}
