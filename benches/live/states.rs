//! 30 panes, of which 10 are working agents and 10 are idle ones: the sidecar's cost, and how soon a change shows.

use std::time::{Duration, Instant};

use zentry_test_support::{StandIn, results, sandbox, usage};

use crate::tap::{PATIENCE, Tap};

const SAMPLES: usize = 60;
const COST_WINDOW: Duration = Duration::from_secs(30);
/// So many of the idle agents take turns side by side, which keeps the run short.
const ACTORS: usize = 5;
const STATES: [&str; 3] = ["blocked", "working", "done"];
/// An order, the state that it leads to, and that state's glyphs.
const TURN: [(&str, &str, &str); 4] = [
    ("working", "working", "◐◓◑◒"),
    ("blocked make", "blocked", "◆"),
    ("working", "working", "◐◓◑◒"),
    ("idle", "done", "●"),
];

fn topic(index: usize) -> String {
    format!("a{index:02}")
}

pub fn run() {
    let sandbox = sandbox!();
    let agents: Vec<StandIn> = (0..20).map(|index| sandbox.stand_in(&topic(index))).collect();
    let pairs = agents.chunks(2).map(|two| format!("{}\n{}", two[0].pane(), two[1].pane()));
    sandbox.tabs(&vec!["pane\npane".to_owned(); 5].into_iter().chain(pairs).collect::<Vec<_>>());
    let client = sandbox.attach("work");
    sandbox.expect_agents(agents.len());
    for agent in &agents[10..] {
        agent.be(&sandbox, "working");
    }
    let mut tap = Tap::new(&sandbox, &client);
    tap.rest(Duration::from_secs(2));

    let pid = sandbox.sidecar_pid().unwrap();
    let [cpu] = usage::cpu_percent([&[pid]], || tap.rest(COST_WINDOW));
    results::at_most("30 panes, 10 working: sidecar", 2.0, cpu, "%");

    for (state, times) in STATES.into_iter().zip(take_turns(&mut tap, &agents[..ACTORS])) {
        results::times(&format!("30 panes, 10 working: {state} to the sidebar"), 95, 600, &times);
    }
    results::at_most("30 panes, 10 working: peak memory", 20.0, usage::peak_mib(pid), " MiB");
}

#[derive(Clone, Copy)]
enum Actor {
    PausedUntil(Instant),
    ToldAt(Instant),
}

fn take_turns(tap: &mut Tap, agents: &[StandIn]) -> [Vec<Duration>; 3] {
    let mut times: [Vec<Duration>; 3] = Default::default();
    // Uneven, so that orders do not fall in step with the sidecar's looks.
    let mut random = fastrand::Rng::with_seed(1);
    let mut pause = || Actor::PausedUntil(Instant::now() + Duration::from_millis(random.u64(200..700)));
    let mut actors: Vec<(usize, Actor)> = agents.iter().map(|_| (0, pause())).collect();
    while times.iter().any(|times| times.len() < SAMPLES) {
        tap.follow(Duration::from_millis(20));
        for (index, (step, actor)) in actors.iter_mut().enumerate() {
            let (order, state, glyphs) = TURN[*step % TURN.len()];
            let shows = |glyph| tap.screen.contains(&format!("{glyph} claude {}", topic(index)));
            match *actor {
                Actor::PausedUntil(end) if end <= Instant::now() => {
                    *actor = Actor::ToldAt(Instant::now());
                    agents[index].tell(order);
                }
                Actor::PausedUntil(_) => {}
                Actor::ToldAt(told) if glyphs.chars().any(shows) => {
                    times[STATES.iter().position(|name| *name == state).unwrap()].push(tap.drawn - told);
                    (*step, *actor) = (*step + 1, pause());
                }
                Actor::ToldAt(told) => {
                    assert!(told.elapsed() < PATIENCE, "{} is never {state}:\n{}", topic(index), tap.screen)
                }
            }
        }
    }
    times
}
