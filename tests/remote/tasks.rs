use zentry_test_support::{sandbox, until};

use crate::far::Sshd;
use crate::{add, expect_events, expect_tasks, listen};

const JOB: &str = "echo on its screen; read code; exit $code";

#[test]
fn a_task_is_in_status_and_the_inbox_and_its_exit_chimes_and_is_gone_to() {
    let sandbox = sandbox!();
    listen(&sandbox);
    sandbox.script("job", JOB);
    let client = sandbox.attach("work");
    let id = sandbox.json(&["task", "start", "job"])["id"].as_str().unwrap().to_owned();
    let target = format!("task:{id}");
    assert_eq!(expect_tasks(&sandbox, |tasks| tasks.len() == 1)[0]["target"], target);
    assert!(sandbox.agents().is_empty());
    client.press_after_leader("a");
    client.expect("▏on its screen");
    client.press(&["C-f"]);
    client.expect(&target);
    client.press(&["Escape"]);
    client.expect_gone("Inbox");

    sandbox.zentry(&["task", "send", &id, "2\r"]);
    assert_eq!(expect_events(&sandbox, 1)[0]["target"], target);
    until("the chime", || sandbox.read("chimes"), |chimes| chimes == "done\n");
    assert_eq!(sandbox.json(&["status", &target])["tasks"][0]["exit_code"], 2);
    client.press_after_leader("w");
    client.expect("exit_code=2");
    expect_tasks(&sandbox, <[_]>::is_empty);
}

#[test]
fn a_task_that_is_marked_read_leaves_the_list_and_keeps_its_result() {
    let sandbox = sandbox!();
    let id = sandbox.json(&["task", "start", "false"])["id"].as_str().unwrap().to_owned();
    let client = sandbox.attach("work");
    client.press_after_leader("a");
    client.expect("▎✗ false");
    client.press(&["C-e"]);
    expect_tasks(&sandbox, <[_]>::is_empty);
    assert_eq!(sandbox.json(&["task", "resume", &id])["exit_code"], 1);
}

#[test]
fn a_remote_task_is_listed_previewed_and_attached_to() {
    let (near, far) = (sandbox!(), sandbox!());
    let _sshd = Sshd::start(&near, &far, "box");
    listen(&near);
    far.script("job", JOB);
    let client = near.attach("home");
    add(&near, "box");
    let [first, second] = [(); 2].map(|()| far.json(&["task", "start", "job"])["id"].as_str().unwrap().to_owned());
    assert!(expect_tasks(&near, |tasks| tasks.len() == 2).iter().all(|task| task["host"] == "box"));
    far.zentry(&["task", "send", &first, "4\r"]);
    assert_eq!(expect_events(&near, 1)[0]["target"], format!("box/task:{first}"));
    client.expect_sidebar("✗ box: job");
    client.press_after_leader("a");
    client.expect("▏on its screen");
    client.press(&["Down", "Enter"]);
    client.expect_gone("Inbox");
    client.expect("on its screen");
    client.press(&["3", "Enter"]);
    client.expect(&format!("id={second}"));
    client.expect("exit_code=3");
}
