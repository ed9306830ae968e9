//! Times tasks beside tmux: `scripts/bench tasks`.

use std::process::Stdio;
use std::time::Instant;

use zentry_test_support::{Sandbox, sandbox};

const MEGABYTES: usize = 100;
const AT_ONCE: usize = 200;

fn main() {
    let sandbox = sandbox!();
    let mut times: Vec<f64> = (0..51).map(|_| seconds(&sandbox, "zentry", &["task", "run", "true"])).collect();
    times.sort_by(f64::total_cmp);
    println!("run -- true, median of 51: {:.1} ms", times[25] * 1000.0);
    flood(&sandbox);
    crowd(&sandbox);
}

fn seconds(sandbox: &Sandbox, program: &str, args: &[&str]) -> f64 {
    let start = Instant::now();
    assert!(sandbox.command(program).args(args).stdout(Stdio::null()).status().unwrap().success());
    start.elapsed().as_secs_f64()
}

fn flood(sandbox: &Sandbox) {
    let lines: String = (0..MEGABYTES * 10_000).map(|line| format!("{line:099}\n")).collect();
    sandbox.write("shop/text", lines);
    // The command's parent is the holder.
    let zentry = seconds(sandbox, "zentry", &["task", "run", "sh", "-c", "cat text; ps -o rss= -p $PPID > ~/rss"]);
    sandbox.write("shop/tmux.conf", "set -g history-limit 100000\n");
    let session = ["-S", "../tmux.sock", "-f", "tmux.conf", "new", "-d", "-x", "120", "-y", "40"];
    let job = ["cat text; tmux wait -S over; read line", ";", "wait", "over"];
    let tmux = seconds(sandbox, "tmux", &[&session[..], &job].concat());
    println!("{MEGABYTES} MB of output: {zentry:.2} s; tmux {tmux:.2} s");
    println!("the holder's RSS after it: {} KiB", sandbox.read("rss").trim());
}

fn crowd(sandbox: &Sandbox) {
    // Each waits for a line, so that all are alive together.
    let start = |code: usize| {
        let report = sandbox.json(&["task", "start", "sh", "-c", &format!("read go; seq 2000; exit {code}")]);
        report["id"].as_str().unwrap().to_owned()
    };
    let ids: Vec<String> = (0..AT_ONCE).map(start).collect();
    let release = |id: &String| sandbox.command("zentry").args(["task", "send", id, "\r"]).spawn().unwrap();
    for mut sender in ids.iter().map(release).collect::<Vec<_>>() {
        sender.wait().unwrap();
    }
    let expected: String = (1..=2000).map(|line| format!("\n{line}")).chain(["\n".into()]).collect();
    for (code, id) in ids.iter().enumerate() {
        let report = sandbox.json(&["task", "resume", id]);
        assert!(report["exit_code"] == code && report["output"] == expected, "{report}");
    }
    println!("{AT_ONCE} tasks at once: every line and exit code kept");
}
