//! What goes wrong around a task, and must not harm it.

use serde_json::Value;
use zentry_test_support::{Sandbox, Signal, sandbox, signal, until};

use crate::{expect, start};

#[test]
fn a_viewer_that_has_stopped_reading_holds_up_neither_the_task_nor_another_viewer() {
    let sandbox = sandbox!();
    // Each frame differs, and together they are far more than a socket holds.
    let frames = "for n in $(seq 150); do seq -s ' ' ${n}0000 ${n}0999; sleep 0.01; done";
    let id = start(&sandbox, &["sh", "-c", &format!("echo ready; read a; {frames}; echo finished; read a")]);
    // tmux would wake a stopped process that is its own child.
    sandbox.script("visit", r#"sh -c 'echo $$ > ~/viewer; exec zentry task attach "$0"' "$1"; cat"#);
    let slow = sandbox.terminal(&["visit", &id]);
    slow.expect("ready");
    let pid = sandbox.read("viewer").trim().parse().unwrap();
    signal(pid, Signal::STOP);
    let quick = sandbox.terminal(&["zentry", "task", "attach", &id]);
    quick.expect("ready");
    quick.press(&["Enter"]);
    quick.expect("finished");
    assert!(!slow.screen().contains("finished"));
    signal(pid, Signal::CONT);
    assert_eq!(slow.expect("finished"), quick.screen());
    sandbox.zentry(&["task", "clean", &id]);
}

/// A small disk needs a mount namespace. Where there is none, a limit on file size makes the same writes fail.
fn on_a_small_disk(sandbox: &Sandbox, script: &str) -> (Value, &'static str) {
    sandbox.write("shop/.zentry.toml", "root = 'disk'\n");
    std::fs::create_dir(sandbox.path("shop/disk")).unwrap();
    let mounted = |script: &str| {
        let script = format!("mount -t tmpfs -o size=256k small disk && {script}");
        sandbox.command("unshare").args(["--map-root-user", "--mount", "sh", "-c", &script]).output()
    };
    match mounted("true").is_ok_and(|output| output.status.success()) {
        true => (serde_json::from_slice(&mounted(script).unwrap().stdout).unwrap(), "No space left"),
        false => with_small_files(sandbox, script),
    }
}

fn with_small_files(sandbox: &Sandbox, script: &str) -> (Value, &'static str) {
    let output = sandbox.command("sh").args(["-c", &format!("ulimit -f 128 && {script}")]).output().unwrap();
    (serde_json::from_slice(&output.stdout).unwrap(), "File too large")
}

#[test]
fn a_full_disk_is_reported_and_the_command_runs_to_its_end() {
    for confined in [on_a_small_disk, with_small_files] {
        let sandbox = sandbox!();
        let (report, cause) = confined(&sandbox, "zentry --json task run -- sh -c 'seq 200000; echo end; exit 7'");
        assert_eq!((&report["exit_code"], &report["truncated"]), (&7.into(), &true.into()));
        assert!(report["warning"].as_str().unwrap().contains(cause), "{}", report["warning"]);
        let output = report["output"].as_str().unwrap();
        assert!(output.starts_with("1\n2\n") && output.ends_with("\n200000\nend\n"), "{:?}", output.lines().last());
    }
}

#[test]
fn a_task_is_reached_after_the_runtime_folder_was_removed() {
    let sandbox = sandbox!();
    let id = start(&sandbox, &["sh", "-c", "read a; exit $a"]);
    sandbox.remove_folder("run/zentry");
    until("the keys taken", || sandbox.zentry(&["task", "send", &id, "5\r"]), |sent| sent.status.success());
    assert_eq!(sandbox.json(&["task", "resume", &id])["exit_code"], 5);
}

#[test]
fn a_lost_task_that_was_never_quiet_keeps_its_screen() {
    let sandbox = sandbox!();
    let id = start(&sandbox, &["sh", "-c", r"echo first; while printf '\rbusy'; do sleep 0.1; done"]);
    expect(&sandbox, &id, "busy");
    let saved = sandbox.path(".local/state/zentry/tasks/index").join(&id).join("screen.json");
    until("the screen saved", || saved.exists(), |saved| *saved);
    signal(sandbox.json(&["task", "status", &id])["holder_pid"].as_u64().unwrap(), Signal::KILL);
    let report = sandbox.json(&["task", "resume", &id]);
    assert_eq!((&report["state"], &report["output"]), (&"lost".into(), &"first\nbusy\n".into()));
}

#[test]
fn a_lost_task_keeps_its_last_words_or_says_that_it_has_not() {
    let script = "seq 300; echo last words; read a";
    let whole: String = (1..=300).map(|number| format!("{number}\n")).chain(["last words\n".into()]).collect();
    for settings in ["", "transcript_limit = 1"] {
        let sandbox = sandbox!();
        sandbox.write("shop/.zentry.toml", settings);
        let id = start(&sandbox, &["sh", "-c", script]);
        expect(&sandbox, &id, "last words");
        signal(sandbox.json(&["task", "status", &id])["holder_pid"].as_u64().unwrap(), Signal::KILL);
        let report = sandbox.json(&["task", "resume", &id]);
        assert_eq!(report["state"], "lost");
        assert!(report["output"] == whole || !settings.is_empty() && report["truncated"] == true, "{report}");
    }
}
