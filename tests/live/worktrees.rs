//! The review page, and worktrees from the row's menu.

use serde_json::json;
use zentry_test_support::{Client, real, sandbox, until};

use crate::review::{ask, take_turn};

/// Opens the inbox on the one row that `search` finds.
fn find_row(client: &Client<'_>, search: &str) {
    client.press_after_leader("a");
    client.expect("Tab actions");
    client.type_text(search);
}

fn choose(client: &Client<'_>, search: &str, item: &str) {
    find_row(client, search);
    client.press(&["Tab"]);
    client.click(item);
}

fn comment(client: &Client<'_>, search: &str, text: &str) {
    client.expect("c comment");
    client.type_text(&format!("/{search}\rc{text}\r"));
    client.expect(&format!("┃ {text}"));
}

#[test]
fn the_page_opens_from_the_inbox_keeps_comments_and_queues_them_for_a_busy_agent() {
    let mut sandbox = sandbox!();
    sandbox.init_repository();
    let rules = "[callers]\nrequire_id = true\nrequire_type = true\n[callers.definitions.script]\n";
    sandbox.write(".config/zentry/config.toml", rules);
    sandbox.script("edit", "echo \"$1 $2\" >> \"$3\"");
    sandbox.set_variable("EDITOR", "edit --wait".into());
    let agent = sandbox.stand_in("job");
    sandbox.tabs(&["pane".into(), agent.pane()]);
    let client = sandbox.attach("work");
    sandbox.expect_git("claude", json!({"branch": "trunk"}));
    take_turn(&sandbox, &agent, r"printf 'added\033]0;owned\007\n' >> cart.rs");

    find_row(&client, "job");
    client.press(&["C-d"]);
    client.expect("21 + added␛]0;owned␇");
    comment(&client, "added", "Why this?");
    client.press(&["e"]);
    client.expect("22 + --wait +21");
    client.press(&["q"]);
    client.expect_gone("review work");
    assert_eq!(sandbox.agents().len(), 1, "its pane leaves no row behind");

    agent.be(&sandbox, "working");
    choose(&client, "job", "Review changes");
    client.expect("┃ Why this?");
    client.type_text("S\r");
    client.expect("Queued 1 comment");
    let as_page = r#"{"target": "claude", "agentId": "zentry review page"}"#;
    let by_agent = sandbox.command("zentry").env("CLAUDECODE", "1").args(["rpc", "queue", as_page]).output().unwrap();
    assert!(format!("{by_agent:?}").contains("an agentType is required"), "{by_agent:?}");
    let queue = sandbox.json(&["rpc", "queue", as_page]).to_string();
    assert!(queue.contains("1. cart.rs:21") && queue.contains("Why this?"), "{queue}");
    sandbox.sh("echo meanwhile > later");
    client.press(&["m"]);
    client.expect("Marked as reviewed");
    assert_eq!(sandbox.reviewed_files(&["claude"]), ["added later +1 -0"]);
}

#[test]
fn the_menu_finishes_a_worktree_and_closes_only_its_own_idle_agent() {
    let sandbox = sandbox!();
    sandbox.init_repository();
    sandbox.sh("git worktree add -q ../search; ln -s search ../link");
    let [own, other] = ["own", "other"].map(|topic| sandbox.stand_in(topic));
    sandbox.tabs(&["pane".into(), own.pane_in(&sandbox, "search"), other.pane_in(&sandbox, "link")]);
    let client = sandbox.attach("work");
    let [own_target, other_target] =
        ["work:2", "work:3"].map(|tab| sandbox.expect_git(tab, json!({"branch": "search"}))["target"].clone());
    assert_eq!(sandbox.json(&["worktree", "ls"])["worktrees"][1]["agents"], json!([own_target, other_target]));
    take_turn(&sandbox, &own, "cd ../search; for n in 1 2; do echo $n > new; git add new; git commit -qm $n; done");
    let refusal = || sandbox.json(&["worktree", "finish", "work:2", "--close"])["error"]["message"].to_string();
    assert!(refusal().contains(&format!("in use by: the agent in {}", other_target.as_str().unwrap())));
    other.tell("exit");
    own.be(&sandbox, "working");
    assert!(refusal().contains("is not idle"));
    own.finish_turn(&sandbox);

    choose(&client, "own", "Finish worktree");
    let question = client.expect("Ctrl x squash");
    assert!(question.contains("Close claude") && question.contains("Merge 2 commits into trunk"), "{question}");
    assert_eq!(sandbox.sh("git log --format=%s"), "first");
    client.press(&["C-x"]);
    assert!(client.expect("Close it all the same?").contains("its conversation is not known"));
    client.press(&["Enter"]);
    until("the worktree go", || sandbox.path("search").exists(), |is_there| !is_there);
    client.expect_gone("Close it all the same?");
    assert_eq!(sandbox.sh("git log --format=%s; cat new"), "Squash search\nfirst\n2");
    assert_eq!(sandbox.json(&["worktree", "undo"])["branch"], "search");
}

