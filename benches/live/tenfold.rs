//! One session of ten times the usual size, against a usual one. Each is also run in bare Zellij.

use std::thread::sleep;
use std::time::{Duration, Instant};

use zentry_test_support::{Sandbox, results, sandbox, set_deadline, until, usage};

use crate::fleet::{self, Fleet, Host, Shape, count_right, states};

const CASE: &str = "500 panes in 100 tabs";
const SETTLING: Duration = Duration::from_secs(5);
const WINDOW: Duration = Duration::from_secs(20);

#[derive(Clone, Copy)]
struct Cost {
    sidecar: f64,
    extra: f64,
    sidecar_mib: f64,
    zellij_mib: f64,
    bare_mib: f64,
}

pub fn run() {
    set_deadline(Duration::from_secs(600));
    let [usual, large] = [1, 10].map(|times| measure(times).expect("there is no /proc"));
    let linear = |what: &str, of: fn(Cost) -> f64, unit: &str| {
        let (usual, large) = (of(usual), of(large));
        let result = format!("{large:.2}{unit}, {:.1} times {usual:.2}{unit}", large / usual);
        results::row(&format!("{CASE}: {what}"), "at most 10 times 50 panes", &result, large <= usual * 10.0);
    };
    linear("sidecar", |cost| cost.sidecar, "%");
    linear("with Zellij's extra", |cost| cost.sidecar + cost.extra, "%");
    linear("the sidecar's memory", |cost| cost.sidecar_mib, " MiB");
    let [ours, bare] = [large.zellij_mib - usual.zellij_mib, large.bare_mib - usual.bare_mib].map(|mib| mib / 90.0);
    results::row("Zellij's memory for each tab of 5 panes", "", &format!("{ours:.1} MiB, bare {bare:.1}"), None);
}

/// Once Zellij and its plugins have done with starting.
fn start<'a>(sandbox: &'a Sandbox, host: Host, times: usize) -> Fleet<'a> {
    fleet::make_repositories(sandbox);
    let (shape, began) =
        (Shape { working: 5 * times, idle: 20 * times, shells: 25 * times, tabs: 10 * times }, Instant::now());
    let fleet = Fleet::start(sandbox, host, "a", shape);
    let load = || usage::cpu_percent([&[fleet.server]], || sleep(Duration::from_secs(2)))[0];
    until("Zellij at rest", load, |load| *load < Some(50.0));
    let name = if host == Host::Bare { "bare" } else { "with Zentry" };
    results::row(
        &format!("{} panes: the start, {name}", 50 * times),
        "",
        &format!("{} s", began.elapsed().as_secs()),
        None,
    );
    sleep(SETTLING);
    fleet
}

/// One after the other, since each takes both cores while it starts.
fn measure(times: usize) -> Option<Cost> {
    let (of_bare, bare_mib) = {
        let sandbox = sandbox!();
        let bare = start(&sandbox, Host::Bare, times);
        (usage::cpu_percent([&[bare.server]], || sleep(WINDOW))[0]?, usage::resident_mib(bare.server)?)
    };
    let sandbox = sandbox!();
    let fleets = [start(&sandbox, Host::Zentry, times)];
    let report = |when: &str, of_working: &str, of_idle: &str| {
        let expected = states(&fleets, of_working, of_idle);
        let (right, all) = (count_right(&sandbox, &expected), expected.len());
        results::row(
            &format!("{} panes: {when}", 50 * times),
            "every agent right",
            &format!("{right} of {all}"),
            right == all,
        );
    };
    report("at the start", "working", "idle");
    let (pid, [ours]) = (sandbox.sidecar_pid()?, &fleets);
    let [sidecar, zellij] = usage::cpu_percent([&[pid], &[ours.server]], || sleep(WINDOW));
    let [sidecar_mib, zellij_mib] = [pid, ours.server].map(usage::resident_mib);
    ours.working.iter().for_each(|agent| agent.tell("idle"));
    ours.idle.iter().for_each(|agent| agent.tell("blocked make"));
    report("all change at once", "done", "blocked");
    Some(Cost {
        sidecar: sidecar?,
        extra: zellij? - of_bare,
        sidecar_mib: sidecar_mib?,
        zellij_mib: zellij_mib?,
        bare_mib,
    })
}
