//! What an agent needed before a restore, it needs after it.

use zentry_engine::carryover::Carryover;
use zentry_engine::fact::Need;
use zentry_engine::manifest::Verdict;
use zentry_engine::memory::Memory;
use zentry_engine::tracker::Tracker;
use zentry_engine::witness::{Source, StateReport};
use zentry_wire::status::Outcome;
use zentry_wire::{Action, State};

use crate::world::{CATALOG, SETTLE, World, key};

fn carryover_after(screens: &[&str]) -> Carryover {
    let mut world = World::agents(1);
    for screen in screens {
        world.show(1, screen);
        world.wait(SETTLE);
    }
    let mut carryover = world.engine.carryover(key(1)).unwrap();
    carryover.note_end_of_session(world.now);
    carryover
}

/// A later session, whose first pane's agent has been restored and has drawn its box.
fn restored(carryover: Carryover, prepare: impl FnOnce(&mut World)) -> World {
    let mut world = World::shells(2, Memory::default());
    world.wait(60_000);
    prepare(&mut world);
    world.engine.carry_over(key(1), carryover);
    world.run(1, &["toy"]);
    world.show(1, "READY");
    world.wait(SETTLE);
    world
}

fn standing(world: &World) -> (State, Option<Outcome>, bool) {
    let entry = world.entry(1);
    (world.state(1), entry.turn.and_then(|turn| turn.outcome), entry.attention)
}

#[test]
fn each_state_comes_back_as_what_is_left_of_it() {
    let failed = (State::Failed, Some(Outcome::Failed), true);
    let cases: [(&[&str], _, _, &[Need]); 6] = [
        (&["BUSY"], failed, Some("cut off in the middle of a turn"), &[Need::Failed]),
        (&["BUSY", "ASKS Run it?"], failed, Some("cut off at: Run it?"), &[Need::Failed]),
        (&["BUSY", "READY"], (State::Done, Some(Outcome::Done), true), None, &[]),
        (&["BUSY", "BROKE"], failed, None, &[]),
        (&["BUSY", "STOPPED"], (State::Idle, None, false), None, &[]),
        (&[], (State::Idle, None, false), None, &[]),
    ];
    for (screens, wanted, detail, alerts) in cases {
        let carryover = carryover_after(screens);
        let mut world = restored(carryover.clone(), |_| {});
        assert_eq!((standing(&world), world.entry(1).detail.as_deref()), (wanted, detail), "{screens:?}");
        assert_eq!((world.entry(1).unseen, &world.alerts()[..]), (wanted.2, alerts), "{screens:?}");
        assert_eq!(world.engine.carryover(key(1)), Some(carryover), "it would outlast a second restore");
    }
}

#[test]
fn a_cut_off_turn_stays_marked_under_the_focus_until_the_user_acts() {
    let acts: [(fn(&mut World), _); 3] = [
        (|world| world.act(1, Action::MarkRead), Outcome::Failed),
        (|world| [2, 1].into_iter().for_each(|pane| world.watch(pane)), Outcome::Failed),
        (|world| world.turn(1, "READY"), Outcome::Done),
    ];
    for (act, outcome) in acts {
        let mut world = restored(carryover_after(&["BUSY"]), |_| {});
        world.watch(1);
        assert_eq!(standing(&world), (State::Failed, Some(Outcome::Failed), true));
        act(&mut world);
        assert_eq!(standing(&world), (State::Idle, Some(outcome), false));
        assert_eq!(world.engine.carryover(key(1)), Some(Carryover::default()));
    }
}

#[test]
fn marks_come_back_and_outlast_a_new_sidecar() {
    let mut before = World::agents(1);
    before.turn(1, "READY");
    before.act(1, Action::Snooze { minutes: 5 });
    let mut world = restored(before.engine.carryover(key(1)).unwrap(), |_| {});
    assert_eq!(standing(&world), (State::Done, Some(Outcome::Done), false));
    world.wait(5 * 60_000);
    assert_eq!((world.entry(1).attention, world.alerts()), (true, vec![Need::Done]));

    before.act(1, Action::MarkRead);
    before.act(1, Action::MarkUnread);
    assert_eq!(standing(&restored(before.engine.carryover(key(1)).unwrap(), |_| {})), (State::Idle, None, true));

    let cut_off = carryover_after(&["BUSY"]);
    let mut world = World::shells(1, restored(cut_off.clone(), |_| {}).engine.memory());
    world.run(1, &["toy"]);
    world.show(1, "READY");
    assert_eq!((world.state(1), world.engine.carryover(key(1))), (State::Failed, Some(cut_off)));
}

#[test]
fn neither_a_spinner_at_the_start_nor_an_earlier_turns_end_finishes_a_cut_off_turn() {
    let ending = carryover_after(&["BUSY"]).ending.unwrap();
    let (began, start) = (ending.turn_started.unwrap(), 200_000);
    let state_if_log_ends_at = |started, finished| {
        let mut tracker = Tracker::new(CATALOG.get("toy").unwrap().clone(), Some(start));
        tracker.restored = Some(ending.clone());
        tracker.on_logged_turn_end(Some(started), finished);
        for (after, screen) in [(0, "BUSY"), (300, "READY"), (300 + SETTLE, "READY")] {
            tracker.look(start + after, "", screen);
            tracker.advance(start + after);
        }
        tracker.state
    };
    assert_eq!(state_if_log_ends_at(began - 5000, began - 1), Some(State::Failed));
    assert_eq!(state_if_log_ends_at(began - 200, began - 1), Some(State::Done), "it was over before it showed");
    assert_eq!(state_if_log_ends_at(began, began + 9000), Some(State::Done), "its daemon finished it");
}

#[test]
fn a_spinner_just_after_the_first_prompt_is_a_turn_only_if_the_status_file_does_not_deny_it() {
    let state_if_file_first_says = |verdict: Option<Verdict>, restored| {
        let mut tracker = Tracker::new(CATALOG.get("toy").unwrap().clone(), Some(0));
        tracker.restored = restored;
        let report = |verdict: Option<Verdict>, at| verdict.map(|verdict| StateReport { verdict, at, detail: None });
        let at_rest = report(verdict.and(Some(Verdict::Idle)), 500);
        let steps = [(100, "READY", None), (250, "BUSY", None), (300, "BUSY", report(verdict, 280))];
        for (now, screen, status) in
            steps.into_iter().chain([500, 500 + SETTLE].map(|now| (now, "READY", at_rest.clone())))
        {
            tracker.look(now, "", screen);
            tracker.witnesses.record(Source::StatusFile, status);
            tracker.advance(now);
        }
        tracker.state.unwrap()
    };
    let cut_off = || carryover_after(&["BUSY"]).ending;
    assert_eq!(state_if_file_first_says(Some(Verdict::Idle), cut_off()), State::Failed);
    assert_eq!(state_if_file_first_says(Some(Verdict::Idle), None), State::Idle);
    assert_eq!(state_if_file_first_says(Some(Verdict::Working), cut_off()), State::Done);
    assert_eq!(state_if_file_first_says(None, cut_off()), State::Done);
}
