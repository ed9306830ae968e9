//! Input boxes and dialogs, on the real agents' screens as Zellij dumps them.

use std::fs;
use std::path::PathBuf;

use zentry_engine::input::{Dialog, InputBox, Styled, input_box};
use zentry_wire::State;
use zentry_wire::script::Choice;

use crate::recordings;
use crate::world::{BUILT_IN, with_file};

fn folder() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../tests/screens")
}

fn screens(kind: &str) -> Vec<(String, String)> {
    let named = |path: PathBuf| {
        let agent = path.file_name()?.to_str()?.strip_suffix(&format!(".{kind}.txt"))?.to_owned();
        Some((agent, fs::read_to_string(path).unwrap()))
    };
    let found: Vec<_> = folder().read_dir().unwrap().filter_map(|file| named(file.unwrap().path())).collect();
    assert!(found.len() >= 6, "only {} screens of {kind}", found.len());
    found
}

fn box_in(agent: &str, dump: &str) -> InputBox {
    input_box(BUILT_IN.get(agent).unwrap(), &Styled::parse(dump))
}

fn dialog_in(agent: &str, dump: &str) -> Dialog {
    Dialog::read(BUILT_IN.get(agent).unwrap(), &Styled::parse(dump))
}

fn screen(agent: &str, kind: &str) -> String {
    fs::read_to_string(folder().join(format!("{agent}.{kind}.txt"))).unwrap()
}

#[test]
fn a_placeholder_is_no_draft_and_typed_text_is() {
    for (agent, dump) in screens("empty") {
        assert_eq!(box_in(&agent, &dump), InputBox::Empty, "{agent}");
    }
    for (agent, dump) in screens("draft") {
        assert_eq!(box_in(&agent, &dump), InputBox::Draft("shell rm -rf build/old".into()), "{agent}");
    }
}

#[test]
fn a_draft_that_is_too_long_for_its_box_is_still_a_draft() {
    let middle = ("claude".into(), screen("claude", "long-middle"));
    let top = ("claude".into(), screen("claude", "long-top"));
    for (agent, dump) in screens("long").into_iter().chain([middle, top]) {
        let found = box_in(&agent, &dump);
        let is_it = |draft: &str| draft.contains("explain why") || draft.starts_with("[Pasted");
        assert!(matches!(&found, InputBox::Draft(draft) if is_it(draft)), "{agent}: {found:?}");
    }
    assert_eq!(box_in("aider", "────────\ndiff> a full line\ndiff>"), InputBox::Draft("a full line diff>".into()));
}

#[test]
fn the_hints_of_vim_mode_are_no_draft() {
    let gemini = |hint: &str| box_in("gemini", &format!("▄▄▄▄▄▄▄▄\n >   Press {hint} mode.\n▀▀▀▀▀▀▀▀"));
    assert_eq!(["'Esc' for NORMAL", "'i' for INSERT"].map(gemini), [InputBox::Empty, InputBox::Empty]);
    let qwen = "────────\n>   Press 'i' for INSERT mode and 'Esc' for NORMAL\n  mode.\n────────\n  -- NORMAL --";
    assert_eq!(box_in("qwen", qwen), InputBox::Empty);
}

#[test]
fn a_plan_that_scrolls_is_cut_and_aiders_question_may_break_anywhere() {
    let is_cut = |kind| dialog_in("claude", &screen("dialogs/claude", kind)).is_cut;
    assert_eq!(["plan", "long-plan"].map(is_cut), [false, true]);
    let question = "Run shell command? (Y)es/(N)o/(D)on't ask again [Yes]:";
    for at in 1..question.len() {
        let dialog = dialog_in("aider", &format!("diff> go\n{}\n{}", &question[..at], &question[at..]));
        assert_eq!((dialog.keys.len(), dialog.options.list.len()), (2, 3), "{at}");
    }
}

