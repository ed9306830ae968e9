//! Forks and names, when several are asked for at once or fail.

use std::fs;

use zentry_test_support::revival::keys;
use zentry_test_support::{Sandbox, Signal, sandbox, signal, until};

use crate::scripted::{at_once, column, expect_launches, panes, run, session};

fn shell(sandbox: &Sandbox, line: &str) -> String {
    let output = sandbox.command("sh").args(["-c", line]).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn a_name_in_use_is_refused_even_in_a_race() {
    let sandbox = sandbox!();
    session(&sandbox, &["shop", "shop"]);
    let fork: &[&str] = &["agent", "fork", "work:2.0", "--no-focus", "--name", "twin"];
    let outcomes = at_once(&sandbox, &[fork; 3]);
    let refused = outcomes.iter().filter(|(_, outcome)| outcome["error"]["code"] == "name_taken");
    assert_eq!((outcomes.iter().filter(|(succeeded, _)| *succeeded).count(), refused.count()), (1, 2), "{outcomes:?}");
    assert_eq!(panes(&sandbox).len(), 4);

    assert_eq!(sandbox.json(&["agent", "name", "work:3", "Twin"])["error"]["code"], "name_taken");
    assert_eq!(sandbox.json(&["agent", "name", "twin", "TWIN"])["name"], "TWIN", "its own is not taken");
    sandbox.json(&["agent", "name", "twin"]);
    assert_eq!(sandbox.json(&["agent", "name", "work:3", "twin"])["name"], "twin");
}

#[test]
fn forks_at_once_all_succeed_and_a_failed_one_leaves_nothing() {
    let sandbox = sandbox!();
    shell(
        &sandbox,
        "git init -q -b main && git -c user.name=t -c user.email=t@example.com commit -q --allow-empty -m a",
    );
    let client = session(&sandbox, &["shop"]);
    client.go_to_tab(2);
    sandbox.expect("work:2", "watched", true);
    // Too small for them all.
    client.tmux("resize-window", &["-x", "44", "-y", "12"]);
    let original = sandbox.agents()[0]["target"].as_str().unwrap().to_owned();
    let plain: &[&str] = &["agent", "fork", &original, "--no-focus"];
    let apart = [plain, &["--worktree"]].concat();
    let outcomes = at_once(&sandbox, &[&apart, &apart, &apart, plain, plain, plain]);
    assert!(outcomes.iter().all(|(succeeded, _)| *succeeded), "{outcomes:#?}");
    expect_launches(&sandbox, 6);
    let agents = until("every fork", || sandbox.agents(), |agents| agents.len() == 7);
    assert!(agents.iter().any(|agent| agent["tab"] != 2), "one with no room has a new tab");
    let folders = column(&agents, "cwd");
    assert!((1..=3).all(|n| folders.contains(&sandbox.path(&format!("shop-fork-{n}")).to_str().into())), "{folders:?}");
    assert_eq!(panes(&sandbox).len(), 8, "no shell is left over");

    let repository = || shell(&sandbox, "git branch; git worktree list; ls -d ../shop*");
    sandbox.write("shop-taken/notes", "mine");
    shell(
        &sandbox,
        "mkdir -p .git/hooks; printf '#!/bin/sh\\nexit 1' >.git/hooks/post-checkout; chmod +x .git/hooks/*",
    );
    let before = repository();
    for branch in ["taken", "hooked", "fork-1"] {
        assert_eq!(run(&sandbox, &[&apart[..], &[branch]].concat()).1["error"]["code"], "worktree_failed");
    }
    assert_eq!((repository(), sandbox.read("shop-taken/notes")), (before, "mine".into()));
}

#[test]
fn an_agent_whose_folder_was_made_again_is_forked_there() {
    let sandbox = sandbox!();
    session(&sandbox, &["again"]);
    fs::remove_dir(sandbox.path("again")).unwrap();
    assert_eq!(sandbox.json(&["agent", "fork", "work:2"])["error"]["code"], "folder_missing");
    fs::create_dir(sandbox.path("again")).unwrap();
    assert_eq!(sandbox.json(&["agent", "fork", "work:2"])["cwd"], sandbox.path("again").to_str().unwrap());
    assert!(expect_launches(&sandbox, 1)[0].contains("/again|--resume c2"));
}

#[test]
fn an_agent_inside_tmux_is_forked_and_only_its_fork_is_restored() {
    let sandbox = sandbox!();
    let client = session(&sandbox, &["shop"]);
    keys(&sandbox, &sandbox.agents()[0], "\x04");
    sandbox.expect_roster(&sandbox.expect_agents(0));
    client.enter("ZENTRY_CONVERSATION=c2 tmux -uS ../inner.sock new claude");
    let outcome = std::panic::catch_unwind(|| {
        sandbox.expect("work:1", "conversation", "c2");
        let fork = sandbox.json(&["agent", "fork", "work:1", "--no-focus", "--name", "twin"]);
        assert_eq!(fork["parent"], "c2");
        sandbox.expect("twin", "conversation", fork["conversation"].clone());
        sandbox.expect_roster(&sandbox.agents());
        let server = sandbox.json(&["sidecar", "status"])["sessions"][0]["pid"].as_u64().unwrap();
        signal(server, Signal::KILL);
        let waiting = || sandbox.json(&["agent", "restore", "--dry-run"])["agents"].as_array().unwrap().clone();
        assert_eq!(column(&until("its end", waiting, |agents| !agents.is_empty()), "name"), ["twin"]);
    });
    shell(&sandbox, "tmux -S ../inner.sock kill-server || true");
    outcome.unwrap();
}
