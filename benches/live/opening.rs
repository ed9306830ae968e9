//! Opening a pane while 20 agents stream. Two like sessions can differ by a tenth, so each round starts new ones.

use std::time::Duration;

use zentry_test_support::{results, sandbox, usage};

use crate::fleet::{Fleet, Host};
use crate::tap::Tap;
use crate::typing::SHAPE;

const ROUNDS: usize = 12;
const PANES_A_ROUND: usize = 20;
/// New panes are looked at more closely for some seconds.
const SETTLING: Duration = Duration::from_secs(4);

#[derive(Default)]
struct Openings {
    times: Vec<Duration>,
    /// What they all took of the CPU: Zellij's plugins, its whole server, and the sidecar.
    spent_ms: [f64; 3],
}

impl Openings {
    /// Returns the round's median.
    fn add_round(&mut self, host: Host, random: &mut fastrand::Rng) -> f64 {
        let sandbox = sandbox!();
        let fleet = Fleet::start(&sandbox, host, "a", SHAPE);
        let (mut tap, sidecar) = (Tap::new(&sandbox, &fleet.client), sandbox.sidecar_pid());
        assert_eq!(sidecar.is_some(), host == Host::Zentry);
        if sidecar.is_some() {
            sandbox.expect_agents(SHAPE.idle);
        }
        let parts = [(Some(fleet.server), "plugin-exec"), (Some(fleet.server), ""), (sidecar, "")];
        let spent =
            || parts.map(|(pid, threads)| pid.map_or(0.0, |pid| usage::thread_ms(pid, threads).unwrap_or(f64::NAN)));
        let prompts = |screen: &str| screen.matches("ready$").count();
        fleet.idle.iter().for_each(|agent| agent.tell("working"));
        tap.rest(SETTLING);
        for _ in 0..PANES_A_ROUND {
            tap.rest(Duration::from_millis(random.u64(150..300)));
            let before = spent();
            self.times.push(tap.time("\x1bn", |screen| prompts(screen) == 2));
            self.spent_ms.iter_mut().zip(spent()).zip(before).for_each(|((sum, now), before)| *sum += now - before);
            tap.rest(Duration::from_millis(50));
            tap.time("\x04", |screen| prompts(screen) == 1 && !screen.contains("exit"));
        }
        results::percentile_ms(&self.times[self.times.len() - PANES_A_ROUND..], 50)
    }

    fn median(&self) -> f64 {
        results::percentile_ms(&self.times, 50)
    }

    fn profile(&self, name: &str) {
        let [plugins, server, sidecar] = self.spent_ms.map(|sum| sum / self.times.len() as f64);
        let (median, rest) = (self.median(), server - plugins);
        let result =
            format!("p50 {median:.1} ms; CPU: plugins {plugins:.1}, other threads {rest:.1}, sidecar {sidecar:.1}");
        results::row(&format!("  opening a pane, {name}"), "", &result, None);
    }
}

pub fn run() {
    let (mut ours, mut inert, mut random) = (Openings::default(), Openings::default(), fastrand::Rng::with_seed(1));
    let percent_more = |ours: f64, inert: f64| (ours / inert - 1.0) * 100.0;
    let mut round =
        |_| percent_more(ours.add_round(Host::Zentry, &mut random), inert.add_round(Host::Inert, &mut random));
    let mut rounds: Vec<f64> = (0..ROUNDS).map(&mut round).collect();
    rounds.sort_by(f64::total_cmp);
    let extra = percent_more(ours.median(), inert.median());
    results::at_most("opening a pane, over a sidebar that does nothing", 3.0, extra, "%");
    results::row("  each round", "", &format!("{rounds:.0?}%"), None);
    inert.profile("a sidebar that does nothing");
    ours.profile("Zentry");
}
