use zentry_plugin::host::{Command, Input};
use zentry_wire::plugin::{LAYOUT_DELAY, PluginEvent, Role, Update};

use crate::pane::{Pane, fleet};

#[test]
fn a_sidebar_that_only_ticks_looks_as_if_it_were_drawn_anew() {
    let [mut ticking, mut redrawn] = [(); 2].map(|()| Pane::new(Role::Sidebar, (28, 30), fleet()));
    let mut frames = std::collections::BTreeSet::new();
    for _ in 0..100 {
        for pane in [&mut ticking, &mut redrawn] {
            pane.now += 250;
            pane.update(Update::default());
        }
        redrawn.update(Update { rows: fleet(), ..Update::default() });
        assert_eq!(ticking.text(), redrawn.text());
        frames.insert(ticking.text());
    }
    assert_eq!(frames.len(), 100);
}

#[test]
fn a_shown_sidebar_passes_on_word_of_a_change_in_the_session() {
    let mut pane = Pane::new(Role::Sidebar, (28, 30), fleet());
    let is_reported = |later| {
        pane.now += later;
        pane.send(Input::Shown(true)).contains(&Command::Report(PluginEvent::SessionChanged))
    };
    assert_eq!([0, LAYOUT_DELAY - 1, 1].map(is_reported), [true, false, true]);
}

#[test]
fn a_clock_set_back_does_not_hide_a_silent_sidecar() {
    let mut pane = Pane::new(Role::Sidebar, (60, 20), fleet());
    pane.now -= 3_600_000;
    assert!(pane.send(Input::Timer).contains(&Command::StartSidecar { even_if_stopped: false }));
}
