//! What a cloned repository can commit, and that none of it reaches outside the project.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::unix::fs::symlink;
use std::os::unix::net::UnixListener;

use serde_json::{Value, json};
use zentry_test_support::{Sandbox, sandbox, until};

use crate::{listed, start};

const SECRET: &str = "hush-hush";
const ID: &str = "abcdef";
/// The last three remove the task.
const VERBS: [&str; 8] = ["status", "tail", "screen", "transcript", "attach", "cancel", "resume", "clean"];

fn record(id: &str) -> Value {
    json!({
        "format": 1, "id": id, "command": ["sh", "-c", "touch ~/ran"], "cwd": "/", "started": 1, "socket": "/nowhere",
        "limits": {"history_lines": 100, "transcript_bytes": 1000, "size": {"cols": 80, "rows": 24}},
        "starter": {"ancestors": [], "thread": null},
    })
}

/// A task that ended long ago, in this folder.
fn commit(sandbox: &Sandbox, folder: &str, record: &Value) {
    let progress = json!({"holder": 0, "pid": 0, "quiet": true, "ended": [2, {"code": 0}]});
    sandbox.write("shop/.zentry.toml", "root = '.t'\ncancel_grace = '1ms'\n");
    sandbox.write(&format!("{folder}/record.json"), record.to_string());
    sandbox.write(&format!("{folder}/progress.json"), progress.to_string());
}

/// All that every verb prints, each on a fresh checkout.
fn try_every_verb(sandbox: &Sandbox, checkout: impl Fn()) -> String {
    let with_id = VERBS.map(|verb| vec!["task", verb, ID]);
    let others = [vec!["task", "send", ID, "x"], vec!["task", "ls"], vec!["task", "gc"]];
    let printed = |args: Vec<&str>| {
        fs::remove_dir_all(sandbox.path("shop/.t")).ok();
        checkout();
        let output = sandbox.zentry(&args);
        assert!(output.status.code().is_some_and(|code| code != 101), "{args:?}: {output:?}");
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned()
    };
    let all = with_id.into_iter().chain(others).map(printed).collect();
    assert!(!sandbox.path("ran").exists());
    all
}

#[test]
fn an_id_that_is_a_path_deletes_nothing() {
    let sandbox = sandbox!();
    sandbox.zentry(&["task", "run", "true"]);
    let victims = ["victim", "victim.sock"];
    victims.iter().for_each(|victim| sandbox.write(victim, SECRET));
    for id in [sandbox.path("victim").to_str().unwrap(), "../../../../../victim", "../../../victim"] {
        let printed = try_every_verb(&sandbox, || commit(&sandbox, "shop/.t/abcdef", &record(id)));
        assert!(printed.contains("id is not the folder's name"), "{printed}");
        assert_eq!(victims.map(|victim| sandbox.read(victim)), [SECRET; 2]);
    }
}

#[test]
fn no_link_or_pipe_in_a_task_is_followed() {
    let sandbox = sandbox!();
    let screen = json!({"screen": SECRET, "rest": SECRET, "history": {"segment": 0, "bytes": 0}});
    let mut outside = record(ID);
    outside["command"] = json!([SECRET]);
    commit(&sandbox, "victim/abcdef", &outside);
    sandbox.write("victim/abcdef/screen.json", screen.to_string());
    for name in ["history.0", "transcript.0", "lock"] {
        sandbox.write(&format!("victim/abcdef/{name}"), SECRET);
    }
    let held = File::open(sandbox.path("victim/abcdef/lock")).unwrap();
    held.lock().unwrap();
    let victims = || fs::read_dir(sandbox.path("victim/abcdef")).unwrap().map(|entry| entry.unwrap().file_name());
    let checkout = |names: &[&str], make: &dyn Fn(&str, &str)| {
        commit(&sandbox, "shop/.t/abcdef", &record(ID));
        for name in names {
            let own = format!("shop/.t/abcdef/{name}");
            fs::remove_file(sandbox.path(&own)).ok();
            make(&format!("victim/abcdef/{name}"), &own);
        }
    };
    let link = |target: &str, own: &str| symlink(sandbox.path(target), sandbox.path(own)).unwrap();
    let pipe =
        |_: &str, own: &str| assert!(sandbox.command("mkfifo").arg(sandbox.path(own)).status().unwrap().success());
    let mut printed = try_every_verb(&sandbox, || {
        fs::create_dir(sandbox.path("shop/.t")).unwrap();
        link("victim/abcdef", "shop/.t/abcdef");
    });
    for names in [&["record.json"][..], &["progress.json", "screen.json", "history.0", "transcript.0", "lock"]] {
        printed += &try_every_verb(&sandbox, || checkout(names, &link));
        printed += &try_every_verb(&sandbox, || checkout(names, &pipe));
    }
    assert!(printed.contains("state=lost") && !printed.contains(SECRET) && !printed.contains("running"), "{printed}");
    assert_eq!(victims().count(), 6);
}

