//! Command lines as text.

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
