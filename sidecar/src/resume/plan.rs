//! What a new pane is to run. It goes from the sidecar to that pane over the socket, and never to disk.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::Path;

use serde::{Deserialize, Serialize};
use zentry_engine::binding::{LAUNCH_VARIABLE, is_plain_id};
use zentry_engine::launch::{Launch, LoggedModes, Recipe, fill, shown};
use zentry_engine::manifest::{Catalog, Manifest};
use zentry_engine::text;
use zentry_stores::{Conversation, Store};
use zentry_wire::launch::LaunchMode;
use zentry_wire::{Code, Entry, Error};

use super::{folder, modes};
use crate::sources::status_file::jobs;

/// A refusal has this text between its doubts and its command.
pub const YES_TO_RUN: &str = "; pass --yes to run ";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Plan {
    pub agent: String,
    pub way: LaunchMode,
    pub recipe: Recipe,
    /// The arguments that choose the conversation, or for a new one the caller's own.
    pub selector: Vec<String>,
    /// In place of all other arguments, for a conversation that still runs in the background with the flags it had.
    #[serde(default)]
    pub attach: Option<Vec<String>>,
    /// The conversation that the agent will show, if that is known.
    pub conversation: Option<String>,
    /// Replaces the environment of the pane's shell.
    pub environment: Option<HashMap<String, String>>,
    /// The pane is to wait until it is woken, and to plan the resume only then.
    #[serde(default)]
    pub is_parked: bool,
}

impl Plan {
    pub fn blank(manifest: &Manifest, recipe: Recipe, way: LaunchMode) -> Self {
        let recipe = match &manifest.launch {
            Some(launch) => recipe.in_last_modes(launch, &LoggedModes::default()),
            None => recipe,
        };
        Self::new(&manifest.agent, recipe, way)
    }

    pub fn parked(agent: &str, recipe: Recipe, id: &str) -> Self {
        Self { conversation: Some(id.into()), is_parked: true, ..Self::new(agent, recipe, LaunchMode::Resume) }
    }

    fn new(agent: &str, recipe: Recipe, way: LaunchMode) -> Self {
        Self {
            agent: agent.into(),
            way,
            recipe,
            selector: Vec::new(),
            attach: None,
            conversation: None,
            environment: None,
            is_parked: false,
        }
    }

    /// It reads the agent's files, so it may block.
    pub fn resume(manifest: &Manifest, recipe: Recipe, id: &str) -> Result<Self, Error> {
        let launch = launch_of(manifest)?;
        let selector = fill(&launch.resume, &[("id", checked_id(id)?)]);
        let home = zentry_stores::home(manifest, variables_of(&recipe));
        let attach = home.and_then(|home| jobs::attach_to_running(manifest, &home, id));
        let transcript = launch.logs_modes().then(|| locate(manifest, &recipe, id)).flatten();
        let recipe = continued(launch, recipe, transcript.as_ref())?;
        Ok(Self {
            selector,
            attach,
            conversation: Some(id.into()),
            ..Self::new(&manifest.agent, recipe, LaunchMode::Resume)
        })
    }

    /// `new` is the fork's id, for an agent that takes one.
    pub fn fork(manifest: &Manifest, recipe: Recipe, id: &str, new: &str) -> Result<Self, Error> {
        let launch = launch_of(manifest)?;
        let parent = locate(manifest, &recipe, checked_id(id)?).ok_or_else(|| {
            Error::new(Code::ConversationUnknown, "nothing has been said in that conversation; send it a prompt first")
        })?;
        let conversation = launch.takes_new_id().then(|| new.to_owned());
        let path = parent.path.to_string_lossy();
        let values = [("id", id), ("path", &path), ("new", new)];
        let selector = fill(&launch.fork, &values);
        let recipe = continued(launch, recipe, Some(&parent))?;
        Ok(Self { selector, conversation, ..Self::new(&manifest.agent, recipe, LaunchMode::Fork) })
    }

    pub fn command(&self) -> Vec<String> {
        match &self.attach {
            Some(attach) => [&self.recipe.program[..], attach].concat(),
            None => self.recipe.command(&self.selector),
        }
    }

    /// How the agent that it starts is to be started the next time.
    pub fn recipe_to_store(&self, launch: &Launch) -> Recipe {
        let mut recipe = self.recipe.clone();
        if self.attach.is_none() && !self.is_parked {
            // The new process runs without what the notes tell of, so the next one loses nothing by it.
            recipe.notes.clear();
        }
        if self.way == LaunchMode::Fresh {
            recipe.keep(launch, &self.selector);
        }
        recipe.without_secrets(launch)
    }

