//! A hook file or plugin that is Zentry's alone.

use serde_json::{Value, json};
use zentry_engine::hooks::Plugin;
use zentry_engine::user_file::Fault;

use super::format::{Format, Presence, Wanted};
use super::receipt::Receipt;

pub struct OwnFile {
    text: String,
    mark: String,
}

impl OwnFile {
    pub fn json(wanted: Wanted<'_>, timeout: u32) -> Self {
        let list = json!([{"type": "command", "bash": wanted.command, "timeoutSec": timeout}]);
        let hooks: Value = wanted.events.iter().map(|event| (*event, list.clone())).collect();
        Self { text: format!("{:#}\n", json!({"version": 1, "hooks": hooks})), mark: wanted.mark }
    }

    pub fn plugin(wanted: Wanted<'_>, source: &Plugin) -> Self {
        let text = source.0.replace(r#""__COMMAND__""#, &json!(wanted.command).to_string());
        Self { text: text.replace(r#"["__EVENTS__"]"#, &json!(wanted.events).to_string()), mark: wanted.mark }
    }
}

impl Format for OwnFile {
    fn presence(&self, text: &str) -> Result<Presence, Fault> {
        Ok(match text.contains(&self.mark) {
            true if text.lines().eq(self.text.lines()) => Presence::Current,
            true => Presence::Outdated,
            false => Presence::Absent,
        })
    }

    fn add(&self, text: &str, receipt: &mut Receipt) -> Result<String, Fault> {
        if !text.is_empty() {
            return Err(Fault::new("Zentry did not write this file and needs its name; rename it"));
        }
        receipt.blank = Some(0);
        Ok(self.text.clone())
    }

    fn remove(&self, text: &str, _: &Receipt) -> Result<String, Fault> {
        Ok(if text.contains(&self.mark) { String::new() } else { text.into() })
    }

    fn owns_file(&self) -> bool {
        true
    }
}
