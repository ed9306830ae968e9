//! A session that has something to lose.

use serde_json::{Value, json};
use zentry_test_support::{Client, Sandbox, StandIn, until};

pub const CONFIG: &str = "[alerts]\non_attention = ['note-alert']\n";

pub struct Scene<'a> {
    pub sandbox: &'a Sandbox,
    pub client: Client<'a>,
    /// In the middle of a turn, with a status file.
    pub busy: StandIn,
    /// In the middle of a turn, with hooks.
    pub hooked: StandIn,
    pub known: Vec<Value>,
    _waiting: [StandIn; 2],
}

impl<'a> Scene<'a> {
    /// Besides the two that work, one has been named and is done, and one has a dialog open. Both have been announced.
    pub fn new(sandbox: &'a Sandbox) -> Self {
        sandbox.script("note-alert", "cat >> ~/alerts");
        sandbox.write(".config/zentry/config.toml", CONFIG);
        let [finished, asking, busy, hooked] = ["finished", "asking", "busy", "hooked"].map(|it| sandbox.stand_in(it));
        let (busy, hooked) = (busy.with_status_file(), hooked.with_hooks());
        let pair = |a: &StandIn, b: &StandIn| format!("{}\n{}", a.pane(), b.pane());
        sandbox.tabs(&["pane".into(), pair(&finished, &asking), pair(&busy, &hooked)]);
        let client = sandbox.attach("work");
        sandbox.expect_agents(4);
        sandbox.json(&["agent", "name", "work:2.0", "builder"]);
        for agent in [&busy, &hooked] {
            agent.be(sandbox, "working");
        }
        sandbox.expect("work:3.1", "hooks_active", true);
        finished.finish_turn(sandbox);
        asking.be(sandbox, "blocked make all");
        let mut scene = Self { sandbox, client, busy, hooked, known: Vec::new(), _waiting: [finished, asking] };
        scene.expect_alerts(&[]);
        scene.known = scene.states();
        scene
    }

    pub fn states(&self) -> Vec<Value> {
        let fields = ["id", "topic", "name", "state", "since", "detail", "attention", "unseen"];
        let kept = |agent: &Value| fields.iter().map(|field| (*field, agent[field].clone())).collect();
        self.sandbox.agents().iter().map(kept).collect()
    }

    /// Each as its agent's topic and its event.
    pub fn alerts(&self) -> Vec<String> {
        let events = self.sandbox.read("alerts");
        let events = events.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        events.map(|it| json!([it["topic"], it["event"]]).to_string().replace(['[', ']', '"'], "")).collect()
    }

    /// These, in any order, besides the two from the start.
    #[track_caller]
    pub fn expect_alerts(&self, later: &[&str]) {
        let mut expected = [&["finished,done", "asking,blocked"], later].concat();
        let mut seen = until("the alerts", || self.alerts(), |seen| seen.len() >= expected.len());
        seen.sort();
        expected.sort();
        assert_eq!(seen, expected);
    }

    /// Asks in a way that starts none.
    #[track_caller]
    pub fn expect_successor(&self, old: u64) -> u64 {
        until("another sidecar", || self.sandbox.sidecar_pid(), |pid| pid.is_some_and(|pid| pid != old)).unwrap()
    }

    #[track_caller]
    pub fn expect_nothing_lost(&self) {
        until(&format!("{:#?}", self.known), || self.states(), |states| *states == self.known);
    }

    /// All is as it was, and what happens next is shown and announced, once.
    #[track_caller]
    pub fn expect_recovered(&self) {
        self.client.expect_sidebar("● builder");
        self.expect_nothing_lost();
        self.expect_live();
    }

    #[track_caller]
    pub fn expect_live(&self) {
        self.busy.tell("blocked cargo test");
        self.hooked.tell("idle");
        self.client.expect_sidebar("cargo test");
        self.client.expect_sidebar("●2");
        self.expect_alerts(&["busy,blocked", "hooked,done"]);
    }
}

/// How often a holder of the keys has announced itself in this part of the sidecar's log.
pub fn key_holders_shown(log: &str) -> usize {
    log.lines().filter(|line| line.contains(" Keys ") && line.ends_with("Shown")).count()
}
