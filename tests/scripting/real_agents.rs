use serde_json::Value;
use zentry_test_support::{real, sandbox, team, until};

use crate::puppet::{Running, code};

#[test]
fn the_manuals_team_example_gets_both_answers() {
    team::run_example(sandbox!(), 1).unwrap_or_else(|why| panic!("{why}"));
}

#[test]
fn real_agents_are_prompted_answered_and_known_as_callers() {
    let mut sandbox = sandbox!();
    // The second Codex runs its tools under the first one's pane.
    let (sandbox, _client) = real::start(&mut sandbox, &["claude", "codex", "codex"]);
    for (tab, target) in [(2, "work:2"), (4, "work:4")] {
        let prompt = |text: &str| Running::new(sandbox, &["agent", "prompt", target, text, "--wait"]);
        let blocked = || sandbox.expect(target, "state", "blocked");
        assert_eq!(prompt(r"quote one\n\ntwo").result()["answer"], "one\n\ntwo");

        let approved = prompt(&format!("shell ~/bin/zentry caller context --json >context{tab}.json; rm -rf none"));
        let entry = blocked();
        assert_eq!(code(sandbox, &["agent", "prompt", target, "hello"]), "agent_blocked");
        until(
            "its conversation",
            || sandbox.json(&["pane", "status", target]),
            |entry| entry["conversation"].is_string(),
        );
        assert!(
            sandbox.json(&["agent", "answer", target, "approve"])["question"].as_str().unwrap().contains("rm -rf none")
        );
        assert_eq!(approved.result()["answer"], "Shell call finished.");
        let context: Value = serde_json::from_str(&sandbox.read(&format!("shop/context{tab}.json"))).unwrap();
        assert_eq!((&context["origin"]["paneId"], &context["isAgent"]), (&entry["pane"], &true.into()), "{context}");

        let denied = prompt("shell rm -rf none; touch denied");
        blocked();
        assert!(sandbox.json(&["agent", "answer", target, "deny"])["dialog"].is_string());
        assert_eq!(denied.result()["error"]["code"], "turn_interrupted");
        assert!(!sandbox.path("shop/denied").exists());
        assert_eq!(prompt("fail").result()["error"]["code"], "agent_failed");

        sandbox.json(&["pane", "send", target, "my draft"]);
        sandbox.json(&["wait", "output", target, "--match", "my draft", "--timeout", "60"]);
        assert_eq!(code(sandbox, &["agent", "prompt", target, "hello"]), "draft_present");
    }
}

#[test]
fn a_codex_in_tmux_is_found_by_its_thread_and_not_by_its_daemons_ancestry() {
    let mut sandbox = sandbox!();
    let (mut command, socket) = (sandbox.real_agents(), sandbox.path("inner.sock").to_str().unwrap().to_owned());
    let start = format!(r"tmux -f /dev/null -S {socket} new-session -s desk codex \; set destroy-unattached on");
    command.extend(["sh".into(), "-c".into(), start]);
    let terminal = sandbox.terminal(&command);
    let tmux = |args: &[&str]| sandbox.command("tmux").args(["-S", &socket]).args(args).output().unwrap().stdout;
    terminal.expect("Ask Codex");
    // The first has started the daemon, under which the second's tools run.
    tmux(&["new-window", "-n", "second", "codex"]);
    terminal.expect("second*");
    terminal.expect("? for shortcuts");
    let title = || String::from_utf8(tmux(&["display", "-p", "#{pane_title}"])).unwrap();
    let prompt = |text: &str| terminal.type_text(&format!("\x1b[200~{text}\x1b[201~\r"));
    until("it at rest", title, |title| title.trim() == "shop");
    prompt("hello");
    until("its name", title, |title| title.starts_with("Mock session"));
    prompt("shell ~/bin/zentry caller context --json >context.json; rm -rf none");
    terminal.expect("Yes, proceed");
    let approve = || {
        terminal.press(&["Enter"]);
        sandbox.read("shop/context.json")
    };
    let context: Value = serde_json::from_str(&until("its context", approve, |text| text.ends_with('\n'))).unwrap();
    assert_eq!([&context["agentType"], &context["agentData"]["paneId"]], ["tmux", "%1"], "{context}");
    assert!(context["agentId"].is_string() && context["agentId"] == context["threadId"], "{context}");
}