    /// Why a person must agree before it is run from a record. Attaching gives an agent no new rights.
    pub fn doubts(&self, manifest: &Manifest) -> Vec<String> {
        let of_flags = manifest.launch.iter().flat_map(|launch| self.recipe.doubts(launch));
        of_flags.chain(self.recipe.notes.iter().cloned()).filter(|_| self.attach.is_none()).collect()
    }

    /// Fails if there is a doubt, with the error that `--yes` overrules.
    pub fn refuse_for(&self, doubts: &[String]) -> Result<(), Error> {
        if doubts.is_empty() {
            return Ok(());
        }
        let command = shown(&self.command());
        Err(Error::new(Code::BypassUnconfirmed, format!("{}{YES_TO_RUN}`{command}`", doubts.join("; "))))
    }

    /// `extra` has the arguments that will name the new folder.
    pub fn move_to(&mut self, launch: &Launch, cwd: &str, extra: &[String]) {
        let from = std::mem::replace(&mut self.recipe.cwd, cwd.into());
        self.recipe.leave_folder(launch, extra);
        folder::anchor_paths(&mut self.recipe, &from);
    }

    /// A program without a path can be looked for only by the pane's shell.
    pub fn check(&self) -> Result<(), Error> {
        let Recipe { cwd, program, .. } = &self.recipe;
        if !Path::new(cwd).is_dir() {
            let message = format!("the folder {} is gone; create it again to go on there", text::path(cwd));
            return Err(Error::new(Code::FolderMissing, message));
        }
        match program.iter().find(|word| word.starts_with('/') && !Path::new(word).exists()) {
            Some(gone) => {
                let message =
                    format!("the program {} is gone; put it back, or start the agent by hand", text::path(gone));
                Err(Error::new(Code::ProgramMissing, message))
            }
            None => Ok(()),
        }
    }
}

fn continued(launch: &Launch, recipe: Recipe, conversation: Option<&Conversation>) -> Result<Recipe, Error> {
    Ok(recipe.for_earlier_conversation(launch).in_last_modes(launch, &modes::logged(launch, conversation)?))
}

pub fn launch_of(manifest: &Manifest) -> Result<&Launch, Error> {
    let remedy = || format!("{} has no way to resume; add [launch] to its manifest", manifest.agent);
    manifest.launch.as_deref().ok_or_else(|| Error::new(Code::ResumeUnsupported, remedy()))
}

pub fn checked_id(id: &str) -> Result<&str, Error> {
    let remedy = || format!("`{}` is not a conversation's id; see `zentry history`", text::title(id));
    is_plain_id(id).then_some(id).ok_or_else(|| Error::new(Code::ConversationUnknown, remedy()))
}

/// The store that an agent launched this way uses.
pub fn store_of(manifest: &Manifest, recipe: &Recipe) -> Option<Store> {
    Store::of(manifest, variables_of(recipe))
}

/// The store of a running agent, or of one that was parked with this recipe. This may block.
pub fn store_of_agent(manifest: &Manifest, entry: &Entry, parked: Option<&Recipe>) -> Option<Store> {
    match parked.filter(|_| entry.pid.is_none()) {
        Some(recipe) => store_of(manifest, recipe),
        None => Store::of_agent(manifest, entry),
    }
}

fn variables_of(recipe: &Recipe) -> impl Fn(&str) -> Option<OsString> {
    |name| if name == "PWD" { Some(&recipe.cwd) } else { recipe.variables.get(name) }.map(Into::into)
}

/// Returns `None` also for a conversation with no messages.
pub fn locate(manifest: &Manifest, recipe: &Recipe, id: &str) -> Option<Conversation> {
    store_of(manifest, recipe)?.locate(id).ok().filter(Conversation::is_resumable)
}

/// The variables by which a program would take itself for some agent's child.
pub fn markers(catalog: &Catalog) -> impl Iterator<Item = &str> {
    let launches = catalog.manifests().flat_map(|manifest| &manifest.launch);
    launches.flat_map(|launch| &launch.markers).map(String::as_str).chain([LAUNCH_VARIABLE])
}

pub fn new_id() -> String {
    uuid::Uuid::new_v4().to_string()
}
