//! Following conversations as their files grow.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use serde_json::{Value, json};
use zentry_engine::manifest::Verdict::{self, Blocked, Failed, Idle, Interrupted, Working};
use zentry_engine::transcript::Observation;

use super::scratch::{DATABASE, Scratch};
use super::*;

fn store(home: &Scratch, agent: &str) -> Store {
    let env = |variable: &str| (variable == "HOME").then(|| home.path("").into());
    Store::of(Catalog::built_in().get(agent).unwrap(), env).unwrap()
}

fn follow(home: &Scratch, agent: &str, id: &str) -> Tail {
    let store = store(home, agent);
    let listed = store.list(0, &mut Cache::default()).conversations;
    store.tail(&store.locate(&listed.iter().find(|found| found.id.contains(id)).unwrap().id).unwrap())
}

fn append(path: &Path, bytes: impl AsRef<[u8]>) {
    File::options().append(true).open(path).unwrap().write_all(bytes.as_ref()).unwrap();
}

/// What is observed after each line, as a recorded file is written again.
fn replay(agent: &str, id: &str, file: &str) -> Vec<Observation> {
    let home = Scratch::with_stores();
    let (mut tail, path) = (follow(&home, agent, id), home.find(&[id, file]));
    let lines = fs::read_to_string(&path).unwrap();
    fs::write(&path, "").unwrap();
    let after = |line| {
        append(&path, line);
        tail.poll().unwrap()
    };
    lines.split_inclusive('\n').map(after).collect()
}

fn changes<T: PartialEq>(observations: &[Observation], of: impl Fn(&Observation) -> Option<T>) -> Vec<T> {
    let mut values: Vec<T> = observations.iter().filter_map(of).collect();
    values.dedup();
    values
}

#[test]
fn every_format_gives_a_turns_final_answer() {
    let home = Scratch::with_stores();
    let known = [("codex", "Answer to: raelc retfA"), ("grok", "Saved."), ("kimi", "Saved.")];
    for agent in ["claude", "codex", "copilot", "gemini", "grok", "kimi", "opencode", "pi", "qwen"] {
        let store = store(&home, agent);
        let answer = |found: &Conversation, since| store.answers(found, Answers::to(since)).unwrap().text();
        let listed = store.list(0, &mut Cache::default()).conversations;
        let answers: Vec<String> =
            listed.iter().flat_map(|found| [answer(found, None), answer(found, Some(0))]).flatten().collect();
        assert!(!answers.is_empty(), "{agent}");
        assert!(known.iter().all(|(name, text)| *name != agent || answers.iter().any(|it| it == text)), "{answers:?}");
        let is_a_prompt = |answer: &String| listed.iter().any(|found| found.first_prompt.as_ref() == Some(answer));
        assert!(!answers.iter().any(is_a_prompt), "{answers:?}");
        assert!(listed.iter().all(|found| answer(found, Some(u64::MAX)).is_none()), "{agent}");
    }
}

#[test]
fn any_split_into_appended_chunks_reads_as_the_whole_does() {
    let (home, mut random, mut tried) = (Scratch::with_stores(), fastrand::Rng::with_seed(7), 0);
    for agent in ["claude", "codex", "copilot", "gemini", "grok", "kimi", "pi", "qwen"] {
        let store = store(&home, agent);
        for conversation in store.list(0, &mut Cache::default()).conversations {
            let (whole, bytes) = (store.tail(&conversation).poll().unwrap(), fs::read(&conversation.path).unwrap());
            assert_eq!(whole.skipped, Default::default(), "{conversation:?}");
            for longest in [200, 3000, 40_000] {
                fs::write(&conversation.path, "").unwrap();
                let (mut tail, mut rest) = (store.tail(&conversation), bytes.as_slice());
                while !rest.is_empty() {
                    tail.poll().unwrap();
                    append(&conversation.path, rest.split_off(..random.usize(1..=longest).min(rest.len())).unwrap());
                }
                assert_eq!(tail.poll().unwrap(), whole, "{conversation:?}");
            }
            tried += 1;
        }
    }
    assert_eq!(tried, 39);
}

