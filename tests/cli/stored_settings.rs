//! The settings, remotes and hooks that users stored with an earlier release.

use serde_json::{Value, json};
use zentry_test_support::{checkout, sandbox};

fn stored(name: &str) -> String {
    std::fs::read_to_string(checkout().join("tests/stored/0.1.0").join(name)).unwrap()
}

fn finding(report: &Value, name: &str) -> Value {
    let mut checks = report["checks"].as_array().unwrap().iter().filter(|check| check["name"] == name);
    let check = checks.next().unwrap();
    assert!(check["level"] == "ok" && checks.next().is_none(), "{report}");
    check["finding"].clone()
}

#[test]
fn the_first_releases_settings_and_remotes_open_whole() {
    let sandbox = sandbox!();
    for name in ["config.toml", "remotes.toml"] {
        sandbox.write(&format!(".config/zentry/{name}"), stored(name));
    }
    let report = sandbox.json(&["doctor"]);
    assert_eq!(finding(&report, "settings"), "~/.config/zentry/config.toml");
    assert_eq!(finding(&report, "keys"), "Alt a (switcher), Ctrl Alt n (next), F9 (history)");
    assert_eq!(finding(&report, "remotes"), "build.example, me@box.example; linked only while the sidecar runs");
    let fields = json!([
        {"name": "sessionId", "label": "Session", "type": "session", "required": true},
        {"name": "clientTty", "label": "Terminal client", "type": "text", "required": false},
    ]);
    let definition = json!({"name": "tmux", "fields": fields, "focus_command": ["zentry", "caller", "focus-tmux"]});
    let expected = json!({
        "sidebar": {"width": 34, "side": "right"},
        "keys": {"switcher": "Alt a", "next": "Ctrl Alt n", "fork": null, "history": "F9"},
        "sound": {"done": true, "blocked": true, "volume": 0.25, "mute": ["codex", "watcher"], "command": ["sh", "-c", "true"]},
        "alerts": {"desktop": false, "on_attention": ["true"]},
        "callers": {"require_id": true, "require_type": true, "allow_answers": true, "definitions": [definition]},
    });
    for (section, values) in expected.as_object().unwrap() {
        for (key, value) in values.as_object().unwrap() {
            assert_eq!(report["settings"][section].get(key), Some(value), "{section}.{key}");
        }
    }
}

#[test]
fn a_hook_that_the_first_release_installed_is_removed_byte_for_byte() {
    const SETTINGS: &str = ".claude/settings.json";
    let sandbox = sandbox!();
    sandbox.write(SETTINGS, stored("claude-settings.json"));
    // That release named a receipt by the FNV-1a hash of the settings' path.
    let mix = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    let hash = sandbox.path(SETTINGS).to_str().unwrap().bytes().fold(0xcbf2_9ce4_8422_2325, mix);
    sandbox.write(&format!(".local/state/zentry/integrations/{hash:016x}.json"), stored("receipt.json"));
    assert!(sandbox.zentry(&["integration", "uninstall", "claude"]).status.success());
    assert_eq!(sandbox.read(SETTINGS), "{\n  \"model\": \"opus\",\n  \"hooks\": {\n  }\n}\n");
}