#[test]
fn a_suggestion_is_told_from_a_draft_by_its_style_alone() {
    let boxed = |held: &str| format!("────────────\n❯\u{a0}{held}\x1b[m\n────────────\n  ? for shortcuts");
    for hint in ["\x1b[2mrun the tests", "\x1b[7mr\x1b[27m\x1b[2mun the tests", "\x1b[7m "] {
        assert_eq!(box_in("claude", &boxed(hint)), InputBox::Empty, "{hint:?}");
    }
    for (held, draft) in [("run\x1b[2m the tests", "run"), ("\x1b[7mr", "r"), ("\n\n  later", "later")] {
        assert_eq!(box_in("claude", &boxed(held)), InputBox::Draft(draft.into()), "{held:?}");
    }
    assert_eq!(box_in("claude", &boxed("").replace('❯', "!")), InputBox::Absent, "a shell line takes no prompt");
}

#[test]
fn no_dialog_reads_as_an_empty_input_box() {
    for (agent, dump) in screens("shell").into_iter().chain(screens("edit")) {
        assert_ne!(box_in(&agent, &dump), InputBox::Empty, "{agent}");
    }
}

#[test]
fn a_menu_that_leaves_the_input_box_in_view_still_has_the_keyboard() {
    for agent in ["kilo", "cline", "crush"] {
        assert_eq!(box_in(agent, &screen(agent, "menu")), InputBox::Absent, "{agent}");
    }
}

#[test]
fn a_sidebar_beside_the_input_box_is_no_draft() {
    let screen = recordings::screen_when(State::Failed, "kilo", "credit-132");
    assert_eq!(box_in("kilo", &screen.text), InputBox::Empty);
}

#[test]
fn each_approval_is_shown_whole_with_the_keys_for_once_and_for_no() {
    let once = [("claude", "1"), ("codex", "y"), ("grok", "2"), ("opencode", "\r"), ("pi", "\r"), ("aider", "y\r")];
    let once = [once.as_slice(), &[("kilo", "\r"), ("cline", "y"), ("crush", "a"), ("omp", "\r")]].concat();
    for (kind, subject) in [("shell", "rm -rf build/old"), ("edit", "Written by the mock model")] {
        for (agent, dump) in screens(kind) {
            let dialog = dialog_in(&agent, &dump);
            let key = once.iter().find(|(name, _)| *name == agent).map_or("1", |(_, key)| key);
            assert!(dialog.text.contains(subject), "{agent}: {}", dialog.text);
            assert_eq!(dialog.keys.first(), Some(&(Choice::Approve, key.into())), "{agent} {kind}");
            // Kilo has no one key that refuses.
            let refusal = (agent != "kilo").then_some(Choice::Deny);
            assert_eq!(dialog.keys.get(1).map(|(choice, _)| choice.clone()), refusal, "{agent} {kind}");
        }
    }
}

#[test]
fn a_key_is_not_offered_where_it_would_mean_something_else() {
    let others = [
        ("claude", "Yes", "Yes, always"),
        ("grok", "Yes, proceed", "Yes, for this session"),
        ("pi", "→ ", "  "),
        // The selection has moved on to "Allow always".
        ("opencode", "48;2;245;167;66", "48;2;30;30;30"),
    ];
    for (agent, old, new) in others {
        let dump = screen(agent, "shell");
        let changed = dump.replace(old, new);
        assert_ne!(dump, changed);
        assert!(dialog_in(agent, &changed).keys.iter().all(|(choice, _)| *choice != Choice::Approve), "{agent}");
    }
}

#[test]
fn a_dialog_stays_the_same_as_its_selection_moves_and_not_as_its_command_changes() {
    let plain = Styled::parse(&screen("claude", "shell")).text;
    let normalized = |text: &str| dialog_in("claude", text).normalized();
    let moved = plain.replace("❯ 1.", "  1.").replace("  2.", "❯ 2.").replace("──────────\n", "\n");
    assert_eq!(normalized(&plain), normalized(&moved));
    assert_ne!(normalized(&plain), normalized(&plain.replace("build/old", "build/OLD")));
}

#[test]
fn a_draft_pattern_without_a_group_is_refused_at_its_line() {
    let catalog = with_file("agent = \"claude\"\n\n[input]\ndraft = '^> '\n");
    assert!(
        catalog.faults[0].contains("mine.toml:3") && catalog.faults[0].contains("no group"),
        "{:?}",
        catalog.faults
    );
}
