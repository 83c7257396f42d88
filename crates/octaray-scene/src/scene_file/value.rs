//! Typed access to TOML values that remember where they stand.

use std::ops::Range;
use std::path::{Path, PathBuf};

use glam::DVec3;
use octaray::Choices;
use toml::Spanned;
use toml::de::DeValue;

use super::error::{Checked, Fault, one_of};

pub(super) struct Source<'a> {
    pub text: &'a str,
    /// What relative paths start from.
    pub folder: &'a Path,
}

#[derive(Clone, Copy)]
pub(super) struct Value<'a> {
    source: &'a Source<'a>,
    /// The key of this value, or of the list that it is in.
    pub key: &'a str,
    inner: &'a Spanned<DeValue<'a>>,
}

impl<'a> Value<'a> {
    pub fn root(source: &'a Source<'a>, inner: &'a Spanned<DeValue<'a>>) -> Self {
        Value { source, key: "", inner }
    }

    pub fn span(self) -> Range<usize> {
        self.inner.span()
    }

    pub fn fault(self, message: impl Into<String>) -> Fault {
        Fault::new(self.span(), message)
    }

    pub fn expected(self, wanted: &str) -> Fault {
        self.found(format!("expected {wanted} for `{}`", self.key.escape_debug()))
    }

    /// A fault that ends by saying what this value is.
    pub fn found(self, message: String) -> Fault {
        let found = match self.inner.get_ref() {
            DeValue::Array(items) => format!("a list of {}", items.len()),
            DeValue::Table(_) => "a table".into(),
            DeValue::String(_) => "text".into(),
            _ => self.source.text[self.span()].chars().take(40).collect(),
        };
        self.fault(format!("{message}, found {found}"))
    }

    /// Points at one character of a string, counted from 0, unless escapes have moved it.
    pub fn fault_in_text(self, character: usize, message: String) -> Fault {
        let Ok(text) = self.text() else { return self.fault(message) };
        let Some(start) = self.source.text[self.span()].find(text) else {
            return self.fault(message);
        };
        let offset = |index| text.char_indices().nth(index).map_or(text.len(), |(at, _)| at);
        let start = self.span().start + start.max(1);
        Fault::new(start + offset(character)..start + offset(character + 1), message)
    }

    pub fn is_list(self) -> bool {
        self.inner.get_ref().is_array()
    }

    pub fn is_table(self) -> bool {
        self.inner.get_ref().is_table()
    }

    pub fn flag(self) -> Checked<bool> {
        self.inner.get_ref().as_bool().ok_or_else(|| self.expected("`true` or `false`"))
    }

