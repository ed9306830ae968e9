//! Sessions full of shells and stand-in agents, with Zentry or without.

use zentry_test_support::{Client, Sandbox, StandIn, until};

#[derive(Clone, Copy)]
pub struct Shape {
    pub working: usize,
    pub idle: usize,
    pub shells: usize,
    pub tabs: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Host {
    Zentry,
    /// Zentry's layout with no sidecar, and a plugin that does nothing.
    Inert,
    Bare,
}

pub struct Fleet<'a> {
    pub client: Client<'a>,
    pub server: u64,
    pub working: Vec<StandIn>,
    pub idle: Vec<StandIn>,
}

const REPOSITORIES: usize = 5;

fn repository(number: usize) -> String {
    format!("repository{}", number % REPOSITORIES)
}

/// The agents of a fleet that starts later are dealt to them.
pub fn make_repositories(sandbox: &Sandbox) {
    sandbox.init_repository();
    (0..REPOSITORIES).for_each(|number| drop(sandbox.sh(&format!("git clone -q . ../{}", repository(number)))));
}

impl<'a> Fleet<'a> {
    /// The client is in a first tab of one shell, and the other panes are dealt to the other tabs.
    pub fn start(sandbox: &'a Sandbox, host: Host, session: &str, shape: Shape) -> Self {
        let agent = |number| sandbox.stand_in(&format!("{session}{number:02}")).with_status_file();
        let mut working: Vec<StandIn> = (0..shape.working + shape.idle).map(agent).collect();
        let pane = |(number, agent): (usize, &StandIn)| match repository(number) {
            folder if sandbox.path(&folder).exists() => agent.pane_in(sandbox, &folder),
            _ => agent.pane(),
        };
        let panes: Vec<String> =
            working.iter().enumerate().map(pane).chain(vec!["pane".into(); shape.shells - 1]).collect();
        let tab = |first| panes.iter().skip(first).step_by(shape.tabs - 1).map(|pane| format!("{pane}\n")).collect();
        sandbox.tabs(&["pane".into()].into_iter().chain((0..shape.tabs - 1).map(tab)).collect::<Vec<String>>());
        let client = match host {
            Host::Zentry => sandbox.attach(session),
            Host::Inert => {
                sandbox.write("inert.wasm", wat::parse_str(include_str!("inert.wat")).unwrap());
                let plugin = format!("ZENTRY_PLUGIN={}", sandbox.path("inert.wasm").display());
                sandbox.terminal(&["env", &plugin, "zentry", "-s", session])
            }
            Host::Bare => sandbox.terminal(&["zellij", "-s", session]),
        };
        client.expect("ready$");
        if host == Host::Inert {
            assert!(sandbox.zentry(&["sidecar", "stop"]).status.success());
        }
        let idle = working.split_off(shape.working);
        working.iter().for_each(|agent| agent.tell("working"));
        for (agents, status) in [(&working, "busy"), (&idle, "idle")] {
            let started = || agents.iter().filter(|agent| agent.has_status(sandbox, status)).count();
            until("every agent start", started, |count| *count == agents.len());
        }
        Self { client, server: sandbox.server_pid(session), working, idle }
    }
}

/// How many of these agents Zentry lists in their states, once that is all of them or it has had its time.
pub fn count_right(sandbox: &Sandbox, expected: &[(&StandIn, &str)]) -> usize {
    let count = || {
        let listed = sandbox.agents();
        let is_right = |(agent, state): &&(&StandIn, &str)| {
            listed.iter().any(|entry| entry["topic"] == agent.topic() && entry["state"] == *state)
        };
        expected.iter().filter(is_right).count()
    };
    let start = std::time::Instant::now();
    until("the states", count, |count| *count == expected.len() || start.elapsed() > crate::tap::PATIENCE)
}

pub fn states<'a>(fleets: &'a [Fleet<'_>], of_working: &'a str, of_idle: &'a str) -> Vec<(&'a StandIn, &'a str)> {
    let working = fleets.iter().flat_map(|fleet| &fleet.working).map(|agent| (agent, of_working));
    working.chain(fleets.iter().flat_map(|fleet| &fleet.idle).map(|agent| (agent, of_idle))).collect()
}
