//! What a bound conversation's transcript changes about whether there was a turn, and how it ended.

use zentry_wire::status::Outcome;
use zentry_wire::{Millis, State};

use super::{START, World, key};
use crate::carryover::Ending;
use crate::fact::{ConversationUpdate, Fact};
use crate::tracker::Tracker;
use crate::transcript::Observation;

#[test]
fn a_transcript_tells_of_an_interrupt_that_the_screen_does_not_show_but_only_for_its_own_turn() {
    let mut world = World::new();
    world.claim(1, "a", START);
    world.show(1, "busy");
    world.wait(5000);
    let read = Ok(Box::new(Observation { turn_interrupted: Some(world.now), ..Observation::default() }));
    world.trace(1, ConversationUpdate::Transcript { id: "a".into(), read });
    for (state, outcome, alerts) in [(State::Idle, Outcome::Interrupted, 0), (State::Done, Outcome::Done, 1)] {
        world.show(1, "busy");
        world.wait(1000);
        world.show(1, "ready");
        world.wait(1000);
        let entry = world.entry(1);
        assert_eq!((entry.state, entry.turn.unwrap().outcome, world.alerts), (Some(state), Some(outcome), alerts));
    }
}

#[test]
fn the_key_that_stops_a_turn_decides_its_outcome_unless_it_went_on_or_its_transcript_has_it_finished() {
    let cases = [(100, false, Outcome::Interrupted), (100, true, Outcome::Done), (11_000, false, Outcome::Done)];
    for (goes_on, has_finished, outcome) in cases {
        let mut world = World::new();
        world.claim(1, "a", START);
        world.show(1, "busy");
        world.wait(5000);
        let observation = Observation { turn_finished: has_finished.then_some(world.now), ..Observation::default() };
        world.trace(1, ConversationUpdate::Transcript { id: "a".into(), read: Ok(Box::new(observation)) });
        world.tell([Fact::InterruptKey { pane: key(1) }]);
        for (lasts, outcome) in [(goes_on, outcome), (100, Outcome::Done)] {
            world.show(1, "busy");
            world.wait(lasts);
            world.show(1, "ready");
            world.wait(1000);
            assert_eq!(world.entry(1).turn.unwrap().outcome, Some(outcome), "{goes_on} {has_finished}");
        }
    }
}

/// For an agent that has just started, whose screen is busy once. `logged_at` is when its transcript tells of that.
fn after_spinner(mut tracker: Tracker, began: Millis, lasts: Millis, logged_at: Option<Millis>) -> State {
    for time in (0..9000).step_by(100) {
        let is_busy = (began..began + lasts).contains(&time);
        tracker.look(START + time, "", if is_busy { "busy" } else { "ready" });
        if logged_at == Some(time) {
            tracker.on_logged_turn_start(START + began, false);
        }
        tracker.advance(START + time);
    }
    tracker.state.unwrap()
}

fn started() -> Tracker {
    Tracker::new(World::new().engine.catalog().get("bot").unwrap().clone(), Some(START))
}

#[test]
fn a_flash_just_after_a_restored_agents_prompt_is_a_turn_only_if_its_transcript_has_one() {
    let restored = || {
        let mut tracker = started();
        tracker.restored = Some(Ending { at: Some(START), ..Ending::cut_off(Some(START - 9000), None) });
        tracker
    };
    assert_eq!(after_spinner(restored(), 200, 100, None), State::Failed);
    for (began, lasts, logged_at) in
        [(200, 100, Some(300)), (200, 100, Some(2000)), (200, 900, None), (3000, 100, None)]
    {
        assert_eq!(after_spinner(restored(), began, lasts, logged_at), State::Done, "{began} {lasts} {logged_at:?}");
    }
}

#[test]
fn a_spinner_of_any_length_just_after_a_resumed_agents_prompt_is_no_turn_while_its_transcript_has_only_old_ones() {
    let cases = [
        (200, 100, None, State::Idle),
        (200, 4000, None, State::Idle),
        (200, 100, Some(300), State::Done),
        (200, 4000, Some(6000), State::Done),
        (3000, 100, None, State::Done),
    ];
    for (began, lasts, logged_at, expected) in cases {
        let mut resumed = started();
        resumed.on_logged_turn_start(START - 1000, false);
        assert_eq!(after_spinner(resumed, began, lasts, logged_at), expected, "{began} {lasts} {logged_at:?}");
    }
    assert_eq!(after_spinner(started(), 200, 100, None), State::Done);
}
