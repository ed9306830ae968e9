//! The input lock.

use std::io::{ErrorKind, Read};
use std::os::fd::OwnedFd;
use std::time::Duration;

use zentry_tasks::{Index, TAKE_CONTROL_KEY, Task};
use zentry_test_support::{Sandbox, sandbox};

use crate::{expect, start};

const NOTICE: &str = "Agent controlling · input locked";

fn only_task(sandbox: &Sandbox) -> Task {
    Index(sandbox.path(".local/state/zentry/tasks/index")).tasks().remove(0)
}

#[test]
fn a_lock_holds_off_a_viewer_but_not_send_and_one_key_ends_it() {
    let sandbox = sandbox!();
    let id = start(&sandbox, &["sh", "-c", "echo ready; exec cat"]);
    let task = only_task(&sandbox);
    let mut lock = task.lock("planner\x1b[2J\x07\n").unwrap();
    let refusal = task.lock("another").unwrap_err();
    assert!(refusal.kind() == ErrorKind::ResourceBusy && refusal.to_string().contains("planner"), "{refusal}");

    sandbox.script("visit", r#"zentry task attach "$1"; cat"#);
    let leaver = sandbox.terminal(&["visit", &id]);
    leaver.expect(NOTICE);
    leaver.press(&["C-]"]);
    assert!(!leaver.expect("state=running").contains(NOTICE));

    let viewer = sandbox.terminal(&["visit", &id]);
    viewer.expect("ready");
    viewer.expect(&format!("{NOTICE} · {TAKE_CONTROL_KEY} takes control · planner[2J"));
    viewer.press(&["held", "C-c", "Enter"]);
    sandbox.zentry(&["task", "send", &id, "sent "]);
    viewer.expect("sent");
    viewer.press(&["off", "C-x", "mine"]);
    lock.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    assert_eq!(lock.read(&mut [0]).unwrap(), 0);
    viewer.expect_gone(NOTICE);
    expect(&sandbox, &id, "mine");
    assert_eq!(task.screen().text, "ready\nsent mine\n");
    sandbox.zentry(&["task", "clean", &id]);
}

#[test]
fn a_lock_lifts_when_the_process_that_has_it_dies_or_the_task_ends() {
    let sandbox = sandbox!();
    let id = start(&sandbox, &["cat"]);
    let (task, viewer) = (only_task(&sandbox), sandbox.terminal(&["zentry", "task", "attach", &id]));
    let lock = OwnedFd::from(task.lock("doomed").unwrap());
    let mut owner = sandbox.command("cat").stdin(lock).spawn().unwrap();
    viewer.expect("doomed");
    owner.kill().and_then(|()| owner.wait()).unwrap();
    viewer.type_text("free");
    expect(&sandbox, &id, "free");
    viewer.expect_gone(NOTICE);

    let mut lock = task.lock("last").unwrap();
    assert_eq!(sandbox.json(&["task", "cancel", &id])["signal"], 2);
    assert_eq!(lock.read(&mut [0]).unwrap(), 0);
    assert_eq!(task.lock("late").unwrap_err().kind(), ErrorKind::NotConnected);
}
