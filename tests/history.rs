//! `zentry history`, on recorded stores.

#[path = "stores/binary.rs"]
mod binary;
#[path = "stores/scratch.rs"]
mod scratch;

use std::fs;
use std::os::unix::fs::PermissionsExt;

use binary::{json, text};
use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use scratch::{DATABASE, Scratch, files_under};
use serde_json::{Value, json};

fn list(home: &Scratch, query: &[&str]) -> Vec<Value> {
    json(home, &[], &[&["history"], query].concat())["conversations"].as_array().unwrap().clone()
}

#[test]
fn every_agents_fork_is_listed_with_its_title_folder_and_parent() {
    let home = Scratch::with_stores();
    for (agent, id, title, parent) in [
        ("claude", "936c9924", Some("Shop question"), "3576e706-ec5d-4cff-9ddb-1908fc0c5456"),
        ("codex", "01a2acb2-c7d7", Some("Shop question"), "01a2acb2-8881-7703-9b28-9c816e0ec424"),
        ("copilot", "23d91e5d", Some("Say one (fork)"), "d37e8e85-7af9-440d-859f-0c49e73c1c37"),
        ("gemini", "2ca9dc42", Some("Shop chores"), "b5a6d630-718f-4125-a51a-efbe66639fe7"),
        ("grok", "01a2acae-bc7d", Some("Save the environment"), "01a2acae-88b7-7e00-8d1e-312dd0a83b32"),
        ("kimi", "session_c1e3", Some("Fork: Save the environment"), "session_b77082e4-ee92-4701-b655-eefd5f8c960a"),
        ("opencode", "ses_d5352f13e", Some("Shop chores (fork #1)"), "ses_d5354330cffeJCr7MMu2vHkrzK"),
        ("qwen", "1b0ebd83", None, "89692a2b-86a6-4f30-b6d9-7d0e536d77ea"),
        ("pi", "01a2aca9-9951", None, "01a2aca9-1c8d-7328-9d5c-fe0078fbe3ab"),
    ] {
        let fork = &list(&home, &[id])[0];
        let found = ["agent", "title", "cwd", "parent"].map(|field| &fork[field]);
        assert_eq!(json!(found), json!([agent, title, "/home/dev/shop", parent]));
        assert!(fork["first_prompt"].is_string() && fork["created"].as_u64() <= fork["updated"].as_u64(), "{fork}");
        assert_eq!(list(&home, &[parent])[0]["parent"], Value::Null);
    }
}

#[test]
fn a_conversation_after_clear_is_no_fork_and_one_never_prompted_is_left_out() {
    let home = Scratch::with_stores();
    let cleared = &list(&home, &["adf541ce"])[0];
    assert_eq!(json!([cleared["parent"], cleared["first_prompt"]]), json!([null, "Remember the word pecan"]));
    assert_eq!(list(&home, &["01a2acac-f7b7"]).len() + list(&home, &["d8a77087"]).len(), 0);
}

#[test]
fn the_latest_comes_first_and_every_word_must_match() {
    let home = Scratch::with_stores();
    assert!(list(&home, &[]).is_sorted_by(|a, b| a["updated"].as_u64() >= b["updated"].as_u64()));
    assert_eq!(list(&home, &["CAFÉ", "hello"]).len(), 1);
    assert_eq!(list(&home, &["--agent", "pi", "-n", "1"]).len(), 1);
    let shown = text(&home, &["history", "cart total", "claude"]);
    assert!(shown.lines().nth(1).unwrap().starts_with("Cart total explained  /home/dev/shop  claude"), "{shown}");
    assert_eq!(text(&Scratch::empty(), &["history"]), "No conversations yet.\n");
}

