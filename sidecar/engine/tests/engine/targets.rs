use zentry_engine::fact::{Fact, SessionListing};
use zentry_wire::request::Origin;
use zentry_wire::{Action, Code};

use crate::world::{SERVER, World, key};

/// `work` has agents %1 and %2 in its first tab; `other` has shells with the same ids.
fn two_sessions() -> World {
    let mut world = World::agents(2);
    world.resurvey(|survey| (survey.panes[1].tab, survey.panes[1].selected) = (1, true));
    world.step([Fact::SessionListing {
        server: 8,
        survey: SessionListing { name: "other".into(), ..world.survey.clone() },
    }]);
    world.engine.act(0, &key(2).into(), Action::Rename { name: "Db".into() }).unwrap();
    world
}

#[test]
fn each_spelling_finds_its_pane() {
    let world = two_sessions();
    let inside = Origin { ancestors: vec![99, SERVER], session: Some("other".into()), ..Default::default() };
    for (target, expected) in [
        ("%1", "work:%1"),
        ("1", "work:%1"),
        ("terminal_2", "work:%2"),
        ("other:%2", "other:%2"),
        ("work:1", "work:%2"),
        ("work:1.0", "work:%1"),
        (" db ", "work:%2"),
        ("@8.1", "other:%1"),
    ] {
        assert_eq!(world.engine.resolve(target, &inside).unwrap().target, expected, "{target}");
    }
}

#[test]
fn ambiguity_lists_the_candidates() {
    for (target, candidates) in [("%1", "work:%1, other:%1"), ("toy", "work:%1, work:%2")] {
        let error = two_sessions().engine.resolve(target, &Origin::default()).unwrap_err();
        assert!(error.code == Code::TargetAmbiguous && error.message.contains(candidates), "{error}");
    }
}

#[test]
fn nonsense_is_not_found() {
    let world = two_sessions();
    for target in ["", ":", "%", "%9", "work:", "work:0", "work:2", "work:1.2", "nope:1", "@7.t1", "99999999999", "模"]
    {
        assert_eq!(
            world.engine.resolve(target, &Origin::default()).unwrap_err().code,
            Code::TargetNotFound,
            "{target}"
        );
    }
}

#[test]
fn a_name_that_would_read_as_a_pane_is_refused() {
    let mut world = World::agents(1);
    for name in ["7", "%7", "a:b", "@7.1", "-x", "terminal_7", &"x".repeat(65)] {
        assert!(world.engine.act(0, &key(1).into(), Action::Rename { name: name.into() }).is_err(), "{name}");
    }
}
