//! The files that folders stand for, and the names of their pictures.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use octaray_io::Format;

use crate::output::has_extension;

const NAME: &str = "{name}";
const EXTENSION: &str = "{ext}";

/// The inputs, with the models and scene files of each folder in its place.
pub(super) fn expand(inputs: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for input in inputs {
        if !input.is_dir() {
            files.push(input.clone());
            continue;
        }
        let paths =
            fs::read_dir(input).and_then(|all| all.map(|entry| Ok(entry?.path())).collect());
        let mut own: Vec<PathBuf> =
            paths.with_context(|| format!("{}: cannot list it", input.display()))?;
        own.retain(|path| is_input(path));
        ensure!(
            !own.is_empty(),
            "{}: this folder has no OBJ, PLY, STL, OFF, 3MF, glTF or scene file; folders within it \
             are not searched",
            input.display()
        );
        own.sort();
        files.append(&mut own);
    }
    Ok(files)
}

/// A link that leads nowhere counts, so that it is reported.
fn is_input(path: &Path) -> bool {
    let is_hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    (Format::of_name(path).is_some() || has_extension(path, "toml"))
        && !is_hidden
        && (path.is_file() || !path.exists())
}

pub(super) fn has_name(template: &Path) -> bool {
    template.to_string_lossy().contains(NAME)
}

/// The output for an input. The name of `a.ply.gz` is `a`, and that of the built-in scene `octaray`.
pub(crate) fn fill(template: &Path, input: Option<&Path>) -> PathBuf {
    let Some(text) = template.to_str() else {
        let part = |part: &OsStr| part.to_str().map_or(part.into(), |_| fill(part.as_ref(), input));
        return template.iter().map(part).collect();
    };
    let input = input.unwrap_or("octaray".as_ref());
    let input = if has_extension(input, "gz") { input.with_extension("") } else { input.into() };
    let [name, extension] = [input.file_stem(), input.extension()].map(Option::unwrap_or_default);
    let piece =
        |piece: &str| Vec::from_iter(piece.split(EXTENSION).map(OsString::from)).join(extension);
    Vec::from_iter(text.split(NAME).map(piece)).join(name).into()
}