#[test]
fn variables_move_the_stores() {
    let (home, elsewhere) = (Scratch::empty(), Scratch::with_stores());
    for (variable, place, agent) in [
        ("CLAUDE_CONFIG_DIR", ".claude", "claude"),
        ("CODEX_HOME", ".codex", "codex"),
        ("COPILOT_HOME", ".copilot", "copilot"),
        ("GEMINI_CLI_HOME", "", "gemini"),
        ("GROK_HOME", ".grok", "grok"),
        ("KIMI_CODE_HOME", ".kimi-code", "kimi"),
        ("QWEN_HOME", ".qwen", "qwen"),
        ("QWEN_RUNTIME_DIR", ".qwen", "qwen"),
        ("XDG_DATA_HOME", ".local/share", "opencode"),
        ("OPENCODE_DB", DATABASE, "opencode"),
        ("PI_CODING_AGENT_DIR", ".pi/agent", "pi"),
        ("PI_CODING_AGENT_SESSION_DIR", ".pi/agent/sessions/--home-dev-shop--", "pi"),
    ] {
        let listed = json(&home, &[(variable, elsewhere.path(place).to_str().unwrap())], &["history"]);
        assert_eq!(listed["conversations"][0]["agent"], agent, "{variable}");
    }
}

#[test]
fn pi_and_oh_my_pi_in_one_folder_each_list_their_own() {
    let home = Scratch::empty();
    for (id, first) in [("of-pi", ""), ("of-omp", "{\"type\":\"title\",\"v\":1,\"title\":\"Cart\"}\n")] {
        let header = serde_json::json!({"type": "session", "version": 3, "id": id, "cwd": "/shop"});
        let prompt = r#"{"type":"message","parentId":null,"message":{"role":"user","content":"hello"}}"#;
        home.write(format!("both/sessions/shop/2026_{id}.jsonl"), format!("{first}{header}\n{prompt}\n"));
    }
    let listed = json(&home, &[("PI_CODING_AGENT_DIR", home.path("both").to_str().unwrap())], &["history"]);
    let pair = |found: &serde_json::Value| format!("{} {}", found["agent"], found["id"]).replace('"', "");
    let mut pairs: Vec<String> = listed["conversations"].as_array().unwrap().iter().map(pair).collect();
    pairs.sort();
    assert_eq!(pairs, ["omp of-omp", "pi of-pi"]);
}

#[test]
fn a_store_that_cannot_be_read_costs_only_its_own_entries() {
    let lock: fn(&Scratch) -> Option<rusqlite::Connection> = |home| {
        let writer = rusqlite::Connection::open(home.path(DATABASE)).unwrap();
        writer.execute_batch("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; DELETE FROM part").unwrap();
        Some(writer)
    };
    let damage: fn(&Scratch) -> _ = |home| fs::write(home.path(DATABASE), [7; 5000]).map(|()| None).unwrap();
    let upgrade: fn(&Scratch) -> _ = |home| {
        let writer = rusqlite::Connection::open(home.path(DATABASE)).unwrap();
        writer.execute_batch("ALTER TABLE session RENAME COLUMN title TO name").map(|()| None).unwrap()
    };
    for (spoil, cause) in [(lock, "locked"), (damage, "damaged"), (upgrade, "version")] {
        let home = Scratch::with_stores();
        let others = list(&home, &[]).iter().filter(|entry| entry["agent"] != "opencode").count();
        let _writer = spoil(&home);
        fs::write(home.find(&["2bba5543"]), b"\xff\xfe\n{\"type\":").unwrap();
        let listed = json(&home, &[], &["history"]);
        assert_eq!(listed["conversations"].as_array().unwrap().len(), others - 1);
        let warnings = listed["warnings"].to_string();
        assert!(
            warnings.contains("2bba5543") && warnings.split("opencode.db").nth(1).unwrap().contains(cause),
            "{warnings}"
        );
    }
}

#[test]
fn the_cache_is_private_follows_changes_and_may_be_damaged() {
    let home = Scratch::with_stores();
    let cold = list(&home, &[]);
    assert_eq!(list(&home, &[]), cold);
    let cache = home.path(".cache/zentry/history/claude.cache");
    assert_eq!(cache.metadata().unwrap().permissions().mode() & 0o077, 0);
    fs::write(&cache, &fs::read(&cache).unwrap()[..500]).unwrap();
    assert_eq!(list(&home, &[]), cold);

    let transcript = home.find(&["2bba5543"]);
    let renamed = json!({"type": "custom-title", "customTitle": "New\u{1b}[2J name"});
    fs::write(&transcript, format!("{}{renamed}\n", fs::read_to_string(&transcript).unwrap())).unwrap();
    assert_eq!(list(&home, &["2bba5543"])[0]["title"], "New [2J name");
    fs::remove_file(transcript).unwrap();
    assert_eq!(list(&home, &[]).len(), cold.len() - 1);
}

