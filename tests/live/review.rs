//! Git on the row, reviews and collisions.

use serde_json::{Value, json};
use zentry_test_support::{Sandbox, StandIn, real, sandbox, until};

pub fn take_turn(sandbox: &Sandbox, agent: &StandIn, script: &str) {
    agent.be(sandbox, "working");
    sandbox.sh(script);
    agent.tell("idle");
    agent.expect(sandbox, "done");
}

#[test]
fn a_review_has_what_changed_since_each_point_also_after_a_restart() {
    let sandbox = sandbox!();
    sandbox.init_repository();
    sandbox.sh(
        "git checkout -qb feature; echo earlier > earlier; git add .; git commit -qm earlier; echo mine >> cart.rs",
    );
    let agent = sandbox.stand_in("job");
    sandbox.tabs(&["pane".into(), agent.pane()]);
    let client = sandbox.attach("work");
    let on_row = json!({"branch": "feature", "base": "trunk", "ahead": 1, "behind": 0, "files": 2, "added": 2, "removed": 0,
        "conflicts": false, "worktree": null, "pr": null});
    sandbox.expect_git("claude", on_row);
    assert_eq!(sandbox.reviewed_files(&["claude"]), [""; 0]);
    assert_eq!(sandbox.json(&["review", "claude", "--since", "turn"])["error"]["code"], "no_turn");

    take_turn(
        &sandbox,
        &agent,
        r"printf 'x\033]0;owned\007\n' >> cart.rs; echo new > new; git add new; git commit -qm new",
    );
    client.expect_sidebar("shop · feature ↑2");
    client.expect_sidebar("+4 −0 · 3 files");
    client.enter("clear; PAGER='tee ~/paged' zentry review claude --mark; echo marked $?");
    let screen = client.expect("marked 0");
    assert!(
        screen.contains("2 files changed since the agent started: +2 −0") && screen.contains("+x�]0;owned�"),
        "{screen}"
    );
    assert!(sandbox.read("paged").contains("\x1b[32m+new\x1b[m\n"));

    sandbox.sh("echo idle >> tax.rs");
    take_turn(&sandbox, &agent, "echo more >> new");
    let shown = sandbox.json(&["review", "claude"]);
    assert_eq!(shown["notes"], json!(["Changed outside the agent's turns: tax.rs"]));
    sandbox.kill_sidecar_and_standby();
    sandbox.sh("echo later > later");
    agent.expect(&sandbox, "done");
    let since = |since| sandbox.reviewed_files(&["claude", "--since", since]);
    assert_eq!(since("turn"), ["modified new +1 -0"]);
    assert_eq!(since("review"), ["added later +1 -0", "modified new +1 -0", "modified tax.rs +1 -0"]);
    assert_eq!(
        since("start"),
        ["modified cart.rs +1 -0", "added later +1 -0", "added new +2 -0", "modified tax.rs +1 -0"]
    );
    assert_eq!(since("base")[..2], ["modified cart.rs +2 -0", "added earlier +1 -0"]);

    let mark = json!({"target": "claude", "snapshot": shown["snapshot"]}).to_string();
    assert!(sandbox.zentry(&["rpc", "review_mark", &mark]).status.success());
    assert_eq!(since("review"), ["added later +1 -0"], "what came after the review is not marked");
    sandbox.sh("zentry review claude | git apply --reverse; test ! -e later");
}

#[test]
fn worktrees_group_with_their_repository_and_tell_of_collisions_and_conflicts() {
    let sandbox = sandbox!();
    sandbox.init_repository();
    sandbox.sh("git worktree add -q ../search; mkdir ../plain");
    let [main, linked, plain] = ["first", "second", "third"].map(|topic| sandbox.stand_in(topic));
    sandbox.tabs(&["pane".into(), main.pane(), plain.pane_in(&sandbox, "plain"), linked.pane_in(&sandbox, "search")]);
    let client = sandbox.attach("work");
    let first = sandbox.expect_git("work:2", json!({"branch": "trunk", "base": null, "ahead": null}));
    let second = sandbox.expect_git("work:4", json!({"base": "trunk", "worktree": sandbox.path("search")}));
    assert_eq!(second["project"], first["project"]);
    assert!(plain.expect(&sandbox, "idle")["git"].is_null());
    assert_eq!(sandbox.json(&["review", "work:3"])["error"]["code"], "no_repository");
    assert_eq!(sandbox.json(&["review", "work:1"])["error"]["code"], "no_agent");

    take_turn(&sandbox, &linked, "cd ../search; echo theirs | tee -a cart.rs >> tax.rs; git commit -qam theirs");
    sandbox.sh("echo user >> tax.rs");
    take_turn(&sandbox, &main, "echo ours >> cart.rs");
    sandbox.expect("work:2", "overlaps", json!([{"path": "cart.rs", "with": second["id"]}]));
    sandbox.expect("work:4", "overlaps", json!([{"path": "cart.rs", "with": first["id"]}]));
    client.expect_sidebar("⚠ cart.rs: also claude");
    client.expect_sidebar("shop · search ↑1");

    // No agent does anything here: the base moves.
    sandbox.sh("git commit -qam ours");
    sandbox.expect_git("work:4", json!({"ahead": 1, "behind": 1, "conflicts": true}));
    client.expect_sidebar("conflicts with trunk");
    linked.tell("exit");
    sandbox.expect("work:2", "overlaps", json!([]));

    take_turn(&sandbox, &plain, "git init -q -b fresh ../plain");
    sandbox.expect_git("work:3", json!({"branch": "fresh", "files": 0}));
}

