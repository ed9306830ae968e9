//! What agents' hooks, and programs that report for themselves, tell the sidecar.

use zentry_engine::attribution::{HookRunner, ReceivedHook};
use zentry_engine::fact::{Fact, PaneKey, SelfReport};
use zentry_engine::hooks;
use zentry_platform::{clock, processes};
use zentry_wire::hook::Hook;
use zentry_wire::request::{Origin, Reported};
use zentry_wire::{Code, Entry, Error};

use super::core::Core;

impl Core {
    pub fn hear_hook(&mut self, hook: Hook) {
        log::debug!("hook from {} (process {:?})", hook.agent, hook.runner);
        match self.heard(&hook) {
            Ok(heard) => self.step(vec![Fact::Hook(Box::new(heard))]),
            Err(why) => log::info!("dropped an event of {}: {why}", hook.agent),
        }
    }

    fn heard(&self, hook: &Hook) -> Result<ReceivedHook, String> {
        let manifest = self.engine.catalog().get(&hook.agent).map_err(|error| error.message)?;
        let event = hooks::interpret(manifest, hook).map_err(|dropped| dropped.to_string())?;
        let pid = hook.runner.ok_or("it does not say which process ran it")?;
        let is_daemon = manifest.identity.daemon_arg.is_some() && manifest.identity.is_daemon(&processes::argv(pid));
        let runner = if is_daemon { HookRunner::Daemon } else { HookRunner::Process(pid) };
        Ok(ReceivedHook { agent: manifest.agent.clone(), runner, at: hook.at.min(clock::now()), event })
    }

    pub fn hear_report(
        &mut self,
        state: Reported,
        message: Option<String>,
        name: String,
        origin: &Origin,
    ) -> Result<Entry, Error> {
        let outside = || {
            Error::new(Code::TargetNotFound, "a report is about the pane that it comes from; run it in a Zellij pane")
        };
        let server_at = origin.ancestors.iter().position(|pid| self.sessions.contains_key(pid)).ok_or_else(outside)?;
        let (under_server, server) = (&origin.ancestors[..server_at], origin.ancestors[server_at]);
        if name.trim().is_empty() {
            return Err(Error::new(Code::BadRequest, "the name is empty; give one, or leave it out"));
        }
        let is_daemon = |pid: &u32| {
            let argv = processes::argv(*pid);
            self.engine.catalog().manifests().any(|manifest| manifest.identity.is_daemon(&argv))
        };
        if under_server.iter().any(is_daemon) {
            return Err(Error::new(
                Code::TargetNotFound,
                "this runs under an agent's shared daemon, so its pane is not known",
            ));
        }
        let pane = PaneKey { server, pane: origin.pane.ok_or_else(outside)? };
        let job = under_server.iter().rev().take(2).next_back().copied().unwrap_or_default();
        self.step(vec![Fact::Report { pane, report: SelfReport { state, message, name, job } }]);
        self.engine.resolve(&zentry_wire::EntryId::from(pane).to_string(), origin)
    }
}
