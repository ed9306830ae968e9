use std::time::Duration;

use tokio::join;
use tokio::time::sleep;
use zentry_engine::fact::{Fact, Need};
use zentry_engine::manifest::Verdict;
use zentry_engine::witness::{Source, StateReport};
use zentry_wire::caller::{Caller, TakeBack, Terminal};
use zentry_wire::script::{Answer, Choice, Prompt, ReadDialog};
use zentry_wire::status::Outcome;
use zentry_wire::stop::Interrupt;
use zentry_wire::{Code, Entry, EntryId, Error};

use crate::runtime::fake::{LATENCY, caller, with_session};
use crate::runtime::{Call, Handle, Handler};
use crate::state::Event;

/// From JSON, as a caller writes it.
async fn call<M: Handler + serde::de::DeserializeOwned>(
    handle: &Handle,
    who: &str,
    params: serde_json::Value,
) -> Result<M::Result, Code> {
    handle.call(&caller(who), serde_json::from_value::<M>(params).unwrap()).await.map_err(|Error { code, .. }| code)
}

async fn prompt(handle: &Handle, who: &str, text: &str) -> Result<(), Code> {
    call::<Prompt>(handle, who, serde_json::json!({"target": "%1", "text": text})).await.map(drop)
}

async fn approve(handle: &Handle, who: &str, dialog: &str) -> Result<(), Code> {
    call::<Answer>(handle, who, serde_json::json!({"target": "%1", "choice": "approve", "dialog": dialog}))
        .await
        .map(drop)
}

async fn dialog_id(handle: &Handle) -> String {
    handle.call(&caller("a"), ReadDialog { target: "%1".into(), all_options: false }).await.unwrap().dialog
}

#[test]
fn prompts_that_come_together_each_get_a_turn_in_order() {
    with_session(async |handle, host| {
        let agent = async {
            for count in 1..=3 {
                host.until(1, |agent| agent.prompts.len() == count).await;
                sleep(Duration::from_secs(30)).await;
                assert_eq!((host.agent(1).prompts.len(), host.agent(1).draft), (count, String::new()));
                host.change(1, |agent| agent.is_working = false);
            }
        };
        let (a, b, c, ()) =
            join!(prompt(handle, "a", "one"), prompt(handle, "b", "two"), prompt(handle, "c", "three"), agent);
        assert_eq!([a, b, c], [Ok(()); 3]);
        assert_eq!(host.agent(1).prompts, ["one", "two", "three"]);
    });
}

#[test]
fn a_dialog_that_opens_at_any_moment_never_gets_the_enter_of_a_prompt() {
    let mut refusals = 0;
    // The last look and the key that follows it are two requests, and nothing can close the gap between them.
    for delay in (0..30).map(|step| LATENCY * step) {
        with_session(async |handle, host| {
            let open = async {
                sleep(delay).await;
                host.change(1, |agent| agent.dialog = Some("rm -rf build".into()));
            };
            let (outcome, ()) = join!(prompt(handle, "a", "go on"), open);
            assert_eq!(outcome, Err(Code::AgentBlocked), "after {delay:?}");
            assert!(!host.agent(1).typed.contains(&"\r".into()), "after {delay:?}");
            refusals += usize::from(host.agent(1).typed.is_empty());
            host.until(1, |agent| !agent.is_held).await;
        });
    }
    assert!((1..30).contains(&refusals), "the moments must lie on both sides of the paste");
}

#[test]
fn a_draft_begun_just_before_the_hold_is_not_typed_over() {
    with_session(async |handle, host| {
        let person = async {
            sleep(LATENCY * 3 / 2).await;
            host.change(1, |agent| agent.draft = "mine".into());
        };
        assert_eq!(join!(prompt(handle, "a", "go on"), person).0, Err(Code::DraftPresent));
        assert_eq!((host.agent(1).typed.len(), host.agent(1).draft), (0, "mine".into()));
    });
}

#[test]
fn a_prompt_is_not_taken_for_sent_while_its_agent_redraws() {
    with_session(async |handle, host| {
        host.change(1, |agent| agent.redraws = true);
        let agent = async {
            host.until(1, |agent| agent.shows.is_some()).await;
            sleep(Duration::from_secs(1)).await;
            host.change(1, |agent| agent.shows = None);
        };
        assert_eq!(join!(prompt(handle, "a", "go on"), agent).0, Ok(()));
        assert_eq!(host.agent(1).prompts, ["go on"]);
    });
}

#[test]
fn a_person_who_takes_the_pane_back_stops_the_enter() {
    with_session(async |handle, host| {
        let person = async {
            host.until(1, |agent| agent.draft == "go on").await;
            handle.call(&caller("person"), TakeBack { id: EntryId::from(host.key(1)).into() }).await.unwrap();
        };
        assert_eq!(join!(prompt(handle, "a", "go on"), person).0, Err(Code::ControlTaken));
        assert_eq!((host.agent(1).prompts.len(), host.agent(1).is_held), (0, false));
    });
}

