use serde_json::{Value, json};
use zentry_wire::caller::TmuxPane;

use super::*;
use crate::config::Config;

const DEFINED: &str = r#"
[callers.definitions.tmux]
focus_command = ["zentry", "caller", "focus-tmux"]
[callers.definitions.tmux.fields]
sessionId = { label = "Session", type = "session", required = true }
windowId = { label = "Window", type = "window", required = true }
paneId = { label = "Pane", type = "pane", required = true }
clientTty = { label = "Terminal client", type = "text" }

[callers.definitions.editor.fields]
pane_id = { type = "pane", required = true }
"#;
const IDS: &str = r#"{"sessionId":"$1","windowId":"@2","paneId":"%42"}"#;

struct Desk {
    known: Registry,
    rules: Callers,
    found: CallerOrigin,
}

impl Desk {
    fn new(switches: &str, definitions: &str) -> Self {
        let source = format!("[callers]\n{switches}\n{definitions}");
        let config = Config::parse(source.as_bytes(), "config.toml".as_ref()).unwrap();
        assert_eq!(config.warnings, [""; 0]);
        Self { known: Registry::default(), rules: config.callers, found: CallerOrigin::default() }
    }

    fn enter_tmux(&mut self, session_name: &str) {
        let [socket, session_id, window_id, pane_id, session_name] =
            ["/s", "$1", "@2", "%42", session_name].map(String::from);
        let pane = TmuxPane { socket, server_pid: 5, session_id, session_name, window_id, pane_id, pane_pid: 6 };
        self.found.origin = Some(Terminal::Tmux(pane));
    }

    fn call(&mut self, identity: Value) -> Result<Value, Error> {
        let caller = accept(serde_json::from_value(identity).unwrap(), &self.found, &self.known, &self.rules)?;
        self.known.remember(&caller);
        Ok(json!(caller))
    }

    fn refusal(&mut self, identity: Value) -> String {
        let error = self.call(identity).unwrap_err();
        assert_eq!(error.code, Code::CallerRequired);
        error.message
    }
}

fn ids() -> Value {
    serde_json::from_str(IDS).unwrap()
}

#[test]
fn by_default_no_caller_needs_an_id_or_a_type() {
    let mut desk = Desk::new("", "");
    assert_eq!(desk.call(json!({})).unwrap()["agentId"], Value::Null);
    assert_eq!(desk.call(json!({"agentId": "a", "agentType": "undefined"})).unwrap()["agentType"], "undefined");
    assert_eq!(desk.known.callers.len(), 1);
}

