//! `zentry hook`, against a stand-in for the sidecar that never speaks.

use std::fs;
use std::io::{Read, Write};
use std::os::unix::fs::symlink;
use std::os::unix::net::UnixListener;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;
use zentry_wire::Request;
use zentry_wire::hook::Hook;
use zentry_wire::request::MAX_REQUEST;

const ZENTRY: &str = env!("CARGO_BIN_EXE_zentry");
const STOP: &str = include_str!("hooks/claude/Stop.json");

struct Scene {
    home: TempDir,
    listener: UnixListener,
}

impl Scene {
    fn new() -> Self {
        let home = TempDir::new().unwrap();
        fs::create_dir(home.path().join("zentry")).unwrap();
        let listener = UnixListener::bind(home.path().join("zentry/sidecar.sock")).unwrap();
        listener.set_nonblocking(true).unwrap();
        Self { home, listener }
    }

    fn path(&self, file: &str) -> PathBuf {
        self.home.path().join(file)
    }

    fn command(&self, program: &str, words: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(words).env_clear().env("HOME", self.home.path()).env("XDG_RUNTIME_DIR", self.home.path());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn hook(&self) -> Command {
        self.command(ZENTRY, &["hook", "claude"])
    }

    /// What a hook that has exited sent.
    fn heard(&self) -> Option<Hook> {
        let mut line = String::new();
        self.listener.accept().ok()?.0.read_to_string(&mut line).unwrap();
        assert!(line.len() <= MAX_REQUEST && line.find('\n') == Some(line.len() - 1));
        let Request::Hook(hook) = serde_json::from_str(&line).unwrap() else { panic!("not a hook: {line}") };
        Some(hook)
    }

    fn send(&self, input: impl AsRef<[u8]>) -> Hook {
        run(&mut self.hook(), input);
        self.heard().unwrap()
    }
}

fn run(command: &mut Command, input: impl AsRef<[u8]>) {
    let mut child = command.spawn().unwrap();
    // The hook may stop reading.
    let _ = child.stdin.take().unwrap().write_all(input.as_ref());
    ends_quietly(child);
}

fn ends_quietly(child: Child) {
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stdout.is_empty() && output.stderr.is_empty(), "{output:?}");
}

#[test]
fn an_event_arrives_with_its_origin_and_no_variables_values() {
    let scene = Scene::new();
    run(scene.hook().envs([("ZELLIJ_SESSION_NAME", "work"), ("ZELLIJ_PANE_ID", "7"), ("API_KEY", "secret")]), STOP);
    let hook = scene.heard().unwrap();
    assert_eq!((hook.agent.as_str(), &hook.payload), ("claude", &STOP.parse::<Value>().unwrap()));
    assert_eq!((hook.origin.session.as_deref(), hook.origin.pane), (Some("work"), Some(7)));
    assert_eq!(hook.origin.ancestors[0], std::process::id());
    assert!(hook.at > 0 && hook.variables.contains(&"API_KEY".into()) && !format!("{hook:?}").contains("secret"));
}

