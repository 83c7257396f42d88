//! What is wrong with a scene file, and where.

use std::ops::Range;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::Error;

pub(super) type Checked<T> = Result<T, Fault>;

/// An error that does not know its file yet.
pub(super) struct Fault {
    /// Bytes of the text.
    span: Range<usize>,
    message: String,
    help: Option<String>,
}

impl Fault {
    /// The error for a fault in this text, which `path` names.
    pub fn in_file(self, text: &str, path: &Path) -> Error {
        let start = text.floor_char_boundary(self.span.start);
        // Only the first line of a long value is shown.
        let line_end = text[start..].find(['\r', '\n']).map_or(text.len(), |end| start + end);
        let end = text.floor_char_boundary(self.span.end).clamp(start, line_end);
        let snippet = Snippet::source(text)
            .path(path.to_string_lossy())
            .annotation(AnnotationKind::Primary.span(start..end));
        let title = Level::ERROR.no_name().primary_title(self.message);
        let mut group = Group::with_title(title).element(snippet);
        if let Some(help) = self.help {
            group = group.element(Level::HELP.message(help));
        }
        let line = text[..start].matches('\n').count() + 1;
        Error::SceneFile { report: Renderer::plain().render(&[group]), line }
    }

    pub fn new(span: Range<usize>, message: impl Into<String>) -> Fault {
        Fault { span, message: message.into(), help: None }
    }

    pub fn help(self, help: impl Into<String>) -> Fault {
        Fault { help: Some(help.into()), ..self }
    }

    pub fn of_syntax(error: &toml::de::Error, text: &str) -> Fault {
        let span = error.span().unwrap_or(0..0);
        let (before, after) = text.split_at(text.floor_char_boundary(span.start));
        let help = match after.chars().next() {
            _ if before.ends_with('\\') || error.message().contains("unicode") => {
                Some("write a path with `/`, or put it in single quotes".into())
            }
            // Typographic quotes and spaces are hard to tell from plain ones.
            Some(c) if !c.is_ascii() => {
                Some(format!("U+{:04X} may only stand inside plain quotes", u32::from(c)))
            }
            _ => None,
        };
        Fault { span, message: format!("this is not valid TOML: {}", error.message()), help }
    }

    /// `name` is not among the `choices`, which are what the file may have as a `kind`.
    pub fn unknown(span: Range<usize>, kind: &str, name: &str, choices: &[&str]) -> Fault {
        let name: String = name.chars().take(64).flat_map(char::escape_debug).collect();
        let mut message = format!("unknown {kind} `{name}`");
        if let Some(nearest) = nearest(&name, choices) {
            message += &format!("; did you mean `{}`?", nearest.escape_debug());
        }
        let fault = Fault::new(span, message);
        if choices.is_empty() { fault } else { fault.help(format!("expected {}", one_of(choices))) }
    }
}

/// The choice most like `name`, if any is like it at all.
fn nearest<'a>(name: &str, choices: &[&'a str]) -> Option<&'a str> {
    let scored = choices.iter().map(|&choice| (likeness(name, choice), choice));
    let (score, choice) = scored.max_by(|a, b| a.0.total_cmp(&b.0))?;
    (score > 0.7).then_some(choice)
}

/// From 0 to 1, in any letter case.
pub(super) fn likeness(a: &str, b: &str) -> f64 {
    strsim::jaro(&a.to_lowercase(), &b.to_lowercase())
}

/// Lists choices as in "`a`, `b` or `c`".
pub(super) fn one_of(choices: &[&str]) -> String {
    const SHOWN: usize = 24;
    let mut quoted: Vec<_> =
        choices.iter().take(SHOWN).map(|choice| format!("`{}`", choice.escape_debug())).collect();
    if choices.len() > SHOWN {
        quoted.push(format!("one of {} more", choices.len() - SHOWN));
    }
    match quoted.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} or {last}", others.join(", ")),
        _ => quoted.concat(),
    }
}
