//! `zentry setup --undo --all`: all that Zentry has written besides the layout.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use zentry_engine::manifest::{Catalog, Manifest};
use zentry_platform::{files, os, paths};
use zentry_tasks::{State, Task};
use zentry_zellij::config::read_kdl;
use zentry_zellij::program::Zellij;
use zentry_zellij::sessions;
use zentry_zellij::{assets, permissions};

use crate::cli::skill;
use crate::client::Sidecar;
use crate::integration::{self, Mode, Part};
use crate::manifests;
use crate::sources::tasks;

/// The lines to print about what was removed and what was kept.
#[derive(Debug, Default)]
pub struct Cleanup {
    pub removed: Vec<String>,
    /// What is the user's to remove, and how.
    pub kept: Vec<String>,
}

/// A sidebar would start the sidecar again, and a task would lose its files.
pub fn ensure_nothing_runs() -> Result<()> {
    let sessions = running_sessions();
    ensure!(
        sessions.is_empty(),
        "Zellij still runs {}; quit each with Ctrl q, then run this outside Zellij. Nothing was changed",
        sessions.join(", ")
    );
    let runs = |task: &Task| task.look().is_ok_and(|(state, _)| matches!(state, State::Running));
    let tasks: Vec<String> = tasks::index().tasks().into_iter().filter(runs).map(|task| task.record.id).collect();
    ensure!(
        tasks.is_empty(),
        "these tasks still run: {}; let them end, or use `zentry task cancel ID`. Nothing was changed",
        tasks.join(", ")
    );
    Ok(())
}

/// A killed server leaves its socket behind, so Zellij is asked.
fn running_sessions() -> Vec<String> {
    let ask = || Zellij::find().ok()?.output(&["list-sessions", "--no-formatting"]).ok();
    let listed = if sessions::sockets().is_empty() { None } else { ask() }.unwrap_or_default();
    let running = listed.lines().filter(|line| !line.contains("(EXITED"));
    running.filter_map(|line| Some(zentry_engine::text::path(line.rsplit_once(" [Created")?.0))).collect()
}

/// Zentry's own folders go last: after a failure they still hold what an exact undoing needs.
pub fn run(mode: Mode) -> Result<Cleanup> {
    let catalog = manifests::catalog();
    if mode == Mode::Apply {
        Sidecar::running()?.map(Sidecar::stop).transpose()?;
    }
    let mut removed = remove_hooks(&catalog, mode)?;
    removed.extend(revoke_permissions(mode)?);
    let present = own_paths(&catalog).into_iter().filter(|path| path.symlink_metadata().is_ok());
    // The folder may be the user's clone of Zentry, which must be kept.
    let (clones, own): (Vec<PathBuf>, Vec<PathBuf>) = present.partition(|path| path.join(".git").exists());
    for path in own {
        if mode == Mode::Apply {
            remove(&path)?;
        }
        removed.push(paths::short(&path));
    }
    let clones = clones.iter().map(|path| format!("{}, which is also a git repository", paths::short(path)));
    Ok(Cleanup { removed, kept: clones.chain(users_own()).collect() })
}

fn remove_hooks(catalog: &Catalog, mode: Mode) -> Result<Vec<String>> {
    // Broken settings that never had the hook are no reason to stop.
    let names_us = |file: &Path| fs::read(file).is_ok_and(|text| memchr::memmem::find(&text, b"zentry").is_some());
    let has_hook = |manifest: &&Manifest| integration::status(manifest).is_ok_and(|status| names_us(&status.file));
    let mut removed = Vec::new();
    for manifest in catalog.manifests().map(AsRef::as_ref).filter(has_hook) {
        let status_line =
            integration::status(manifest)?.status_line.map(|_| (Part::StatusLine, "Zentry's part of the status line"));
        for (part, name) in status_line.into_iter().chain([(Part::Hooks, "the hook")]) {
            let outcome = integration::uninstall(manifest, part, mode)?;
            if outcome.changed {
                removed.push(format!("{name} in {}", paths::short(&outcome.file)));
            }
        }
    }
    Ok(removed)
}

fn revoke_permissions(mode: Mode) -> Result<Option<String>> {
    let (file, plugin) = (permissions::file(), assets::plugin_path());
    let Ok(Some(mut grants)) = read_kdl(&file) else { return Ok(None) };
    let before = grants.nodes().len();
    grants.nodes_mut().retain(|node| Path::new(node.name().value()) != plugin);
    match mode {
        _ if grants.nodes().len() == before => return Ok(None),
        Mode::DryRun => {}
        Mode::Apply if grants.nodes().is_empty() => remove(&file)?,
        Mode::Apply => files::write(&file, grants.to_string().as_bytes())?,
    }
    Ok(Some(format!("the plugin's grant in {}", paths::short(&file))))
}

fn own_paths(catalog: &Catalog) -> Vec<PathBuf> {
    let mut own: Vec<PathBuf> = catalog.manifests().filter_map(|manifest| skill::path(manifest)).collect();
    // Zellij makes folders for a plugin, named by its URL: one in its cache, and one for each session.
    let zellij_cache = os::system().zellij_dirs().cache;
    let of_sessions = zellij_cache.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    own.extend(of_sessions.chain([zellij_cache.clone()]).map(|folder| folder.join(assets::plugin_url())));
    own.extend([
        example_manifest(),
        // Only this subfolder goes. Its parent may hold the user's only Zellij, installed by the scripts.
        paths::xdg("XDG_CACHE_HOME", ".cache").join("zentry/history"),
        paths::data_dir(),
        paths::state_dir(),
        paths::runtime_dir(),
    ]);
    own
}

fn example_manifest() -> PathBuf {
    paths::manifests_dir().join("example.toml.txt")
}

/// Also removes the folders within the home that this leaves empty.
fn remove(path: &Path) -> Result<()> {
    let removal = if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
    // A session that has just ended may still be tidying up.
    let removal = removal.or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) });
    removal.with_context(|| format!("cannot remove {}; check its permissions, and run this again", path.display()))?;
    let (home, runtime) = (paths::home(), paths::from_env("XDG_RUNTIME_DIR").unwrap_or_else(std::env::temp_dir));
    let may_go = |folder: &&Path| folder.starts_with(&home) && ![&home, &runtime].iter().any(|kept| kept == folder);
    // Removing a folder that is not empty fails, which stops the loop as intended.
    let _ = path.ancestors().skip(1).take_while(may_go).try_for_each(fs::remove_dir);
    Ok(())
}

fn users_own() -> Vec<String> {
    let entries = |folder: PathBuf| folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let settings = entries(paths::config_dir()).chain(entries(paths::manifests_dir()));
    let has_settings = settings.into_iter().any(|path| path != paths::manifests_dir() && path != example_manifest());
    let settings =
        has_settings.then(|| format!("your settings and manifests in {}", paths::short(&paths::config_dir())));

    let has_sidebar = |session: &PathBuf| {
        fs::read_to_string(session.join("session-layout.kdl")).is_ok_and(|layout| layout.contains(assets::PLUGIN_FILE))
    };
    let saved = entries(os::system().zellij_dirs().cache).flat_map(|contract| entries(contract.join("session_info")));
    let saved = saved.filter(has_sidebar).map(|session| {
        let name = zentry_engine::text::path(&session.file_name().unwrap_or_default().to_string_lossy());
        format!("Zellij's saved session {name}, which has the sidebar; `zellij delete-session` removes it")
    });
    settings.into_iter().chain(saved).collect()
}
