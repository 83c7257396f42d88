//! The start tags of an XML stream, within limits. No entity of a DTD is ever expanded.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Read};

use encoding_rs::{Decoder, UTF_8};
use quick_xml::errors::{Error, IllFormedError, SyntaxError};
use quick_xml::events::attributes::Attribute;
use quick_xml::events::{BytesStart, Event};
use quick_xml::name::{Namespace, NamespaceResolver, QName, ResolveResult};
use quick_xml::{Reader, escape};

use super::package::unreadable;
use crate::cursor::Cursor;
use crate::error::{Fault, Parsed, invalid, quote};
use crate::limits::{XML_DEPTH, XML_TOKEN_BYTES};
use crate::{ErrorKind, Place};

/// The namespaces that are told apart.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Space {
    Core,
    Materials,
    Production,
    Displacement,
    Other,
}

impl Space {
    fn of(resolved: ResolveResult) -> Space {
        let uri = match resolved {
            ResolveResult::Bound(uri) => uri.0,
            ResolveResult::Unbound => return Space::Core,
            ResolveResult::Unknown(_) => return Space::Other,
        };
        let rest = uri.strip_prefix("http://schemas.microsoft.com/3dmanufacturing/");
        match rest.or_else(|| uri.strip_prefix("http://schemas.3mf.io/3dmanufacturing/")) {
            Some("core/2015/02" | "2013/01") => Space::Core,
            Some("material/2015/02") => Space::Materials,
            Some("production/2015/06") => Space::Production,
            Some(rest) if rest.starts_with("displacement/") => Space::Displacement,
            _ => Space::Other,
        }
    }
}

pub(super) struct Tag<'a> {
    pub(super) space: Space,
    pub(super) name: &'a str,
    /// How many elements hold it.
    pub(super) depth: usize,
    /// Where it starts in its part.
    pub(super) offset: u64,
    start: &'a BytesStart<'a>,
    resolver: &'a NamespaceResolver,
}

impl<'a> Tag<'a> {
    /// Names with their prefixes, and values as written.
    #[inline]
    pub(super) fn attributes(&self) -> impl Iterator<Item = Parsed<(&'a str, Cow<'a, str>)>> {
        let mut attributes = self.start.attributes();
        attributes.with_checks(false);
        attributes.map(|attribute| match attribute {
            Ok(Attribute { key, value }) => Ok((key.0, value)),
            Err(error) => Err(malformed(error.into())),
        })
    }

    /// The value of an attribute without a prefix, which is empty if it is absent.
    pub(super) fn text(&self, name: &str) -> Parsed<String> {
        self.find(|key| key == name)
    }

    /// The same for an attribute in a namespace.
    pub(super) fn text_in(&self, space: Space, name: &str) -> Parsed<String> {
        self.find(|key| {
            let (resolved, local) = self.resolver.resolve_attribute(QName(key));
            local.into_inner() == name && Space::of(resolved) == space
        })
    }

    fn find(&self, is_wanted: impl Fn(&str) -> bool) -> Parsed<String> {
        for attribute in self.attributes() {
            let (key, value) = attribute?;
            if is_wanted(key) {
                return Ok(escape::unescape(&value).unwrap_or(Cow::Borrowed(&value)).into_owned());
            }
        }
        Ok(String::new())
    }

    /// An attribute that has to be a whole number.
    pub(super) fn whole(&self, name: &str) -> Parsed<u32> {
        whole(name, &self.text(name)?)
    }

    /// The namespace that a prefix stands for here.
    pub(super) fn space_of(&self, prefix: &str) -> Space {
        Space::of(self.resolver.resolve_element(QName(&format!("{prefix}:_"))).0)
    }
}

#[inline]
pub(super) fn whole(name: &str, value: &str) -> Parsed<u32> {
    value.trim_ascii().parse().map_err(|_| expected("a whole number", name, value))
}

#[inline]
pub(super) fn real(name: &str, value: &str) -> Parsed<f64> {
    let mut cursor = Cursor::new(value.as_bytes());
    let number = cursor.real().ok().filter(|_| !cursor.more());
    number.ok_or_else(|| expected("a number", name, value))
}

