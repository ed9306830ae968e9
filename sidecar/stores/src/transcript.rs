//! Follows one conversation through all its files: the transcript, what lies beside it, and its subagents'.

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use zentry_engine::quota::Spending;
use zentry_engine::transcript::{Depth, Digest, Edit, Format, Lines, Reader, Skipped, claude};
use zentry_platform::files;

use super::log::{self, Log, Progress, Stamp};
use super::{forks, packed, pattern};

pub struct Transcript {
    format: &'static Format,
    depth: Depth,
    log: Log,
    reader: Reader,
    journal: Option<(Log, Lines)>,
    companions: Vec<Option<Stamp>>,
    /// How many of the conversations that the digest names have been compared with it.
    compared: usize,
    subagents: BTreeMap<String, Transcript>,
    described: HashSet<String>,
}

impl Transcript {
    pub fn new(format: &'static Format, depth: Depth, path: PathBuf) -> Self {
        Self {
            format,
            depth,
            journal: format.journal.map(|name| (Log::new(path.with_file_name(name)), Lines::default())),
            log: Log::new(path),
            reader: Reader::new(format, depth),
            companions: vec![None; format.companions.len()],
            compared: 0,
            subagents: BTreeMap::new(),
            described: HashSet::new(),
        }
    }

    pub fn path(&self) -> &Path {
        &self.log.path
    }

    pub fn digest(&self) -> &Digest {
        &self.reader.digest
    }

    pub fn digest_mut(&mut self) -> &mut Digest {
        &mut self.reader.digest
    }

    /// With its subagents'.
    pub fn edited(&self) -> Vec<Edit> {
        let mut edits = self.digest().edits.clone();
        edits.merge(self.subagents.values().map(|subagent| &subagent.digest().edits));
        edits.list(self.digest().about.cwd.as_deref())
    }

    pub fn spent_by_subagents(&self) -> impl Iterator<Item = Spending> {
        self.subagents.values().map(|subagent| subagent.digest().calls.spending.clone())
    }

    pub fn skipped_by_subagents(&self) -> impl Iterator<Item = Skipped> {
        self.subagents.values().map(|subagent| subagent.digest().skipped)
    }

    /// With `finish`, a last line without its end is read too, and nothing more can be.
    pub fn catch_up(&mut self, finish: bool) -> io::Result<()> {
        if let Some(resumed) = packed::unpacked(self.path()).filter(|resumed| !finish && resumed.exists()) {
            *self = Self::new(self.format, self.depth, resumed);
        }
        if self.read_logs()? == Progress::Replaced {
            *self = Self::new(self.format, self.depth, self.log.path.clone());
            self.read_logs()?;
        }
        if finish {
            self.reader.finish();
        }
        self.read_companions();
        // A subagent's transcript has no forks or subagents to follow.
        if self.depth == Depth::Everything {
            while let Some(named) = self.digest().named.get(self.compared).cloned() {
                forks::disown(self.format, &self.log.path, &named, &mut self.reader.digest);
                self.compared += 1;
            }
            self.read_subagents(finish);
        }
        Ok(())
    }

    fn read_logs(&mut self) -> io::Result<Progress> {
        let reader = &mut self.reader;
        let progress = self.log.read_new(|chunk| reader.push(chunk))?;
        let Some((journal, lines)) = self.journal.as_mut().filter(|_| progress == Progress::CaughtUp) else {
            return Ok(progress);
        };
        match journal.read_new(|chunk| lines.push(chunk, |line| reader.read_line(line))) {
            Err(error) if pattern::is_absent(&error) => Ok(progress),
            read => read,
        }
    }

    fn read_companions(&mut self) {
        for (companion, known) in self.format.companions.iter().zip(&mut self.companions) {
            let stamp = Stamp::of(&self.log.path.with_file_name(companion.path)).ok();
            let settled = stamp.filter(|stamp| stamp.is_settled());
            // One that is caught half written is read again at the next poll.
            if stamp != *known && log::read_companion(&self.log.path, companion, &mut self.reader.digest).is_ok() {
                *known = settled;
            }
        }
    }

    fn read_subagents(&mut self, finish: bool) {
        let folder = subagents_folder(&self.log.path);
        if self.digest().activity.has_unnamed_subagent() {
            self.name_subagents(&folder);
        }
        self.reader.digest.activity.count_subagents(|task| {
            let path = pattern::is_plain(task).then(|| folder.join(claude::subagent_transcript(task)))?;
            let start = || Self::new(self.format, Depth::TokensAndEdits, path);
            let subagent = self.subagents.entry(task.into()).or_insert_with(start);
            subagent.catch_up(finish).ok()?;
            subagent.digest().calls.tokens()
        });
    }

    /// The transcript names a subagent only with its result, but a file describes it from the start.
    fn name_subagents(&mut self, folder: &Path) {
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            let Some(task) = claude::subagent_described_by(&name).filter(|task| !self.described.contains(*task)) else {
                continue;
            };
            let description = files::read_limited(&entry.path(), 1 << 20).unwrap_or_default();
            let call = claude::call_that_started(&String::from_utf8_lossy(&description));
            let activity = &mut self.reader.digest.activity;
            if let Some(call) = call.filter(|call| activity.has_subagent(call)) {
                activity.name_task(&call, task);
                self.described.insert(task.into());
            }
        }
    }
}

pub fn subagents_folder(transcript: &Path) -> PathBuf {
    transcript.with_extension("").join(claude::SUBAGENTS)
}
