//! 20 links with 500 agents, through a real sshd on loopback: `scripts/bench remote`.
//!
//! Every link leads to one far session of 25 stand-in agents, so each change there crosses 20 times.

#[path = "../tests/remote/far.rs"]
mod far;
#[path = "live/table.rs"]
mod table;
#[path = "live/usage.rs"]
mod usage;

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::{Duration, Instant};

use serde_json::Value;
use zentry_test_support::{Sandbox, Signal, StandIn, sandbox, signal, until};

const LINKS: usize = 20;
const AGENTS: usize = 25;
const SECONDS: usize = 30;

fn main() {
    let (near, far) = (sandbox!(), sandbox!());
    let mut sshd = far::Sshd::start(&near, &far, "h*");
    let agents: Vec<StandIn> = (0..AGENTS).map(|number| far.stand_in(&format!("a{number}"))).collect();
    far.tabs(&["pane".into()].into_iter().chain(agents.iter().map(StandIn::pane)).collect::<Vec<_>>());
    let _desk = far.attach("work");
    far.expect_agents(AGENTS);
    let client = near.attach("home");
    for link in 0..LINKS {
        assert_eq!(near.json(&["remote", "add", &format!("h{link}")])["state"], "up");
    }
    near.expect_agents(LINKS * AGENTS);
    client.expect_sidebar("more");
    let sidecar = near.sidecar_pid().unwrap();
    table::row("MEASURE", "RESULT", "TARGET");

    cost("at rest", &near, |_| {});
    // Each agent changes its state every 25 s.
    cost("20 changes a second", &near, |second| {
        agents[second % AGENTS].tell(if second < AGENTS { "working" } else { "blocked make" })
    });
    let peak = usage::peak_mib(sidecar).unwrap_or(f64::NAN);
    let descriptors = usage::descriptors(sidecar).unwrap_or(0);
    table::row("sidecar's peak memory", &format!("{peak:.1} MiB, {descriptors} descriptors"), "under 40 MiB");
    let status = |_| {
        let start = Instant::now();
        assert!(near.zentry(&["status", "--json"]).status.success());
        start.elapsed()
    };
    table::times("status --json", (0..20).map(status).collect(), "");

    agents.iter().for_each(|agent| agent.tell("idle"));
    let target = format!("h{}/{}", LINKS - 1, agents[0].be(&far, "working")["id"].as_str().unwrap());
    table::times("a far dialog is known here", delays(&near, &agents[0], &target), "under 1 s");
    // The oldest, which is the first link's. It stays stopped until the sidecar gives it up.
    signal(far::children(sidecar)[0], Signal::STOP);
    table::times("the same, beside a stalled link", delays(&near, &agents[0], &target), "no slower");
    let dropped = until("the stalled link given up", || near.log(), |log| log.contains("stopped answering"));
    assert_eq!(dropped.matches("stopped answering").count(), 1);

    let stale = || near.agents().iter().filter(|agent| agent["stale"] == true).count();
    until("every link up", stale, |count| *count == 0);
    sshd.kill();
    let start = Instant::now();
    until("every row stale", stale, |count| *count == LINKS * AGENTS);
    table::times("sshd is killed, and all rows are stale", vec![start.elapsed()], "at once");
}

/// `each_second` is told which one it is.
fn cost(when: &str, near: &Sandbox, each_second: impl Fn(usize)) {
    let status = near.json(&["sidecar", "status"]);
    let [sidecar, zellij] = [&status["pid"], &status["sessions"][0]["pid"]].map(|pid| pid.as_u64().unwrap());
    let groups = [vec![sidecar], far::children(sidecar), vec![zellij]];
    let used = || groups.each_ref().map(|pids| pids.iter().flat_map(|pid| usage::cpu_seconds(*pid)).sum::<f64>());
    let (before, start) = (used(), Instant::now());
    for second in 0..SECONDS {
        each_second(second);
        std::thread::sleep(Duration::from_secs(1));
    }
    let (after, elapsed) = (used(), start.elapsed().as_secs_f64());
    let [sidecar, ssh, zellij] = std::array::from_fn(|at| (after[at] - before[at]) / elapsed * 100.0);
    let shares = format!("{sidecar:.2}% (all ssh {ssh:.2}%, Zellij {zellij:.1}%)");
    table::row(&format!("sidecar's CPU, {when}"), &shares, "under 2%");
}

/// From telling the agent to draw a dialog until `status --watch` prints that here.
fn delays(near: &Sandbox, agent: &StandIn, target: &str) -> Vec<Duration> {
    let mut command = near.command("zentry");
    let mut watch = command.args(["status", "--watch", "--json", target]).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(watch.stdout.take().unwrap()).lines();
    let mut change_to = |order: &str| {
        let start = Instant::now();
        agent.tell(order);
        let state = |line: String| serde_json::from_str::<Value>(&line).unwrap()["agents"][0]["state"].clone();
        lines
            .by_ref()
            .map(|line| state(line.unwrap()))
            .find(|state| *state == order.split(' ').next().unwrap())
            .unwrap();
        let delay = start.elapsed();
        // Out of step with the far sidecar's looks.
        std::thread::sleep(Duration::from_millis(fastrand::u64(..150)));
        delay
    };
    let trial = |_| {
        change_to("working");
        change_to("blocked make")
    };
    let delays = (0..20).map(trial).collect();
    watch.kill().unwrap();
    watch.wait().unwrap();
    delays
}
