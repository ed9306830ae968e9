use std::io::Write;
use std::process::{Output, Stdio};
use std::time::{SystemTime, UNIX_EPOCH};

use serde_json::{Value, json};
use zentry_test_support::{Sandbox, sandbox};

const SETTINGS: &str = ".claude/settings.json";
const HOUR: u64 = 3600;

fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs()
}

fn window(minutes: u64, percent: f64, reset: u64) -> Value {
    json!({"used_percent": percent, "window_minutes": minutes, "resets_at": reset})
}

fn token_count(at: u64, id: &str, primary: Value, secondary: Value) -> String {
    let limits = json!({"limit_id": id, "primary": primary, "secondary": secondary});
    let payload = json!({"type": "token_count", "rate_limits": limits});
    format!("{}\n", json!({"timestamp": at * 1000, "type": "event_msg", "payload": payload}))
}

fn write_rollout(sandbox: &Sandbox, name: &str, lines: &[String]) {
    sandbox.write(&format!(".codex/sessions/2026/01/01/rollout-1-{name}.jsonl"), lines.concat());
}

fn shown(minutes: u64, percent: Option<f64>, reset: u64) -> Value {
    json!({"minutes": minutes, "used_percent": percent, "resets_at": reset * 1000})
}

fn percents(sandbox: &Sandbox) -> Vec<Value> {
    let quota = sandbox.json(&["quota"]);
    quota["accounts"].as_array().unwrap().iter().map(|it| it["windows"][0]["used_percent"].clone()).collect()
}

fn install(sandbox: &Sandbox, part: &[&str]) {
    assert_eq!(
        sandbox.json(&[&["integration", "install", "claude"], part].concat())["integrations"][0]["changed"],
        true
    );
}

/// Runs the command in the settings, as the agent would.
fn status_line(sandbox: &Sandbox, variables: &[(&str, &str)], input: &str) -> Output {
    let settings: Value = serde_json::from_str(&sandbox.read(SETTINGS)).unwrap();
    let mut shell = sandbox.command("/bin/sh");
    shell.args(["-c", settings["statusLine"]["command"].as_str().unwrap()]).envs(variables.iter().copied());
    let mut shell = shell.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // A command need not read its input.
    shell.stdin.take().unwrap().write_all(input.as_bytes()).ok();
    shell.wait_with_output().unwrap()
}

fn used(percent: f64, reset: u64) -> String {
    json!({"rate_limits": {"five_hour": {"used_percentage": percent, "resets_at": reset}}}).to_string()
}

#[test]
fn codexs_windows_are_told_by_their_length_and_another_models_allowance_is_not_the_accounts() {
    let (sandbox, now) = (sandbox!(), now());
    assert_eq!(sandbox.json(&["quota"]), json!({"accounts": []}));
    let lines = [
        token_count(now - 600, "codex", window(10_080, 29.0, now + 50 * HOUR), Value::Null),
        token_count(now - 60, "codex_spark", window(300, 0.0, now + HOUR), window(10_080, 1.0, now + 99 * HOUR)),
        token_count(now - 50, "codex", Value::Null, Value::Null),
        "{\"used_percent\": \u{0}cut off".into(),
    ];
    write_rollout(&sandbox, "a", &lines);
    let windows = [shown(10_080, Some(29.0), now + 50 * HOUR)];
    let account =
        json!({"agent": "codex", "home": sandbox.path(".codex"), "as_of": (now - 600) * 1000, "windows": windows});
    assert_eq!(sandbox.json(&["quota"]), json!({"accounts": [account]}));
    let text = String::from_utf8(sandbox.zentry(&["quota"]).stdout).unwrap();
    assert!(text.ends_with("codex  ~/.codex  7d       29%  █████░░░░░░░░░░░░░░░  in 2d2h  10m ago\n"), "{text}");
    assert!(sandbox.sidecar_pid().is_none() && !sandbox.path(".local/state").exists());
}

