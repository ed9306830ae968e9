//! CPU and memory. Bare Zellij runs beside Zentry, with the same panes and over the same seconds.

use std::process::{Child, Command};
use std::thread::sleep;
use std::time::Duration;

use zentry_test_support::{Sandbox, results, sandbox, until, usage};

use crate::fleet::{self, Fleet, Host, Shape, count_right, states};

/// A new agent is looked at more closely for some seconds.
const SETTLING: Duration = Duration::from_secs(10);
/// After one of these, the sidebar no longer counts an agent's age in seconds.
const WINDOW: Duration = Duration::from_secs(60);

struct Cost {
    sidecar: Option<f64>,
    /// What Zellij's server takes beyond the bare one.
    extra: Option<f64>,
    peak_mib: Option<f64>,
}

#[track_caller]
fn expect_right(sandbox: &Sandbox, fleets: &[Fleet<'_>]) {
    let expected = states(fleets, "working", "idle");
    assert_eq!(count_right(sandbox, &expected), expected.len(), "{:#?}", sandbox.agents());
}

/// Each of `stages` names a window of its own, and the last one's cost is returned.
fn beside_bare(stages: &[&str], shape: Shape) -> Cost {
    let (sandbox, other) = (sandbox!(), sandbox!());
    [&sandbox, &other].into_iter().for_each(fleet::make_repositories);
    let bare = Fleet::start(&other, Host::Bare, "a", shape);
    let fleets = [Fleet::start(&sandbox, Host::Zentry, "a", shape)];
    expect_right(&sandbox, &fleets);
    until("git on the rows", || sandbox.agents(), |agents| agents.iter().all(|agent| agent["git"].is_object()));
    let pid = sandbox.sidecar_pid().unwrap();
    sleep(SETTLING);
    let measure = |stage: &&str| {
        let [sidecar, ours, bare] = usage::cpu_percent([&[pid], &[fleets[0].server], &[bare.server]], || sleep(WINDOW));
        expect_right(&sandbox, &fleets);
        if let [Some(sidecar), Some(ours), Some(bare)] = [sidecar, ours, bare] {
            let shares = format!("sidecar {sidecar:.2}%, Zellij {ours:.2}%, bare {bare:.2}%");
            results::row(&format!("{stage}: CPU"), "", &shares, None);
        }
        Cost { sidecar, extra: ours.zip(bare).map(|(ours, bare)| ours - bare), peak_mib: usage::peak_mib(pid) }
    };
    stages.iter().map(measure).collect::<Vec<_>>().pop().unwrap()
}

struct Bystander(Child);

impl Drop for Bystander {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

pub fn idle_shells() {
    const CASE: &str = "30 idle shells, 500 other processes";
    let _crowd: Vec<_> = (0..500).map(|_| Bystander(Command::new("sleep").arg("600").spawn().unwrap())).collect();
    let cost = beside_bare(&[CASE], Shape { working: 0, idle: 0, shells: 30, tabs: 10 });
    results::at_most(&format!("{CASE}: sidecar"), 0.2, cost.sidecar, "%");
    results::at_most(&format!("{CASE}: peak memory"), 15.0, cost.peak_mib, " MiB");
}

pub fn idle_agents() {
    const CASE: &str = "30 idle agents in 5 repositories";
    let stages = ["30 agents idle for under a minute", CASE];
    let cost = beside_bare(&stages, Shape { working: 0, idle: 30, shells: 1, tabs: 11 });
    let sum = cost.sidecar.zip(cost.extra).map(|(sidecar, extra)| sidecar + extra);
    results::at_most(&format!("{CASE}: sidecar and Zellij's extra"), 0.15, sum, "%");
}

pub fn busy() {
    const CASE: &str = "100 panes, 20 working";
    let cost = beside_bare(&[CASE], Shape { working: 20, idle: 20, shells: 60, tabs: 21 });
    results::at_most(&format!("{CASE}: sidecar"), 1.0, cost.sidecar, "%");
    results::at_most(&format!("{CASE}: Zellij over bare"), 1.5, cost.extra, " points");
}

/// Five sessions beside one of the same kind, which has a sidecar of its own.
pub fn scale() {
    const CASE: &str = "200 panes, 40 tabs, 5 sessions";
    const SESSION: Shape = Shape { working: 8, idle: 24, shells: 8, tabs: 8 };
    let (large, small) = (sandbox!(), sandbox!());
    let one = [Fleet::start(&small, Host::Zentry, "a", SESSION)];
    let five = ["a", "b", "c", "d", "e"].map(|session| Fleet::start(&large, Host::Zentry, session, SESSION));
    expect_right(&small, &one);
    expect_right(&large, &five);
    let (many, few) = (large.sidecar_pid().unwrap(), small.sidecar_pid().unwrap());
    sleep(SETTLING);
    let servers = five.each_ref().map(|fleet| fleet.server);
    let [sidecar, sidecar_of_one, zellij, zellij_of_one] =
        usage::cpu_percent([&[many], &[few], &servers, &[one[0].server]], || sleep(WINDOW));
    let linear = |what: &str, five: Option<f64>, one: Option<f64>, unit: &str| {
        let Some((five, one)) = five.zip(one) else { return };
        let result = format!("{five:.2}{unit}, {:.1} times {one:.2}{unit}", five / one);
        results::row(&format!("{CASE}: {what}"), "at most 5 times 1 session", &result, five <= one * 5.0);
    };
    linear("sidecar", sidecar, sidecar_of_one, "%");
    let sum = |sidecar: Option<f64>, zellij: Option<f64>| Some(sidecar? + zellij?);
    linear("with Zellij", sum(sidecar, zellij), sum(sidecar_of_one, zellij_of_one), "%");
    linear("peak memory", usage::peak_mib(many), usage::peak_mib(few), " MiB");

    for fleet in &five {
        fleet.working.iter().for_each(|agent| agent.tell("idle"));
        fleet.idle.iter().for_each(|agent| agent.tell("blocked make"));
    }
    let expected = states(&five, "done", "blocked");
    let right = count_right(&large, &expected);
    let result = format!("{right} of {}", expected.len());
    results::row(&format!("{CASE}: all change at once"), "every agent right", &result, right == expected.len());
}
