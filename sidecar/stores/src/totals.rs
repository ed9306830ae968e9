//! Reads whole stores for their model calls, and counts each call once across them.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use indicatif::ProgressBar;
use zentry_engine::transcript::{Call, Digest, Format, Skipped, Storage, claude};
use zentry_wire::Millis;

use super::log::{self, Stamp};
use super::pattern::{self, PathPattern};
use super::skim::read_tokens;
use super::transcript::subagents_folder;
use super::{Conversation, Store, cannot_read, database, parallel};

/// How many conversations' calls are in memory at once.
const BATCH: usize = 32;

/// Takes each call. A cost for the whole conversation comes as a call with no tokens.
pub type Sink<'a> = dyn FnMut(&Conversation, &Call) + 'a;

#[derive(Debug, Default)]
pub struct Faults {
    pub skipped: Skipped,
    pub warnings: Vec<String>,
}

pub struct Scan<'a> {
    format: &'static Format,
    /// Counts bytes.
    progress: &'a ProgressBar,
    /// The oldest first, so that a call is met in the conversation that made it before any copy.
    jobs: Vec<Job>,
}

struct Job {
    conversation: Conversation,
    subagents: Vec<PathBuf>,
}

#[derive(Default)]
struct Found {
    calls: Vec<Call>,
    total_cost: Option<f64>,
    has_uncounted_calls: bool,
    faults: Faults,
}

impl<'a> Scan<'a> {
    pub fn new(store: &Store, mut conversations: Vec<Conversation>, progress: &'a ProgressBar) -> Self {
        let format = store.layout.format;
        conversations.sort_by_cached_key(|it| (it.created, it.parent.is_some(), log::born(&it.path)));
        let job = |conversation: Conversation| {
            let subagents = format.tells_background.then(|| logs_under(subagents_folder(&conversation.path), 4));
            let mut subagents = subagents.unwrap_or_default();
            for pattern in format.subagent_logs {
                let stem = conversation.path.file_stem().unwrap_or_default().to_string_lossy();
                let pattern = PathPattern::new(conversation.path.with_file_name(""), &pattern.replace("{stem}", &stem));
                let id = Some(conversation.id.as_str()).filter(|id| pattern::is_plain(id));
                let logs = id.map(|id| pattern.find(Some(id), &mut Vec::new())).unwrap_or_default();
                subagents.extend(logs.into_iter().filter(|path| *path != conversation.path && path.exists()));
            }
            Job { subagents, conversation }
        };
        let jobs: Vec<Job> = conversations.into_iter().map(job).collect();
        if format.storage == Storage::Log {
            let files = jobs.iter().flat_map(|job| job.subagents.iter().chain([&job.conversation.path]));
            let bytes = files.filter_map(|path| Stamp::of(path).ok()).map(|stamp| stamp.len).sum();
            progress.inc_length(bytes);
        }
        Self { format, progress, jobs }
    }

    pub fn run(self, sink: &mut Sink, faults: &mut Faults) {
        let (mut counted, mut uncounted) = (HashSet::new(), Vec::new());
        for batch in self.jobs.chunks(BATCH) {
            for (Job { conversation, .. }, found) in
                batch.iter().zip(parallel::map(batch, parallel::cores(), |job| self.read(job)))
            {
                let (mut inherits, mut last_call): (bool, Option<Millis>) = (false, None);
                let first_model = found.calls.first().and_then(|call| call.model.clone());
                let only_model =
                    first_model.filter(|first| found.calls.iter().all(|it| it.model.as_ref() == Some(first)));
                for mut call in found.calls {
                    if call.key.is_none_or(|key| counted.insert(key)) {
                        call.by_subagent |= conversation.is_subagent;
                        last_call = last_call.max(call.at);
                        sink(conversation, &call);
                    } else {
                        inherits = true;
                    }
                }
                if let Some(cost) = found.total_cost.filter(|_| !inherits) {
                    sink(conversation, &Call { at: last_call, cost, model: only_model, ..Call::default() });
                }
                faults.skipped.add(found.faults.skipped);
                faults.warnings.extend(found.faults.warnings);
                uncounted.extend(found.has_uncounted_calls.then_some(conversation));
            }
        }
        if let Some(Conversation { agent, id, .. }) = uncounted.last() {
            let count = uncounted.len();
            let warning =
                format!("{agent} wrote down no tokens for some calls in {count} of its conversations, such as {id}");
            faults.warnings.push(zentry_engine::text::title(&warning));
        }
    }

    fn read(&self, Job { conversation, subagents }: &Job) -> Found {
        let mut found = Found::default();
        let own = match self.format.storage {
            Storage::Log => self.read_log(&conversation.path),
            Storage::Database => {
                database::query(&conversation.path, |connection| database::read(connection, self.format, conversation))
                    .map_err(|error| database::explain(&conversation.path, &error))
            }
        };
        found.total_cost = own.as_ref().ok().and_then(|digest| digest.total_cost);
        found.take(own, false);
        // Subagents' calls that the transcript reports itself could not be told from those in their own logs.
        if !found.calls.iter().any(|call| call.by_subagent && call.key.is_none()) {
            subagents.iter().for_each(|path| found.take(self.read_log(path), true));
        }
        found
    }

    fn read_log(&self, path: &Path) -> Result<Digest, String> {
        let advance = |bytes: usize| self.progress.inc(bytes as u64);
        let mut digest = read_tokens(self.format, path, advance).map_err(|error| cannot_read(path, error))?;
        if let Some(companion) = self.format.companions.first() {
            // The list has already warned of one that is damaged.
            _ = log::read_companion(path, companion, &mut digest);
        }
        Ok(digest)
    }
}

impl Found {
    fn take(&mut self, read: Result<Digest, String>, by_subagent: bool) {
        match read {
            Ok(digest) => {
                self.faults.skipped.add(digest.skipped);
                self.has_uncounted_calls |= digest.has_uncounted_calls;
                let calls = digest.calls.into_list().into_iter();
                self.calls.extend(calls.map(|call| Call { by_subagent: by_subagent || call.by_subagent, ..call }));
            }
            Err(warning) => self.faults.warnings.push(warning),
        }
    }
}

/// Workflows keep their subagents in folders of their own.
fn logs_under(folder: PathBuf, levels: usize) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let logs = entries.flat_map(|entry| match entry.path() {
        path if claude::is_subagent_transcript(&entry.file_name().to_string_lossy()) => vec![path],
        path if levels > 0 && entry.file_type().is_ok_and(|kind| kind.is_dir()) => logs_under(path, levels - 1),
        _ => Vec::new(),
    });
    logs.collect()
}
