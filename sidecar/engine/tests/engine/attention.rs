use zentry_engine::Engine;
use zentry_engine::fact::{Fact, Need};
use zentry_engine::memory::Memory;
use zentry_engine::target::next_waiting;
use zentry_wire::{Action, State};

use crate::world::{CATALOG, World, key};

#[test]
fn done_clears_when_seen_and_never_shows_on_a_watched_pane() {
    let mut world = World::agents(1);
    world.turn(1, "READY");
    assert!(world.entry(1).attention);
    world.watch(1);
    world.turn(1, "READY");
    assert_eq!((world.state(1), world.entry(1).attention, world.alerts()), (State::Idle, false, vec![Need::Done]));
}

#[test]
fn dialogs_are_announced_once_until_the_pane_is_seen() {
    let mut world = World::agents(2);
    for screen in ["ASKS one", "BUSY", "ASKS two"] {
        world.show(1, screen);
    }
    assert_eq!(world.alerts(), [Need::Blocked]);
    world.watch(1);
    assert!(world.entry(1).attention && !world.entry(1).unseen);
    world.watch(2);
    world.show(1, "BUSY");
    world.show(1, "ASKS three");
    assert_eq!(world.alerts(), [Need::Blocked]);
}

#[test]
fn each_turns_first_dialog_is_announced_though_the_pane_is_never_seen() {
    let mut world = World::agents(1);
    for _ in 0..2 {
        world.show(1, "BUSY");
        world.show(1, "ASKS one");
        world.turn(1, "READY");
        assert_eq!(world.alerts(), [Need::Blocked, Need::Done]);
    }
}

#[test]
fn a_snooze_hides_a_need_and_announces_it_again() {
    let mut world = World::agents(1);
    world.show(1, "ASKS one");
    world.act(1, Action::Snooze { minutes: 1 });
    world.wait(59_999);
    assert_eq!((world.entry(1).attention, world.alerts()), (false, vec![Need::Blocked]));
    world.wait(1);
    assert_eq!((world.entry(1).attention, world.alerts()), (true, vec![Need::Blocked]));
}

#[test]
fn unread_lasts_until_the_next_visit() {
    let mut world = World::agents(2);
    world.watch(1);
    world.act(1, Action::MarkUnread);
    world.watch(2);
    assert!(world.entry(1).attention);
    world.watch(1);
    assert_eq!((world.entry(1).attention, world.alerts()), (false, vec![]));
}

#[test]
fn the_inbox_is_visited_in_order_and_open_dialogs_then_take_turns() {
    let mut world = World::agents(3);
    assert_eq!(next_waiting(world.engine.entries(), None), None);
    world.show(3, "ASKS a");
    world.turn(1, "READY");
    world.show(2, "ASKS b");
    let mut here = None;
    for expected in [3, 2, 1, 3, 2, 3] {
        let next = next_waiting(world.engine.entries(), here.as_ref()).unwrap();
        assert_eq!(next.pane(), Some(expected));
        world.watch(expected);
        here = Some(next.id);
    }
}

#[test]
fn a_bell_names_its_pane_only_when_no_other_printed() {
    for (printing, expected) in [(&[2][..], Some(2)), (&[1, 2], None)] {
        let mut world = World::shells(2, Memory::default());
        world.resurvey(|survey| survey.panes[1].tab = 1);
        world.step(printing.iter().map(|pane| Fact::Output { pane: key(*pane) }));
        world.resurvey(|survey| survey.tabs[0].bell = true);
        world.resurvey(|_| {});
        assert_eq!(
            (next_waiting(world.engine.entries(), None).unwrap().pane(), world.alerts()),
            (expected, vec![Need::Bell])
        );
    }
}

#[test]
fn a_tabs_bell_outlasts_a_restart_and_is_not_announced_again() {
    let mut world = World::shells(2, Memory::default());
    world.resurvey(|survey| survey.panes[1].tab = 1);
    world.resurvey(|survey| survey.tabs[0].bell = true);
    let rung = next_waiting(world.engine.entries(), None).unwrap();
    assert_eq!((rung.pane(), world.alerts()), (None, vec![Need::Bell]));
    world.engine = zentry_engine::Engine::new(world.engine.catalog().clone(), world.engine.memory());
    world.resurvey(|_| {});
    assert_eq!((next_waiting(world.engine.entries(), None), world.alerts()), (Some(rung), vec![]));
}

