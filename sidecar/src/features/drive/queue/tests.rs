use std::time::Duration;

use tokio::join;
use tokio::task::JoinHandle;
use tokio::time::sleep;
use zentry_engine::fact::Need;
use zentry_host::Host;
use zentry_wire::script::{Lock, Prompt, WaitStatus};
use zentry_wire::stop::Interrupt;

use super::file::{QueueFile, Storage};
use super::*;
use crate::runtime::fake::{FAILED, FakeHost, INTERRUPTED, LATENCY, caller, with_session};
use crate::state::control::ControlEvent;
use crate::state::queue::Queue;

const LONG: Duration = Duration::from_secs(30);

/// With an agent that is at work.
fn with_queue(test: impl AsyncFnOnce(&Handle, &FakeHost, JoinHandle<()>)) {
    with_session(async |handle, host| {
        *handle.resource::<QueueFile>().0.lock().await = Storage::Memory(Queue::default());
        host.change(1, |agent| agent.is_working = true);
        test(handle, host, handle.spawn(watcher::run)).await;
    });
}

async fn add(handle: &Handle, text: &str) -> Result<u32, Code> {
    let prompt = Prompt { target: "%1".into(), text: text.into(), wait: false, queue: true, timeout: None };
    handle.call(&caller("a"), prompt).await.map(|prompted| prompted.entry.queued).map_err(|error| error.code)
}

async fn resume(handle: &Handle, target: &str, yes: bool) -> Result<(), Code> {
    handle.call(&caller("a"), ResumeQueue { target: target.into(), yes }).await.map(drop).map_err(|error| error.code)
}

async fn end_turn(host: &FakeHost, ending: Option<&'static str>) {
    host.change(1, |agent| (agent.is_working, agent.ending) = (false, ending));
    sleep(LONG).await;
}

#[track_caller]
fn expect(host: &FakeHost, prompts: &[&str], queued: u32, paused: Option<&str>) {
    let entry = host.entry(1);
    assert_eq!(host.agent(1).prompts, prompts);
    assert_eq!((entry.queued, entry.queue_paused.as_deref()), (queued, paused));
}

#[test]
fn each_prompt_gets_a_turn_and_only_the_last_turn_calls_the_user() {
    with_queue(async |handle, host, _| {
        assert_eq!([add(handle, "one").await, add(handle, "two").await], [Ok(1), Ok(2)]);
        let turns = async {
            let mut views = handle.views();
            for (sent, queued) in [(&["one"][..], 1), (&["one", "two"], 0)] {
                tokio::select! {
                    () = end_turn(host, None) => expect(host, sent, queued, None),
                    _ = views.wait_for(|view| view.entries[0].attention) => panic!("it called between turns"),
                }
            }
            assert_eq!(host.alerts(), []);
            end_turn(host, None).await;
        };
        let (wait, who) =
            (WaitStatus { target: "%1".into(), status: vec![zentry_wire::State::Done], timeout: None }, caller("a"));
        assert_eq!(join!(handle.call(&who, wait), turns).0.unwrap().queued, 0);
        assert_eq!(host.alerts(), [Need::Done]);
    });
}

#[test]
fn a_turn_that_ends_badly_pauses_it_until_it_is_resumed() {
    for (ending, why) in [(FAILED, "a turn failed"), (INTERRUPTED, "a turn was interrupted")] {
        with_queue(async |handle, host, _| {
            // The screen shows the ending before the state does.
            host.change(1, |agent| (agent.is_working, agent.ending) = (false, Some(ending)));
            sleep(LATENCY * 20).await;
            add(handle, "one").await.unwrap();
            sleep(LONG).await;
            expect(host, &[], 1, Some(why));
            host.change(1, |agent| agent.is_working = true);
            end_turn(host, None).await;
            expect(host, &[], 1, Some(why));
            resume(handle, "%1", false).await.unwrap();
            sleep(LONG).await;
            expect(host, &["one"], 0, None);
            end_turn(host, Some(ending)).await;
            add(handle, "two").await.unwrap();
            let wait = WaitStatus { target: "%1".into(), status: vec![zentry_wire::State::Done], timeout: Some(30.0) };
            let waited = handle.call(&caller("a"), wait).await.map_err(|error| error.code);
            assert_eq!(waited, Err(Code::Timeout), "the turn before does not end the wait");
            expect(host, &["one", "two"], 0, None);
        });
    }
}

