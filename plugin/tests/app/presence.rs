use zentry_plugin::App;
use zentry_plugin::host::{Command, Input};
use zentry_wire::plugin::{PluginCommand, PluginEvent, RESTING_HEARTBEAT, Role, STOPPED_ON_PURPOSE, Update};

use crate::pane::{Pane, fleet};

const START: Command = Command::StartSidecar { even_if_stopped: false };

#[test]
fn a_silent_sidecar_is_started_and_its_rows_are_withheld_until_it_speaks() {
    let mut pane = Pane::new(Role::Sidebar, (60, 20), fleet());
    pane.now += 2500;
    assert!(pane.send(Input::Timer).contains(&START));
    assert!(!pane.send(Input::Timer).contains(&START));
    assert!(pane.text().contains("sidecar is away") && !pane.text().contains("alpha"));
    pane.update(Update::default());
    assert!(pane.text().contains("alpha"));
}

#[test]
fn a_resting_sidecar_may_be_silent_for_longer_until_its_next_update() {
    let mut pane = Pane::new(Role::Sidebar, (60, 20), fleet());
    pane.send(Input::PluginCommand(PluginCommand::Resting));
    pane.now += RESTING_HEARTBEAT;
    assert!(!pane.send(Input::Timer).contains(&START) && pane.text().contains("alpha"));
    pane.now += 1000;
    assert!(pane.send(Input::Timer).contains(&START) && !pane.text().contains("alpha"));
    pane.update(Update::default());
    pane.now += 2500;
    assert!(pane.text().contains("sidecar is away"));
}

#[test]
fn a_sidecar_stopped_on_purpose_waits_for_a_click() {
    let mut pane = Pane::new(Role::Sidebar, (60, 20), fleet());
    pane.send(Input::StartFailed(STOPPED_ON_PURPOSE.into()));
    pane.now += 60_000;
    assert!(!pane.send(Input::Timer).contains(&START));
    assert_eq!(pane.click("stopped", false), [Command::StartSidecar { even_if_stopped: true }]);
}

#[test]
fn only_a_shown_instance_keeps_a_timer_and_only_one() {
    let timers = |role, inputs: &[Input]| {
        let mut app = App::new(role);
        [Input::Permission(true)].iter().chain(inputs).for_each(|input| app.handle(0, input.clone()));
        app.take_commands().iter().filter(|command| matches!(command, Command::Wake(_))).count()
    };
    assert_eq!(timers(Role::Sidebar, &[Input::Timer]), 0);
    assert_eq!(timers(Role::Keys, &[Input::Shown(true), Input::Timer]), 0);
    assert_eq!(timers(Role::Sidebar, &[Input::Shown(true), Input::Shown(false), Input::Timer]), 1);
    assert_eq!(timers(Role::Sidebar, &[Input::Shown(true), Input::Shown(false), Input::Shown(true)]), 1);
    assert_eq!(timers(Role::Sidebar, &[Input::Shown(true), Input::Timer]), 2);
}

#[test]
fn a_sidebar_that_is_never_shown_still_tells_the_sidecar_that_it_is_there() {
    let mut app = App::new(Role::Sidebar);
    app.handle(0, Input::PluginCommand(PluginCommand::RollCall));
    assert_eq!(app.take_commands(), []);
    app.handle(0, Input::Permission(true));
    assert_eq!(app.take_commands(), [Command::Report(PluginEvent::Hidden)]);
}

#[test]
fn denied_permissions_give_a_message_and_no_commands() {
    let mut app = App::new(Role::Sidebar);
    [Input::Permission(false), Input::Shown(true), Input::Timer].into_iter().for_each(|input| app.handle(0, input));
    assert!(app.is_drawn() && app.frame(0, 20, 28).contains("denied"));
    assert_eq!(app.take_commands(), []);
}