#[test]
fn a_prompt_that_is_half_typed_is_finished_when_its_caller_leaves() {
    with_session(async |handle, host| {
        tokio::select! {
            _ = prompt(handle, "a", "go on") => panic!("it was sent before it was pasted"),
            () = host.until(1, |agent| agent.draft == "go on") => {}
        }
        host.until(1, |agent| agent.is_working && !agent.is_held).await;
        assert_eq!(host.agent(1).prompts, ["go on"]);
    });
}

#[test]
fn of_two_answers_to_one_dialog_only_one_presses_a_key() {
    with_session(async |handle, host| {
        host.change(1, |agent| agent.dialog = Some("make".into()));
        let dialog = dialog_id(handle).await;
        let (a, b) = join!(approve(handle, "a", &dialog), approve(handle, "b", &dialog));
        assert_eq!((a.or(b), a.and(b)), (Ok(()), Err(Code::DialogChanged)));
        assert_eq!(host.agent(1).typed, ["1"]);
    });
}

#[test]
fn the_dialog_after_one_that_was_answered_from_elsewhere_is_announced() {
    with_session(async |handle, host| {
        for command in ["make", "make test"] {
            host.change(1, |agent| (agent.is_working, agent.dialog) = (true, Some(command.into())));
            approve(handle, "a", &dialog_id(handle).await).await.unwrap();
        }
        assert_eq!(host.alerts(), [Need::Blocked; 2]);
    });
}

#[test]
fn a_dialog_that_is_drawn_well_after_a_witness_told_of_it_is_still_given_time() {
    for (asked, drawn) in [(0, 600), (0, 3000), (2000, 3000)] {
        with_session(async |handle, host| {
            host.change(1, |agent| agent.is_working = true);
            let process = handle.read(|state| state.engine.agent_process(&host.entry(1))).unwrap();
            let (at, detail) = (handle.now().millis, Some("approve Bash".into()));
            let state_report = Some(StateReport { verdict: Verdict::Blocked, at, detail });
            let told = Fact::StateReport { pane: host.key(1), process, source: Source::StatusFile, state_report };
            handle.dispatch(Event::Observed(vec![told]));
            let agent = async {
                sleep(Duration::from_millis(drawn)).await;
                host.change(1, |agent| agent.dialog = Some("make".into()));
                sleep(Duration::from_millis(700)).await;
                assert!(host.agent(1).typed.is_empty(), "an agent would ignore the key");
            };
            let answer = async {
                sleep(Duration::from_millis(asked)).await;
                call::<Answer>(handle, "a", serde_json::json!({"target": "%1", "choice": "approve"})).await
            };
            assert_eq!(join!(answer, agent).0.map(drop), Ok(()), "asked at {asked}, drawn at {drawn}");
            assert_eq!(host.agent(1).typed, ["1"]);
        });
    }
}

#[test]
fn an_answer_does_not_reach_a_dialog_that_has_replaced_its_own() {
    with_session(async |handle, host| {
        host.change(1, |agent| agent.dialog = Some("make".into()));
        let dialog = dialog_id(handle).await;
        let replace = async {
            sleep(LATENCY * 3 / 2).await;
            host.change(1, |agent| agent.dialog = Some("rm -rf build".into()));
        };
        assert_eq!(join!(approve(handle, "a", &dialog), replace).0, Err(Code::DialogChanged));
        assert!(host.agent(1).typed.is_empty());
        assert!(host.entry(1).unseen, "an answer that was not given marks nothing as read");
    });
}

#[test]
fn a_pane_that_is_scrolled_back_in_a_turn_ends_the_wait() {
    with_session(async |handle, host| {
        host.change(1, |agent| (agent.is_working, agent.is_scrolled) = (true, true));
        assert_eq!(prompt(handle, "a", "go on").await, Err(Code::PaneScrolled));
        assert!(host.agent(1).typed.is_empty());
    });
}

async fn interrupt(handle: &Handle, who: &str) -> Result<Entry, Code> {
    call::<Interrupt>(handle, who, serde_json::json!({"target": "%1"})).await
}

#[test]
fn of_two_interrupts_only_one_presses_a_key() {
    with_session(async |handle, host| {
        assert_eq!(interrupt(handle, "a").await, Err(Code::NotWorking));
        host.change(1, |agent| agent.is_working = true);
        let (a, b) = join!(interrupt(handle, "a"), interrupt(handle, "b"));
        assert_eq!((a.unwrap().outcome(), b), (Some(Outcome::Interrupted), Err(Code::NotWorking)));
        assert_eq!(host.agent(1).typed, ["\x1b"]);
    });
}

#[test]
fn an_interrupt_that_leaves_no_trace_on_screen_is_still_the_outcome() {
    with_session(async |handle, host| {
        host.change(1, |agent| (agent.is_working, agent.hides_interrupt) = (true, true));
        assert_eq!(interrupt(handle, "a").await.unwrap().outcome(), Some(Outcome::Interrupted));
    });
}

