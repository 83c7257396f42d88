//! Command lines as text.

use std::ffi::OsString;

use clap::ArgMatches;
use clap::parser::ValueSource;

/// Quotes words so that a POSIX shell reads each back as it is.
pub(crate) fn words(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let quote = |word: &str| {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "%+,-./:=_".contains(c);
        if !word.is_empty() && word.chars().all(is_plain) {
            word.to_owned()
        } else {
            format!("'{}'", word.replace('\'', r"'\''"))
        }
    };
    words.into_iter().map(|word| quote(word.as_ref())).collect::<Vec<_>>().join(" ")
}

/// Those of the flags in `A` that the user typed: each long name, with each of its values if it takes any.
pub(crate) fn typed_flags<A: clap::Args>(matches: &ArgMatches) -> Vec<(String, Option<OsString>)> {
    let mut flags = Vec::new();
    for flag in A::augment_args(clap::Command::new("")).get_arguments() {
        let id = flag.get_id().as_str();
        let (Some(name), Some(ValueSource::CommandLine)) =
            (flag.get_long(), matches.value_source(id))
        else {
            continue;
        };
        let value = |value| flag.get_action().takes_values().then(|| OsString::from(value));
        flags
            .extend(matches.get_raw(id).into_iter().flatten().map(|own| (name.into(), value(own))));
    }
    flags
}

/// A flag and its value as one word.
pub(crate) fn flag(name: &str, value: Option<OsString>) -> OsString {
    let mut word = OsString::from(format!("--{name}"));
    word.extend(value.into_iter().flat_map(|value| ["=".into(), value]));
    word
}
