//! Typed access to TOML values that remember where they stand.

use std::ops::{Range, RangeInclusive};
use std::path::{Path, PathBuf};

use glam::DVec3;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::error::{Checked, Fault, nearest, one_of};

pub(super) struct Source<'a> {
    pub text: &'a str,
    /// What relative paths start from.
    pub folder: &'a Path,
}

#[derive(Clone, Copy)]
pub(super) struct Value<'a> {
    source: &'a Source<'a>,
    /// The key of this value, or of the list that it is in.
    key: &'a str,
    inner: &'a Spanned<DeValue<'a>>,
}

/// A value of the `type` key, and the other keys that go with it.
pub(super) type Kind = (&'static str, &'static [&'static str]);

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
        let found = match self.inner.get_ref() {
            DeValue::Array(items) => format!("a list of {}", items.len()),
            DeValue::Table(_) => "a table".into(),
            DeValue::String(_) => "text".into(),
            _ => self.source.text[self.span()].chars().take(40).collect(),
        };
        self.fault(format!("expected {wanted} for `{}`, found {found}", self.key.escape_debug()))
    }

    /// Points at one character of a string, counted from 1, unless escapes have moved it.
    pub fn fault_in_text(self, column: usize, message: String) -> Fault {
        let Ok(text) = self.text() else { return self.fault(message) };
        let Some(start) = self.source.text[self.span()].find(text) else {
            return self.fault(message);
        };
        let offset = |index| text.char_indices().nth(index).map_or(text.len(), |(at, _)| at);
        let start = self.span().start + start.max(1);
        Fault::new(start + offset(column - 1)..start + offset(column), message)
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

    /// A number that `f32` can hold and that `accept` accepts.
    pub fn number_where(self, wanted: &str, accept: impl Fn(f64) -> bool) -> Checked<f64> {
        let number = match self.inner.get_ref() {
            DeValue::Float(float) => float.as_str().parse().ok(),
            _ => self.integer().map(|integer| integer as f64),
        };
        number.filter(|&n| (n as f32).is_finite() && accept(n)).ok_or_else(|| self.expected(wanted))
    }

    fn integer(self) -> Option<i128> {
        let integer = self.inner.get_ref().as_integer()?;
        i128::from_str_radix(integer.as_str(), integer.radix()).ok()
    }

    pub fn number(self) -> Checked<f64> {
        self.number_where("a finite number", |_| true)
    }

    pub fn positive(self) -> Checked<f64> {
        self.number_where("a number above 0", |n| n as f32 > 0.0)
    }

    pub fn not_negative(self) -> Checked<f64> {
        self.number_where("a number of at least 0", |n| n >= 0.0)
    }

    pub fn between(self, low: f64, high: f64) -> Checked<f64> {
        self.number_where(&format!("a number from {low} to {high}"), |n| low <= n && n <= high)
    }

    /// A whole number, which may be written as `1e6`.
    pub fn whole(self, range: RangeInclusive<u64>) -> Checked<u64> {
        let real = || Some(self.number_where("", |n| n.fract() == 0.0).ok()? as i128);
        let whole = self.integer().or_else(real).and_then(|n| u64::try_from(n).ok());
        whole.filter(|n| range.contains(n)).ok_or_else(|| {
            self.expected(&format!("a whole number from {} to {}", range.start(), range.end()))
        })
    }

    pub fn count(self, least: u32, most: u32) -> Checked<u32> {
        Ok(self.whole(least.into()..=most.into())? as u32)
    }

    pub fn seed(self) -> Checked<u64> {
        self.whole(0..=u64::MAX)
    }

    pub fn list<T>(self, read: impl FnMut(Self) -> Checked<T>) -> Checked<Vec<T>> {
        let items = self.inner.get_ref().as_array().ok_or_else(|| self.expected("a list"))?;
        items.iter().map(|inner| Value { inner, ..self }).map(read).collect()
    }

    /// A list, or a single item that stands for a list of one.
    pub fn one_or_more<T>(self, mut read: impl FnMut(Self) -> Checked<T>) -> Checked<Vec<T>> {
        if self.is_list() { self.list(read) } else { Ok(vec![read(self)?]) }
    }

    /// The tables under headers in double brackets.
    pub fn tables<T>(self, read: impl FnMut(Self) -> Checked<T>) -> Checked<Vec<T>> {
        if !self.is_list() {
            let help = format!("start each with the line `[[{}]]`", self.key);
            return Err(self.expected("a list of tables").help(help));
        }
        self.list(read)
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

    pub fn direction(self) -> Checked<DVec3> {
        let vector = self.vector()?;
        if vector.as_vec3() == glam::Vec3::ZERO {
            return Err(self.fault(format!("`{}` is a direction, so it cannot be zero", self.key)));
        }
        Ok(vector)
    }

    /// The one of `all` whose entry in `names` this is, in any letter case.
    pub fn choice<T: Copy>(self, all: &[T], names: &[&str]) -> Checked<T> {
        let name = self.text().map_err(|_| self.expected(&one_of(names)))?.trim();
        let index = names.iter().position(|choice| choice.eq_ignore_ascii_case(name));
        index.map(|i| all[i]).ok_or_else(|| Fault::unknown(self.span(), self.key, name, names))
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

    fn any_table(self) -> Checked<Table<'a>> {
        let entries = self.inner.get_ref().as_table().ok_or_else(|| self.expected("a table"))?;
        Ok(Table { value: self, entries })
    }

    /// The entries of a table whose keys the user chooses, in the order written.
    pub fn entries(self) -> Checked<Vec<(&'a str, Self)>> {
        let entries = self.any_table().map_err(|fault| {
            fault.help(format!("start each with a line such as `[{}.name]`", self.key))
        })?;
        let mut entries: Vec<_> = entries.entries.iter().collect();
        entries.sort_by_key(|(key, _)| key.span().start);
        let entry = |key: &'a str, inner| (key, Value { key, inner, ..self });
        Ok(entries.into_iter().map(|(key, inner)| entry(key.get_ref(), inner)).collect())
    }

    /// A table with no keys but these.
    pub fn table(self, keys: &[&str]) -> Checked<Table<'a>> {
        let table = self.any_table()?;
        let unknown = table.entries.keys().filter(|key| !keys.contains(&key.get_ref().as_ref()));
        match unknown.min_by_key(|key| key.span().start) {
            Some(key) => Err(Fault::unknown(key.span(), "key", key.get_ref(), keys)),
            None => Ok(table),
        }
    }

    /// A table whose `type` decides which keys it may have besides the `common` ones.
    pub fn typed(self, kinds: &[Kind], common: &[&str]) -> Checked<(&'static str, Table<'a>)> {
        let names: Vec<_> = kinds.iter().map(|kind| kind.0).collect();
        let table = self.any_table()?;
        let Some(name) = table.get("type") else {
            let typo = table.entries.keys().find(|key| nearest(key.get_ref(), &["type"]).is_some());
            return Err(match typo {
                Some(key) => Fault::unknown(key.span(), "key", key.get_ref(), &["type"]),
                None => table.missing("type").help(format!("expected {}", one_of(&names))),
            });
        };
        let (name, keys) = name.choice(kinds, &names)?;
        Ok((name, self.table(&[&["type"], keys, common].concat())?))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Table<'a> {
    pub value: Value<'a>,
    entries: &'a DeTable<'a>,
}

impl<'a> Table<'a> {
    pub fn get(self, key: &'a str) -> Option<Value<'a>> {
        self.entries.get(key).map(|inner| Value { key, inner, ..self.value })
    }

    fn missing(self, key: &str) -> Fault {
        self.value.fault(format!("this table needs the key `{key}`"))
    }

    /// A fault at `key`, or at the table if it has no such key.
    pub fn fault(self, key: &'a str, message: impl Into<String>) -> Fault {
        self.get(key).unwrap_or(self.value).fault(message)
    }

    pub fn required<T>(
        self,
        key: &'a str,
        read: impl FnOnce(Value<'a>) -> Checked<T>,
    ) -> Checked<T> {
        read(self.get(key).ok_or_else(|| self.missing(key))?)
    }

    pub fn optional<T>(
        self,
        key: &'a str,
        read: impl FnOnce(Value<'a>) -> Checked<T>,
    ) -> Checked<Option<T>> {
        self.get(key).map(read).transpose()
    }

    /// Overwrites a default if the key is there.
    pub fn update<T>(
        self,
        key: &'a str,
        target: &mut T,
        read: impl FnOnce(Value<'a>) -> Checked<T>,
    ) -> Checked<()> {
        if let Some(value) = self.get(key) {
            *target = read(value)?;
        }
        Ok(())
    }
}
