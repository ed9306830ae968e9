//! Real agents come back with their restrictions and modes, and without their prompts and secrets.

use serde_json::{Value, json};
use zentry_test_support::real::calls;
use zentry_test_support::revival::{Room, command_line, expect_recall, keys, say, screen};
use zentry_test_support::{Sandbox, Signal, sandbox, signal, until};

const ROSTER: &str = ".local/state/zentry/agents.json";

/// Each waiting agent's arguments after its conversation's id, and its doubts.
fn waiting(sandbox: &Sandbox) -> Vec<(Vec<String>, Vec<String>)> {
    let list = |value: &Value| serde_json::from_value::<Vec<String>>(value.clone()).unwrap();
    let of_agent = |agent: &Value| {
        let flags = list(&agent["command"]).into_iter().skip_while(|word| agent["conversation"] != **word).skip(1);
        let mut doubts = list(&agent["doubts"]);
        doubts.retain(|doubt| !doubt.contains("inferred"));
        (flags.collect(), doubts)
    };
    sandbox.json(&["agent", "restore", "--dry-run"])["agents"].as_array().unwrap().iter().map(of_agent).collect()
}

fn expected(flags: &[&str], doubts: &[&str]) -> (Vec<String>, Vec<String>) {
    let owned = |words: &[&str]| words.iter().map(|word| word.to_string()).collect();
    (owned(flags), owned(doubts))
}

#[test]
fn restrictions_and_modes_come_back_and_prompts_and_secrets_do_not() {
    let mut sandbox = sandbox!();
    sandbox.write("lib/a.txt", "");
    let trusted = json!({sandbox.path("lib").to_str().unwrap(): "TRUST_FOLDER"});
    sandbox.write(".gemini/trustedFolders.json", trusted.to_string());
    let room = Room::open(&mut sandbox, 4);
    let sandbox = room.sandbox;
    let settings = r#"{"env":{"ANY":"hush"},"permissions":{"deny":["Read(./token)"]}}"#;
    let claude = format!(
        "claude --permission-mode acceptEdits --tools '' --settings '{settings}' --disallowedTools 'Read(./secret/**)'"
    );
    keys(sandbox, &sandbox.expect("zentry:2", "tab", 2), &format!("{claude}\r"));
    let claude = say(sandbox, &room.ready("zentry:2"), "think 1 hello");
    keys(sandbox, &claude, "\x1b[Z");
    until("plan mode", || screen(sandbox, &claude), |screen| screen.contains("plan mode on"));
    let gemini = room.run(3, "gemini -dy --include-directories ../lib 'think 1 delete the old tables'");
    let first_prompts = || calls(sandbox, |call| call["prompt"] == "think 1 delete the old tables").len();
    until("the first prompt", first_prompts, |count| *count == 1);
    say(sandbox, &room.ready(gemini["id"].as_str().unwrap()), "think 1 go on");
    say(sandbox, &room.run(4, "pi --no-tools --api-key hush --model mock-1"), "think 1 hello");

    let forked = sandbox.json(&["agent", "fork", "zentry:2", "--no-focus", "--name", "twin"]);
    let twin = room.ready("twin");
    assert!(
        command_line(sandbox, &twin).contains(settings) && screen(sandbox, &twin).contains("plan mode on"),
        "{forked}"
    );
    signal(twin["pid"].as_u64().unwrap(), Signal::KILL);
    room.expect_saved(&until("the fork gone", || sandbox.agents(), |agents| agents.len() == 3));
    room.kill();

    let permissions = r#"{"permissions":{"deny":["Read(./token)"]}}"#;
    let restrictions = ["--tools", "", "--settings", permissions, "--disallowedTools", "Read(./secret/**)"];
    let all = [
        expected(
            &[&restrictions[..], &["--permission-mode", "plan"]].concat(),
            &["part of --settings is left out: it may hold a secret"],
        ),
        expected(&["-d", "-y", "--include-directories", "../lib"], &["-y bypasses permissions"]),
        expected(&["--no-tools", "--model", "mock-1"], &["--api-key is left out: it may hold a secret"]),
    ];
    assert_eq!(waiting(sandbox), all);
    assert!(!(sandbox.read(ROSTER) + &sandbox.log()).contains("hush"));

    room.client.enter("zentry");
    room.client.expect("Restore these 3 agents?");
    room.client.press(&["Enter"]);
    sandbox.expect("claude", "agent", "claude");
    let claude = room.ready("claude");
    // The mode is drawn a moment after the input box.
    until("plan mode", || screen(sandbox, &claude), |screen| screen.contains("plan mode on"));
    sandbox.expect("gemini", "agent", "gemini");
    let gemini = room.ready("gemini");
    // It shows its input box before it has loaded the conversation.
    until("the earlier turns", || screen(sandbox, &gemini), |screen| screen.contains("Echo: go on"));
    expect_recall(sandbox, &gemini, "think 1 delete the old tables | think 1 go on");
    assert_eq!(first_prompts(), 1, "the first prompt was sent again");
}

