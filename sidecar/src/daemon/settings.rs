//! Changes that are made on the switcher's settings page.

use anyhow::{Result, anyhow};
use tokio::task::spawn_blocking;
use zentry_wire::plugin::Setting;

use super::core::Handle;
use crate::config;
use crate::integration::{self, Mode, State};

/// Returns anything that the user must be told.
pub async fn apply(handle: &Handle, setting: Setting) -> Result<Option<String>> {
    let Setting::Integration { agent, on } = setting else {
        return spawn_blocking(move || config::set(&setting)).await?.map(|()| None);
    };
    let manifest = handle.call(move |core| core.engine.catalog().get(&agent).cloned()).await?;
    let change = if on { integration::install } else { integration::uninstall };
    let outcome = spawn_blocking(move || change(&manifest, Mode::Apply)).await?;
    look_at_integrations(handle.clone()).await;
    // A refusal can go on with a snippet to paste, which there is no room for.
    let short =
        |message: &str| anyhow!("{} (see `zentry integration install`)", message.lines().next().unwrap_or_default());
    let outcome = outcome.map_err(|error| short(&error.message))?;
    Ok(Some(outcome.note.unwrap_or(outcome.message)))
}

pub async fn look_at_integrations(handle: Handle) {
    let catalog = handle.call(|core| core.engine.catalog().clone()).await;
    let Ok(statuses) = spawn_blocking(move || integration::statuses(&catalog)).await else { return };
    handle.post(|core| {
        core.integrations = statuses.into_iter().map(|it| (it.agent, it.state == State::Installed)).collect();
        core.refresh();
    });
}
