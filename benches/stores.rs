//! Times `zentry history` and `zentry usage` on generated stores, and the following of a transcript.
//!
//! `cargo bench --bench stores`. It needs 2 GB in the temporary folder. With `CCUSAGE=PATH` it times that program too.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use zentry_test_support::results;

const ZENTRY: &str = env!("CARGO_BIN_EXE_zentry");
const RECORDED: &str =
    include_str!("../tests/stores/home/.claude/projects/-home-dev-shop/f931485c-705d-4ca9-a72c-0326672dc169.jsonl");
const RECORDED_ID: &str = "f931485c-705d-4ca9-a72c-0326672dc169";
const RUNS: usize = 5;
const MOST_MIB: f64 = 50.0;

fn main() {
    // `cargo test --all-targets` runs benchmarks without this flag.
    if !std::env::args().any(|arg| arg == "--bench") {
        return;
    }
    history();
    search();
    usage();
    append();
}

fn history() {
    let home = tempfile::tempdir().unwrap();
    let files = generate(home.path(), 5000, 400_000);
    let forget = || _ = fs::remove_dir_all(home.path().join(".cache"));
    let args = ["history", "--json"];
    measure("history, 5,000 in 2 GB: no cache", Some(1000), home.path(), ZENTRY, &args, forget);
    #[cfg(target_os = "linux")]
    measure("history: no cache, contents not in memory", None, home.path(), ZENTRY, &args, || {
        forget();
        for file in files.iter().map(|path| File::open(path).unwrap()) {
            file.sync_data().unwrap();
            rustix::fs::fadvise(&file, 0, None, rustix::fs::Advice::DontNeed).unwrap();
        }
    });
    measure("history: cached, as a table", Some(50), home.path(), ZENTRY, &["history"], || {});
    let (listed, _) = measure("history: cached", Some(50), home.path(), ZENTRY, &args, || {});
    assert_eq!(listed["conversations"].as_array().unwrap().len(), files.len());
}

/// Against ripgrep counting the same word in the same files, whatever its case.
fn search() {
    let home = tempfile::tempdir().unwrap();
    let files = generate(home.path(), 500, 2_000_000);
    let answer =
        serde_json::json!({"type": "assistant", "message": {"content": [{"type": "text", "text": "A Zeppelin."}]}});
    writeln!(File::options().append(true).open(&files[7]).unwrap(), "{answer}").unwrap();
    let store = home.path().join(".claude");
    // The last is in most lines and in no prompt or answer, so nothing ends the search early.
    for (kind, word, count) in [("rare", "zeppelin", 1), ("common", "the", files.len()), ("metadata", "session", 0)] {
        let args = ["--count", "--ignore-case", word, store.to_str().unwrap()];
        let (_, ms) = measure(&format!("ripgrep, 1 GB: {kind} word"), None, home.path(), "rg", &args, || {});
        let (label, args) = (format!("history --text, 1 GB: {kind} word"), ["history", "--json", "--text", word]);
        let (found, _) = measure(&label, Some(2 * ms), home.path(), ZENTRY, &args, || {});
        assert_eq!(found["conversations"].as_array().unwrap().len(), count);
    }
}

fn usage() {
    let home = tempfile::tempdir().unwrap();
    generate(home.path(), 500, 2_000_000);
    let forget = || _ = fs::remove_dir_all(home.path().join(".cache"));
    let peer = std::env::var("CCUSAGE").ok().map(|ccusage| {
        let args = ["claude", "daily", "--json", "--offline"];
        measure("ccusage, 500 in 1 GB", None, home.path(), &ccusage, &args, || {})
    });
    let limit_ms = peer.as_ref().map(|(_, ms)| *ms);
    let (ours, _) = measure("usage, 500 in 1 GB", limit_ms, home.path(), ZENTRY, &["usage", "--json"], forget);
    if let Some((theirs, _)) = peer {
        for (our, their) in [("input", "inputTokens"), ("output", "outputTokens"), ("cache_read", "cacheReadTokens")] {
            assert_eq!(ours["total"]["tokens"][our], theirs["totals"][their]);
        }
    }
}

