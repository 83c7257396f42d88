//! Tables that note which keys are asked for, so that any other can be refused.

use std::cell::RefCell;

use super::error::{Checked, Fault, likeness, one_of};
use super::value::Value;

/// A key that is more like a missing one than this is taken for its misspelling.
const MISSPELT: f64 = 0.8;

pub(super) struct Table<'a> {
    value: Value<'a>,
    asked: RefCell<Vec<&'static str>>,
}

impl<'a> Value<'a> {
    /// Reads a table, which may have no keys but those that `read` asks for.
    pub fn table<T>(self, read: impl FnOnce(&Table<'a>) -> Checked<T>) -> Checked<T> {
        if !self.is_table() {
            return Err(self.expected("a table"));
        }
        let table = Table { value: self, asked: RefCell::default() };
        let result = read(&table)?;
        let asked = table.asked.into_inner();
        match self.keys().filter(|(key, _)| !asked.contains(key)).min_by_key(|(_, span)| span.start)
        {
            Some((key, span)) => Err(Fault::unknown(span, "key", key, &asked)),
            None => Ok(result),
        }
    }

    /// Reads the tables under headers in double brackets.
    pub fn tables<T>(self, mut read: impl FnMut(&Table<'a>) -> Checked<T>) -> Checked<Vec<T>> {
        if !self.is_list() {
            let help = format!("start each with the line `[[{}]]`", self.key);
            return Err(self.expected("a list of tables").help(help));
        }
        self.list(|item| item.table(&mut read))
    }
}

impl<'a> Table<'a> {
    pub fn get(&self, key: &'static str) -> Option<Value<'a>> {
        self.asked.borrow_mut().push(key);
        self.value.get(key)
    }

    /// A fault at `key`, or at the table if it has no such key.
    pub fn fault(&self, key: &str, message: impl Into<String>) -> Fault {
        self.value.get(key).unwrap_or(self.value).fault(message)
    }

    fn missing(&self, key: &str) -> Fault {
        let asked = self.asked.borrow();
        let mut others = self.value.keys().filter(|(other, _)| !asked.contains(other));
        match others.find(|(other, _)| likeness(other, key) > MISSPELT) {
            Some((other, span)) => Fault::unknown(span, "key", other, &[key]),
            None => self.value.fault(format!("this table needs the key `{key}`")),
        }
    }

    /// Its `type`, which is one of these.
    pub fn kind(&self, kinds: &[&'static str]) -> Checked<&'static str> {
        let missing = || self.missing("type").help(format!("a type is {}", one_of(kinds)));
        Ok(kinds[self.get("type").ok_or_else(missing)?.name(kinds)?])
    }

    pub fn required<T>(
        &self,
        key: &'static str,
        read: impl FnOnce(Value<'a>) -> Checked<T>,
    ) -> Checked<T> {
        read(self.get(key).ok_or_else(|| self.missing(key))?)
    }

    pub fn optional<T>(
        &self,
        key: &'static str,
        read: impl FnOnce(Value<'a>) -> Checked<T>,
    ) -> Checked<Option<T>> {
        self.get(key).map(read).transpose()
    }

    pub fn or<T>(
        &self,
        key: &'static str,
        default: T,
        read: impl FnOnce(Value<'a>) -> Checked<T>,
    ) -> Checked<T> {
        Ok(self.optional(key, read)?.unwrap_or(default))
    }
}
