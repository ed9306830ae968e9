//! Ended tasks go by themselves.

use std::fs;
use std::process::Stdio;

use zentry_test_support::{Signal, sandbox, signal, until};

use crate::{expect_end, json_in, listed, start};

#[test]
fn a_task_command_collects_what_has_expired_but_not_what_runs_or_is_waited_for() {
    let sandbox = sandbox!();
    sandbox.write("shop/.zentry.toml", "completed_ttl = '1ms'\n");
    let script = "echo $ZENTRY_TASK >~/awaited; read a; echo result";
    let waiter = sandbox.command("zentry").args(["task", "run", "sh", "-c", script]).stdout(Stdio::piped()).spawn();
    let awaited = until("its id", || sandbox.read("awaited"), |id| id.ends_with('\n')).trim().to_owned();
    let waiter = waiter.unwrap();
    signal(waiter.id().into(), Signal::STOP);
    sandbox.zentry(&["task", "send", &awaited, "\r"]);
    expect_end(&sandbox, &awaited);
    let (running, ended) = (start(&sandbox, &["cat"]), start(&sandbox, &["true"]));
    assert_eq!(until("it collected", || listed(&sandbox), |ids| !ids.contains(&ended)), [&*awaited, &running]);
    assert_eq!(sandbox.json(&["task", "gc"])["removed"], serde_json::json!([]));
    signal(waiter.id().into(), Signal::CONT);
    assert_eq!(waiter.wait_with_output().unwrap().stdout, b"\nresult\n");
    sandbox.zentry(&["task", "clean", &running]);
}

#[test]
fn the_sidecar_collects_in_every_project_by_its_present_settings() {
    let sandbox = sandbox!();
    let start_in = |project: &str, settings: &str| {
        sandbox.write(&format!("{project}/.zentry.toml"), format!("completed_ttl = '1ms'\n{settings}"));
        let id = json_in(&sandbox, project, &["task", "start", "true"])["id"].as_str().unwrap().to_owned();
        expect_end(&sandbox, &id);
        // Once seen, it is no longer listed.
        sandbox.zentry(&["task", "attach", &id]);
        sandbox.path(".local/state/zentry/tasks/started").join(id).canonicalize().unwrap()
    };
    let kept = [start_in("raised", ""), start_in("broken", "")];
    let expired = [start_in("usual", ""), start_in("rooted", "root = 'state'"), start_in("deleted", "")];
    sandbox.write("raised/.zentry.toml", "completed_ttl = '30days'\n");
    sandbox.write("broken/.zentry.toml", "completed_ttl = '30days\n");
    fs::remove_dir_all(sandbox.path("deleted")).unwrap();
    sandbox.agents();
    until("them collected", || expired.iter().filter(|folder| folder.exists()).count(), |left| *left == 0);
    assert!(kept.iter().all(|folder| folder.join("record.json").exists()));
}
