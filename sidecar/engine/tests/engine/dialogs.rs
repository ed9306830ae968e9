//! The options of real agents' dialogs, and the keys that choose them.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};
use zentry_engine::cast::Cast;
use zentry_engine::input::{Answering, Dialog, Step, Styled};
use zentry_engine::manifest::Verdict;
use zentry_engine::replay::{looks, replay};
use zentry_engine::rules;
use zentry_wire::dialog::{Answer, DialogOption};
use zentry_wire::{Code, State};

use crate::recordings::files;
use crate::world::{BUILT_IN, with_file};

const DOWN: &str = "\x1b[B";

fn folder() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../tests/screens")
}

fn screen(name: &str) -> String {
    fs::read_to_string(folder().join(format!("{name}.txt"))).unwrap()
}

fn read(agent: &str, dump: &str) -> Dialog {
    Dialog::read(BUILT_IN.get(agent).unwrap(), &Styled::parse(dump))
}

/// `!` marks a lasting option, and `_` one that takes text.
fn summary(dialog: &Dialog) -> String {
    let option = |DialogOption { number, label, lasting, takes_text, .. }: &DialogOption| {
        format!("{number}{}{} {label}", if *lasting { "!" } else { "" }, if *takes_text { "_" } else { "" })
    };
    let words = dialog.keys.iter().map(|(word, _)| word.to_string());
    let kind = dialog.options.multiple.then(|| "several".to_owned());
    words.chain(kind).chain(dialog.options.list.iter().map(option)).collect::<Vec<_>>().join(" | ")
}

#[test]
fn every_recorded_dialog_has_the_listed_options() {
    let mut lines = Vec::new();
    for (agent, path) in ["dialogs-40", "trust", "plan", "question", "hooks", "update", "cheaper", "limit-menu"]
        .into_iter()
        .flat_map(|start| files(start, "cast"))
    {
        let cast = Cast::parse(&fs::read(&path).unwrap()).unwrap();
        let mut changes = replay(&cast, BUILT_IN.get(&agent).unwrap().clone(), None).changes;
        changes.dedup_by_key(|change| change.state);
        let screens: Vec<_> = looks(&cast).collect();
        for change in changes.iter().filter(|change| change.state == Some(State::Blocked)) {
            let (_, shown) = screens.iter().rfind(|(at, _)| *at <= change.at + 1000).unwrap();
            let name = path.file_stem().unwrap().display();
            lines.push(format!("{agent}/{name}: {}", summary(&read(&agent, &shown.text))));
        }
    }
    for path in [folder(), folder().join("dialogs")].iter().flat_map(|it| it.read_dir().unwrap()) {
        let path = path.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        let Some((agent, kind)) = name.split_once('.') else { continue };
        if !["draft", "empty", "menu"].contains(&kind) && !["long", "long-top", "long-middle"].contains(&kind) {
            lines.push(format!("{name}: {}", summary(&read(agent, &fs::read_to_string(&path).unwrap()))));
        }
    }
    lines.sort();
    lines.dedup();
    let found: String = lines.iter().map(|line| format!("{}\n", line.trim_end())).collect();
    assert!(found == screen("dialogs/options"), "tests/screens/dialogs/options.txt differs from:\n{found}");
}

#[test]
fn copilots_field_for_an_answer_is_not_taken_for_its_input_box() {
    let reading = rules::read(BUILT_IN.get("copilot").unwrap(), "", screen("dialogs/copilot.other").trim_end(), None);
    assert_eq!((reading.verdict, reading.detail.as_deref()), (Verdict::Blocked, Some("One?")));
}

fn answering(agent: &str, dump: &str, mut params: Value) -> Result<Answering, Code> {
    params["target"] = "any".into();
    let answer: Answer = serde_json::from_value(params).unwrap();
    Answering::new(read(agent, dump), &answer).map_err(|error| error.code)
}

fn cursor_on(dump: &str, row: &str) -> String {
    dump.replace("❯ 1.", "  1.").replace(&format!("  {row}"), &format!("❯ {row}"))
}

#[test]
fn each_key_waits_for_the_last_and_enter_is_pressed_only_on_the_chosen_option() {
    let first = screen("dialogs/claude.questions");
    let mut keys = answering("claude", &first, json!({"choice": "blue"})).unwrap();
    assert_eq!(keys.step(&read("claude", &first)), Step::Type(DOWN.into()));
    assert_eq!(keys.step(&read("claude", &first)), Step::Wait);
    assert_eq!(keys.step(&read("claude", &format!("{first}  2s"))), Step::Wait, "a timer is no effect of the key");
    let next_question = cursor_on(&first, "2.").replace("  Which colour?\n", "  Which border?\n");
    assert_eq!(keys.step(&read("claude", &next_question)), Step::Lost);
    assert_eq!(keys.step(&read("claude", &cursor_on(&first, "2.").replace("Blue", "Teal"))), Step::Lost);
    assert_eq!(keys.step(&read("claude", &cursor_on(&first, "3."))), Step::Type("\x1b[A".into()));
    assert_eq!(keys.step(&read("claude", &cursor_on(&first, "2."))), Step::Finish("\r".into()));
}