#[test]
fn with_no_types_the_example_is_only_an_id() {
    assert!(Desk::new("require_id = true", "").refusal(json!({})).ends_with(r#"Expected JSON: {"agentId":"<id>"}"#));
}

#[test]
fn the_example_has_the_first_types_required_fields_as_placeholders_and_lists_the_other_types() {
    let mut desk = Desk::new("require_id = true", DEFINED);
    desk.enter_tmux("work");
    let example = r#"{"agentId":"<id>","agentType":"tmux","agentData":{"sessionId":"<session>","windowId":"<window>","paneId":"<pane>"}}"#;
    assert!(desk.refusal(json!({})).ends_with(&format!("Expected JSON: {example} Other types: editor")));
    let of_editor = r#"Expected JSON: {"agentId":"<id>","agentType":"editor","agentData":{"pane_id":"<pane>"}}"#;
    assert!(desk.refusal(json!({"agentType": "editor"})).ends_with(of_editor));
}

#[test]
fn required_fields_are_checked_for_a_supplied_type_and_spelled_as_defined() {
    let mut desk = Desk::new("", DEFINED);
    assert!(desk.refusal(json!({"agentType": "editor", "agentData": {"paneId": "1"}})).contains("lacks pane_id"));
    desk.call(json!({"agentType": "editor", "agentData": {"pane_id": "1"}})).unwrap();
}

#[test]
fn a_required_type_must_be_a_defined_one() {
    let mut desk = Desk::new("require_type = true", DEFINED);
    assert!(desk.refusal(json!({"agentId": "a"})).contains("agentType is required"));
    assert!(desk.refusal(json!({"agentType": "other"})).contains("`other` is not defined"));
    assert!(Desk::new("require_type = true", "").refusal(json!({"agentType": "x"})).contains("[callers.definitions]"));
}

#[test]
fn a_known_id_may_leave_out_its_context_and_a_new_one_may_not() {
    let mut desk = Desk::new("require_type = true", DEFINED);
    let first = desk.call(
        json!({"agentId": "a", "agentType": "tmux", "agentData": ids(), "agentName": "Ann", "agentPurpose": "index"}),
    );
    assert_eq!(desk.call(json!({"agentId": "a"})), first);
    desk.refusal(json!({"agentId": "b"}));
    let other = desk.call(json!({"agentId": "b", "agentType": "editor", "agentData": {"pane_id": "1"}})).unwrap();
    assert_eq!(
        (&other["agentName"], &other["agentPurpose"], &other["label"]),
        (&Value::Null, &Value::Null, &json!("b"))
    );
}

#[test]
fn a_new_map_replaces_the_old_and_a_refused_one_changes_nothing() {
    let mut desk = Desk::new("", DEFINED);
    let mut with_tty = ids();
    with_tty["clientTty"] = "/dev/pts/3".into();
    desk.call(json!({"agentId": "a", "agentType": "tmux", "agentData": with_tty})).unwrap();
    assert!(desk.refusal(json!({"agentId": "a", "agentData": {"paneId": "%1"}})).contains("lacks sessionId, windowId"));
    assert_eq!(desk.call(json!({"agentId": "a"})).unwrap()["agentData"], with_tty);
    assert_eq!(desk.call(json!({"agentId": "a", "agentData": ids()})).unwrap()["agentData"], ids());
}

#[test]
fn a_change_of_type_clears_data_and_origin_and_keeps_the_name() {
    let mut desk = Desk::new("", "");
    desk.enter_tmux("work");
    desk.call(json!({"agentId": "a", "agentType": "tmux", "agentName": "Ann"})).unwrap();
    desk.found.origin = None;
    assert_eq!(desk.call(json!({"agentId": "a"})).unwrap()["origin"]["paneId"], "%42");
    let changed = desk.call(json!({"agentId": "a", "agentType": "editor"})).unwrap();
    assert_eq!(
        [&changed["agentData"], &changed["origin"], &changed["agentName"]],
        [&Value::Null, &Value::Null, &json!("Ann")]
    );
}

#[test]
fn a_shell_opts_in_to_its_tmux_ids_and_each_call_refreshes_the_sessions_name() {
    let mut desk = Desk::new("", DEFINED);
    desk.enter_tmux("work");
    assert_eq!(desk.call(json!({"agentId": "a"})).unwrap()["agentData"], Value::Null);
    let data = desk.call(json!({"agentId": "a", "agentType": "tmux"})).unwrap()["agentData"].clone();
    assert_eq!(data, json!({"sessionId": "$1", "sessionName": "work", "windowId": "@2", "paneId": "%42"}));
    desk.enter_tmux("renamed");
    assert_eq!(desk.call(json!({"agentId": "a"})).unwrap()["agentData"]["sessionName"], "renamed");
    assert!(desk.refusal(json!({"agentType": "editor"})).contains("pane_id"), "custom fields are never filled in");
}

#[test]
fn a_thread_is_the_default_id_and_needs_no_opt_in() {
    let mut desk = Desk::new("require_id = true\nrequire_type = true", DEFINED);
    desk.enter_tmux("work");
    desk.found.thread = Some("thread-1".into());
    let caller = desk.call(json!({})).unwrap();
    assert_eq!([&caller["agentId"], &caller["agentData"]["paneId"]], ["thread-1", "%42"]);
    assert_eq!(desk.call(json!({"agentId": "mine"})).unwrap()["agentId"], "mine");
}

#[test]
fn supplied_terminal_ids_must_agree_with_ancestry_and_never_make_an_origin() {
    let mut desk = Desk::new("", DEFINED);
    let claim = |pane: &str| json!({"agentId": "a", "agentType": "tmux", "agentData": {"sessionId": "$1", "windowId": "@2", "paneId": pane}});
    assert_eq!(desk.call(claim("%42")).unwrap()["origin"], Value::Null);
    desk.enter_tmux("work");
    assert_eq!(desk.call(claim("%7")).unwrap_err().code, Code::CallerMismatch);
    assert_eq!(desk.call(claim("%42")).unwrap()["origin"]["kind"], "tmux");
    desk.found.origin = None;
    assert_eq!(desk.call(claim("%7")).unwrap()["origin"], Value::Null, "the old origin is not that pane");
    desk.found.origin = Some(Terminal::Zellij { server_pid: 1, session_name: "z".into(), pane_id: 42 });
    assert_eq!(desk.call(claim("%42")).unwrap_err().code, Code::CallerMismatch);
}

#[test]
fn a_focus_command_gets_the_context_and_each_field_by_its_type() {
    let mut desk = Desk::new("", DEFINED);
    desk.enter_tmux("work");
    desk.call(json!({"agentId": "a", "agentType": "tmux", "agentData": {"clientTty": "/dev/pts/3"}})).unwrap();
    let given = focus::variables(desk.known.get("a").unwrap(), &desk.rules.definitions[0]);
    let given: BTreeMap<&str, &str> =
        given.iter().map(|(name, value)| (name.trim_start_matches("ZENTRY_AGENT_"), &**value)).collect();
    let plain = ["ID", "TYPE", "SESSION_ID", "WINDOW_ID", "PANE_ID", "FIELD_CLIENT_TTY"].map(|name| given[name]);
    assert_eq!(plain, ["a", "tmux", "$1", "@2", "%42", "/dev/pts/3"]);
    assert!(given["DATA"].contains(r#""paneId":"%42""#) && given["ORIGIN"].contains(r#""panePid":6"#), "{given:?}");
}

#[test]
fn identity_text_loses_its_control_characters_and_has_a_limit() {
    let mut desk = Desk::new("", "");
    assert_eq!(desk.call(json!({"agentName": "a\x1b[2J\u{202e}b"})).unwrap()["label"], "a\u{fffd}[2J\u{fffd}b");
    assert_eq!(desk.call(json!({"agentId": "x".repeat(201)})).unwrap_err().code, Code::BadRequest);
}
