//! `zentry history` and `zentry usage` on what real servers, editors and older versions of the agents write.

#[path = "stores/binary.rs"]
mod binary;
#[path = "stores/scratch.rs"]
mod scratch;

use std::fs;
use std::path::Path;

use binary::{json, text};
use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use scratch::{DATABASE, Scratch};
use serde_json::{Value, json};

const CLAUDE: &str = ".claude/projects/p/c.jsonl";
const COPILOT: &str = ".copilot/session-state/c/events.jsonl";
const TIME: &str = "2026-01-20T10:00:00Z";

fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

fn list(home: &Scratch, query: &[&str]) -> Vec<Value> {
    json(home, &[], &[&["history"], query].concat())["conversations"].as_array().unwrap().clone()
}

fn only(home: &Scratch) -> Value {
    let [only] = list(home, &[]).try_into().unwrap();
    only
}

fn transcript(home: &Scratch, path: &Path) -> Value {
    json(home, &[], &["usage", "--transcript", path.to_str().unwrap()])
}

fn total(home: &Scratch, agent: &str) -> Value {
    json(home, &[], &["usage", "--agent", agent])["total"].clone()
}

fn tokens(input: u64, output: u64, cache_read: u64, cache_write: u64) -> Value {
    json!({"input": input, "output": output, "cache_read": cache_read, "cache_write": cache_write})
}

fn parts(texts: &[&str]) -> Value {
    texts.iter().map(|text| json!({"type": "text", "text": text})).collect()
}

fn claude_user(content: impl Into<Value>) -> Value {
    json!({"type": "user", "uuid": "u", "timestamp": TIME, "cwd": "/shop", "message": {"content": content.into()}})
}

fn claude_answer(model: &str, version: &str, context: u64) -> Value {
    let message = json!({"id": format!("m{context}"), "model": model, "usage": {"input_tokens": context}});
    json!({"type": "assistant", "uuid": "answer", "timestamp": TIME, "version": version, "message": message})
}

fn claude_percent(records: &[Value]) -> Option<f64> {
    let home = Scratch::empty();
    transcript(&home, &home.write(CLAUDE, lines(records)))["context_percent"].as_f64()
}

fn event(kind: &str, minute: u32, data: Value) -> Value {
    json!({"type": kind, "id": format!("{kind}{minute}"), "timestamp": format!("2026-06-01T10:{minute:02}:00Z"), "data": data})
}

fn copilot_start() -> Value {
    event("session.start", 0, json!({"sessionId": "c", "startTime": "2026-06-01T10:00:00Z"}))
}

fn copilot_answer(minute: u32, output: u64) -> Value {
    event("assistant.message", minute, json!({"model": "claude-sonnet-4.6", "content": "So.", "outputTokens": output}))
}

/// The totals of this many calls.
fn copilot_exit(minute: u32, calls: u64) -> Value {
    let usage = json!({
        "inputTokens": 1000 * calls, "outputTokens": 50 * calls, "cacheReadTokens": 600 * calls, "cacheWriteTokens": 300 * calls,
    });
    let metrics = json!({"claude-sonnet-4.6": {"requests": {"count": calls}, "usage": usage}});
    event("session.shutdown", minute, json!({"modelMetrics": metrics, "currentTokens": 1050}))
}

fn gemini_header(kind: &str) -> Value {
    json!({"sessionId": "bbbbbbbb-1", "projectHash": "0", "startTime": TIME, "kind": kind})
}

fn gemini_turn(id: &str) -> [Value; 2] {
    let served = json!({"input": 1000, "output": 40, "cached": 600, "thoughts": 10, "tool": 0, "total": 1050});
    [
        json!({"id": "u", "timestamp": TIME, "type": "user", "content": [{"text": "Explain the cart"}]}),
        json!({"id": id, "timestamp": TIME, "type": "gemini", "model": "gemini-3-flash-preview", "tokens": served}),
    ]
}