#[test]
fn a_large_or_damaged_tool_result_does_not_lose_the_event() {
    let scene = Scene::new();
    let deep = format!("{}{}", "[".repeat(500), "]".repeat(500));
    let long = json!({"stdout": "x".repeat(MAX_REQUEST), "lines": vec!["y"; 5000]}).to_string();
    for result in [long.as_bytes(), deep.as_bytes(), br#""half a pair \ud83d""#, b"\"not UTF-8 \xff\"", b"1e999"] {
        let hook = scene.send([br#"{"tool_response":"#, result, br#","hook_event_name":"PostToolUse"}"#].concat());
        assert_eq!((&hook.payload["hook_event_name"], hook.dropped), (&json!("PostToolUse"), None));
        assert!(hook.payload.to_string().len() < 2000);
    }
}

#[test]
fn a_bad_payload_arrives_as_its_cause() {
    let scene = Scene::new();
    let many: Value = (0..300).map(|key| (key.to_string(), "x".repeat(4000))).collect();
    for (input, cause) in [
        (String::new(), "cut off after 0 bytes"),
        (STOP[..99].into(), "cut off after 99 bytes"),
        ("hello".into(), "not a JSON object"),
        ("[{}]".into(), "not a JSON object"),
        (many.to_string(), "too large even when cut short"),
    ] {
        let hook = scene.send(input);
        assert!(hook.payload.is_null() && hook.dropped.as_ref().unwrap().contains(cause), "{hook:?}");
    }
}

#[test]
fn endless_input_is_given_up() {
    let scene = Scene::new();
    ends_quietly(scene.hook().stdin(fs::File::open("/dev/zero").unwrap()).spawn().unwrap());
    assert!(scene.heard().unwrap().dropped.unwrap().contains("larger than 16 MiB"));
}

#[test]
fn input_that_never_closes_does_not_hold_the_hook() {
    let scene = Scene::new();
    for (input, whole) in [(STOP, true), (&STOP[..99], false)] {
        let mut child = scene.hook().spawn().unwrap();
        let mut open = child.stdin.take().unwrap();
        open.write_all(input.as_bytes()).unwrap();
        ends_quietly(child);
        assert_eq!(scene.heard().unwrap().dropped.is_none(), whole);
    }
}

#[test]
fn a_sidecar_that_does_not_read_does_not_hold_the_hook() {
    let scene = Scene::new();
    let more_than_a_socket_holds: Value = (0..200).map(|key| (key.to_string(), "x".repeat(4000))).collect();
    run(&mut scene.hook(), more_than_a_socket_holds.to_string());
}

#[test]
fn no_sidecar_and_wrong_arguments_are_not_errors() {
    let scene = Scene::new();
    fs::remove_file(scene.path("zentry/sidecar.sock")).unwrap();
    for words in [&["hook", "claude"][..], &["hook"], &["hook", "--nonsense", "x"], &["--json", "hook", "claude"]] {
        run(&mut scene.command(ZENTRY, words), STOP);
    }
    assert_eq!(scene.path("zentry").read_dir().unwrap().count(), 0);
}

#[test]
fn the_installed_command_finds_zentry_or_is_harmless() {
    try_installed_command("claude", ".claude/settings.json");
    try_installed_command("codex", ".codex/hooks.json");
}

fn try_installed_command(agent: &str, file: &str) {
    let scene = Scene::new();
    assert!(scene.command(ZENTRY, &["integration", "install", agent]).output().unwrap().status.success());
    let settings: Value = fs::read_to_string(scene.path(file)).unwrap().parse().unwrap();
    let installed = settings["hooks"]["Stop"][0]["hooks"][0]["command"].as_str().unwrap();
    fs::create_dir(scene.path("bin")).unwrap();
    symlink("/bin/sh", scene.path("bin/sh")).unwrap();
    let events = |variables: &[(&str, PathBuf)]| {
        run(scene.command("/bin/sh", &["-c", installed]).env("PATH", scene.path("bin")).envs(variables.to_vec()), STOP);
        std::iter::from_fn(|| scene.heard()).count()
    };
    let link = |file: &str| {
        fs::create_dir_all(scene.path(file).parent().unwrap()).unwrap();
        symlink(ZENTRY, scene.path(file)).unwrap();
    };
    assert_eq!(events(&[]), 0);
    link("it's mine/zentry/zentry");
    assert_eq!(events(&[("XDG_DATA_HOME", scene.path("it's mine"))]), 1);
    link(".local/share/zentry/zentry");
    assert_eq!(events(&[]), 1);
    link("bin/zentry");
    assert_eq!(events(&[]), 1);
    assert_eq!(events(&[("XDG_DATA_HOME", scene.path("nowhere"))]), 1);
}
