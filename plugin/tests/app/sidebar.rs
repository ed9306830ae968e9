use zentry_plugin::host::{Command, Input, Key};
use zentry_wire::plugin::{
    Context, Gauge, Intent, PluginEvent, Role, Row, RowGit, RowOverlap, TaskOf, Update, UserAction,
};
use zentry_wire::sidebar::{ChangeSidebar, SidebarChange};
use zentry_wire::{Action, State};

use crate::pane::{Pane, context, crowd, fleet, jump, row};

#[test]
fn a_click_on_any_line_of_a_row_goes_there() {
    let mut pane = Pane::new(Role::Sidebar, (28, 30), fleet());
    for (text, id) in [("beta", "p2"), ("add tests", "p2"), ("rm -rf", "p1"), ("Trust", "p6")] {
        assert_eq!(pane.click(text, false), jump(id));
    }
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

fn change(change: SidebarChange) -> [Command; 1] {
    [Command::Report(PluginEvent::Do(UserAction::call(ChangeSidebar::from(change))))]
}

fn set_context(pane: &mut Pane, context: Context) {
    pane.update(Update { context: Some(context), ..Update::default() });
}

#[test]
fn the_header_never_names_only_the_mode_that_is_not_in_force() {
    for (all, own, other) in [(false, "[Active]", "All"), (true, "[All]", "Active")] {
        let mut pane = Pane::new(Role::Sidebar, (27, 30), fleet());
        set_context(&mut pane, Context { all, ..context(&[]) });
        assert_eq!(pane.click(other, false), change(SidebarChange::ShowAll(!all)));
        for size in (0..50).flat_map(|columns| [(columns, 8), (columns, 30)]) {
            pane.size = size;
            let header = &pane.lines()[0];
            assert!(header.contains(own) || !header.contains(other), "{header}");
        }
    }
}

#[test]
fn the_sidebar_and_the_switcher_count_alike() {
    let mut rows = fleet();
    rows.push(Row { task: Some(TaskOf { owner: None, started: None }), ..row(7, "shop", "make", State::Running, 3) });
    for (role, size) in [(Role::Sidebar, (27, 30)), (Role::Switcher, (100, 30))] {
        let text = Pane::new(role, size, rows.clone()).text();
        assert!(text.contains("◆2 ✗1 ●1 ◐2"), "{text}");
    }
}

#[test]
fn the_buttons_start_an_agent_and_shrink_and_widen_the_sidebar() {
    let launch = [Command::Report(PluginEvent::OpenSwitcher(Intent::Launch))];
    assert_eq!(Pane::new(Role::Sidebar, (27, 30), Vec::new()).click("Start an agent", false), launch);
    let mut pane = Pane::new(Role::Sidebar, (27, 30), fleet());
    assert_eq!(pane.click("+ new", false), launch);
    assert_eq!(pane.click("«", false), change(SidebarChange::Shrink));
    pane.size = (3, 30);
    assert_eq!(pane.click("»", false), change(SidebarChange::Widen));
}

#[test]
fn a_folded_group_still_shows_who_waits() {
    let mut pane = Pane::new(Role::Sidebar, (27, 30), fleet());
    assert_eq!(pane.click("docs", false), change(SidebarChange::Fold("docs @night".into())));
    set_context(&mut pane, Context { folded: vec!["shop".into()], ..context(&[]) });
    let text = pane.text();
    assert!(text.contains(" ▸ shop +1              ◐1 \n ◆ alpha fix checkout 4m ⋮ \n\n"), "{text}");
    assert_eq!(pane.click("shop", false), change(SidebarChange::Unfold("shop".into())));
}

#[test]
fn a_line_is_spent_only_on_what_is_known() {
    let some = |text: &str| Some(text.to_owned());
    let unknown =
        Row { since: None, usage: Gauge { percent: Some(41), ..Gauge::default() }, ..row(1, "", "a", State::Idle, 1) };
    let done = Row {
        topic: some("a topic that is too long"),
        answer: some("All 12 pass."),
        queued: 2,
        ..row(2, "", "b", State::Done, 60)
    };
    let lines = Pane::new(Role::Sidebar, (27, 30), vec![unknown, done]).lines();
    let wanted = [
        " ▾ other",
        " ○ a tab 1               ⋮",
        "   ▰▰▱▱ 41%",
        "▎● b a topic that is… 1m ⋮",
        "▎  All 12 pass.",
        "▎  2 queued",
    ];
    assert_eq!(lines[3..9].iter().map(|line| line.trim_end()).collect::<Vec<_>>(), wanted);
}

#[test]
fn agents_that_wait_to_be_restored_elsewhere_have_a_line() {
    let mut pane = Pane::new(Role::Sidebar, (27, 30), fleet());
    set_context(&mut pane, Context { returning_elsewhere: vec![("api".into(), 2)], ..context(&[]) });
    let restore = UserAction::RestoreSession { session: "api".into(), confirmed: false };
    assert_eq!(pane.click("2 to restore @api", false), [Command::Report(PluginEvent::Do(restore))]);
}

#[test]
fn worktrees_follow_their_repository_with_their_changes_and_collisions() {
    fn in_checkout(tab: u32, label: &str, git: RowGit) -> Row {
        let (id, session) = (format!("@1.{tab}"), fleet()[0].session.clone());
        let (group, label, state) = ("shop".into(), label.into(), Some(State::Idle));
        Row { id, session, group, tab, pane: Some(tab), label, state, git: Some(git), ..Row::default() }
    }

    let overlap = |file: &str, more, with: &str| Some(RowOverlap { file: file.into(), more, with: with.into() });
    let trunk = RowGit { branch: "trunk".into(), files: 3, added: 84, removed: 7, ..RowGit::default() };
    let search =
        RowGit { branch: "search-ui-with-filters".into(), worktree: true, ahead: 2, behind: 1, ..RowGit::default() };
    let conflicts_with = Some("trunk".into());
    let rows = vec![
        in_checkout(
            1,
            "ann",
            RowGit { overlap: overlap("cart.rs", 0, "@1.2"), pr: Some(12), conflicts_with, ..search },
        ),
        in_checkout(2, "bob", RowGit { overlap: overlap("a-very-long-file-name.rs", 2, "@1.1"), ..trunk }),
    ];
    let lines = Pane::new(Role::Sidebar, (28, 20), rows).lines();
    let lines: Vec<&str> =
        lines[2..16].iter().map(|line| line.trim_matches([' ', '⋮', '▎'])).filter(|line| !line.is_empty()).collect();
    let expected = [
        "▾ shop · trunk",
        "○ bob tab 2",
        "⚠ a-very-lo… +2: also ann",
        "+84 −7 · 3 files",
        "▾ shop · search-ui-w… ↑2 ↓1",
        "○ ann tab 1",
        "⚠ cart.rs: also bob",
        "⚠ conflicts with trunk",
        "#12",
    ];
    assert_eq!(lines, expected);
}

#[test]
fn a_menu_that_is_longer_than_the_sidebar_starts_under_its_row() {
    let mut pane = Pane::new(Role::Sidebar, (28, 6), crowd(1));
    pane.click("⋮", false);
    let lines = pane.lines();
    assert!(lines[2].contains("job01") && lines[3].contains("Go there") && lines[5].contains("↓ more"), "{lines:#?}");
}