#[test]
fn a_claude_model_has_its_window_however_its_id_is_spelt() {
    for (model, percent) in [
        ("claude-3-5-haiku-20241022", 50.0),
        ("claude-3-5-sonnet-v2@20241022", 50.0),
        ("claude-3-7-sonnet-latest", 50.0),
        ("claude-sonnet-4-20250514", 50.0),
        ("claude-sonnet-4-5-20250929", 50.0),
        ("claude-opus-4-1@20250805", 50.0),
        ("us.anthropic.claude-opus-4-5-20251101-v1:0", 50.0),
        ("arn:aws:bedrock:us-east-1:1:inference-profile/global.anthropic.claude-opus-4-7", 10.0),
        ("anthropic/claude-haiku-4.5", 50.0),
        ("claude-opus-4-6[1m]", 10.0),
        ("claude-opus-5-5[1m]", 10.0),
        ("claude-fable-5-2", 10.0),
    ] {
        assert_eq!(claude_percent(&[claude_answer(model, "2.1.300", 100_000)]), Some(percent), "{model}");
    }
    assert_eq!(claude_percent(&[claude_answer("claude-opus-4-9", "2.1.17", 100_000)]), None);
}

#[test]
fn a_model_of_two_sizes_has_a_percentage_only_while_its_size_is_known() {
    let opus = |version| claude_answer("claude-opus-4-6", version, 100_000);
    assert_eq!(claude_percent(&[opus("2.1.74")]), Some(50.0));
    assert_eq!(claude_percent(&[opus("2.1.75")]), None);
    let picked = claude_user("<local-command-stdout>Set model to Opus 4.6 (1M context)</local-command-stdout>");
    assert_eq!(claude_percent(&[picked, opus("2.1.74")]), Some(10.0));
    let sonnet = |context| claude_answer("claude-sonnet-4-5-20250929", "2.1.17", context);
    assert_eq!(claude_percent(&[sonnet(300_000), sonnet(100_000)]), None, "it has held more than the listed window");
}

#[test]
fn pi_and_kimi_take_the_window_from_their_own_files_before_the_manifests() {
    let home = Scratch::with_stores();
    let percent = |path: &Path| transcript(&home, path)["context_percent"].as_f64();
    let pi = |provider: &str| {
        let message = json!({"role": "assistant", "provider": provider, "model": "claude-haiku-4-5", "usage": {"input": 100_000}});
        percent(&home.write("pi.jsonl", lines(&[json!({"type": "message", "parentId": "a", "message": message})])))
    };
    assert_eq!([pi("anthropic"), pi("proxy")], [Some(50.0), None]);
    let models =
        |window: u64| json!({"models": [{"id": "other"}, {"id": "claude-haiku-4-5", "contextWindow": window}]});
    home.write(".pi/agent/models-store.json", json!({"proxy": models(400_000)}).to_string());
    home.write(".pi/agent/models.json", json!({"providers": {"anthropic": models(125_000)}}).to_string());
    assert_eq!([pi("anthropic"), pi("proxy")], [Some(80.0), Some(25.0)]);

    let kimi = home.find(&["85055d15", "wire"]);
    assert_eq!(percent(&kimi), None);
    home.write(".kimi-code/config.toml", "[models.demo]\nmax_context_size = 70570\n");
    assert_eq!(percent(&kimi), Some(10.0));
}

