use std::time::Duration;

use tokio::time::sleep;
use zentry_engine::fact::{ConversationUpdate, Fact, ProcessId};
use zentry_engine::launch::Recipe;
use zentry_engine::parking::LastSeen;
use zentry_engine::transcript::Observation;
use zentry_wire::launch::{Restore, RestoreMode};
use zentry_wire::parking::{Park, ParkIdle};
use zentry_wire::status::{Certainty, Subagent, Tokens, Turn};
use zentry_wire::{Code, Entry, State};

use super::idle::due_at;
use crate::resume::roster::{Parked, Phase, Record, Roster};
use crate::runtime::Handle;
use crate::runtime::fake::{FakeHost, caller, with_session};
use crate::state::Event;
use crate::state::launches::LaunchEvent;

const HOUR: u64 = 3_600_000;

async fn refusal(handle: &Handle) -> String {
    sleep(Duration::from_secs(10)).await;
    let error = handle.call(&caller("a"), Park { target: "work:%1".into() }).await.unwrap_err();
    assert_eq!(error.code, Code::ParkRefused, "{error}");
    error.message.split([':', ';']).nth(2).unwrap().trim().into()
}

fn read_transcript(handle: &Handle, host: &FakeHost, change: impl FnOnce(&mut Observation)) {
    let mut read = Observation::default();
    change(&mut read);
    let process = handle.read(|state| state.engine.agent_process(&host.entry(1))).unwrap();
    let update = ConversationUpdate::Transcript { id: "talk".into(), read: Ok(read.into()) };
    handle.dispatch(Event::Observed(vec![Fact::Conversation { pane: host.key(1), process, update }]));
}

#[test]
fn what_is_on_screen_keeps_an_agent_from_being_parked() {
    with_session(async |handle, host| {
        assert_eq!(refusal(handle).await, "its conversation is not exactly known");
        host.bind(1, "talk");
        host.change(1, |agent| agent.draft = "half a thought".into());
        assert_eq!(refusal(handle).await, "it has a draft in its input box");
        host.change(1, |agent| (agent.draft, agent.is_scrolled) = (String::new(), true));
        assert_eq!(refusal(handle).await, "its pane is scrolled back, so it may be working");
        let all = handle.call(&caller("a"), ParkIdle::default()).await.unwrap();
        assert_eq!((all.parked.len(), all.refused.len()), (0, 1));
        host.change(1, |agent| (agent.is_scrolled, agent.is_working) = (false, true));
        assert_eq!(refusal(handle).await, "it is working");
        host.change(1, |agent| agent.dialog = Some("make".into()));
        assert_eq!(refusal(handle).await, "it waits at a dialog");
        assert!(!host.entry(1).parked && host.agent(1).typed.is_empty());
    });
}

#[test]
fn what_its_transcript_has_set_running_keeps_an_agent_from_being_parked() {
    with_session(async |handle, host| {
        host.bind(1, "talk");
        let subagent = |done| Subagent { kind: None, description: None, done, tokens: None };
        read_transcript(handle, host, |read| read.usage.subagents = Some(vec![subagent(true), subagent(false)]));
        assert_eq!(refusal(handle).await, "it has a subagent at work");
        read_transcript(handle, host, |read| read.background_shells = Some(1));
        assert_eq!(refusal(handle).await, "it has a background shell");
        read_transcript(handle, host, |read| read.timer_until = Some(handle.now().millis + HOUR));
        assert_eq!(refusal(handle).await, "it has a timer, which would not fire");
        sleep(Duration::from_millis(HOUR)).await;
        assert_eq!(refusal(handle).await, "there is no way to resume it", "the fake agent has no process to read");
    });
}

#[test]
fn nothing_is_due_before_the_models_cache_has_expired() {
    let due = |cache_read: Option<u64>, calm_since, after| {
        let mut entry = Entry { turn: Some(Turn { started: 0, ended: Some(HOUR), outcome: None }), ..Entry::default() };
        entry.usage.tokens = cache_read.map(|cache_read| Tokens { cache_read, ..Tokens::default() });
        due_at(&entry, calm_since, Duration::from_millis(after))
    };
    assert_eq!([due(Some(5), 0, 1), due(None, 0, 1), due(Some(0), 0, 1)], [2 * HOUR, 2 * HOUR, HOUR + 1]);
    assert_eq!([due(Some(5), 0, 2 * HOUR), due(Some(5), 5 * HOUR, 2 * HOUR)], [3 * HOUR, 7 * HOUR]);
}

#[test]
fn fifty_agents_come_back_parked_at_once_and_one_that_was_parked_needs_no_consent() {
    with_session(async |handle, host| {
        let record = |pane: u32| Record {
            // No process has this pid, so its session has ended.
            server: ProcessId { pid: 1 << 29, start: 1 },
            session: "work".into(),
            pane,
            agent: "droid".into(),
            name: Some(format!("agent-{pane}")),
            conversation: Some(format!("conversation-{pane}")),
            binding: Some(Certainty::Exact),
            prompted: true,
            recipe: Recipe { program: vec!["droid".into()], cwd: "/".into(), ..Recipe::default() },
            ..Record::default()
        };
        let mut agents: Vec<Record> = (0..51).map(record).collect();
        agents[..2].iter_mut().for_each(|it| it.recipe.notes.push("a flag is left out".into()));
        agents[0].parked = Some(Parked { phase: Phase::Waking, last_seen: LastSeen::default() });
        handle.dispatch(LaunchEvent::RosterLoaded(Roster { agents, ..Roster::default() }));
        let began = handle.now().millis;
        let restore = Restore { mode: RestoreMode::Certain, parked: true, ..Restore::default() };
        let restored = handle.call(&caller("a"), restore).await.unwrap().agents;
        assert!(handle.now().millis - began < 10_000);
        assert_eq!(restored.iter().filter(|it| it.started && it.parked).count(), 50);
        assert!(!restored[1].started && !restored[1].parked, "it has a doubt, and was not parked");
        let Entry { parked, state, name, conversation, pid, .. } = host.entry(2);
        assert_eq!((parked, state, pid), (true, Some(State::Idle), None));
        assert_eq!([name.unwrap(), conversation.unwrap()], ["agent-0", "conversation-0"]);
        let kept = handle.read(|state| state.launches.parked_in(host.key(2)).unwrap().recipe.notes.clone());
        assert_eq!(kept, ["a flag is left out"], "waking it must still ask");
        assert_eq!(host.alerts(), []);
    });
}
