use serde_json::{Value, json};
use zentry_test_support::{Sandbox, sandbox, until};

use crate::add;
use crate::far::{Sshd, new_key};

const HELLO: &str = r#"echo; echo '{"zentry_link":1,"version":"9.9","now":0}'"#;

#[track_caller]
fn expect_refusal(near: &Sandbox, host: &str, code: &str, words: &str) {
    let error = &near.json(&["remote", "add", "--", host])["error"];
    assert!(error["code"] == code && error["message"].as_str().unwrap().contains(words), "{error}");
    assert_eq!(near.json(&["remote", "ls"]), json!({"remotes": []}));
}

#[test]
fn what_keeps_a_link_from_working_is_named_and_nothing_prompts() {
    let (near, far) = (sandbox!(), sandbox!());
    let mut sshd = Sshd::start(&near, &far, "box");
    near.script("ask", "touch ~/asked");
    let mut start = near.command("zentry");
    start.args(["sidecar", "start"]).env("SSH_ASKPASS", near.path("bin/ask")).env("SSH_ASKPASS_REQUIRE", "force");
    assert!(start.output().unwrap().status.success());
    expect_refusal(&near, "-oProxyCommand=x", "usage", "cannot name a remote");
    expect_refusal(&near, "stranger", "remote_login_refused", "host key is unknown");

    std::fs::remove_file(far.path("bin/zentry")).unwrap();
    expect_refusal(&near, "box", "remote_zentry_missing", "box: zentry is not installed there");
    far.script("zentry", &format!("{}; cat", HELLO.replace(":1,", ":2,")));
    expect_refusal(&near, "box", "remote_version_gap", "its Zentry 9.9 cannot link");
    far.script("zentry", &format!("{HELLO}; head -c 3000000 /dev/zero"));
    expect_refusal(&near, "box", "remote_unavailable", "over 2 MiB");

    far.write("authorized_keys", new_key(&far, "another"));
    expect_refusal(&near, "box", "remote_login_refused", "the login was refused");
    sshd.kill();
    expect_refusal(&near, "box", "remote_unavailable", "Connection refused");
    assert!(!near.path("asked").exists());

    assert_eq!(near.json(&["remote", "add", "box", "--force"])["state"], "down");
    let checks = near.json(&["doctor"])["checks"].as_array().unwrap().clone();
    assert!(checks.iter().any(|check| check["name"] == "remotes" && check["level"] == "warning"), "{checks:?}");
    assert_eq!(near.json(&["remote", "rm", "other"])["error"]["code"], "remote_not_found");
}

#[test]
fn what_a_remote_sends_stays_text_and_silence_makes_it_stale() {
    let (near, far) = (sandbox!(), sandbox!());
    let _sshd = Sshd::start(&near, &far, "box");
    let words = "$(touch ran) \u{1b}[2J\n";
    let item = |id: &str, topic: &str| {
        let entry =
            json!({"id": id, "target": words, "session": words, "agent": "odd", "topic": topic, "state": "idle"});
        format!("{}\n", json!({"item": {"entry": entry}}))
    };
    let lines = [item("@1.1", words), item("@1.2; touch ran", ""), item("@1.3", &"x".repeat(40_000)), "[[\n".into()];
    far.write("lines", lines.concat());
    let beats = r#"while [ ! -e hush ]; do echo '"commit"'; sleep 0.2; done; cat > /dev/null"#;
    std::fs::remove_file(far.path("bin/zentry")).unwrap();
    far.script(
        "zentry",
        &format!("[ \"$2\" = serve ] || {{ echo \"$*\" >> ran-there; exit; }}; {HELLO}; cat lines; {beats}"),
    );
    let client = near.attach("home");
    add(&near, "box");
    let status = near.json(&["status"]);
    let topics: Vec<&Value> = status["agents"].as_array().unwrap().iter().map(|agent| &agent["topic"]).collect();
    assert_eq!(topics, ["$(touch ran) \u{fffd}[2J\u{fffd}"]);
    assert!(status["warnings"][0].as_str().unwrap().contains("not all"), "{status}");
    client.click("○ odd");
    until("the jump", || far.read("ran-there"), |ran| ran.ends_with("remote enter @1.1\n"));
    assert!([near.path("ran"), near.path("shop/ran"), far.path("ran")].iter().all(|path| !path.exists()));

    far.write("hush", "");
    near.expect("box/@1.1", "stale", true);
    assert_eq!(near.json(&["remote", "ls"])["remotes"][0]["error"]["message"], "box: it has stopped answering");
}

#[test]
fn the_list_is_followed_as_it_is_saved_and_a_broken_one_loses_nothing() {
    const LIST: &str = ".config/zentry/remotes.toml";
    let (near, far) = (sandbox!(), sandbox!());
    let _sshd = Sshd::start(&near, &far, "box");
    far.json(&["task", "start", "false"]);
    let client = near.attach("home");
    near.write(LIST, "\u{feff}# mine\r\nformat = 1\r\nhosts = ['box']\r\n");
    client.expect_sidebar("box: false");
    near.write(LIST, "hosts = ['box'");
    assert!(client.expect_sidebar("remotes.").contains("box: false"));
    assert_eq!(near.json(&["remote", "add", "other"])["error"]["code"], "bad_config");
    assert_eq!(near.read(LIST), "hosts = ['box'");
    near.write(LIST, "hosts = []");
    client.expect_sidebar("No agents yet");
}

#[test]
fn a_shared_connection_needs_no_login_and_a_stopped_sidecar_stays_stopped() {
    let (near, far) = (sandbox!(), sandbox!());
    let _sshd = Sshd::start(&near, &far, "box");
    near.write("ssh_config", format!("ControlPath {}\n{}", near.path("shared").display(), near.read("ssh_config")));
    let _master = near.terminal(&["ssh", "-M", "-N", "box"]);
    until("the shared connection", || near.path("shared").exists(), |is_open| *is_open);
    far.write("authorized_keys", "");
    let _client = near.attach("home");
    add(&near, "box");

    far.json(&["sidecar", "stop"]);
    let listed = || String::from_utf8(near.zentry(&["remote", "ls"]).stdout).unwrap();
    println!("{}", until("the cause", listed, |listed| listed.contains("its sidecar was stopped")));
    far.json(&["sidecar", "start"]);
    println!("{}", until("the link up", listed, |listed| listed.contains("box   up")));
}
