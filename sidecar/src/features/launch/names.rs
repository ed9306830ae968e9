//! Takes an agent's new name to its tab and to the roster, from which history and usage read it.

use zentry_engine::text;
use zentry_wire::Error;
use zentry_wire::launch::Renamed;

use super::{census, roster_keeper};
use crate::runtime::{Call, Handle, Handler};
use crate::state::State;

impl Handler for Renamed {
    async fn handle(self, handle: &Handle, _: &Call) -> Result<(), Error> {
        if let Some((pane, name)) = self.id.pane().zip(handle.read(|state| new_tab_name(state, &self))) {
            handle.host(Some(pane.server))?.rename_tab(pane.pane, name);
        }
        census::take(handle);
        roster_keeper::save_now(handle).await;
        Ok(())
    }
}

/// `None` unless Zentry named the tab after this agent, and it still has that name and no other agent.
fn new_tab_name(state: &State, Renamed { id, before }: &Renamed) -> Option<String> {
    let entry = state.view().pane(id)?;
    let (agent, location) = (entry.agent.as_ref()?, entry.location()?);
    let has_tab = state.launches.record_of(entry)?.named_its_tab;
    let agents_there = state.view().entries.iter().filter(|it| it.agent.is_some() && it.location() == Some(location));
    // A number follows a name that another tab had.
    let is_numbering =
        |rest: &str| rest.is_empty() || rest.strip_prefix(' ').is_some_and(|it| it.parse::<u32>().is_ok());
    let is_named_after = |name: &String| location.tab_name.strip_prefix(&text::title(name)).is_some_and(is_numbering);
    let is_named_after_it = [before.as_ref(), Some(agent)].into_iter().flatten().any(is_named_after);
    (has_tab && is_named_after_it && agents_there.count() == 1)
        .then(|| text::title(entry.name.as_ref().unwrap_or(agent)))
}
