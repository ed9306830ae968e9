//! What there is to choose from when starting an agent: installed agents, presets and folders.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::time::Duration;

use zentry_engine::text;
use zentry_platform::paths;
use zentry_wire::start::{FolderQuery, Folders, LaunchOptions, ListLaunchOptions};
use zentry_wire::{Entry, Error, PaneKey};

use super::fresh::program_of;
use crate::resume::history;
use crate::runtime::{Call, Handle, Handler, blocking, remote};

/// The first reading of large stores can take longer. It goes on, and its cache serves the next call.
const HISTORY_WAIT: Duration = Duration::from_millis(700);
const MOST_FOLDERS: usize = 100;

impl Handler for ListLaunchOptions {
    async fn handle(self, handle: &Handle, call: &Call) -> Result<LaunchOptions, Error> {
        remote::check_arrived(self.target.as_deref())?;
        let (catalog, view, origin) = (handle.catalog(), handle.view(), call.origin());
        let own = handle.read(|state| state.session_of(&origin)).zip(origin.pane);
        let own = own.and_then(|(server, pane)| view.pane(&PaneKey { server, pane }.into())?.cwd.clone());
        let mut running: Vec<&Entry> = view.entries.iter().filter(|entry| entry.agent.is_some()).collect();
        running.sort_by_key(|entry| Reverse(entry.since));
        let session = handle.read(|state| {
            let server = state.session_of(&origin).or_else(|| running.iter().find_map(|entry| entry.id.server()));
            let session = server.and_then(|server| state.sessions.get(&server)).or(state.sessions.values().next());
            session.map(|session| session.health.name.clone())
        });
        let remotes = view.remotes.iter().map(|mirror| mirror.host.clone()).collect();
        let mut used: Vec<_> = running.iter().filter_map(|it| Some((it.agent.clone()?, it.cwd.clone()))).collect();
        // One that runs is installed, even if only the user's shell can find it.
        let known: Vec<String> = used.iter().map(|(agent, _)| agent.clone()).collect();
        let listing = handle.catalog();
        let past = blocking(move || Ok(history::list(&listing, None).unwrap_or_default().conversations));
        if let Ok(Ok(past)) = tokio::time::timeout(HISTORY_WAIT, past).await {
            used.extend(past.into_iter().map(|conversation| (conversation.agent, conversation.cwd)));
        }
        let mut presets = handle.read(|state| state.preferences.config.presets.clone());
        presets.retain(|preset| catalog.get(&preset.name).is_err());
        blocking(move || {
            let installed =
                catalog.manifests().filter(|it| known.contains(&it.agent) || paths::is_program(program_of(it)));
            let mut agents: Vec<String> = installed.map(|manifest| manifest.agent.clone()).collect();
            agents.sort_by_cached_key(|agent| used.iter().position(|(used, _)| used == agent).unwrap_or(usize::MAX));
            let folders = recent_folders(own, used.iter().filter_map(|(_, cwd)| cwd.as_deref()));
            let home = paths::home().to_string_lossy().into_owned();
            Ok(LaunchOptions { agents, presets, folders, home, session, remotes })
        })
        .await
    }
}

fn recent_folders<'a>(own: Option<String>, used: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    let projects = used.filter(|cwd| seen.insert(*cwd)).map(Path::new).filter(|cwd| cwd.is_dir());
    let projects = projects.take(MOST_FOLDERS).map(|cwd| paths::project_of(cwd).to_owned());
    let mut folders: Vec<String> = Vec::new();
    for folder in own.map(PathBuf::from).into_iter().chain(projects).chain([paths::home()]) {
        let short = paths::short(&folder);
        if !folders.contains(&short) && !short.contains(text::is_unsafe) {
            folders.push(short);
        }
    }
    folders
}

impl Handler for FolderQuery {
    async fn handle(self, _: &Handle, _: &Call) -> Result<Folders, Error> {
        remote::check_arrived(self.target.as_deref())?;
        blocking(move || Ok(Folders { folders: complete(&self.start, self.cwd.as_deref(), &paths::home()) })).await
    }
}

fn complete(start: &str, cwd: Option<&str>, home: &Path) -> Vec<String> {
    if ["~", ".."].contains(&start) {
        return vec![start.into()];
    }
    let (parent, name) = start.split_at(start.rfind('/').map_or(0, |slash| slash + 1));
    let folder = cwd.map_or(home, Path::new).join(paths::expand_home(parent, home));
    let fits = |found: &String| found.starts_with(name) && (!found.starts_with('.') || name.starts_with('.'));
    let names = folder.read_dir().into_iter().flatten().filter_map(|entry| entry.ok()?.file_name().into_string().ok());
    let mut names: Vec<String> = names.filter(|found| fits(found) && !found.contains(text::is_unsafe)).collect();
    names.sort();
    names.retain(|found| folder.join(found).is_dir());
    // The last one stays, so that what all of them start with is still true of all.
    names.drain(MOST_FOLDERS.min(names.len().saturating_sub(1))..names.len().saturating_sub(1));
    names.into_iter().map(|found| format!("{parent}{found}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_completed_as_it_is_spelled_with_folders_only() {
        let home = tempfile::tempdir().unwrap();
        for folder in ["shop/src", "short 模", ".hidden", "bad\x1bname"] {
            std::fs::create_dir_all(home.path().join(folder)).unwrap();
        }
        std::fs::write(home.path().join("shopping.txt"), "").unwrap();
        let shop = home.path().join("shop");
        let complete = |start: &str| complete(start, shop.to_str(), home.path());
        assert_eq!(complete("~/"), ["~/shop", "~/short 模"]);
        assert_eq!(complete("~/shop"), ["~/shop"]);
        assert_eq!(complete("~/."), ["~/.hidden"]);
        assert_eq!([complete("./"), complete("../shor")], [["./src"], ["../short 模"]]);
        assert_eq!(complete("~/missing/a"), [""; 0]);
    }
}