#[test]
fn a_set_up_command_runs_only_once_a_person_has_approved_its_exact_text() {
    let sandbox = sandbox!();
    sandbox.init_repository();
    let set_command = |word: &str| {
        sandbox.write("shop/.zentry.toml", format!("[worktree]\nsetup = 'echo {word} ${{PWD##*/}} >> ~/ran'\n"));
    };
    let start = |topic: &str| {
        let _agent = sandbox.stand_in(topic);
        sandbox.json(&["agent", "start", "claude", "--name", topic, "--worktree", topic, "--", topic])["notes"]
            .to_string()
    };
    let expect_ran = |lines: &str| until("the command run", || sandbox.read("ran"), |ran| ran == lines);
    set_command("first");
    let client = sandbox.attach("work");
    assert!(start("one").contains("waits for the user's approval"));

    let approval = |command: &str| json!({"target": sandbox.path("shop-one"), "approve": command}).to_string();
    let as_agent = ["rpc", "worktree_setup", &approval("echo first ${PWD##*/} >> ~/ran")].map(String::from);
    let refused = sandbox.command("zentry").env("CLAUDECODE", "1").args(as_agent).output().unwrap();
    assert!(format!("{refused:?}").contains("an agent cannot approve"), "{refused:?}");
    assert_eq!(sandbox.json(&["rpc", "worktree_setup", &approval("true")])["error"]["code"], "worktree_refused");
    assert!(!sandbox.zentry(&["worktree", "setup", "../shop-one"]).status.success());

    client.enter("zentry worktree setup ../shop-one");
    client.expect("[y/N]");
    client.type_text("y\r");
    expect_ran("first shop-one\n");
    assert!(start("two").contains("runs as task"));
    expect_ran("first shop-one\nfirst shop-two\n");

    set_command("changed");
    assert!(start("three").contains("waits for the user's approval"));
    sandbox.expect_git("three", json!({"branch": "three"}));
    choose(&client, "three", "Set up worktree");
    client.expect("echo changed");
    client.press(&["C-x"]);
    expect_ran("first shop-one\nfirst shop-two\nchanged shop-three\n");
}

#[test]
fn a_comment_reaches_each_real_model_and_its_worktree_is_finished_and_brought_back() {
    let mut sandbox = sandbox!();
    sandbox.init_repository();
    sandbox.sh("echo .env > .git/info/exclude");
    let (sandbox, client) = real::start(&mut sandbox, &["claude", "codex --sandbox workspace-write"]);
    for agent in ["claude", "codex"] {
        let (name, file) = (format!("{agent}-fork"), format!("by-{agent}.txt"));
        ask(sandbox, agent, "say hello");
        until(
            "its conversation",
            || sandbox.json(&["status", agent]),
            |it| it["agents"][0]["conversation"].is_string(),
        );
        sandbox.write("shop/carried", agent);
        let forked = sandbox.json(&["agent", "fork", agent, "-y", "--no-focus", "--name", &name, "--worktree", &name]);
        assert!(forked["error"].is_null(), "{forked}");
        sandbox.sh("rm carried");
        sandbox.expect(&name, "state", "idle");
        sandbox.expect_git(&name, json!({"branch": name, "base": "trunk"}));
        ask(sandbox, &name, &format!("shell echo written > {file}"));
        assert_eq!(sandbox.reviewed_files(&[&name]), [format!("added {file} +1 -0")]);

        find_row(&client, &name);
        client.press(&["C-d"]);
        client.expect("1 + written");
        client.type_text("G");
        let text = format!("Is this right, {agent}?");
        comment(&client, "", &text);
        client.type_text("mS\r");
        client.expect("Sent 1 comment");
        let has_it =
            |call: &serde_json::Value| [&text, &format!("{file}:1")].iter().all(|it| call.to_string().contains(*it));
        until("the comment reach the model", || real::calls(sandbox, has_it), |calls| !calls.is_empty());
        client.press(&["q"]);
        client.expect_gone("review work");
        ask(sandbox, &name, "shell echo more > more.txt");
        assert_eq!(sandbox.reviewed_files(&[&name]), ["added more.txt +1 -0"]);

        let work = format!(
            "cd ../shop-{name}; mv carried more.txt ../tmp; echo secret > .env; git add .; git commit -qm work"
        );
        sandbox.sh(&work);
        let finished = sandbox.json(&["worktree", "finish", &name, "--close"]);
        assert_eq!(finished["branch_deleted"], true, "{finished}");
        assert_eq!(
            sandbox.sh(&format!("test ! -e ../shop-{name}; git ls-files {file}; cat ../tmp/carried")),
            format!("{file}\n{agent}")
        );
        sandbox.json(&["worktree", "undo"]);
        assert_eq!(sandbox.sh(&format!("cd ../shop-{name}; git status -sb; cat .env")), format!("## {name}\nsecret"));
    }
}
