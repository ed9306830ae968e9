//! Unsent comments, in one private file for each checkout.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use zentry_platform::{files, paths};

use crate::comments::Comment;

const VERSION: u32 = 1;

/// Pane ids and conversations change across restarts, so comments are kept by checkout.
/// A page shows them all, except those that were written to another agent that is still there.
pub struct Drafts {
    /// Its folder is made private.
    pub file: PathBuf,
    /// What identifies the agent under review.
    pub agent: String,
    pub other_agents: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    #[serde(default)]
    comments: Vec<Draft>,
}

#[derive(Serialize, Deserialize)]
struct Draft {
    agent: String,
    #[serde(flatten)]
    comment: Comment,
}

impl Drafts {
    pub(crate) fn list(&self) -> Result<Vec<Comment>> {
        let own = self.read()?.into_iter().filter(|draft| !self.other_agents.contains(&draft.agent));
        Ok(own.map(|draft| draft.comment).collect())
    }

    /// One with no id is new.
    pub(crate) fn save(&self, mut comment: Comment) -> Result<()> {
        if comment.id.is_empty() {
            comment.id = uuid::Uuid::new_v4().to_string();
        }
        self.update(|drafts| match drafts.iter_mut().find(|draft| draft.comment.id == comment.id) {
            Some(draft) => draft.comment = comment,
            None => drafts.push(Draft { agent: self.agent.clone(), comment }),
        })
    }

    pub(crate) fn remove(&self, comments: &[Comment]) -> Result<()> {
        self.update(|drafts| drafts.retain(|draft| comments.iter().all(|gone| gone.id != draft.comment.id)))
    }

    fn read(&self) -> Result<Vec<Draft>> {
        let shown = paths::short(&self.file);
        let bytes = match fs::read(&self.file) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            read => read.with_context(|| format!("cannot read {shown}"))?,
        };
        let damaged = || format!("the unsent comments in {shown} cannot be read; mend the file, or move it away");
        let stored: serde_json::Value = serde_json::from_slice(&bytes).with_context(damaged)?;
        let is_newer = stored["version"].as_u64() > Some(VERSION.into());
        ensure!(!is_newer, "a newer Zentry wrote the unsent comments in {shown}; use that one, or move the file away");
        Ok(Stored::deserialize(stored).with_context(damaged)?.comments)
    }

    /// Under a lock, since another page may be open on the same checkout.
    fn update(&self, change: impl FnOnce(&mut Vec<Draft>)) -> Result<()> {
        let folder = self.file.parent().context("the comments have no folder")?;
        paths::make_private(folder)?;
        let lock = File::open(folder)?;
        lock.lock().ok();
        let mut comments = self.read()?;
        change(&mut comments);
        if comments.is_empty() && self.file.exists() {
            return Ok(fs::remove_file(&self.file)?);
        }
        files::write_private(&self.file, &serde_json::to_vec(&Stored { version: VERSION, comments })?)
    }
}