#[cold]
pub(super) fn expected(what: &str, name: &str, value: &str) -> Fault {
    let found = if value.is_empty() { "nothing".into() } else { quote(value) };
    invalid(format!("expected {what} for `{name}`, found {found}"))
}

pub(super) fn read(part: &mut dyn Read, visit: &mut dyn FnMut(&Tag) -> Parsed<()>) -> Parsed<()> {
    let text = Utf8 { bytes: BufReader::new(part), decoder: Some(UTF_8.new_decoder()) };
    let mut reader = Reader::from_reader(BufReader::with_capacity(1 << 15, text).take(0));
    let (mut buffer, mut depth, mut resolver) = (Vec::new(), 0, NamespaceResolver::default());
    loop {
        let offset = reader.buffer_position();
        let placed = |fault: Fault| fault.at(Place::Offset(offset));
        let too_large = |text| Err(placed(ErrorKind::TooLarge(text).into()));
        buffer.clear();
        reader.get_mut().set_limit(XML_TOKEN_BYTES);
        let event = reader.read_event_into(&mut buffer);
        if reader.get_ref().limit() == 0 {
            let most = XML_TOKEN_BYTES >> 20;
            return too_large(format!("a tag or text is longer than the limit of {most} MiB"));
        }
        match &event.map_err(|error| placed(malformed(error)))? {
            Event::Start(_) if depth == XML_DEPTH => {
                return too_large(format!("elements nest deeper than the limit of {XML_DEPTH}"));
            }
            event @ (Event::Start(start) | Event::Empty(start)) => {
                declare(&mut resolver, start, depth).map_err(|error| placed(malformed(error)))?;
                let resolver = &resolver;
                let (space, name) = resolver.resolve_element(start.name());
                let (space, name) = (Space::of(space), name.into_inner());
                visit(&Tag { space, name, depth, offset, start, resolver }).map_err(placed)?;
                depth += usize::from(matches!(event, Event::Start(_)));
            }
            Event::End(_) => depth = depth.saturating_sub(1),
            Event::Eof if depth == 0 => return Ok(()),
            Event::Eof => return Err(placed(ends_early())),
            _ => {}
        }
    }
}

/// `NamespaceResolver::push` would do, but takes quadratic time over attributes that repeat.
fn declare(
    resolver: &mut NamespaceResolver,
    start: &BytesStart,
    depth: usize,
) -> Result<(), Error> {
    resolver.set_level(depth as u16);
    if start.attributes_raw().contains("xmlns") {
        resolver.set_level(depth as u16 + 1);
        for attribute in start.attributes().with_checks(false) {
            let Attribute { key, value } = attribute?;
            if let Some(prefix) = key.as_namespace_binding() {
                resolver.add(prefix, Namespace(&value))?;
            }
        }
    }
    Ok(())
}

fn ends_early() -> Fault {
    ErrorKind::Truncated("its XML ends early".into()).into()
}

#[cold]
fn malformed(error: Error) -> Fault {
    match error {
        Error::Io(error) => unreadable(&error),
        Error::Syntax(SyntaxError::UnclosedTag)
        | Error::IllFormed(IllFormedError::MissingEndTag(_)) => ends_early(),
        _ => invalid(format!("the XML is damaged: {}; export it again", quote(error.to_string()))),
    }
}

/// Valid UTF-8, from UTF-16 after a byte-order mark or from UTF-8 with names in other encodings.
struct Utf8<R> {
    bytes: R,
    /// Absent after the end.
    decoder: Option<Decoder>,
}

impl<R: BufRead> Read for Utf8<R> {
    fn read(&mut self, text: &mut [u8]) -> io::Result<usize> {
        while let Some(decoder) = &mut self.decoder {
            let bytes = self.bytes.fill_buf()?;
            let is_last = bytes.is_empty();
            let (_, used, written, _) = decoder.decode_to_utf8(bytes, text, is_last);
            self.bytes.consume(used);
            self.decoder.take_if(|_| is_last);
            if written > 0 {
                return Ok(written);
            }
        }
        Ok(0)
    }
}