#[test]
fn every_agents_first_prompt_is_the_persons_words() {
    const WORDS: &str = "Explain the cart";
    let reminder = "<system-reminder>Plan first.</system-reminder>";
    let editor = "Here is the user's editor context as a JSON object.";
    let codex = format!("# Context from my IDE setup:\n\n## Active file: a.py\n\n## My request for Codex:\n{WORDS}\n");
    let gemini = |content: Value, shown: Value| json!({"type": "user", "timestamp": TIME, "content": content, "displayContent": shown});
    let kimi = |kind: &str, text: &str| json!({"type": "turn.prompt", "time": 1, "origin": {"kind": kind}, "input": parts(&[text])});
    let grok = json!({"sessionUpdate": "user_message_chunk", "content": {"text": format!("<user_query>{WORDS}</user_query>")}});
    let pi = json!({"role": "user", "content": parts(&[&format!("<file name=\"/a.py\">\npass\n</file>\n{WORDS}")])});
    for (path, records) in [
        (CLAUDE, vec![claude_user(parts(&["<ide_opened_file>a.py</ide_opened_file>", WORDS]))]),
        (CLAUDE, vec![claude_user("<command-name>/clear</command-name>"), claude_user(parts(&[reminder, WORDS]))]),
        (
            ".codex/sessions/1/2/3/rollout-1-c.jsonl",
            vec![
                json!({"type": "session_meta", "payload": {"id": "c", "timestamp": TIME}}),
                json!({"type": "event_msg", "payload": {"type": "user_message", "message": codex}}),
            ],
        ),
        (
            COPILOT,
            vec![
                copilot_start(),
                event("user.message", 1, json!({"content": "A skill's text", "source": "skill-review"})),
                event("user.message", 2, json!({"content": WORDS})),
            ],
        ),
        (
            ".gemini/tmp/p/chats/session-1-bbbbbbbb.jsonl",
            vec![
                gemini_header("main"),
                gemini(editor.into(), Value::Null),
                gemini("At length".into(), parts(&[WORDS])),
            ],
        ),
        (".grok/sessions/p/c/updates.jsonl", vec![json!({"method": "session/update", "params": {"update": grok}})]),
        (".kimi-code/sessions/p/c/agents/main/wire.jsonl", vec![kimi("cron_job", "Tick"), kimi("user", WORDS)]),
        (
            ".pi/agent/sessions/p/1_c.jsonl",
            vec![json!({"type": "session", "id": "c", "cwd": "/shop"}), json!({"type": "message", "message": pi})],
        ),
        (
            ".qwen/projects/p/chats/c.jsonl",
            vec![json!({"type": "user", "message": {"parts": parts(&[reminder, WORDS])}})],
        ),
    ] {
        let home = Scratch::empty();
        home.write(path, lines(&records));
        assert_eq!(only(&home)["first_prompt"], WORDS, "{path}");
    }

    let home = Scratch::with_stores();
    let before = list(&home, &["opencode"]);
    let synthetic = json!({"type": "text", "synthetic": true, "text": "The user opened a.py"}).to_string();
    let insert = "INSERT INTO part SELECT 'a' || id, id, session_id, 1, 1, ?1 FROM message";
    assert!(rusqlite::Connection::open(home.path(DATABASE)).unwrap().execute(insert, [synthetic]).unwrap() > 0);
    assert_eq!(list(&home, &["opencode"]), before);
}

#[test]
fn a_command_that_the_model_answered_is_a_prompt() {
    let home = Scratch::empty();
    let command = claude_user("<command-name>/review</command-name><command-args>12</command-args>");
    home.write(CLAUDE, lines(&[command, claude_answer("m", "", 1)]));
    assert_eq!(only(&home)["first_prompt"], "/review 12");
}

#[test]
fn a_continued_conversation_with_no_prompt_is_listed() {
    let home = Scratch::empty();
    let mut summary = claude_user("Earlier, we mended the cart.");
    summary["isCompactSummary"] = true.into();
    home.write(CLAUDE, lines(&[summary, claude_answer("m", "", 1)]));
    assert_eq!(json!([only(&home)["id"], only(&home)["first_prompt"]]), json!(["c", null]));
}

#[test]
fn a_conversation_that_went_on_in_a_copy_is_listed_once_until_it_is_prompted_again() {
    let home = Scratch::empty();
    let turn = lines(&[claude_user("Explain the cart"), claude_answer("m", "", 1)]);
    let ended =
        turn.clone() + &lines(&[json!({"type": "continued-in", "timestamp": TIME, "continuedInSessionId": "new"})]);
    home.write(CLAUDE, &ended);
    assert_eq!(only(&home)["id"], "c", "the copy is not there");
    home.write(".claude/projects/p/new.jsonl", &turn);
    assert_eq!(only(&home)["id"], "new");
    assert_eq!(total(&home, "claude")["total_tokens"], 1);
    home.write(CLAUDE, ended + &turn);
    assert_eq!(list(&home, &[]).len(), 2);
}

#[test]
fn a_summary_is_the_title_only_of_the_transcript_that_holds_its_message() {
    let summary = |title: &str, leaf: &str| json!({"type": "summary", "summary": title, "leafUuid": leaf});
    let turn = || [claude_user("have a look"), claude_answer("m", "", 1)];
    let title = |before: &[Value], after: &[Value]| {
        let home = Scratch::empty();
        home.write(CLAUDE, lines(&[before, &turn(), after].concat()));
        only(&home)["title"].clone()
    };
    assert_eq!(title(&[], &[summary("Cart", "answer"), summary("Other", "elsewhere")]), "Cart");
    assert_eq!(title(&[summary("Cart", "answer"), summary("Early", "u")], &[]), "Cart");
    assert_eq!(title(&[summary("Other", "elsewhere")], &[]), Value::Null);
    assert_eq!(title(&[json!({"type": "custom-title", "customTitle": "Mine"})], &[summary("Cart", "answer")]), "Mine");
}