#[test]
fn prompts_arrive_as_they_are_whatever_their_last_word_or_length_and_a_parked_agents_answer_can_be_read() {
    let mut sandbox = sandbox!();
    sandbox.write("shop/src/cart.rs", "");
    sandbox.init_repository();
    let (sandbox, client) = real::start(&mut sandbox, &["claude", "codex --no-daemon"]);
    // At this size, a paragraph scrolls in the input box.
    client.tmux("resize-window", &["-x", "80", "-y", "24"]);
    let paragraph = ["Please look at the cart and explain why the total is wrong."; 10].join(" ");
    for (target, file) in [("work:2", "one"), ("work:3", "two")] {
        let first = sandbox.json(&["review", target, "--mark"]);
        assert!(first["files"].is_array(), "{first}");
        sandbox.json(&["focus", target]);
        let prompt = |text: &str| Running::new(sandbox, &["agent", "prompt", target, text, "--wait"]);
        for text in ["use the key :id", "explain @./src/ca", "rename it to $i", r"end with \", &paragraph] {
            assert!(prompt(text).result()["answer"].is_string(), "{text}");
            assert_eq!(real::calls(sandbox, |_| true).pop().unwrap()["prompt"], text);
        }
        // Codex starts a helper for its first command, and keeps it.
        let command = prompt(&format!("shell rm -rf none; touch {file}"));
        sandbox.expect(target, "state", "blocked");
        sandbox.json(&["agent", "answer", target, "approve"]);
        assert_eq!(command.result()["answer"], "Shell call finished.");
        sandbox.expect(target, "binding", "exact");
        let parked = sandbox.json(&["agent", "park", target]);
        assert_eq!(parked["parked"], true, "{parked}");
        assert_eq!(sandbox.json(&["agent", "result", target])["answer"], "Shell call finished.");
        assert_eq!(sandbox.reviewed_files(&[target]), [format!("added {file} +0 -0")]);
        let handover = sandbox.json(&["agent", "handover", target, "--to", "claude", "--dry-run"]);
        assert!(handover["brief"].to_string().contains("use the key :id"), "{handover}");
    }
}

#[test]
fn agents_get_a_tab_each_a_fork_is_waited_for_and_vim_mode_does_not_hide_an_interrupt() {
    let mut sandbox = sandbox!();
    let (sandbox, _client) = real::start(&mut sandbox, &[]);
    let start = |flags: &[&str]| sandbox.json(&[&["agent", "start", "claude"], flags].concat());
    let first = start(&["--prompt", "hello", "--wait"]);
    let vim = start(&["--", "--settings", r#"{"editorMode": "vim"}"#]);
    assert_eq!([&first["tab_name"], &vim["tab_name"]], ["claude", "claude 2"], "{first} {vim}");

    sandbox.json(&["agent", "fork", first["target"].as_str().unwrap(), "--name", "twin", "--no-focus"]);
    assert_eq!(sandbox.json(&["agent", "prompt", "twin", "go on", "--wait"])["answer"], "Echo: go on");

    let vim = vim["target"].as_str().unwrap();
    let turn = Running::new(sandbox, &["agent", "prompt", vim, "wait 60 a\nb\nc\nd\ne", "--wait"]);
    let screen = || sandbox.json(&["pane", "read", vim]).to_string();
    until("it at work in insert mode", screen, |screen| screen.contains("-- INSERT --") && screen.contains("…"));
    sandbox.expect(vim, "state", "working");
    let stopped = sandbox.json(&["agent", "interrupt", vim]);
    assert_eq!(turn.result()["error"]["code"], "turn_interrupted", "{stopped}");
}