#[test]
fn a_window_past_its_reset_is_unknown_and_the_later_record_wins_in_whichever_file() {
    let (sandbox, now) = (sandbox!(), now());
    let week = |percent| window(10_080, percent, now + HOUR);
    write_rollout(
        &sandbox,
        "a",
        &[token_count(now - 20 * HOUR, "codex", window(300, 100.0, now - 19 * HOUR), week(70.0))],
    );
    write_rollout(
        &sandbox,
        "b",
        &[token_count(now - 40 * HOUR, "codex", window(300, 5.0, now - 36 * HOUR), week(9.0))],
    );
    let windows = json!([shown(300, None, now - 19 * HOUR), shown(10_080, Some(70.0), now + HOUR)]);
    assert_eq!(sandbox.json(&["quota"])["accounts"][0]["windows"], windows);
    let text = String::from_utf8(sandbox.zentry(&["quota"]).stdout).unwrap();
    assert!(text.contains(" — ") && text.contains("19h ago   20h ago") && !text.contains("100%"), "{text}");
}

#[test]
fn a_refusal_needs_no_set_up_and_gives_way_to_a_later_status_line() {
    let (sandbox, now) = (sandbox!(), now());
    let refusal = |kind: &str| {
        let limits = json!({"status": "rejected", "rateLimitType": kind, "resetsAt": now + HOUR});
        json!({"type": "assistant", "timestamp": (now - 60) * 1000, "isApiErrorMessage": true, "quotaLimits": limits})
    };
    sandbox
        .write(".claude/projects/shop/a.jsonl", format!("{}\n{}\n", refusal("five_hour"), refusal("seven_day_opus")));
    assert_eq!(sandbox.json(&["quota"])["accounts"][0]["windows"], json!([shown(300, Some(100.0), now + HOUR)]));
    install(&sandbox, &["--status-line"]);
    status_line(&sandbox, &[], &used(3.0, now + 5 * HOUR));
    assert_eq!(percents(&sandbox), [3.0]);
    assert!(sandbox.json(&["quota"])["accounts"][0]["as_of"].as_u64().unwrap() >= now * 1000);
}

#[test]
fn an_idle_session_neither_lowers_a_figure_nor_renews_it_and_each_home_is_an_account() {
    let (sandbox, reset) = (sandbox!(), now() + HOUR);
    install(&sandbox, &["--status-line"]);
    let mut idle: Value = serde_json::from_str(&used(58.0, reset)).unwrap();
    idle["cost"] = json!({"total_duration_ms": HOUR * 1000});
    for input in [idle.to_string(), used(54.0, reset), "not JSON".into()] {
        let output = status_line(&sandbox, &[], &input);
        assert!(output.status.success() && output.stdout.is_empty() && output.stderr.is_empty(), "{output:?}");
    }
    assert!(sandbox.json(&["quota"])["accounts"][0]["as_of"].as_u64().unwrap() <= (now() + 1 - HOUR) * 1000);
    sandbox.write("work/settings.json", "{}");
    for spelling in ["work", "work/", "shop/../work"] {
        status_line(&sandbox, &[("CLAUDE_CONFIG_DIR", sandbox.path(spelling).to_str().unwrap())], &used(7.0, reset));
    }
    assert_eq!(percents(&sandbox), [58.0, 7.0]);
}

#[test]
fn the_users_own_status_line_keeps_its_input_output_and_status_even_without_zentry() {
    let (sandbox, input) = (sandbox!(), format!("{} \n\n", used(41.5, now() + HOUR)));
    let commands = [
        r#"cat; printf '\033[1m\377 é\000' "$(echo ')')"; echo oops >&2; exit 7"#,
        "wc -c # count it",
        "echo one\necho \"two\" &\nwait;",
        "no-such-program 2>/dev/null",
        "",
    ];
    for command in commands {
        sandbox.write(SETTINGS, json!({"statusLine": {"type": "command", "command": command}}).to_string());
        let before = status_line(&sandbox, &[], &input);
        install(&sandbox, &["--status-line"]);
        assert_eq!(status_line(&sandbox, &[], &input), before, "{command}");
        assert_eq!(status_line(&sandbox, &[("PATH", "/usr/bin:/bin")], &input), before, "{command}");
        assert_eq!(status_line(&sandbox, &[("XDG_STATE_HOME", "/dev/null/state")], &input), before, "{command}");
    }
    assert_eq!(percents(&sandbox), [41.5]);
}