#[test]
fn a_title_far_from_both_ends_is_found_and_kept_as_the_file_grows() {
    let home = Scratch::empty();
    let padding = lines(&vec![claude_user("x".repeat(1000)); 100]);
    let named = |title: &str| lines(&[json!({"type": "custom-title", "customTitle": title})]) + &padding;
    let mut contents = padding.clone();
    for (more, title) in [(named("One"), "One"), (padding.clone(), "One"), (named("Two"), "Two")] {
        contents += &more;
        home.write(CLAUDE, &contents);
        assert_eq!(only(&home)["title"], title);
    }
}

#[test]
fn a_fork_is_not_as_old_as_its_parent() {
    let home = Scratch::with_stores();
    for (fork, parent) in [("936c9924", "3576e706"), ("1b0ebd83", "89692a2b")] {
        assert!(list(&home, &[fork])[0]["created"].as_u64() > list(&home, &[parent])[0]["created"].as_u64(), "{fork}");
    }
}

#[test]
fn copilots_totals_at_exit_count_once_whether_or_not_they_include_earlier_runs() {
    let first = [copilot_start(), copilot_answer(1, 50), copilot_exit(2, 1)];
    let second = |calls| [event("session.resume", 3, json!({})), copilot_answer(4, 100), copilot_exit(5, calls)];
    for (records, calls) in
        [(first.to_vec(), 1), ([first.clone(), second(2)].concat(), 3), ([first.clone(), second(3)].concat(), 3)]
    {
        let home = Scratch::empty();
        let usage = transcript(&home, &home.write(COPILOT, lines(&records)));
        let spent = tokens(100 * calls, 50 * calls, 600 * calls, 300 * calls);
        assert_eq!(json!([usage["model"], usage["context_tokens"]]), json!(["claude-sonnet-4.6", 1050]));
        assert_eq!([&usage["tokens"], &total(&home, "copilot")["tokens"]], [&spent; 2]);
        assert!(!text(&home, &["usage"]).contains("short"));
    }
}

#[test]
fn calls_whose_tokens_were_never_written_are_reported() {
    let home = Scratch::empty();
    let path = home.write(".copilot/session-state/c.jsonl", lines(&[copilot_start(), copilot_answer(1, 50)]));
    assert!(text(&home, &["usage"]).contains("copilot wrote down no tokens for some calls in 1 of its conversations"));
    assert!(text(&home, &["usage", "--transcript", path.to_str().unwrap()]).contains("the totals may be short"));
}

#[test]
fn geminis_older_document_is_read_and_counts_once_beside_its_conversion() {
    let home = Scratch::empty();
    let mut document = gemini_header("main");
    document["messages"] = json!(gemini_turn("a"));
    for written in [document.to_string(), format!("{document:#}")] {
        let path = home.write(".gemini/tmp/shop/chats/session-1-bbbbbbbb.json", written);
        assert_eq!(only(&home)["first_prompt"], "Explain the cart");
        let usage = transcript(&home, &path);
        assert_eq!([&usage["tokens"], &total(&home, "gemini")["tokens"]], [&tokens(400, 50, 600, 0); 2]);
        assert_eq!(usage["context_percent"], 100_000.0 / 1_048_576.0);
    }
    let converted = [&[gemini_header("main")][..], &gemini_turn("a"), &gemini_turn("b")].concat();
    home.write(".gemini/tmp/shop/chats/session-1-bbbbbbbb.jsonl", lines(&converted));
    assert_eq!(only(&home)["id"], "bbbbbbbb-1");
    assert_eq!(total(&home, "gemini")["tokens"], tokens(800, 100, 1200, 0));
}

#[test]
fn geminis_chats_are_found_in_the_folder_of_macos_sandbox() {
    let (home, sandboxed) = (Scratch::with_stores(), Scratch::empty());
    fs::rename(home.path(".gemini"), sandboxed.write(".cache/x", "").with_file_name(".gemini")).unwrap();
    let found = list(&sandboxed, &[]);
    assert!(found.len() == 2 && found.iter().all(|it| it["cwd"] == "/home/dev/shop"), "{found:?}");
}

