use zentry_engine::manifest::{Catalog, Verdict};
use zentry_engine::rules;

use crate::world::{BUILT_IN, with_file};

const MINE: &str = r#"agent = "myagent"

[identity]
distinct = ["myagent-cli"]

[[rule]]
state = "working"        # working | blocked | idle
priority = 200
region = "screen"
any = ["esc to interrupt", "esc to cancel"]

[[rule]]
state = "blocked"
priority = 300
region = "screen"
all = ["do you want to proceed"]
not = ["cancelled"]
"#;

#[track_caller]
fn sound(bytes: impl AsRef<[u8]>) -> Catalog {
    let catalog = with_file(bytes);
    assert_eq!(catalog.faults, [""; 0]);
    catalog
}

fn verdict(catalog: &Catalog, agent: &str, screen: &str) -> Verdict {
    rules::read(catalog.get(agent).unwrap(), "", screen, None).verdict
}

fn names(catalog: &Catalog, agent: &str) -> Vec<String> {
    catalog.get(agent).unwrap().identity.names().map(String::from).collect()
}

#[test]
fn a_new_agent_reads_the_same_however_its_file_was_saved() {
    let utf16 = |unit: fn(u16) -> [u8; 2]| format!("\u{feff}{MINE}").encode_utf16().flat_map(unit).collect();
    let texts = [MINE.into(), format!("\u{feff}{MINE}"), MINE.replace('\n', "\r\n"), MINE.to_uppercase()];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)]) {
        let catalog = sound(bytes);
        assert_eq!(names(&catalog, "myagent"), ["myagent-cli"]);
        for (screen, expected) in [
            ("ESC to cancel", Verdict::Working),
            ("│ Do you want │\n│ to proceed? │\nesc to cancel", Verdict::Blocked),
            ("Do you want to proceed? Cancelled", Verdict::Idle),
            ("⠋ thinking", Verdict::Working),
            ("⣿⣿⣿ a logo", Verdict::Idle),
        ] {
            assert_eq!(verdict(&catalog, "myagent", screen), expected, "{screen}");
        }
    }
}

#[test]
fn names_are_added_unless_they_replace() {
    let file = "agent = 'cursor'\n[identity]\nambiguous = ['cursor']\n";
    assert_eq!(names(&sound(file), "cursor"), ["cursor-agent", "cursor"]);
    assert_eq!(names(&sound(format!("{file}replace = true")), "cursor"), ["cursor"]);
}

#[test]
fn a_generic_rule_reaches_every_agent_and_a_named_one_only_its_own() {
    let rule = "[[rule]]\nstate = 'blocked'\npriority = 999\nany = ['token please']";
    let blocked = |catalog: Catalog| {
        let agents = catalog.manifests().map(|manifest| &manifest.agent);
        agents.filter(|agent| verdict(&catalog, agent, "token please") == Verdict::Blocked).count()
    };
    assert_eq!(blocked(sound(rule)), BUILT_IN.manifests().count());
    assert_eq!(blocked(sound(format!("agent = 'generic'\n{rule}"))), BUILT_IN.manifests().count());
    assert_eq!(blocked(sound(format!("agent = 'codex'\n{rule}"))), 1);
}

#[test]
fn a_built_in_rule_can_be_replaced_or_disabled_by_id() {
    let id = &BUILT_IN.get("claude").unwrap().rules[0].id;
    let with_id = |file: String| -> Vec<Verdict> {
        let catalog = sound(format!("agent = 'claude'\n{file}"));
        catalog.get("claude").unwrap().rules.iter().filter(|rule| rule.id == *id).map(|rule| rule.verdict).collect()
    };
    assert_eq!(with_id(format!("disable = ['{id}']")), []);
    assert_eq!(with_id(format!("[[rule]]\nid = '{id}'\nstate = 'failed'\nany = ['x']")), [Verdict::Failed]);
}

