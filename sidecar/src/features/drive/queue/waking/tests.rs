use serde_json::{Value, json};
use tokio::task::JoinHandle;
use tokio::time::sleep;
use zentry_engine::fact::{ConversationUpdate, Fact, Need};
use zentry_engine::quota::{Reading, Windows};
use zentry_engine::transcript::{Depth, Reader};
use zentry_wire::Action;
use zentry_wire::State::{Blocked, Failed};
use zentry_wire::parking::Park;
use zentry_wire::queue::ResumeQueue;
use zentry_wire::quota::{Limit, Window, WindowTokens};
use zentry_wire::script::Prompt;

use super::super::file::{QueueFile, Storage};
use super::super::watcher;
use super::*;
use crate::runtime::fake::{FakeHost, caller, with_session};
use crate::state::Event;
use crate::state::queue::Queue;
use crate::state::quota::Account;

const REFUSED: &str = "❯ go\n  ⎿  You've hit your 5-hour limit · resets 11:50pm (Asia/Tokyo)";
const WAITING: &str = include_str!("../../../../../../tests/screens/signed-in/claude.plan-limit.txt");
const MINUTE: Millis = 60_000;

struct Fleet<'a> {
    handle: &'a Handle,
    host: &'a FakeHost,
    watcher: JoinHandle<()>,
    /// On a whole second, ten minutes after the start.
    reset: Millis,
}

/// With this many agents of one account, in the panes from 1.
fn with_fleet(count: u32, test: impl AsyncFnOnce(&mut Fleet<'_>)) {
    with_session(async |handle, host| {
        *handle.resource::<QueueFile>().0.lock().await = Storage::Memory(Queue::default());
        (1..count).for_each(|_| _ = host.add_agent());
        (1..=count).for_each(|pane| host.bind(pane, &format!("talk-{pane}")));
        let reset = handle.now().millis / 1000 * 1000 + 10 * MINUTE;
        let mut fleet = Fleet { handle, host, watcher: handle.spawn(watcher::run), reset };
        fleet.meter(300, 50.0, reset);
        sleep(Duration::from_secs(10)).await;
        test(&mut fleet).await;
    });
}

impl Fleet<'_> {
    fn now(&self) -> Millis {
        self.handle.now().millis
    }

    async fn until(&self, time: Millis) {
        sleep(Duration::from_millis(time - self.now())).await;
    }

    async fn wait(&self, minutes: Millis) {
        self.until(self.now() + minutes * MINUTE).await;
    }

    fn meter(&self, minutes: u32, used_percent: f64, resets_at: Millis) {
        let (mut windows, window) =
            (Windows::default(), Window { minutes, used_percent, resets_at, as_of: self.now() });
        windows.add(Reading { windows: vec![window], is_complete: false });
        let panes = (1..=self.host.pane_count() as u32).map(|pane| self.host.key(pane)).collect();
        let account = Account { agent: "claude".into(), home: "/home/dev/.claude".into(), windows, panes };
        self.handle.dispatch(Event::AccountsRead(vec![account]));
    }

    /// Its transcript is now these lines.
    fn record(&self, pane: u32, lines: &[Value]) {
        let layout = self.handle.catalog().get("claude").unwrap().store.clone().unwrap();
        let mut reader = Reader::new(layout.format, Depth::Everything);
        lines.iter().for_each(|line| reader.push(format!("{line}\n").as_bytes()));
        let read = Ok(reader.digest.observe(&layout, 0).into());
        let update = ConversationUpdate::Transcript { id: format!("talk-{pane}"), read };
        let process = self.handle.read(|state| state.engine.agent_process(&self.host.entry(pane))).unwrap();
        self.handle.dispatch(Event::Observed(vec![Fact::Conversation { pane: self.host.key(pane), process, update }]));
    }

    fn answer(&self, at: Millis, tokens: u64) -> Value {
        let message = json!({"id": at.to_string(), "stop_reason": "end_turn", "usage": {"input_tokens": tokens}});
        json!({"type": "assistant", "timestamp": at, "message": message})
    }

    async fn work(&self, pane: u32) {
        self.host.change(pane, |agent| (agent.is_working, agent.shows) = (true, None));
        sleep(Duration::from_secs(2)).await;
    }

    /// The screen shows the refusal a second before the transcript has it.
    async fn refuse_with(&self, pane: u32, limits: Value) {
        self.work(pane).await;
        self.host.change(pane, |agent| (agent.is_working, agent.ending) = (false, Some(REFUSED)));
        let refusal = json!({
            "type": "assistant", "timestamp": self.now(), "isApiErrorMessage": true, "error": "rate_limit",
            "message": {"model": "<synthetic>"}, "quotaLimits": limits,
        });
        sleep(Duration::from_secs(1)).await;
        self.record(pane, &[refusal]);
        sleep(Duration::from_millis(100)).await;
    }

    async fn refuse(&self, pane: u32, reset: Millis) {
        self.refuse_with(pane, json!({"status": "rejected", "rateLimitType": "five_hour", "resetsAt": reset / 1000}))
            .await;
    }

    async fn finish(&self, pane: u32) {
        self.record(pane, &[self.answer(self.now(), 5)]);
        self.host.change(pane, |agent| (agent.is_working, agent.ending) = (false, None));
        sleep(Duration::from_secs(1)).await;
    }

    async fn choose(&self, pane: u32, cancel: bool) -> Result<bool, Code> {
        let chosen = self.handle.call(&caller("a"), ContinueAtReset { target: format!("%{pane}"), cancel }).await;
        chosen.map(|entry| entry.continue_at_reset).map_err(|error| error.code)
    }

    async fn limit_and_choose(&self, panes: &[u32]) {
        for pane in 1..=self.host.pane_count() as u32 {
            self.refuse(pane, self.reset).await;
        }
        for pane in panes {
            assert_eq!(self.choose(*pane, false).await, Ok(true));
        }
    }

    async fn queue(&self, text: &str) {
        let prompt = Prompt { target: "%1".into(), text: text.into(), wait: false, queue: true, timeout: None };
        self.handle.call(&caller("a"), prompt).await.unwrap();
    }

    /// A pane for each prompt that it has taken.
    fn prompted(&self) -> Vec<u32> {
        (1..=self.host.pane_count() as u32).flat_map(|pane| vec![pane; self.host.agent(pane).prompts.len()]).collect()
    }

    async fn restart_watcher(&mut self) {
        self.watcher.abort();
        let stored = match &*self.handle.resource::<QueueFile>().0.lock().await {
            Storage::Memory(queue) => queue.clone(),
            _ => unreachable!(),
        };
        self.handle.dispatch(QueueEvent::Loaded(stored));
        self.watcher = self.handle.spawn(watcher::run);
    }
}

