//! Finding the files that a file names.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(Path::new(""))
}

fn is_url(reference: &str) -> bool {
    // A scheme of one letter is a Windows drive.
    reference.split_once("://").is_some_and(|(scheme, _)| {
        scheme.len() > 1 && scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
    })
}

/// Finds files whose names were written on another machine.
#[derive(Default)]
pub(crate) struct Finder {
    /// The entries of each folder searched, by their names in lower case.
    listings: HashMap<PathBuf, HashMap<String, OsString>>,
}

impl Finder {
    /// Tries the name as written, then in any letter case, then without its folders beside `from`
    /// and in `textures/`. The error says in a few words why nothing was found.
    pub(crate) fn find(&mut self, from: &Path, reference: &str) -> Result<PathBuf, &'static str> {
        let reference = reference.strip_prefix("file://").unwrap_or(reference);
        if is_url(reference) {
            return Err("is a URL, and only local files are read");
        }
        let (folder, name) = (folder_of(from), reference.replace('\\', "/"));
        // On Windows two leading slashes reach into the network.
        if !name.starts_with("//") {
            let path = folder.join(&name);
            match fs::metadata(&path) {
                Ok(about) if about.is_file() => return Ok(path),
                Ok(_) => return Err("is not a regular file"),
                Err(_) => {}
            }
        }
        let last = name.rsplit('/').next().unwrap_or_default();
        [&name, last, &format!("textures/{last}")]
            .into_iter()
            .find_map(|name| self.in_any_case(folder, name))
            .ok_or("was not found")
    }

    fn in_any_case(&mut self, folder: &Path, name: &str) -> Option<PathBuf> {
        let mut path = folder.to_owned();
        for part in name.split('/').filter(|part| !matches!(*part, "" | ".")) {
            if path.join(part).exists() {
                path.push(part);
            } else {
                let listing = self.listings.entry(path.clone()).or_insert_with(|| list(&path));
                path.push(listing.get(&part.to_lowercase())?);
            }
        }
        path.is_file().then_some(path)
    }
}

fn list(folder: &Path) -> HashMap<String, OsString> {
    let entries = fs::read_dir(folder.join(".")).into_iter().flatten().flatten();
    let mut names: Vec<_> = entries.map(|entry| entry.file_name()).collect();
    // Of names that differ only in case, the same one wins on every machine.
    names.sort();
    names.into_iter().map(|name| (name.to_string_lossy().to_lowercase(), name)).collect()
}