/// What `--follow`, which reads as the sidecar does, spends on a turn that is appended.
fn append() {
    let mut on_small = None;
    for (label, size) in [("25 kB", 1), ("500 MB", 500_000_000)] {
        let home = tempfile::tempdir().unwrap();
        let path = generate(home.path(), 1, size).remove(0);
        let mut command = in_home(home.path(), ZENTRY);
        command.args(["usage", "--json", "--follow", "--transcript"]).arg(&path).stdout(Stdio::piped());
        let mut follower = command.spawn().unwrap();
        let mut lines = std::io::BufRead::lines(std::io::BufReader::new(follower.stdout.take().unwrap()));
        lines.next().unwrap().unwrap();
        let (mut file, before) = (File::options().append(true).open(&path).unwrap(), spent(follower.id()));
        const APPENDS: u32 = 40;
        for turn in 0..APPENDS {
            file.write_all(turn_of(1, turn as usize).as_bytes()).unwrap();
            lines.next().unwrap().unwrap();
        }
        match before.zip(spent(follower.id())) {
            Some(((time, bytes), (time_after, bytes_after))) => {
                let (time, bytes) = ((time_after - time) / APPENDS, (bytes_after - bytes) / u64::from(APPENDS));
                let met = on_small.replace(time).map(|small: Duration| time <= small * 2);
                let target = if met.is_some() { "at most twice the last" } else { "" };
                let result = format!("{time:.2?} of CPU, {bytes} bytes read");
                results::row(&format!("append to {label}, mean of {APPENDS}"), target, &result, met);
            }
            None => println!("append to {label}: not measured without /proc"),
        }
        follower.kill().unwrap();
        follower.wait().unwrap();
    }
}

/// A process's CPU time and the bytes that it has read.
fn spent(pid: u32) -> Option<(Duration, u64)> {
    let number = |file: &str, word: usize| {
        fs::read_to_string(format!("/proc/{pid}/{file}")).ok()?.split_whitespace().nth(word)?.parse().ok()
    };
    number("schedstat", 0).map(Duration::from_nanos).zip(number("io", 1))
}

/// The recorded turn, with ids and times of its own.
fn turn_of(conversation: usize, turn: usize) -> String {
    let time =
        format!("2026-{:02}-{:02}T{:02}:", 1 + conversation % 12, 1 + conversation / 12 % 28, conversation / 336 % 24);
    let text = RECORDED.replace(RECORDED_ID, &id_of(conversation)).replace("2026-12-25T10:", &time);
    text.replace("msg_", &format!("msg_{conversation}_{turn}_")).replace("req_", &format!("req_{conversation}_{turn}_"))
}

fn id_of(conversation: usize) -> String {
    format!("{conversation:08x}{}", &RECORDED_ID[8..])
}

fn generate(home: &Path, count: usize, size: usize) -> Vec<PathBuf> {
    let write = |conversation: usize| {
        let path = home.join(format!(".claude/projects/-project-{}/{}.jsonl", conversation % 50, id_of(conversation)));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let mut file = BufWriter::new(File::create(&path).unwrap());
        for turn in 0..size.div_ceil(RECORDED.len()) {
            file.write_all(turn_of(conversation, turn).as_bytes()).unwrap();
        }
        file.flush().unwrap();
        path
    };
    (0..count).map(write).collect()
}

fn in_home(home: &Path, program: &str) -> Command {
    let mut command = Command::new(program);
    command.env_clear().env("HOME", home).env("PATH", std::env::var_os("PATH").unwrap_or_default());
    command
}

/// Adds a row, and gives what the program printed and its median time. Memory comes from time(1).
fn measure(
    label: &str,
    limit_ms: Option<u128>,
    home: &Path,
    program: &str,
    args: &[&str],
    prepare: impl Fn(),
) -> (Value, u128) {
    let (flags, unit) = if cfg!(target_os = "linux") {
        (["-f", "%M maximum resident"].as_slice(), 1024.0)
    } else {
        (["-l"].as_slice(), 1.0)
    };
    let printed = home.join("printed");
    let run = |_| {
        prepare();
        let mut command = in_home(home, "/usr/bin/time");
        command.args(flags).arg(program).args(args).stdout(File::create(&printed).unwrap());
        let start = Instant::now();
        let output = command.output().expect("/usr/bin/time is missing; install the package `time`");
        let (time, report) = (start.elapsed(), String::from_utf8_lossy(&output.stderr));
        assert!(output.status.success(), "{report}");
        let line = report.lines().find(|line| line.contains("maximum resident")).unwrap();
        (time, line.split_whitespace().next().unwrap().parse::<u64>().unwrap())
    };
    let mut runs: Vec<(Duration, u64)> = (0..RUNS).map(run).collect();
    runs.sort();
    let peak = runs.iter().map(|(_, memory)| *memory).max().unwrap() as f64 * unit / f64::from(1 << 20);
    let ms = runs[RUNS / 2].0.as_millis();
    let (target, met) = match limit_ms {
        Some(limit) => (format!("{limit} ms, {MOST_MIB} MiB"), Some(ms <= limit && peak <= MOST_MIB)),
        None if program == ZENTRY => (format!("{MOST_MIB} MiB"), Some(peak <= MOST_MIB)),
        None => (String::new(), None),
    };
    results::row(label, &target, &format!("{ms} ms, {peak:.1} MiB"), met);
    (serde_json::from_slice(&fs::read(printed).unwrap()).unwrap_or_default(), ms)
}