#[test]
fn of_ten_limited_agents_only_the_chosen_wake_and_one_at_a_time() {
    with_fleet(10, async |fleet| {
        fleet.limit_and_choose(&[2, 5, 5, 7, 9]).await;
        assert_eq!(fleet.choose(7, true).await, Ok(false));
        assert_eq!(fleet.host.alerts(), [Need::Failed]);
        fleet.until(fleet.reset + 1000).await;
        assert_eq!((fleet.prompted(), fleet.host.alerts()), (vec![], vec![Need::Failed, Need::LimitReset]));
        for count in 1..=3 {
            fleet.wait(1).await;
            assert_eq!(fleet.prompted().len(), count);
            fleet.restart_watcher().await;
            let working = (1..=10).find(|pane| fleet.host.agent(*pane).is_working).unwrap();
            fleet.finish(working).await;
        }
        fleet.wait(30).await;
        assert_eq!(fleet.prompted(), [2, 5, 9]);
        assert_eq!((fleet.host.entry(2).limit, fleet.host.entry(1).state), (None, Some(Failed)));
    });
}

#[test]
fn a_new_refusal_stops_the_rest_for_good() {
    for limits in [
        json!({"status": "rejected", "rateLimitType": "five_hour", "resetsAt": 1_800_002_000}),
        json!({"status": "rejected"}),
    ] {
        with_fleet(3, async |fleet| {
            fleet.limit_and_choose(&[1, 2, 3]).await;
            fleet.until(fleet.reset + 8000).await;
            let [woken] = fleet.prompted()[..] else { panic!("{:?}", fleet.prompted()) };
            fleet.refuse_with(woken, limits).await;
            fleet.wait(40).await;
            assert_eq!(fleet.prompted(), [woken]);
            assert!((1..=3).all(|pane| !fleet.host.entry(pane).continue_at_reset));
        });
    }
}

