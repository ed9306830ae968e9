//! Reading answers, and the prompt box.

use serde_json::json;
use zentry_plugin::host::{Command, Input, Key};
use zentry_wire::plugin::{PluginCommand, PluginEvent, Preview, Row, Update};
use zentry_wire::{Code, State};

use crate::served::{Served, agent};

const REPLY: Key = Key::Ctrl('a');

fn three() -> Served {
    Served::new(
        (78, 22),
        vec![agent(1, "one", State::Done), agent(2, "two", State::Done), agent(3, "three", State::Working)],
    )
}

fn screen_of(id: &str) -> PluginCommand {
    let details = vec![("tokens".into(), "1234 in".into())];
    PluginCommand::Preview(Preview {
        id: id.into(),
        lines: vec!["the live screen".into()],
        details,
        total_memory: None,
    })
}

#[test]
fn an_answer_is_wrapped_and_scrolls_beside_the_screen_or_on_a_key_when_narrow() {
    let mut switcher = three();
    let steps: String = (1..=40).map(|step| format!("  step {step}.\n")).collect();
    switcher.answer("last_answer", json!({"answer": format!("{}last word\n{steps}", "many words ".repeat(9))}));
    switcher.tell(screen_of("p1"));
    switcher.expect("\n many words many words last word");
    switcher.expect("\n   step 1.");
    switcher.expect_no("the live screen");
    switcher.press(&vec![Key::PageDown; 3]);
    switcher.expect("step 40.");
    switcher.click("↑");
    switcher.expect_no("step 40.");
    switcher.press(&[Key::Ctrl('f')]);
    switcher.expect("▏the live screen");
    switcher.click("Details");
    switcher.expect("1234 in");
    switcher.pane.size = (110, 30);
    switcher.click("Answer");
    let first = switcher.pane.lines().into_iter().find(|line| line.contains("many words")).unwrap();
    assert!(first.ends_with("▏the live screen"), "{first}");
}

#[test]
fn an_answer_that_comes_late_is_not_shown_for_another_row() {
    let mut switcher = three();
    switcher.press(&[Key::Down]);
    assert_eq!(switcher.answer("last_answer", json!({"answer": "of two"}))["target"], "p2");
    switcher.answer("last_answer", json!({"answer": "of one"}));
    switcher.expect("of two");
    switcher.expect_no("of one");
}

#[test]
fn a_question_comes_before_ids_and_counts() {
    let mut switcher =
        Served::new((62, 17), vec![Row { detail: Some("Run it?".into()), ..agent(1, "one", State::Blocked) }]);
    switcher.tell(screen_of("p1"));
    switcher.answer("question", json!({"question": format!("rm -rf {}\n\nProceed?", "x".repeat(70))}));
    assert_eq!(
        switcher.pane.text().lines().skip(5).collect::<String>().split("Proceed?").next().unwrap().matches('x').count(),
        70
    );
    switcher.expect_no("1234 in");
}

#[test]
fn a_reply_is_sent_and_the_next_that_waits_is_selected() {
    let mut switcher = three();
    switcher.press(&[REPLY]);
    switcher.type_text("Hi 模?");
    switcher.press(&[Key::Ctrl('j')]);
    switcher.send(Input::Paste("a\r\nb".into()));
    switcher.press(&[Key::Enter]);
    switcher.expect("▎● two");
    let params = switcher.answer("prompt", json!({}));
    assert_eq!((&params["target"], &params["text"]), (&json!("p1"), &json!("Hi 模?\na\nb")));
    assert_ne!(params["queue"], true);
    switcher.expect("Sent to one.");
    assert_eq!(switcher.saved(), []);
}

#[test]
fn a_busy_agents_prompt_is_queued_and_an_empty_one_is_not_sent() {
    let mut switcher = three();
    switcher.press(&[Key::End, REPLY, Key::Char(' '), Key::Enter]);
    assert_eq!(switcher.pending("prompt"), 0);
    switcher.type_text("later");
    switcher.click("Enter queue");
    assert_eq!(switcher.answer("prompt", json!({}))["queue"], true);
    switcher.expect("Queued for three.");
}

#[test]
fn a_refusal_keeps_the_text_and_says_why() {
    let mut switcher = three();
    switcher.press(&[REPLY, Key::Char('x'), Key::Enter]);
    switcher.refuse("prompt", Code::DraftPresent, "it has a draft");
    switcher.expect("› x▏\n Not sent to one: it has a draft.");

    // Somebody who has gone on to type elsewhere is not interrupted.
    switcher.press(&[Key::Enter, REPLY, Key::Char('y')]);
    switcher.refuse("prompt", Code::DraftPresent, "it has a draft");
    switcher.expect("› y▏");
    switcher.expect("✎ not sent");
    switcher.press(&[Key::Chord("Shift Tab".into())]);
    switcher.expect("› x▏");
}

