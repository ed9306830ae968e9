//! A recording's screens, kept so that an edit of the manifest needs no terminal.

use std::sync::Arc;

use zentry_engine::cast::{Cast, CastEvent};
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
    /// Those of its terminal at its widest.
    pub columns: usize,
    pub agent: Option<String>,
}

impl Recording {
    pub fn parse(bytes: &[u8], catalog: &Catalog) -> Result<Self, Fault> {
        let (cast, mut held) = (Cast::parse(bytes)?, 0);
        let bounded = |look: (Millis, Screen)| {
            held += look.1.text.len() + look.1.title.len();
            (held <= MAX_SCREEN_BYTES).then_some(look).ok_or_else(|| {
                Fault::new("its screens come to more than 128 MiB; shorten it, or use `zentry rules replay`")
            })
        };
        let looks: Vec<_> = replay::looks(&cast).map(bounded).collect::<Result<_, _>>()?;
        let resized = cast
            .events
            .iter()
            .filter_map(|(_, event)| if let CastEvent::Resize(size) = event { Some(size) } else { None });
        let columns = resized.map(|size| size.columns).fold(cast.size.columns, Ord::max).get().into();
        Ok(Self { agent: agent_in(&looks, catalog), looks, end: replay::last_look(&cast), columns })
    }

    pub fn is_blank(&self) -> bool {
        self.looks.is_empty()
    }

    pub fn replay(&self, manifest: &Arc<Manifest>, until: Millis) -> Replay {
        replay::follow(self.looks.iter().cloned(), manifest.clone(), until.min(self.end))
    }
}

/// The first agent to show a title or a mark that only it has.
fn agent_in(looks: &[(Millis, Screen)], catalog: &Catalog) -> Option<String> {
    looks.iter().take(TELLING_SCREENS).find_map(|(_, screen)| {
        let shows = |manifest: &&Arc<Manifest>| {
            manifest.identity.titles.iter().any(|title| title.is_match(&screen.title))
                || manifest.identity.marks.iter().any(|mark| mark.is_match(&screen.text))
        };
        let mut shown = catalog.manifests().filter(shows);
        shown.next().filter(|_| shown.next().is_none()).map(|manifest| manifest.agent.clone())
    })
}
