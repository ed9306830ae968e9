//! What is kept of a task's output.

use zentry_test_support::{sandbox, until};

use crate::{expect_end, start};

fn numbers(range: std::ops::RangeInclusive<u32>) -> String {
    range.map(|number| format!("{number}\n")).collect()
}

#[test]
fn the_limits_keep_the_end_and_say_so() {
    let sandbox = sandbox!();
    sandbox.write("shop/.zentry.toml", "history_limit = 1000\ntranscript_limit = 14\n");
    let id = start(&sandbox, &["seq", "50000"]);
    expect_end(&sandbox, &id);
    for (verb, kept) in [("transcript", "49999\r\n50000\r\n".into()), ("resume", numbers(49001..=50000))] {
        let report = sandbox.json(&["task", verb, &id]);
        assert_eq!((&report["output"], &report["truncated"]), (&kept.into(), &true.into()));
    }
    sandbox.write("shop/.zentry.toml", "output_limit = 8\n");
    assert_eq!(sandbox.json(&["task", "run", "seq", "9"])["output"], "1\n2\n\n[10 bytes truncated]\n8\n9\n");
}

#[test]
fn a_cleared_screen_stays_in_the_history_until_the_program_erases_that() {
    let sandbox = sandbox!();
    let run = |script: &str| sandbox.json(&["task", "run", "sh", "-c", script]);
    assert_eq!(run(r"seq 500; printf '\033[H\033[2J501\n'")["output"], numbers(1..=501));
    sandbox.write("shop/.zentry.toml", "history_limit = 1000\n");
    let report = run(r"seq 50000; printf '\033[H\033[2J\033[3J'; seq 300");
    assert_eq!((&report["output"], &report["truncated"]), (&numbers(1..=300).into(), &false.into()));
}

#[test]
fn a_project_deeper_than_a_socket_path_works_and_no_file_holds_the_environment() {
    let sandbox = sandbox!();
    let project = format!("shop/{}", "deep/".repeat(60));
    sandbox.write(&format!("{project}.zentry.toml"), "root = 'state'\n");
    let zentry = |args: &[&str]| {
        let mut command = sandbox.command("zentry");
        command.current_dir(sandbox.path(&project)).env("TOKEN", "hush-hush").args(args).output().unwrap()
    };
    let id = String::from_utf8(zentry(&["task", "start", "sh", "-c", "read a; exit ${#TOKEN}"]).stdout).unwrap();
    assert!(zentry(&["task", "send", &id, "\r"]).status.success());
    until("its end", || zentry(&["task", "status", &id]).stdout, |line| line.windows(9).any(|w| w == b"completed"));
    let finds = |text| sandbox.command("grep").args(["-rq", text]).arg(sandbox.path("")).status().unwrap().success();
    assert!(finds("TOKEN}") && !finds("hush-hush"));
    assert_eq!(zentry(&["task", "resume", &id]).status.code(), Some(9));
}

#[test]
fn a_history_with_no_newline_is_cut_at_64_mib() {
    let sandbox = sandbox!();
    let id = start(&sandbox, &["printf", "end"]);
    expect_end(&sandbox, &id);
    // As a holder leaves 79 MiB. Printing that much takes a debug build too long.
    let folder = format!(".local/state/zentry/tasks/index/{id}");
    let mut screen: serde_json::Value = serde_json::from_str(&sandbox.read(&format!("{folder}/screen.json"))).unwrap();
    screen["history"] = serde_json::json!({"segment": 1, "bytes": 15 << 20});
    sandbox.write(&format!("{folder}/screen.json"), screen.to_string());
    sandbox.write(&format!("{folder}/history.0"), "模".repeat((64 << 20) / 3 + 1));
    sandbox.write(&format!("{folder}/history.1"), "x".repeat(15 << 20));
    let output = sandbox.zentry(&["task", "resume", &id]);
    assert!(((64 << 20) - 2..=64 << 20).contains(&output.stdout.len()), "{}", output.stdout.len());
    assert!(output.stdout.starts_with("模".as_bytes()) && output.stdout.ends_with(b"xend\n"));
    assert!(String::from_utf8_lossy(&output.stderr).contains("truncated"));
}