#[test]
fn a_turn_that_has_just_ended_gets_no_key_though_its_state_still_says_working() {
    with_session(async |handle, host| {
        host.change(1, |agent| agent.is_working = true);
        host.change(1, |agent| agent.is_working = false);
        assert_eq!(interrupt(handle, "a").await.unwrap().outcome(), Some(Outcome::Done));
        assert!(host.agent(1).typed.is_empty());
    });
}

#[test]
fn a_dialog_is_interrupted_only_within_a_turn() {
    with_session(async |handle, host| {
        host.change(1, |agent| agent.dialog = Some("trust".into()));
        assert_eq!((interrupt(handle, "a").await, host.agent(1).typed.len()), (Err(Code::AgentBlocked), 0));
        host.change(1, |agent| (agent.dialog, agent.is_working) = (None, true));
        host.change(1, |agent| agent.dialog = Some("make".into()));
        assert!(interrupt(handle, "a").await.unwrap().is_at_rest());
        assert_eq!(host.agent(1).typed, ["\x1b"]);
    });
}

#[test]
fn a_persons_prompt_shows_no_controller_and_ends_a_callers_driving() {
    with_session(async |handle, host| {
        prompt(handle, "lead", "one").await.unwrap();
        assert_eq!(host.entry(1).controller.unwrap().label, "lead");
        host.change(1, |agent| agent.is_working = false);
        let request = Prompt { target: "%1".into(), text: "two".into(), wait: false, queue: false, timeout: None };
        let (person, while_typed) = (Call::on_behalf_of(None), async {
            host.until(1, |agent| agent.draft == "two" && agent.is_held).await;
            host.entry(1).controller
        });
        let (prompted, controller) = join!(handle.call(&person, request), while_typed);
        assert_eq!((controller, prompted.unwrap().entry.controller), (None, None));
    });
}

#[test]
fn a_lead_says_which_of_its_helpers_is_blocked() {
    with_session(async |handle, host| {
        let lead = host.add_agent();
        let origin = Some(Terminal::Zellij { server_pid: host.server, session_name: "work".into(), pane_id: lead });
        let call = Call::on_behalf_of(Some(Caller { origin, ..Caller::default() }));
        let request = Prompt { target: "%1".into(), text: "go".into(), wait: false, queue: false, timeout: None };
        handle.call(&call, request).await.unwrap();
        host.change(lead, |agent| agent.is_working = true);
        assert_eq!(host.entry(lead).detail, None);
        host.change(1, |agent| agent.dialog = Some("make".into()));
        assert_eq!(host.entry(lead).detail.as_deref(), Some("waiting for claude"));
        host.change(1, |agent| agent.dialog = None);
        assert_eq!(host.entry(lead).detail, None);
    });
}

#[test]
fn a_reason_follows_its_denial_as_a_prompt_and_a_bad_one_denies_nothing() {
    with_session(async |handle, host| {
        host.change(1, |agent| agent.dialog = Some("rm -rf build".into()));
        let dialog = Some(dialog_id(handle).await);
        let deny = async |reason: &str| {
            let answer =
                Answer { reason: Some(reason.into()), ..Answer::new("work:1".into(), Choice::Deny, dialog.clone()) };
            handle.call(&caller("a"), answer).await.map(drop).map_err(|error| error.code)
        };
        assert_eq!(deny("!ls").await, Err(Code::BadPrompt));
        assert!(host.agent(1).typed.is_empty());
        assert_eq!(deny("Keep the build").await, Ok(()));
        assert_eq!((&*host.agent(1).typed[0], host.agent(1).prompts), ("\x1b", vec!["Keep the build".to_owned()]));
    });
}

#[test]
fn enter_is_never_pressed_in_a_dialog_whose_cursor_does_not_move() {
    with_session(async |handle, host| {
        host.change(1, |agent| agent.dialog = Some("rm -rf build".into()));
        let answer = Answer::new("work:1".into(), Choice::Number(3), Some(dialog_id(handle).await));
        assert_eq!(handle.call(&caller("a"), answer).await.unwrap_err().code, Code::AnswerNotTaken);
        assert_eq!(host.agent(1).typed, ["\x1b[B"]);
        host.until(1, |agent| !agent.is_held).await;
    });
}

#[test]
fn enter_takes_no_completion_and_a_prompt_that_was_completed_all_the_same_is_not_sent() {
    with_session(async |handle, host| {
        assert_eq!(prompt(handle, "a", "explain @ca").await, Ok(()));
        host.change(1, |agent| agent.is_working = false);
        assert_eq!(prompt(handle, "a", "add 5%").await, Err(Code::PromptNotStarted));
        assert_eq!(host.agent(1).prompts, ["explain @ca"]);
    });
}
