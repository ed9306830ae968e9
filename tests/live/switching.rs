//! Real agents that change their conversation from inside.

use serde_json::{Value, json};
use zentry_test_support::real::calls;
use zentry_test_support::revival::{Room, expect_recall, keys, prompt_gemini, say, screen};
use zentry_test_support::{Sandbox, Signal, sandbox, signal_if_running, until};

/// Ends the processes in which the sandbox's Claude Code runs background sessions, since they outlive Zellij.
struct ClaudeDaemon<'a>(&'a Sandbox);

impl Drop for ClaudeDaemon<'_> {
    fn drop(&mut self) {
        let roster: Value = serde_json::from_str(&self.0.read(".claude/daemon/roster.json")).unwrap_or_default();
        let workers = roster["workers"].as_object().into_iter().flat_map(|workers| workers.values());
        let pids = [&roster["supervisorPid"]].into_iter().chain(workers.flat_map(|it| [&it["replPid"], &it["pid"]]));
        // One may end with another.
        pids.filter_map(Value::as_u64).for_each(|pid| _ = signal_if_running(pid, Signal::TERM));
    }
}

#[track_caller]
fn press_for(sandbox: &Sandbox, entry: &Value, pressed: &str, shown: &str) {
    keys(sandbox, entry, pressed);
    until(shown, || screen(sandbox, entry), |screen| screen.contains(shown));
}

/// Presses what the screen calls for until it calls for nothing, since an agent drops keys while it redraws.
#[track_caller]
fn steer(sandbox: &Sandbox, entry: &Value, next_keys: impl Fn(&str) -> Option<&'static str>) {
    let step = || {
        let screen = screen(sandbox, entry);
        (next_keys(&screen).inspect(|pressed| keys(sandbox, entry, pressed)), screen)
    };
    until("the screen wanted", step, |(pressed, _)| pressed.is_none());
}

#[track_caller]
fn expect_result(sandbox: &Sandbox, target: &str, answer: &str) {
    until(answer, || sandbox.json(&["agent", "result", target]), |result| result["answer"] == answer);
}

fn served_session(sandbox: &Sandbox, words: &str) -> Value {
    let served = until("the call", || calls(sandbox, |call| call["prompt"] == words), |calls| !calls.is_empty());
    served[0]["session"].clone()
}

#[test]
fn claude_is_followed_into_the_background_by_result_fork_history_and_restore() {
    // Long enough to get a title, which alone is copied at first.
    const FIRST: &str = "mend the cart total";
    let mut sandbox = sandbox!();
    let room = Room::open(&mut sandbox, 2);
    let (sandbox, target) = (room.sandbox, "zentry:2.0");
    let _daemon = ClaudeDaemon(sandbox);
    let before = say(sandbox, &room.run(2, "claude --model claude-haiku-5-5"), FIRST);
    sandbox.expect(target, "topic", "Mock session");
    press_for(sandbox, &before, "\x1b[D", "moved to the background");
    steer(sandbox, &before, |screen| match screen {
        _ if screen.contains("← for agents") => None,
        _ if screen.contains("moved to the background") => Some("\r"),
        // An Enter too many has become a line of the draft.
        _ => Some("\x7f"),
    });
    let evidence = || sandbox.json(&["explain", target])["binding_evidence"].to_string();
    until("the move", evidence, |evidence| evidence.contains("background session"));
    expect_result(sandbox, target, &format!("Echo: {FIRST}"));
    let history = || {
        let listed = sandbox.json(&["history"])["conversations"].clone();
        listed.as_array().unwrap().iter().map(|it| it["id"].clone()).collect::<Value>()
    };
    assert_eq!(history(), json!([before["conversation"]]));
    say(sandbox, &before, "think 1 second");
    let live = served_session(sandbox, "think 1 second");
    assert_ne!(live, before["conversation"]);
    sandbox.expect(target, "conversation", live.clone());
    expect_result(sandbox, target, "Echo: second");
    assert_eq!(history(), json!([live]));

    let forked = sandbox.json(&["agent", "fork", target, "--yes", "--no-focus", "--name", "twin"]);
    assert_eq!(forked["parent"], live);
    expect_recall(sandbox, &room.ready("twin"), &format!("{FIRST} | think 1 second"));

    room.expect_saved(&sandbox.agents());
    room.quit();
    room.client.enter("zentry");
    sandbox.expect(target, "conversation", live);
    expect_recall(sandbox, &room.ready(target), &format!("{FIRST} | think 1 second"));
}

