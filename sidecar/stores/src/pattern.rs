//! Finds a store's files by the `path` of its manifest.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};

use super::cannot_read;

const SHORT_ID: usize = 8;

#[derive(Debug, Clone, PartialEq)]
pub struct PathPattern {
    root: PathBuf,
    parts: Vec<String>,
    /// How many parts from the end the id stands, and the text before and after it.
    id_place: Option<(usize, String, String)>,
    excluded_ids: HashSet<String>,
}

/// Whether an id can stand in a pattern and mean only itself.
pub fn is_plain(id: &str) -> bool {
    !["", ".", ".."].contains(&id) && !id.contains(|c: char| matches!(c, '/' | '*' | '{') || c.is_control())
}

impl PathPattern {
    pub fn new(root: PathBuf, pattern: &str) -> Self {
        // The root may be a link, or not there, so `..` is taken by its name.
        if let Some((parent, rest)) = root.parent().zip(pattern.strip_prefix("../")) {
            return Self::new(parent.into(), rest);
        }
        let parts: Vec<String> = pattern.split('/').filter(|part| !part.is_empty()).map(Into::into).collect();
        let mut fixed = parts.iter().rev().enumerate().filter(|(_, part)| !part.contains('*'));
        let id_place =
            fixed.find_map(|(depth, part)| part.split_once("{id}").map(|(a, b)| (depth, a.into(), b.into())));
        Self { root, parts, id_place, excluded_ids: HashSet::new() }
    }

    pub fn without(self, excluded_ids: HashSet<String>) -> Self {
        Self { excluded_ids, ..self }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The paths that fit, for one id or for any. They may not exist.
    pub fn find(&self, id: Option<&str>, warnings: &mut Vec<String>) -> Vec<PathBuf> {
        let id = id.unwrap_or("*");
        let short_id: String = id.chars().take(SHORT_ID).collect();
        let mut paths = self.parts.iter().fold(vec![self.root.clone()], |folders, part| {
            let part = part.replace("{id}", id).replace("{short_id}", &short_id);
            folders.iter().flat_map(|folder| children(folder, &part, warnings)).collect()
        });
        if !self.excluded_ids.is_empty() {
            paths.retain(|path| self.id_in(path).is_none_or(|id| !self.excluded_ids.contains(&id)));
        }
        paths
    }

    /// The id in a path, where the pattern marks it off beyond doubt.
    pub fn id_in(&self, path: &Path) -> Option<String> {
        let (depth, before, after) = self.id_place.as_ref()?;
        let name = path.iter().nth_back(*depth)?;
        Some(name.to_str()?.strip_prefix(before)?.strip_suffix(after)?.to_owned()).filter(|id| is_plain(id))
    }
}

fn children(folder: &Path, part: &str, warnings: &mut Vec<String>) -> Vec<PathBuf> {
    if !part.contains('*') {
        return vec![folder.join(part)];
    }
    match folder.read_dir() {
        Ok(entries) => {
            let (names, fits) = (entries.flatten().map(|entry| entry.file_name()), matcher(part));
            names.filter(|name| name.to_str().is_some_and(&fits)).map(|name| folder.join(name)).collect()
        }
        Err(error) => {
            warnings.extend((!is_absent(&error)).then(|| cannot_read(folder, error)));
            Vec::new()
        }
    }
}

pub fn is_absent(error: &std::io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

/// Only `*` is special. As in a shell, it does not match a hidden name, such as the `._` files that macOS leaves.
fn matcher(part: &str) -> impl Fn(&str) -> bool {
    let mut escaped = Pattern::escape(part).replace("[*]", "*");
    while escaped.contains("**") {
        escaped = escaped.replace("**", "*");
    }
    let pattern = Pattern::new(&escaped).unwrap_or_default();
    let options = MatchOptions { require_literal_leading_dot: true, ..MatchOptions::new() };
    move |name| pattern.matches_with(name, options)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_star_is_special_and_it_skips_hidden_names() {
        let fitting =
            [("*.jsonl", "a.jsonl"), ("r-*-*.json", "r-1-2.json"), ("[a]?**", "[a]?b"), ("[*]", "[a]"), (".*", ".a")];
        let others = [("*.jsonl", "._a.jsonl"), ("*.jsonl", "a.JSONL"), ("[a]*", "a"), ("?*", "a"), ("a*a", "a")];
        assert_eq!(fitting.map(|(part, name)| matcher(part)(name)), [true; 5]);
        assert_eq!(others.map(|(part, name)| matcher(part)(name)), [false; 5]);
    }
}
