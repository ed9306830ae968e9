//! From a working agent's dialog to the sidebar showing it, by each witness that can tell.

use std::time::{Duration, Instant};

use zentry_test_support::{StandIn, results, sandbox};

use crate::tap::Tap;

const SAMPLES: usize = 60;
const ACTORS: usize = 3;

pub fn run() {
    time("its screen alone", 80, |agent| agent);
    time("with a status file", 100, StandIn::with_status_file);
    time("with a hook", 100, StandIn::with_hooks);
}

fn time(witness: &str, limit_ms: u32, equip: fn(StandIn) -> StandIn) {
    let sandbox = sandbox!();
    let agents: Vec<StandIn> = (0..ACTORS).map(|number| equip(sandbox.stand_in(&format!("a{number}")))).collect();
    sandbox.tabs(&["pane".into()].into_iter().chain(agents.iter().map(StandIn::pane)).collect::<Vec<_>>());
    let client = sandbox.attach("work");
    for agent in &agents {
        agent.be(&sandbox, "working");
    }
    let mut tap = Tap::new(&sandbox, &client);
    let mut random = fastrand::Rng::with_seed(1);
    let sample = |agent: &StandIn| {
        tap.wait_for(|screen| !screen.contains('◆'));
        // Uneven, so that dialogs do not fall in step with the sidecar's looks.
        tap.rest(Duration::from_millis(random.u64(50..200)));
        let told = Instant::now();
        agent.tell("blocked make");
        tap.wait_for(|screen| screen.contains("◆ claude"));
        agent.tell("working");
        tap.drawn - told
    };
    let times: Vec<Duration> = agents.iter().cycle().take(SAMPLES).map(sample).collect();
    results::times(&format!("a dialog to the sidebar, {witness}"), 95, limit_ms, &times);
}
