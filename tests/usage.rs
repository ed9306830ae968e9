//! `zentry usage`, against what the model servers behind the recorded stores had served.

#[path = "stores/binary.rs"]
mod binary;
#[path = "stores/scratch.rs"]
mod scratch;

use std::fs;
use std::path::Path;

use binary::{json, run, text};
use scratch::{Scratch, fixtures};
use serde_json::{Map, Value, json};

fn expected(agent: &str) -> Map<String, Value> {
    let file: Value =
        serde_json::from_slice(&fs::read(fixtures().join(format!("{agent}.expected.json"))).unwrap()).unwrap();
    file["sessions"].as_object().unwrap().clone()
}

fn transcript(home: &Scratch, path: &Path) -> Value {
    json(home, &[], &["usage", "--transcript", path.to_str().unwrap()])
}

fn row<'a>(report: &'a Value, key: &str) -> &'a Value {
    let mut rows = report["rows"].as_array().unwrap().iter();
    rows.find(|row| row["key"].as_str().unwrap().contains(key)).unwrap_or(&Value::Null)
}

fn tokens(input: u64, output: u64, cache_read: u64, cache_write: u64) -> Value {
    json!({"input": input, "output": output, "cache_read": cache_read, "cache_write": cache_write})
}

/// A line of Claude Code's.
fn answer(id: &str, model: &str, output: Value, time: &str) -> String {
    let usage = json!({"input_tokens": 100, "output_tokens": output});
    json!({"type": "assistant", "timestamp": time, "message": {"id": id, "model": model, "usage": usage}}).to_string()
        + "\n"
}

const NOON: &str = "2026-12-25T12:00:00Z";

#[test]
fn claude_matches_what_was_served() {
    let home = Scratch::with_stores();
    let report = json(&home, &[], &["usage", "--by", "conversation"]);
    let served = |usage: &Value| {
        let count = |kind: &str| usage[format!("{kind}_tokens")].as_u64().unwrap();
        tokens(count("input"), count("output"), count("cache_read_input"), count("cache_creation_input"))
    };
    let conversations = expected("claude");
    assert_eq!(conversations.len(), 11);
    for (id, truth) in conversations {
        let usage = transcript(&home, &home.path(truth["file"].as_str().unwrap()));
        assert_eq!(usage["tokens"], served(&truth["main"]), "{id}");
        assert_eq!(row(&report, &id)["tokens"], usage["tokens"], "{id}");
        assert_eq!([&usage["model"], &usage["context_tokens"]], [&truth["model"], &truth["last_context_tokens"]]);
        assert_eq!(usage["context_percent"], truth["last_context_tokens"].as_f64().unwrap() / 10_000.0);
        let subagents = usage["subagents"].as_array().unwrap().iter().map(|subagent| subagent["tokens"].clone());
        assert!(subagents.eq(truth["subagents"].as_object().unwrap().values().map(served)), "{id}");
    }
    assert_eq!(row(&report, "ac96b59e")["subagent_tokens"], tokens(771, 783, 85_353, 12_689));
    assert_eq!(report["skipped"], json!({"invalid": 0, "too_long": 0, "unknown": 0, "may_be_short": false}));
}

#[test]
fn codex_matches_what_was_served_with_or_without_a_record_for_each_call() {
    let home = Scratch::with_stores();
    let report = json(&home, &[], &["usage", "--by", "conversation"]);
    let conversations = expected("codex");
    assert_eq!(conversations.len(), 14);
    for (id, truth) in conversations {
        let count = |kind: &str| truth["served"][format!("{kind}_tokens")].as_u64().unwrap();
        let served = tokens(count("input") - count("cached_input"), count("output"), count("cached_input"), 0);
        let served = if truth["calls"] == 0 { Value::Null } else { served };
        let path = home.path(truth["file"].as_str().unwrap());
        let usage = transcript(&home, &path);
        assert_eq!([&usage["tokens"], &row(&report, &id)["tokens"]], [&served; 2], "{id}");
        assert_eq!([&usage["model"], &usage["context_tokens"]], [&truth["model"], &truth["last_call_total_tokens"]]);

        let lines = fs::read_to_string(path).unwrap();
        let older: String = lines.split_inclusive('\n').filter(|line| !line.contains("token_usage_record")).collect();
        assert_eq!(transcript(&home, &home.write("older.jsonl", older))["tokens"], served, "{id}");
    }
}

