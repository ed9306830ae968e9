use tokio::join;
use zentry_engine::launch::Recipe;
use zentry_wire::Code;
use zentry_wire::launch::{Restore, RestoreMode, Returning};
use zentry_wire::script::Prompt;
use zentry_wire::status::Certainty;

use crate::resume::roster::{Record, Roster};
use crate::runtime::Handle;
use crate::runtime::fake::{caller, with_session};
use crate::state::launches::LaunchEvent;

/// Each is of a session `work` whose server has gone.
fn load_roster(handle: &Handle, count: u32) {
    let record = |pane: u32| Record {
        session: "work".into(),
        pane,
        agent: "droid".into(),
        conversation: Some(format!("conversation-{pane}")),
        binding: Some(Certainty::Exact),
        prompted: true,
        recipe: Recipe { program: vec!["droid".into()], cwd: "/".into(), ..Recipe::default() },
        ..Record::default()
    };
    handle
        .dispatch(LaunchEvent::RosterLoaded(Roster { agents: (0..count).map(record).collect(), ..Roster::default() }));
}

async fn restore(handle: &Handle, mode: RestoreMode) -> Vec<Returning> {
    handle.call(&caller("a"), Restore { mode, ..Restore::default() }).await.unwrap().agents
}

#[test]
fn two_restores_at_once_open_one_pane_for_each_agent_and_both_tell_of_it() {
    with_session(async |handle, host| {
        load_roster(handle, 5);
        let (first, second) = join!(restore(handle, RestoreMode::All), restore(handle, RestoreMode::All));
        assert_eq!((first.iter().filter(|agent| agent.started).count(), host.pane_count()), (5, 6));
        assert_eq!(first, second);
        assert_eq!(restore(handle, RestoreMode::DryRun).await, []);
    });
}

#[test]
fn an_agent_whose_pane_is_closed_as_it_opens_waits_again() {
    with_session(async |handle, host| {
        load_roster(handle, 1);
        host.closes_panes.set(true);
        let failed = restore(handle, RestoreMode::All).await;
        assert_eq!(failed[0].error.as_deref(), Some("its pane has closed; restore it again"));
        host.closes_panes.set(false);
        let again = restore(handle, RestoreMode::All).await;
        assert_eq!((again[0].started, again[0].conversation.as_deref()), (true, Some("conversation-0")));
    });
}

#[test]
fn a_prompt_s_timeout_also_ends_its_wait_for_an_agent_that_is_starting() {
    with_session(async |handle, _| {
        load_roster(handle, 1);
        restore(handle, RestoreMode::All).await;
        let prompt = serde_json::json!({"target": "%2", "text": "hello", "timeout": 1});
        let error = handle.call(&caller("a"), serde_json::from_value::<Prompt>(prompt).unwrap()).await.unwrap_err();
        assert_eq!(error.code, Code::Timeout);
        assert_eq!(error.message, "timed out: the agent in %2 is still starting, and was sent nothing");
    });
}

#[test]
fn forgetting_does_not_take_an_agent_that_is_on_its_way() {
    with_session(async |handle, host| {
        load_roster(handle, 1);
        let forget = async {
            handle.until(|state| !state.launches.restoring.is_empty()).await;
            restore(handle, RestoreMode::Forget).await
        };
        let (restored, forgotten) = join!(restore(handle, RestoreMode::All), forget);
        assert_eq!((restored[0].started, forgotten.len(), host.pane_count()), (true, 0, 2));
    });
}
