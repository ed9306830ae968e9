//! Times tasks beside tmux: `scripts/bench tasks`.

use std::process::Stdio;
use std::time::Instant;

use fastrand::Rng;
use zentry_test_support::{Sandbox, results, sandbox};

const MEGABYTES: usize = 100;
const ROUNDS: usize = 3;
const AT_ONCE: usize = 200;

fn main() {
    let sandbox = sandbox!();
    let times = (0..51).map(|_| seconds(&sandbox, "zentry", &["task", "run", "true"])).collect();
    results::at_most("`task run -- true`, median of 51", 25.0, median(times) * 1000.0, " ms");
    flood(&sandbox, "plain lines", |rng| format!("{:099}\n", rng.u64(..)));
    flood(&sandbox, "a coloured build log", build_log);
    flood(&sandbox, "CJK, Cyrillic and emoji", many_scripts);
    crowd(&sandbox);
}

fn seconds(sandbox: &Sandbox, program: &str, args: &[&str]) -> f64 {
    let start = Instant::now();
    let output = sandbox.command(program).args(args).stdout(Stdio::null()).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    start.elapsed().as_secs_f64()
}

fn flood(sandbox: &Sandbox, kind: &str, line: impl Fn(&mut Rng) -> String) {
    let (mut text, mut rng) = (String::new(), Rng::with_seed(1));
    while text.len() < MEGABYTES * 1_000_000 {
        text += &line(&mut rng);
    }
    sandbox.write("shop/text", text);
    sandbox.write("shop/tmux.conf", "set -g history-limit 100000\n");
    // The command's parent is the holder.
    let task = ["task", "run", "sh", "-c", "cat text; ps -o rss= -p $PPID > ~/rss"];
    let (mut zentry, mut tmux) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        zentry.push(seconds(sandbox, "zentry", &task));
        // The last server may still be ending.
        let socket = format!("../tmux{}.sock", fastrand::u32(..));
        let session = ["-u", "-S", &socket, "-f", "tmux.conf", "new", "-d", "-x", "120", "-y", "40"];
        let job = ["cat text; tmux wait -S over", ";", "wait", "over"];
        tmux.push(seconds(sandbox, "tmux", &[&session[..], &job].concat()));
    }
    let (zentry, tmux, rss) = (median(zentry), median(tmux), sandbox.read("rss"));
    let case = format!("{MEGABYTES} MB of {kind}");
    results::row(&case, "no slower than tmux", &format!("{zentry:.2} s; tmux {tmux:.2} s"), zentry <= tmux);
    results::at_most("  the holder's memory", 10.0, rss.trim().parse().ok().map(|kib: f64| kib / 1024.0), " MiB");
}

fn words(rng: &mut Rng, most: usize, from: &[&str]) -> String {
    (0..rng.usize(1..=most)).map(|_| from[rng.usize(..from.len())]).collect::<Vec<_>>().join(" ")
}

fn build_log(rng: &mut Rng) -> String {
    let from =
        ["src/main.rs:12:5", "expected", "found", "\x1b[1;31merror\x1b[0m", "\x1b[38;5;12m|\x1b[0m", "the", "`x`"];
    let progress = format!("\x1b[1;36mBuilding\x1b[0m [=====>    ] {}/300\r\x1b[K", rng.u16(..300));
    format!("{}\x1b[1;32m   Compiling\x1b[0m {}\n", if rng.bool() { &progress } else { "" }, words(rng, 16, &from))
}

fn many_scripts(rng: &mut Rng) -> String {
    words(rng, 30, &["模块组织", "已定", "проверка", "café", "✓", "├──", "🎉", "passed", "e\u{301}te\u{301}"]) + "\n"
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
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
    results::row(&format!("{AT_ONCE} tasks at once"), "nothing lost", "every line and exit code kept", true);
}
