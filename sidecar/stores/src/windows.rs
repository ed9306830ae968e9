//! Looks a model's context window up in its agent's own configuration and catalogue.

use std::path::{Path, PathBuf};

use serde_json::Value;
use zentry_engine::transcript::{Digest, Model, Record, WindowFile};
use zentry_platform::files;

use super::quota::ToldWindow;

const MAX_FILE: usize = 32 << 20;

/// The files are read again only when the model changes.
#[derive(Debug, Clone, Default)]
pub struct Windows {
    files: Vec<(PathBuf, WindowFile)>,
    asked_about: Model,
    found: Option<u64>,
    told: Option<ToldWindow>,
}

impl Windows {
    pub fn new(files: &[WindowFile], resolve: impl Fn(&str) -> PathBuf) -> Self {
        let resolve = &resolve;
        let files = files.iter().flat_map(|file| file.path.iter().map(move |path| (resolve(path), file.clone())));
        Self { files: files.collect(), ..Self::default() }
    }

    pub(super) fn with_told(self, told: Option<ToldWindow>) -> Self {
        Self { told, ..self }
    }

    pub fn apply(&mut self, digest: &mut Digest) {
        if self.asked_about != digest.model {
            self.asked_about = digest.model.clone();
            self.found = self.files.iter().find_map(|(path, file)| file.window_in(&as_json(path)?, &digest.model));
        }
        digest.configured_window = self.found;
        self.told.iter_mut().for_each(|told| told.apply(digest));
    }
}

fn as_json(path: &Path) -> Option<String> {
    let text = String::from_utf8(files::read_limited(path, MAX_FILE).ok()?).ok()?;
    let value: Value = match path.extension() {
        Some(extension) if extension == "toml" => toml::from_str(&text).ok()?,
        // A catalogue is megabytes of strict JSON, which would take many times that as a tree.
        _ if Record::parse(&text).is_some() => return Some(text),
        _ => jsonc_parser::parse_to_serde_value(&text, &Default::default()).ok()?,
    };
    Some(value.to_string())
}
