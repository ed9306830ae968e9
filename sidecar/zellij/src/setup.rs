//! Makes plain `zellij` start with the sidebar.
//!
//! Zellij obeys the first `default_layout`, so one line at the top of its configuration is the whole edit, and the
//! user's own line stays below it to be built upon.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use kdl::KdlValue;
use rustix::fs::Access;
use zentry_platform::{clock, files, paths};

use crate::config::{self, ZellijConfig};
use crate::layout::{self, Dock, HEADER, NAME, Purpose};
use crate::program::Zellij;

const ADDED: &str = " // added by `zentry setup`; `zentry setup --undo` removes it";
const CREATED: &str = " // `zentry setup` made this file; `zentry setup --undo` removes it";

/// `None` stands for no file.
#[derive(Debug)]
pub struct Change {
    pub path: PathBuf,
    pub old: Option<String>,
    pub new: Option<String>,
}

impl Change {
    fn of(path: PathBuf, edit: impl FnOnce(Option<&str>) -> Result<Option<String>>) -> Result<Option<Self>> {
        let old = files::read_if_present(&path)?.map(String::from_utf8).transpose();
        let old = old.with_context(|| format!("{} is not UTF-8; save it as UTF-8", path.display()))?;
        let new = edit(old.as_deref())?;
        Ok((new != old).then_some(Self { path, old, new }))
    }

    /// Returns where the user's own version was backed up.
    pub fn apply(&self) -> Result<Option<PathBuf>> {
        let theirs = self.old.as_ref().filter(|old| !old.starts_with(HEADER));
        let backup = theirs.map(|old| back_up(old)).transpose()?;
        self.write(self.new.as_deref()).map(|()| backup)
    }

    fn write(&self, text: Option<&str>) -> Result<()> {
        match text {
            Some(text) => files::write(&self.path, text.as_bytes())?,
            None => {
                fs::remove_file(&self.path).with_context(|| format!("cannot remove {}", self.path.display()))?;
                // Goes only if that has left it empty.
                self.path.parent().map(fs::remove_dir);
            }
        }
        Ok(())
    }
}

fn back_up(text: &str) -> Result<PathBuf> {
    paths::make_private(&paths::state_dir())?;
    let path = paths::state_dir().join("backups").join(format!("config-{}.kdl", clock::now()));
    files::write(&path, text.as_bytes()).map(|()| path)
}

fn setting(layout: &str) -> String {
    format!("default_layout {}", KdlValue::from(layout))
}

fn usual_path(config: &ZellijConfig) -> PathBuf {
    config.layout_dir().join(format!("{NAME}.kdl"))
}

/// Whether [`files::write`] can replace or create it.
fn is_writable(path: &Path) -> bool {
    let path = files::follow_links(path);
    let is_read_only = |path: &Path| path.metadata().is_ok_and(|metadata| metadata.permissions().readonly());
    let folder = path.ancestors().skip(1).find(|folder| folder.exists());
    !is_read_only(&path)
        && folder.is_some_and(|folder| !is_read_only(folder) && rustix::fs::access(folder, Access::WRITE_OK).is_ok())
}

/// The `default_layout` in force, if it is Zentry's.
fn our_setting(config: &ZellijConfig) -> Option<&str> {
    config.options("default_layout").next().filter(|value| layout::names_ours(value, config))
}

pub fn is_done(config: &ZellijConfig) -> bool {
    our_setting(config).is_some()
}

/// Where the layout goes, and the `default_layout` that names it.
fn destination(config: &ZellijConfig) -> (PathBuf, String) {
    let (usual, spare) = (usual_path(config), layout::spare_path());
    // Zellij would look for a relative folder from wherever it is started.
    if usual.is_absolute() && is_writable(&usual) && our_setting(config).map(Path::new) != Some(&spare) {
        return (usual, NAME.into());
    }
    let value = spare.to_string_lossy().into_owned();
    (spare, value)
}

fn layout_change(zellij: &Zellij, path: &Path, sidebar: Dock) -> Result<Option<Change>> {
    Change::of(path.into(), |old| {
        ensure!(
            old.is_none_or(|old| old.starts_with(HEADER)),
            "{} is your own layout; rename it first",
            path.display()
        );
        layout::generate(zellij, sidebar, Purpose::Setup).map(Some)
    })
}