#[test]
fn an_interrupt_pauses_it_even_if_the_turn_seems_to_end_well() {
    with_queue(async |handle, host, _| {
        add(handle, "one").await.unwrap();
        let (who, agent) = (caller("a"), async {
            host.until(1, |agent| !agent.is_working).await;
            end_turn(host, None).await;
        });
        join!(handle.call(&who, Interrupt { target: "%1".into() }), agent).0.unwrap();
        expect(host, &[], 1, Some("a turn was interrupted"));
    });
}

#[test]
fn a_dialog_a_draft_and_a_lock_hold_it_only_while_they_last() {
    with_queue(async |handle, host, _| {
        add(handle, "one").await.unwrap();
        host.change(1, |agent| agent.dialog = Some("make".into()));
        expect(host, &[], 1, Some("a dialog is open"));
        host.change(1, |agent| (agent.dialog, agent.draft) = (None, "mine".into()));
        end_turn(host, None).await;
        expect(host, &[], 1, Some("a draft is in its input box"));
        assert_eq!(host.alerts(), [Need::Blocked, Need::Done]);
        handle.call(&caller("b"), Lock { target: "%1".into(), seconds: Some(45.0) }).await.unwrap();
        host.change(1, |agent| agent.draft.clear());
        sleep(LONG).await;
        expect(host, &[], 1, Some("another caller controls it"));
        sleep(LONG).await;
        expect(host, &["one"], 0, None);
    });
}

#[test]
fn a_dialog_between_the_paste_and_its_enter_only_delays_it() {
    with_queue(async |handle, host, _| {
        add(handle, "one").await.unwrap();
        host.change(1, |agent| agent.is_working = false);
        host.until(1, |agent| agent.draft == "one").await;
        host.change(1, |agent| agent.dialog = Some("trust".into()));
        sleep(LONG).await;
        expect(host, &[], 1, Some("a dialog is open"));
        host.change(1, |agent| agent.dialog = None);
        sleep(LONG).await;
        expect(host, &["one"], 0, None);
    });
}

#[test]
fn a_person_who_takes_the_pane_back_keeps_the_enter_for_good() {
    with_queue(async |handle, host, _| {
        add(handle, "one").await.unwrap();
        host.change(1, |agent| agent.is_working = false);
        host.until(1, |agent| agent.draft == "one").await;
        handle.dispatch(ControlEvent::TakenBack(host.key(1).into()));
        sleep(LONG).await;
        expect(host, &[], 1, Some("it may have been sent already"));
    });
}

#[test]
fn prompts_stay_with_their_conversation() {
    with_queue(async |handle, host, _| {
        add(handle, "for a").await.unwrap();
        host.bind(1, "a");
        sleep(LONG).await;
        host.bind(1, "b");
        add(handle, "for b").await.unwrap();
        end_turn(host, None).await;
        end_turn(host, None).await;
        expect(host, &["for b"], 1, Some("the conversation has changed"));
        assert_eq!(resume(handle, "%1", false).await, Err(Code::ConfirmationNeeded));
        host.bind(1, "a");
        sleep(LONG).await;
        expect(host, &["for b", "for a"], 0, None);
    });
}