#[test]
fn truncation_replacement_and_removal_are_survived() {
    let home = Scratch::with_stores();
    let (mut tail, path) = (follow(&home, "claude", "2bba5543"), home.find(&["2bba5543"]));
    let input = |tail: &mut Tail| tail.poll().unwrap().usage.tokens.map(|tokens| tokens.input);
    assert_eq!(input(&mut tail), Some(114));
    fs::write(&path, fs::read(home.find(&["f931485c"])).unwrap()).unwrap();
    assert_eq!(input(&mut tail), Some(263), "rewritten in place, and longer");
    fs::write(&path, "").unwrap();
    assert_eq!(input(&mut tail), None);
    fs::remove_file(&path).unwrap();
    assert!(tail.poll().is_err());
    fs::rename(home.find(&["b212f14f"]), &path).unwrap();
    assert_eq!(input(&mut tail), Some(149));
}

#[test]
fn event_logs_tell_the_state_of_the_turn() {
    let cases: [(_, _, _, &[Verdict]); 5] = [
        (
            "codex",
            "8303db",
            "rollout",
            &[Working, Idle, Working, Interrupted, Working, Idle, Working, Idle, Working, Idle],
        ),
        ("copilot", "d37e8e85", "events", &[Working, Idle, Working, Blocked, Working, Idle, Working, Idle]),
        ("grok", "01a2acb6-4a84", "events", &[Working, Blocked, Working, Interrupted]),
        ("kimi", "c1e3e31f", "wire", &[Working, Blocked, Working, Idle]),
        ("claude", "f931485c", "jsonl", &[]),
    ];
    for (agent, id, file, verdicts) in cases {
        let seen = replay(agent, id, file);
        assert_eq!(changes(&seen, |it| Some(it.turn.as_ref()?.verdict)), verdicts, "{agent}");
        assert!(seen.last().unwrap().turn_started > Some(1_798_000_000_000), "{agent}");
        assert_eq!(seen.last().unwrap().tool, None);
    }
}

#[test]
fn background_subagents_run_until_their_notification_and_compaction_shrinks_the_context() {
    let seen = replay("claude", "ac96b59e", "c812e80.jsonl");
    let running = |it: &Observation| Some(it.usage.subagents.as_ref()?.iter().filter(|it| !it.done).count());
    assert_eq!(changes(&seen, running), [0, 1, 2, 1, 0]);
    assert!(seen.iter().any(|it| running(it) == Some(2) && it.tool.is_none()));
    assert_eq!(changes(&seen, |it| it.tool.clone()), ["Skill", "Agent"]);
    assert_eq!(changes(&seen, |it| it.skill.clone()), ["release-notes"]);
    assert!(changes(&seen, |it| it.usage.context_tokens).ends_with(&[3389, 25_641]));
}

#[test]
fn an_interrupt_of_claude_stands_until_the_next_turn() {
    let seen = replay("claude", "d3829c77", "jsonl");
    assert_eq!(changes(&seen, |it| Some(it.turn_interrupted.is_some())), [false, true, false]);
}

