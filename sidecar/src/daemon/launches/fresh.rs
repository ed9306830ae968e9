//! Starts an agent on a new conversation, in a tab that nobody is moved to.

use std::sync::Arc;

use zentry_engine::checked_name;
use zentry_engine::launch::Recipe;
use zentry_engine::manifest::Manifest;
use zentry_engine::text;
use zentry_wire::launch::{Launched, Way};
use zentry_wire::request::Origin;
use zentry_wire::script::Start;
use zentry_wire::{Code, Error};

use super::start;
use crate::daemon::blocking;
use crate::daemon::core::{Core, Handle};
use crate::daemon::session::Placement;
use crate::resume::plan::Plan;
use crate::resume::roster::Record;
use crate::resume::{capture, worktree};

pub async fn fresh(
    handle: &Handle,
    manifest: Arc<Manifest>,
    request: Start,
    origin: Origin,
) -> Result<Launched, Error> {
    let name = request.name.as_deref().map(checked_name).transpose()?.filter(|name| !name.is_empty());
    if !request.cwd.starts_with('/') {
        return Err(Error::new(
            Code::BadRequest,
            "`cwd` is relative, and the sidecar has no folder; give an absolute path",
        ));
    }
    let (session, wanted) = (request.session.clone(), name.clone());
    let server =
        handle.call(move |core| check_free(core, wanted).and_then(|()| session_for(core, session, &origin))).await?;
    let variables = capture::variables(&manifest, |variable| request.variables.get(variable).cloned());
    let launch = manifest.launch.as_ref();
    // One that cannot be resumed is still known by its program's name.
    let program = launch.map(|launch| &*launch.command).or(manifest.identity.names().next()).unwrap_or(&manifest.agent);
    let flags = launch.map(|launch| launch.lasting_flags(&request.args)).unwrap_or_default();
    let recipe = Recipe { program: vec![program.into()], flags, cwd: request.cwd, variables, notes: Vec::new() };
    let mut plan = Plan { selector: request.args, ..Plan::blank(&manifest, recipe, Way::Fresh) };
    plan.check()?;
    if let Some(branch) = request.worktree {
        let cwd = plan.recipe.cwd.clone();
        plan.recipe.cwd = blocking(move || worktree::add(&cwd, &branch)).await?;
    }
    let tab = text::title(request.tab.as_ref().or(name.as_ref()).unwrap_or(&manifest.agent));
    start(handle, server, Placement::Tab(tab), plan, Record { name, ..Record::default() }).await
}

/// A second agent of one name would make it useless as a target.
fn check_free(core: &Core, name: Option<String>) -> Result<(), Error> {
    let name = name.map(|name| name.to_lowercase());
    let has_it =
        |entry: &zentry_wire::Entry| name.is_some() && entry.name.as_ref().map(|name| name.to_lowercase()) == name;
    match core.engine.entries().into_iter().find(has_it) {
        Some(entry) => Err(Error::new(Code::NameTaken, format!("{} has that name; choose another", entry.target))),
        None => Ok(()),
    }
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
