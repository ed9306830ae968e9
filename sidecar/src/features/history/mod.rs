//! Past conversations for the plugin, a page at a time, since it pays for every byte.

mod text;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::Mutex;
use zentry_engine::text::{one_line, path};
use zentry_platform::paths;
use zentry_stores::{Conversation, Listing};
use zentry_wire::conversation::SearchText;
use zentry_wire::plugin::{Hide, History, Past, Search};
use zentry_wire::{Error, UNKNOWN};

use crate::resume::{hidden, history};
use crate::runtime::{Call, Handle, Handler, blocking, failed};

const FRESH: Duration = Duration::from_secs(5);
const LONGEST_PAGE: usize = 200;
const LONGEST_TITLE: usize = 80;

#[derive(Default)]
struct Files {
    /// Locked while the stores are listed.
    listing: Mutex<Option<(Instant, Arc<Listing>)>>,
    /// Held while the file of hidden conversations is changed.
    hiding: Mutex<()>,
}

impl Handler for Search {
    async fn handle(self, handle: &Handle, call: &Call) -> Result<History, Error> {
        let (listing, hidden) = (listing(handle).await?, blocking(|| Ok(hidden::keys())).await?);
        let words = Some(self.query.clone()).filter(|query| !query.trim().is_empty());
        let search = words.clone().map(|text| SearchText { text, hidden: self.hidden, ..SearchText::default() });
        let outcome = text::for_page(handle, call, search, listing.clone()).await;
        let (said, fault) = match outcome.as_deref() {
            Some(Ok(result)) => (&result.conversations[..], result.warnings.first()),
            other => (&[][..], other.and_then(|outcome| Some(&outcome.as_ref().err()?.message))),
        };
        let snippets: HashMap<String, &String> =
            said.iter().map(|it| (hidden::key(&it.agent, &it.id), &it.snippet)).collect();
        let open: Vec<String> = handle.read(|state| {
            state.launches.running().filter_map(|it| Some(hidden::key(&it.agent, it.conversation.as_ref()?))).collect()
        });
        let query = self.query.to_lowercase();
        let keyed = listing.conversations.iter().map(|found| (hidden::key(&found.agent, &found.id), found));
        // Those that match by title come first, so that no row moves when the others arrive.
        let (mut found, by_text): (Vec<_>, Vec<_>) = keyed
            .filter(|(key, _)| hidden.contains(key) == self.hidden && !(self.closed && open.contains(key)))
            .partition(|(_, found)| history::matches(found, &query));
        found.extend(by_text.into_iter().filter(|(key, _)| snippets.contains_key(key)));
        let past = |(key, found): &(String, &Conversation)| Past {
            key: key.clone(),
            agent: found.agent.clone(),
            title: one_line(found.label().unwrap_or(UNKNOWN), LONGEST_TITLE),
            folder: found.cwd.as_ref().map_or(UNKNOWN.into(), |cwd| path(&paths::short(Path::new(cwd)))),
            updated: found.updated,
            open: open.contains(key),
            snippet: words.as_ref().and(snippets.get(key).copied().or(found.first_prompt.as_ref())).cloned(),
        };
        let rows = found.iter().skip(self.skip).take(self.count.min(LONGEST_PAGE)).map(past).collect();
        let (warning, searching) = (listing.warnings.first().or(fault).cloned(), words.is_some() && outcome.is_none());
        Ok(History { rows, total: found.len(), warning, searching, search: self })
    }
}

/// Each key that is typed cancels the request before it, so the listing outlives its caller and serves the next.
async fn listing(handle: &Handle) -> Result<Arc<Listing>, Error> {
    let list = async |handle: &Handle| {
        let (files, catalog) = (handle.resource::<Files>(), handle.catalog());
        let mut cached = files.listing.lock().await;
        if let Some((_, listing)) = cached.clone().filter(|(at, _)| at.elapsed() < FRESH) {
            return Ok(listing);
        }
        let listing = Arc::new(blocking(move || Ok(history::list(&catalog, None).unwrap_or_default())).await?);
        *cached = Some((Instant::now(), listing.clone()));
        Ok(listing)
    };
    handle.to_the_end(list).await
}

impl Handler for Hide {
    async fn handle(self, handle: &Handle, _: &Call) -> Result<Option<String>, Error> {
        let files = handle.resource::<Files>();
        let _turn = files.hiding.lock().await;
        blocking(move || hidden::set(self.key, self.hidden).map_err(failed)).await
    }
}