#[test]
fn the_prompts_of_an_agent_that_has_gone_are_told_of_and_wait_for_its_conversation() {
    with_queue(async |handle, host, _| {
        host.bind(1, "a");
        add(handle, "one").await.unwrap();
        let other = host.add_agent();
        host.close_pane(1);
        host.bind(other, "b");
        sleep(LONG).await;
        assert_eq!(
            handle.view().board.warnings,
            ["claude has gone with a prompt still queued; see `zentry agent queue`"]
        );
        assert_eq!(list(handle, None).prompts[0].paused.as_deref(), Some("its agent has gone"));
        host.bind(other, "a");
        sleep(LONG).await;
        assert_eq!(host.entry(other).queue_paused.as_deref(), Some("the agent was restarted"));
        assert!(host.agent(other).typed.is_empty() && handle.view().board.warnings.is_empty());
        resume(handle, "%2", false).await.unwrap();
        host.until(other, |agent| agent.prompts == ["one"]).await;
    });
}

/// Queues a prompt for an agent at rest that has had none, and returns its id.
async fn start_afresh(handle: &Handle, host: &FakeHost, text: &str) -> u64 {
    host.change(1, |agent| agent.prompts.clear());
    end_turn(host, None).await;
    add(handle, text).await.unwrap();
    list(handle, None).prompts[0].id
}

#[test]
fn a_change_at_any_moment_either_counts_or_is_refused() {
    with_queue(async |handle, host, _| {
        let mut refusals = 0;
        for step in 0..30 {
            let id = start_afresh(handle, host, "old").await;
            sleep(LATENCY * step / 3).await;
            let (who, target) = (caller("b"), Some("%1".into()));
            let (changed, wanted) = match step % 2 {
                0 => (handle.call(&who, EditQueued { target, id, text: "new".into() }).await, &["new"][..]),
                _ => (handle.call(&who, DropQueued { target, id }).await, &[][..]),
            };
            sleep(LONG).await;
            refusals += usize::from(changed.is_err());
            expect(host, if changed.is_ok() { wanted } else { &["old"] }, 0, None);
        }
        assert!((2..28).contains(&refusals), "the moments must lie on both sides of the sending");
    });
}

/// These agents keep no transcript, so only the input box can settle it.
#[test]
fn after_a_crash_at_any_moment_a_prompt_is_sent_once_or_kept_with_a_reason() {
    with_queue(async |handle, host, mut watching| {
        let (mut sent, mut kept) = (0, 0);
        for step in 0..60 {
            let id = start_afresh(handle, host, "one").await;
            sleep(LATENCY * step).await;
            watching.abort();
            watching.await.ok();
            let stored = match &*handle.resource::<QueueFile>().0.lock().await {
                Storage::Memory(stored) => stored.clone(),
                _ => unreachable!(),
            };
            handle.dispatch(ControlEvent::Released(host.key(1).into()));
            handle.dispatch(QueueEvent::Loaded(stored));
            watching = handle.spawn(watcher::run);
            sleep(LONG).await;
            if host.entry(1).queued == 0 {
                sent += 1;
                expect(host, &["one"], 0, None);
            } else {
                kept += 1;
                assert!(host.agent(1).prompts.len() <= 1, "step {step}");
                assert_eq!(host.entry(1).queue_paused.as_deref(), Some("it may have been sent already"));
                handle.call(&caller("a"), DropQueued { target: None, id }).await.unwrap();
            }
        }
        assert!(sent > 40 && kept > 0, "{sent} sent, {kept} kept");
    });
}

#[test]
fn what_cannot_be_kept_is_refused_at_once() {
    with_queue(async |handle, host, _| {
        let long = "x".repeat(100_000);
        for _ in 0..4 {
            add(handle, &long).await.unwrap();
        }
        assert_eq!([add(handle, "x").await, add(handle, "!ls").await], [Err(Code::QueueFull), Err(Code::BadPrompt)]);
        handle.dispatch(QueueEvent::Loaded(Queue::default()));
        for count in 1..=50 {
            assert_eq!(add(handle, "x").await, Ok(count));
        }
        assert_eq!(add(handle, "x").await, Err(Code::QueueFull));
        handle.dispatch(QueueEvent::Loaded(Queue::default()));
        *handle.resource::<QueueFile>().0.lock().await = Storage::Unreadable;
        assert_eq!((add(handle, "x").await, host.entry(1).queued), (Err(Code::Failed), 0));
    });
}
