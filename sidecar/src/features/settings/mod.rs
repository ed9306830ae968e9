//! The user's settings: changed on the switcher's settings page, or in their files.

mod user_files;

use tokio::sync::Mutex;
pub use user_files::start;
use zentry_platform::{os, paths};
use zentry_wire::Error;
use zentry_wire::plugin::{CheckIntegrations, Integration, Setting, TestSound};

use crate::config;
use crate::effects::chime::Chime;
use crate::effects::sound;
use crate::integration::{self, Mode, State};
use crate::runtime::{Call, Handle, Handler, blocking, failed};
use crate::state::{Event, Installed};

/// Held while a setting is saved, since two may write one file.
#[derive(Default)]
struct Saving(Mutex<()>);

impl Handler for Setting {
    /// Returns anything that the user must be told.
    async fn handle(self, handle: &Handle, _: &Call) -> Result<Option<String>, Error> {
        let saving = handle.resource::<Saving>();
        let _turn = saving.0.lock().await;
        let Self::Integration { agent, on } = self else {
            return blocking(move || config::set(&self).map_err(failed)).await.map(|()| None);
        };
        let manifest = handle.catalog().get(&agent)?.clone();
        let change = if on { integration::install } else { integration::uninstall };
        let outcome = blocking(move || change(&manifest, integration::Part::Hooks, Mode::Apply)).await;
        check_integrations(handle).await?;
        // A refusal can go on with a snippet to paste, which there is no room for.
        let outcome = outcome.map_err(|error| {
            failed(format!("{} (see `zentry integration install`)", error.message.lines().next().unwrap_or_default()))
        })?;
        Ok(Some(outcome.note.unwrap_or(outcome.message)))
    }
}

impl Handler for TestSound {
    async fn handle(self, handle: &Handle, _: &Call) -> Result<String, Error> {
        let settings = handle.read(|state| state.preferences.config.sound.clone());
        Ok(format!("Chime {}", sound::play(Chime::Done, &settings).await))
    }
}

impl Handler for CheckIntegrations {
    async fn handle(self, handle: &Handle, _: &Call) -> Result<(), Error> {
        check_integrations(handle).await
    }
}

async fn check_integrations(handle: &Handle) -> Result<(), Error> {
    let catalog = handle.catalog();
    let describe = |it: integration::Status| Integration {
        agent: it.agent,
        installed: it.state == State::Installed,
        file: zentry_engine::text::path(&paths::short(&it.file)),
    };
    let check = move || {
        let integrations = integration::statuses(&catalog).into_iter().map(describe).collect();
        Ok(Installed { integrations, has_notifier: paths::is_program(&os::system().notice_command("", "")[0]) })
    };
    handle.try_dispatch(Event::InstallsChecked(blocking(check).await?))
}
