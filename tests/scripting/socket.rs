use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::Shutdown;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;

use serde_json::Value;
use zentry_test_support::{Sandbox, checkout, sandbox, until};

use crate::puppet::{AGENT, Puppet, code, expect_call};

fn connect(sandbox: &Sandbox, requests: &str) -> UnixStream {
    let mut stream = UnixStream::connect(sandbox.path("run/zentry/sidecar.sock")).unwrap();
    stream.write_all(requests.as_bytes()).unwrap();
    stream
}

#[test]
fn the_published_schema_is_the_generated_one_and_has_every_method() {
    let sandbox = sandbox!();
    let schema = sandbox.json(&["rpc", "--schema"]);
    let published: Value = serde_json::from_slice(&fs::read(checkout().join("docs/api.schema.json")).unwrap()).unwrap();
    assert!(schema == published, "run `zentry rpc --schema >docs/api.schema.json`");
    let manual = fs::read_to_string(checkout().join("docs/api.md")).unwrap();
    for method in schema["oneOf"]
        .as_array()
        .unwrap()
        .iter()
        .map(|method| method["properties"]["method"]["const"].as_str().unwrap())
    {
        assert!(manual.contains(&format!("`{method}`")), "the manual lacks {method}");
        let is_internal = ["claim", "hook"].contains(&method);
        assert!(is_internal || schema["results"][method].is_object(), "{method} has no result");
    }
}

#[test]
fn bad_requests_have_stable_codes() {
    let sandbox = sandbox!();
    let cases = [
        ("dance", "{}", "bad_request"),
        ("read", r#"{"target":"x","line":3}"#, "bad_request"),
        ("read", "[]", "bad_request"),
        ("read", r#"{"target":"x"}"#, "target_not_found"),
        ("send", r#"{"target":"x","keys":["Entr"]}"#, "bad_request"),
        ("lock", r#"{"target":"x","seconds":3601}"#, "bad_request"),
        ("wait_output", r#"{"target":"x","regex":"a{999}{999}"}"#, "bad_regex"),
        ("wait_output", r#"{"target":"x","match":"a","timeout":-1}"#, "bad_request"),
        ("wait_status", r#"{"target":"x","status":[]}"#, "bad_request"),
        ("focus_caller", r#"{"caller":"x"}"#, "caller_not_found"),
    ];
    for (method, params, expected) in cases {
        assert_eq!(code(&sandbox, &["rpc", method, params]), expected, "{method} {params}");
    }
    assert_eq!(code(&sandbox, &["agent", "prompt", "x", &"a".repeat(100_001)]), "request_too_large");
    assert!(
        sandbox.json(&["rpc", "health"])["sessions"].is_array()
            && sandbox.json(&["rpc", "status"])["agents"].is_array()
    );
}

#[test]
fn another_user_cannot_connect() {
    let sandbox = sandbox!();
    sandbox.zentry(&["sidecar", "start"]);
    let _keeps_it = connect(&sandbox, "");
    let folder = sandbox.path("run/zentry").metadata().unwrap();
    assert_eq!(folder.mode() & 0o777, 0o700);
    // Only root can be somebody else. Even through open folders, that one gets no greeting.
    if folder.uid() == 0 {
        assert!(
            sandbox
                .command("chmod")
                .args(["a+rwx", "..", "../run", "../run/zentry", "../run/zentry/sidecar.sock"])
                .status()
                .unwrap()
                .success()
        );
        let probe =
            "use IO::Socket::UNIX; my $s = IO::Socket::UNIX->new(Peer => $ARGV[0]) or die; print 'got:', scalar <$s>";
        let mut other = sandbox.command("/usr/bin/perl");
        let output =
            other.args(["-e", probe]).arg(sandbox.path("run/zentry/sidecar.sock")).uid(65534).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stdout), "got:", "{output:?}");
    }
}

#[test]
fn a_stalled_subscriber_slows_nobody_and_a_half_closed_one_is_answered() {
    let sandbox = sandbox!();
    let puppet = Puppet::start(&sandbox);
    // More replies than a socket holds, and then subscriptions, none of which is ever read.
    let flood = "{\"method\":\"status\",\"params\":{\"all\":true}}\n".repeat(1000);
    let _stalled = [connect(&sandbox, &flood), connect(&sandbox, "{\"method\":\"events\"}\n")];
    let wait =
        format!(r#"{{"method":"wait_status","params":{{"target":"{AGENT}","status":["working"],"agentId":"a"}}}}"#);
    let waiter = connect(&sandbox, &(wait + "\n"));
    waiter.shutdown(Shutdown::Write).unwrap();
    expect_call(&sandbox, "a");
    puppet.work();
    puppet.client.expect_sidebar("◐ claude");
    let reply = BufReader::new(waiter).lines().nth(1).unwrap().unwrap();
    assert_eq!(serde_json::from_str::<Value>(&reply).unwrap()["result"]["state"], "working");
}

#[test]
fn callers_past_the_limit_are_refused_and_leave_the_sidecar_working() {
    let sandbox = sandbox!();
    assert!(
        sandbox.command("sh").args(["-c", "ulimit -n 200; zentry sidecar start"]).output().unwrap().status.success()
    );
    let crowd: Vec<UnixStream> = (0..50).map(|_| connect(&sandbox, "")).collect();
    assert_eq!(code(&sandbox, &["status"]), "too_many_callers");
    drop(crowd);
    until("an answer", || sandbox.json(&["status"]), |status| status["agents"].is_array());
}

#[test]
fn a_waiter_that_leaves_is_forgotten() {
    let sandbox = sandbox!();
    let id = sandbox.json(&["task", "start", "--", "cat"])["id"].as_str().unwrap().to_owned();
    let sidecar = sandbox.json(&["sidecar", "start"])["pid"].as_u64().unwrap();
    let wait = format!(r#"{{"method":"wait_output","params":{{"target":"task:{id}","match":"never","agentId":"a"}}}}"#);
    let waiter = connect(&sandbox, &(wait + "\n"));
    expect_call(&sandbox, "a");
    drop(waiter);
    // With no session and no caller, it ends.
    until("the sidecar end", || zentry_test_support::is_running(sidecar), |running| !running);
    sandbox.json(&["task", "clean", &id]);
}