#[test]
fn an_agent_that_works_on_or_cannot_be_typed_into_does_not_hold_up_the_others() {
    with_fleet(3, async |fleet| {
        fleet.limit_and_choose(&[1, 2, 3]).await;
        fleet.host.change(1, |agent| agent.draft = "half a thought".into());
        fleet.until(fleet.reset + 3 * MINUTE).await;
        assert_eq!(fleet.prompted(), [2, 3]);
        assert_eq!(fleet.host.entry(1).queue_paused.as_deref(), Some("a draft is in its input box"));
    });
}

#[test]
fn nothing_is_typed_into_the_limits_menu_in_either_order() {
    let [stop, upgrade] = ["Stop and wait for limit to reset", "Upgrade your plan"];
    for (first, second) in [(stop, upgrade), (upgrade, stop)] {
        with_fleet(1, async |fleet| {
            fleet.limit_and_choose(&[1]).await;
            let hints = "Enter to confirm · Esc to cancel";
            let menu = format!("────────────\n What do you want to do?\n\n ❯ 1. {first}\n   2. {second}\n\n {hints}");
            fleet.host.change(1, |agent| agent.shows = Some(menu));
            fleet.wait(20).await;
            assert_eq!((fleet.host.entry(1).state, fleet.host.agent(1).typed), (Some(Blocked), vec![]));
        });
    }
}

#[test]
fn an_agents_own_wait_is_shown_and_left_alone_and_the_queue_goes_on_after_its_turn() {
    with_fleet(1, async |fleet| {
        fleet.limit_and_choose(&[1]).await;
        fleet.queue("next").await;
        fleet.host.change(1, |agent| agent.shows = Some(WAITING.into()));
        fleet.wait(1).await;
        assert_eq!(fleet.host.entry(1).limit, Some(Limit { resets_at: Some(fleet.reset), continues_itself: true }));
        assert_eq!(fleet.choose(1, false).await, Ok(false));
        fleet.until(fleet.reset + MINUTE).await;
        fleet.queue("last").await;
        // Its wait goes from the screen a moment before its turn shows.
        fleet.wait(1).await;
        fleet.host.change(1, |agent| agent.shows = None);
        fleet.wait(1).await;
        fleet.work(1).await;
        assert_eq!(fleet.host.agent(1).typed, [""; 0]);
        fleet.finish(1).await;
        assert_eq!(fleet.host.agent(1).prompts, ["next"]);
    });
}

#[test]
fn an_agent_that_a_limit_has_stopped_is_not_parked() {
    with_fleet(1, async |fleet| {
        let expect_refusal = async || {
            let error = fleet.handle.call(&caller("a"), Park { target: "work:%1".into() }).await.unwrap_err();
            assert!(error.code == Code::ParkRefused && error.message.contains("waits for its limit"), "{error}");
        };
        fleet.limit_and_choose(&[1]).await;
        expect_refusal().await;
        assert_eq!(fleet.choose(1, true).await, Ok(false));
        expect_refusal().await;
        fleet.host.change(1, |agent| agent.shows = Some(WAITING.into()));
        fleet.wait(1).await;
        expect_refusal().await;
    });
}

#[test]
fn the_wake_comes_once_at_the_recorded_time_whatever_the_screen_says() {
    for ending in [Some(REFUSED), None] {
        with_fleet(1, async |fleet| {
            fleet.limit_and_choose(&[1]).await;
            fleet.host.change(1, |agent| agent.ending = ending);
            fleet.restart_watcher().await;
            fleet.until(fleet.reset + AFTER_RESET - 1).await;
            assert_eq!(fleet.host.agent(1).typed, [""; 0]);
            fleet.until(fleet.reset + AFTER_RESET + 2000).await;
            assert_eq!(fleet.host.agent(1).prompts, [PROMPT]);
            fleet.finish(1).await;
            fleet.host.change(1, |agent| agent.ending = Some(REFUSED));
            fleet.wait(60).await;
            assert_eq!((fleet.prompted(), fleet.host.entry(1).limit), (vec![1], None));
        });
    }
}