#[test]
fn stores_are_only_read() {
    let (home, cache) = (Scratch::with_stores(), Scratch::empty());
    let contents = || files_under(&home.path("")).into_iter().map(|file| (fs::read(&file).unwrap(), file));
    let before: Vec<_> = contents().collect();
    for verb in ["history", "usage"] {
        json(&home, &[("XDG_CACHE_HOME", cache.path("").to_str().unwrap())], &[verb]);
    }
    assert!(contents().eq(before));
}

fn said(home: &Scratch, agent: &str, words: &str) -> Vec<String> {
    let found = list(home, &["--agent", agent, "--text", words]);
    found.iter().map(|it| it["match"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn every_store_is_searched_by_its_prompts_and_answers() {
    let home = Scratch::with_stores();
    for conversation in list(&home, &[]) {
        let Some(prompt) = conversation["first_prompt"].as_str() else { continue };
        let (id, words) =
            (conversation["id"].as_str().unwrap(), prompt.split(' ').take(3).collect::<Vec<_>>().join(" "));
        let mut found = list(&home, &[id, "--text", &words.to_uppercase()]);
        assert!(found[0].as_object_mut().unwrap().remove("match").is_some(), "{conversation}");
        assert_eq!(found[0], conversation);
    }
    for (agent, answer) in
        [("codex", "Answer to: raelc retfA"), ("grok", "Saved."), ("kimi", "Saved."), ("gemini", "Hello there.")]
    {
        assert!(said(&home, agent, answer).contains(&answer.to_owned()), "{agent}");
    }
    // These stand only in tool calls and in metadata.
    for agent in ["claude", "codex", "copilot", "gemini", "grok", "kimi", "opencode", "pi", "qwen"] {
        for words in ["env.txt", "tool.env", "timestamp", "2026-12"] {
            assert_eq!(said(&home, agent, words), [""; 0], "{agent} {words}");
        }
    }
}

#[test]
fn words_are_found_across_chunks_messages_and_compression_but_not_in_thinking_or_tool_output() {
    let home = Scratch::empty();
    let line = |kind: &str, content: Value| {
        json!({"type": kind, "cwd": "/shop", "timestamp": "2026-01-20T10:00:00Z", "message": {"content": content}})
            .to_string()
    };
    let lines = [
        line("user", "Why is the basket empty?".into()),
        line("assistant", json!([{"type": "thinking", "thinking": "gremlins"}, {"type": "text", "text": "A cookie."}])),
        line("user", json!([{"tool_use_id": "a", "content": "goblins ".repeat(50_000)}])),
        line("assistant", json!([{"type": "text", "text": format!("{}the basket\nhas a CAFE", "so ".repeat(99_000))}])),
        line("user", "no line end".into()),
    ];
    home.write(".claude/projects/p/c.jsonl", lines.join("\n").replace("CAFE", r"CAF\u00c9"));
    assert!(said(&home, "claude", "basket café")[0].ends_with("so the basket has a CAFÉ"));
    assert_eq!(said(&home, "claude", "cookie empty"), ["A cookie."]);
    assert_eq!(said(&home, "claude", "line end"), ["no line end"]);
    for words in ["gremlins", "goblins", "basket goblins", "nhas"] {
        assert_eq!(said(&home, "claude", words), [""; 0], "{words}");
    }
    assert!(text(&home, &["history", "--text", " "]).contains("nothing to search for"));

    let home = Scratch::with_stores();
    let (plain, expected) = (home.find(&["8303db.jsonl"]), said(&home, "codex", "e"));
    let packed = compress_to_vec(&fs::read(&plain).unwrap()[..], CompressionLevel::Fastest);
    home.write(plain.with_extension("jsonl.zst"), packed);
    fs::remove_file(plain).unwrap();
    assert_eq!(said(&home, "codex", "e"), expected);
    assert_eq!(list(&home, &["8303db", "--text", "e"]).len(), 1);
    assert_eq!(list(&home, &["-n", "2", "--text", "e"]), list(&home, &["--text", "e"])[..2]);
}
