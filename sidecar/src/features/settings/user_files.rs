//! Applies edits to the user's settings and manifests as they are saved. The home may be slow, so a thread reads it.

use std::path::PathBuf;
use std::time::Duration;

use zentry_engine::fact::Fact;
use zentry_platform::changes::{self, Changes, Stamp};
use zentry_platform::{files, paths, state_file};

use crate::config::Config;
use crate::manifests;
use crate::runtime::Handle;
use crate::state::{Event, Preferences};

type Stamps = Vec<(PathBuf, Option<Stamp>)>;

#[derive(Default)]
struct UserFiles {
    settings: Option<Stamps>,
    manifests: Option<Stamps>,
    last_good: Config,
    state_warnings: Vec<String>,
}

/// Reads them once before it returns, so that no request finds them missing.
pub fn start(handle: &Handle) {
    let mut user_files = UserFiles::default();
    apply(handle, user_files.reload());
    handle.spawn(async |handle| {
        let mut changes = Changes::new();
        loop {
            let look = move || {
                let linked = files::follow_links(&paths::config_file()).parent().map(PathBuf::from);
                changes.watch([paths::config_dir(), paths::manifests_dir()].into_iter().chain(linked).collect());
                (user_files.reload(), user_files, changes)
            };
            let Ok(looked) = tokio::task::spawn_blocking(look).await else { return };
            apply(handle, looked.0);
            (user_files, changes) = (looked.1, looked.2);
            changes.wait(changes.interval(Duration::from_secs(2))).await;
        }
    });
}

fn apply(handle: &Handle, events: Vec<Event>) {
    for event in events {
        if let Event::Observed(_) = event {
            handle.spawn(super::check_integrations);
        }
        handle.dispatch(event);
    }
}

fn has_changed(known: &mut Option<Stamps>, list: &[PathBuf]) -> bool {
    let stamps: Stamps = list.iter().map(|path| (path.clone(), changes::stamp(path))).collect();
    known.replace(stamps) != *known
}

impl UserFiles {
    fn reload(&mut self) -> Vec<Event> {
        let (list, mut events) = (manifests::user_files(), Vec::new());
        if has_changed(&mut self.manifests, &list) {
            events.push(Event::Observed(vec![Fact::Manifests(manifests::load(&list).into())]));
        }
        if has_changed(&mut self.settings, &Config::files()) {
            events.push(Event::PreferencesLoaded(self.preferences().into()));
            let sidebar = self.last_good.sidebar;
            tokio::task::spawn_blocking(move || {
                sidebar.refresh_layout().unwrap_or_else(|error| log::warn!("{error:#}"))
            });
        }
        let warnings = state_file::warnings();
        if std::mem::replace(&mut self.state_warnings, warnings.clone()) != warnings {
            events.push(Event::Warned { source: "the state folder", warnings });
        }
        events
    }

    fn preferences(&mut self) -> Preferences {
        let mut warnings = match Config::load() {
            Ok(config) => {
                self.last_good = config;
                self.last_good.warnings.clone()
            }
            Err(error) => vec![format!("{error}; the last good settings stay in force")],
        };
        let (free_keys, clashes) = self.last_good.keys.against_users_bindings();
        warnings.extend(clashes);
        Preferences { config: self.last_good.clone(), free_keys, warnings }
    }
}
