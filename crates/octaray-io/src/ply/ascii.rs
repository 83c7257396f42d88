//! The body of a PLY file in text.

use std::borrow::Cow;
use std::ops::Range;

use super::body::{Body, truncated};
use super::header::{Header, Property};
use crate::Place;
use crate::cursor::Cursor;
use crate::error::Parsed;
use crate::loader::Progress;
use crate::scalar::Scalar;
use crate::source::Source;

pub(super) struct Ascii<'a> {
    source: &'a Source<'a>,
    /// The text from `start` on, of which `at` bytes have been taken, and the pieces after it.
    piece: Cow<'a, [u8]>,
    start: usize,
    at: usize,
    later: std::vec::IntoIter<Range<usize>>,
    /// Whether there are as many lines as records. Then a line may have values to spare or lack
    /// unused ones. Otherwise line ends mean nothing.
    line_per_record: bool,
    in_record: bool,
}

impl<'a> Ascii<'a> {
    pub(super) fn new(source: &'a Source<'a>, header: &Header, progress: Progress) -> Parsed<Self> {
        let elements = header.elements.iter().filter(|element| !element.properties.is_empty());
        let records = elements.fold(0usize, |sum, element| sum.saturating_add(element.count));
        let pieces = source.pieces(header.length)?;
        let lines = progress.part(0.0..0.0).each(&pieces, |_, piece| {
            Ok(Cursor::new(&source.read(piece.clone())?).count_lines(usize::MAX))
        })?;
        Ok(Ascii {
            source,
            // The header's last byte, so that a missing body is at its last line.
            piece: source.read(header.length - 1..header.length)?,
            start: header.length - 1,
            at: 1,
            later: pieces.into_iter(),
            line_per_record: lines.into_iter().sum::<usize>() == records,
            in_record: false,
        })
    }

    /// Moves a cursor within the piece.
    #[inline]
    fn with<R>(&mut self, step: impl FnOnce(&mut Cursor) -> R) -> R {
        let mut cursor = Cursor::starting_at(&self.piece, self.at);
        let result = step(&mut cursor);
        self.at = cursor.offset();
        result
    }

    /// Moves to the next word of any piece, and tells whether there is one.
    #[inline]
    fn seek_word(&mut self) -> Parsed<bool> {
        while !self.with(|cursor| cursor.seek_word()) {
            let Some(next) = self.later.next() else { return Ok(false) };
            (self.start, self.at, self.piece) = (next.start, 0, self.source.read(next)?);
        }
        Ok(true)
    }
}

impl<'a> Body<'a> for Ascii<'a> {
    const IS_TEXT: bool = true;

    #[inline]
    fn value(&mut self, scalar: Scalar) -> Parsed<f64> {
        if !(self.in_record && self.line_per_record || self.seek_word()?) {
            return Err(truncated(self.place()));
        }
        self.in_record = true;
        let value = self.with(|cursor| {
            if !scalar.is_real() && cursor.more() {
                let mut ahead = *cursor;
                if let Some(value) = ahead.digits().filter(|_| ahead.at_word_end()) {
                    *cursor = ahead;
                    return Ok(value as f64);
                }
            }
            cursor.real()
        });
        value.map_err(|fault| self.source.locate(self.start, fault))
    }

    fn skip(&mut self, property: &Property) -> Parsed<()> {
        if self.in_record && self.line_per_record && !self.with(|cursor| cursor.more()) {
            return Ok(());
        }
        let count = property.list.map_or(Ok(1), |length| self.list_length(length))?;
        (0..count).try_for_each(|_| self.value(property.scalar).map(drop))
    }

    #[inline]
    fn end_record(&mut self) {
        self.in_record = false;
        if self.line_per_record {
            self.with(|cursor| cursor.next_line());
        }
    }

    fn extent(&self) -> (usize, usize) {
        (self.start + self.at, self.source.len())
    }

    fn place(&self) -> Place {
        self.source.place(self.start, Cursor::starting_at(&self.piece, self.at).place())
    }

    fn surplus(&mut self) -> Parsed<Option<Place>> {
        Ok(self.seek_word()?.then(|| self.place()))
    }
}
