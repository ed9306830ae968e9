//! Starting from nothing, and starting again.

use std::collections::BTreeSet;
use std::process::Stdio;
use std::time::{Duration, Instant};

use zentry_test_support::{Sandbox, Signal, results, sandbox, signal, until};
use zentry_wire::plugin::{PIPE, PluginCommand};

use crate::fleet::{Fleet, Host, Shape};
use crate::tap::Tap;

const KILLS: usize = 10;
const STARTS: usize = 40;
const TABS: usize = 30;
/// When no further instance has answered for so long, the rest are taken to be prompting.
const PATIENCE: Duration = Duration::from_secs(30);

/// A dialog opens just after each kill, so that only a new sidecar can show it.
pub fn killed() {
    let sandbox = sandbox!();
    let fleet = Fleet::start(&sandbox, Host::Zentry, "a", Shape { working: 10, idle: 10, shells: 10, tabs: 11 });
    sandbox.expect_agents(20);
    let mut tap = Tap::new(&sandbox, &fleet.client);
    let mut random = fastrand::Rng::with_seed(1);
    let agent = &fleet.working[0];
    let sample = |_| {
        agent.be(&sandbox, "working");
        tap.wait_for(|screen| !screen.contains("◆ claude"));
        tap.rest(Duration::from_millis(random.u64(200..1800)));
        let (pid, start) = (sandbox.sidecar_pid().unwrap(), Instant::now());
        signal(pid, Signal::KILL);
        agent.tell("blocked make");
        tap.wait_for(|screen| screen.contains("◆ claude") && !screen.contains("— claude"));
        tap.drawn - start
    };
    let times: Vec<Duration> = (0..KILLS).map(sample).collect();
    results::times("sidecar killed, to a right sidebar", 100, 2000, &times);
}

fn call_roll(sandbox: &Sandbox) {
    let mut pipe = sandbox.command("zellij");
    pipe.args([
        "-s",
        "zentry",
        "pipe",
        "--name",
        PIPE,
        "--",
        &serde_json::to_string(&PluginCommand::RollCall).unwrap(),
    ]);
    let mut pipe = pipe.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    // It waits for good while any instance shows a prompt.
    let start = Instant::now();
    until("the roll call", || pipe.try_wait().unwrap(), |status| status.is_some() || start.elapsed().as_secs() >= 5);
    pipe.kill().and_then(|()| pipe.wait()).unwrap();
}

pub fn cold() {
    let (mut prompted, mut crowded) = (0, 0);
    for _ in 0..STARTS {
        let sandbox = sandbox!();
        // With none of Zellij's own bars between them, the sidebars load as close together as they can.
        sandbox.write(".config/zellij/layouts/default.kdl", format!("layout {{\n{}}}", "tab { pane; }\n".repeat(TABS)));
        let _client = sandbox.terminal(&["zentry"]);
        // An instance answers a roll call only once it has its permissions.
        let granted = || {
            if sandbox.log().contains("Bound {") {
                call_roll(&sandbox);
            }
            let log = sandbox.log();
            let bars = log.lines().filter_map(|line| line.split_once("Sidebar ")?.1.split(' ').next());
            bars.collect::<BTreeSet<_>>().len() + usize::from(log.contains("Bound {"))
        };
        let (mut count, mut grew) = (0, Instant::now());
        while count <= TABS && grew.elapsed() < PATIENCE {
            std::thread::sleep(Duration::from_millis(200));
            if std::mem::replace(&mut count, granted()) != count {
                grew = Instant::now();
            }
        }
        prompted += usize::from(count <= TABS);
        crowded += usize::from(sandbox.log().matches("started as process").count() != 1);
    }
    let result = format!("{prompted} with a prompt, {crowded} with a second sidecar");
    let case = format!("{STARTS} cold starts with {TABS} tabs");
    results::row(&case, "no prompt, one sidecar", &result, prompted + crowded == 0);
}
