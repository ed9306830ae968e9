//! One session named `work`, whose pane N is alone in tab N, and a clock that moves when told.

use std::sync::LazyLock;

use zentry_engine::Engine;
use zentry_engine::fact::{
    Effect, Fact, Need, PaneKey, PaneListing, Process, ProcessId, ProcessTree, SessionListing, Tab,
};
use zentry_engine::manifest::{Catalog, Source, Verdict};
use zentry_engine::memory::Memory;
use zentry_engine::witness::{self, StateReport};
use zentry_wire::{Action, Entry, Millis, State};

pub const SERVER: u32 = 7;
pub const SETTLE: Millis = 1200;

/// An agent whose screen is one word, so that these tests outlive any real agent's looks.
const TOY: &str = r#"
agent = "toy"
identity = { distinct = ["toy"] }
rule = [
    { state = "idle", any = ["READY"] },
    { state = "working", any = ["BUSY"] },
    { state = "blocked", any = ["ASKS"], detail = { regex = 'ASKS (.+)' } },
    { state = "failed", any = ["BROKE"] },
    { state = "interrupted", any = ["STOPPED"] },
    { state = "hold", any = ["OVERLAY"] },
]
"#;

pub static BUILT_IN: LazyLock<Catalog> = LazyLock::new(Catalog::built_in);
pub static CATALOG: LazyLock<Catalog> = LazyLock::new(|| with_file(TOY));

pub fn with_file(bytes: impl AsRef<[u8]>) -> Catalog {
    BUILT_IN.clone().with_user_files(&[Source { name: "mine.toml".into(), bytes: bytes.as_ref().into() }])
}

pub fn key(pane: u32) -> PaneKey {
    PaneKey { server: SERVER, pane }
}

pub fn id(pid: u32) -> ProcessId {
    ProcessId { pid, start: 1 }
}

/// `line` is split at spaces, and `~` stands for a space within a word.
pub fn process(pid: u32, parent: u32, group: u32, line: &str) -> Process {
    let argv: Vec<String> = line.split(' ').map(|word| word.replace('~', " ")).collect();
    let name = argv[0].rsplit('/').next().unwrap().chars().take(15).collect();
    Process { id: id(pid), parent, group, name, argv, ..Default::default() }
}

/// A shell, pid 1, and one job in which each process is the child of the one before.
pub fn job(lines: &[&str]) -> ProcessTree {
    let job = (2..).zip(lines).map(|(pid, line)| process(pid, pid - 1, 2, line));
    let processes = [process(1, 0, 1, "-bash")].into_iter().chain(job).collect();
    ProcessTree { processes, foreground: if lines.is_empty() { 1 } else { 2 } }
}

pub struct World {
    pub engine: Engine,
    pub now: Millis,
    pub survey: SessionListing,
    alerts: Vec<Need>,
}

impl World {
    pub fn shells(count: u32, memory: Memory) -> Self {
        let tabs = (1..=count).map(|id| Tab { id, position: id - 1, ..Default::default() }).collect();
        let panes = (1..=count).map(|id| PaneListing { id, tab: id, ..Default::default() }).collect();
        let survey = SessionListing { name: "work".into(), tabs, panes, ..Default::default() };
        let mut world = Self { engine: Engine::new(CATALOG.clone(), memory), now: 100_000, survey, alerts: Vec::new() };
        world.resurvey(|_| {});
        (1..=count).for_each(|pane| world.run(pane, &[]));
        world
    }

    pub fn agents(count: u32) -> Self {
        let mut world = Self::shells(count, Memory::default());
        for pane in 1..=count {
            world.run(pane, &["toy"]);
            world.show(pane, "READY");
        }
        world
    }

    pub fn step(&mut self, facts: impl IntoIterator<Item = Fact>) {
        let effects = self.engine.step(self.now, facts);
        self.alerts.extend(effects.into_iter().map(|Effect::Alert { need, .. }| need));
    }

    /// Wakes the engine only when it asks, as the sidecar does.
    #[track_caller]
    pub fn wait(&mut self, time: Millis) {
        let end = self.now + time;
        while let Some(deadline) = self.engine.deadline().filter(|deadline| *deadline <= end) {
            self.now = self.now.max(deadline);
            self.step([]);
            let next = self.engine.deadline();
            assert!(next.is_none_or(|next| next > self.now), "the deadline stays at {next:?} at {}", self.now);
        }
        self.now = end;
    }

    pub fn resurvey(&mut self, edit: impl FnOnce(&mut SessionListing)) {
        edit(&mut self.survey);
        self.step([Fact::SessionListing { server: SERVER, survey: self.survey.clone() }]);
    }

    pub fn watch(&mut self, pane: u32) {
        self.resurvey(|survey| survey.watched = [pane].into());
    }

    pub fn run(&mut self, pane: u32, lines: &[&str]) {
        self.step([Fact::Processes { pane: key(pane), tree: Some(job(lines)) }]);
    }

    pub fn show(&mut self, pane: u32, text: &str) {
        self.wait(10);
        self.step([Fact::Screen { pane: key(pane), text: text.into() }]);
    }

    pub fn status_file(&mut self, pane: u32, verdict: Option<Verdict>) {
        self.wait(10);
        let state_report = verdict.map(|verdict| StateReport { verdict, at: self.now, detail: None });
        self.step([Fact::StateReport {
            pane: key(pane),
            process: id(2),
            source: witness::Source::StatusFile,
            state_report,
        }]);
    }

    pub fn turn(&mut self, pane: u32, ending: &str) {
        self.show(pane, "BUSY");
        self.show(pane, ending);
        self.wait(SETTLE);
    }

    pub fn act(&mut self, pane: u32, action: Action) {
        self.engine.act(self.now, &self.entry(pane).id, action).unwrap();
        self.step([]);
    }

    pub fn entry(&self, pane: u32) -> Entry {
        self.engine.entries().into_iter().find(|entry| entry.pane() == Some(pane)).unwrap()
    }

    #[track_caller]
    pub fn state(&self, pane: u32) -> State {
        self.entry(pane).state.expect("a known state")
    }

    /// Those since the last call.
    pub fn alerts(&mut self) -> Vec<Need> {
        std::mem::take(&mut self.alerts)
    }
}
