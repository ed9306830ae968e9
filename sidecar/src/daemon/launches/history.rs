//! Past conversations for the plugin, a page at a time: it pays for every byte.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use zentry_engine::text;
use zentry_platform::paths;
use zentry_stores::{Conversation, Listing};
use zentry_wire::UNKNOWN;
use zentry_wire::plugin::{History, Past, Search};

use super::blocking;
use crate::daemon::core::{Core, Handle};
use crate::resume::{hidden, history};

const FRESH: Duration = Duration::from_secs(5);
const LONGEST_PAGE: usize = 200;
const LONGEST_TITLE: usize = 80;

pub type Cached = (Instant, Arc<Listing>);

pub async fn page(handle: &Handle, search: Search) -> History {
    let listing = listing(handle).await;
    let open = |core: &mut Core| -> Vec<String> {
        core.launches.running().filter_map(|it| Some(hidden::key(&it.agent, it.conversation.as_ref()?))).collect()
    };
    let hidden = blocking(|| Ok(hidden::keys())).await.unwrap_or_default();
    let (open, query) = (handle.call(open).await, search.query.to_lowercase());
    let keyed = listing.conversations.iter().map(|found| (hidden::key(&found.agent, &found.id), found));
    let found: Vec<_> = keyed
        .filter(|(key, _)| hidden.contains(key) == search.hidden && !(search.closed && open.contains(key)))
        .filter(|(_, found)| history::matches(found, &query))
        .collect();
    let past = |(key, found): &(String, &Conversation)| Past {
        key: key.clone(),
        agent: found.agent.clone(),
        title: text::one_line(found.label().unwrap_or(UNKNOWN), LONGEST_TITLE),
        folder: found.cwd.as_ref().map_or(UNKNOWN.into(), |cwd| text::path(&paths::short(Path::new(cwd)))),
        updated: found.updated,
        open: open.contains(key),
    };
    let rows = found.iter().skip(search.skip).take(search.count.min(LONGEST_PAGE)).map(past).collect();
    History { rows, total: found.len(), warning: listing.warnings.first().cloned(), search }
}

async fn listing(handle: &Handle) -> Arc<Listing> {
    let cached = |core: &mut Core| match &core.launches.listing {
        Some((at, listing)) if at.elapsed() < FRESH => Ok(listing.clone()),
        _ => Err(Box::new(core.engine.catalog().clone())),
    };
    let catalog = match handle.call(cached).await {
        Ok(listing) => return listing,
        Err(catalog) => catalog,
    };
    let listing =
        Arc::new(blocking(move || Ok(history::list(&catalog, None).unwrap_or_default())).await.unwrap_or_default());
    let kept = listing.clone();
    handle.post(|core| core.launches.listing = Some((Instant::now(), kept)));
    listing
}
