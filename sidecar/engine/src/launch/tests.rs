use super::seat::{Held, Seat, assign, fingerprint};
use super::*;
use crate::fact::{Process, ProcessId};
use crate::manifest::Catalog;

/// Each command line is the parent of the one before. `_` stands for a space within a word.
fn recipe(agent: &str, lines: &[&str]) -> (Recipe, Launch) {
    let process = |(pid, line): (u32, &&str)| Process {
        id: ProcessId { pid, start: 0 },
        argv: line.split(' ').map(|word| word.replace('_', " ")).collect(),
        cwd: Some("/shop".into()),
        ..Process::default()
    };
    let (job, catalog): (Vec<_>, _) = ((1..).zip(lines).map(process).collect(), Catalog::built_in());
    let manifest = catalog.get(agent).unwrap();
    let recipe = Recipe::read(manifest, &job, |script| script == "/shop/forwards").unwrap().recipe;
    (recipe, Launch::clone(manifest.launch.as_ref().unwrap()))
}

fn resumed(agent: &str, lines: &[&str]) -> String {
    let (recipe, launch) = recipe(agent, lines);
    shown(&recipe.without_secrets(&launch).command(&fill(&launch.resume, &[("id", "ID")])))
}

#[test]
fn flags_are_kept_and_prompts_and_selectors_are_not() {
    for (agent, original, expected) in [
        ("claude", "claude --model m --verbose fix_it", "claude --resume ID --model m --verbose"),
        ("claude", "claude -r OLD --fork-session --session-id=NEW --model=m", "claude --resume ID --model=m"),
        ("claude", "claude -c --add-dir a b_c -- --model", "claude --resume ID --add-dir a 'b c'"),
        ("claude", "claude --append-system-prompt -r -w tree", "claude --resume ID --append-system-prompt -r"),
        ("codex", "codex -mbig fork OLD -c a=b go_on", "codex resume ID -mbig -c a=b"),
        ("codex", "codex resume --last -i a.png", "codex resume ID"),
        ("gemini", "node /bin/gemini -i hello -m m", "node /bin/gemini --resume ID -m m"),
        ("copilot", "copilot --resume=OLD -i /fork --model m", "copilot --resume=ID --model m"),
    ] {
        assert_eq!(resumed(agent, &[original]), expected);
    }
}

#[test]
fn what_cannot_be_kept_is_said() {
    assert!(recipe("claude", &["claude --novel word"]).0.notes[0].starts_with("--novel is left out"));
    assert!(recipe("pi", &["pi"]).0.notes[0].contains("flags are not known"));
}

#[test]
fn a_wrapper_is_kept_only_if_it_passes_arguments_on() {
    let inner = "claude --model m --verbose";
    assert_eq!(resumed("claude", &[inner, "sh ./forwards --verbose"]), "sh /shop/forwards --resume ID --verbose");
    assert_eq!(resumed("claude", &["claude", "vault exec dev -- claude"]), "vault exec dev -- claude --resume ID");
    for parent in ["sh ./other", "make dev", "bash -c claude;_bash"] {
        assert_eq!(resumed("claude", &["claude", parent]), "claude --resume ID");
    }
}

#[test]
fn secrets_are_not_stored() {
    let (recipe, launch) = recipe("codex", &["codex -c x.bearer-token=hush --remote=wss://u:hush@host -m m"]);
    let stored = recipe.without_secrets(&launch);
    assert!(!format!("{stored:?}").contains("hush"));
    assert_eq!((stored.flags.len(), stored.notes.len(), recipe.flags.len()), (1, 2, 3));
}

#[test]
fn a_bypass_is_found_however_it_is_spelled() {
    for (agent, line, count) in [
        ("claude", "claude --dangerously-skip-permissions fix_it", 1),
        ("claude", "claude --permission-mode=bypassPermissions", 1),
        ("claude", "claude --permission-mode plan", 0),
        ("codex", "codex --yolo -anever -c policy=\"never\" -s danger-full-access", 4),
    ] {
        let (recipe, launch) = recipe(agent, &[line]);
        assert_eq!(recipe.bypasses(&launch).len(), count, "{line}");
    }
}

#[test]
fn agents_return_to_their_own_panes_and_never_to_another_programs() {
    let seat = |tab, rank, command| Seat { tab, tab_name: format!("t{tab}"), rank, command: fingerprint(command) };
    let held = |pane, tab, rank, command| Held { pane, seat: seat(tab, rank, command), program: command.into() };
    let seats = [seat(0, 2, "a"), seat(0, 0, "a"), seat(1, 0, "a"), seat(2, 0, "a --x")];
    let panes = vec![held(7, 0, 0, "a"), held(8, 0, 1, "a"), held(9, 1, 0, "vim"), held(10, 2, 0, "/bin/a")];
    assert_eq!(assign(&seats.each_ref().map(|seat| ("a", seat)), panes), [Some(8), Some(7), None, Some(10)]);
}