#[test]
fn gemini_is_followed_through_clear_and_resume_though_it_was_launched_on_an_id() {
    const FIRST: &str = "0b5e1c52-7a41-4d0e-9c55-3f6a2d8e9b10";
    let mut sandbox = sandbox!();
    let room = Room::open(&mut sandbox, 2);
    let (sandbox, target) = (room.sandbox, "zentry:2.0");
    let ask = |entry: &Value, words| prompt_gemini(sandbox, entry, &[words, "--wait"]);
    let gemini = room.run(2, &format!("gemini --session-id {FIRST}"));
    let first = ask(&gemini, "think 1 apples");
    assert_eq!(first["answer"], "Echo: apples", "{first}\n{}", screen(sandbox, &gemini));
    assert_eq!(sandbox.expect(target, "conversation", FIRST)["binding"], "exact");
    press_for(sandbox, &gemini, "\x1b[200~/clear\x1b[201~", "/clear");
    steer(sandbox, &gemini, |screen| screen.contains("Echo: apples").then_some("\r"));
    sandbox.expect(target, "conversation", Value::Null);
    // It records a prompt only once another model has chosen who answers.
    let second = ask(&gemini, "route 3 think 1 pears");
    assert_eq!(second["answer"], "Echo: pears", "{second}");

    steer(sandbox, &gemini, |screen| match screen {
        _ if screen.contains("❯ #2") => None,
        _ if screen.contains("❯ #1") => Some("\x1b[B"),
        _ if screen.contains("Type your message") => Some("\x15\x1b[200~/resume\x1b[201~"),
        _ => Some("\r"),
    });
    // The picker is the only trace of the choice, and a test could pass it between two looks.
    let matched = || sandbox.json(&["explain", target])["matched"].to_string();
    until("the picker seen", matched, |matched| matched.contains("Chat Sessions"));
    steer(sandbox, &gemini, |screen| screen.contains("❯ #2").then_some("\r"));
    assert_eq!(sandbox.expect(target, "conversation", FIRST)["binding"], "inferred");
    expect_result(sandbox, target, "Echo: apples");
    sandbox.json(&["agent", "fork", target, "--yes", "--no-focus", "--name", "twin"]);
    let twin = room.ready("twin");
    until("the copy loaded", || screen(sandbox, &twin), |screen| screen.contains("Imported session"));
    let answer = ask(&twin, "think 1 recall")["answer"].clone();
    assert_eq!(answer, "Earlier prompts: think 1 apples", "{}", sandbox.json(&["explain", "twin"]));
    sandbox.expect(target, "conversation", FIRST);
}

#[test]
fn a_background_session_has_a_row_of_its_own_and_its_hooks_rebind_no_pane() {
    let mut sandbox = sandbox!();
    assert!(sandbox.zentry(&["integration", "install", "claude"]).status.success());
    let room = Room::open(&mut sandbox, 2);
    let (sandbox, target) = (room.sandbox, "zentry:2.0");
    let _daemon = ClaudeDaemon(sandbox);
    let pane = say(sandbox, &room.run(2, "claude"), "first");
    press_for(sandbox, &pane, "\x1b[D", "moved to the background");
    press_for(sandbox, &pane, "\x1b[200~shell true\x1b[201~", "shell true");
    keys(sandbox, &pane, "\r");
    let asking = || sandbox.agents().into_iter().find(|entry| entry["state"] == "blocked" && entry["pane"].is_null());
    let job = until("the question", asking, Option::is_some).unwrap();
    assert_eq!((&job["conversation"], &job["attention"]), (&served_session(sandbox, "shell true"), &true.into()));
    assert_eq!(sandbox.agents().len(), 2, "neither the pane's own session nor a spare one is listed");
    assert_eq!(sandbox.expect(target, "agent", "claude")["conversation"], pane["conversation"]);

    room.client.click("◆ claude shell");
    room.client.expect("Do you want to proceed?");
    let is_in_pane = |entry: &Value| entry["conversation"] == job["conversation"] && entry["pane"].is_number();
    until("its pane", || sandbox.agents(), |agents| agents.len() == 2 && agents.iter().any(is_in_pane));
}
