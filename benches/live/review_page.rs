//! From a key in the inbox to a diff of 10,000 lines on the review page.

use std::time::Duration;

use zentry_test_support::{results, sandbox, until};

use crate::tap::Tap;

const RUNS: usize = 20;
const FILES: usize = 50;

pub fn run() {
    let sandbox = sandbox!();
    let write = |field: &str| {
        let line = |number| format!("    let total_{number} = self.{field}.iter().sum::<u32>(); // in cents\n");
        let text: String = (0..100).map(line).collect();
        (0..FILES).for_each(|file| sandbox.write(&format!("shop/src/part{file}.rs"), &text));
    };
    write("prices");
    sandbox.init_repository();
    let agent = sandbox.stand_in("job");
    sandbox.tabs(&["pane".into(), agent.pane()]);
    let client = sandbox.attach("work");
    until("git on the row", || sandbox.agents(), |agents| agents.iter().any(|agent| agent["git"].is_object()));
    agent.be(&sandbox, "working");
    write("amounts");
    agent.tell("idle");
    agent.expect(&sandbox, "done");

    let mut tap = Tap::new(&sandbox, &client);
    let (mut opens, mut jumps) = (Vec::new(), Vec::new());
    for _ in 0..RUNS {
        client.press(&["S-F5", "a"]);
        tap.wait_for(|screen| screen.contains("Tab actions"));
        tap.rest(Duration::from_millis(300));
        opens.push(tap.time("\x04", |screen| screen.contains("+5000 −5000") && screen.contains("self.prices")));
        jumps.push(tap.time("G", |screen| screen.contains("total_99 = self.amounts")));
        tap.time("q", |screen| !screen.contains("review work"));
    }
    results::times("review page: 10,000 lines, from the inbox's key", 50, 200, &opens);
    results::times("review page: to its end", 50, 50, &jumps);
}
