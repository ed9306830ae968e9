//! Finds panes, tasks, callers and other machines' entries by what a person types.

use zentry_engine::checked_name;
use zentry_engine::fact::ProcessId;
use zentry_wire::caller::Caller;
use zentry_wire::request::Origin;
use zentry_wire::status::Explanation;
use zentry_wire::{Code, Entry, EntryId, Error};

use super::{State, tasks};

impl State {
    pub fn find(&self, target: &str, origin: &Origin) -> Result<Entry, Error> {
        let job = || self.engine.jobs().find(|job| job.id.to_string() == target.trim()).map(Ok);
        let pane_or_named_task =
            || self.engine.resolve(target, origin).or_else(|error| self.tasks.named(target).unwrap_or(Err(error)));
        let without_pane = self.remotes.find(target).or_else(|| self.tasks.find(target)).or_else(job);
        Ok(self.decorate(without_pane.unwrap_or_else(pane_or_named_task)?))
    }

    /// Fails for anything but a pane or a task of this machine.
    pub fn explain(&self, target: &str, origin: &Origin) -> Result<Explanation, Error> {
        let entry = self.find(target, origin)?;
        if entry.id.task().is_some() { Ok(tasks::explain(entry)) } else { self.engine.explain(entry) }
    }

    /// The outermost process of the entry's agent, or for a parked one the process that waits in its pane.
    pub fn agent_root(&self, entry: &Entry) -> Option<ProcessId> {
        match entry.parked {
            true => self.launches.parked_in(entry.id.pane()?)?.process,
            false => self.engine.agent_process(entry),
        }
    }

    /// The caller's session, or else the only one.
    pub fn session_of(&self, origin: &Origin) -> Option<u32> {
        let only = || self.sessions.keys().next().copied().filter(|_| self.sessions.len() == 1);
        self.engine.caller_session(origin).or_else(only)
    }

    /// By its id, or by a pane or task that it controls.
    pub fn find_caller(&self, named: &str, origin: &Origin) -> Result<Caller, Error> {
        let of_entry = || match self.engine.resolve(named, origin) {
            Ok(entry) => self.control.caller_of(&entry.id, entry.agent.and(entry.pid)),
            Err(_) => self.control.caller_of(&named.parse().ok()?, None),
        };
        self.control.registry.get(named).or_else(of_entry).cloned().ok_or_else(|| {
            let message = format!("`{named}` is no caller's id, and nothing that one controls; see `zentry caller ls`");
            Error::new(Code::CallerNotFound, message)
        })
    }

    /// Refuses a name that is in use on this machine, unless by `owner`. A shared name would be no use as a target.
    pub fn check_name(&self, name: &str, owner: Option<&EntryId>) -> Result<(), Error> {
        let wanted = checked_name(name)?.to_lowercase();
        let is_same = |name: &String| !wanted.is_empty() && name.to_lowercase() == wanted;
        let mut entries = self.engine.entries().into_iter().chain(self.tasks.entries());
        let holder = match entries.find(|entry| Some(&entry.id) != owner && entry.name.as_ref().is_some_and(is_same)) {
            Some(entry) => entry.target,
            None if self.launches.reserved_names.iter().any(is_same) => "an agent that is starting".into(),
            None => return Ok(()),
        };
        Err(Error::new(Code::NameTaken, format!("{holder} has that name; choose another")))
    }
}
