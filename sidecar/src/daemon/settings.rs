//! Changes that are made on the switcher's settings page.

use anyhow::{Result, anyhow};
use zentry_wire::plugin::Setting;

use super::core::{Core, Handle};
use crate::config;
use crate::integration::{self, Mode, State};

/// Returns anything that the user must be told.
pub async fn apply(handle: &Handle, setting: Setting) -> Result<Option<String>> {
    let Setting::Integration { agent, on } = setting else { return config::set(&setting).map(|()| None) };
    let change = move |core: &mut Core| {
        let manifest = core.engine.catalog().get(&agent)?;
        let outcome = if on {
            integration::install(manifest, Mode::Apply)
        } else {
            integration::uninstall(manifest, Mode::Apply)
        };
        core.look_at_integrations();
        outcome
    };
    // A refusal can go on with a snippet to paste, which there is no room for.
    let short =
        |message: &str| anyhow!("{} (see `zentry integration install`)", message.lines().next().unwrap_or_default());
    let outcome = handle.call(change).await.map_err(|error| short(&error.message))?;
    Ok(Some(outcome.note.unwrap_or(outcome.message)))
}

impl Core {
    pub fn look_at_integrations(&mut self) {
        let statuses = integration::statuses(self.engine.catalog()).into_iter();
        self.integrations = statuses.map(|status| (status.agent, status.state == State::Installed)).collect();
        self.step(Vec::new());
    }
}
