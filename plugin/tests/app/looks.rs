use unicode_width::UnicodeWidthStr;
use zentry_plugin::host::Key;
use zentry_wire::plugin::{Context, KeyAction, Role, Update};

use crate::pane::{Pane, context, fleet};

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
    let mut pane = Pane::new(Role::Switcher, (70, 30), fleet());
    pane.press(Key::Char('?'));
    insta::assert_snapshot!("switcher-help", picture(&mut pane));
    pane.press(Key::Right);
    pane.size = (70, 18);
    insta::assert_snapshot!("switcher-history", picture(&mut pane));
}

#[test]
fn the_footer_names_the_keys_and_after_the_leader_its_letters() {
    use KeyAction::*;
    let footer = |role, columns, context: &Context, count: usize| {
        let mut pane = Pane::new(role, (columns, 20), fleet());
        pane.update(Update { context: Some(context.clone()), ..Update::default() });
        pane.lines()[20 - count..].iter().map(|line| line.trim_end().to_owned()).collect::<Vec<_>>()
    };
    let mixed = context(&[(Leader, "F5"), (Switcher, "Alt a"), (Next, "w"), (Fork, "f")]);
    assert_eq!(footer(Role::Sidebar, 28, &mixed, 1), [" Alt a inbox · F5 w next"]);
    assert_eq!(footer(Role::Sidebar, 28, &context(&[(Switcher, "a"), (Next, "Alt w")]), 1), [" Alt w next"]);
    let waiting = Context { awaits_letter: true, ..mixed };
    assert_eq!(footer(Role::Sidebar, 28, &waiting, 2), [" w next       f fork", " Esc cancel"]);
    assert_eq!(footer(Role::Switcher, 70, &waiting, 1), [" w next       f fork       Esc cancel"]);
}
