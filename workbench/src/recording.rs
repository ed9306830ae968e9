//! A recording's screens, kept so that an edit of the manifest needs no terminal.

use std::sync::Arc;

use zentry_engine::cast::Cast;
use zentry_engine::manifest::{Catalog, Manifest};
use zentry_engine::replay::{self, Replay};
use zentry_engine::user_file::Fault;
use zentry_wire::Millis;
use zentry_wire::status::Screen;

/// A small file can draw many large screens.
const MAX_SCREEN_BYTES: usize = 128 << 20;
/// An agent names itself as it starts, or not at all.
const TELLING_SCREENS: usize = 200;

#[derive(Debug, Default)]
pub struct Recording {
    looks: Vec<(Millis, Screen)>,
    pub end: Millis,
}

impl Recording {
    pub fn parse(bytes: &[u8]) -> Result<Self, Fault> {
        let (cast, mut held) = (Cast::parse(bytes)?, 0);
        let bounded = |look: (Millis, Screen)| {
            held += look.1.text.len() + look.1.title.len();
            (held <= MAX_SCREEN_BYTES).then_some(look).ok_or_else(|| {
                Fault::new("its screens come to more than 128 MiB; shorten it, or use `zentry rules replay`")
            })
        };
        Ok(Self { looks: replay::looks(&cast).map(bounded).collect::<Result<_, _>>()?, end: replay::last_look(&cast) })
    }

    pub fn replay(&self, manifest: &Arc<Manifest>, until: Millis) -> Replay {
        replay::follow(self.looks.iter().cloned(), manifest.clone(), until.min(self.end))
    }

    /// The first agent to show a title or a mark that only it has.
    pub fn agent<'a>(&self, catalog: &'a Catalog) -> Option<&'a str> {
        self.looks.iter().take(TELLING_SCREENS).find_map(|(_, screen)| {
            let shows = |manifest: &&Arc<Manifest>| {
                manifest.identity.titles.iter().any(|title| title.is_match(&screen.title))
                    || manifest.identity.marks.iter().any(|mark| mark.is_match(&screen.text))
            };
            let mut shown = catalog.manifests().filter(shows);
            shown.next().filter(|_| shown.next().is_none()).map(|manifest| manifest.agent.as_str())
        })
    }
}
