use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::process::Stdio;
use std::time::Duration;

use serde_json::Value;
use zentry_test_support::{Sandbox, Signal, is_running, sandbox, signal, until};
use zentry_wire::request::MAX_REQUEST;

/// While it is open, the sidecar stays.
struct Caller {
    stream: BufReader<UnixStream>,
    pid: u64,
}

impl Caller {
    fn new(sandbox: &Sandbox) -> Self {
        let socket = sandbox.json(&["sidecar", "start"])["socket"].clone();
        let stream = UnixStream::connect(socket.as_str().unwrap()).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        let mut caller = Self { stream: BufReader::new(stream), pid: 0 };
        caller.pid = caller.read()["pid"].as_u64().unwrap();
        caller
    }

    fn read(&mut self) -> Value {
        let mut line = String::new();
        self.stream.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    fn ask(&mut self, line: &[u8]) -> Value {
        self.stream.get_mut().write_all(&[line, b"\n"].concat()).unwrap();
        self.read()
    }
}

#[test]
fn a_malformed_request_gets_an_error_and_the_next_an_answer() {
    let sandbox = sandbox!();
    let mut caller = Caller::new(&sandbox);
    let nested = format!(r#"{{"params":{}"#, "[".repeat(100_000));
    for line in [
        &b"hello"[..],
        b"\xff\0",
        b"{}",
        br#"{"method":"dance"}"#,
        br#"{"method":"status","params":{"al":true}}"#,
        br#"{"method":"explain","params":{"target":7}}"#,
        nested.as_bytes(),
    ] {
        assert_eq!(caller.ask(line)["error"]["code"], "bad_request", "{}", line.escape_ascii());
    }
    assert!(caller.ask(br#"{"method":"status","params":{}}"#)["result"]["agents"].is_array());
}

#[test]
fn an_oversized_request_costs_only_its_own_connection() {
    let sandbox = sandbox!();
    let (mut other, mut caller) = (Caller::new(&sandbox), Caller::new(&sandbox));
    assert_eq!(caller.ask(&vec![b'x'; MAX_REQUEST])["error"]["code"], "request_too_large");
    assert!(other.ask(br#"{"method":"health"}"#)["result"].is_object());
}

#[test]
fn twenty_callers_at_once_start_one_sidecar() {
    let sandbox = sandbox!();
    let start = |_| sandbox.command("zentry").args(["sidecar", "start", "--json"]).stdout(Stdio::piped()).spawn();
    let callers: Vec<_> = (0..20).map(start).collect();
    let outputs = callers.into_iter().map(|caller| caller.unwrap().wait_with_output().unwrap().stdout);
    let pids: Vec<Value> = outputs.map(|json| serde_json::from_slice::<Value>(&json).unwrap()["pid"].clone()).collect();
    assert!(pids.iter().all(|pid| pid.is_u64() && *pid == pids[0]), "{pids:?}");
    assert_eq!(sandbox.log().matches("started as process").count(), 1);
}

#[test]
fn a_newer_binary_replaces_the_sidecar_and_an_older_one_does_not() {
    let sandbox = sandbox!();
    let (binary, newer) = (env!("CARGO_BIN_EXE_zentry"), sandbox.path("newer"));
    // A copy written by this process could be held open by another test's child, and then would not run.
    assert!(sandbox.command("cp").arg(binary).arg(&newer).status().unwrap().success());
    let built = fs::metadata(binary).unwrap().modified().unwrap();
    File::open(&newer).unwrap().set_modified(built + Duration::from_secs(60)).unwrap();
    let old = Caller::new(&sandbox);
    let output = sandbox.command(&newer).args(["sidecar", "start", "--json"]).output().unwrap();
    let new = serde_json::from_slice::<Value>(&output.stdout).unwrap()["pid"].as_u64().unwrap();
    assert!(new != old.pid && !is_running(old.pid));
    assert_eq!(Caller::new(&sandbox).pid, new);
}

#[test]
fn a_killed_sidecars_socket_does_not_keep_the_next_from_starting() {
    let sandbox = sandbox!();
    let old = Caller::new(&sandbox);
    signal(old.pid, Signal::KILL);
    until("it end", || is_running(old.pid), |running| !running);
    assert_ne!(Caller::new(&sandbox).pid, old.pid);
}

#[test]
fn it_goes_when_there_is_nothing_to_watch() {
    let sandbox = sandbox!();
    let pid = Caller::new(&sandbox).pid;
    until("it end", || is_running(pid), |running| !running);
    assert!(sandbox.log().contains("nothing to watch"));
}
