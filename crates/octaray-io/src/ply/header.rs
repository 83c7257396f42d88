//! The header of a PLY file.

use crate::cursor::Cursor;
use crate::error::Parsed;
use crate::scalar::Scalar;
use crate::source::Source;
use crate::{ErrorKind, limits};

pub(super) struct Header {
    pub(super) encoding: Encoding,
    pub(super) elements: Vec<Element>,
    /// The names in `comment TextureFile` lines.
    pub(super) textures: Vec<String>,
    /// Where the body starts.
    pub(super) length: usize,
}

#[derive(Clone, Copy)]
pub(super) enum Encoding {
    Ascii,
    Binary { big_endian: bool },
}

pub(super) struct Element {
    /// In lower case.
    pub(super) name: Vec<u8>,
    pub(super) count: usize,
    pub(super) properties: Vec<Property>,
}

pub(super) struct Property {
    /// In lower case.
    pub(super) name: Vec<u8>,
    pub(super) scalar: Scalar,
    /// The type of the length, if this is a list.
    pub(super) list: Option<Scalar>,
}

impl Property {
    /// Which channel of a colour this is.
    pub(super) fn channel(&self) -> Option<usize> {
        match &self.name[..] {
            _ if self.list.is_some() => None,
            b"red" | b"r" | b"diffuse_red" => Some(0),
            b"green" | b"g" | b"diffuse_green" => Some(1),
            b"blue" | b"b" | b"diffuse_blue" => Some(2),
            b"alpha" | b"diffuse_alpha" => Some(3),
            _ => None,
        }
    }
}

impl Element {
    pub(super) fn has_color(&self) -> bool {
        (0..3).all(|channel| self.properties.iter().any(|p| p.channel() == Some(channel)))
    }

    /// The value of full red, where the type tells.
    pub(super) fn color_scale(&self) -> Option<f32> {
        match self.properties.iter().find(|property| property.channel() == Some(0))?.scalar {
            Scalar::F32 | Scalar::F64 => None,
            Scalar::U16 => Some(65535.0),
            _ => Some(255.0),
        }
    }
}

impl Header {
    pub(super) fn read(source: &Source) -> Parsed<Header> {
        let mut reach = 1 << 16;
        loop {
            // A fault, or the header's end, may be no more than the end of what has been read.
            match Header::parse(&source.read(0..reach)?) {
                Ok(header) if header.length < reach => return Ok(header),
                outcome if reach >= source.len().min(limits::HEADER_BYTES) => return outcome,
                _ => reach *= 16,
            }
        }
    }

    fn parse(bytes: &[u8]) -> Parsed<Header> {
        let mut cursor = Cursor::new(bytes);
        cursor.seek_word();
        let start = cursor;
        if !cursor.word().eq_ignore_ascii_case(b"ply") {
            return Err(start.expected("`ply`, with which a PLY file begins"));
        }
        cursor.rest_of_line();
        let bare_returns = cursor.peek() == Some(b'\r') && !cursor.rest().starts_with(b"\r\n");

        let (mut encoding, mut elements, mut textures) = (None, Vec::<Element>::new(), Vec::new());
        loop {
            cursor.next_line();
            if !cursor.seek_word() {
                return Err(ErrorKind::Truncated("its header has no `end_header`".into())
                    .at(cursor.place()));
            }
            match &cursor.word().to_ascii_lowercase()[..] {
                b"format" => encoding = Some(parse_encoding(&mut cursor)?),
                b"element" => {
                    let name = cursor.word().to_ascii_lowercase();
                    if name == b"vertex" && elements.iter().any(|element| element.name == name) {
                        return Err(cursor.invalid("the header declares `vertex` twice"));
                    }
                    elements.push(Element { name, count: cursor.count()?, properties: Vec::new() });
                }
                b"property" => match elements.last_mut() {
                    Some(element) => element.properties.push(parse_property(&mut cursor)?),
                    None => return Err(cursor.invalid("a property comes before any element")),
                },
                b"comment" if cursor.word().eq_ignore_ascii_case(b"texturefile") => {
                    textures.push(String::from_utf8_lossy(cursor.rest_of_line()).into_owned());
                }
                b"end_header" => break,
                // Some exporters leave `comment` off their remarks.
                _ => {}
            }
        }
        let encoding = encoding.ok_or_else(|| cursor.invalid("the header has no `format` line"))?;

        // Binary data may begin with a byte that looks like part of the line's end.
        while cursor.eat(b' ') || cursor.eat(b'\t') {}
        if !(cursor.eat(b'\r') && bare_returns) {
            cursor.eat(b'\n');
        }
        Ok(Header { encoding, elements, textures, length: cursor.offset() })
    }

    pub(super) fn vertices(&self) -> usize {
        self.elements
            .iter()
            .find(|element| element.name == b"vertex")
            .map_or(0, |element| element.count)
    }
}

fn parse_encoding(cursor: &mut Cursor) -> Parsed<Encoding> {
    let start = *cursor;
    match &cursor.word().to_ascii_lowercase()[..] {
        b"ascii" => Ok(Encoding::Ascii),
        b"binary_little_endian" => Ok(Encoding::Binary { big_endian: false }),
        b"binary_big_endian" => Ok(Encoding::Binary { big_endian: true }),
        _ => Err(start.expected("`ascii`, `binary_little_endian` or `binary_big_endian`")),
    }
}

fn parse_property(cursor: &mut Cursor) -> Parsed<Property> {
    let mut list = None;
    if { *cursor }.word().eq_ignore_ascii_case(b"list") {
        cursor.word();
        list = Some(parse_scalar(cursor)?);
    }
    let scalar = parse_scalar(cursor)?;
    Ok(Property { name: cursor.word().to_ascii_lowercase(), scalar, list })
}

fn parse_scalar(cursor: &mut Cursor) -> Parsed<Scalar> {
    let start = *cursor;
    Ok(match &cursor.word().to_ascii_lowercase()[..] {
        b"char" | b"int8" => Scalar::I8,
        b"uchar" | b"uint8" => Scalar::U8,
        b"short" | b"int16" => Scalar::I16,
        b"ushort" | b"uint16" => Scalar::U16,
        b"int" | b"int32" => Scalar::I32,
        b"uint" | b"uint32" => Scalar::U32,
        b"int64" => Scalar::I64,
        b"uint64" => Scalar::U64,
        b"float" | b"float32" => Scalar::F32,
        b"double" | b"float64" => Scalar::F64,
        _ => return Err(start.expected("a type such as `float`, `int` or `uchar`")),
    })
}
