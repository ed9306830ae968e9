//! Starts an agent on a new conversation, in a tab that nobody is moved to.

use std::sync::Arc;

use zentry_engine::launch::Recipe;
use zentry_engine::manifest::Manifest;
use zentry_engine::text;
use zentry_wire::launch::{LaunchMode, Launched};
use zentry_wire::request::Origin;
use zentry_wire::script::Start;
use zentry_wire::{Code, Error};

use super::names::{self, Reservation};
use super::open::undo_if_failed;
use super::start;
use crate::daemon::blocking;
use crate::daemon::core::{Core, Handle};
use crate::daemon::session::Placement;
use crate::resume::capture;
use crate::resume::plan::Plan;
use crate::resume::roster::Record;
use crate::resume::worktree::Worktree;

pub async fn fresh(
    handle: &Handle,
    manifest: Arc<Manifest>,
    request: Start,
    origin: Origin,
) -> Result<Launched, Error> {
    let reserved = names::reserve(handle, request.name.as_deref()).await?;
    let name = reserved.as_ref().map(Reservation::name);
    if !request.cwd.starts_with('/') {
        return Err(Error::new(
            Code::BadRequest,
            "`cwd` is relative, and the sidecar has no folder; give an absolute path",
        ));
    }
    let session = request.session.clone();
    let server = handle.call(move |core| session_for(core, session, &origin)).await?;
    let variables = capture::variables(&manifest, |variable| request.variables.get(variable).cloned());
    let launch = manifest.launch.as_ref();
    // One that cannot be resumed is still known by its program's name.
    let program = launch.map(|launch| &*launch.command).or(manifest.identity.names().next()).unwrap_or(&manifest.agent);
    let recipe = Recipe { program: vec![program.into()], cwd: request.cwd, variables, ..Recipe::default() };
    let mut plan = Plan { selector: request.args, ..Plan::blank(&manifest, recipe, LaunchMode::Fresh) };
    let prepare = move || {
        plan.check()?;
        let worktree = request.worktree.map(|branch| Worktree::add(&plan.recipe.cwd, &branch)).transpose()?;
        worktree.iter().for_each(|worktree| plan.recipe.cwd.clone_from(&worktree.cwd));
        Ok((plan, worktree))
    };
    let (plan, worktree) = blocking(prepare).await?;
    let tab = text::title(request.tab.as_ref().or(name.as_ref()).unwrap_or(&manifest.agent));
    let started = start(handle, server, Placement::Tab(tab), plan, Record { name, ..Record::default() }).await;
    undo_if_failed(worktree, started).await
}

fn session_for(core: &Core, named: Option<String>, origin: &Origin) -> Result<u32, Error> {
    let only = core.sessions.keys().next().copied().filter(|_| core.sessions.len() == 1);
    let found = match named {
        Some(name) => core.engine.caller_session(&Origin { session: Some(name), ..Origin::default() }),
        None => core.engine.caller_session(origin).or(only),
    };
    found.ok_or_else(|| {
        let running: Vec<&str> = core.sessions.values().map(|session| &*session.health.name).collect();
        let remedy = match running.is_empty() {
            true => "start one with `zentry`".into(),
            false => format!("pass --session with one of {}", running.join(", ")),
        };
        Error::new(Code::TargetNotFound, format!("no one session to start it in; {remedy}"))
    })
}