#[test]
fn a_prompt_goes_to_the_row_that_its_box_was_opened_for() {
    let mut switcher = three();
    switcher.press(&[REPLY, Key::Char('x')]);
    switcher.tell(PluginCommand::Update(Update { gone: vec!["p1".into()], ..Update::default() }));
    switcher.press(&[Key::Enter]);
    assert_eq!(switcher.refuse("prompt", Code::TargetNotFound, "it has gone")["target"], "p1");
    switcher.press(&[Key::Esc, REPLY, Key::Up]);
    switcher.expect("To two");
    switcher.expect("› x▏");
}

#[test]
fn text_outlives_the_selection_and_the_switcher_however_it_closes() {
    let jump = PluginCommand::Jump { session: None, tab: 1, pane: Some(1) };
    let closings = [Input::Key(Key::Ctrl('c')), Input::PluginCommand(PluginCommand::Close), Input::PluginCommand(jump)];
    for closing in closings.into_iter().chain([Input::Shown(false)]) {
        let mut switcher = three();
        switcher.press(&[REPLY, Key::Char('1'), Key::Tab, Key::Char('2')]);
        switcher.send(closing);
        let close = switcher.commands.iter().position(|command| *command == Command::Close);
        switcher.commands.truncate(close.unwrap_or(usize::MAX));
        let mut reopened = three();
        reopened.tell(PluginCommand::Drafts(switcher.saved()));
        reopened.press(&[REPLY]);
        reopened.expect("› 1▏");
        reopened.click("two");
        reopened.expect("› 2▏");
    }
}

#[test]
fn a_prompt_that_a_restarted_sidecar_never_answered_is_given_back() {
    let mut switcher = three();
    switcher.press(&[REPLY, Key::Char('x'), Key::Enter]);
    switcher.tell(PluginCommand::RollCall);
    switcher.expect("› x▏\n Not sent to one: the sidecar was restarted");
}

#[test]
fn a_huge_paste_gets_a_message_and_changes_nothing() {
    for paste in [Input::Paste("x".repeat(100_000)), Input::HugePaste(1_000_000)] {
        let mut switcher = three();
        switcher.press(&[REPLY, Key::Char('a')]);
        switcher.send(paste);
        switcher.expect("› a▏\n Not pasted:");
    }
}

#[test]
fn one_prompt_goes_to_all_that_are_marked_and_those_that_refuse_are_named() {
    let mut switcher = three();
    switcher.press(&[Key::Char(' '), Key::Down, Key::Ctrl('v'), Key::Down, Key::Char(' '), REPLY]);
    switcher.expect("To 3 marked agents");
    switcher.press(&[Key::Char('x'), Key::Enter]);
    assert_eq!(switcher.answer("prompt", json!({}))["queue"], true);
    assert_eq!(switcher.refuse("prompt", Code::PaneScrolled, "it is scrolled")["target"], "p2");
    switcher.answer("prompt", json!({}));
    switcher.expect("Not sent to two: it is scrolled. Sent to one. Queued for three.");
    switcher.press(&[Key::Enter]);
    assert_eq!((switcher.pending("prompt"), &switcher.answer("prompt", json!({}))["target"]), (1, &json!("p2")));
}

#[test]
fn a_typed_key_leaves_the_list_as_it_was_drawn_and_an_update_does_not() {
    let mut switcher = three();
    switcher.press(&[REPLY]);
    switcher.pane.now += 600_000;
    switcher.update(Vec::new());
    switcher.expect("11m");
    switcher.pane.now += 2000;
    switcher.update(vec![agent(2, "renamed", State::Done)]);
    switcher.expect("renamed");
    let above = switcher.pane.lines()[..6].to_vec();
    switcher.pane.now += 250;
    switcher.type_text("x");
    assert_eq!(switcher.pane.lines()[..6], above, "not even the spinner is drawn anew");
}

#[test]
fn a_renamed_row_stays_under_the_old_search() {
    let mut switcher = three();
    switcher.type_text("two");
    switcher.press(&[Key::Ctrl('r'), Key::Char('x'), Key::Enter]);
    switcher.update(vec![agent(2, "x", State::Done)]);
    switcher.expect("▎● x");
    switcher.press(&[Key::Enter]);
    assert!(switcher.commands.contains(&Command::Report(PluginEvent::Jump("p2".into()))));
    switcher.type_text("o");
    switcher.expect_no("● x");
}
