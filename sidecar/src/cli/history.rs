//! `zentry history`

use std::path::PathBuf;
use std::sync::LazyLock;
use std::sync::atomic::AtomicBool;

use anyhow::Result;
use serde::Serialize;
use zentry_engine::manifest::Catalog;
use zentry_engine::text;
use zentry_platform::{clock, paths};
use zentry_stores::{Cache, Conversation, Listing, Store};
use zentry_wire::conversation::SearchText;
use zentry_wire::time::age;
use zentry_wire::{Code, Error, Millis, UNKNOWN};

use super::output::{Output, titled_table};
use crate::client::Sidecar;
use crate::manifests;
use crate::resume::{hidden, history};

const TITLES: [&str; 5] = ["TITLE", "FOLDER", "AGENT", "AGE", "ID"];
const TITLE_WIDTH: usize = 50;
const MAX_WARNINGS: usize = 10;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Words that must all be in the title, first prompt, folder, agent or id
    query: Vec<String>,
    /// Words that must all be in its prompts and answers; write one with a leading dash as --text=-WORD
    #[arg(long, value_name = "WORDS", num_args = 1.., conflicts_with_all = ["hide", "unhide"])]
    text: Vec<String>,
    /// Search the stores of this remote
    #[arg(long, value_name = "HOST", requires = "text")]
    remote: Option<String>,
    /// Only this agent's conversations
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// At most this many, the latest first
    #[arg(long, short = 'n', value_name = "COUNT")]
    limit: Option<usize>,
    /// List the hidden ones instead
    #[arg(long)]
    hidden: bool,
    /// Take a conversation off the list; its store is not touched
    #[arg(long, value_name = "ID", conflicts_with_all = ["query", "hidden", "unhide"])]
    hide: Option<String>,
    /// Put a hidden conversation back
    #[arg(long, value_name = "ID", conflicts_with_all = ["query", "hidden"])]
    unhide: Option<String>,
}

#[derive(Serialize)]
struct HistoryJson<'a> {
    conversations: &'a [Conversation],
    warnings: &'a [String],
}

pub fn run(args: Args, output: Output) -> Result<()> {
    if !args.text.is_empty() {
        return search(args, output);
    }
    let Listing { mut conversations, warnings } = history::list(&catalog(), args.agent.as_deref())?;
    if let Some(id) = args.hide.as_ref().or(args.unhide.as_ref()) {
        return set_hidden(&conversations, id, args.hide.is_some(), output);
    }
    let (query, hidden) = (args.query.join(" ").to_lowercase(), hidden::keys());
    let is_hidden = |it: &Conversation| !hidden.is_empty() && hidden.contains(&hidden::key(&it.agent, &it.id));
    conversations
        .retain(|conversation| is_hidden(conversation) == args.hidden && history::matches(conversation, &query));
    conversations.truncate(args.limit.unwrap_or(usize::MAX));
    warn(&warnings);
    output.print(&HistoryJson { conversations: &conversations, warnings: &warnings }, || match conversations.len() {
        0 if args.hidden && query.trim().is_empty() => "No conversation is hidden.".into(),
        0 if query.trim().is_empty() => "No conversations yet.".into(),
        0 => format!("No conversation matches `{}`.", text::title(&query)),
        _ => as_table(&conversations),
    })
}

fn search(Args { query, text, remote, agent, limit, hidden, .. }: Args, output: Output) -> Result<()> {
    let target = remote.map(|host| format!("{host}/"));
    let search = SearchText { text: text.join(" "), query: query.join(" "), agent, hidden, limit, target };
    let result = match search.target {
        Some(_) => Sidecar::connect()?.without_timeout().ask(&search)?,
        None => {
            let catalog = catalog();
            let listing = history::list(&catalog, search.agent.as_deref())?;
            history::search(&catalog, &listing, &search, &AtomicBool::new(false))?
        }
    };
    warn(&result.warnings);
    output.print(&result, || {
        if result.conversations.is_empty() {
            let among = Some(text::title(&search.query)).filter(|query| !query.is_empty());
            let among = among.map(|query| format!(" in a conversation that matches `{query}`")).unwrap_or_default();
            return format!("No prompt or answer has `{}`{among}.", text::title(&search.text));
        }
        let rows = result.conversations.iter().map(|it| {
            row(it.title.as_deref().or(it.first_prompt.as_deref()), it.cwd.as_deref(), &it.agent, it.updated, &it.id)
        });
        let table = titled_table(TITLES, rows);
        let snippets = result.conversations.iter().map(|it| format!("\n    {}", text::title(&it.snippet)));
        let lines = table.lines().zip([String::new()].into_iter().chain(snippets));
        lines.map(|(line, snippet)| format!("{line}{snippet}")).collect::<Vec<_>>().join("\n")
    })
}

pub(super) fn catalog() -> Catalog {
    manifests::warn_of_faults(manifests::catalog())
}

/// Lists through the cache on disk.
pub(super) fn transcripts(store: &Store, since: Millis) -> Listing {
    let mut cache = Cache::from_disk();
    let mut listing = store.transcripts(since, &mut cache);
    history::apply_names(&mut listing.conversations);
    if let Err(error) = cache.save(store) {
        eprintln!("zentry: {}", history::not_cached(&error));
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

fn set_hidden(conversations: &[Conversation], id: &str, hide: bool, output: Output) -> Result<()> {
    let found = conversations.iter().find(|conversation| conversation.id == id).ok_or_else(|| {
        Error::new(Code::ConversationUnknown, format!("no conversation has the id {id}; see `zentry history`"))
    })?;
    warn(hidden::set(hidden::key(&found.agent, id), hide)?.as_slice());
    output.print(&serde_json::json!({"id": id, "hidden": hide}), || match hide {
        true => format!("Hidden. `zentry history --unhide {id}` lists it again."),
        false => "Listed again.".into(),
    })
}

fn as_table(conversations: &[Conversation]) -> String {
    let rows = conversations.iter().map(|it| row(it.label(), it.cwd.as_deref(), &it.agent, it.updated, &it.id));
    titled_table(TITLES, rows)
}

fn row(label: Option<&str>, cwd: Option<&str>, agent: &str, updated: Option<Millis>, id: &str) -> [String; 5] {
    static HOME: LazyLock<PathBuf> = LazyLock::new(paths::home);
    [
        text::one_line(label.unwrap_or(UNKNOWN), TITLE_WIDTH),
        cwd.map_or(UNKNOWN.into(), |cwd| folder(&text::path(cwd), &HOME)),
        text::path(agent),
        age(updated, clock::now()),
        text::path(id),
    ]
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