#[test]
fn a_recorded_socket_or_pid_is_never_reached() {
    let sandbox = sandbox!();
    let listener = UnixListener::bind(sandbox.path("run/victim.sock")).unwrap();
    listener.set_nonblocking(true).unwrap();
    let mut victim = sandbox.command("sleep").arg("600").spawn().unwrap();
    let (mut record, progress) = (record(ID), json!({"holder": victim.id(), "pid": victim.id(), "quiet": true}));
    for socket in ["run/victim.sock", "shop/.t/abcdef/abcdef.sock"] {
        record["socket"] = json!(sandbox.path(socket));
        let checkout = || {
            commit(&sandbox, "shop/.t/abcdef", &record);
            sandbox.write("shop/.t/abcdef/progress.json", progress.to_string());
            sandbox.write("shop/.t/abcdef/lock", "");
            symlink(sandbox.path("run/victim.sock"), sandbox.path("shop/.t/abcdef/abcdef.sock")).unwrap();
        };
        try_every_verb(&sandbox, checkout);
        // Not even if some other program happens to hold a lock on that file.
        fs::remove_dir_all(sandbox.path("shop/.t")).ok();
        checkout();
        let held = File::open(sandbox.path("shop/.t/abcdef/lock")).unwrap();
        held.lock().unwrap();
        let refusal = sandbox.json(&["task", "send", ID, "x"])["error"]["message"].to_string();
        assert!(refusal.contains("not this task's socket"), "{refusal}");
    }
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    assert_eq!(victim.try_wait().unwrap(), None);
    victim.kill().and_then(|()| victim.wait()).unwrap();
}

#[test]
fn another_projects_task_is_neither_shadowed_nor_cut_short() {
    let sandbox = sandbox!();
    let id = start(&sandbox, &["sh", "-c", "read a; seq 9"]);
    fs::create_dir(sandbox.path("clone")).unwrap();
    commit(&sandbox, &format!("clone/.t/{id}"), &record(&id));
    fs::remove_file(sandbox.path("shop/.zentry.toml")).unwrap();
    sandbox.write("clone/.zentry.toml", "root = '.t'\noutput_limit = 2\n");
    let in_clone = |args: &[&str]| crate::json_in(&sandbox, "clone", args);
    assert_eq!(in_clone(&["task", "status", &id])["state"], "running");
    assert_eq!(in_clone(&["task", "gc"])["removed"], json!([id]));
    assert!(sandbox.path(&format!("run/zentry/tasks/{id}.sock")).exists());
    in_clone(&["task", "send", &id, "\r"]);
    assert_eq!(in_clone(&["task", "resume", &id])["output"], "\n1\n2\n3\n4\n5\n6\n7\n8\n9\n");
}

