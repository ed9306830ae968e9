//! The formats that a manifest can pick, one to a file.

pub mod claude;
mod codex;
mod copilot;
mod gemini;
mod grok;
mod kimi;
pub mod opencode;
mod pi;
mod qwen;

pub use codex::thread_title;

use super::messages::MessageFormat;
use super::{Depth, Digest, Record};
use crate::quota::{Reading, StatusLine};

pub(super) trait RecordParser: Send {
    /// Returns false for a record of an unknown type.
    fn read(&mut self, record: &Record, digest: &mut Digest, depth: Depth) -> bool;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    /// A file of JSON lines for each conversation.
    Log,
    /// One SQLite database for them all.
    Database,
}

/// A small file near a transcript that is rewritten whole.
#[derive(Debug)]
pub struct Companion {
    /// From the transcript's folder.
    pub path: &'static str,
    /// `None` if the text is not what was expected.
    pub read: fn(&str, &mut Digest) -> Option<()>,
}

/// How an agent records its subscription's windows.
#[derive(Debug, Clone, Copy)]
pub struct QuotaFormat {
    /// Each line that has a reading holds this.
    pub mark: &'static str,
    pub read: fn(&Record) -> Option<Reading>,
    pub status_line: Option<fn(&Record) -> StatusLine>,
}

#[derive(Debug)]
pub struct Format {
    pub name: &'static str,
    pub storage: Storage,
    /// The first companion holds the conversation's metadata, such as its title or folder.
    pub companions: &'static [Companion],
    /// A second log beside the transcript, which the same parser reads.
    pub journal: Option<&'static str>,
    /// Each line that gives a title has one of these, when the transcript holds it.
    pub title_marks: &'static [&'static str],
    /// Where its subagents' transcripts are, from the transcript's folder, with `*`, `{id}` and `{stem}`, the
    /// transcript's name without its extension.
    pub subagent_logs: &'static [&'static str],
    /// Each line that can hold a prompt has one of these. Set it if many lines come before the first prompt.
    pub prompt_marks: &'static [&'static str],
    /// It also logs the approvals that it grants itself, a moment after asking.
    pub logs_silent_approvals: bool,
    /// A fork is a copy that does not say so, and only a comparison with other transcripts shows it.
    pub hides_forks: bool,
    /// It records subagents and background work, and keeps subagents' transcripts as [`claude`] says.
    pub tells_background: bool,
    pub quota: Option<QuotaFormat>,
    /// It records the end of every turn, so it can witness the agent's state.
    pub(super) tells_state: bool,
    /// Each line that bears on the totals holds one of these.
    pub(super) token_marks: &'static [&'static str],
    pub(super) messages: MessageFormat,
    pub(super) parser: fn() -> Box<dyn RecordParser>,
    recognises: fn(&Record) -> bool,
}

impl Format {
    pub const ALL: [&Self; 9] = [
        &grok::FORMAT,
        &gemini::FORMAT,
        &pi::FORMAT,
        &qwen::FORMAT,
        &opencode::FORMAT,
        &codex::FORMAT,
        &copilot::FORMAT,
        &kimi::FORMAT,
        &claude::FORMAT,
    ];

    /// A format with none of the optional parts.
    const fn log<F: RecordParser + Default + 'static>(
        name: &'static str,
        token_marks: &'static [&'static str],
        recognises: fn(&Record) -> bool,
    ) -> Self {
        Self {
            name,
            storage: Storage::Log,
            companions: &[],
            journal: None,
            title_marks: &[],
            subagent_logs: &[],
            prompt_marks: &[],
            logs_silent_approvals: false,
            hides_forks: false,
            tells_background: false,
            quota: None,
            tells_state: false,
            token_marks,
            messages: MessageFormat::new(&[], |_| Vec::new()),
            parser: || Box::new(F::default()),
            recognises,
        }
    }

    /// The format that this line can only be from.
    pub fn of_line(line: &[u8]) -> Option<&'static Self> {
        let record = Record::parse(str::from_utf8(line).ok()?)?;
        Self::ALL.into_iter().find(|format| (format.recognises)(&record))
    }
}

/// Whether a dotted record type is in one of these families.
fn is_in_family(kind: &str, families: &[&str]) -> bool {
    families.contains(&kind.split('.').next().unwrap_or_default())
}
