//! Makes plain `zellij` start with the sidebar.
//!
//! Zellij obeys the first `default_layout`, so one line at the top of its configuration is the whole edit, and the
//! user's own line stays below it to be built upon.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::layout::{self, HEADER, NAME};
use crate::config::Sidebar;
use crate::zellij::config::{self, ZellijConfig};
use crate::zellij::program::Zellij;
use crate::{clock, files, paths};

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
        match &self.new {
            Some(new) => files::write(&self.path, new.as_bytes())?,
            None => {
                fs::remove_file(&self.path).with_context(|| format!("cannot remove {}", self.path.display()))?;
                // Goes only if that has left it empty.
                self.path.parent().map(fs::remove_dir);
            }
        }
        Ok(backup)
    }
}

fn back_up(text: &str) -> Result<PathBuf> {
    paths::make_private(&paths::state_dir())?;
    let path = paths::state_dir().join("backups").join(format!("config-{}.kdl", clock::now()));
    files::write(&path, text.as_bytes()).map(|()| path)
}

fn setting() -> String {
    format!("default_layout \"{NAME}\"")
}

fn layout_path(config: &ZellijConfig) -> PathBuf {
    config.layout_dir().join(format!("{NAME}.kdl"))
}

pub fn is_done(config: &ZellijConfig) -> bool {
    config.options("default_layout").next() == Some(NAME)
}

fn layout_change(zellij: &Zellij, config: &ZellijConfig, sidebar: Sidebar) -> Result<Option<Change>> {
    let path = layout_path(config);
    Change::of(path.clone(), |old| {
        ensure!(
            old.is_none_or(|old| old.starts_with(HEADER)),
            "{} is your own layout; rename it first",
            path.display()
        );
        layout::generate(zellij, sidebar).map(Some)
    })
}

pub fn plan(zellij: &Zellij, sidebar: Sidebar) -> Result<Vec<Change>> {
    let config = ZellijConfig::load()?;
    let edit = Change::of(config::file(), |old| {
        let Some(old) = old else { return Ok(Some(format!("{}{CREATED}\n", setting()))) };
        if is_done(&config) {
            return Ok(Some(old.into()));
        }
        let (mark, rest) = old.split_at(old.len() - old.trim_start_matches('\u{feff}').len());
        let line_end = if old.contains("\r\n") { "\r\n" } else { "\n" };
        Ok(Some(format!("{mark}{}{ADDED}{line_end}{rest}", setting())))
    })?;
    if let Some(Change { path, .. }) = &edit {
        let read_only = path.metadata().is_ok_and(|file| file.permissions().readonly());
        ensure!(
            !read_only,
            "{} is read-only; add this line at its top yourself, then run this again: {}",
            path.display(),
            setting()
        );
    }
    Ok([layout_change(zellij, &config, sidebar)?, edit].into_iter().flatten().collect())
}

pub fn plan_undo() -> Result<Vec<Change>> {
    let path = layout_path(&ZellijConfig::load().unwrap_or_default());
    let is_theirs = files::read_if_present(&path)?.is_some_and(|layout| !layout.starts_with(HEADER.as_bytes()));
    let edit = Change::of(config::file(), |old| {
        let Some(old) = old else { return Ok(None) };
        let Some(at) = old.match_indices(&setting()).map(|(at, _)| at).find(|at| starts_line(old, *at)) else {
            return Ok(Some(old.into()));
        };
        let line = old[at..].split_inclusive('\n').next().unwrap_or_default();
        // They wrote that line themselves, for a layout of their own.
        if is_theirs && !line.contains(ADDED) && !line.contains(CREATED) {
            return Ok(Some(old.into()));
        }
        let new = format!("{}{}", &old[..at], &old[at + line.len()..]);
        Ok(Some(new).filter(|new| !(new.is_empty() && line.contains(CREATED) && !config::file().is_symlink())))
    })?;
    let layout = Change::of(path, |old| Ok(old.filter(|old| !old.starts_with(HEADER)).map(str::to_owned)))?;
    Ok([edit, layout].into_iter().flatten().collect())
}

fn starts_line(text: &str, at: usize) -> bool {
    text[..at].rsplit('\n').next().is_some_and(|before| before.trim_start_matches('\u{feff}').trim().is_empty())
}

/// Keeps an installed layout in step with the settings and the user's own layout.
pub fn refresh(sidebar: Sidebar) -> Result<()> {
    let config = ZellijConfig::load()?;
    if is_done(&config) && layout_path(&config).exists() {
        layout_change(&Zellij::find()?, &config, sidebar)?.map(|change| change.apply()).transpose()?;
    }
    Ok(())
}
