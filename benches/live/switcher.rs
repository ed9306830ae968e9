//! From a key press to the redrawn switcher on the client's screen, with 200 rows.

use std::time::Duration;

use zentry_test_support::{results, sandbox};

use crate::tap::Tap;

const TABS: usize = 10;
const PANES_A_TAB: usize = 20;
const SAMPLES: usize = 60;
const LIMIT_MS: u32 = 50;
const PROMPT_LIMIT_MS: u32 = 20;

/// The topic of the selected row.
fn selected(screen: &str) -> Option<&str> {
    screen.split_once('▎')?.1.lines().next()?.split(' ').find(|word| word.starts_with("job") && word.len() == 6)
}

pub fn run() {
    let sandbox = sandbox!();
    let at_rest = r"\033]0;✳ %s\007inside %s\n──────────\n❯\n──────────\n  ⏸ manual mode on · ? for shortcuts";
    sandbox.script("claude", &format!("printf '{at_rest}' $1 $1; read -r _"));
    let pane = |number| format!("pane command=\"claude\" {{ args \"job{number:03}\"; }}\n");
    let stack = |tab| {
        let panes: String = (tab * PANES_A_TAB..).take(PANES_A_TAB).map(pane).collect();
        format!("pane stacked=true {{\n{panes}}}")
    };
    sandbox.tabs(&["pane".into()].into_iter().chain((0..TABS).map(stack)).collect::<Vec<_>>());
    let client = sandbox.attach("work");
    sandbox.expect_agents(TABS * PANES_A_TAB);
    sandbox.expect_keys("work", &["Shift F5"]);
    let mut tap = Tap::new(&sandbox, &client);
    tap.time("\x1b[15;2~a", |screen| selected(screen).is_some());
    tap.rest(Duration::from_secs(1));

    let mut random = fastrand::Rng::with_seed(1);
    let mut pause = || Duration::from_millis(random.u64(80..160));
    let step = |_| {
        tap.rest(pause());
        let before = selected(&tap.screen).unwrap().to_owned();
        tap.time("\x1b[B", |screen| selected(screen).is_some_and(|now| now != before))
    };
    results::times("switcher, 200 rows: arrow key", 95, LIMIT_MS, &(0..SAMPLES).map(step).collect::<Vec<_>>());

    // Every row matches each of these, which is the most work.
    let edits = [("j", "› j▏"), ("o", "› jo▏"), ("b", "› job▏"), ("\x7f", "› jo▏"), ("\x7f", "› j▏"), ("\x7f", "› ▏")];
    let edit = |(key, query): (&str, &str)| {
        tap.rest(pause());
        tap.time(key, |screen| screen.contains(query))
    };
    let times: Vec<Duration> = edits.into_iter().cycle().take(SAMPLES).map(edit).collect();
    results::times("switcher, 200 rows: typing", 95, LIMIT_MS, &times);

    tap.time("\x01", |screen| screen.contains("Enter send"));
    let long = format!("\x1b[200~{}the end\x1b[201~", "a pasted line of a long prompt\n".repeat(1500));
    for (name, paste) in [("prompt box", "\x1b[200~the end\x1b[201~"), ("prompt box of 45 kB", &long)] {
        tap.time(paste, |screen| screen.contains("the end▏"));
        tap.rest(Duration::from_secs(2));
        let edit = |(key, shown): (&str, &str)| {
            tap.rest(pause());
            tap.time(key, |screen| screen.contains(shown))
        };
        let edits = [("x", "endx▏"), ("é", "endxé▏"), ("\x7f", "endx▏"), ("\x7f", "end▏")];
        let times: Vec<Duration> = edits.into_iter().cycle().take(SAMPLES).map(edit).collect();
        results::times(&format!("switcher, 200 rows: {name}"), 95, PROMPT_LIMIT_MS, &times);
        tap.time("\x15", |screen| !screen.contains("the end"));
    }
}