#[test]
fn of_equal_priorities_the_later_rule_wins() {
    let rule = |state: &str| format!("[[rule]]\nstate = '{state}'\npriority = 5\nany = ['x']\n");
    assert_eq!(
        verdict(&sound(format!("agent = 'a'\n{}{}", rule("blocked"), rule("working"))), "a", "x"),
        Verdict::Working
    );
}

#[test]
fn a_fault_names_its_line_and_cause_and_costs_only_its_file() {
    let cases: [(&[u8], usize, &str); 11] = [
        (b"agent = 'a'\n[identity\n", 2, "]"),
        (b"agent = 'a'\n[identity]\ndistnct = ['a']", 3, "did you mean `distinct`"),
        (b"\n[identity]\ndistinct = ['a']", 2, "needs a specific agent"),
        (b"agent = ''", 1, "cannot be empty"),
        (b"agent = 'a'\nAgent = 'b'", 0, "two ways"),
        (b"agent = 'a'\n[[rule]]\nstate = 'asleep'", 3, "not a state"),
        (b"agent = 'a'\n[[rule]]\nstate = 'idle'\nregex = '('", 4, "bad regex"),
        (b"agent = 'a'\n[[rule]]\nstate = 'idle'\nregion = 'foot'\nany = ['x']", 4, "no region `foot`"),
        (b"agent = 'a'\nsettle_region = 'chat'", 2, "no region `chat`"),
        (b"agent = 'a'\n[region.x]\nwithin = 'x'", 2, "within itself"),
        (b"agent = 'a'\n# caf\xe9\n", 2, "UTF-8"),
    ];
    for (bytes, line, cause) in cases {
        let catalog = with_file(bytes);
        let [fault] = &catalog.faults[..] else { panic!("no fault for {cause}") };
        let place = if line == 0 { "mine.toml:".into() } else { format!("mine.toml:{line}: ") };
        assert!(fault.starts_with(&place) && fault.contains(cause), "{fault}");
        assert_eq!(catalog.manifests().count(), BUILT_IN.manifests().count());
    }
    assert!(with_file("format = 2").faults[0].contains("format 2"));
    assert!(with_file("#".repeat(2 << 20)).faults[0].contains("1 MiB"));
}

/// The screens are put together from public descriptions.
#[test]
fn antigravity_is_read_by_what_is_around_its_input_box() {
    let boxed = |above: &str, footer: &str| format!("> go\n\n{above}\n──────────\n>\n──────────\n{footer}");
    let dialog =
        "Requesting permission for:\n   ls\nRun this command?\n> 1. Yes\n  2. No\n  ↑/↓ Navigate\nesc to cancel";
    for (screen, expected) in [
        (boxed("  Done.", "? for shortcuts"), Verdict::Idle),
        (boxed("", "esc to cancel"), Verdict::Working),
        (dialog.into(), Verdict::Blocked),
        (boxed(dialog, "? for shortcuts"), Verdict::Idle),
        (boxed("  ⎿  Interrupted · What now?", "? for shortcuts"), Verdict::Interrupted),
        (boxed("⚠ Individual quota reached. Resets in 3h.\nError ID: 1", "? for shortcuts"), Verdict::Failed),
        (" Select login method:\n > 1. Google OAuth".into(), Verdict::Blocked),
    ] {
        assert_eq!(verdict(&BUILT_IN, "antigravity", &screen), expected, "{screen}");
    }
}

#[test]
fn every_built_in_regex_compiles() {
    assert_eq!(Catalog::only(&Catalog::built_in_sources()).faults, [""; 0]);
}

#[test]
fn the_annotated_example_loads() {
    let catalog = sound(include_str!("../../../../manifests/example.toml.txt"));
    assert_eq!(catalog.manifests().count(), BUILT_IN.manifests().count() + 1);
}

#[test]
fn a_rules_id_cannot_steer_the_terminal() {
    let catalog = with_file(r#"rule = [{ id = "a\u001bc", state = "idle", any = ["x"] }]"#);
    assert!(catalog.get("claude").unwrap().rules.iter().any(|rule| rule.id == "a\u{fffd}c"));
}