#[test]
fn the_subagents_of_gemini_kimi_and_qwen_are_in_the_totals() {
    let home = Scratch::with_stores();
    let [gemini, kimi] = ["gemini", "kimi"].map(|agent| total(&home, agent)["tokens"].clone());
    let chat = [&[gemini_header("subagent")][..], &gemini_turn("a")].concat();
    home.write(".gemini/tmp/shop/chats/b5a6d630-718f-4125-a51a-efbe66639fe7/s.jsonl", lines(&chat));
    let call = json!({"type": "usage.record", "time": 1_798_192_620_000_u64, "usage": {"inputOther": 7, "output": 3}});
    for parent_and_fork in ["b77082e4", "c1e3e31f"] {
        let agents = home.find(&[parent_and_fork, "state.json"]).with_file_name("agents");
        home.write(agents.join("agent-0/wire.jsonl"), format!("{call}\n"));
        let report = json!({"type": "subagent.completed", "usage": call["usage"]});
        let main = agents.join("main/wire.jsonl");
        home.write(&main, format!("{}{report}\n", fs::read_to_string(&main).unwrap()));
    }
    assert_eq!(json(&home, &[], &["usage"])["skipped"]["may_be_short"], false);
    for (agent, own, subagents) in [
        ("gemini", gemini, tokens(400, 50, 600, 0)),
        ("kimi", kimi, tokens(7, 3, 0, 0)),
        ("qwen", tokens(4500, 98, 0, 0), tokens(1100, 22, 0, 0)),
    ] {
        let total = total(&home, agent);
        assert_eq!([&total["tokens"], &total["subagent_tokens"]], [&own, &subagents], "{agent}");
    }
}

#[test]
fn claudes_subagents_still_count_when_their_parents_transcript_is_gone() {
    let home = Scratch::with_stores();
    let before = total(&home, "claude")["subagent_tokens"].clone();
    fs::remove_file(home.find(&["c812e80.jsonl"])).unwrap();
    assert_eq!([&before, &total(&home, "claude")["subagent_tokens"]], [&tokens(771, 783, 85_353, 12_689); 2]);
    assert!(list(&home, &["ac96b59e"]).is_empty());
}

#[test]
fn pis_subagents_count_once_from_their_logs_or_from_the_tools_result() {
    let home = Scratch::empty();
    let header = json!({"type": "session", "id": "c", "cwd": "/shop"});
    let call = |role: &str| json!({"type": "message", "message": {"role": role, "usage": {"input": 7}}});
    home.write(".pi/agent/sessions/p/1_c/a1/run-0/session.jsonl", lines(&[header.clone(), call("assistant")]));
    for parent in [vec![header.clone()], vec![header, call("toolResult")]] {
        home.write(".pi/agent/sessions/p/1_c.jsonl", lines(&parent));
        assert_eq!(total(&home, "pi")["subagent_tokens"], tokens(7, 0, 0, 0));
    }
}

#[test]
fn an_older_kimi_has_its_folder_and_context() {
    let home = Scratch::empty();
    let request = json!({"type": "llm.request", "agentId": "main", "time": 1, "model": "kimi-k2.6"});
    let call = json!({"type": "usage.record", "time": 2, "usageScope": "turn", "usage": {"inputOther": 131_072}});
    let path = home.write(".kimi-code/sessions/p/c/agents/main/wire.jsonl", lines(&[request, call]));
    home.write(".kimi-code/sessions/p/c/state.json", json!({"title": "Cart", "workDir": "/shop"}).to_string());
    assert_eq!(json!([only(&home)["cwd"], transcript(&home, &path)["context_percent"]]), json!(["/shop", 50.0]));
}

#[test]
fn qwens_fork_has_only_its_own_calls_and_its_recorded_window() {
    let home = Scratch::with_stores();
    let usage = transcript(&home, &home.find(&["1b0ebd83"]));
    let seen = json!([usage["model"], usage["context_percent"], usage["tokens"]]);
    assert_eq!(seen, json!(["mock-1", 0.6, tokens(1200, 27, 0, 0)]));
}

