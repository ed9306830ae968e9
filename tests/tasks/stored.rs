//! The tasks in `format-1` are as the first release left them: one that ended, and one that was lost.

use std::fs;

use serde_json::json;
use zentry_test_support::{Sandbox, checkout, sandbox, until};

use crate::listed;

const ENDED: &str = "xn24qx";
const LOST: &str = "tqpk9n";

/// Puts them where that release kept the project's tasks.
fn unpack(sandbox: &Sandbox) {
    let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    let hash = sandbox.path("shop").to_str().unwrap().bytes().fold(0xcbf2_9ce4_8422_2325, step);
    for id in [ENDED, LOST] {
        for file in fs::read_dir(checkout().join("tests/tasks/format-1").join(id)).unwrap().flatten() {
            let name = format!(".local/state/zentry/tasks/shop-{hash:016x}/{id}/{}", file.file_name().display());
            sandbox.write(&name, fs::read(file.path()).unwrap());
        }
    }
}

#[test]
fn the_tasks_of_the_first_release_open_whole() {
    let sandbox = sandbox!();
    unpack(&sandbox);
    assert_eq!(listed(&sandbox), [ENDED, LOST]);
    let numbers: String = (1..=150).map(|number| format!("{number}\n")).collect();
    let raw = format!("{numbers}\x1b[31m模块\x1b[m done\n").replace('\n', "\r\n");
    assert_eq!(sandbox.json(&["task", "transcript", ENDED])["output"], raw);
    assert!(sandbox.json(&["task", "screen", ENDED])["output"].as_str().unwrap().ends_with("150\n模块 done\n"));
    let whole = json!({
        "id": ENDED, "state": "completed", "exit_code": 3, "cwd": "/tmp/dev/shop",
        "command": ["sh", "-c", r#"seq 150; printf "\033[31m模块\033[m done\n"; exit 3"#],
        "started": 1_798_560_585_360_u64, "elapsed": 0.028,
        "output": format!("{numbers}模块 done\n"), "truncated": false, "consumed": true,
    });
    assert_eq!(sandbox.json(&["task", "resume", ENDED]), whole);
    let lost = sandbox.json(&["task", "resume", LOST]);
    assert_eq!(json!([lost["state"], lost["output"], lost["truncated"]]), json!(["lost", "Continue?\n", false]));
    assert_eq!(listed(&sandbox), [""; 0]);
}

#[test]
fn they_expire_a_whole_ttl_after_the_upgrade_however_old_they_are() {
    let sandbox = sandbox!();
    unpack(&sandbox);
    let roots = fs::read_dir(sandbox.path(".local/state/zentry/tasks")).unwrap();
    let progress = roots.flatten().next().unwrap().path().join(ENDED).join("progress.json");
    fs::write(progress, json!({"holder": 1, "pid": 1, "quiet": true, "ended": [1, {"code": 3}]}).to_string()).unwrap();
    assert_eq!([listed(&sandbox), listed(&sandbox)], [[ENDED, LOST]; 2]);
    sandbox.write("shop/.zentry.toml", "completed_ttl = '1ms'\n");
    until("them collected", || listed(&sandbox), Vec::is_empty);
}
