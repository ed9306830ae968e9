//! Bindings and hook events, through the whole engine, with an agent made up for the purpose.

mod late_turns;
mod outcomes;
mod switches;

use zentry_wire::status::Certainty;
use zentry_wire::{Entry, Millis, State};

use super::{Claim, RecentConversation};
use crate::Engine;
use crate::attribution::{HookRunner, ReceivedHook};
use crate::fact::{
    ConversationUpdate, Fact, PaneKey, PaneListing, Process, ProcessId, ProcessTree, SessionListing, Tab,
};
use crate::hooks::HookEvent;
use crate::manifest::{Catalog, Source, Verdict};
use crate::memory::Memory;
use crate::transcript::Observation;
use crate::witness::StateReport;

const MANIFEST: &str = r#"
agent = "bot"
settle_ms = 300
identity = { distinct = "bot" }
topic = { title = '^bot: (.+)' }
home = { default = "~/.bot" }
store = { format = "entry-tree", path = "{id}.jsonl" }
binding = [
  { method = "turn" },
  { method = "title" },
  { method = "start-time", within_ms = 3000 },
  { method = "picker", regex = '^Choose a chat' },
  { method = "reset", regex = '^Switched(?: to (\w+))?\nready' },
]
rule = [{ state = "working", any = "busy" }, { state = "idle", any = "ready" }]
"#;
const START: Millis = 100_000;

/// Panes 1 and 2, each with the agent at rest in one folder.
struct World {
    engine: Engine,
    now: Millis,
    alerts: usize,
}

fn key(pane: u32) -> PaneKey {
    PaneKey { server: 9, pane }
}

fn process(pane: u32) -> ProcessId {
    ProcessId { pid: 100 + pane, start: 1 }
}

fn lead(id: &str, prompt: &str, at: Millis) -> RecentConversation {
    RecentConversation {
        id: id.into(),
        first_prompt: Some(prompt.into()),
        created: Some(at),
        turn_started: Some(at),
        ..RecentConversation::default()
    }
}

impl World {
    fn new() -> Self {
        Self::of(MANIFEST)
    }

    fn of(manifest: &str) -> Self {
        let catalog = Catalog::only(&[Source { name: "bot.toml".into(), bytes: manifest.into() }]);
        assert_eq!(catalog.faults, [""; 0]);
        let mut world = Self { engine: Engine::new(catalog, Memory::default()), now: START, alerts: 0 };
        world.survey(["", ""], None);
        for pane in [1, 2] {
            world.run(pane, false);
            world.show(pane, "ready");
        }
        world.wait(20_000);
        world
    }

    fn tell(&mut self, facts: impl IntoIterator<Item = Fact>) {
        self.alerts += self.engine.step(self.now, facts).len();
    }

    fn wait(&mut self, time: Millis) {
        let end = self.now + time;
        while let Some(deadline) = self.engine.deadline().filter(|deadline| *deadline < end) {
            self.now = deadline.max(self.now);
            self.tell([]);
        }
        self.now = end;
    }

    fn survey(&mut self, titles: [&str; 2], watched: Option<u32>) {
        let panes =
            (1..).zip(titles).map(|(id, title)| PaneListing { id, title: title.into(), ..PaneListing::default() });
        let survey = SessionListing {
            name: "s".into(),
            tabs: vec![Tab::default()],
            panes: panes.collect(),
            watched: watched.into_iter().collect(),
        };
        self.tell([Fact::SessionListing { server: 9, survey }]);
    }

    fn run(&mut self, pane: u32, stopped: bool) {
        let (id, cwd) = (process(pane), Some("/shop".into()));
        let agent = Process {
            id,
            group: id.pid,
            stopped,
            started_at: START,
            argv: vec!["bot".into()],
            cwd,
            ..Process::default()
        };
        let tree = ProcessTree { processes: vec![agent], foreground: if stopped { 1 } else { id.pid } };
        self.tell([Fact::Processes { pane: key(pane), tree: Some(tree) }]);
    }

    fn show(&mut self, pane: u32, text: &str) {
        self.tell([Fact::Screen { pane: key(pane), text: text.into() }]);
    }

    fn trace(&mut self, pane: u32, update: ConversationUpdate) {
        self.tell([Fact::Conversation { pane: key(pane), process: process(pane), update }]);
    }

    fn claim(&mut self, pane: u32, id: &str, at: Millis) {
        self.trace(
            pane,
            ConversationUpdate::Claim(Claim {
                id: id.into(),
                certainty: Certainty::Inferred,
                evidence: "test".into(),
                at,
            }),
        );
    }

