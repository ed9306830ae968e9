//! The ways between commands, the sidecar and Zellij's sessions.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;

use serde_json::Value;
use zentry_test_support::{Sandbox, Signal, sandbox, signal, until};

use crate::scene::Scene;
use crate::stalls::{Fault, faulty_sandbox};

fn warnings(sandbox: &Sandbox) -> String {
    sandbox.json(&["status"])["warnings"].to_string()
}

#[test]
fn a_session_that_could_not_be_reached_at_first_is_found() {
    let sandbox = faulty_sandbox();
    let scene = Scene::new(&sandbox);
    let (fault, pid) = (Fault::begin(&sandbox, "connect"), sandbox.sidecar_pid().unwrap());
    signal(pid, Signal::KILL);
    scene.expect_successor(pid);
    until("it fail", || sandbox.log(), |log| log.contains("cannot connect to"));
    drop(fault);
    scene.expect_recovered();
}

#[test]
fn a_tab_named_like_a_row_of_zellijs_table_moves_no_pane() {
    let sandbox = sandbox!();
    let scene = Scene::new(&sandbox);
    let name = "x  terminal_2  terminal  y";
    scene.client.enter(&format!("zellij action rename-tab '{name}'"));
    sandbox.expect("work:1", "tab_name", name.replace("  ", " "));
    scene.expect_recovered();
    assert_eq!(sandbox.json(&["status", "work:1"])["agents"][0]["pane"], 0);
}

#[test]
fn sessions_of_an_older_zellij_get_a_notice() {
    let sandbox = faulty_sandbox();
    let _fault = Fault::begin(&sandbox, "version");
    let _client = sandbox.attach("work");
    assert!(warnings(&sandbox).contains("the session work runs Zellij 0.44.3"));

    // Zellij 0.43 keeps its sockets in a folder named after it.
    let socket = sandbox.path("run/zellij/0.43.1/older");
    fs::create_dir_all(socket.parent().unwrap()).unwrap();
    assert!(sandbox.command("zellij").arg("--server").arg(&socket).status().unwrap().success());
    let server = sandbox.server_on(&socket);
    let notice = "the session older runs Zellij 0.43.1, so its agents are not shown";
    let shown = std::panic::catch_unwind(|| until("it", || warnings(&sandbox), |said| said.contains(notice)));
    signal(server, Signal::KILL);
    shown.unwrap();
    until("its end", || warnings(&sandbox), |said| !said.contains("older"));
}

#[test]
fn one_sidecar_sees_the_sessions_whatever_the_temporary_folder() {
    let mut sandbox = sandbox!();
    sandbox.set_variable("XDG_RUNTIME_DIR", "".into());
    // With this folder there, the sandbox ends its sessions.
    fs::create_dir_all(sandbox.path("run/zellij")).unwrap();
    let elsewhere = |args: &[&str]| -> Value {
        let mut command = sandbox.command("zentry");
        serde_json::from_slice(&command.env("TMPDIR", sandbox.path("shop")).args(args).output().unwrap().stdout)
            .unwrap()
    };
    let first = elsewhere(&["sidecar", "start", "--json"]);
    // A caller keeps it from ending before there is a session.
    let _caller = UnixStream::connect(first["socket"].as_str().unwrap()).unwrap();
    let agent = sandbox.stand_in("alpha");
    sandbox.tabs(&["pane".into(), agent.pane()]);
    let _client = sandbox.attach("work");
    agent.expect(&sandbox, "idle");
    assert_eq!(sandbox.sidecar_pid(), first["pid"].as_u64());
    assert_eq!(elsewhere(&["status", "--json"])["agents"][0]["topic"], "alpha");
    drop((_caller, _client));
    drop(sandbox);
    fs::remove_dir_all(Path::new(first["socket"].as_str().unwrap()).parent().unwrap()).unwrap();
}

#[test]
fn a_command_right_after_the_runtime_folder_is_deleted_gets_its_answer() {
    let sandbox = sandbox!();
    let agent = sandbox.stand_in("alpha");
    sandbox.tabs(&["pane".into(), agent.pane()]);
    let _client = sandbox.attach("work");
    agent.expect(&sandbox, "idle");
    for _ in 0..10 {
        // The sidecar may be making it again already.
        fs::remove_dir_all(sandbox.path("run/zentry")).ok();
        let status = sandbox.json(&["status"]);
        assert_eq!(status["agents"][0]["topic"], "alpha", "{status}");
    }
}

#[test]
fn a_stopping_sidecar_answers_the_callers_that_it_has_greeted() {
    let sandbox = sandbox!();
    let socket = sandbox.json(&["sidecar", "start"])["socket"].as_str().unwrap().to_owned();
    let mut caller = UnixStream::connect(&socket).unwrap();
    let mut lines = BufReader::new(caller.try_clone().unwrap()).lines();
    lines.next().unwrap().unwrap();
    let mut stop = sandbox.command("zentry").args(["sidecar", "stop"]).spawn().unwrap();
    until("it stop listening", || Path::new(&socket).exists(), |exists| !exists);
    writeln!(caller, r#"{{"method":"status"}}"#).unwrap();
    assert!(lines.next().unwrap().unwrap().starts_with(r#"{"result":{"agents":[]"#));
    assert!(stop.wait().unwrap().success());
}
