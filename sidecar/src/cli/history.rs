//! `zentry history`

use anyhow::Result;
use serde::Serialize;
use zentry_engine::manifest::Catalog;
use zentry_engine::text;
use zentry_wire::time::age;
use zentry_wire::{Millis, UNKNOWN};

use super::output::{Output, table};
use crate::stores::{Cache, Conversation, Listing, Store};
use crate::{manifests, paths};

const TITLE_WIDTH: usize = 50;
const MAX_WARNINGS: usize = 10;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Words that must all be in the title, first prompt, folder, agent or id
    query: Vec<String>,
    /// Only this agent's conversations
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// At most this many, the latest first
    #[arg(long, short = 'n', value_name = "COUNT")]
    limit: Option<usize>,
}

#[derive(Serialize)]
struct Report<'a> {
    conversations: &'a [Conversation],
    warnings: &'a [String],
}

pub fn run(args: Args, output: Output) -> Result<()> {
    let (mut conversations, mut warnings) = (Vec::new(), Vec::new());
    for store in Store::all(&catalog(), args.agent.as_deref())? {
        let listing = list(&store, 0);
        conversations.extend(listing.conversations);
        warnings.extend(listing.warnings);
    }
    let query = args.query.join(" ").to_lowercase();
    conversations.retain(|conversation| conversation.is_resumable() && matches(conversation, &query));
    conversations.sort_by_cached_key(|conversation| std::cmp::Reverse(conversation.updated));
    conversations.truncate(args.limit.unwrap_or(usize::MAX));
    warn(&warnings);
    output.print(&Report { conversations: &conversations, warnings: &warnings }, || match conversations.len() {
        0 if query.trim().is_empty() => "No conversations yet.".into(),
        0 => format!("No conversation matches `{}`.", text::title(&query)),
        _ => as_table(&conversations),
    })
}

pub(super) fn catalog() -> Catalog {
    let catalog = manifests::load(&manifests::files_in(&paths::manifests_dir()));
    for fault in &catalog.faults {
        eprintln!("zentry: skipped {fault}");
    }
    catalog
}

/// Lists through the cache on disk.
pub(super) fn list(store: &Store, since: Millis) -> Listing {
    let mut cache = Cache::from_disk();
    let listing = store.list(since, &mut cache);
    if let Err(error) = cache.save(store) {
        eprintln!("zentry: the list was not cached: {error:#}; set XDG_CACHE_HOME to a folder that you can write to");
    }
    listing
}

pub(super) fn warn(warnings: &[String]) {
    for warning in warnings.iter().take(MAX_WARNINGS) {
        eprintln!("zentry: {warning}");
    }
    if warnings.len() > MAX_WARNINGS {
        eprintln!("zentry: and {} more; --json lists them all", warnings.len() - MAX_WARNINGS);
    }
}

fn matches(conversation: &Conversation, query: &str) -> bool {
    let Conversation { id, agent, title, first_prompt, cwd, .. } = conversation;
    let fields = [title.as_ref(), first_prompt.as_ref(), cwd.as_ref(), Some(agent), Some(id)];
    query.split_whitespace().all(|word| fields.iter().flatten().any(|field| field.to_lowercase().contains(word)))
}

fn as_table(conversations: &[Conversation]) -> String {
    let now = jiff::Timestamp::now().as_millisecond().unsigned_abs();
    let home = paths::home();
    let row = |conversation: &Conversation| {
        [
            text::one_line(conversation.label().unwrap_or(UNKNOWN), TITLE_WIDTH),
            conversation.cwd.as_deref().map_or(UNKNOWN.into(), |cwd| folder(cwd, &home)),
            conversation.agent.clone(),
            age(conversation.updated, now),
            conversation.id.clone(),
        ]
    };
    let header = ["TITLE", "FOLDER", "AGENT", "AGE", "ID"].map(String::from);
    table(&[header].into_iter().chain(conversations.iter().map(row)).collect::<Vec<_>>())
}

/// Keeps the end of a long path, which says the most.
pub(super) fn folder(path: &str, home: &std::path::Path) -> String {
    const WIDTH: usize = 36;
    let inside =
        home.to_str().and_then(|home| path.strip_prefix(home)).filter(|rest| rest.is_empty() || rest.starts_with('/'));
    let path = inside.map_or(path.into(), |rest| format!("~{rest}"));
    match path.chars().count() {
        ..=WIDTH => path,
        length => format!("…{}", path.chars().skip(length - WIDTH + 1).collect::<String>()),
    }
}
