//! Opens a past conversation in a new pane, or finds the pane that holds it.

use std::env;

use zentry_engine::launch::Recipe;
use zentry_engine::manifest::{Catalog, Manifest};
use zentry_host::Placement;
use zentry_platform::processes::is_alive;
use zentry_wire::launch::{Launched, Resume};
use zentry_wire::{Code, Error, Millis};

use super::open::{focus, open};
use crate::resume::capture;
use crate::resume::plan::{self, Plan};
use crate::resume::roster::{Parent, Record, Roster};
use crate::runtime::{Call, Handle, Handler, blocking};
use crate::state::State;

impl Handler for Resume {
    async fn handle(self, handle: &Handle, call: &Call) -> Result<Launched, Error> {
        let launched = match handle.read(|state| already_open(state, &self)) {
            Some(open) => open,
            None => open_anew(handle, self.clone()).await?,
        };
        if !self.no_focus {
            focus(handle, call, &launched, self.origin).await;
        }
        Ok(launched)
    }
}

fn already_open(state: &State, Resume { id, agent, .. }: &Resume) -> Option<Launched> {
    let is_meant = |name: &&String| agent.as_ref().is_none_or(|agent| agent.eq_ignore_ascii_case(name));
    let mut agents = state.engine.catalog().manifests().map(|manifest| &manifest.agent).filter(is_meant);
    let (agent, pane) = agents.find_map(|agent| Some((agent.clone(), state.launches.holder(agent, id, is_alive)?)))?;
    let entry = state.engine.entry(&pane.into())?;
    let (conversation, command, notes) = (Some(id.clone()), Vec::new(), Vec::new());
    Some(Launched {
        id: entry.id,
        target: entry.target,
        host: None,
        agent,
        conversation,
        parent: None,
        cwd: entry.cwd,
        command,
        notes,
    })
}

async fn open_anew(handle: &Handle, request: Resume) -> Result<Launched, Error> {
    let (catalog, roster) = (handle.catalog(), handle.read(|state| state.launches.roster.clone()));
    let origin = request.origin.clone();
    let (plan, parent) = blocking(move || plan(&catalog, &roster, &request)).await?;
    let (own, server) = handle.read(|state| (state.engine.caller_session(&origin), state.session_of(&origin)));
    let message = "no one session to resume it in; run this in a pane, or start one with `zentry`";
    let (server, placement) =
        (server.ok_or(Error::new(Code::TargetNotFound, message))?, Placement::Near(own.and(origin.pane)));
    open(handle, server, placement, plan, Record { prompted: true, parent, ..Record::default() }).await
}

fn plan(catalog: &Catalog, roster: &Roster, request: &Resume) -> Result<(Plan, Option<Parent>), Error> {
    let id = plan::checked_id(&request.id)?;
    let manifests = match &request.agent {
        Some(agent) => vec![catalog.get(agent)?],
        None => catalog.manifests().collect(),
    };
    let mut found = manifests.iter().filter_map(|manifest| Some((manifest, find(manifest, roster, request)?)));
    let Some((manifest, (recipe, parent))) = found.next() else {
        if let [only] = manifests[..] {
            plan::launch_of(only)?;
        }
        return Err(Error::new(
            Code::ConversationUnknown,
            format!("no conversation has the id {id}; see `zentry history`"),
        ));
    };
    if let Some((other, _)) = found.next() {
        let message = format!("both {} and {} have a conversation {id}; pass --agent", manifest.agent, other.agent);
        return Err(Error::new(Code::TargetAmbiguous, message));
    }
    let plan = Plan::resume(manifest, recipe, id)?;
    plan.check()?;
    if !request.yes {
        plan.refuse_for(&plan.doubts(manifest))?;
    }
    Ok((plan, parent))
}

/// The way that it was last launched, or else the plain way in its folder.
fn find(manifest: &Manifest, roster: &Roster, request: &Resume) -> Option<(Recipe, Option<Parent>)> {
    let launch = manifest.launch.as_ref()?;
    let recorded = roster.recipe_of(&manifest.agent, &request.id).cloned();
    let variable =
        |name: &str| request.variables.as_ref().map_or_else(|| env::var(name).ok(), |set| set.get(name).cloned());
    let caller = |name: &str| request.variables.as_ref()?.get(name).cloned();
    let plain = Recipe::plain(launch, caller("PWD").unwrap_or_default(), capture::variables(manifest, variable));
    let unrecorded = |mut plain: Recipe, created: Option<Millis>| {
        if roster.forgotten_until.is_some() && created <= roster.forgotten_until {
            plain.notes.push("it is older than the record of launches, so its flags are not known".into());
        }
        plain
    };
    if manifest.store.is_none() {
        // Nothing can tell whether such an id exists, so it takes the user's word.
        return Some((recorded.or(request.agent.as_ref().map(|_| unrecorded(plain, None)))?, None));
    }
    let in_store = |recipe: Recipe| Some((plan::locate(manifest, &recipe, &request.id)?, recipe));
    let (conversation, recipe) = recorded.and_then(in_store).or_else(|| {
        let (conversation, plain) = in_store(plain)?;
        let plain = unrecorded(plain, conversation.created);
        let cwd = conversation.cwd.clone().unwrap_or(plain.cwd);
        Some((conversation, Recipe { cwd, ..plain }))
    })?;
    let parent = conversation.parent.map(|id| {
        let label = plan::locate(manifest, &recipe, &id).and_then(|parent| parent.label().map(String::from));
        Parent { label: zentry_engine::text::one_line(&label.unwrap_or_else(|| id.clone()), 60), conversation: id }
    });
    Some((recipe, parent))
}

#[cfg(test)]
mod tests {
    use zentry_wire::request::Origin;

    use super::*;

    #[test]
    fn a_conversation_whose_flags_were_forgotten_is_asked_about() {
        let resume_oldest_of = |count: u64, flags: &[&str]| {
            let mut roster = Roster::default();
            for number in 0..count {
                let flags = flags.iter().map(|flag| vec![flag.to_string()]).collect();
                let recipe = Recipe { program: vec!["droid".into()], flags, cwd: "/".into(), ..Recipe::default() };
                let (agent, conversation) = ("droid".into(), Some(format!("id{number}")));
                roster.remember(Record { agent, conversation, prompted: true, recipe, ..Record::default() }, number);
            }
            let (agent, variables) = (Some("droid".into()), Some([("PWD".into(), "/".into())].into()));
            let (id, origin) = ("id0".into(), Origin::default());
            let request = Resume { id, agent, variables, no_focus: true, yes: false, origin };
            plan(&Catalog::built_in(), &roster, &request).map(|(plan, _)| plan.command().len()).map_err(|it| it.code)
        };
        assert_eq!(resume_oldest_of(500, &["--use-spec"]), Ok(4));
        assert_eq!(resume_oldest_of(501, &["--use-spec"]), Err(Code::BypassUnconfirmed));
        assert_eq!(resume_oldest_of(501, &[]), Ok(3));
    }
}
