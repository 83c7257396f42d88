//! The header of a `.npy` file: a Python dictionary of three keys.
//!
//! The `npyz` crate reads it with a parser generator and big integers, which take over 20 CPU
//! seconds to compile.

use crate::error::{Parsed, invalid};
use crate::{ErrorKind, Place};

const MAGIC: &[u8] = b"\x93NUMPY";
/// As in NumPy.
const MOST_AXES: usize = 64;

pub(super) struct Header {
    /// The element type, such as `<f4`. It is empty for a structured type.
    pub(super) descr: String,
    pub(super) fortran_order: bool,
    pub(super) shape: Vec<u64>,
}

impl Header {
    /// Returns the header and the data after it.
    pub(super) fn parse(bytes: &[u8]) -> Parsed<(Header, &[u8])> {
        let Some(rest) = bytes.strip_prefix(MAGIC) else {
            return Err(invalid(match bytes {
                [b'P', b'K', ..] => "this is a .npz archive; save the rays alone with `numpy.save`",
                _ => "this is not a .npy file; save the rays with `numpy.save`",
            }));
        };
        let parts = match *rest {
            [1, _, a, b, ref rest @ ..] => rest.split_at_checked(u16::from_le_bytes([a, b]).into()),
            [2 | 3, _, a, b, c, d, ref rest @ ..] => {
                rest.split_at_checked(u32::from_le_bytes([a, b, c, d]) as usize)
            }
            [version @ (0 | 4..), ..] => {
                return Err(
                    ErrorKind::Unsupported(format!(".npy version {version} is unknown")).into()
                );
            }
            _ => None,
        };
        let truncated = || {
            ErrorKind::Truncated("it ends in its header".into())
                .at(Place::Offset(bytes.len() as u64))
        };
        let (text, data) = parts.ok_or_else(truncated)?;
        let header =
            Header::from_dictionary(String::from_utf8_lossy(text).trim_end_matches(['\0', '\n']));
        Ok((header.ok_or_else(|| invalid("the .npy header is damaged"))?, data))
    }

    fn from_dictionary(text: &str) -> Option<Header> {
        let (mut descr, mut fortran_order, mut shape) = (None, None, None);
        for entry in items(enclosed(text, '{', '}')?) {
            let (key, value) = entry.split_once(':')?;
            match string(key)? {
                "descr" => descr = Some(string(value).unwrap_or_default().to_owned()),
                "fortran_order" => {
                    fortran_order = ["False", "True"].iter().position(|&word| word == value.trim());
                }
                "shape" => {
                    // Python 2 wrote long integers with an L.
                    let axis = |axis: &str| axis.trim_end_matches('L').parse().ok();
                    shape = items(enclosed(value, '(', ')')?).map(axis).collect::<Option<Vec<_>>>();
                }
                _ => {}
            }
        }
        let shape = shape.filter(|shape| shape.len() <= MOST_AXES)?;
        Some(Header { descr: descr?, fortran_order: fortran_order? == 1, shape })
    }

    /// The header in version 1.0, padded so that the data starts at a multiple of 64 bytes.
    pub(super) fn to_bytes(&self) -> Vec<u8> {
        let order = if self.fortran_order { "True" } else { "False" };
        let text = format!(
            "{{'descr': '{}', 'fortran_order': {order}, 'shape': {}, }}",
            self.descr,
            tuple(&self.shape)
        );
        let prefix = MAGIC.len() + 4;
        let length = (prefix + text.len() + 1).next_multiple_of(64) - prefix;
        let text = format!("{text:0$}\n", length - 1);
        [MAGIC, &[1, 0], &(length as u16).to_le_bytes(), text.as_bytes()].concat()
    }
}

fn enclosed(text: &str, open: char, close: char) -> Option<&str> {
    text.trim().strip_prefix(open)?.strip_suffix(close)
}

fn string(text: &str) -> Option<&str> {
    enclosed(text, '\'', '\'').or_else(|| enclosed(text, '"', '"'))
}

/// Splits the inside of a Python literal at the commas that are in no string or bracket.
fn items(text: &str) -> impl Iterator<Item = &str> {
    let (mut depth, mut quote, mut is_escaped) = (0_i64, None, false);
    let items = text.split(move |letter| {
        match (quote, letter) {
            _ if is_escaped => is_escaped = false,
            (Some(_), '\\') => is_escaped = true,
            (Some(open), _) if letter == open => quote = None,
            (None, '\'' | '"') => quote = Some(letter),
            (None, '(' | '[' | '{') => depth += 1,
            (None, ')' | ']' | '}') => depth -= 1,
            (None, ',') => return depth == 0,
            _ => {}
        }
        false
    });
    items.map(str::trim).filter(|item| !item.is_empty())
}

/// A shape as Python prints it.
pub(super) fn tuple(shape: &[u64]) -> String {
    let axes: Vec<String> = shape.iter().map(u64::to_string).collect();
    format!("({}{})", axes.join(", "), if shape.len() == 1 { "," } else { "" })
}

/// The number of elements, unless it overflows.
pub(super) fn count(shape: &[u64]) -> Option<u64> {
    shape.iter().try_fold(1u64, |count, &axis| count.checked_mul(axis))
}
