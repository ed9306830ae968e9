//! The record of an agent's latest turn, which outlasts being looked at.

use std::ops::Range;

use zentry_engine::manifest::Verdict;
use zentry_engine::tracker::Tracker;
use zentry_engine::witness::{Source, StateReport};
use zentry_wire::State;
use zentry_wire::status::Outcome;

use crate::world::{CATALOG, SETTLE, World};

#[test]
fn a_turn_keeps_its_outcome_once_it_has_been_seen() {
    for (ending, outcome) in [("READY", Outcome::Done), ("BROKE", Outcome::Failed), ("STOPPED", Outcome::Interrupted)] {
        let mut world = World::agents(1);
        world.watch(1);
        assert_eq!(world.entry(1).turn, None);
        world.turn(1, ending);
        assert_eq!((world.state(1), world.entry(1).turn.unwrap().outcome), (State::Idle, Some(outcome)));
        world.show(1, "BUSY");
        assert_eq!(world.entry(1).turn.unwrap().ended, None);
    }
}

/// An idle agent, watched from 1000, whose transcript tells of a turn that began at `started`.
fn state_after_hearing_of(started: u64, screens: &[(u64, &str)]) -> Vec<State> {
    let mut tracker = Tracker::new(CATALOG.get("toy").unwrap().clone(), Some(1000));
    let mut states = Vec::new();
    for now in (1000..10_000 + SETTLE).step_by(100) {
        for (_, screen) in [(1000, "READY")].iter().chain(screens).filter(|(at, _)| *at == now) {
            tracker.look(now, "", screen);
        }
        if now == started.max(2000) {
            tracker.on_logged_turn_start(started, false);
        }
        let before = tracker.state;
        tracker.advance(now);
        if tracker.state != before {
            states.extend(tracker.state);
            tracker.acknowledge();
        }
    }
    states
}

#[test]
fn a_turn_too_quick_for_the_screen_still_ends_once() {
    assert_eq!(state_after_hearing_of(3000, &[]), [State::Idle, State::Done]);
    let seen = state_after_hearing_of(3000, &[(3300, "BUSY"), (3500, "READY")]);
    assert_eq!(seen, [State::Idle, State::Working, State::Done]);
    assert_eq!(state_after_hearing_of(500, &[]), [State::Idle], "a resumed conversation's old turn is no news");
}

#[test]
fn a_turn_that_is_drawn_after_its_end_was_reported_is_no_second_turn() {
    let states = |source: Source, busy: Range<u64>| {
        let mut tracker = Tracker::new(CATALOG.get("codex").unwrap().clone(), None);
        let mut states = Vec::new();
        for now in (1000..9000).step_by(100) {
            let title = if busy.contains(&now) { "⠋ shop" } else { "shop" };
            if [1000, busy.start, busy.end].contains(&now) {
                tracker.look(now, title, "› Ask Codex to do anything");
            }
            for (at, verdict) in [(2000, Verdict::Working), (3000, Verdict::Idle)] {
                if at == now {
                    tracker.witnesses.record(source, Some(StateReport { verdict, at, detail: None }));
                }
            }
            tracker.advance(now);
            states.extend(tracker.state);
        }
        states.dedup();
        states
    };
    let once = [State::Idle, State::Working, State::Done];
    for source in [Source::EventLog, Source::Hook] {
        assert_eq!(states(source, 3400..3900), once);
        assert_eq!(states(source, 3400..6000), [&once[..], &once[1..]].concat(), "that one is a turn of its own");
    }
}

#[test]
fn a_screen_that_still_shows_the_dialog_or_the_time_before_the_turn_gets_time_to_tell_of_an_interrupt() {
    for screens in [&["BUSY", "ASKS one"][..], &[]] {
        let mut world = World::agents(1);
        world.wait(5000);
        world.status_file(1, Some(Verdict::Working));
        screens.iter().for_each(|screen| world.show(1, screen));
        world.wait(500);
        world.status_file(1, Some(Verdict::Idle));
        world.wait(SETTLE + 100);
        world.show(1, "STOPPED");
        world.wait(1000);
        assert_eq!(world.entry(1).turn.unwrap().outcome, Some(Outcome::Interrupted), "{screens:?}");
    }
}

#[test]
fn a_screen_that_is_read_late_still_tells_of_the_interrupt_and_a_frozen_one_only_delays_the_end() {
    for (late_screen, outcome) in [("STOPPED", Outcome::Interrupted), ("BUSY", Outcome::Done)] {
        let mut world = World::agents(1);
        world.status_file(1, Some(Verdict::Working));
        world.show(1, "BUSY");
        world.wait(5000);
        world.status_file(1, Some(Verdict::Idle));
        world.wait(SETTLE + 100);
        world.show(1, late_screen);
        world.wait(1000);
        assert_eq!(world.entry(1).turn.unwrap().outcome, Some(outcome));
    }
}