#[test]
fn a_hung_git_delays_nothing_else_and_gh_runs_only_when_allowed_and_once_for_a_repository() {
    let sandbox = sandbox!();
    sandbox.init_repository();
    sandbox.sh("git worktree add -q ../search");
    let listed = r#"[{"number": 7, "url": "https://example.com/7", "headRefName": "search"}]"#;
    sandbox.script("gh", &format!("echo \"$*\" >> ~/gh-calls; echo '{listed}'"));
    // This git hangs in the worktree while the file `stall` exists.
    let stall = "while [ -e ~/stall ] && [ \"${PWD##*/}\" = search ]; do touch ~/stalled; sleep 0.1; done";
    sandbox.script("git", &format!("{stall}\nexec '{}' \"$@\"", sandbox.sh("command -v git")));
    let agents = ["a", "b", "c", "d"].map(|topic| sandbox.stand_in(topic));
    let shells = "pane\n".repeat(5);
    let in_main: String = agents[1..].iter().map(|agent| agent.pane() + "\n").collect();
    sandbox.tabs(&[shells, agents[0].pane_in(&sandbox, "search"), in_main]);
    let _client = sandbox.attach("work");
    sandbox.expect_git("work:2", json!({"branch": "search", "pr": null}));

    sandbox.write("stall", "");
    agents[0].be(&sandbox, "working");
    until("git hang", || sandbox.path("stalled").exists(), |stalled| *stalled);
    agents[0].be(&sandbox, "blocked make");
    let other = agents[1].be(&sandbox, "working");
    sandbox.sh("echo x >> cart.rs");
    assert_eq!(sandbox.reviewed_files(&[other["id"].as_str().unwrap()]), ["modified cart.rs +1 -0"]);
    sandbox.sh("rm ~/stall");
    assert_eq!(sandbox.read("gh-calls"), "");

    sandbox.write(".config/zentry/config.toml", "[git]\ngh = true\n");
    sandbox.expect_git("work:2", json!({"pr": {"number": 7, "url": "https://example.com/7"}}));
    for agent in &agents {
        agent.finish_turn(&sandbox);
    }
    assert_eq!(sandbox.read("gh-calls").lines().count(), 1);

    sandbox.write(".config/zentry/config.toml", "[git]\nwatch = false\n");
    sandbox.expect("work:2", "git", Value::Null);
    assert!(sandbox.json(&["review", "work:2"])["error"]["message"].to_string().contains("git.watch"));
}

/// Prompts a real agent, approves what it asks, and waits for the end of its turn.
pub fn ask(sandbox: &Sandbox, agent: &str, prompt: &str) {
    let reply = sandbox.json(&["agent", "prompt", agent, prompt, "--timeout", "60"]);
    assert!(reply["error"].is_null(), "{reply}");
    let look = || {
        let entry = sandbox.json(&["status", agent])["agents"][0].clone();
        if entry["state"] == "blocked" {
            sandbox.zentry(&["agent", "answer", agent, "approve"]);
        }
        entry
    };
    until(&format!("the end of `{prompt}`"), look, |entry| entry["state"] == "done");
}

#[test]
fn real_agents_edits_are_reviewed_and_claude_is_followed_into_a_worktree() {
    let mut sandbox = sandbox!();
    sandbox.init_repository();
    sandbox.sh(
        "git checkout -qb feature; echo earlier > earlier; git add .; git commit -qm earlier; echo mine >> cart.rs",
    );
    let claude = r#"claude --allowedTools EnterWorktree --settings '{"worktree":{"baseRef":"head"}}'"#;
    let (sandbox, client) = real::start(&mut sandbox, &[claude, "codex --sandbox workspace-write"]);
    sandbox.expect_git("codex", json!({"branch": "feature"}));

    ask(sandbox, "claude", "shell echo claude >> tax.rs");
    assert_eq!(sandbox.reviewed_files(&["claude", "--since", "turn"]), ["modified tax.rs +1 -0"]);
    // Its transcript is not known yet, so the turn must be seen to begin before the edit.
    ask(sandbox, "codex", "think 1 edit new.txt");
    assert_eq!(sandbox.reviewed_files(&["codex", "--since", "turn"]), ["added new.txt +1 -0"]);
    let is_accounted = |review: &Value| review["files"][0]["in_transcript"] == true;
    let review = until("Codex's edit in its transcript", || sandbox.json(&["review", "codex"]), is_accounted);
    assert_eq!((&review["shared"], &review["files"][1]["in_transcript"]), (&true.into(), &false.into()), "{review}");
    assert_eq!(sandbox.reviewed_files(&["claude", "--mark"]), ["added new.txt +1 -0", "modified tax.rs +1 -0"]);

    ask(sandbox, "claude", "shell echo claude >> new.txt");
    assert_eq!(sandbox.reviewed_files(&["claude"]), ["modified new.txt +1 -0"]);
    client.expect_sidebar("⚠ new.txt: also codex");

    ask(sandbox, "claude", r#"tool EnterWorktree {"name": "spike"}"#);
    ask(sandbox, "claude", "shell echo spike > spike.txt");
    let worktree = sandbox.path("shop/.claude/worktrees/spike");
    sandbox.expect_git("claude", json!({"worktree": worktree, "base": "feature", "ahead": 0, "files": 1}));
    for since in ["review", "turn", "base"] {
        assert_eq!(sandbox.reviewed_files(&["claude", "--since", since]), ["added spike.txt +1 -0"], "{since}");
    }
    sandbox.expect("codex", "overlaps", json!([]));
    // Its transcript has moved too.
    assert!(sandbox.expect("claude", "usage_note", Value::Null)["tokens"].is_object());
}
