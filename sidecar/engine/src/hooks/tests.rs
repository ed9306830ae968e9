use std::sync::LazyLock;

use serde_json::json;

use super::*;
use crate::manifest::{Catalog, Source};

static CATALOG: LazyLock<Catalog> = LazyLock::new(Catalog::built_in);

fn recorded(file: &str) -> String {
    std::fs::read_to_string(format!("{}/../../tests/hooks/{file}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn payload(name: &str) -> Value {
    recorded(&format!("{name}.json")).parse().unwrap()
}

fn read(agent: &str, payload: Value) -> Result<HookEvent, Dropped> {
    interpret(CATALOG.get(agent).unwrap(), &Hook { payload, ..Hook::default() })
}

fn changed(name: &str, key: &str, value: Value) -> Result<HookEvent, Dropped> {
    let mut payload = payload(name);
    payload[key] = value;
    read(name.split('/').next().unwrap(), payload)
}

fn summary(event: &HookEvent) -> String {
    let flags =
        [(event.binds, "binds"), (event.ends, "ends"), (event.reminder, "reminder"), (event.continues, "continues")];
    let flags = flags.into_iter().filter(|(set, _)| *set).map(|(_, word)| word);
    let words: Vec<&str> = event.verdict.map(Verdict::name).into_iter().chain(flags).collect();
    format!("{}{}", words.join(" "), event.detail.as_ref().map(|detail| format!(": {detail}")).unwrap_or_default())
}

/// Each conversation's verdicts, without repeats.
fn timeline(agent: &str, conversation: &str) -> String {
    let lines = recorded(&format!("{agent}/sequence.jsonl"));
    let events = lines.lines().filter_map(|line| read(agent, line.parse::<Value>().unwrap()["payload"].take()).ok());
    let own = events.filter(|event| event.conversation.as_ref().unwrap().ends_with(conversation) && !event.reminder);
    let mut verdicts: Vec<&str> = own.filter_map(|event| event.verdict).map(Verdict::name).collect();
    verdicts.dedup();
    verdicts.join(" ")
}

#[test]
fn recorded_payloads_mean_what_happened() {
    assert_eq!(CATALOG.faults, [""; 0]);
    for line in recorded("meanings.txt").lines() {
        let (name, expected) = line.split_once(' ').unwrap_or((line, ""));
        let event = read(name.split('/').next().unwrap(), payload(name)).unwrap_or_else(|why| panic!("{name}: {why}"));
        assert_eq!(summary(&event), expected.trim(), "{name}");
        assert!(event.conversation.is_some(), "{name}");
    }
}

#[test]
fn recorded_sequences_give_the_turns_that_were_driven() {
    assert_eq!(timeline("claude", "c169"), "working blocked working idle");
    assert_eq!(timeline("claude", "8673"), "working idle working failed working idle");
    // Three turns end. The first stops twice more while its subagents run, and an interrupted one fires nothing.
    assert_eq!(timeline("claude", "2e80"), "working idle working idle working idle");
    assert_eq!(timeline("codex", "e57f"), "working blocked working idle");
    assert_eq!(timeline("codex", "03db"), "working idle working interrupted working idle working idle");
}

#[test]
fn an_event_names_its_files_and_window() {
    let stop = read("claude", payload("claude/Stop")).unwrap();
    let id = "2bba5543-89b1-4f35-bc95-97f0f15d9b75";
    assert_eq!(stop.conversation.as_deref(), Some(id));
    assert_eq!(stop.transcript, Some(format!("/home/dev/.claude/projects/-home-dev-shop/{id}.jsonl")));
    assert_eq!((stop.cwd.as_deref(), stop.context_window), (Some("/home/dev/shop"), Some(1_000_000)));
    assert_eq!(read("gemini", payload("gemini/SessionStart.resume")).unwrap().transcript, None);
    assert!(read("gemini", payload("gemini/BeforeAgent")).unwrap().transcript.is_some());
}

#[test]
fn a_background_shell_does_not_keep_the_turn_going() {
    let tasks = json!([{"type": "shell", "status": "running"}, {"type": "subagent", "status": "completed"}]);
    assert_eq!(summary(&changed("claude/Stop", "background_tasks", tasks).unwrap()), "idle");
}

#[test]
fn a_subagent_neither_binds_nor_ends_its_parents_turn() {
    let in_subagent = |name| summary(&changed(name, "subagent", json!("ses_child")).unwrap());
    assert_eq!(in_subagent("opencode/session.created"), "continues");
    assert_eq!(in_subagent("opencode/session.status.idle"), "continues");
    assert!(in_subagent("opencode/permission.asked").starts_with("blocked continues"));
    assert_eq!(read("claude", payload("claude/PostToolUse.in-subagent")).unwrap().context_window, None);
}

#[test]
fn a_subagent_with_an_id_of_its_own_names_its_parents_conversation() {
    for (name, parent) in
        [("copilot/Stop.in-subagent", "parent_agent_id"), ("opencode/chat.message.in-subagent", "root")]
    {
        let event = read(name.split('/').next().unwrap(), payload(name)).unwrap();
        assert_eq!(event.conversation.as_deref(), payload(name)[parent].as_str());
    }
}

#[test]
fn a_dialog_between_turns_says_nothing() {
    for name in ["pi/ui_prompt_start", "pi/ui_prompt_end"] {
        assert_eq!(changed(name, "idle", json!(true)).unwrap().verdict, None);
    }
}

#[test]
fn another_agent_running_the_hook_is_dropped() {
    let variables = vec!["HOME".into(), "GROK_HOOK_EVENT".into()];
    let hook = Hook { variables, payload: payload("claude/Stop"), ..Hook::default() };
    assert_eq!(interpret(CATALOG.get("claude").unwrap(), &hook), Err(Dropped::Foreign("GROK_HOOK_EVENT".into())));
    assert_eq!(read("claude", payload("grok/Stop")), Err(Dropped::Nameless));
    assert_eq!(changed("claude/Stop", "conversation_id", json!("a")), Err(Dropped::Foreign("conversation_id".into())));
}

#[test]
fn unreliable_and_unknown_events_are_dropped() {
    assert_eq!(read("claude", payload("claude/SubagentStop")), Err(Dropped::UnknownEvent("SubagentStop".into())));
    assert_eq!(read("copilot", payload("copilot/PermissionRequest")), Err(Dropped::Nameless));
    assert_eq!(read("codex", payload("codex/notify.title-thread")), Err(Dropped::Nameless));
    assert_eq!(read("claude", json!([1])), Err(Dropped::Nameless));
    assert_eq!(read("aider", json!({})), Err(Dropped::NoHooks));
    let unread = Hook { dropped: Some("cut\x1b off".into()), ..Hook::default() };
    assert_eq!(interpret(CATALOG.get("claude").unwrap(), &unread), Err(Dropped::Unread("cut off".into())));
}

#[test]
fn outside_text_is_made_safe() {
    for id in ["../../etc/passwd", "--dangerous", "a b", "a\x1b"] {
        assert!(matches!(changed("claude/Stop", "session_id", json!(id)), Err(Dropped::BadConversation(_))), "{id}");
    }
    assert!(!changed("claude/SessionStart", "session_id", json!("")).unwrap().binds);
    assert_eq!(changed("claude/Stop", "transcript_path", json!("relative.jsonl")).unwrap().transcript, None);
    let asked = changed("claude/PermissionRequest", "tool_input", json!({"command": "rm\x1b[2J\n x"})).unwrap();
    assert_eq!(asked.detail.as_deref(), Some("rm [2J x"));
}

#[test]
fn a_fault_in_a_manifests_hooks_names_the_remedy() {
    let fault = |installer: &str, when: &str| {
        let text = format!(
            "agent = 'mine'\n[hooks]\ninstaller = {installer}\nhome.default = '~/.mine'\nfile = 'a'\nfields.event = 'e'\n\
             [[hooks.event]]\nname = 'Stop'\nwhen = '{when}'\n"
        );
        Catalog::only(&[Source { name: "mine.toml".into(), bytes: text.into() }]).faults.concat()
    };
    assert_eq!(fault("{ kind = 'json-file', timeout = 5 }", "a = b"), "");
    assert!(fault("{ kind = 'json-file', timeout = 5 }", "a").contains("mine.toml:9: `a` is not a condition; write"));
    assert!(fault("{ kind = 'plugin', source = 'x.js' }", "a = b").contains("there is no plugin `x.js`; use"));
}
