//! The zip archive, as the Open Packaging Conventions (ECMA-376, part 2) use it.

use std::collections::HashMap;
use std::io::{self, BufReader, Read, Seek, SeekFrom};

use percent_encoding::percent_decode_str;
use zip::ZipArchive;
use zip::result::ZipError;

use super::xml::{self, Tag};
use crate::ErrorKind;
use crate::error::{Fault, Parsed, invalid, quote};
use crate::limits::{EXPANSION, FILE_BYTES, FREE_BYTES, ZIP_PASSES};
use crate::source::Source;

pub(super) struct Package<'a> {
    /// The name of the model that has the build.
    pub(super) root: Option<String>,
    pub(super) is_encrypted: bool,
    /// The bytes of all its models, unpacked.
    pub(super) model_bytes: u64,
    archive: ZipArchive<BufReader<Stream<'a>>>,
    entries: HashMap<String, usize>,
    /// The bytes that may still be unpacked.
    allowance: u64,
}

/// One spelling for all that name the same part.
pub(super) fn part_name(name: &str) -> String {
    let name = percent_decode_str(name).decode_utf8_lossy().replace('\\', "/");
    name.trim_start_matches("./").trim_start_matches('/').to_lowercase()
}

impl<'a> Package<'a> {
    pub(super) fn open(source: &'a Source<'a>) -> Parsed<Self> {
        let length = source.len() as u64;
        let stream = Stream { source, at: 0, allowance: FREE_BYTES + ZIP_PASSES * length };
        // Headers are read through the buffer, and data past it.
        let stream = BufReader::with_capacity(512, stream);
        let archive = ZipArchive::new(stream).map_err(|error| match error {
            ZipError::Io(error) => unreadable(&error),
            _ => ErrorKind::Truncated("its zip directory is missing or damaged".into()).into(),
        })?;
        let names = archive.file_names_raw().map(|name| part_name(&String::from_utf8_lossy(name)));
        let entries: HashMap<_, _> = names.zip(0..).collect();
        let models = entries.iter().filter(|(name, _)| name.ends_with(".model"));
        let sizes =
            models.filter_map(|(_, &index)| Some(archive.by_index_data(index).ok()?.size()));
        let mut package = Package {
            root: None,
            is_encrypted: false,
            model_bytes: sizes.fold(0, u64::saturating_add),
            archive,
            entries,
            allowance: FILE_BYTES.min(FREE_BYTES + EXPANSION * length),
        };
        package.find_root()?;
        Ok(package)
    }

    fn find_root(&mut self) -> Parsed<()> {
        let mut targets = Vec::new();
        let mut is_encrypted = false;
        let read = self.read_xml("_rels/.rels", &mut |tag| {
            match tag.text("Type")?.rsplit('/').next() {
                Some("3dmodel") => targets.push(part_name(&tag.text("Target")?)),
                Some("keystore") => is_encrypted = true,
                _ => {}
            }
            Ok(())
        });
        // Scripts get the relationships wrong, and slicers take the usual name regardless.
        targets.push("3d/3dmodel.model".into());
        self.root = targets.into_iter().find(|name| self.has(name));
        self.is_encrypted = is_encrypted;
        if self.root.is_none() && self.has("_rels/.rels") { read } else { Ok(()) }
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &String> {
        self.entries.keys()
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.entries.contains_key(name)
    }

    pub(super) fn read(&mut self, name: &str) -> Parsed<Vec<u8>> {
        let mut bytes = Vec::new();
        self.unpack(name, &mut |part| {
            part.read_to_end(&mut bytes).map(drop).map_err(|error| unreadable(&error))
        })?;
        Ok(bytes)
    }

    /// Visits the elements of a part as it is unpacked.
    pub(super) fn read_xml(
        &mut self,
        name: &str,
        visit: &mut dyn FnMut(&Tag) -> Parsed<()>,
    ) -> Parsed<()> {
        self.unpack(name, &mut |part| xml::read(part, visit))
    }

    fn unpack(
        &mut self,
        name: &str,
        read: &mut dyn FnMut(&mut dyn Read) -> Parsed<()>,
    ) -> Parsed<()> {
        let mut unpack = || {
            let index = self.entries.get(name);
            let index = index.ok_or_else(|| invalid("the archive lacks it; export it again"))?;
            let entry = self.archive.by_index(*index).map_err(|error| match error {
                ZipError::Io(error) => unreadable(&error),
                ZipError::InvalidArchive(_) => unreadable(&error.into()),
                _ => ErrorKind::Unsupported(format!(
                    "{error}; zip it again with Deflate and without a password"
                ))
                .into(),
            })?;
            // All entries draw on one allowance, so they gain nothing by sharing their data.
            let size = entry.size();
            self.allowance = self.allowance.checked_sub(size).ok_or_else(|| {
                ErrorKind::TooLarge(format!(
                    "the archive expands past the limit of {EXPANSION} times its size or {} GiB; \
                     if you trust the file, zip it again without compression",
                    FILE_BYTES >> 30
                ))
            })?;
            // The checksum is compared only on reading past the end.
            read(&mut entry.take(size + 1))
        };
        unpack().map_err(|fault| fault.within(format!("part {}", quote(name))))
    }
}

pub(super) fn unreadable(error: &io::Error) -> Fault {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => {
            ErrorKind::Truncated("its zip data ends early".into()).into()
        }
        io::ErrorKind::QuotaExceeded => ErrorKind::TooLarge(error.to_string()).into(),
        _ => invalid(format!("the zip data cannot be read: {error}; copy or export it again")),
    }
}

/// A source as the zip reader wants it.
struct Stream<'a> {
    source: &'a Source<'a>,
    at: u64,
    /// The bytes that may still be read. Entries or directories that overlap would take quadratic time.
    allowance: u64,
}

impl Read for Stream<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let start = self.at.min(self.source.len() as u64) as usize;
        let bytes = self.source.read(start..start + buffer.len());
        let bytes = bytes.map_err(|fault| io::Error::other(fault.to_string()))?;
        self.allowance = self.allowance.checked_sub(bytes.len() as u64).ok_or_else(|| {
            let text = format!(
                "the archive's entries overlap, past the limit of reading it {ZIP_PASSES} times"
            );
            io::Error::new(io::ErrorKind::QuotaExceeded, text)
        })?;
        buffer[..bytes.len()].copy_from_slice(&bytes);
        self.at += bytes.len() as u64;
        Ok(bytes.len())
    }
}

impl Seek for Stream<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let at = match to {
            SeekFrom::Start(at) => Some(at),
            SeekFrom::End(by) => (self.source.len() as u64).checked_add_signed(by),
            SeekFrom::Current(by) => self.at.checked_add_signed(by),
        };
        self.at = at.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.at)
    }
}
