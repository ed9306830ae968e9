use zentry_plugin::host::Command;
use zentry_wire::State;
use zentry_wire::caller::Controller;
use zentry_wire::plugin::{PluginEvent, Role, Row, UserAction};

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
