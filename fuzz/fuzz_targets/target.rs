//! A target finds a pane that its own id and target find again, and a name that is accepted finds the pane that has it.
#![no_main]

use zentry_engine::fact::{Fact, SessionListing};
use zentry_fuzz::assert_plain;
use zentry_fuzz::world::World;
use zentry_wire::request::Origin;
use zentry_wire::{Action, EntryId};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(id) = text.parse::<EntryId>() {
        assert_eq!(id.to_string(), text);
    }
    let mut world = World::agents(2);
    world.step([Fact::SessionListing {
        server: 8,
        survey: SessionListing { name: "a:b".into(), ..world.survey.clone() },
    }]);
    let find = |world: &World, target: &str| world.engine.resolve(target, &Origin::default());
    if let Ok(entry) = find(&world, text) {
        assert_eq!(
            [&entry.id.to_string(), &entry.target].map(|target| find(&world, target).unwrap().id).each_ref(),
            [&entry.id; 2]
        );
    }
    if world.engine.act(0, &"@7.2".parse().unwrap(), Action::Rename { name: text.into() }).is_ok() {
        let name = find(&world, "@7.2").unwrap().name;
        assert_plain(&name);
        assert!(name.is_none_or(|name| find(&world, &name).unwrap().id.to_string() == "@7.2"));
    }
});
