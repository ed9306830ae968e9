//! Finds conversations by what was said in them. It streams the transcripts, and keeps no index.

use std::ops::ControlFlow::{Break, Continue};
use std::sync::atomic::{AtomicBool, Ordering};

use zentry_engine::manifest::Catalog;
use zentry_engine::text;
use zentry_engine::transcript::{Format, Message, Word, snippet};

use super::messages::Reading;
use super::{Conversation, parallel};

/// So many conversations are read before a search looks whether it has enough.
const BATCH: usize = 64;

pub struct Search<'a> {
    pub catalog: &'a Catalog,
    /// All must have been said, as [`Word::all_in`] gives them.
    pub words: &'a [Word],
    pub cancelled: &'a AtomicBool,
}

#[derive(Debug, Default)]
pub struct Matches<'a> {
    /// In the order given, each with a snippet.
    pub found: Vec<(&'a Conversation, String)>,
    pub warnings: Vec<String>,
}

impl Search<'_> {
    /// The first `limit` of these conversations that match. Of a cancelled search, only some.
    pub fn run<'a>(&self, conversations: &[&'a Conversation], limit: usize) -> Matches<'a> {
        let mut matches = Matches::default();
        for batch in conversations.chunks(limit.max(BATCH)) {
            if matches.found.len() >= limit {
                break;
            }
            let outcomes = parallel::map(batch, parallel::cores(), |conversation| {
                let format = self.catalog.get(&conversation.agent).ok().and_then(|it| Some(it.store.as_ref()?.format));
                let format = format.filter(|_| !self.cancelled.load(Ordering::Relaxed));
                format.map_or(Ok(None), |format| self.find(format, conversation))
            });
            for (conversation, outcome) in batch.iter().zip(outcomes) {
                match outcome {
                    Ok(snippet) => matches.found.extend(snippet.map(|snippet| (*conversation, snippet))),
                    Err(warning) if !matches.warnings.contains(&warning) => matches.warnings.push(warning),
                    Err(_) => {}
                }
            }
        }
        matches.found.truncate(limit);
        matches
    }

    /// The snippet is from the message with the first word that has the most of the others.
    fn find(&self, format: &'static Format, conversation: &Conversation) -> Result<Option<String>, String> {
        let (mut was_said, mut best) = (vec![false; self.words.len()], None::<(usize, String)>);
        // One pass settles nearly every conversation: the first word is missing, or one message has them all.
        for (place, word) in self.words.iter().enumerate() {
            if was_said[place] {
                continue;
            }
            let reading = Reading { format, conversation, word: Some(word), cancelled: self.cancelled };
            reading.for_each(&mut |Message { text, .. }| {
                let text = text::composed(&text);
                let Some(hit) = word.find(&text) else { return Continue(()) };
                let hits: Vec<_> = self.words.iter().map(|word| word.find(&text)).collect();
                was_said.iter_mut().zip(&hits).for_each(|(was_said, hit)| *was_said |= hit.is_some());
                let count = hits.iter().flatten().count();
                if best.as_ref().is_none_or(|(most, _)| count > *most) {
                    best = Some((count, snippet(&text, hit.start)));
                }
                if place > 0 || count == hits.len() { Break(()) } else { Continue(()) }
            })?;
            if !was_said[place] {
                return Ok(None);
            }
        }
        Ok(best.map(|(_, snippet)| snippet))
    }
}
