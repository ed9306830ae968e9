use serde_json::{Value, json};
use zentry_test_support::{Client, Sandbox, sandbox, until};

use crate::puppet::{AGENT, Puppet, SHELL, code, expect_call};

const CONFIG: &str = ".config/zentry/config.toml";

/// A shell in a tmux of its own, whose client is on the returned terminal.
fn in_tmux(sandbox: &Sandbox) -> (Client<'_>, impl Fn(&[&str]) -> String) {
    let socket = sandbox.path("inner.sock").to_str().unwrap().to_owned();
    let start = format!(r"exec tmux -f /dev/null -S {socket} new-session -s desk bash \; set destroy-unattached on");
    let terminal = sandbox.terminal(&["sh", "-c", &start]);
    terminal.expect("ready$");
    let tmux = move |args: &[&str]| {
        let output = sandbox.command("tmux").args(["-S", &socket]).args(args).output().unwrap();
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    };
    (terminal, tmux)
}

fn printed(sandbox: &Sandbox, terminal: &Client<'_>, command: &str) -> Value {
    std::fs::remove_file(sandbox.path("out")).ok();
    terminal.enter(&format!("{command} --json >~/out"));
    serde_json::from_str(&until("its output", || sandbox.read("out"), |out| out.ends_with('\n'))).unwrap()
}

