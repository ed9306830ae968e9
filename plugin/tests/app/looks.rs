use unicode_width::UnicodeWidthStr;
use zentry_plugin::host::Key;
use zentry_wire::plugin::Role;

use crate::pane::{Pane, fleet};

fn picture(pane: &mut Pane) -> String {
    let columns = pane.size.0;
    pane.lines().iter().map(|line| format!("|{line}{}|\n", " ".repeat(columns - line.width()))).collect()
}

#[test]
fn the_sidebar() {
    for size @ (columns, rows) in [(28, 30), (28, 12), (48, 22), (18, 16), (4, 8)] {
        insta::assert_snapshot!(
            format!("sidebar-{columns}x{rows}"),
            picture(&mut Pane::new(Role::Sidebar, size, fleet()))
        );
    }
    insta::assert_snapshot!("sidebar-empty", picture(&mut Pane::new(Role::Sidebar, (28, 12), Vec::new())));
}

#[test]
fn the_switcher() {
    for size @ (columns, rows) in [(90, 22), (56, 16), (32, 8)] {
        insta::assert_snapshot!(
            format!("switcher-{columns}x{rows}"),
            picture(&mut Pane::new(Role::Switcher, size, fleet()))
        );
    }
    let mut pane = Pane::new(Role::Switcher, (70, 18), fleet());
    pane.press(Key::Tab);
    insta::assert_snapshot!("switcher-menu", picture(&mut pane));
    pane.press(Key::Left);
    insta::assert_snapshot!("switcher-help", picture(&mut pane));
}
