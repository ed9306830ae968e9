use zentry_engine::fact::{Fact, Need, Pace};
use zentry_engine::manifest::Verdict;
use zentry_wire::State;

use crate::world::{SERVER, SETTLE, World, job, key};

#[test]
fn a_blinking_busy_marker_gives_one_done() {
    let mut world = World::agents(1);
    for _ in 0..5 {
        world.show(1, "BUSY");
        world.show(1, "READY");
        world.wait(SETTLE - 20);
        assert_eq!(world.state(1), State::Working);
    }
    world.wait(600_000);
    world.show(1, "READY with a draft");
    assert_eq!((world.state(1), world.alerts()), (State::Done, vec![Need::Done]));
}

#[test]
fn a_short_spinner_is_no_turn_at_start_up_but_is_one_in_an_older_agent() {
    for (age, state, alerts) in [(0, State::Idle, vec![]), (60_000, State::Done, vec![Need::Done])] {
        let mut world = World::shells(1, Default::default());
        let mut tree = job(&["toy"]);
        tree.processes[1].started_at = world.now - age;
        world.step([Fact::Processes { pane: key(1), tree: Some(tree) }]);
        world.turn(1, "READY");
        assert_eq!((world.state(1), world.alerts()), (state, alerts));
    }
}

#[test]
fn an_interrupted_turn_is_idle_and_silent() {
    let mut world = World::agents(1);
    world.turn(1, "STOPPED");
    assert_eq!((world.state(1), world.alerts()), (State::Idle, vec![]));
}

#[test]
fn a_turn_that_ends_on_an_error_has_failed() {
    let mut world = World::agents(1);
    world.turn(1, "BROKE");
    assert_eq!((world.state(1), world.alerts()), (State::Failed, vec![Need::Failed]));
}

#[test]
fn a_dialog_blocks_at_once_with_its_question() {
    let mut world = World::agents(1);
    world.show(1, "ASKS run it?");
    assert_eq!((world.state(1), world.entry(1).detail), (State::Blocked, Some("run it?".into())));
}

#[test]
fn an_overlay_holds_the_state_but_not_for_ever() {
    let mut world = World::agents(1);
    world.turn(1, "OVERLAY");
    assert_eq!(world.state(1), State::Working);
    world.wait(60_000);
    assert_eq!((world.entry(1).state, world.alerts()), (None, vec![]));
}

#[test]
fn a_status_file_outweighs_a_still_screen_until_a_live_one_outlives_it() {
    let mut world = World::agents(1);
    world.status_file(1, Some(Verdict::Working));
    world.wait(600_000);
    assert_eq!(world.state(1), State::Working);
    world.show(1, "READY again");
    world.wait(10_000 + SETTLE);
    assert_eq!(world.state(1), State::Done);
}

#[test]
fn a_dialog_that_the_status_file_omits_blocks_while_it_shows() {
    let mut world = World::agents(1);
    world.status_file(1, Some(Verdict::Working));
    world.show(1, "ASKS trust?");
    assert_eq!(world.state(1), State::Blocked);
    world.show(1, "OVERLAY");
    assert_eq!(world.state(1), State::Working);
}

#[test]
fn a_screen_is_read_slowly_only_while_it_and_the_status_file_both_say_working() {
    let mut world = World::agents(1);
    let pace = |world: &World| world.engine.interest().screens[&key(1)];
    assert_eq!(pace(&world), Pace::Usual);
    world.show(1, "BUSY");
    assert_eq!(pace(&world), Pace::Quick);
    world.status_file(1, Some(Verdict::Working));
    assert_eq!(pace(&world), Pace::Slow);
    world.status_file(1, Some(Verdict::Idle));
    assert_eq!(pace(&world), Pace::Usual);
    world.status_file(1, Some(Verdict::Working));
    world.show(1, "OVERLAY");
    assert_eq!(pace(&world), Pace::Usual);
}

#[test]
fn death_mid_turn_is_failed_until_seen() {
    let mut world = World::agents(1);
    world.show(1, "BUSY");
    world.run(1, &[]);
    world.wait(600_000);
    assert_eq!((world.state(1), world.alerts()), (State::Failed, vec![Need::Failed]));
    world.watch(1);
    assert_eq!(world.entry(1).agent, None);
}

#[test]
fn quitting_at_rest_leaves_nothing() {
    let mut world = World::agents(1);
    world.run(1, &[]);
    assert_eq!((world.entry(1).is_listed(), world.alerts()), (false, vec![]));
}

#[test]
fn suspending_mid_turn_is_no_failure() {
    let mut world = World::agents(1);
    world.show(1, "BUSY");
    let mut tree = job(&["toy"]);
    (tree.foreground, tree.processes[1].stopped) = (1, true);
    world.step([Fact::Processes { pane: key(1), tree: Some(tree) }]);
    world.wait(600_000);
    assert_eq!((world.entry(1).agent, world.state(1), world.alerts()), (Some("toy".into()), State::Idle, vec![]));
}

#[test]
fn a_stalled_session_claims_no_state() {
    let mut world = World::agents(1);
    world.show(1, "BUSY");
    world.step([Fact::SessionStalled { server: SERVER }]);
    assert_eq!(world.entry(1).state, None);
    world.resurvey(|_| {});
    assert_eq!(world.state(1), State::Working);
}

#[test]
fn a_plain_command_runs_until_it_falls_silent() {
    let mut world = World::shells(1, Default::default());
    world.step([Fact::Output { pane: key(1) }]);
    world.wait(2499);
    assert_eq!(world.state(1), State::Running);
    world.wait(1);
    assert_eq!(world.state(1), State::Idle);
}
