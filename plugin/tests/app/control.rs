use zentry_plugin::host::{Command, Input, Key};
use zentry_wire::State;
use zentry_wire::caller::Controller;
use zentry_wire::plugin::{Intent, PluginCommand, PluginEvent, Question, Role, Row, UserAction};
use zentry_wire::script::Choice;

use crate::pane::{Pane, row};

#[test]
fn the_label_claims_a_lock_only_where_there_is_one() {
    let shown = |controlling, input_locked| {
        let controller = Some(Controller { label: "lead".into(), controlling, input_locked, ..Default::default() });
        let mut pane =
            Pane::new(Role::Sidebar, (27, 20), vec![Row { controller, ..row(1, "shop", "alpha", State::Idle, 5) }]);
        assert_eq!(pane.click("by lead", false), [Command::Report(PluginEvent::Do(UserAction::Inform("p1".into())))]);
        pane.text().split_whitespace().collect::<Vec<_>>().join(" ")
    };
    assert!(shown(true, true).contains("Agent controlling · input locked by lead"));
    assert!(shown(true, false).contains("Agent controlling by lead"));
    assert!(!shown(false, false).contains("controlling"));
}

#[test]
fn a_question_is_shown_whole_before_it_can_be_approved() {
    let answer = |choice| UserAction::Answer { id: "p1".into(), dialog: "d".into(), choice };
    let command = format!("│ {}{} │", "rm -rf 模块 ".repeat(30), " ".repeat(200));
    let quote = vec!["─".repeat(300), command.clone()];
    let (yes, others) = (UserAction::Visit("p1".into()), vec![answer(Choice::Approve), answer(Choice::Deny)]);
    let mut pane = Pane::new(Role::Switcher, (70, 6), Vec::new());
    pane.send(Input::PluginCommand(PluginCommand::Start(Intent::Ask(Question {
        text: "asks".into(),
        items: Vec::new(),
        quote,
        yes,
        others,
    }))));
    assert_eq!(pane.press(Key::Ctrl('y')), []);
    assert_eq!(pane.press(Key::Ctrl('x')), [Command::Report(PluginEvent::Do(answer(Choice::Deny)))]);
    let mut seen = pane.lines()[1..5].concat();
    while pane.text().contains("↓ more") {
        pane.press(Key::Down);
        seen += &pane.lines()[4];
    }
    assert!(seen.replace('▏', "").contains(command.trim_end_matches([' ', '│'])), "{seen}");
    assert_eq!(pane.press(Key::Ctrl('y')), [Command::Report(PluginEvent::Do(answer(Choice::Approve)))]);
}
