use serde_json::Value;
use zentry_test_support::{Sandbox, sandbox};

const CONFIG: &str = ".config/zentry/config.toml";

/// The checks of this name that are not `ok`. Each has a remedy.
fn flagged(sandbox: &Sandbox, name: &str) -> Vec<Value> {
    let mut checks = sandbox.json(&["doctor"])["checks"].as_array().unwrap().clone();
    checks.retain(|check| check["name"] == name && check["level"] != "ok");
    assert!(checks.iter().all(|check| check["remedy"].is_string()), "{checks:?}");
    checks
}

#[test]
fn after_setup_there_is_no_problem() {
    let sandbox = sandbox!();
    assert!(sandbox.zentry(&["setup"]).status.success());
    let output = sandbox.zentry(&["doctor"]);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
}

#[test]
fn the_manuals_defaults_are_the_defaults_and_all_known() {
    let sandbox = sandbox!();
    let defaults = sandbox.json(&["doctor"])["settings"].clone();
    let written = include_str!("../../docs/configuration.md").split("```").nth(1).unwrap().trim_start_matches("toml");
    sandbox.write(CONFIG, written);
    assert_eq!(flagged(&sandbox, "settings"), [Value::Null; 0]);
    assert_eq!(sandbox.json(&["doctor"])["settings"], defaults);
    let sections = serde_json::to_value(written.parse::<toml::Table>().unwrap()).unwrap();
    for (name, section) in sections.as_object().unwrap().iter().filter(|(_, section)| section.is_object()) {
        assert_eq!(defaults[name], *section, "{name}");
    }
}

#[test]
fn a_fault_in_the_settings_has_its_line_and_cause() {
    let sandbox = sandbox!();
    for (config, level, finding) in [
        ("[sound]\ndone = \n", "problem", "config.toml:2: "),
        ("[sound]\n\ndone = 'maybe'\n", "problem", "config.toml:3: "),
        ("[sound]\nvolume = -1\n", "problem", "config.toml:2: "),
        ("[sound]\nvolume = nan\n", "problem", "config.toml:2: "),
        ("[sidebar]\nwidth = 0\n", "problem", "config.toml:2: "),
        ("[sidebar]\nside = 'top'\n", "problem", "config.toml:2: "),
        ("[keys]\nnext = 'Hyper x'\n", "problem", "config.toml:2: "),
        ("[keys]\nnext = 'a'\n", "problem", "change one"),
        ("[keys]\nleader = 'a'\n", "problem", "config.toml:2: `a` is needed for typing"),
        ("[keys]\nnext = 'Enter'\n", "problem", "config.toml:2: `Enter` is needed for typing"),
        ("[keys]\nnext = 'Shift F5'\n", "warning", "Shift F5 is keys.next, so there is no leader"),
        ("format = 2\n", "problem", "format 2"),
        ("[sound]\nvolme = 1\n", "warning", "config.toml:2: unknown key `sound.volme` is ignored; did you mean"),
        ("done = true\n", "warning", "did you mean `sound.done`"),
    ] {
        sandbox.write(CONFIG, config);
        let checks = flagged(&sandbox, "settings");
        let is_it = |check: &Value| check["level"] == level && check["finding"].as_str().unwrap().contains(finding);
        assert!(checks.iter().any(is_it), "{config}: {checks:?}");
    }
}

#[test]
fn settings_saved_by_a_windows_editor_apply() {
    let sandbox = sandbox!();
    sandbox.write(CONFIG, "\u{feff}[Sound]\r\nDone = true\r\n[sidebar]\r\nside = 'Right'\r\n");
    let settings = &sandbox.json(&["doctor"])["settings"];
    assert_eq!((&settings["sound"]["done"], &settings["sidebar"]["side"]), (&true.into(), &"right".into()));
}

#[test]
fn a_broken_manifest_and_a_taken_key_are_named() {
    let sandbox = sandbox!();
    sandbox.write(".config/zentry/manifests/bad.toml", "agent = 7\n");
    sandbox.write(".config/zellij/config.kdl", "keybinds {\n shared {\n bind \"Shift F5\" { NewPane; }\n }\n}\n");
    assert!(Value::from(flagged(&sandbox, "manifests")).to_string().contains("bad.toml:1:"));
    assert!(Value::from(flagged(&sandbox, "keys")).to_string().contains("Shift F5"));
    assert_eq!(sandbox.zentry(&["doctor"]).status.code(), Some(1));
}

#[test]
fn apples_terminal_gets_a_leader_that_it_can_send() {
    let sandbox = sandbox!();
    let leader = |terminal: &str| {
        let report = sandbox.command("zentry").env("TERM_PROGRAM", terminal).args(["doctor", "--json"]).output();
        serde_json::from_slice::<Value>(&report.unwrap().stdout).unwrap()["settings"]["keys"]["leader"].clone()
    };
    assert_eq!([leader("Apple_Terminal"), leader("iTerm.app")], ["F5", "Shift F5"]);
}
