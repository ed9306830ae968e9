//! An agent that records a prompt seconds after its screen shows the turn.

use super::{MANIFEST, START, World, bound, lead};
use crate::binding::RecentConversation;

fn world() -> World {
    World::of(&MANIFEST.replace(r#"method = "turn""#, r#"method = "turn", late_ms = 7000"#))
}

#[test]
fn a_late_turn_binds_only_within_its_limit_and_the_panes_turn_and_by_the_prompt_on_screen() {
    let cases = [
        (4000, 9000, "fix it", "a"),
        (4000, 5000, "fix it", "a"),
        (7100, 9000, "fix it", ""),
        (4000, 2000, "fix it", ""),
        (4000, 9000, "add tests", ""),
    ];
    for (late, lasts, prompt, expected) in cases {
        let mut world = world();
        let recent = [lead("a", prompt, world.now + late)];
        world.show(1, "› fix it\nbusy");
        world.wait(lasts);
        world.show(1, "› fix it\nready");
        world.wait(9000 - lasts);
        assert_eq!(world.search(&recent), bound(expected, ""), "{late} {lasts} {prompt}");
    }
}

#[test]
fn a_late_turn_binds_nothing_unless_the_manifest_expects_one() {
    let mut world = World::new();
    let recent = [lead("a", "fix it", world.now + 4000)];
    world.show(1, "› fix it\nbusy");
    world.wait(5000);
    assert_eq!(world.search(&recent), bound("", ""));
}

#[test]
fn a_late_turn_does_not_go_to_a_pane_that_begins_one_as_it_is_recorded() {
    for (second_prompt, expected) in [("add tests", bound("a", "")), ("fix it", bound("", ""))] {
        let mut world = world();
        world.show(1, "› fix it\nbusy");
        world.wait(4000);
        let recent = [lead("a", "fix it", world.now)];
        world.show(2, &format!("› {second_prompt}\nbusy"));
        assert_eq!(world.search(&recent), expected);
    }
}

#[test]
fn a_prompt_to_two_panes_leaves_one_its_conversation_while_the_others_is_recorded_first() {
    let mut world = world();
    world.claim(1, "a", START);
    let at = world.now;
    let own = |turn| RecentConversation { turn_started: Some(turn), ..lead("a", "fix it", START) };
    [1, 2].into_iter().for_each(|pane| world.show(pane, "› fix it\nbusy"));
    world.wait(2000);
    assert_eq!(world.search(&[own(START), lead("b", "fix it", at + 2000)]), bound("a", ""));
    assert_eq!(world.search(&[own(at + 6000), lead("b", "fix it", at + 2000)]), bound("a", "b"));
}