#[test]
fn several_choices_end_up_ticked_and_no_others() {
    let first = screen("dialogs/claude.multi").replace("[ ] Red", "[✔] Red");
    let mut keys = answering("claude", &first, json!({"choice": [2]})).unwrap();
    let cleared = first.replace("[✔]", "[ ]");
    let ticked = cleared.replace("[ ] Blue", "[✔] Blue");
    let screens =
        [&first, &cleared, &cursor_on(&cleared, "2."), &cursor_on(&ticked, "2."), &cursor_on(&ticked, "   Submit")];
    let typed = [" ", DOWN, " ", DOWN].map(|key| Step::Type(key.into()));
    assert_eq!(
        screens.map(|it| keys.step(&read("claude", it))).to_vec(),
        [&typed[..], &[Step::Finish("\r".into())]].concat()
    );
}

#[test]
fn a_reason_goes_into_the_dialogs_field_or_else_follows_as_a_prompt() {
    let (plan, deny) = (screen("dialogs/claude.plan"), json!({"choice": "deny", "reason": "Use blue"}));
    let mut keys = answering("claude", &plan, deny.clone()).unwrap();
    let field = cursor_on(&plan, "3.");
    let screens = [&plan, &field, &field, &field.replace("Tell Claude what to change", "Use blue")];
    let pasted = Step::Type("\x1b[200~Use blue\x1b[201~".into());
    let expected = [Step::Type(DOWN.into()), pasted, Step::Wait, Step::Finish("\r".into())];
    assert_eq!((screens.map(|it| keys.step(&read("claude", it))), keys.follow_up), (expected, None));

    let shell = screen("codex.shell");
    let mut keys = answering("codex", &shell, deny).unwrap();
    assert_eq!(keys.step(&read("codex", &shell)), Step::Finish("\x1b".into()));
    assert_eq!(keys.follow_up.as_deref(), Some("Use blue"));
}

#[test]
fn an_answer_that_does_not_fit_is_refused_before_any_key() {
    for (name, params, code) in [
        ("plan", json!({"choice": 1}), Code::ConfirmationNeeded),
        ("plan", json!({"choice": "approve"}), Code::AnswerUnsupported),
        ("questions", json!({"choice": 0}), Code::AnswerUnsupported),
        ("questions", json!({"choice": "Teal"}), Code::AnswerUnsupported),
        ("questions", json!({"choice": [1, 2]}), Code::BadRequest),
        ("questions", json!({"choice": 3}), Code::BadRequest),
        ("questions", json!({"choice": 3, "text": "a\u{1b}[201~\r"}), Code::BadRequest),
        ("questions", json!({"choice": 1, "text": "why"}), Code::BadRequest),
        ("questions", json!({"choice": 1, "reason": "why"}), Code::BadRequest),
        ("multi", json!({"choice": []}), Code::BadRequest),
    ] {
        let refusal = answering("claude", &screen(&format!("dialogs/claude.{name}")), params.clone()).err();
        assert_eq!(refusal, Some(code), "{name} {params}");
    }
    assert!(answering("claude", &screen("dialogs/claude.plan"), json!({"choice": 1, "yes": true})).is_ok());
}

#[test]
fn a_command_that_quotes_a_question_does_not_make_a_lasting_option_pass() {
    for (agent, quoted) in [
        ("claude", "\n  Ask · Colour\n   Would you like to proceed?\n   1. Yes"),
        ("codex", "\n  Question 1/1\n  enter to submit answer\n  Implement this plan?"),
        ("gemini", "\n│ Answer Questions "),
        ("kimi", "\n  question\n"),
        ("qwen", "\n   ↑/↓: Navigate\n"),
    ] {
        let name = if agent == "claude" { "claude.edit".into() } else { format!("{agent}.shell") };
        let plain = Styled::parse(&screen(&name)).text;
        let subject = if agent == "claude" { "Written by the mock model." } else { "rm -rf build/old" };
        let dialog = read(agent, &plain.replace(subject, &format!("{subject}{quoted}")));
        assert!(plain.contains(subject) && dialog.options.list[1].lasting, "{agent}: {}", summary(&dialog));
    }
}

#[test]
fn a_menu_that_cannot_work_is_refused_at_its_line() {
    for (menu, cause) in
        [("once = 'a'", "no options"), ("option = 'a'", "no label"), ("option = '(?<label>a)'", "no cursor")]
    {
        let faults = with_file(format!("agent = \"claude\"\n[answer]\n\n[[answer.menu]]\n{menu}\n")).faults;
        assert!(faults[0].contains("mine.toml:4") && faults[0].contains(cause), "{faults:?}");
    }
}

#[test]
fn a_line_whose_number_cannot_be_read_is_no_option() {
    let shown = Styled::parse(&screen("claude.shell")).text;
    assert!(shown.contains("\n   2. No"));
    for number in ["99999999999", "٢"] {
        let dialog = read("claude", &shown.replace("\n   2. No", &format!("\n   {number}. Yes\n   2. No")));
        assert_eq!(dialog.options.list.iter().map(|option| option.number).collect::<Vec<_>>(), [1, 2]);
    }
}
