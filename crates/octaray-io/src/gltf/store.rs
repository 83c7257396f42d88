//! Buffers and buffer views, and the limit on what may be made from them.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell};
use std::collections::HashMap;
use std::path::PathBuf;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use percent_encoding::percent_decode_str;

use super::meshopt;
use super::schema::{Document, Whole};
use crate::error::{Parsed, invalid};
use crate::limits::{EXPANSION, FREE_GLTF_BYTES};
use crate::loader::Loader;
use crate::{ErrorKind, input};

/// What a URI leads to.
pub(super) enum Resource {
    Data(Vec<u8>),
    File(PathBuf),
}

impl Resource {
    pub(super) fn locate(uri: &str, loader: &mut Loader) -> Result<Resource, String> {
        if uri.get(..5).is_some_and(|scheme| scheme.eq_ignore_ascii_case("data:")) {
            let (kind, data) = uri.split_once(',').ok_or("is a data URI without a comma")?;
            let mut data: Vec<u8> = percent_decode_str(data).collect();
            if kind.ends_with("base64") {
                data.retain(|byte| !byte.is_ascii_whitespace() && *byte != b'=');
                data = STANDARD_NO_PAD
                    .decode(data)
                    .map_err(|error| format!("has damaged base64: {error}"))?;
            }
            return Ok(Resource::Data(data));
        }
        // Not every writer encodes a percent sign in a name.
        let decoded = loader.find(loader.path, &percent_decode_str(uri).decode_utf8_lossy());
        decoded.or_else(|why| loader.find(loader.path, uri).map_err(|_| why)).map(Resource::File)
    }
}

pub(super) struct Store<'a> {
    pub(super) document: &'a Document,
    /// The bytes of the file and of its buffers.
    pub(super) size: u64,
    contents: Vec<Cow<'a, [u8]>>,
    /// An index into `contents`, or why there is none. That is an error only if the buffer is used.
    buffers: Vec<Result<usize, String>>,
    unpacked_views: Vec<OnceCell<Vec<u8>>>,
    spent: Cell<u64>,
}

impl<'a> Store<'a> {
    pub(super) fn open(
        document: &'a Document,
        binary: Option<&'a [u8]>,
        size: usize,
        loader: &mut Loader,
    ) -> Store<'a> {
        let mut contents: Vec<Cow<[u8]>> = binary.into_iter().map(Cow::Borrowed).collect();
        let (mut size, mut files) = (size as u64, HashMap::new());
        let mut load = |index: usize, uri: Option<&str>| {
            let Some(uri) = uri else {
                return binary
                    .filter(|_| index == 0)
                    .map(|_| 0)
                    .ok_or("has no URI, and is not the binary chunk of a GLB".into());
            };
            let bytes = match Resource::locate(uri, loader)? {
                Resource::Data(bytes) => bytes,
                Resource::File(path) => {
                    let identity = path.canonicalize().unwrap_or_else(|_| path.clone());
                    if let Some(&known) = files.get(&identity) {
                        return Ok(known);
                    }
                    let bytes = input::read(&path).map_err(|error| error.to_string())?;
                    size += bytes.len() as u64;
                    files.insert(identity, contents.len());
                    loader.note_read(path);
                    bytes
                }
            };
            contents.push(bytes.into());
            Ok(contents.len() - 1)
        };
        let buffers = document
            .buffers
            .iter()
            .enumerate()
            .map(|(index, buffer)| load(index, buffer.uri.as_deref()))
            .collect();
        let unpacked_views = vec![OnceCell::new(); document.buffer_views.len()];
        Store { document, size, contents, buffers, unpacked_views, spent: Cell::new(0) }
    }

    /// The bytes that may still be made.
    pub(super) fn allowance(&self) -> u64 {
        FREE_GLTF_BYTES + EXPANSION * self.size - self.spent.get()
    }

    /// Accounts for `count` items of `size` bytes, before they are made. Compression and sharing
    /// both let a small file describe a huge one.
    pub(super) fn spend(&self, count: usize, size: usize) -> Parsed<()> {
        let bytes = (count as u64).saturating_mul(size as u64);
        if bytes > self.allowance() {
            let free = FREE_GLTF_BYTES >> 20;
            let text = format!(
                "the data expands past the limit of {free} MiB plus {EXPANSION} times the size of the files"
            );
            return Err(ErrorKind::TooLarge(text).into());
        }
        self.spent.set(self.spent.get() + bytes);
        Ok(())
    }

    fn slice(&self, buffer: Whole, offset: Whole, length: Whole) -> Parsed<&[u8]> {
        let index = buffer.0;
        let content = buffer
            .of(&self.buffers, "buffer")?
            .as_ref()
            .map_err(|why| invalid(format!("buffer {index} {why}")))?;
        let (bytes, declared) =
            (&self.contents[*content], self.document.buffers[index].byte_length.0);
        // Some writers declare padding that they do not write.
        if bytes.len() + 3 < declared {
            return Err(ErrorKind::Truncated(format!(
                "buffer {index} ends at byte {} of {declared}",
                bytes.len()
            ))
            .into());
        }
        let slice = bytes.get(offset.0..).and_then(|rest| rest.get(..length.0));
        slice.ok_or_else(|| {
            invalid(format!(
                "{} bytes at offset {} reach past the end of buffer {index}",
                length.0, offset.0
            ))
        })
    }

    /// The bytes of a buffer view, decompressed.
    pub(super) fn view(&self, index: Whole) -> Parsed<&[u8]> {
        let view = index.of(&self.document.buffer_views, "buffer view")?;
        let Some(packed) = &view.extensions.meshopt else {
            return self.slice(view.buffer, view.byte_offset, view.byte_length);
        };
        let cell = &self.unpacked_views[index.0];
        if let Some(bytes) = cell.get() {
            return Ok(bytes);
        }
        let source = self.slice(packed.buffer, packed.byte_offset, packed.byte_length)?;
        self.spend(packed.count.0, packed.byte_stride.0)?;
        let bytes = meshopt::decode(packed, source)?;
        Ok(cell.get_or_init(|| bytes))
    }
}
