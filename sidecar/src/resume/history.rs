//! Every conversation that can be resumed.

use std::path::PathBuf;
use std::sync::atomic::AtomicBool;

use anyhow::Result;
use zentry_engine::manifest::Catalog;
use zentry_engine::transcript::Word;
use zentry_stores::search::Search;
use zentry_stores::{Cache, Conversation, Listing, Store};
use zentry_wire::conversation::{FoundConversation, SearchResult, SearchText};
use zentry_wire::{Code, Error};

use super::hidden;
use super::roster::{PastLaunch, Roster};

/// Those in the stores, and those that were seen in a pane, of agents whose stores cannot be read.
pub fn list(catalog: &Catalog, agent: Option<&str>) -> Result<Listing> {
    let mut all = Listing::default();
    for store in Store::all(catalog, agent)? {
        let mut cache = Cache::from_disk();
        let listing = store.list(0, &mut cache);
        all.conversations.extend(listing.conversations.into_iter().filter(Conversation::is_resumable));
        all.warnings.extend(listing.warnings);
        all.warnings.extend(cache.save(&store).err().map(|error| not_cached(&error)));
    }
    let has_no_store = |former: &PastLaunch| catalog.get(&former.agent).is_ok_and(|manifest| manifest.store.is_none());
    let formers = Roster::read_former().into_iter().filter(|former| agent.is_none() && has_no_store(former));
    all.conversations.extend(formers.map(conversation));
    apply_names(&mut all.conversations);
    all.conversations.sort_by_cached_key(|conversation| std::cmp::Reverse(conversation.updated));
    Ok(all)
}

/// The name that the user gave to an agent is its conversation's title.
pub fn apply_names(conversations: &mut [Conversation]) {
    let names = Roster::read_names();
    for conversation in conversations.iter_mut().filter(|_| !names.is_empty()) {
        if let Some(name) = names.get(&(conversation.agent.clone(), conversation.id.clone())) {
            conversation.title = Some(name.clone());
        }
    }
}

/// Those whose prompts and answers hold all the words.
pub fn search(
    catalog: &Catalog,
    listing: &Listing,
    search: &SearchText,
    cancelled: &AtomicBool,
) -> Result<SearchResult, Error> {
    let words = Word::all_in(&search.text).map_err(|cause| Error::new(Code::BadRequest, cause))?;
    let (query, hidden) = (search.query.to_lowercase(), hidden::keys());
    let is_listed = |it: &&Conversation| hidden.contains(&hidden::key(&it.agent, &it.id)) == search.hidden;
    let among: Vec<&Conversation> =
        listing.conversations.iter().filter(is_listed).filter(|it| matches(it, &query)).collect();
    let found = Search { catalog, words: &words, cancelled }.run(&among, search.limit.unwrap_or(usize::MAX));
    let warnings = [listing.warnings.clone(), found.warnings].concat();
    let with_snippet = |(it, snippet): (&Conversation, String)| {
        let Conversation { id, agent, title, first_prompt, cwd, created, updated, parent, path, .. } = it.clone();
        let path = path.to_string_lossy().into_owned();
        FoundConversation { id, agent, title, first_prompt, cwd, created, updated, parent, path, snippet }
    };
    Ok(SearchResult { conversations: found.found.into_iter().map(with_snippet).collect(), warnings })
}

pub fn not_cached(error: &anyhow::Error) -> String {
    format!("the list was not cached: {error:#}; set XDG_CACHE_HOME to a folder that you can write to")
}

fn conversation(PastLaunch { agent, conversation, topic, at, recipe, .. }: PastLaunch) -> Conversation {
    Conversation {
        id: conversation,
        agent,
        title: topic,
        first_prompt: None,
        cwd: Some(recipe.cwd),
        created: None,
        updated: Some(at),
        parent: None,
        path: PathBuf::new(),
        is_subagent: false,
        has_messages: true,
        continued_in: None,
    }
}

/// `query` is in lower case.
pub fn matches(conversation: &Conversation, query: &str) -> bool {
    let Conversation { id, agent, title, first_prompt, cwd, .. } = conversation;
    let fields = [title.as_ref(), first_prompt.as_ref(), cwd.as_ref(), Some(agent), Some(id)];
    query.split_whitespace().all(|word| fields.iter().flatten().any(|field| field.to_lowercase().contains(word)))
}
