//! The files that a conversation's tool calls edited. A call counts only once it has succeeded.

use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};
use zentry_wire::Millis;

use super::Record;
use crate::text;

const MAX_FILES: usize = 500;
const MAX_PENDING: usize = 64;

/// Every agent's names for the tools that write a file, in lower case.
const TOOLS: &[&str] = &[
    "apply_patch",
    "create",
    "edit",
    "multiedit",
    "notebook_edit",
    "notebookedit",
    "patch",
    "replace",
    "search_replace",
    "str_replace",
    "write",
    "write_file",
];
const PATH_KEYS: [&str; 4] = ["file_path", "filePath", "notebook_path", "path"];
const PATCH_KEYS: [&str; 3] = ["patchText", "patch", "input"];
const PATCH_HEADINGS: [&str; 4] = ["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "];

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edit {
    pub path: String,
    /// Of its latest edit.
    pub at: Option<Millis>,
}

#[derive(Debug, Clone, Default)]
pub struct Edits {
    /// The oldest first, with paths as the agent wrote them.
    done: Vec<Edit>,
    /// A call's id, and its files.
    pending: Vec<(String, Vec<String>)>,
}

impl Edits {
    /// Notes a call of any tool. `arguments` is the field of `call` that holds them.
    pub(super) fn start(&mut self, id: &str, tool: &str, call: &Record, arguments: &str) {
        if !TOOLS.iter().any(|name| name.eq_ignore_ascii_case(tool)) {
            return;
        }
        let (fields, free_form) = (call.object(arguments), call.str(arguments));
        let patches = PATCH_KEYS.iter().map(|key| fields.str(key)).chain([free_form]);
        let mut paths: Vec<String> = PATH_KEYS.iter().find_map(|key| fields.path(key)).into_iter().collect();
        if paths.is_empty() {
            patches.for_each(|patch| paths.extend(patch.lines().filter_map(patched_file).take(MAX_FILES)));
        }
        if self.pending.len() == MAX_PENDING {
            self.pending.remove(0);
        }
        self.pending.push((id.into(), paths));
    }

    /// A call that failed is never completed, and drops out as later ones come.
    pub(super) fn complete(&mut self, id: &str, at: Option<Millis>) {
        if let Some(place) = self.pending.iter().rposition(|(pending, _)| pending == id) {
            self.pending.remove(place).1.into_iter().for_each(|path| self.add(Edit { path, at }));
        }
    }

    pub(super) fn add(&mut self, edit: Edit) {
        self.done.retain(|earlier| earlier.path != edit.path);
        if self.done.len() >= MAX_FILES {
            self.done.remove(0);
        }
        self.done.push(edit);
    }

    /// Adds those of subagents, to be listed.
    pub fn merge<'a>(&mut self, others: impl Iterator<Item = &'a Self>) {
        self.done.extend(others.flat_map(|other| other.done.iter().cloned()));
        self.done.sort_by_key(|edit| edit.at);
    }

    /// Each file once, the oldest first. A relative path is taken from `cwd`.
    pub fn list(&self, cwd: Option<&str>) -> Vec<Edit> {
        let mut seen = std::collections::HashSet::new();
        let resolved = self.done.iter().rev().map(|edit| Edit { path: resolve(cwd, &edit.path), at: edit.at });
        let mut list: Vec<Edit> = resolved.filter(|edit| seen.insert(edit.path.clone())).take(MAX_FILES).collect();
        list.reverse();
        list
    }
}

fn patched_file(line: &str) -> Option<String> {
    PATCH_HEADINGS.iter().find_map(|heading| line.strip_prefix(heading)).map(|path| text::path(path.trim()))
}

fn resolve(cwd: Option<&str>, path: &str) -> String {
    let mut resolved = PathBuf::new();
    for part in Path::new(cwd.filter(|_| !path.starts_with("~/")).unwrap_or_default()).join(path).components() {
        match part {
            Component::ParentDir if resolved.file_name().is_some() => _ = resolved.pop(),
            Component::CurDir => {}
            part => resolved.push(part),
        }
    }
    resolved.to_string_lossy().into_owned()
}