#[test]
fn the_other_agents_count_their_own_calls_in_disjoint_fields() {
    let home = Scratch::with_stores();
    let report = json(&home, &[], &["usage", "--by", "conversation"]);
    // These servers answered each call with a prompt of 1,200 tokens, 1,000 of them cached, and a completion of 80.
    let calls = |count: u64| tokens(200 * count, 80 * count, 1000 * count, 0);
    for (id, file, model, context, own) in [
        ("d37e8e85", "events", "mock-1", 1200, calls(4)),
        ("23d91e5d", "events", "mock-1", 1200, calls(1)),
        ("b5a6d630", "chats", "gemini-3.8-flash", 1200, calls(4)),
        ("2ca9dc42", "chats", "gemini-3.8-flash", 1200, calls(1)),
        ("01a2aca9-1c8d", ".pi", "mock-1", 1280, calls(4)),
        ("01a2aca9-9951", ".pi", "mock-1", 1280, calls(1)),
        ("85055d15", "wire", "demo-model", 7057, tokens(6600, 57, 400, 0)),
        ("01a2acae-bc7d", "updates", "demo-model", 1179, tokens(5600, 56, 400, 0)),
    ] {
        let usage = transcript(&home, &home.find(&[id, file]));
        assert_eq!(
            json!([usage["model"], usage["context_tokens"], usage["tokens"]]),
            json!([model, context, own]),
            "{id}"
        );
        assert_eq!(row(&report, id)["tokens"], own, "{id}");
    }
    assert_eq!(row(&report, "ses_d5354330c")["tokens"], calls(4));
    assert_eq!(row(&report, "ses_d5352f13e")["tokens"], calls(1));
    assert_eq!(row(&report, "session_c1e3e31f"), &Value::Null, "a fork with no call of its own");
}

#[test]
fn every_grouping_has_the_same_total_and_a_cost_shows_only_where_recorded() {
    let home = Scratch::with_stores();
    let reports = ["conversation", "agent", "project", "day"].map(|by| json(&home, &[], &["usage", "--by", by]));
    assert!(reports.iter().all(|report| report["total"]["total_tokens"] == reports[0]["total"]["total_tokens"]));
    let costs = ["2bba5543", "936c9924", "01a2aca9-1c8d"].map(|id| row(&reports[0], id)["cost"].as_f64());
    assert_eq!(costs.map(|cost| cost.map(|cost| (cost * 1e4).round())), [Some(418.0), None, None]);
    let shown = text(&home, &["usage", "--by", "agent"]);
    let first: Vec<&str> = shown.lines().nth(1).unwrap().split_whitespace().collect();
    assert_eq!(first, ["claude", "5,967", "6,031", "568,581", "84,253", "664,832", "$0.82+", &"█".repeat(20)]);
}

#[test]
fn days_are_local_and_history_copied_into_another_file_counts_once() {
    let home = Scratch::empty();
    let first = answer("a", "m", 1.into(), "2020-01-01T23:30:00Z");
    home.write(".claude/projects/p/parent.jsonl", &first);
    home.write(".claude/projects/p/fork.jsonl", first + &answer("b", "m", 2.into(), "2020-01-02T12:00:00Z"));
    let days = |zone: &str, more: &[&str]| {
        let report = json(&home, &[("TZ", zone)], &[&["usage"], more].concat());
        report["rows"].as_array().unwrap().iter().map(|row| json!([row["key"], row["total_tokens"]])).collect::<Value>()
    };
    assert_eq!(days("UTC0", &[]), json!([["2020-01-01", 101], ["2020-01-02", 102]]));
    assert_eq!(days("JST-9", &[]), json!([["2020-01-02", 203]]));
    assert_eq!(days("UTC0", &["--since", "2020-01-02"]), json!([["2020-01-02", 102]]));
}

