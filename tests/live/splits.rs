//! The sidebar's width, and the splits beside it.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use zentry_test_support::{Sandbox, Signal, sandbox, signal, until};

fn action(sandbox: &Sandbox, args: &str) -> String {
    sandbox.zellij_action("work", &Vec::from_iter(args.split(' ')))
}

fn listed(sandbox: &Sandbox, tab: &str) -> impl Iterator<Item = Value> {
    // Zellij's command now and then prints no listing.
    let list = || serde_json::from_str::<Vec<Value>>(&action(sandbox, "list-panes --all --json")).ok();
    let panes = until("a listing", list, Option::is_some).unwrap();
    panes.into_iter().filter(move |pane| pane["is_plugin"] == false && pane["tab_name"] == tab)
}

fn area(pane: &Value) -> [u64; 4] {
    ["pane_x", "pane_y", "pane_columns", "pane_rows"].map(|key| pane[key].as_u64().unwrap())
}

/// Each terminal's x, y, columns and rows, by its id.
fn terminals(sandbox: &Sandbox, tab: &str) -> BTreeMap<u64, [u64; 4]> {
    listed(sandbox, tab).map(|pane| (pane["id"].as_u64().unwrap(), area(&pane))).collect()
}

/// Takes a step that changes the tab's splits or its focus, and waits for that change.
fn arrange(sandbox: &Sandbox, tab: &str, step: &str) {
    let seen = |pane: Value| (pane["id"].as_u64(), area(&pane), pane["is_focused"] == true);
    let look = || BTreeSet::from_iter(listed(sandbox, tab).map(seen));
    let before = look();
    action(sandbox, step);
    until(step, look, |now| *now != before);
}

#[test]
fn one_key_shrinks_and_widens_the_sidebar_of_every_tab_and_keeps_the_splits() {
    let sandbox = sandbox!();
    sandbox.tabs(&["pane", "pane"]);
    let client = sandbox.attach("work");
    client.type_text("\r");
    let by_hand = ["new-pane -d right", "new-pane -d down", "resize increase left", "new-pane --stacked"];
    for step in by_hand.into_iter().chain(["move-focus left", "new-pane -d down", "resize increase up"]) {
        arrange(&sandbox, "t1", step);
    }
    let before = terminals(&sandbox, "t1");
    assert_eq!(before.len(), 5);
    let is_in_place = |panes: &BTreeMap<u64, [u64; 4]>, left: u64| {
        let is_same = |(id, [x, y, _, rows]): (&u64, &[u64; 4])| {
            let scaled = left + (x - 28) * (140 - left) / (140 - 28);
            panes.get(id).is_some_and(|now| now[0].abs_diff(scaled) <= 1 && (now[1], now[3]) == (*y, *rows))
        };
        panes.len() == before.len() && before.iter().all(is_same)
    };

    client.press_after_leader("s");
    until(&format!("{before:?} beside a strip"), || terminals(&sandbox, "t1"), |panes| is_in_place(panes, 4));
    client.go_to_tab(2);
    until("the other tab's strip", || terminals(&sandbox, "t2"), |panes| panes.values().all(|area| area[0] == 4));
    client.click("»");
    client.expect_sidebar("AGENTS");
    client.go_to_tab(1);
    until("the splits as they were", || terminals(&sandbox, "t1"), |panes| *panes == before);
}

#[test]
fn swap_layouts_go_on_working_beside_the_strip() {
    let sandbox = sandbox!();
    let client = sandbox.attach("work");
    assert_eq!(sandbox.json(&["sidebar", "shrink"])["shrunk"], true);
    client.expect("»");
    let layouts_set = || sandbox.log().matches("SwapLayoutsSet { succeeded: true }").count();
    until("the swap layouts given back", layouts_set, |count| *count == 2);
    client.press(&["M-n"]);
    let starts = || terminals(&sandbox, "Tab #1").values().map(|area| area[0]).collect::<Vec<_>>();
    until("two columns", starts, |starts| *starts == [4, 72]);
}

