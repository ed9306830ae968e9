//! Keeps names unique, since a name that two agents have is no use as a target.

use std::sync::Arc;

use zentry_engine::checked_name;
use zentry_wire::{Code, Entry, Error};

use crate::daemon::core::{Core, Handle};

/// Keeps a name from others while its agent's pane is being opened.
pub struct Reservation(Arc<str>);

impl Reservation {
    pub fn name(&self) -> String {
        self.0.to_string()
    }
}

/// `None` for no name, or an empty one.
pub async fn reserve(handle: &Handle, name: Option<&str>) -> Result<Option<Reservation>, Error> {
    let Some(name) = name.map(checked_name).transpose()?.filter(|name| !name.is_empty()) else { return Ok(None) };
    let reserve = move |core: &mut Core| {
        core.check_name(&name, None)?;
        let name: Arc<str> = name.into();
        core.launches.reserved_names.retain(|reserved| reserved.strong_count() > 0);
        core.launches.reserved_names.push(Arc::downgrade(&name));
        Ok(Some(Reservation(name)))
    };
    handle.call(reserve).await
}

impl Core {
    /// Refuses a name that is in use on the machine of `owner`, which may itself have it.
    pub fn check_name(&self, name: &str, owner: Option<&Entry>) -> Result<(), Error> {
        let wanted = checked_name(name)?.to_lowercase();
        let is_same = |name: &str| !wanted.is_empty() && name.to_lowercase() == wanted;
        let (host, own_id) = (owner.and_then(|owner| owner.host.as_ref()), owner.map(|owner| &owner.id));
        let has_it = |entry: &Entry| {
            entry.host.as_ref() == host && Some(&entry.id) != own_id && entry.name.as_deref().is_some_and(is_same)
        };
        let mirrors = self.remotes.mirrors();
        let mut entries =
            self.engine.entries().into_iter().chain(self.tasks.entries()).chain(mirrors.entries().cloned());
        let mut reserved = self.launches.reserved_names.iter().filter_map(|reserved| reserved.upgrade());
        let holder = match entries.find(has_it) {
            Some(entry) => entry.target,
            None if host.is_none() && reserved.any(|name| is_same(&name)) => "an agent that is starting".into(),
            None => return Ok(()),
        };
        Err(Error::new(Code::NameTaken, format!("{holder} has that name; choose another")))
    }
}
