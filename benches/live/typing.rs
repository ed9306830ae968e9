//! A key's echo while 20 agents stream. The Zellijs take turns, so that neither's load falls on the other.

use std::time::Duration;

use zentry_test_support::{Sandbox, results, sandbox};

use crate::fleet::{Fleet, Host, Shape};
use crate::tap::Tap;

pub const SHAPE: Shape = Shape { working: 0, idle: 20, shells: 1, tabs: 6 };
const ROUNDS: usize = 20;
const KEYS_A_ROUND: usize = 10;

struct Trial<'a> {
    fleet: Fleet<'a>,
    tap: Tap,
    echoes: Vec<Duration>,
}

impl<'a> Trial<'a> {
    fn new(sandbox: &'a Sandbox, host: Host) -> Self {
        let fleet = Fleet::start(sandbox, host, "a", SHAPE);
        Self { tap: Tap::new(sandbox, &fleet.client), fleet, echoes: Vec::new() }
    }

    fn round(&mut self, random: &mut fastrand::Rng) {
        let Self { fleet, tap, echoes } = self;
        fleet.idle.iter().for_each(|agent| agent.tell("working"));
        tap.rest(Duration::from_secs(1));
        for (key, typed) in [("x", true), ("\x7f", false)].into_iter().cycle().take(KEYS_A_ROUND) {
            tap.rest(Duration::from_millis(random.u64(30..90)));
            echoes.push(tap.time(key, |screen| screen.contains("ready$ x") == typed));
        }
        fleet.idle.iter().for_each(|agent| agent.tell("idle"));
    }
}

pub fn run() {
    let (sandbox, other) = (sandbox!(), sandbox!());
    let mut trials = [Trial::new(&sandbox, Host::Zentry), Trial::new(&other, Host::Bare)];
    sandbox.expect_agents(SHAPE.idle);
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..ROUNDS {
        trials.iter_mut().for_each(|trial| trial.round(&mut random));
    }
    let [[ours, our_p95], [bare, bare_p95]] =
        trials.map(|trial| [50, 95].map(|percent| results::percentile_ms(&trial.echoes, percent)));
    let result = format!("p50 {ours:.1} ms, bare {bare:.1}; p95 {our_p95:.1}, bare {bare_p95:.1}");
    results::row("20 agents streaming: key echo", "p50 within 10% of bare", &result, ours <= bare * 1.1);
}
