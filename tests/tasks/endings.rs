//! The ways in which a task, or the wait for it, ends.

use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use serde_json::Value;
use zentry_test_support::{Signal, is_running, sandbox, signal, until};

use crate::{expect, expect_end, start};

#[test]
fn a_waiter_that_gets_a_signal_reports_the_id_and_the_task_lives_on() {
    let sandbox = sandbox!();
    for (sent, number) in [(Signal::HUP, 1), (Signal::INT, 2), (Signal::QUIT, 3), (Signal::TERM, 15)] {
        let mut waiter = sandbox.command("zentry");
        let waiter = waiter.args(["--json", "task", "run", "cat"]).stdout(Stdio::piped()).spawn().unwrap();
        until("the task", || sandbox.json(&["task", "ls"]), |listed| listed["tasks"][0]["pid"].as_u64() > Some(0));
        signal(waiter.id().into(), sent);
        let output = waiter.wait_with_output().unwrap();
        let report: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!((output.status.code(), &report["reason"]), (Some(128 + number), &"signal".into()));
        let id = report["id"].as_str().unwrap();
        assert_eq!(sandbox.json(&["task", "status", id])["state"], "running");
        sandbox.zentry(&["task", "clean", id]);
    }
}

#[test]
fn cancel_goes_on_to_signals_when_ctrl_c_is_ignored() {
    let sandbox = sandbox!();
    sandbox.write("shop/.zentry.toml", "cancel_grace = '300ms'\n");
    for (ignored, ended_by) in [("INT", 15), ("INT TERM", 9)] {
        let id = start(&sandbox, &["sh", "-c", &format!("trap '' {ignored}; echo deaf; exec cat")]);
        expect(&sandbox, &id, "deaf");
        sandbox.zentry(&["task", "cancel", &id]);
        until("its end", || sandbox.json(&["task", "status", &id]), |report| report["signal"] == ended_by);
    }
}

#[test]
fn gc_removes_what_has_expired_and_never_a_running_task() {
    let sandbox = sandbox!();
    let (ended, running) = (start(&sandbox, &["true"]), start(&sandbox, &["cat"]));
    expect_end(&sandbox, &ended);
    let after_gc = || {
        sandbox.zentry(&["task", "gc"]);
        sandbox.json(&["task", "ls"])["tasks"].as_array().unwrap().clone()
    };
    assert_eq!(after_gc().len(), 2);
    sandbox.write("shop/.zentry.toml", "completed_ttl = '1ms'\n");
    let gc = || sandbox.json(&["task", "gc"])["removed"].as_array().unwrap().clone();
    assert_eq!(until("one removed", gc, |removed| !removed.is_empty()), [ended]);
    assert_eq!(until("one task left", after_gc, |tasks| tasks.len() == 1)[0]["id"], running);
    sandbox.zentry(&["task", "clean", &running]);
}

#[test]
fn a_bad_shebang_folder_or_duration_is_an_error_that_names_it() {
    let sandbox = sandbox!();
    let message = |args: &[&str]| sandbox.json(&[&["task", "start"], args].concat())["error"]["message"].to_string();
    sandbox.write("shop/broken", "#!/no/such/interpreter\n");
    std::fs::set_permissions(sandbox.path("shop/broken"), PermissionsExt::from_mode(0o755)).unwrap();
    assert!(message(&["./broken"]).contains("broken"));
    assert!(message(&["--cwd", "nowhere", "true"]).contains("nowhere"));
    assert_eq!(sandbox.json(&["task", "ls"])["tasks"], Value::Array(Vec::new()));
    sandbox.write("shop/.zentry.toml", "interval = 'soon'\n");
    assert!(message(&["true"]).contains("interval"));
}

#[test]
fn output_that_passes_through_a_slow_helper_is_whole() {
    let sandbox = sandbox!();
    // The helper prints only once the script has gone.
    let script =
        r#"exec > >(lines=$(cat); while kill -0 $$ 2>/dev/null; do :; done; echo "$lines"); echo boom; exit 3"#;
    let report = sandbox.json(&["task", "run", "--", "bash", "-c", script]);
    assert_eq!((&report["output"], &report["exit_code"]), (&"boom\n".into(), &3.into()));
}

#[test]
fn ctrl_z_does_not_leave_a_command_stopped() {
    let sandbox = sandbox!();
    let id = start(&sandbox, &["sh", "-c", "echo asks; read code; exit $code"]);
    expect(&sandbox, &id, "asks");
    sandbox.zentry(&["task", "send", "--key", &id, "C-z"]);
    expect(&sandbox, &id, "^Z");
    sandbox.zentry(&["task", "send", &id, "4\r"]);
    assert_eq!(sandbox.json(&["task", "resume", "--interval", "1m", &id])["exit_code"], 4);
}

#[test]
fn cancel_also_ends_what_outlives_the_command_in_its_group() {
    let sandbox = sandbox!();
    let id = start(&sandbox, &["sh", "-c", r#"sh -c 'trap "" HUP INT; echo $$ >~/pid; exec sleep 600' & wait"#]);
    let pid = until("its pid", || sandbox.read("pid"), |pid| pid.ends_with('\n')).trim().parse().unwrap();
    assert_eq!(sandbox.json(&["task", "cancel", &id])["state"], "completed");
    until("its end", || is_running(pid), |runs| !runs);
}
