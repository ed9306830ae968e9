//! Applies edits to the user's settings and manifests as they are saved. The home may be slow, so a thread reads it.

use std::path::PathBuf;
use std::time::Duration;

use zentry_engine::fact::Fact;
use zentry_platform::changes::{self, Changes, Stamp};
use zentry_platform::{files, paths, state_file};
use zentry_wire::plugin::Binding;
use zentry_zellij::config::{self as zellij_config, ZellijConfig};

use super::core::Handle;
use super::settings;
use crate::config::Config;
use crate::manifests;

#[derive(Debug, Default)]
pub struct Preferences {
    pub config: Config,
    pub free_keys: Vec<Binding>,
    pub warnings: Vec<String>,
}

type Stamps = Vec<(PathBuf, Option<Stamp>)>;

#[derive(Debug, Default)]
pub struct UserFiles {
    settings: Option<Stamps>,
    manifests: Option<Stamps>,
    last_good: Config,
    state_warnings: Vec<String>,
}

/// Says whether any of the files has changed since `known` was taken.
fn restamp(known: &mut Option<Stamps>, list: &[PathBuf]) -> bool {
    let stamps: Stamps = list.iter().map(|path| (path.clone(), changes::stamp(path))).collect();
    known.replace(stamps) != *known
}

impl UserFiles {
    pub fn reload(&mut self, handle: &Handle) {
        let list = manifests::files_in(&paths::manifests_dir());
        if restamp(&mut self.manifests, &list) {
            handle.tell(vec![Fact::Manifests(manifests::load(&list).into())]);
            tokio::spawn(settings::look_at_integrations(handle.clone()));
        }
        if restamp(&mut self.settings, &[paths::config_file(), zellij_config::file()]) {
            let preferences = self.preferences();
            let sidebar = preferences.config.sidebar;
            handle.post(|core| {
                core.preferences = preferences;
                core.step(Vec::new());
            });
            tokio::task::spawn_blocking(move || {
                zentry_zellij::setup::refresh(sidebar.dock()).unwrap_or_else(|error| log::warn!("{error:#}"))
            });
        }
        let warnings = state_file::warnings();
        if std::mem::replace(&mut self.state_warnings, warnings.clone()) != warnings {
            handle.post(|core| core.set_warnings("the state folder", warnings));
        }
    }

    fn preferences(&mut self) -> Preferences {
        let mut warnings = match Config::load() {
            Ok(config) => {
                self.last_good = config;
                self.last_good.warnings.clone()
            }
            Err(error) => vec![format!("{error}; the last good settings stay in force")],
        };
        // Zellij reports faults in its own file.
        let (free_keys, clashes) = self.last_good.keys.against(&ZellijConfig::load().unwrap_or_default());
        warnings.extend(clashes);
        Preferences { config: self.last_good.clone(), free_keys, warnings }
    }

    pub async fn follow(mut self, handle: Handle) {
        let mut changes = Changes::new();
        loop {
            let handle = handle.clone();
            let look = move || {
                let linked = files::follow_links(&paths::config_file()).parent().map(PathBuf::from);
                changes.watch([paths::config_dir(), paths::manifests_dir()].into_iter().chain(linked).collect());
                self.reload(&handle);
                (self, changes)
            };
            let Ok(looked) = tokio::task::spawn_blocking(look).await else { return };
            (self, changes) = looked;
            changes.wait(Duration::from_secs(2)).await;
        }
    }
}