#[test]
fn groks_cache_writes_and_cost_are_read() {
    let home = Scratch::empty();
    let usage = json!({"inputTokens": 100, "cachedReadTokens": 60, "cacheCreationTokens": 10, "costUsdTicks": 5_000_000_000_u64});
    let params =
        json!({"update": {"sessionUpdate": "turn_completed", "usage": usage}, "_meta": {"agentTimestampMs": 1}});
    home.write(".grok/sessions/p/c/updates.jsonl", lines(&[json!({"method": "session/update", "params": params})]));
    let total = total(&home, "grok");
    assert_eq!(json!([total["tokens"], total["cost"]]), json!([tokens(30, 0, 60, 10), 0.5]));
}

#[test]
fn a_compressed_rollout_reads_as_the_plain_one_and_an_archived_one_still_counts() {
    let home = Scratch::with_stores();
    let plain = home.find(&["8303db"]);
    let seen = |path: &Path| {
        let [mut listed] = list(&home, &["8303db"]).try_into().unwrap();
        listed["path"].take();
        (listed, transcript(&home, path), total(&home, "codex"))
    };
    let (expected, bytes) = (seen(&plain), fs::read(&plain).unwrap());
    let frames = bytes.chunks(40_000).flat_map(|frame| compress_to_vec(frame, CompressionLevel::Fastest));
    let packed = home.write(plain.with_extension("jsonl.zst"), frames.collect::<Vec<u8>>());
    assert_eq!(seen(&packed), expected, "beside the plain one");
    fs::remove_file(&plain).unwrap();
    assert_eq!(seen(&packed), expected);

    home.write(Path::new(".codex/archived_sessions").join(plain.file_name().unwrap()), bytes);
    fs::write(&packed, "damaged").unwrap();
    assert_eq!(total(&home, "codex"), expected.2);
    assert!(text(&home, &["history"]).contains("8303db.jsonl.zst: "));
}

#[test]
fn opencodes_database_is_found_under_any_channels_name_and_a_copy_counts_once() {
    let home = Scratch::with_stores();
    let seen = || (list(&home, &["opencode", "shop"]).len(), total(&home, "opencode"));
    let expected = seen();
    fs::copy(home.path(DATABASE), home.path(DATABASE).with_file_name("opencode-stable.db")).unwrap();
    assert_eq!(seen(), expected);
    fs::remove_file(home.path(DATABASE)).unwrap();
    assert_eq!(seen(), expected);
    let named = json(&home, &[("OPENCODE_DB", "opencode-stable.db"), ("PWD", "/")], &["usage", "--agent", "opencode"]);
    assert_eq!(named["total"], expected.1);
}

#[test]
fn a_store_says_what_it_holds_that_cannot_be_read() {
    for path in [
        ".codex/sessions/rollout-1.json",
        ".copilot/history-session-state/session_a_1.json",
        ".local/share/opencode/storage/session/p/ses_a.json",
        ".qwen/tmp/p/chats/session-1.json",
    ] {
        let home = Scratch::empty();
        home.write(path, "{}");
        for verb in ["history", "usage"] {
            assert!(text(&home, &[verb]).contains(&format!("{path}: it is in an older format")), "{path}");
        }
    }
    let home = Scratch::with_stores();
    home.write(".local/share/opencode/storage/session/p/ses_d5354330cffeJCr7MMu2vHkrzK.json", "{}");
    assert_eq!(json(&home, &[], &["history"])["warnings"], json!([]), "opencode has converted that one");
    let newer =
        "CREATE TABLE IF NOT EXISTS session_message AS SELECT id AS session_id, 'assistant' AS type FROM session;
        DELETE FROM message";
    rusqlite::Connection::open(home.path(DATABASE)).unwrap().execute_batch(newer).unwrap();
    assert!(text(&home, &["usage"]).contains("of its sessions are in a newer form"));
}

#[test]
fn a_repository_of_dotfiles_is_not_the_project_of_every_folder_at_home() {
    let home = Scratch::empty();
    home.write(".git/HEAD", "");
    home.write("shop/.git/HEAD", "");
    for (place, (folder, context)) in [("notes", 2), ("shop/src", 1)].into_iter().enumerate() {
        let mut answer = claude_answer("m", "", context);
        answer["cwd"] = json!(home.path(folder));
        home.write(format!(".claude/projects/p/{place}.jsonl"), lines(&[answer]));
    }
    let rows = json(&home, &[], &["usage", "--by", "project"])["rows"].clone();
    assert_eq!(json!([rows[0]["key"], rows[1]["key"]]), json!([home.path("notes"), home.path("shop")]));
}
