//! Decides how each agent of an ended session comes back.

use std::sync::Arc;
use std::time::Duration;

use tokio::task::spawn_blocking;
use tokio::time::{Instant, timeout_at};
use zentry_engine::manifest::Catalog;
use zentry_wire::launch::{LaunchMode, Returning};
use zentry_wire::status::Certainty;
use zentry_wire::{Code, Error};

use crate::resume::plan::{self, Plan};
use crate::resume::roster::Record;

const READING: Duration = Duration::from_secs(5);

pub struct Candidate {
    pub record: Record,
    /// `None` if it cannot return.
    pub plan: Option<Plan>,
    pub report: Returning,
}

/// Reads each agent's folder and store. One that hangs does not hold up the others.
pub async fn consider_all(catalog: Catalog, records: Vec<Record>) -> Vec<Candidate> {
    let (catalog, deadline) = (Arc::new(catalog), Instant::now() + READING);
    let read = |record: Record| {
        let (catalog, copy) = (catalog.clone(), record.clone());
        (record, spawn_blocking(move || plan(&catalog, &copy)))
    };
    let mut candidates = Vec::new();
    for (record, reading) in records.into_iter().map(read).collect::<Vec<_>>() {
        let hung = Error::new(Code::FolderMissing, "its folder does not answer; try again when it does");
        let planned = timeout_at(deadline, reading).await.ok().and_then(Result::ok).unwrap_or(Err(hung));
        candidates.push(consider(&catalog, record, planned));
    }
    candidates
}

fn consider(catalog: &Catalog, mut record: Record, planned: Result<Plan, Error>) -> Candidate {
    record.parked.take_if(|_| planned.as_ref().is_ok_and(|plan| plan.way != LaunchMode::Resume));
    let Record { session, seat, agent, name, topic, conversation, recipe, .. } = record.clone();
    let way = planned.as_ref().map_or(LaunchMode::Resume, |plan| plan.way);
    let is_inferred = way == LaunchMode::Resume && record.binding != Some(Certainty::Exact);
    let of_launch = planned.iter().zip(catalog.get(&agent)).flat_map(|(plan, manifest)| plan.doubts(manifest));
    let doubts = (is_inferred.then(|| "its conversation is only inferred".to_owned()).into_iter()).chain(of_launch);
    // Nothing runs until somebody wakes it.
    let doubts = doubts.filter(|_| record.parked.is_none()).collect();
    let report = Returning {
        id: record.id.clone(),
        session,
        tab_name: seat.tab_name,
        agent,
        name,
        topic,
        conversation: conversation.filter(|_| way == LaunchMode::Resume),
        cwd: recipe.cwd,
        way,
        command: planned.as_ref().map(Plan::command).unwrap_or_default(),
        doubts,
        notes: planned.as_ref().map_or(recipe.notes, |plan| plan.recipe.notes.clone()),
        error: planned.as_ref().err().map(|error| error.message.clone()),
        started: false,
        parked: record.parked.is_some(),
    };
    Candidate { plan: planned.ok().map(|plan| record.parked_plan().unwrap_or(plan)), record, report }
}

fn plan(catalog: &Catalog, record: &Record) -> Result<Plan, Error> {
    let (manifest, recipe) = (catalog.get(&record.agent)?, record.recipe.clone());
    let exists = |id: &&str| match manifest.store {
        Some(_) => plan::locate(manifest, &record.recipe, id).is_some(),
        // Agents keep nothing of a conversation in which nothing was said.
        None => record.prompted,
    };
    let plan = match (record.conversation.as_deref().filter(exists), &record.parent) {
        (Some(id), _) => Plan::resume(manifest, recipe, id)?,
        (None, _) if record.prompted && manifest.launch.is_some() => Plan::blank(manifest, recipe, LaunchMode::Pick),
        (None, Some(parent)) => Plan::fork(manifest, recipe, &parent.conversation, &record.id)?,
        (None, None) => Plan::blank(manifest, recipe, LaunchMode::Fresh),
    };
    plan.check().map(|()| plan)
}

#[cfg(test)]
mod tests {
    use zentry_engine::launch::Recipe;

    use super::*;

    #[test]
    fn without_a_store_only_an_agent_that_was_prompted_is_resumed() {
        let way = |agent: &str, conversation: Option<&str>, prompted| {
            let recipe = Recipe { program: vec![agent.into()], cwd: "/".into(), ..Recipe::default() };
            let conversation = conversation.map(String::from);
            let record = Record { agent: agent.into(), conversation, prompted, recipe, ..Record::default() };
            plan(&Catalog::built_in(), &record).unwrap().way
        };
        let id = Some("388394be-3ca5-45a3-927e-fbeaf0dee516");
        assert_eq!([way("droid", id, true), way("droid", id, false)], [LaunchMode::Resume, LaunchMode::Fresh]);
        assert_eq!(way("aider", None, true), LaunchMode::Fresh, "it has no conversations to pick from");
    }
}
