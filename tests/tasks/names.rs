//! A name belongs to its project.

use std::process::Stdio;

use serde_json::Value;
use zentry_test_support::{sandbox, until};

use crate::json_in;

#[test]
fn two_projects_each_have_their_own_task_of_one_name() {
    let sandbox = sandbox!();
    sandbox.sh("mkdir ../other ../third");
    let start = |folder| json_in(&sandbox, folder, &["task", "start", "--name", "test", "sh", "-c", "read a; exit $a"]);
    let ids = ["shop", "other"].map(|folder| start(folder)["id"].as_str().unwrap().to_owned());
    assert_eq!(sandbox.json(&["pane", "read", "test"])["error"]["code"], "target_ambiguous");
    assert_eq!(json_in(&sandbox, "third", &["task", "cancel", "test"])["error"]["code"], "task_not_found");
    for (folder, id, code) in [("shop", &ids[0], 3), ("other", &ids[1], 4)] {
        json_in(&sandbox, folder, &["task", "send", "test", &format!("{code}\r")]);
        let report = json_in(&sandbox, folder, &["task", "resume", "test"]);
        assert_eq!((&report["id"], &report["exit_code"]), (&id.as_str().into(), &code.into()));
    }
}

#[test]
fn of_several_that_start_at_once_one_gets_the_name() {
    let sandbox = sandbox!();
    let args = ["--json", "task", "start", "--name", "build", "cat"];
    let starts = [(); 4].map(|()| sandbox.command("zentry").args(args).stdout(Stdio::piped()).spawn().unwrap());
    let reports = starts.map(|it| serde_json::from_slice::<Value>(&it.wait_with_output().unwrap().stdout).unwrap());
    assert_eq!(reports.iter().filter(|report| report["error"]["code"] == "name_taken").count(), 3);
    sandbox.zentry(&["task", "clean", "build"]);
}

#[test]
fn a_new_task_can_be_waited_for_by_name_and_for_a_wrapped_line_or_a_prompt() {
    let sandbox = sandbox!();
    sandbox.agents();
    sandbox.json(&["task", "start", "--name", "repl", "sh", "-c", "printf '%0115dWRAPPED_WORD\n>>> ' 0; read a"]);
    for text in [">>> ", "WRAPPED_WORD"] {
        assert_eq!(
            sandbox.json(&["wait", "output", "repl", "--match", text, "--timeout", "60"])["matched"],
            text.trim()
        );
    }
    sandbox.zentry(&["task", "clean", "repl"]);
}

#[test]
fn a_root_inside_the_project_is_hidden_from_git() {
    let sandbox = sandbox!();
    sandbox.write("shop/.zentry.toml", "root = '.tasks'");
    sandbox.init_repository();
    let id = crate::start(&sandbox, &["echo", "secret"]);
    until("its output", || sandbox.read(&format!("shop/.tasks/{id}/transcript.0")), |text| text.contains("secret"));
    assert_eq!(sandbox.sh("git status --porcelain"), "");
}