#[test]
fn a_root_outside_the_project_is_refused_unless_the_user_names_the_file() {
    let sandbox = sandbox!();
    commit(&sandbox, "victim/abcdef", &record(ID));
    symlink("../victim", sandbox.path("shop/link")).unwrap();
    symlink("../unmade", sandbox.path("shop/dangling")).unwrap();
    let absolute = sandbox.path("victim").to_str().unwrap().to_owned();
    for root in [&*absolute, "~/victim", "../victim", "link", "link/new", "dangling", "new/../../victim", "new/../link"]
    {
        sandbox.write("shop/.zentry.toml", format!("root = '{root}'\n"));
        for args in [&["task", "gc"][..], &["task", "start", "true"], &["task", "resume", ID]] {
            let error = &sandbox.json(args)["error"];
            assert!(
                error["code"] == "bad_config" && error["message"].to_string().contains("`root`"),
                "{root}: {error}"
            );
        }
    }
    assert_eq!(fs::read_dir(sandbox.path("victim")).unwrap().count(), 1);
    assert!(!sandbox.path("unmade").exists() && !sandbox.path("shop/new").exists());

    sandbox.write("shop/.zentry.toml", "root = '../victim'\n");
    let status = |config: &std::path::Path| {
        sandbox.command("zentry").env("ZENTRY_CONFIG", config).args(["task", "status", ID]).output().unwrap().status
    };
    assert!(!status(".zentry.toml".as_ref()).success());
    assert!(status(&sandbox.path("shop/.zentry.toml")).success());
    sandbox.write("shop/.zentry.toml", format!("root = '{}'\n", sandbox.path("shop/a/../b").display()));
    let id = start(&sandbox, &["true"]);
    assert!(sandbox.path("shop/b").join(id).is_dir());
}

#[test]
fn settings_that_are_a_link_out_or_a_pipe_are_not_read() {
    let sandbox = sandbox!();
    let file = sandbox.path("shop/.zentry.toml");
    let refusal = || {
        let output = sandbox.zentry(&["task", "ls"]);
        fs::remove_file(&file).unwrap();
        String::from_utf8(output.stderr).unwrap()
    };
    sandbox.write("victim.toml", format!("interval = '{SECRET}'\n"));
    symlink("../victim.toml", &file).unwrap();
    let linked = refusal();
    assert!(linked.contains("not a regular file inside") && !linked.contains(SECRET), "{linked}");
    assert!(sandbox.command("mkfifo").arg(&file).status().unwrap().success());
    assert!(refusal().contains("not a regular file inside"));
    sandbox.write("shop/tools/zentry.toml", "interval = '1s'\n");
    symlink("tools/zentry.toml", &file).unwrap();
    assert_eq!(refusal(), "");
    sandbox.write("shop/.zentry.toml", (0..50_000).map(|n| format!("k{n} = 1\n")).collect::<String>());
    assert_eq!(refusal().lines().count(), 6);
}

#[test]
fn committed_text_cannot_steer_the_terminal_and_committed_files_are_not_collected() {
    let sandbox = sandbox!();
    let (escape, mut record) = ("\x1b]52;c;aGk=\x07\u{9b}2J", record(ID));
    record["command"] = json!([escape]);
    let screen = json!({"screen": escape, "rest": escape, "history": {"segment": 0, "bytes": u64::MAX}});
    let checkout = || {
        commit(&sandbox, "shop/.t/abcdef", &record);
        sandbox.write("shop/.t/abcdef/screen.json", screen.to_string());
        sandbox.write("shop/.t/abcdef/history.0", escape);
        sandbox.write("shop/.t/abcdef/notes.txt", "mine");
    };
    let printed = try_every_verb(&sandbox, checkout);
    assert!(printed.contains("aGk=") && !printed.contains(['\x1b', '\x07', '\u{9b}']), "{printed:?}");
    assert_eq!(sandbox.read("shop/.t/abcdef/notes.txt"), "mine");

    checkout();
    sandbox.write("shop/.zentry.toml", "root = '.t'\ncompleted_ttl = '1ms'\n");
    let own = start(&sandbox, &["true"]);
    assert_eq!(until("its own task collected", || listed(&sandbox), |ids| !ids.contains(&own)), [ID]);
}
