//! The manifest in the editor.

use std::sync::Arc;

use serde::Deserialize;
use zentry_engine::manifest::{Catalog, Manifest, Source};
use zentry_engine::text;
use zentry_engine::user_file::{self, Fault};

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Draft {
    /// Rules with no id are named after their file.
    name: String,
    text: String,
    /// As a file in the user's folder of manifests; otherwise as the only file in `--manifests DIR`.
    on_top: bool,
}

impl Draft {
    pub fn compile(&self, built_in: &Catalog) -> Result<Arc<Manifest>, Fault> {
        let name = text::one_line(&self.name, 255);
        let sources = [Source { name: name.clone(), bytes: self.text.clone().into() }];
        let catalog = if self.on_top { built_in.clone().with_user_files(&sources) } else { Catalog::only(&sources) };
        if let Some(told) = catalog.faults.first() {
            return Err(with_line(told.strip_prefix(&name).unwrap_or(told)));
        }
        let unnamed = || Fault::new("the workbench tries one agent; name it at the top, as agent = \"NAME\"");
        self.agent().and_then(|agent| catalog.get(&agent).ok().cloned()).ok_or_else(unnamed)
    }

    fn agent(&self) -> Option<String> {
        let text = user_file::decode(self.text.as_bytes()).ok()?;
        let table = user_file::parse(&text).ok()?;
        Some(text::one_line(table.get_ref().get("agent")?.get_ref().as_str()?, 200))
    }
}

/// A catalog tells a fault as `FILE:LINE: CAUSE` or `FILE: CAUSE`. This is given what follows the file.
fn with_line(told: &str) -> Fault {
    let (place, cause) = told.split_once(": ").unwrap_or(("", told));
    Fault { line: place.trim_start_matches(':').parse().ok(), cause: cause.into() }
}
