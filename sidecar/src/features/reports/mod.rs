//! What agents' hooks, and programs that report for themselves, tell the sidecar.

use zentry_engine::attribution::{HookRunner, ReceivedHook};
use zentry_engine::fact::{Fact, SelfReport};
use zentry_engine::hooks;
use zentry_engine::manifest::Catalog;
use zentry_platform::{clock, processes};
use zentry_wire::hook::Hook;
use zentry_wire::request::Report;
use zentry_wire::{Code, Entry, EntryId, Error, PaneKey};

use crate::runtime::{Call, Handle, Handler, pane_of_process};
use crate::state::Event;

impl Handler for Hook {
    async fn handle(self, handle: &Handle, _: &Call) -> Result<(), Error> {
        log::debug!("hook from {} (process {:?})", self.agent, self.runner);
        match handle.read(|state| interpret(state.engine.catalog(), &self)) {
            Ok(heard) => handle.dispatch(Event::Observed(vec![Fact::Hook(Box::new(heard))])),
            Err(why) => log::info!("dropped an event of {}: {why}", self.agent),
        }
        Ok(())
    }
}

fn interpret(catalog: &Catalog, hook: &Hook) -> Result<ReceivedHook, String> {
    let manifest = catalog.get(&hook.agent).map_err(|error| error.message)?;
    let event = hooks::interpret(manifest, hook).map_err(|dropped| dropped.to_string())?;
    let pid = hook.runner.ok_or("it does not say which process ran it")?;
    let is_daemon = manifest.identity.daemon_arg.is_some() && manifest.identity.is_daemon(&processes::argv(pid));
    let runner = if is_daemon { HookRunner::Daemon } else { HookRunner::Process(pid) };
    Ok(ReceivedHook { agent: manifest.agent.clone(), runner, at: hook.at.min(clock::now()), event })
}

impl Handler for Report {
    async fn handle(self, handle: &Handle, _: &Call) -> Result<Entry, Error> {
        let Self { state, message, name, origin } = self;
        let pane = pane_of_process(handle, &origin.ancestors).await.map(|key| key.pane).or(origin.pane);
        let outside = || {
            Error::new(Code::TargetNotFound, "a report is about the pane that it comes from; run it in a Zellij pane")
        };
        let server_at = origin.ancestors.iter().position(|pid| handle.host(Some(*pid)).is_ok()).ok_or_else(outside)?;
        let (under_server, server) = (&origin.ancestors[..server_at], origin.ancestors[server_at]);
        if name.trim().is_empty() {
            return Err(Error::new(Code::BadRequest, "the name is empty; give one, or leave it out"));
        }
        let catalog = handle.catalog();
        let is_daemon = |argv: Vec<String>| catalog.manifests().any(|manifest| manifest.identity.is_daemon(&argv));
        if under_server.iter().map(|pid| processes::argv(*pid)).any(is_daemon) {
            let message = "this runs under an agent's shared daemon, so its pane is not known";
            return Err(Error::new(Code::TargetNotFound, message));
        }
        let pane = PaneKey { server, pane: pane.ok_or_else(outside)? };
        let job = under_server.iter().rev().take(2).next_back().copied().unwrap_or_default();
        handle.dispatch(Event::Observed(vec![Fact::Report { pane, report: SelfReport { state, message, name, job } }]));
        handle.read(|state| state.find(&EntryId::from(pane).to_string(), &origin))
    }
}
