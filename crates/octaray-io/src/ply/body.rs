//! The values after a PLY header, in either encoding.

use super::header::{Element, Header, Property};
use crate::cursor::Cursor;
use crate::error::{Fault, Parsed};
use crate::loader::Progress;
use crate::scalar::Scalar;
use crate::{ErrorKind, Place};

pub(super) trait Body {
    const IS_TEXT: bool;

    fn value(&mut self, scalar: Scalar) -> Parsed<f64>;

    /// Passes over a property that is not needed.
    fn skip(&mut self, property: &Property) -> Parsed<()>;

    fn end_record(&mut self);

    /// The bytes read and the bytes in all.
    fn extent(&self) -> (usize, usize);

    fn place(&self) -> Place;

    /// Where data starts that follows the last element.
    fn surplus(&mut self) -> Option<Place>;

    /// The fast path. If the body is little-endian binary, offers up to `most` records of `N` bytes
    /// to `take` until it declines one. Returns how many it took.
    fn take_records<const N: usize>(
        &mut self,
        _most: usize,
        _take: impl FnMut(&[u8; N]) -> bool,
    ) -> usize {
        0
    }

    #[inline]
    fn list_length(&mut self, scalar: Scalar) -> Parsed<usize> {
        let length = self.value(scalar)?;
        if length as usize as f64 != length {
            return Err(self.invalid(format!("{length} is not the length of a list")));
        }
        Ok(length as usize)
    }

    #[cold]
    fn invalid(&self, text: impl Into<String>) -> Fault {
        ErrorKind::Invalid(text.into()).at(self.place())
    }

    /// How many of an element's records the rest of the file has room for.
    fn capacity(&self, element: &Element) -> usize {
        let least =
            |p: &Property| if Self::IS_TEXT { 2 } else { p.list.unwrap_or(p.scalar).size() };
        let (done, total) = self.extent();
        element
            .count
            .min((total - done) / element.properties.iter().map(least).sum::<usize>().max(1))
    }

    #[inline]
    fn tick(&self, record: usize, progress: Progress) {
        let (done, total) = self.extent();
        progress.tick(record, done, total);
    }

    fn skip_element(&mut self, element: &Element) -> Parsed<()> {
        let Some((first, others)) = element.properties.split_first() else { return Ok(()) };
        for _ in 0..element.count {
            // Read in earnest, so that the loop stops where the file does.
            match first.list {
                None => drop(self.value(first.scalar)?),
                Some(length) => (0..self.list_length(length)?)
                    .try_for_each(|_| self.value(first.scalar).map(drop))?,
            }
            others.iter().try_for_each(|property| self.skip(property))?;
            self.end_record();
        }
        Ok(())
    }
}

#[cold]
fn truncated(place: Place) -> Fault {
    ErrorKind::Truncated("it holds less than its header declares".into()).at(place)
}

pub(super) struct Binary<'a> {
    bytes: &'a [u8],
    at: usize,
    big_endian: bool,
}

impl<'a> Binary<'a> {
    pub(super) fn new(bytes: &'a [u8], at: usize, big_endian: bool) -> Self {
        Binary { bytes, at, big_endian }
    }

    #[inline]
    fn advance(&mut self, length: usize) -> Parsed<()> {
        if length > self.bytes.len() - self.at {
            return Err(truncated(Place::Offset(self.bytes.len() as u64)));
        }
        self.at += length;
        Ok(())
    }
}

impl Body for Binary<'_> {
    const IS_TEXT: bool = false;

    #[inline]
    fn value(&mut self, scalar: Scalar) -> Parsed<f64> {
        let value = scalar.read(&self.bytes[self.at..], self.big_endian);
        self.advance(scalar.size())?;
        Ok(value.unwrap_or_default())
    }

    #[inline]
    fn skip(&mut self, property: &Property) -> Parsed<()> {
        let count = property.list.map_or(Ok(1), |length| self.list_length(length))?;
        self.advance(count.saturating_mul(property.scalar.size()))
    }

    fn end_record(&mut self) {}

    fn extent(&self) -> (usize, usize) {
        (self.at, self.bytes.len())
    }

    fn place(&self) -> Place {
        Place::Offset(self.at as u64)
    }

    fn surplus(&mut self) -> Option<Place> {
        self.bytes[self.at..]
            .iter()
            .any(|&byte| byte > b' ' || (1..9).contains(&byte))
            .then(|| self.place())
    }

    #[inline]
    fn take_records<const N: usize>(
        &mut self,
        most: usize,
        mut take: impl FnMut(&[u8; N]) -> bool,
    ) -> usize {
        if self.big_endian {
            return 0;
        }
        let records = self.bytes[self.at..].as_chunks().0.iter().take(most);
        let taken = records.take_while(|record| take(record)).count();
        self.at += taken * N;
        taken
    }
}

pub(super) struct Ascii<'a> {
    cursor: Cursor<'a>,
    length: usize,
    /// Whether there are as many lines as records. Then a line may have values to spare or lack
    /// unused ones. Otherwise line ends mean nothing.
    line_per_record: bool,
    in_record: bool,
}

impl<'a> Ascii<'a> {
    pub(super) fn new(text: &'a [u8], header: &Header) -> Self {
        let cursor = Cursor::starting_at(text, header.length);
        let elements = header.elements.iter().filter(|element| !element.properties.is_empty());
        let records = elements.fold(0usize, |sum, element| sum.saturating_add(element.count));
        let line_per_record = cursor.count_lines(usize::MAX) == records;
        Ascii { cursor, length: text.len(), line_per_record, in_record: false }
    }
}

impl Body for Ascii<'_> {
    const IS_TEXT: bool = true;

    #[inline]
    fn value(&mut self, scalar: Scalar) -> Parsed<f64> {
        if !(self.in_record && self.line_per_record || self.cursor.seek_word()) {
            return Err(truncated(self.place()));
        }
        self.in_record = true;
        if !scalar.is_real() && self.cursor.more() {
            let mut ahead = self.cursor;
            if let Some(value) = ahead.digits().filter(|_| ahead.at_word_end()) {
                self.cursor = ahead;
                return Ok(value as f64);
            }
        }
        self.cursor.real()
    }

    fn skip(&mut self, property: &Property) -> Parsed<()> {
        if self.in_record && self.line_per_record && !self.cursor.more() {
            return Ok(());
        }
        let count = property.list.map_or(Ok(1), |length| self.list_length(length))?;
        (0..count).try_for_each(|_| self.value(property.scalar).map(drop))
    }

    #[inline]
    fn end_record(&mut self) {
        self.in_record = false;
        if self.line_per_record {
            self.cursor.next_line();
        }
    }

    fn extent(&self) -> (usize, usize) {
        (self.cursor.offset(), self.length)
    }

    fn place(&self) -> Place {
        self.cursor.place()
    }

    fn surplus(&mut self) -> Option<Place> {
        self.cursor.seek_word().then(|| self.place())
    }
}
