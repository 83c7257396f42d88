//! Words and numbers of the text formats.
//!
//! A line ends in LF, CR or both. `#` starts a comment, and a backslash at the end of a line joins
//! it to the next. Lines are counted only when an error needs one.

use crate::error::{Fault, Parsed, quote};
use crate::{ErrorKind, Place};

#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a> {
    text: &'a [u8],
    at: usize,
}

/// Control bytes count as spaces: files get padded with NUL, and old ones end in Ctrl-Z.
fn is_blank(byte: u8) -> bool {
    byte <= b' ' && byte != b'\n' && byte != b'\r'
}

impl<'a> Cursor<'a> {
    pub(crate) fn new(text: &'a [u8]) -> Self {
        Cursor { text, at: 0 }
    }

    pub(crate) fn starting_at(text: &'a [u8], at: usize) -> Self {
        Cursor { text, at }
    }

    pub(crate) fn offset(&self) -> usize {
        self.at
    }

    #[inline]
    pub(crate) fn rest(&self) -> &'a [u8] {
        &self.text[self.at..]
    }

    #[inline]
    pub(crate) fn peek(&self) -> Option<u8> {
        self.text.get(self.at).copied()
    }

    #[inline]
    pub(crate) fn is_done(&self) -> bool {
        self.at >= self.text.len()
    }

    pub(crate) fn advance(&mut self, bytes: usize) {
        self.at += bytes;
    }

    #[inline]
    pub(crate) fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    /// Moves to the next word of this line, and tells whether there is one.
    #[inline]
    pub(crate) fn more(&mut self) -> bool {
        loop {
            match self.peek() {
                None | Some(b'\n' | b'\r' | b'#') => return false,
                Some(..=b' ') => self.at += 1,
                Some(b'\\') if self.join_lines() => {}
                Some(_) => return true,
            }
        }
    }

    #[cold]
    fn join_lines(&mut self) -> bool {
        let next = self.rest()[1..].iter().find(|&&byte| !is_blank(byte));
        let joins = matches!(next, None | Some(b'\n' | b'\r'));
        if joins {
            self.next_line();
        }
        joins
    }

    /// Moves to the next word on any line, and tells whether there is one.
    #[inline]
    pub(crate) fn seek_word(&mut self) -> bool {
        while !self.more() {
            if self.is_done() {
                return false;
            }
            self.next_line();
        }
        true
    }

    /// Moves past the end of this line.
    #[inline]
    pub(crate) fn next_line(&mut self) {
        if !self.eat(b'\n') {
            self.rest_of_line();
            self.eat(b'\r');
            self.eat(b'\n');
        }
    }

    /// Takes what is left of this line, comments included, without the spaces around it.
    #[inline]
    pub(crate) fn rest_of_line(&mut self) -> &'a [u8] {
        let rest = self.rest();
        let length = memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
        self.at += length;
        rest[..length].trim_ascii()
    }

    /// Takes what is left of this line as a name, in which `#` is a comment only after a space.
    pub(crate) fn name(&mut self) -> &'a [u8] {
        let line = self.rest_of_line();
        let comment =
            line.windows(3).position(|w| is_blank(w[0]) && w[1] == b'#' && is_blank(w[2]));
        line[..comment.unwrap_or(line.len())].trim_ascii_end()
    }

    /// Takes the next word of this line, which is empty if there is none.
    #[inline]
    pub(crate) fn word(&mut self) -> &'a [u8] {
        if !self.more() {
            return &[];
        }
        let rest = self.rest();
        let length = rest.iter().position(|&byte| byte <= b' ').unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    /// Takes the next word on any line, which is empty at the end of the text.
    pub(crate) fn next_word(&mut self) -> &'a [u8] {
        self.seek_word();
        self.word()
    }

    /// Counts the lines ahead that hold a word, up to `most`.
    pub(crate) fn count_lines(mut self, most: usize) -> usize {
        let mut lines = 0;
        while lines < most && self.seek_word() {
            lines += 1;
            self.next_line();
        }
        lines
    }

    #[inline]
    pub(crate) fn at_word_end(&self) -> bool {
        matches!(self.peek(), None | Some(..=b' ' | b'#' | b'\\'))
    }

    /// Takes the next word of this line as a real number.
    #[inline]
    pub(crate) fn real(&mut self) -> Parsed<f64> {
        self.more();
        let rest = self.rest();
        match fast_float2::parse_partial(rest) {
            Ok((value, length)) if rest.get(length).is_none_or(|&byte| byte <= b' ') => {
                self.at += length;
                Ok(value)
            }
            _ => self.unusual_real(),
        }
    }

    /// Numbers as the C runtime of Windows, Fortran and programs in other locales print them.
    #[cold]
    fn unusual_real(&mut self) -> Parsed<f64> {
        let word = { *self }.word();
        let text = String::from_utf8_lossy(&word[..word.len().min(100)]).to_ascii_lowercase();
        if text.contains("1.#inf") {
            self.at += word.len();
            return Ok(if text.starts_with('-') { f64::NEG_INFINITY } else { f64::INFINITY });
        }
        if ["1.#ind", "1.#qnan", "1.#snan", "nan("].iter().any(|mark| text.contains(mark)) {
            self.at += word.len();
            return Ok(f64::NAN);
        }
        let number = text.split(['#', '\\']).next().unwrap_or_default();
        match number.trim_end_matches(',').replace(',', ".").replace('d', "e").parse() {
            Ok(value) if word.len() <= 100 => {
                self.at += number.len();
                Ok(value)
            }
            _ if word.len() == self.rest().len() && text.ends_with(['e', '+', '-', '.']) => {
                Err(ErrorKind::Truncated("it ends inside a number".into()).at(self.place()))
            }
            _ => Err(self.expected("a number")),
        }
    }

    /// Takes `N` real numbers from this line.
    #[inline]
    pub(crate) fn reals<const N: usize>(&mut self) -> Parsed<[f64; N]> {
        let mut values = [0.0; N];
        for value in &mut values {
            *value = self.real()?;
        }
        Ok(values)
    }

    /// Takes the numbers left on this line, and returns as many as fit in `values`.
    #[inline]
    pub(crate) fn remaining_reals<'v>(&mut self, values: &'v mut [f64]) -> Parsed<&'v [f64]> {
        let mut count = 0;
        while self.more() {
            let value = self.real()?;
            if let Some(slot) = values.get_mut(count) {
                *slot = value;
                count += 1;
            }
        }
        Ok(&values[..count])
    }

    /// Takes the sign and digits right here, whatever follows them.
    #[inline]
    pub(crate) fn digits(&mut self) -> Option<i64> {
        let rest = self.rest();
        let sign = usize::from(matches!(rest.first(), Some(b'-' | b'+')));
        let (mut value, mut end) = (0i64, sign);
        while let Some(digit @ b'0'..=b'9') = rest.get(end) {
            value = value.wrapping_mul(10).wrapping_add(i64::from(digit - b'0'));
            end += 1;
        }
        // 18 digits always fit.
        if !(1..=18).contains(&(end - sign)) {
            return None;
        }
        self.at += end;
        Some(if rest[0] == b'-' { -value } else { value })
    }

    /// Takes the next word of this line as a whole number, which may be written as `3.0`.
    #[inline]
    pub(crate) fn integer(&mut self) -> Parsed<i64> {
        self.more();
        let start = *self;
        if let Some(value) = self.digits().filter(|_| self.at_word_end()) {
            return Ok(value);
        }
        *self = start;
        match self.real() {
            Ok(value) if value.fract() == 0.0 => Ok(value as i64),
            _ => Err(start.expected("a whole number")),
        }
    }

    /// Takes the next word of this line as a count.
    pub(crate) fn count(&mut self) -> Parsed<usize> {
        let start = *self;
        let count = self.integer().ok().and_then(|count| usize::try_from(count).ok());
        count.ok_or_else(|| start.expected("a count"))
    }

    /// The line that the cursor is on.
    pub(crate) fn place(&self) -> Place {
        // The end of the text belongs to its last line.
        let at = self.at.min(self.text.len().saturating_sub(1));
        Place::Line(Cursor { at, ..*self }.line_ends() + 1)
    }

    /// How many lines end before the cursor.
    pub(crate) fn line_ends(&self) -> u64 {
        let ends = memchr::memchr2_iter(b'\n', b'\r', &self.text[..self.at]);
        ends.filter(|&at| !self.text[at..].starts_with(b"\r\n")).count() as u64
    }

    #[cold]
    pub(crate) fn invalid(&self, text: impl Into<String>) -> Fault {
        ErrorKind::Invalid(text.into()).at(self.place())
    }

    /// The error for finding the next word of this line in place of `what`.
    #[cold]
    pub(crate) fn expected(mut self, what: &str) -> Fault {
        match self.word() {
            [] if self.is_done() => {
                ErrorKind::Truncated(format!("it ends where {what} should follow")).at(self.place())
            }
            [] => self.invalid(format!("expected {what}, but the line ends")),
            word => self.invalid(format!("expected {what}, found {}", quote(word))),
        }
    }
}