    pub fn text(self) -> Checked<&'a str> {
        self.inner.get_ref().as_str().ok_or_else(|| self.expected("text in quotes"))
    }

    /// A number within the range of `f32`.
    pub fn number(self) -> Checked<f64> {
        let number = match self.inner.get_ref() {
            DeValue::Float(float) => float.as_str().parse().ok(),
            _ => self.integer().map(|integer| integer as f64),
        };
        number.filter(|&n| (n as f32).is_finite()).ok_or_else(|| self.expected("a finite number"))
    }

    pub fn single(self) -> Checked<f32> {
        Ok(self.number()? as f32)
    }

    fn integer(self) -> Option<i128> {
        let integer = self.inner.get_ref().as_integer()?;
        i128::from_str_radix(integer.as_str(), integer.radix()).ok()
    }

    /// A whole number, which may be written as `1e6`.
    pub fn whole(self) -> Checked<u64> {
        let real = || Some(self.number().ok().filter(|n| n.fract() == 0.0)? as i128);
        let whole = self.integer().or_else(real).and_then(|n| u64::try_from(n).ok());
        whole.ok_or_else(|| self.expected("a whole number that is not negative"))
    }

    /// The same. One too large for `u32` is past every limit as it is.
    pub fn count(self) -> Checked<u32> {
        Ok(self.whole()?.try_into().unwrap_or(u32::MAX))
    }

    /// The value under a key, if this is a table that has it.
    pub fn get(self, key: &str) -> Option<Self> {
        let (key, inner) = self.inner.get_ref().as_table()?.get_key_value(key)?;
        Some(Value { key: key.get_ref(), inner, ..self })
    }

    /// An item, if this is a list that has it.
    pub fn item(self, index: usize) -> Option<Self> {
        Some(Value { inner: self.inner.get_ref().as_array()?.get(index)?, ..self })
    }

    pub fn list<T>(self, read: impl FnMut(Self) -> Checked<T>) -> Checked<Vec<T>> {
        let items = self.inner.get_ref().as_array().ok_or_else(|| self.expected("a list"))?;
        items.iter().map(|inner| Value { inner, ..self }).map(read).collect()
    }

    /// A list, or a single item that stands for a list of one.
    pub fn one_or_more<T>(self, mut read: impl FnMut(Self) -> Checked<T>) -> Checked<Vec<T>> {
        if self.is_list() { self.list(read) } else { Ok(vec![read(self)?]) }
    }

    /// A list of exactly `N` items, which `wanted` describes.
    pub fn array<T, const N: usize>(
        self,
        wanted: &str,
        read: impl FnMut(Self) -> Checked<T>,
    ) -> Checked<[T; N]> {
        if self.inner.get_ref().as_array().is_none_or(|items| items.len() != N) {
            return Err(self.expected(wanted));
        }
        self.list(read)?.try_into().map_err(|_| self.expected(wanted))
    }

    /// A list of exactly `N` items, or a single item that stands for all of them.
    pub fn each<T: Copy, const N: usize>(
        self,
        wanted: &str,
        read: impl Fn(Self) -> Checked<T>,
    ) -> Checked<[T; N]> {
        match self.inner.get_ref() {
            DeValue::Integer(_) | DeValue::Float(_) => Ok([read(self)?; N]),
            _ => self.array(wanted, read),
        }
    }

    pub fn vector(self) -> Checked<DVec3> {
        self.array("three numbers, as in [0, 1, 0],", Self::number).map(DVec3::from_array)
    }

    /// The index of the one of `names` that this is, in any letter case.
    pub fn name(self, names: &[&'static str]) -> Checked<usize> {
        let name = self.text().map_err(|_| self.expected(&one_of(names)))?.trim();
        let index = names.iter().position(|choice| choice.eq_ignore_ascii_case(name));
        index.ok_or_else(|| Fault::unknown(self.span(), self.key, name, names))
    }

    /// The one of `all` that this names.
    pub fn choice<T: Copy>(self, all: Choices<T>, name: fn(T) -> &'static str) -> Checked<T> {
        Ok(all[self.name(&all.map(name))?])
    }

    /// The path of a file that exists. Backslashes separate folders on every system.
    pub fn file(self) -> Checked<PathBuf> {
        let name = self.text()?;
        let path = self.source.folder.join(name.replace('\\', "/"));
        let problem = match path.metadata() {
            Ok(metadata) if metadata.is_dir() => "it is a folder".into(),
            Ok(_) => return Ok(path),
            Err(cause) => cause.to_string(),
        };
        let help = if name.contains(char::is_control) {
            "a backslash in double quotes starts an escape: write the path with `/`"
        } else {
            "a path starts from the folder of the scene file"
        };
        Err(self.fault(format!("cannot read {}: {problem}", path.display())).help(help))
    }

    /// The keys of a table with their places, in no order.
    pub fn keys(self) -> impl Iterator<Item = (&'a str, Range<usize>)> {
        let keys = self.inner.get_ref().as_table().into_iter().flat_map(|table| table.keys());
        keys.map(|key| (key.get_ref().as_ref(), key.span()))
    }

    /// The entries of a table whose keys the user chooses, in the order written.
    pub fn entries(self) -> Checked<Vec<(&'a str, Self)>> {
        if !self.is_table() {
            let help = format!("start each with a line such as `[{}.name]`", self.key);
            return Err(self.expected("a table").help(help));
        }
        let mut keys: Vec<_> = self.keys().collect();
        keys.sort_by_key(|(_, span)| span.start);
        Ok(keys.into_iter().filter_map(|(key, _)| Some((key, self.get(key)?))).collect())
    }
}
