//! Starts an agent on a new conversation, in a tab that nobody is moved to.

use std::path::Path;

use zentry_engine::launch::Recipe;
use zentry_engine::manifest::Manifest;
use zentry_engine::text;
use zentry_git::worktree::{NewWorktree, Uncommitted};
use zentry_host::Placement;
use zentry_platform::paths;
use zentry_wire::launch::{LaunchFresh, LaunchMode, Launched};
use zentry_wire::request::Origin;
use zentry_wire::{Code, Error};

use super::open::{Reservation, open, settle_worktree};
use crate::resume::capture;
use crate::resume::plan::Plan;
use crate::resume::roster::Record;
use crate::runtime::{Call, Handle, Handler, blocking};
use crate::state::State;

impl Handler for LaunchFresh {
    async fn handle(self, handle: &Handle, call: &Call) -> Result<Launched, Error> {
        let (manifest, request) = (handle.catalog().get(&self.0.agent)?.clone(), self.0);
        let reserved = Reservation::new(handle, request.name.as_deref())?;
        if !request.cwd.starts_with('/') {
            let message = "`cwd` is relative, and the sidecar has no folder; give an absolute path";
            return Err(Error::new(Code::BadRequest, message));
        }
        let server = handle.read(|state| session_for(state, request.session, &call.origin()))?;
        let variables = capture::variables(&manifest, |variable| request.variables.get(variable).cloned());
        let program = program_of(&manifest);
        let recipe = Recipe { program: vec![program.into()], cwd: request.cwd, variables, ..Recipe::default() };
        let mut plan = Plan { selector: request.args, ..Plan::blank(&manifest, recipe, LaunchMode::Fresh) };
        let prepare = move || {
            plan.recipe.cwd = existing_folder(&plan.recipe.cwd)?;
            plan.check()?;
            let add = |branch: String| NewWorktree::add(&plan.recipe.cwd, &branch, Uncommitted::Leave);
            let worktree = request.worktree.map(add).transpose()?;
            worktree.iter().for_each(|worktree| plan.recipe.cwd.clone_from(&worktree.cwd));
            Ok((plan, worktree))
        };
        let (plan, worktree) = blocking(prepare).await?;
        let tab = text::title(request.tab.as_ref().or(reserved.name.as_ref()).unwrap_or(&manifest.agent));
        let placement = if request.tab.is_some() { Placement::Tab(tab) } else { Placement::NewTab(tab) };
        let record = Record { name: reserved.name.clone(), named_its_tab: request.tab.is_none(), ..Record::default() };
        settle_worktree(handle, call, worktree, open(handle, server, placement, plan, record).await).await
    }
}

/// An agent that cannot be resumed is still known by its program's name.
pub fn program_of(manifest: &Manifest) -> &str {
    let command = manifest.launch.as_ref().map(|launch| &*launch.command);
    command.or(manifest.identity.names().next()).unwrap_or(&manifest.agent)
}

fn existing_folder(path: &str) -> Result<String, Error> {
    let found = Path::new(path).canonicalize().ok().filter(|folder| folder.is_dir());
    found.and_then(|folder| folder.into_os_string().into_string().ok()).ok_or_else(|| {
        let shown = text::path(&paths::short(Path::new(path)));
        Error::new(Code::FolderMissing, format!("there is no folder {shown}; name one that is there"))
    })
}

fn session_for(state: &State, named: Option<String>, origin: &Origin) -> Result<u32, Error> {
    let found = match named {
        Some(name) => state.engine.caller_session(&Origin { session: Some(name), ..Origin::default() }),
        None => state.session_of(origin),
    };
    found.ok_or_else(|| {
        let running: Vec<&str> = state.sessions.values().map(|session| &*session.health.name).collect();
        let remedy = match running.is_empty() {
            true => "start one with `zentry`".into(),
            false => format!("pass --session with one of {}", running.join(", ")),
        };
        Error::new(Code::TargetNotFound, format!("no one session to start it in; {remedy}"))
    })
}
