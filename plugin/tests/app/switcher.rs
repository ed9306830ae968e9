use zentry_plugin::host::{Command, Input, Key};
use zentry_wire::plugin::{PluginCommand, PluginEvent, Role, Row, TaskOf, Update};
use zentry_wire::{Action, State};

use crate::pane::{Pane, crowd, fleet, jump, row};

fn switcher() -> Pane {
    Pane::new(Role::Switcher, (90, 24), fleet())
}

#[track_caller]
fn expect_order(pane: &mut Pane, ids: &[&str]) {
    for id in ids.iter().chain(ids.last()) {
        assert_eq!(pane.press(Key::Enter), jump(id));
        pane.press(Key::Down);
    }
}

#[test]
fn the_inbox_is_ordered_by_need_and_then_age() {
    expect_order(&mut switcher(), &["p6", "p1", "p5", "p3", "p2", "p4"]);
}

#[test]
fn whole_words_come_before_scattered_letters() {
    let rows = [("a-p-i", State::Blocked), ("API", State::Idle), ("other", State::Done)];
    let rows = (1..).zip(rows).map(|(pane, (label, state))| row(pane, "shop", label, state, 1)).collect();
    let mut pane = Pane::new(Role::Switcher, (90, 24), rows);
    pane.send(Input::Paste("Api shop".into()));
    assert!(pane.text().contains("2 of 3"));
    expect_order(&mut pane, &["p2", "p1"]);
}

#[test]
fn with_no_match_enter_goes_nowhere() {
    let mut pane = switcher();
    pane.send(Input::Paste("zzz".into()));
    assert!(pane.text().contains("Nothing matches"));
    assert_eq!(pane.press(Key::Enter), []);
    pane.press(Key::Ctrl('u'));
    assert_eq!(pane.press(Key::Enter), jump("p6"));
}

#[test]
fn the_selection_stays_with_its_row_as_the_order_changes() {
    let mut pane = switcher();
    pane.press(Key::Down);
    pane.update(Update { rows: vec![row(9, "shop", "older", State::Blocked, 5000)], ..Default::default() });
    assert_eq!(pane.press(Key::Enter), jump("p1"));
}

#[test]
fn a_menu_closes_with_its_row() {
    let mut pane = switcher();
    pane.press(Key::Tab);
    pane.update(Update { gone: vec!["p6".into()], ..Default::default() });
    assert!(!pane.text().contains("Go there"));
}

#[test]
fn a_menu_closes_with_the_last_row_and_typing_goes_on() {
    let mut pane = Pane::new(Role::Switcher, (90, 24), crowd(1));
    pane.press(Key::Tab);
    pane.update(Update { gone: vec!["p1".into()], ..Default::default() });
    pane.press(Key::Char('x'));
    assert!(pane.text().contains("› x"), "{}", pane.text());
}

#[test]
fn a_click_jumps_and_a_right_click_opens_the_menu() {
    let mut pane = switcher();
    assert_eq!(pane.click("beta", false), jump("p2"));
    assert_eq!(pane.click("gamma", true), []);
    let snooze = PluginEvent::Act("p3".into(), Action::Snooze { minutes: 120 });
    assert_eq!(pane.click("Snooze 2 hours", false), [Command::Report(snooze)]);
}

#[test]
fn the_selected_row_is_kept_in_view() {
    let mut pane = Pane::new(Role::Switcher, (90, 24), crowd(200));
    pane.press(Key::End);
    pane.send(Input::Wheel(-1));
    assert!(pane.text().contains("▎○ job199"));
}

#[test]
fn a_name_is_typed_and_saved() {
    let mut pane = switcher();
    for key in [Key::Ctrl('r'), Key::Char('模'), Key::Char('x'), Key::Backspace, Key::Char('?')] {
        pane.press(key);
    }
    let rename = PluginEvent::Act("p6".into(), Action::Rename { name: "模?".into() });
    assert_eq!(pane.press(Key::Enter), [Command::Report(rename)]);
}

#[test]
fn deleting_a_word_respects_wide_spaces() {
    let mut pane = switcher();
    pane.send(Input::Paste("api 模块\u{3000}".into()));
    pane.press(Key::Ctrl('w'));
    assert!(pane.text().contains("› api ▏"));
}

#[test]
fn a_task_is_in_the_inbox_and_its_pane_takes_the_switchers_place() {
    let task = Some(TaskOf { owner: None, started: None });
    let failed = Row { task, session: String::new(), exit_code: Some(1), ..row(2, "api", "make", State::Exited, 1) };
    let mut pane = Pane::new(Role::Switcher, (90, 24), vec![row(1, "shop", "alpha", State::Done, 9), failed]);
    assert!(!pane.text().contains('@'));
    expect_order(&mut pane, &["p2", "p1"]);
    let attach = PluginCommand::Float { title: "task".into(), argv: Vec::new(), in_place: false };
    assert_eq!(pane.send(Input::PluginCommand(attach)).last(), Some(&Command::Close));
}

#[test]
fn rows_out_of_view_are_counted() {
    let mut pane = Pane::new(Role::Switcher, (40, 8), crowd(20));
    assert!(pane.lines()[1].ends_with(" ↓ 15 more "));
    pane.press(Key::PageDown);
    assert!(pane.lines()[1].ends_with(" ↑ 6 ↓ 9 more "));
}