#[test]
fn a_message_counts_once_and_an_unknown_window_gives_no_percentage() {
    let home = Scratch::empty();
    for model in ["a-new-model", "claude-sonnet-4-5"] {
        let lines = [1, 1, 200].map(|output| answer("a", model, output.into(), NOON)).concat();
        let usage = json!({
            "model": model, "context_tokens": 100, "context_percent": null, "tokens": tokens(100, 200, 0, 0), "subagents": [],
        });
        assert_eq!(transcript(&home, &home.write("t.jsonl", lines.trim_end())), usage);
    }
    let chosen = json!({"type": "attachment", "attachment": {"type": "model", "identity": {"modelId": "claude-sonnet-4-5[1m]"}}});
    let lines = format!("{chosen}\n{}", answer("a", "claude-sonnet-4-5", 1.into(), NOON));
    assert_eq!(transcript(&home, &home.write("t.jsonl", lines))["context_percent"], 0.01);
}

#[test]
fn nothing_is_known_before_a_real_message() {
    let home = Scratch::empty();
    let nothing =
        json!({"model": null, "context_tokens": null, "context_percent": null, "tokens": null, "subagents": null});
    for lines in [String::new(), answer("a", "<synthetic>", 0.into(), NOON)] {
        assert_eq!(transcript(&home, &home.write("t.jsonl", lines)), nothing);
    }
}

#[test]
fn bad_lines_are_skipped_and_counted() {
    let home = Scratch::empty();
    let [good, odd] = [answer("a", "m", 5.into(), NOON), answer("b", "m", "many".into(), NOON)];
    let lines = [b"{\"cut\n{\"a\":\"\xff\"}\n[]\n{\"type\":\"new\"}\n", odd.as_bytes(), good.as_bytes()].concat();
    let path = home.write(".claude/projects/p/t.jsonl", lines);
    assert_eq!(transcript(&home, &path)["tokens"], tokens(100, 5, 0, 0));
    for args in [&["usage"][..], &["usage", "--transcript", path.to_str().unwrap()]] {
        let shown = text(&home, args);
        assert!(shown.contains("skipped lines: 4 invalid, 1 of unknown type; the totals may be short"), "{shown}");
    }
}

#[test]
fn a_file_that_is_no_transcript_is_refused_with_the_cause() {
    let home = Scratch::with_stores();
    home.write("notes.txt", "{\"some\":\"json\"}\n");
    for (file, cause) in
        [("notes.txt", "JSON record"), (scratch::DATABASE, "database"), (".pi", "regular file"), ("gone", "No such")]
    {
        let args = ["usage", "--transcript", &home.path(file).display().to_string()];
        assert_eq!(run(&home, &[], &args).status.code(), Some(1));
        assert!(text(&home, &args).contains(cause), "{file}");
    }
}

#[test]
fn every_recorded_call_has_its_model_and_the_models_add_up() {
    let home = Scratch::with_stores();
    let [by_model, by_day] = ["model", "day"].map(|by| json(&home, &[], &["usage", "--by", by]));
    assert_eq!(by_model["total"]["tokens"], by_day["total"]["tokens"]);
    let unnamed = by_model["rows"].as_array().unwrap().iter().filter(|row| row["key"].is_null());
    assert_eq!(unnamed.map(|row| row["total_tokens"].as_u64().unwrap()).sum::<u64>(), 0, "{by_model}");
}

#[test]
fn today_begins_at_the_local_midnight_and_a_conversation_is_split_by_model() {
    let home = Scratch::empty();
    let now = jiff::Timestamp::now();
    // In this zone it is about noon, so the test never runs across midnight.
    let offset = i64::from(now.to_zoned(jiff::tz::TimeZone::UTC).hour()) - 12;
    let calls = [("a", "old", 1, 14), ("b", "small", 20, 11), ("c", "large", 300, 0), ("d", "small", 4000, 0)];
    let lines = calls.map(|(id, model, output, hours_ago)| {
        answer(id, model, output.into(), &(now - jiff::SignedDuration::from_hours(hours_ago)).to_string())
    });
    home.write(".claude/projects/p/t.jsonl", lines.concat());
    let outputs = |since: &str| {
        let report = json(&home, &[("TZ", &format!("ZZZ{offset:+}"))], &["usage", "--since", since, "--by", "model"]);
        report["rows"]
            .as_array()
            .unwrap()
            .iter()
            .map(|row| json!([row["key"], row["tokens"]["output"]]))
            .collect::<Value>()
    };
    assert_eq!(outputs("today"), json!([["small", 4020], ["large", 300]]));
    assert_eq!(outputs("yesterday")[2], json!(["old", 1]));
    assert!(text(&home, &["usage", "--since", "lately"]).contains("give today, yesterday or a date"));
}
