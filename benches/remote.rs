//! 20 links with 500 agents, through a real sshd on loopback: `scripts/bench remote`.
//!
//! Every link leads to one far session of 25 stand-in agents, so each change there crosses 20 times.

#[path = "../tests/remote/far.rs"]
mod far;

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::{Duration, Instant};

use serde_json::Value;
use zentry_test_support::revival::command_line_of;
use zentry_test_support::{Sandbox, Signal, StandIn, results, sandbox, signal, until, usage};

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

    cost("at rest", &near, |_| {});
    // Each agent changes its state every 25 s.
    cost("20 changes a second", &near, |second| {
        agents[second % AGENTS].tell(if second < AGENTS { "working" } else { "blocked make" })
    });
    results::at_most("20 links, 500 agents: the sidecar's peak memory", 40.0, usage::peak_mib(sidecar), " MiB");

    agents.iter().for_each(|agent| agent.tell("idle"));
    let target = format!("h{}/{}", LINKS - 1, agents[0].be(&far, "working")["id"].as_str().unwrap());
    results::times("A remote dialog is known here", 100, 1000, &delays(&near, &agents[0], &target));
    // The first link's ssh stays stopped until the sidecar gives it up.
    let is_first = |pid: &u64| command_line_of(*pid).split(' ').any(|word| word == "h0");
    signal(far::children(sidecar).into_iter().find(is_first).unwrap(), Signal::STOP);
    results::times("The same, beside a stalled link", 100, 1000, &delays(&near, &agents[0], &target));
    let dropped = until("the stalled link given up", || near.log(), |log| log.contains("stopped answering"));
    assert_eq!(dropped.matches("stopped answering").count(), 1);

    let stale = || near.agents().iter().filter(|agent| agent["stale"] == true).count();
    until("every link up", stale, |count| *count == 0);
    sshd.kill();
    let start = Instant::now();
    until("every row stale", stale, |count| *count == LINKS * AGENTS);
    results::times("sshd is killed, and all 500 rows are stale", 100, 1000, &[start.elapsed()]);
}

/// `each_second` is told which one it is.
fn cost(when: &str, near: &Sandbox, each_second: impl Fn(usize)) {
    let status = near.json(&["sidecar", "status"]);
    let [sidecar, zellij] = [&status["pid"], &status["sessions"][0]["pid"]].map(|pid| pid.as_u64().unwrap());
    let window = || {
        for second in 0..SECONDS {
            each_second(second);
            std::thread::sleep(Duration::from_secs(1));
        }
    };
    let [sidecar, ssh, zellij] = usage::cpu_percent([&[sidecar], &far::children(sidecar), &[zellij]], window);
    results::at_most(&format!("20 links, 500 agents, {when}: the sidecar"), 2.0, sidecar, "%");
    results::at_most(&format!("20 links, 500 agents, {when}: Zellij"), 3.0, zellij, "%");
    results::row("  all ssh", "", &ssh.map_or("not measured".into(), |ssh| format!("{ssh:.2}%")), None);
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