#[test]
fn the_sidebar_shrinks_by_itself_in_a_narrow_terminal_and_groups_fold() {
    let sandbox = sandbox!();
    let (asks, rests) = (sandbox.stand_in("asks"), sandbox.stand_in("rests"));
    sandbox.tabs(&["pane".into(), asks.pane(), rests.pane()]);
    let client = sandbox.attach("work");
    asks.be(&sandbox, "blocked make");
    client.tmux("resize-window", &["-x", "50", "-y", "24"]);
    client.expect("»");
    client.expect("◆1");
    client.tmux("resize-window", &["-x", "80"]);
    client.expect_sidebar("○ claude");

    client.click("▾ shop");
    assert!(client.expect_sidebar("▸ shop +1").contains("◆ claude"));
    assert_eq!(sandbox.json(&["sidebar", "fold", "nope"])["error"]["code"], "target_not_found");
    sandbox.json(&["sidebar", "unfold", "shop"]);
    client.expect_sidebar("○ claude");
}

#[test]
fn a_rebuilt_tab_gets_its_splits_and_shells_back_and_other_sessions_tell_of_it() {
    let sandbox = sandbox!();
    let config = sandbox.read(".config/zellij/config.kdl") + "session_serialization false\n";
    sandbox.write(".config/zellij/config.kdl", config);
    sandbox.agent_script("claude", "echo inside alpha; read -r line");
    let columns =
        r#"pane split_direction="vertical" { pane size="30%"; pane { pane size="25%"; pane command="claude"; }; }"#;
    sandbox.tabs(&["pane", columns]);
    let client = sandbox.attach("work");
    client.go_to_tab(2);
    let place_of = |entry: &Value| terminals(&sandbox, "t2")[&entry["pane"].as_u64().unwrap()];
    let only_agent = || until("one agent", || sandbox.agents(), |agents| agents.len() == 1).remove(0);
    let entry = only_agent();
    client.expect("inside alpha");
    let (place, mut before) = (place_of(&entry), terminals(&sandbox, "t2").into_values().collect::<Vec<_>>());
    until("the splits saved", || sandbox.read(".local/state/zentry/agents.json"), |roster| roster.contains("tiles"));
    sandbox.tabs(&["pane"]);
    let other = sandbox.attach("other");
    signal(sandbox.server_pid("work"), Signal::KILL);

    other.click("1 to restore @work");
    other.expect("Restore this agent in the session work?");
    other.press(&["Enter"]);
    // The ended session's agent is listed for a moment more.
    let entry = until("the restored agent", only_agent, |restored| restored["id"] != entry["id"]);
    let client = sandbox.attach("work");
    client.go_to_tab(entry["tab"].as_u64().unwrap() as u32);
    let areas = || {
        let mut areas: Vec<_> = terminals(&sandbox, "t2").into_values().collect();
        areas.sort();
        areas
    };
    before.sort();
    // The splits come first, and then the panes are moved into them.
    until("the agent in its old split", || (areas(), place_of(&entry)), |now| *now == (before.clone(), place));
}

/// Zellij's web client shows a phone one pane in this way.
#[test]
fn over_a_pane_that_fills_the_screen_the_switcher_opens_in_place_and_gives_it_back() {
    let sandbox = sandbox!();
    let agent = sandbox.stand_in("alpha");
    sandbox.tabs(&[agent.pane()]);
    let client = sandbox.attach("work");
    agent.expect(&sandbox, "idle");
    client.press(&["x"]);
    action(&sandbox, "toggle-no-ui-fullscreen");
    client.expect_gone("AGENTS");
    let before = terminals(&sandbox, "t1");
    // The second goes to the very pane that the switcher covers.
    for key in ["Escape", "Enter"] {
        client.press_after_leader("a");
        client.expect("type to search");
        client.expect("○ claude");
        client.press(&[key]);
        assert!(client.expect_gone("type to search").contains("inside alpha"));
        assert_eq!(terminals(&sandbox, "t1"), before);
    }
}

#[test]
fn an_agent_starts_on_a_screen_that_is_narrower_than_the_sidebar() {
    let sandbox = sandbox!();
    sandbox.agent_script("claude", "echo up; read -r line");
    let client = sandbox.attach("work");
    client.tmux("resize-window", &["-x", "26", "-y", "25"]);
    client.expect("»");
    // The script never looks ready, which is all that the command would wait for.
    sandbox.zentry(&["agent", "start", "claude", "--name", "small", "--timeout", "1s"]);
    assert_eq!(sandbox.expect("small", "agent", "claude")["tab"], 1);
}
