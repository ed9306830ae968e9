//! What `zentry hook` costs an agent, and what a burst of them costs the sidecar.

use std::io::Write;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use zentry_test_support::{checkout, results, sandbox, usage};

const RUNS: usize = 500;

pub fn run() {
    let sandbox = sandbox!();
    let _client = sandbox.attach("work");
    let pid = sandbox.sidecar_pid().unwrap();
    let path = checkout().join("tests/hooks/claude/PostToolUse.json");
    let payload = std::fs::read(path).unwrap();
    // By its path, so that no search of PATH is timed.
    let mut command = sandbox.command(sandbox.path("bin/zentry"));
    command.args(["hook", "claude"]).stdin(Stdio::piped());
    let mut start = || {
        let mut child = command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(&payload).unwrap();
        child
    };
    let finish = |mut child: Child| assert!(child.wait().unwrap().success());
    let received = || {
        let count = || sandbox.log().matches("hook from").count();
        let mut last = usize::MAX;
        while std::mem::replace(&mut last, count()) != last {
            std::thread::sleep(Duration::from_millis(500));
        }
        last
    };

    let one = |_| {
        let began = Instant::now();
        finish(start());
        began.elapsed()
    };
    results::times("zentry hook, one at a time", 50, 5, &(0..RUNS).map(one).collect::<Vec<_>>());

    let (earlier, before) = (received(), usage::descriptors(pid));
    // Each waits at the gate, so that all start when it closes.
    let (gate, keeper) = std::io::pipe().unwrap();
    let mut held = sandbox.command("sh");
    held.args(["-c", "read -r _; exec zentry hook claude < ~/payload.json"]).stdin(gate);
    sandbox.write("payload.json", &payload);
    let burst: Vec<Child> = (0..RUNS).map(|_| held.spawn().unwrap()).collect();
    drop(keeper);
    burst.into_iter().for_each(finish);
    let at_once = received() - earlier;
    let counts = format!("{earlier} of {RUNS}, then {at_once} of {RUNS}");
    results::row("hooks received: singly, then at once", "all", &counts, earlier == RUNS && at_once == RUNS);
    if let Some((before, after)) = before.zip(usage::descriptors(pid)) {
        results::row(
            "sidecar descriptors around the burst",
            "flat",
            &format!("{before}, then {after}"),
            after <= before,
        );
    }
}
