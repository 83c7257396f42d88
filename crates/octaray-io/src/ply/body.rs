//! The values after a PLY header, in either encoding.

use super::binary::Binary;
use super::header::{Element, Property};
use crate::error::{Fault, Parsed};
use crate::loader::Progress;
use crate::scalar::Scalar;
use crate::{ErrorKind, Place};

pub(super) trait Body<'a> {
    const IS_TEXT: bool;

    fn value(&mut self, scalar: Scalar) -> Parsed<f64>;

    /// Passes over a property that is not needed.
    fn skip(&mut self, property: &Property) -> Parsed<()>;

    fn end_record(&mut self);

    /// The bytes read and the bytes in all.
    fn extent(&self) -> (usize, usize);

    fn place(&self) -> Place;

    /// Where data starts that follows the last element.
    fn surplus(&mut self) -> Parsed<Option<Place>>;

    /// The body, if it is binary, for the fast paths.
    fn binary(&mut self) -> Option<&mut Binary<'a>> {
        None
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
pub(super) fn truncated(place: Place) -> Fault {
    ErrorKind::Truncated("it holds less than its header declares".into()).at(place)
}
