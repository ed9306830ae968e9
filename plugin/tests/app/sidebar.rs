use zentry_plugin::host::{Command, Input, Key};
use zentry_wire::Action;
use zentry_wire::plugin::{PluginEvent, Role};

use crate::pane::{Pane, crowd, fleet, jump};

#[test]
fn a_click_on_any_line_of_a_row_goes_there() {
    let mut pane = Pane::new(Role::Sidebar, (28, 30), fleet());
    for (text, id) in [("beta", "p2"), ("add tests", "p2"), ("rm -rf", "p1"), ("Trust", "p6")] {
        assert_eq!(pane.click(text, false), jump(id));
    }
    assert_eq!(pane.click("shop", false), []);
}

#[test]
fn the_wheel_stops_at_both_ends_and_clicks_follow_it() {
    let mut pane = Pane::new(Role::Sidebar, (28, 12), crowd(30));
    let top = pane.text();
    pane.send(Input::Wheel(1000));
    assert_eq!(pane.click("job30", false), jump("p30"));
    pane.send(Input::Wheel(-1));
    assert!(pane.text().contains("↓ 1 more"));
    pane.send(Input::Wheel(-1000));
    assert_eq!(pane.text(), top);
}

#[test]
fn a_rows_button_opens_and_closes_its_menu() {
    let mut pane = Pane::new(Role::Sidebar, (28, 30), fleet());
    let closed = pane.text();
    pane.click("⋮", false);
    pane.click("⋮", false);
    assert_eq!(pane.text(), closed);
    pane.click("⋮", false);
    assert_eq!(pane.click("Mark read", false), [Command::Report(PluginEvent::Act("p3".into(), Action::MarkRead))]);
    assert_eq!(pane.text(), closed);
}

#[test]
fn the_menu_of_the_last_row_in_view_is_scrolled_into_view() {
    let mut pane = Pane::new(Role::Sidebar, (28, 12), crowd(30));
    let line = pane.lines().iter().rposition(|line| line.contains('⋮')).unwrap();
    pane.send(Input::Click { line, column: 26, right: false });
    assert!(pane.text().contains("Go there") && pane.text().contains("Rename"));
}

#[test]
fn escape_closes_only_a_floating_sidebar() {
    assert_eq!(Pane::new(Role::Floating, (28, 12), fleet()).press(Key::Esc), [Command::Close]);
    assert_eq!(Pane::new(Role::Sidebar, (28, 12), fleet()).press(Key::Esc), []);
}
