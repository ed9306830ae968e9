//! The conversations that the user has taken off the history. Their stores are never touched.

use std::collections::BTreeSet;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use zentry_platform::state_file;

const FILE: &str = "hidden.json";

#[derive(Debug, Default, Serialize, Deserialize)]
struct Hidden {
    conversations: BTreeSet<String>,
}

pub fn key(agent: &str, id: &str) -> String {
    format!("{agent}:{id}")
}

pub fn keys() -> BTreeSet<String> {
    state_file::read::<Hidden>(FILE).unwrap_or_default().conversations
}

/// Returns a warning, if the file had to be set aside.
pub fn set(key: String, hidden: bool) -> Result<Option<String>> {
    let (mut file, warning) = state_file::take::<Hidden>(FILE)?;
    file.conversations.remove(&key);
    file.conversations.extend(hidden.then_some(key));
    state_file::write(FILE, &file).map(|()| warning)
}