#[test]
fn a_prompt_of_the_users_own_withdraws_the_consent() {
    with_fleet(2, async |fleet| {
        fleet.limit_and_choose(&[1, 2]).await;
        fleet.work(1).await;
        fleet.finish(1).await;
        fleet.refuse(2, fleet.reset).await;
        fleet.wait(20).await;
        assert_eq!((fleet.prompted(), fleet.host.entry(1).queued), (vec![], 0));
    });
}

#[test]
fn with_two_windows_spent_it_waits_for_the_later() {
    with_fleet(1, async |fleet| {
        let week = fleet.reset + 30 * MINUTE;
        fleet.limit_and_choose(&[1]).await;
        fleet.meter(10_080, 100.0, week);
        assert_eq!(fleet.host.entry(1).limit.unwrap().resets_at, Some(week));
        fleet.until(week - 1).await;
        assert_eq!((fleet.prompted(), fleet.host.alerts()), (vec![], vec![Need::Failed]));
        fleet.wait(1).await;
        assert_eq!((fleet.prompted(), fleet.host.alerts()), (vec![1], vec![Need::Failed, Need::LimitReset]));
    });
}

#[test]
fn a_queue_holds_at_a_limit_and_follows_the_wake() {
    with_fleet(1, async |fleet| {
        fleet.work(1).await;
        fleet.queue("before").await;
        fleet.refuse(1, fleet.reset).await;
        fleet.queue("after").await;
        fleet.handle.dispatch(Event::Acted { id: fleet.host.key(1).into(), action: Action::MarkRead });
        let entry = fleet.host.entry(1);
        assert_eq!((entry.state, entry.attention), (Some(Failed), false));
        assert_eq!(entry.queue_paused.as_deref(), Some("the agent has hit its limit"));
        fleet.wait(20).await;
        assert_eq!(fleet.prompted(), [0; 0]);
        assert_eq!(fleet.choose(1, false).await, Ok(true));
        for _ in 0..3 {
            fleet.wait(1).await;
            fleet.finish(1).await;
        }
        assert_eq!(fleet.host.agent(1).prompts, [PROMPT, "before", "after"]);
    });
}

#[test]
fn a_limit_with_no_known_reset_cannot_be_waited_for_but_its_queue_can_be_resumed() {
    with_fleet(1, async |fleet| {
        assert_eq!(fleet.choose(1, false).await, Err(Code::NotLimited));
        fleet.refuse_with(1, Value::Null).await;
        assert_eq!(fleet.choose(1, false).await, Err(Code::NotLimited), "a passing 429");
        fleet.refuse_with(1, json!({"status": "rejected"})).await;
        assert_eq!(fleet.choose(1, false).await, Err(Code::ResetUnknown));
        fleet.queue("paid up").await;
        fleet.wait(1).await;
        assert_eq!(fleet.prompted(), [0; 0]);
        fleet.handle.call(&caller("a"), ResumeQueue { target: "%1".into(), yes: false }).await.unwrap();
        fleet.wait(1).await;
        assert_eq!(fleet.host.agent(1).prompts, ["paid up"]);
    });
}

#[test]
fn each_window_warns_once_and_counts_its_own_tokens() {
    with_fleet(2, async |fleet| {
        fleet.record(1, &[fleet.answer(fleet.reset - 301 * MINUTE, 1000), fleet.answer(fleet.now() - MINUTE, 20)]);
        assert_eq!(fleet.host.entry(1).window_tokens, [WindowTokens { minutes: 300, tokens: 20 }]);
        for (percent, alerts) in [(89.9, 0), (90.0, 1), (88.0, 1), (97.0, 1)] {
            fleet.meter(300, percent, fleet.reset);
            assert_eq!(fleet.host.alerts(), vec![Need::NearLimit; alerts], "{percent}");
        }
        fleet.wait(11).await;
        assert_eq!(fleet.host.entry(1).window_tokens, []);
        fleet.meter(300, 91.0, fleet.reset + 300 * MINUTE);
        assert_eq!(fleet.host.alerts(), [Need::NearLimit; 2]);
    });
}

#[test]
fn a_failure_that_no_transcript_explains_is_still_announced() {
    with_fleet(1, async |fleet| {
        fleet.work(1).await;
        fleet.host.change(1, |agent| (agent.is_working, agent.ending) = (false, Some(crate::runtime::fake::FAILED)));
        sleep(Duration::from_secs(3)).await;
        assert_eq!(fleet.host.alerts(), [Need::Failed]);
    });
}