#[test]
fn an_agents_bell_adds_nothing() {
    let mut world = World::agents(1);
    world.resurvey(|survey| survey.tabs[0].bell = true);
    assert_eq!((next_waiting(world.engine.entries(), None), world.alerts()), (None, vec![]));
}

#[test]
fn an_exit_keeps_its_code_and_needs_attention_until_seen() {
    let mut world = World::shells(1, Memory::default());
    world.resurvey(|survey| (survey.panes[0].exited, survey.panes[0].exit_code) = (true, Some(3)));
    assert_eq!((world.entry(1).exit_code, world.entry(1).attention, world.alerts()), (Some(3), true, vec![Need::Exit]));
    world.watch(1);
    assert!(!world.entry(1).is_listed());
}

fn restart(memory: Memory, screens: &[&str]) -> World {
    let mut world = World::shells(screens.len() as u32, memory);
    for (pane, screen) in (1..).zip(screens) {
        world.run(pane, &["toy"]);
        world.show(pane, screen);
    }
    world.wait(10_000);
    world
}

#[test]
fn a_restart_loses_nothing_and_announces_only_what_is_new() {
    let mut old = World::agents(3);
    old.turn(1, "READY");
    old.act(1, Action::Rename { name: "db".into() });
    old.show(2, "ASKS one");
    old.show(3, "BUSY");
    let saved = serde_json::to_string(&old.engine.memory()).unwrap();
    let mut new = restart(serde_json::from_str(&saved).unwrap(), &["READY", "ASKS one", "READY"]);
    assert_eq!([new.entry(1), new.entry(2)], [old.entry(1), old.entry(2)]);
    assert_eq!((new.state(3), new.alerts()), (State::Done, vec![Need::Done]));
}

#[test]
fn a_memory_file_of_format_1_still_loads() {
    let memory = serde_json::from_str(include_str!("../fixtures/memory-1.json")).unwrap();
    let mut world = restart(memory, &["READY", "READY"]);
    let (same, successor) = (world.entry(1), world.entry(2));
    assert_eq!((same.state, same.since, same.name), (Some(State::Done), Some(90_000), Some("db".into())));
    assert_eq!((successor.state, successor.name, world.alerts()), (Some(State::Idle), None, vec![]));
}

#[test]
fn the_memory_of_the_first_release_opens_whole() {
    let memory: Memory = serde_json::from_str(include_str!("../../../../tests/stored/0.1.0/memory.json")).unwrap();
    let mut world = World::shells(5, Memory::default());
    (world.engine, world.now) = (Engine::new(CATALOG.clone(), memory), 102_000);
    world.resurvey(|survey| (survey.panes[3].exited, survey.panes[3].exit_code) = (true, Some(3)));
    (3..=5).for_each(|pane| world.run(pane, &[]));
    for (pane, screen) in [(1, "READY"), (2, "ASKS one")] {
        world.run(pane, &["toy"]);
        world.show(pane, screen);
    }
    world.wait(10_000);
    let [done, asking, dead, exited, marked] = [1, 2, 3, 4, 5].map(|pane| serde_json::json!(world.entry(pane)));
    let expected = [
        (
            &done,
            r#"{"state": "done", "since": 100050, "name": "db", "conversation": "b69bc400", "binding": "inferred"}"#,
        ),
        (&done, r#"{"turn": {"started": 100040, "ended": 100050, "outcome": "done"}}"#),
        (&asking, r#"{"state": "blocked", "since": 101260, "detail": "one", "snoozed_until": 401260}"#),
        (&dead, r#"{"state": "failed", "detail": "exited in the middle of a turn"}"#),
        (&exited, r#"{"state": "exited", "since": 101270, "attention": true}"#),
        (&marked, r#"{"attention": true}"#),
    ];
    for (entry, fields) in expected {
        for (field, value) in serde_json::from_str::<serde_json::Map<_, _>>(fields).unwrap() {
            assert_eq!(entry[&field], value, "{field} of {entry}");
        }
    }
    assert_eq!(world.alerts(), []);
}
