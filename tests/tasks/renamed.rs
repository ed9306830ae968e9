//! A project that is renamed keeps its tasks.

use std::fs;
use std::process::Stdio;

use zentry_test_support::{sandbox, until};

use crate::json_in;

#[test]
fn a_renamed_project_lists_its_tasks_and_loses_none_of_their_output() {
    for settings in [None, Some(""), Some("root = '.tasks'\nhistory_limit = 100")] {
        let sandbox = sandbox!();
        fs::create_dir(sandbox.path("before")).unwrap();
        settings.into_iter().for_each(|settings| sandbox.write("before/.zentry.toml", settings));
        let ended = json_in(&sandbox, "before", &["task", "start", "true"])["id"].clone();
        let mut waiter = sandbox.command("zentry");
        waiter.current_dir(sandbox.path("before")).stdout(Stdio::piped());
        let script = "echo $ZENTRY_TASK >~/id; read a; seq 500; exit 7";
        let waiter = waiter.args(["task", "run", "sh", "-c", script]).spawn().unwrap();
        let id = until("its id", || sandbox.read("id"), |id| id.ends_with('\n')).trim().to_owned();

        fs::rename(sandbox.path("before"), sandbox.path("after")).unwrap();
        let tasks = &json_in(&sandbox, "after", &["task", "ls"])["tasks"];
        assert_eq!([&tasks[0]["id"], &tasks[1]["id"], &tasks[1]["state"]], [&ended, &(*id).into(), &"running".into()]);
        assert_eq!(crate::listed(&sandbox), [""; 0]);
        // From any other project too, as the sidebar needs.
        until("it by its id", || sandbox.json(&["task", "status", &id]), |report| report["state"] == "running");
        json_in(&sandbox, "after", &["task", "send", &id[..5], "\r"]);
        let output = waiter.wait_with_output().unwrap();
        assert!(output.status.code() == Some(7) && output.stdout.ends_with(b"499\n500\n"), "{output:?}");
        assert_eq!(json_in(&sandbox, "after", &["task", "ls"])["tasks"].as_array().unwrap().len(), 1);
    }
}