    /// The store is searched a few seconds later.
    fn search(&mut self, recent: &[RecentConversation]) -> [Option<String>; 2] {
        self.wait(3000);
        self.tell([1, 2].map(|pane| Fact::Conversation {
            pane: key(pane),
            process: process(pane),
            update: ConversationUpdate::Recent(recent.into()),
        }));
        [1, 2].map(|pane| self.entry(pane).conversation)
    }

    fn hook(&mut self, runner: HookRunner, at: Millis, event: HookEvent) {
        self.tell([Fact::Hook(Box::new(ReceivedHook { agent: "bot".into(), runner, at, event }))]);
    }

    fn entry(&self, pane: usize) -> Entry {
        self.engine.entries().remove(pane - 1)
    }
}

fn bound(first: &str, second: &str) -> [Option<String>; 2] {
    [first, second].map(|id| Some(id.to_owned()).filter(|id| !id.is_empty()))
}

fn says(verdict: Verdict, id: &str) -> HookEvent {
    HookEvent { verdict: Some(verdict), conversation: Some(id.into()), ..HookEvent::default() }
}

const FIRST: HookRunner = HookRunner::Process(101);

#[test]
fn the_store_is_searched_for_a_while_after_a_turn_that_first_showed_as_a_dialog() {
    let mut world = World::of(&MANIFEST.replace("rule = [", r#"rule = [{ state = "blocked", any = "allow?" }, "#));
    let mut is_searched_after = |time, screen| {
        world.wait(time);
        world.show(1, screen);
        world.engine.interest().subjects[0].wants_recent
    };
    assert!(is_searched_after(0, "allow?"));
    assert!(is_searched_after(5000, "allow? ."));
    assert!(!is_searched_after(5000, "allow? !"));
}

#[test]
fn a_turn_binds_its_own_pane_and_not_the_newest_conversation() {
    let mut world = World::new();
    let at = world.now;
    world.show(2, "busy");
    assert_eq!(world.search(&[lead("outside", "x", at + 2000), lead("mine", "y", at - 100)]), bound("", "mine"));
    assert_eq!(world.entry(2).binding, Some(Certainty::Inferred));
}

#[test]
fn turns_that_start_together_are_told_apart_by_their_prompts_or_not_at_all() {
    for (second_prompt, expected) in [("add tests", bound("a", "b")), ("fix it", bound("", ""))] {
        let mut world = World::new();
        let at = world.now;
        world.show(1, "› fix it\nbusy");
        world.show(2, &format!("› {second_prompt}\nbusy"));
        assert_eq!(world.search(&[lead("b", second_prompt, at), lead("a", "fix it", at)]), expected);
    }
}

#[test]
fn an_ambiguous_turn_is_not_settled_by_the_rival_leaving() {
    let mut world = World::new();
    let recent = [lead("seconds", "add tests", world.now)];
    world.show(1, "busy");
    world.show(2, "› add tests\nbusy");
    assert_eq!(world.search(&recent), bound("", "seconds"));
    world.wait(10_000);
    world.tell([Fact::Processes { pane: key(2), tree: Some(ProcessTree::default()) }]);
    assert_eq!(world.search(&recent)[0], None);
}

#[test]
fn typing_while_an_agent_elsewhere_takes_a_turn_binds_nothing() {
    let mut world = World::new();
    let at = world.now;
    world.show(1, "ready > fix it please");
    assert_eq!(world.search(&[lead("outside", "fix it", at)]), bound("", ""));
}

#[test]
fn two_processes_that_start_together_are_not_bound_by_start_time() {
    let created = RecentConversation { id: "a".into(), created: Some(START + 600), ..RecentConversation::default() };
    assert_eq!(World::new().search(&[created]), bound("", ""));
}

#[test]
fn a_binding_ends_with_its_title_and_late_word_of_it_does_not_bring_it_back() {
    let mut world = World::new();
    let loaded = world.now;
    world.survey(["bot: Cart", "bot: Docs"], None);
    let titled = RecentConversation { id: "a".into(), title: Some("Cart".into()), ..RecentConversation::default() };
    assert_eq!(world.search(std::slice::from_ref(&titled)), bound("a", ""));
    world.survey(["", "bot: Docs"], None);
    let cleared = world.now;
    world.claim(1, "a", loaded);
    assert_eq!(world.search(&[titled]), bound("", ""));
    world.claim(1, "b", cleared - 100);
    assert_eq!(world.entry(1).conversation.as_deref(), Some("b"));
}

#[test]
fn a_conversation_that_appears_as_the_screen_changes_ends_the_binding() {
    let mut world = World::new();
    world.claim(1, "a", START);
    world.claim(2, "b", START);
    world.show(1, "ready, cleared");
    assert_eq!(
        world.search(&[RecentConversation {
            id: "new".into(),
            created: Some(world.now),
            ..RecentConversation::default()
        }]),
        bound("", "b")
    );
}

#[test]
fn a_binding_outlasts_a_suspension_and_an_id_that_could_be_a_flag_is_refused() {
    let mut world = World::new();
    world.claim(1, "a", START);
    world.run(1, true);
    world.run(1, false);
    world.claim(2, "--dangerous", START);
    assert_eq!(world.search(&[]), bound("a", ""));
}

#[test]
fn the_event_log_keeps_a_frozen_pane_right_and_tells_of_turns_too_quick_to_see() {
    let mut world = World::new();
    world.claim(1, "a", START);
    let mut log = |verdict, started: Millis| {
        let turn = Some(StateReport { verdict, at: world.now, detail: None });
        let read = Ok(Box::new(Observation { turn, turn_started: Some(START + started), ..Observation::default() }));
        world.trace(1, ConversationUpdate::Transcript { id: "a".into(), read });
        world.wait(30_000);
        (world.entry(1).state, world.alerts)
    };
    assert_eq!(log(Verdict::Working, 20_000), (Some(State::Working), 0));
    assert_eq!(log(Verdict::Idle, 20_000), (Some(State::Done), 1));
    assert_eq!(log(Verdict::Idle, 79_000), (Some(State::Done), 1), "it was done and unseen already");
    world.survey(["", ""], Some(1));
    world.survey(["", ""], Some(2));
    let turn = Some(StateReport { verdict: Verdict::Idle, at: world.now, detail: None });
    let read = Ok(Box::new(Observation { turn, turn_started: Some(world.now - 50), ..Observation::default() }));
    world.trace(1, ConversationUpdate::Transcript { id: "a".into(), read });
    world.wait(1000);
    assert_eq!((world.entry(1).state, world.alerts), (Some(State::Done), 2));
}

#[test]
fn late_and_reordered_events_do_not_move_a_state_backwards() {
    let mut world = World::new();
    let at = world.now;
    world.hook(FIRST, at - 900, says(Verdict::Working, "a"));
    world.hook(FIRST, at, says(Verdict::Idle, "a"));
    world.hook(FIRST, at - 400, says(Verdict::Working, "a"));
    world.wait(1000);
    world.hook(FIRST, world.now, HookEvent { continues: true, ..says(Verdict::Working, "a") });
    assert_eq!((world.entry(1).state, world.alerts), (Some(State::Done), 1));
    assert!(world.entry(1).hooks_active && !world.entry(2).hooks_active);
}

#[test]
fn the_screen_outlives_a_hook_that_falls_silent() {
    let mut world = World::new();
    world.hook(FIRST, world.now, says(Verdict::Working, "a"));
    world.wait(200);
    world.show(1, "ready again");
    world.wait(2000);
    assert_ne!(world.entry(1).state, Some(State::Working));
}

#[test]
fn a_nested_agents_event_is_nobodys_and_a_daemons_waits_for_its_binding() {
    let mut world = World::new();
    world.claim(1, "a", START);
    world.hook(HookRunner::Process(555), world.now, HookEvent { binds: true, ..says(Verdict::Working, "a") });
    world.hook(HookRunner::Daemon, world.now, HookEvent { binds: true, ..says(Verdict::Blocked, "b") });
    assert_eq!([1, 2].map(|pane| world.entry(pane).state), [Some(State::Idle); 2]);
    world.wait(10_000);
    world.claim(2, "b", START);
    assert_eq!([1, 2].map(|pane| world.entry(pane).state), [Some(State::Idle), Some(State::Blocked)]);
    assert_eq!(world.search(&[]), bound("a", "b"));
}

#[test]
fn a_reminder_calls_back_only_somebody_who_has_not_been_called() {
    for (watched_at_the_end, state_after_a_look) in [(None, State::Idle), (Some(1), State::Done)] {
        let mut world = World::new();
        world.survey(["", ""], watched_at_the_end);
        world.show(1, "busy");
        world.wait(5000);
        world.show(1, "ready");
        world.wait(5000);
        world.survey(["", ""], Some(1));
        world.survey(["", ""], Some(2));
        world.hook(FIRST, world.now, HookEvent { reminder: true, ..says(Verdict::Idle, "a") });
        assert_eq!((world.entry(1).state, world.alerts), (Some(state_after_a_look), 1));
    }
}