#[test]
fn context_prints_what_ancestry_resolves_and_starts_nothing() {
    let sandbox = sandbox!();
    let (terminal, _tmux) = in_tmux(&sandbox);
    let context = printed(&sandbox, &terminal, "TMUX_PANE=%9 ZENTRY_AGENT_TYPE=tmux zentry caller context");
    assert_eq!(
        context["agentData"],
        json!({"sessionId": "$0", "sessionName": "desk", "windowId": "@0", "paneId": "%0"})
    );
    let other =
        printed(&sandbox, &terminal, r#"zentry caller context --agent-type tmux --agent-data '{"paneId":"%9"}'"#);
    assert_eq!(other["error"]["code"], "caller_mismatch");
    assert_eq!(sandbox.json(&["caller", "context", "--agent-id", "a"])["origin"], Value::Null);
    assert_eq!(sandbox.sidecar_pid(), None);
    assert_eq!(sandbox.json(&["caller", "ls"])["callers"], json!([]));
}

#[test]
fn flags_come_before_rpc_fields_and_those_before_the_environment() {
    let sandbox = sandbox!();
    let params = r#"{"target":"none","agentId":"a","agentName":"field","agentPurpose":"field"}"#;
    let environment = [("ID", "other"), ("NAME", "env"), ("PURPOSE", "env"), ("DATA", r#"{"from":"env"}"#)];
    let mut rpc = sandbox.command("zentry");
    rpc.envs(environment.map(|(name, value)| (format!("ZENTRY_AGENT_{name}"), value)));
    rpc.args(["rpc", "read", params, "--agent-name", "flag"]).output().unwrap();
    let caller = expect_call(&sandbox, "a");
    assert_eq!([&caller["agentName"], &caller["agentPurpose"], &caller["agentData"]["from"]], ["flag", "field", "env"]);
    assert_eq!(code(&sandbox, &["pane", "read", "none", "--agent-data", r#"{"pane":4}"#]), "usage");
    assert_eq!(code(&sandbox, &["rpc", "read", r#"{"target":"none","agentData":{"pane":4}}"#]), "bad_request");
    let forged =
        r#"{"target":"none","agentId":"b","origin":{"kind":"zellij","serverPid":1,"sessionName":"x","paneId":1}}"#;
    assert_eq!(code(&sandbox, &["rpc", "read", forged]), "bad_request");
    sandbox.zentry(&["sidecar", "stop"]);
    assert_eq!(expect_call(&sandbox, "a"), caller, "it is remembered across a restart");
}

#[test]
fn settings_turn_the_requirements_on_at_once() {
    let sandbox = sandbox!();
    let puppet = Puppet::start(&sandbox);
    let client = &puppet.client;
    client.press_after_leader("a");
    client.click("Settings");
    client.click("Callers need an id");
    let refusal = until("a refusal", || sandbox.json(&["pane", "read", SHELL]), |reply| reply["error"].is_object());
    assert!(
        refusal["error"]["message"].as_str().unwrap().ends_with(r#"Expected JSON: {"agentId":"<id>"}"#),
        "{refusal}"
    );
    let read = ["pane", "read", SHELL, "--agent-id", "a"];
    assert!(sandbox.json(&read)["text"].is_string());
    sandbox.write(CONFIG, sandbox.read(CONFIG) + "\n[callers.definitions.bot]\n");
    client.click("Callers need a type");
    until("a type asked for", || sandbox.json(&read).to_string(), |reply| reply.contains(r#"\"agentType\":\"bot\""#));
    assert!(sandbox.json(&["status"])["agents"].is_array(), "what only looks needs no id");
}

#[test]
fn focus_agent_reaches_a_caller_in_tmux_and_only_when_asked() {
    let sandbox = sandbox!();
    let fields = "sessionId = { label = 'Session', type = 'session', required = true }";
    sandbox.write(
        CONFIG,
        format!("[callers.definitions.tmux]\nfocus_command = ['zentry', 'caller', 'focus-tmux']\nfields.{fields}\n"),
    );
    let puppet = Puppet::start(&sandbox);
    let (terminal, tmux) = in_tmux(&sandbox);
    until(
        "the lock",
        || printed(&sandbox, &terminal, "zentry pane lock work:2 --for 600 --agent-id a --agent-type tmux"),
        |lease| lease["input_locked"] == true,
    );
    tmux(&["split-window", ";", "new-window"]);
    let current = || tmux(&["display", "-p", "#{pane_id}"]);
    puppet.client.click("Agent controlling");
    puppet.client.expect("Agent information");
    puppet.client.expect("Session: desk");
    assert_eq!(current(), "%2");
    puppet.client.click("Focus agent");
    until("the caller's pane", current, |pane| pane == "%0");
    // A pane of the same id is not the same pane.
    tmux(&["respawn-pane", "-k", "-t", "%0", ";", "next-window"]);
    assert_eq!(code(&sandbox, &["caller", "focus", "a"]), "focus_failed");
    assert_eq!(current(), "%2");
}

#[test]
fn focus_agent_goes_to_a_callers_own_pane_and_identity_stays_text() {
    let sandbox = sandbox!();
    let puppet = Puppet::start(&sandbox);
    assert_eq!(puppet.calls("pane lock work:1")["target"], "work:%0");
    puppet.client.expect_sidebar("by claude");
    puppet.client.click("Agent controlling");
    puppet.client.expect("Calls from: Zellij work:%1");
    puppet.client.press(&["Enter"]);
    sandbox.expect(AGENT, "watched", true);

    sandbox.script("show", "env >~/given.new; mv ~/given.new ~/given");
    sandbox.write(CONFIG, "[callers.definitions.bot]\nfocus_command = 'show'\nfields.roomName = { required = true }\n");
    let hostile = "$(touch pwned) \x1b]0;x\x07";
    let send = ["pane", "send", AGENT, "", "--agent-id", "b", "--agent-type", "bot", "--agent-name", hostile];
    until("the definition", || sandbox.json(&send), |reply| reply["error"]["code"] == "caller_required");
    sandbox.json(&[&send[..], &["--agent-data", &json!({"roomName": hostile}).to_string()]].concat());
    puppet.client.expect_sidebar("driven by $(touch pwned");
    assert_eq!(sandbox.read("given"), "");
    assert_eq!(sandbox.json(&["caller", "focus", AGENT])["agentId"], "b");
    assert!(sandbox.read("given").contains("ZENTRY_AGENT_FIELD_ROOM_NAME=$(touch pwned) \u{fffd}]0;x\u{fffd}\n"));
}
