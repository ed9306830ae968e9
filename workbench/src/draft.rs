//! The manifest in the editor.

use std::sync::Arc;

use serde::Deserialize;
use zentry_engine::manifest::{Catalog, Manifest, Source};
use zentry_engine::text;
use zentry_engine::user_file::{self, Fault};

const GENERIC: &str = "generic";
/// What a file for all agents is tried on, when no built-in agent is at hand.
const NEW_AGENT: &str = "myagent";

#[derive(Debug, Clone)]
pub struct Compiled {
    pub manifest: Arc<Manifest>,
    /// The draft is for all agents, and the manifest is one agent's with the draft applied.
    pub is_generic: bool,
}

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
    /// `shown` is the agent whose screens it is tried on, if that is known.
    pub fn compile(&self, built_in: &Catalog, shown: Option<&str>) -> Result<Compiled, Fault> {
        let name = text::one_line(&self.name, 255);
        let sources = [Source { name: name.clone(), bytes: self.text.clone().into() }];
        let catalog = if self.on_top { built_in.clone().with_user_files(&sources) } else { Catalog::only(&sources) };
        if let Some(told) = catalog.faults.first() {
            return Err(with_line(told.strip_prefix(&name).unwrap_or(told)));
        }
        if self.text.trim().is_empty() {
            return Err(Fault::new("the manifest is empty; begin it with agent = \"NAME\""));
        }
        let named = self.agent().filter(|agent| !agent.eq_ignore_ascii_case(GENERIC));
        let agent = named.as_deref().or(shown.filter(|_| self.on_top)).unwrap_or(NEW_AGENT);
        let blank = Source { name: String::new(), bytes: format!("agent = '{NEW_AGENT}'").into() };
        let catalog = if named.is_some() { catalog } else { catalog.with_user_files(&[blank]) };
        let manifest = catalog.get(agent).map_err(|error| Fault::new(error.message))?.clone();
        Ok(Compiled { manifest, is_generic: named.is_none() })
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