#[test]
fn the_status_line_and_the_hook_uninstall_to_the_byte_in_any_order() {
    let own =
        "\u{feff}{\r\n\t\"statusLine\": {\"command\": \"~\\/l\\u00e9.sh \\\"a\\\"\", \"padding\": 2} // mine\r\n}";
    let orders = [[&["--status-line"][..], &[]], [&[], &["--status-line"]]];
    for before in [None, Some(""), Some("{ }\n"), Some("{\"hooks\": {\n}}"), Some(own)] {
        for (adding, removing) in orders.iter().flat_map(|adding| orders.map(|removing| (adding, removing))) {
            let sandbox = sandbox!();
            before.inspect(|text| sandbox.write(SETTINGS, text));
            adding.iter().for_each(|part| install(&sandbox, part));
            assert_eq!(sandbox.json(&["integration", "status", "claude"])["integrations"][0]["status_line"], true);
            removing.iter().for_each(|part| drop(sandbox.json(&[&["integration", "uninstall"], *part].concat())));
            let after = sandbox.path(".claude").exists().then(|| sandbox.read(SETTINGS));
            assert_eq!(after.as_deref(), before, "{adding:?} {removing:?}");
        }
    }
    let sandbox = sandbox!();
    sandbox.write(SETTINGS, own);
    install(&sandbox, &["--status-line"]);
    assert!(sandbox.zentry(&["setup", "--undo", "--all"]).status.success());
    assert_eq!(sandbox.read(SETTINGS), own);
}

#[test]
fn a_status_line_that_cannot_be_wrapped_is_left_alone() {
    let sandbox = sandbox!();
    for settings in [r#"{"statusLine": "mine"}"#, r#"{"statusLine": {"command": 7}}"#, r#"{"statusLine": {"#] {
        sandbox.write(SETTINGS, settings);
        assert_eq!(
            sandbox.json(&["integration", "install", "claude", "--status-line"])["error"]["code"],
            "bad_settings"
        );
        assert_eq!(sandbox.read(SETTINGS), settings);
    }
    assert_eq!(sandbox.json(&["integration", "install", "codex", "--status-line"])["error"]["code"], "no_integration");
}

#[test]
fn the_status_line_gives_the_true_context_window_of_its_conversation_and_model() {
    let sandbox = sandbox!();
    let message = json!({"id": "m", "model": "claude-sonnet-4-5-20250929", "usage": {"input_tokens": 100_000}});
    let answer = json!({"type": "assistant", "version": "2.1.0", "message": message});
    sandbox.write(".claude/projects/shop/one.jsonl", format!("{answer}\n"));
    let percent = || {
        let path = sandbox.path(".claude/projects/shop/one.jsonl");
        sandbox.json(&["usage", "--transcript", path.to_str().unwrap()])["context_percent"].clone()
    };
    install(&sandbox, &["--status-line"]);
    let large = "claude-sonnet-4-5[1m]";
    for (id, model, expected) in [("two", large, 50.0), ("one", "claude-opus-5", 50.0), ("one", large, 10.0)] {
        let input =
            json!({"session_id": id, "model": {"id": model}, "context_window": {"context_window_size": 1_000_000}});
        status_line(&sandbox, &[], &input.to_string());
        assert_eq!(percent(), expected, "{id} {model}");
    }
    sandbox.json(&["integration", "uninstall", "--status-line"]);
    assert_eq!(percent(), 50.0);
}