#[test]
fn a_record_of_the_first_release_loses_its_secrets_and_its_prompt() {
    let sandbox = sandbox!();
    ["bin/copilot", "bin/gemini"].iter().for_each(|program| sandbox.write(program, ""));
    let record = include_str!("agents-with-secrets.json");
    sandbox.write(ROSTER, record.replace("/home/dev", sandbox.path("").to_str().unwrap()));
    let _client = sandbox.attach("other");
    let roster = until("the record rewritten", || sandbox.read(ROSTER), |roster| !roster.contains("hush"));
    assert!(roster.contains("../lib") && !roster.contains("old tables"), "{roster}");
    let doubts: Vec<_> = waiting(&sandbox).into_iter().map(|(_, doubts)| doubts).collect();
    assert_eq!(doubts, [vec!["--authToken is left out: it may hold a secret"], vec![]]);
}

#[test]
fn a_resume_a_fork_and_a_picked_conversation_each_ask_before_they_give_more_rights() {
    let sandbox = sandbox!();
    for (id, mode) in [("narrow", "plan"), ("wide", "bypassPermissions"), ("picked", "bypassPermissions")] {
        let message = json!({"role": "user", "content": format!("the {id} one")});
        let cwd = sandbox.path("shop");
        let line = json!({"type": "user", "sessionId": id, "cwd": cwd, "message": message, "permissionMode": mode});
        sandbox.write(&format!(".claude/projects/shop/{id}.jsonl"), format!("{line}\n"));
    }
    sandbox.agent_script("claude", r#"echo "$*" >> ~/launches; read -r line"#);
    sandbox.tabs(&["pane"; 3]);
    let client = sandbox.attach("work");
    for (tab, command) in [(2, "ZENTRY_CONVERSATION=narrow claude --novel word\r"), (3, "claude --continue\r")] {
        keys(&sandbox, &sandbox.expect(&format!("work:{tab}"), "tab", tab), command);
        sandbox.expect(&format!("work:{tab}"), "agent", "claude");
    }
    sandbox.expect("work:2", "conversation", "narrow");
    let refusal = |args: &[&str]| {
        let output = sandbox.zentry(args);
        assert_eq!(output.status.code(), Some(1), "{output:?}");
        String::from_utf8_lossy(&output.stderr).into_owned()
    };
    assert!(refusal(&["agent", "resume", "wide"]).contains("bypasses permissions; pass --yes"));
    assert!(refusal(&["agent", "fork", "work:2"]).contains("--novel is left out"));

    client.go_to_tab(2);
    sandbox.expect("work:2", "watched", true);
    client.press_after_leader("f");
    client.expect("Fork it this way?");
    client.expect("--novel is left out");
    client.press(&["Escape"]);
    client.expect_gone("Fork it this way?");
    sandbox.expect_roster(&until("two agents", || sandbox.agents(), |agents| agents.len() == 2));
    sandbox.kill_session();

    let client = sandbox.terminal(&["zentry", "-s", "work"]);
    client.expect("--novel is left out");
    client.press(&["Escape"]);
    client.expect_gone("Restore this agent?");
    client.go_to_tab(3);
    let screen = client.expect("Its number");
    let choice = screen.lines().find_map(|line| line.split_once("the picked one")?.0.split_whitespace().nth_back(1));
    client.press(&[choice.unwrap(), "Enter"]);
    client.expect("[y/N]");
    assert_eq!(sandbox.read("launches"), "--novel word\n--continue\n");
    client.press(&["y", "Enter"]);
    let is_resumed = |launches: &String| launches.ends_with("--resume picked --dangerously-skip-permissions\n");
    until("the picked one", || sandbox.read("launches"), is_resumed);
}
