use zentry_plugin::host::Command;
use zentry_wire::State;
use zentry_wire::plugin::{Context, PluginEvent, Role, Row, Update, UserAction};
use zentry_wire::quota::{ContinueAtReset, Limit, Meter, WAITS_FOR_RESET, Window};

use crate::pane::{Pane, context, row};

const HOUR: u64 = 3_600_000;

fn limited(resets_at: u64) -> Row {
    let limit = Some(Limit { resets_at: Some(resets_at), continues_itself: false });
    Row { limit, ..row(1, "shop", "alpha", State::Failed, 600) }
}

#[track_caller]
fn expect_after(pane: &mut Pane, millis: u64, wanted: &str) {
    pane.now += millis;
    pane.update(Update::default());
    assert!(pane.text().contains(wanted), "{}", pane.text());
}

#[test]
fn a_meter_shows_its_fullest_window_with_its_age_until_that_resets() {
    let mut pane = Pane::new(Role::Sidebar, (28, 20), vec![row(1, "shop", "alpha", State::Idle, 600)]);
    let as_of = pane.now;
    let window =
        |minutes, used_percent, hours| Window { minutes, used_percent, resets_at: as_of + hours * HOUR, as_of };
    let meters = vec![Meter { label: "alpha".into(), windows: vec![window(300, 99.6, 1), window(10_080, 30.0, 2)] }];
    pane.update(Update { context: Some(Context { meters, ..context(&[]) }), ..Update::default() });
    expect_after(&mut pane, 2000, " alpha ▰▰▰▰ 99%/5h 2s ago");
    expect_after(&mut pane, HOUR, " alpha ▰▱▱▱ 30%/7d 1h ago");
    pane.size.0 = 20;
    expect_after(&mut pane, 0, " alpha 30%/7d 1h ago");
    expect_after(&mut pane, HOUR, " alpha —/7d 2h ago");
}

#[test]
fn a_limited_row_counts_down_and_its_menu_gives_and_withdraws_consent() {
    let mut pane = Pane::new(Role::Sidebar, (28, 30), Vec::new());
    let row = limited(pane.now + HOUR + 5 * 60_000);
    let chosen = Row { continue_at_reset: true, queued: 1, queue_paused: Some(WAITS_FOR_RESET.into()), ..row.clone() };
    for (row, label, cancel) in [(row, "Continue at the reset", false), (chosen, "Do not continue", true)] {
        pane.update(Update { rows: vec![row], ..Update::default() });
        pane.click("⋮", false);
        let call = PluginEvent::Do(UserAction::call(ContinueAtReset { target: "p1".into(), cancel }));
        assert!(pane.click(label, false).contains(&Command::Report(call)));
    }
    assert!(pane.text().contains("will continue") && !pane.text().contains("queued"), "{}", pane.text());
    expect_after(&mut pane, 0, "resets in 1h05m");
    expect_after(&mut pane, HOUR + 270_000, "resets in 30s");
    expect_after(&mut pane, 1000, "resets in 29s");
    expect_after(&mut pane, 29_000, "limit has reset");
}
