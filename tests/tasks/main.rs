//! Tasks, with no Zellij.

mod cloned;
mod endings;
mod expiry;
mod faults;
mod like_tmux;
mod lock;
mod names;
mod output;
mod renamed;
mod skill;
mod stored;

use serde_json::Value;
use zentry_test_support::{Sandbox, Signal, sandbox, signal, until};

fn start(sandbox: &Sandbox, command: &[&str]) -> String {
    sandbox.json(&[&["task", "start", "--"], command].concat())["id"].as_str().unwrap().into()
}

fn expect(sandbox: &Sandbox, id: &str, text: &str) {
    until(text, || sandbox.json(&["task", "screen", id])["output"].to_string(), |screen| screen.contains(text));
}

fn expect_end(sandbox: &Sandbox, id: &str) {
    until("its end", || sandbox.json(&["task", "status", id]), |report| report["state"] == "completed");
}

/// The ids, the oldest first.
fn listed(sandbox: &Sandbox) -> Vec<String> {
    let tasks = sandbox.json(&["task", "ls"]);
    tasks["tasks"].as_array().unwrap().iter().map(|task| task["id"].as_str().unwrap().into()).collect()
}

fn json_in(sandbox: &Sandbox, folder: &str, args: &[&str]) -> Value {
    let output = sandbox.command("zentry").current_dir(sandbox.path(folder)).arg("--json").args(args).output().unwrap();
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn a_task_outlives_its_client_the_sidecar_and_its_binary() {
    let sandbox = sandbox!();
    sandbox.agents();
    let copy = sandbox.path("copy");
    assert!(sandbox.command("cp").arg(env!("CARGO_BIN_EXE_zentry")).arg(&copy).status().unwrap().success());
    let mut client = sandbox.command(&copy).args(["task", "run", "sh", "-c", "read a; exit $a"]).spawn().unwrap();
    let task =
        until("the task", || sandbox.json(&["task", "ls"])["tasks"][0].clone(), |task| task["pid"].as_u64() > Some(0));
    client.kill().and_then(|()| client.wait()).unwrap();
    sandbox.sidecar_pid().into_iter().for_each(|pid| signal(pid, Signal::KILL));
    sandbox.write("copy", "another release");
    let id = task["id"].as_str().unwrap();
    assert_eq!(sandbox.zentry(&["task", "resume", "--interval", "1ms", id]).status.code(), Some(124));
    sandbox.zentry(&["task", "send", id, "7\r"]);
    assert_eq!(sandbox.zentry(&["task", "resume", id]).status.code(), Some(7));
    assert_eq!(sandbox.json(&["task", "status", id])["error"]["code"], "task_not_found");
}

#[test]
fn history_and_screen_match_those_of_tmux() {
    let sandbox = sandbox!();
    sandbox.write("shop/.zentry.toml", "\u{feff}[Terminal_Size]\r\nCOLS = 140\r\nrows = 44\r\n");
    sandbox.script("show", r"seq 90; printf '10%%\r99%%\n模块组织\n%0200d\nend\n' 1; read a");
    let (id, tmux) = (start(&sandbox, &["show"]), sandbox.terminal(&["show"]));
    expect(&sandbox, &id, "end");
    let read = |args: &[&str]| String::from_utf8(sandbox.zentry(args).stdout).unwrap().trim_end().to_owned();
    assert_eq!(read(&["task", "screen", &id]), tmux.expect("end").trim_end());
    assert_eq!(read(&["task", "tail", "-n999", &id]), tmux.tmux("capture-pane", &["-pJ", "-S-"]).trim_end());
    assert_eq!(sandbox.json(&["task", "cancel", &id])["signal"], 2);
}

#[test]
fn vim_less_and_python_are_driven_by_send_and_look_as_in_tmux() {
    let sandbox = sandbox!();
    sandbox.write("shop/.zentry.toml", "terminal_size = { cols = 140, rows = 44 }\n");
    sandbox.write("shop/text", (1..200).map(|n| format!("line {n}\n")).collect::<String>());
    let programs = [
        ("vim -n text", "line 1", "Go模块\x1b", "模块"),
        ("less text", "line 1", "G", "line 199"),
        ("python3", ">>>", "6*7000\r", "42000"),
    ];
    for (command, ready, keys, result) in programs {
        let words: Vec<&str> = command.split(' ').collect();
        let (id, tmux) = (start(&sandbox, &words), sandbox.terminal(&words));
        expect(&sandbox, &id, ready);
        sandbox.zentry(&["task", "send", &id, keys]);
        expect(&sandbox, &id, result);
        tmux.expect(ready);
        tmux.type_text(keys);
        tmux.expect(result);
        let rows = |screen: &str| screen.trim_end().lines().map(|row| row.trim_end().to_owned()).collect::<Vec<_>>();
        let ours = || rows(sandbox.json(&["task", "screen", &id])["output"].as_str().unwrap());
        until("the same screen as tmux's", || (ours(), rows(&tmux.screen())), |(ours, theirs)| ours == theirs);
        assert_eq!(sandbox.json(&["task", "clean", &id])["signal"], 9);
    }
}

#[test]
fn a_bad_start_is_an_error_and_a_dead_holder_leaves_no_code() {
    let sandbox = sandbox!();
    assert_eq!(sandbox.json(&["task", "start", "no-such-program"])["error"]["code"], "task_not_started");
    let id = start(&sandbox, &["cat"]);
    signal(sandbox.json(&["task", "status", &id])["holder_pid"].as_u64().unwrap(), Signal::KILL);
    let report = sandbox.json(&["task", "resume", &id]);
    assert_eq!((report["state"].as_str(), report.get("exit_code")), (Some("lost"), None));
}

#[test]
fn attach_repaints_resizes_and_gives_the_terminal_back() {
    let sandbox = sandbox!();
    let id = start(&sandbox, &["sh", "-c", "echo earlier; while read line; do stty size; done"]);
    sandbox
        .script("visit", r#"was=$(stty -g); zentry task attach "$1"; [ "$was" = "$(stty -g)" ] && echo restored; cat"#);
    let terminal = sandbox.terminal(&["visit", &id]);
    terminal.expect("earlier");
    terminal.press(&["Enter"]);
    terminal.expect("44 140");
    terminal.press(&["C-]"]);
    assert!(terminal.expect("restored").contains("state=running"));
    sandbox.zentry(&["task", "clean", &id]);
}