#[test]
fn an_api_error_stands_until_the_next_turn() {
    let seen = replay("claude", "d3829c77", "jsonl");
    let reasons = changes(&seen, |it| it.failure.as_ref()?.detail.clone());
    assert!(reasons.len() == 1 && reasons[0].starts_with("API Error: 500"), "{reasons:?}");
    assert_eq!(seen.last().unwrap().failure, None);

    let home = Scratch::with_stores();
    let ended = json!({"type": "task_complete", "error": {"message": r#"{"error": {"message": "Rate\nlimit"}}"#}});
    append(&home.find(&["8303db"]), format!("{}\n", json!({"type": "event_msg", "timestamp": 5, "payload": ended})));
    let turn = follow(&home, "codex", "8303db").poll().unwrap().turn.unwrap();
    assert_eq!((turn.verdict, turn.at, turn.detail.as_deref()), (Failed, 5, Some("Rate limit")));
}

#[test]
fn shells_and_workflows_end_with_their_notification_or_their_process() {
    let home = Scratch::with_stores();
    let (mut tail, path) = (follow(&home, "claude", "2bba5543"), home.find(&["2bba5543"]));
    let write = |record: Value| append(&path, format!("{record}\n"));
    let result = |call: &str, result: Value| json!({"type": "user", "timestamp": 10, "message": {"content": [{"tool_use_id": call}]}, "toolUseResult": result});
    write(result("t1", json!({"backgroundTaskId": "b1"})));
    write(result("t2", json!({"backgroundTaskId": "b2"})));
    write(result("t3", json!({"status": "async_launched", "taskId": "w1", "workflowName": "audit"})));
    let running = |tail: &mut Tail| tail.poll().map(|it| (it.background_shells, it.workflow)).unwrap();
    assert_eq!(running(&mut tail), (Some(2), Some("audit".into())));
    assert_eq!(running(&mut follow(&home, "claude", "2bba5543").since_process_start(11)), (Some(0), None));

    write(result("t4", json!({"message": "Stopped", "task_id": "b2"})));
    write(
        json!({"type": "queue-operation", "content": "<task-notification><task-id>w1</task-id><status>failed</status>"}),
    );
    assert_eq!(running(&mut tail), (Some(1), None));
}

#[test]
fn a_database_is_followed_while_its_writer_holds_it_open() {
    const ID: &str = "ses_d5352f13effeWBgyAKdDanw7Ev";
    let home = Scratch::with_stores();
    let mut tail = follow(&home, "opencode", ID);
    let usage = tail.poll().unwrap().usage;
    assert_eq!((usage.model.as_deref(), usage.context_tokens), (Some("mock-1"), Some(1280)));

    let writer = rusqlite::Connection::open(home.path(DATABASE)).unwrap();
    let message =
        json!({"role": "assistant", "cost": 0.5, "tokens": {"input": 7}, "time": {"created": 1_900_000_000_000_u64}});
    writer.execute("INSERT INTO message VALUES ('m', ?1, 1900000000000, 1, ?2)", (ID, message.to_string())).unwrap();
    let part = json!({"type": "tool", "tool": "bash", "state": {"status": "running"}});
    writer.execute("INSERT INTO part VALUES ('p', 'm', ?1, 1, 1, ?2)", (ID, part.to_string())).unwrap();
    let seen = tail.poll().unwrap();
    assert_eq!((seen.usage.tokens.unwrap().input, seen.cost, seen.tool.as_deref()), (207, Some(0.5), Some("bash")));
}

#[test]
fn a_read_that_a_starting_writer_overlaps_is_made_again() {
    let home = Scratch::with_stores();
    let (path, mut writer) = (home.path(DATABASE), None);
    let parts = database::query(&path, |connection| {
        let parts = connection.query_row("SELECT count(*) FROM part", [], |row| row.get::<_, u32>(0));
        writer.get_or_insert_with(|| {
            let writer = rusqlite::Connection::open(&path).unwrap();
            writer.execute_batch("DELETE FROM part; VACUUM; PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
            writer
        });
        parts
    });
    assert_eq!(parts, Ok(0));
}

#[test]
fn a_document_is_followed_as_it_is_rewritten_and_into_the_log_that_succeeds_it() {
    let home = Scratch::empty();
    let answer = |id: &str| json!({"id": id, "type": "gemini", "tokens": {"input": 10}});
    let header = |messages: &[Value]| json!({"sessionId": "aaaaaaaa-1", "projectHash": "0", "messages": messages});
    let name = ".gemini/tmp/shop/chats/session-1-aaaaaaaa.json";
    home.write(name, format!("{:#}", header(&[answer("a")])));
    let mut tail = follow(&home, "gemini", "aaaaaaaa");
    let mut input = || tail.poll().unwrap().usage.tokens.unwrap().input;
    assert_eq!(input(), 10);
    home.write(name, format!("{:#}", header(&[answer("a"), answer("b")])));
    assert_eq!(input(), 20);
    home.write(format!("{name}l"), format!("{}\n{}\n{}\n{}\n", header(&[]), answer("a"), answer("b"), answer("c")));
    assert_eq!(input(), 30);
}

#[test]
fn opencodes_window_comes_from_its_configuration_then_its_catalogue() {
    let home = Scratch::with_stores();
    let window = || follow(&home, "opencode", "ses_d5352f13e").poll().unwrap().context_window;
    assert_eq!(window(), None);
    home.write(".cache/opencode/models.json", r#"{"mock": {"models": {"mock-1": {"limit": {"context": 5000}}}}}"#);
    assert_eq!(window(), Some(5000));
    let config = r#"{/* mine */ "provider": {"mock": {"models": {"mock-1": {"limit": {"context": 4000},}}}}}"#;
    home.write(".config/opencode/opencode.jsonc", config);
    assert_eq!(window(), Some(4000));
}

#[test]
fn a_list_can_be_limited_to_recent_files_and_an_absent_id_says_why() {
    let home = Scratch::with_stores();
    File::open(home.find(&["01a2aca9-1c8d"])).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    let store = store(&home, "pi");
    let recent = store.list(1, &mut Cache::default()).conversations;
    assert_eq!(recent.len(), 1);
    assert_eq!(recent[0].parent.as_deref(), Some("01a2aca9-1c8d-7328-9d5c-fe0078fbe3ab"));
    assert!(store.locate("new").unwrap_err().to_string().contains("until the first prompt"));
    assert!(
        ["*", "../x", ""].iter().all(|id| store.locate(id).unwrap_err().to_string().contains("not a conversation"))
    );
}

#[test]
fn following_the_recent_conversations_does_not_pile_up_the_old_ones() {
    let home = Scratch::with_stores();
    let early = std::time::UNIX_EPOCH + std::time::Duration::from_millis(5);
    File::open(home.find(&["01a2aca9-1c8d"])).unwrap().set_modified(early).unwrap();
    let (store, mut cache) = (store(&home, "pi"), Cache::default());
    assert_eq!((store.recent(5, &mut cache).len(), cache.entries.len()), (2, 2));
    assert_eq!((store.recent(6, &mut cache).len(), cache.entries.len()), (1, 1));
}

#[test]
fn an_approval_that_may_be_granted_unseen_does_not_block_at_once() {
    let home = Scratch::with_stores();
    let mut tail = follow(&home, "grok", "01a2acb6-4a84");
    append(&home.find(&["01a2acb6-4a84", "events"]), "{\"ts\":1000,\"type\":\"permission_requested\"}\n");
    let verdicts = [1040, 1500].map(|now| tail.poll_at(now).unwrap().turn.map(|turn| turn.verdict));
    assert_eq!(verdicts, [None, Some(Blocked)]);
}

#[test]
fn a_fork_of_a_cleared_conversation_inherits_from_it_and_not_from_the_one_it_names() {
    let home = Scratch::with_stores();
    let cleared = home.find(&["adf541ce"]);
    // File times are coarse, and the fork must be the younger.
    std::thread::sleep(std::time::Duration::from_millis(20));
    fs::write(cleared.with_file_name("fork.jsonl"), fs::read_to_string(&cleared).unwrap().replace("adf541ce", "fork"))
        .unwrap();
    let input = |id| follow(&home, "claude", id).poll().unwrap().usage.tokens.map(|tokens| tokens.input);
    assert_eq!([input("adf541ce"), input("fork")], [Some(303), None]);
}

#[test]
fn a_failure_gains_its_reason_from_the_other_log() {
    let home = Scratch::with_stores();
    let mut tail = follow(&home, "grok", "01a2acb6-4a84");
    let mut after = |file: &str, record: Value| {
        append(&home.find(&["01a2acb6-4a84", file]), format!("{record}\n"));
        tail.poll().unwrap().failure.map(|failure| failure.detail)
    };
    let (started, ended) = (
        |ts: u64| json!({"ts": ts, "type": "turn_started"}),
        json!({"ts": 30, "type": "turn_ended", "outcome": "error"}),
    );
    let update = json!({"sessionUpdate": "turn_completed", "stop_reason": "error", "agent_result": "429"});
    let reason = json!({"method": "session/update", "params": {"update": update, "_meta": {"agentTimestampMs": 11}}});
    assert_eq!(after("events", started(10)), None);
    assert_eq!(after("events", ended.clone()), Some(None));
    assert_eq!(after("updates", reason), Some(Some("429".into())));
    assert_eq!(after("events", started(20)), None);
    assert_eq!(after("events", ended), Some(None), "an earlier turn's reason is not this one's");
}

#[test]
fn a_foreground_subagent_of_the_older_tool_ends_with_its_result() {
    let home = Scratch::with_stores();
    let (mut tail, path) = (follow(&home, "claude", "2bba5543"), home.find(&["2bba5543"]));
    let mut after = |kind: &str, block: Value| {
        append(&path, format!("{}\n", json!({"type": kind, "message": {"content": [block]}})));
        json!(tail.poll().unwrap().usage.subagents)
    };
    let call = json!({"type": "tool_use", "id": "t", "name": "Task", "input": {"subagent_type": "Plan", "description": "Look"}});
    let subagent = |done: bool| json!([{"type": "Plan", "description": "Look", "done": done, "tokens": null}]);
    assert_eq!(after("assistant", call), subagent(false));
    assert_eq!(after("user", json!({"type": "tool_result", "tool_use_id": "t"})), subagent(true));
}

#[test]
fn a_file_is_edited_only_once_its_tool_call_has_succeeded() {
    let home = Scratch::with_stores();
    // Each agent wrote yes.txt, and was then refused or failed at no.txt.
    for agent in ["claude", "codex", "copilot", "gemini", "kimi", "opencode", "pi", "qwen"] {
        let lines = fs::read_to_string(super::scratch::fixtures().join(format!("edits/{agent}.jsonl"))).unwrap();
        let mut reader = Reader::new(store(&home, agent).layout.format, Depth::Everything);
        reader.push(lines.replace("/home/dev/shop/yes", "src/../yes").as_bytes());
        let edited = reader.digest.edits.list(Some("/work"));
        assert!(lines.contains("no.txt") && edited.iter().all(|edit| edit.at.is_some()), "{agent}");
        assert_eq!(edited.iter().map(|edit| &edit.path).collect::<Vec<_>>(), ["/work/yes.txt"], "{agent}");
    }
}

#[test]
fn a_brief_quotes_every_formats_prompts_and_a_databases_earlier_patch() {
    let home = Scratch::with_stores();
    let patch = "*** Begin Patch\n*** Update File: a.rs\n*** Move to: b.rs\n*** End Patch";
    let part =
        json!({"type": "tool", "tool": "apply_patch", "state": {"status": "completed", "input": {"patchText": patch}}});
    let add = "INSERT INTO part SELECT 'p' || id, min(id), session_id, 0, 0, ?1 FROM message GROUP BY session_id";
    rusqlite::Connection::open(home.path(DATABASE)).unwrap().execute(add, [part.to_string()]).unwrap();
    for agent in ["claude", "codex", "copilot", "gemini", "grok", "kimi", "opencode", "pi", "qwen"] {
        let store = store(&home, agent);
        let listed = store.list(0, &mut Cache::default()).conversations;
        let found = listed.iter().find(|it| it.first_prompt.is_some() && it.is_resumable()).unwrap();
        let brief = store.brief(found, "/home/dev/shop").unwrap();
        assert!(brief.contains(&format!("first:\n\n> {}\n", found.first_prompt.as_ref().unwrap())), "{brief}");
        assert_eq!(brief.contains("\n- b.rs\n- a.rs\n"), agent == "opencode", "{brief}");
    }
}