/// How plain `zellij` comes to the layout, once the changes are made.
#[derive(Debug, PartialEq, Eq)]
pub enum Route {
    ByDefault,
    /// The user keeps Zellij's welcome screen, and picks the layout there.
    FromWelcome,
    /// Zellij's configuration is read-only, and the user must add this line.
    ByHand(String),
}

#[derive(Debug)]
pub struct Plan {
    /// The layout comes first, so that the configuration never names one that is missing.
    pub changes: Vec<Change>,
    pub route: Route,
}

pub fn plan(zellij: &Zellij, sidebar: Dock) -> Result<Plan> {
    let config = ZellijConfig::load()?;
    let (path, value) = destination(&config);
    let route = match our_setting(&config) {
        Some(present) if present == value => Route::ByDefault,
        None if layout::starts_at_welcome(&config) && value == NAME => Route::FromWelcome,
        _ if is_writable(&config::file()) => Route::ByDefault,
        _ => Route::ByHand(setting(&value)),
    };
    let edit = Change::of(config::file(), |old| {
        if route != Route::ByDefault || our_setting(&config) == Some(&value) {
            return Ok(old.map(str::to_owned));
        }
        let Some(old) = old else { return Ok(Some(format!("{}{CREATED}\n", setting(&value)))) };
        let (mark, rest) = old.split_at(old.len() - old.trim_start_matches('\u{feff}').len());
        let line_end = if old.contains("\r\n") { "\r\n" } else { "\n" };
        Ok(Some(format!("{mark}{}{ADDED}{line_end}{rest}", setting(&value))))
    })?;
    Ok(Plan { changes: [layout_change(zellij, &path, sidebar)?, edit].into_iter().flatten().collect(), route })
}

impl Plan {
    /// Returns the backups. Takes everything back if a step fails, or if Zellij would then not start.
    pub fn apply(&self, zellij: &Zellij) -> Result<Vec<PathBuf>> {
        let (mut done, mut backups) = (Vec::new(), Vec::new());
        let mut apply = || {
            for change in &self.changes {
                backups.extend(change.apply()?);
                done.push(change);
            }
            if self.route == Route::ByDefault { zellij.check_defaults() } else { Ok(()) }
        };
        let Err(error) = apply() else { return Ok(backups) };
        done.iter().rev().try_for_each(|change| change.write(change.old.as_deref()))?;
        Err(error.context("nothing was changed"))
    }
}

pub fn plan_undo() -> Result<Vec<Change>> {
    let (usual, spare) = (usual_path(&ZellijConfig::load().unwrap_or_default()), layout::spare_path());
    let is_theirs = usual.exists() && !layout::is_generated(&usual);
    let settings = [setting(NAME), setting(&spare.to_string_lossy())];
    let edit = Change::of(config::file(), |old| {
        let Some(old) = old else { return Ok(None) };
        let is_ours = |line: &str| {
            let is_marked = line.contains(ADDED) || line.contains(CREATED);
            let line = line.trim_start_matches('\u{feff}').trim_start();
            // An unmarked line for a layout of their own is theirs.
            line.starts_with(&settings[0]) && (is_marked || !is_theirs) || line.starts_with(&settings[1])
        };
        let mark = if old.starts_with('\u{feff}') { "\u{feff}" } else { "" };
        let kept: String = old[mark.len()..].split_inclusive('\n').filter(|line| !is_ours(line)).collect();
        let is_our_file = kept.is_empty() && old.contains(CREATED) && !config::file().is_symlink();
        Ok((!is_our_file).then(|| format!("{mark}{kept}")))
    })?;
    ensure!(
        edit.is_none() || is_writable(&config::file()),
        "{} is read-only; remove Zentry's `default_layout` line yourself, then run this again",
        config::file().display()
    );
    let remove = |path| Change::of(path, |old| Ok(old.filter(|old| !old.starts_with(HEADER)).map(str::to_owned)));
    Ok([edit, remove(usual)?, remove(spare)?].into_iter().flatten().collect())
}

/// Keeps an installed layout in step with the settings and the user's own layout.
pub fn refresh(sidebar: Dock) -> Result<()> {
    let (path, _) = destination(&ZellijConfig::load()?);
    if layout::is_generated(&path) {
        layout_change(&Zellij::find()?, &path, sidebar)?.map(|change| change.apply()).transpose()?;
    }
    Ok(())
}
