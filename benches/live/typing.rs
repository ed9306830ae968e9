//! What a person feels while 20 agents stream. The Zellijs take turns, so that none's load falls on another.

use std::time::Duration;

use zentry_test_support::{Sandbox, results, sandbox, usage};

use crate::fleet::{Fleet, Host, Shape};
use crate::tap::Tap;

const ROUNDS: usize = 20;
const KEYS_A_ROUND: usize = 10;
const PANES_A_ROUND: usize = 8;

struct Trial<'a> {
    fleet: Fleet<'a>,
    tap: Tap,
    echoes: Vec<Duration>,
    openings: Vec<Duration>,
    sidecar: Option<u64>,
    /// What all openings took of the CPU: Zellij's plugins, its whole server, and the sidecar.
    spent_ms: [f64; 3],
}

impl<'a> Trial<'a> {
    fn new(sandbox: &'a Sandbox, host: Host) -> Self {
        let fleet = Fleet::start(sandbox, host, "a", Shape { working: 0, idle: 20, shells: 1, tabs: 6 });
        let tap = Tap::new(sandbox, &fleet.client);
        let sidecar = sandbox.sidecar_pid();
        assert_eq!(sidecar.is_some(), host == Host::Zentry);
        Self { fleet, tap, echoes: Vec::new(), openings: Vec::new(), sidecar, spent_ms: [0.0; 3] }
    }

    fn round(&mut self, random: &mut fastrand::Rng) {
        let Self { fleet, tap, echoes, openings, sidecar, spent_ms } = self;
        let parts = [(Some(fleet.server), "plugin-exec"), (Some(fleet.server), ""), (*sidecar, "")];
        let spent =
            || parts.map(|(pid, threads)| pid.map_or(0.0, |pid| usage::thread_ms(pid, threads).unwrap_or(f64::NAN)));
        fleet.idle.iter().for_each(|agent| agent.tell("working"));
        tap.rest(Duration::from_secs(1));
        for (key, typed) in [("x", true), ("\x7f", false)].into_iter().cycle().take(KEYS_A_ROUND) {
            tap.rest(Duration::from_millis(random.u64(30..90)));
            echoes.push(tap.time(key, |screen| screen.contains("ready$ x") == typed));
        }
        let prompts = |screen: &str| screen.matches("ready$").count();
        for _ in 0..PANES_A_ROUND {
            tap.rest(Duration::from_millis(random.u64(150..300)));
            let before = spent();
            openings.push(tap.time("\x1bn", |screen| prompts(screen) == 2));
            spent_ms.iter_mut().zip(spent()).zip(before).for_each(|((sum, now), before)| *sum += now - before);
            tap.rest(Duration::from_millis(50));
            tap.time("\x04", |screen| prompts(screen) == 1 && !screen.contains("exit"));
        }
        fleet.idle.iter().for_each(|agent| agent.tell("idle"));
    }

    fn profile(&self, name: &str) {
        let [plugins, server, sidecar] = self.spent_ms.map(|sum| sum / self.openings.len() as f64);
        let (median, rest) = (results::percentile_ms(&self.openings, 50), server - plugins);
        let result =
            format!("p50 {median:.1} ms; CPU: plugins {plugins:.1}, other threads {rest:.1}, sidecar {sidecar:.1}");
        results::row(&format!("  opening a pane, {name}"), "", &result, None);
    }
}

pub fn run() {
    let (sandbox, second, third, fourth) = (sandbox!(), sandbox!(), sandbox!(), sandbox!());
    let (mut ours, mut bare) = (Trial::new(&sandbox, Host::Zentry), Trial::new(&second, Host::Bare));
    let (mut inert, mut drawn) = (Trial::new(&third, Host::Inert(0)), Trial::new(&fourth, Host::Inert(30)));
    sandbox.expect_agents(20);
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..ROUNDS {
        [&mut ours, &mut bare, &mut inert, &mut drawn].into_iter().for_each(|trial| trial.round(&mut random));
    }
    compare("key echo", &ours.echoes, &bare.echoes);
    let [opening, of_inert] = [&ours, &inert].map(|trial| results::percentile_ms(&trial.openings, 50));
    results::at_most("opening a pane, over a sidebar that does nothing", 3.0, (opening / of_inert - 1.0) * 100.0, "%");
    bare.profile("bare");
    inert.profile("a sidebar that does nothing");
    drawn.profile("one that only draws 30 fixed lines");
    ours.profile("Zentry");
}

fn compare(what: &str, ours: &[Duration], bare: &[Duration]) {
    let [[ours, our_p95], [bare, bare_p95]] =
        [ours, bare].map(|times| [50, 95].map(|percent| results::percentile_ms(times, percent)));
    let result = format!("p50 {ours:.1} ms, bare {bare:.1}; p95 {our_p95:.1}, bare {bare_p95:.1}");
    results::row(&format!("20 agents streaming: {what}"), "p50 within 10% of bare", &result, ours <= bare * 1.1);
}
