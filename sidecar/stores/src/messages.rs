//! Streams the prompts and answers of one conversation, wherever it is kept.

use std::io;
use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::atomic::{AtomicBool, Ordering};

use zentry_engine::transcript::{Format, MAX_LINE, Message, MessageReader, Record, Storage, Word, opencode};

use super::log::{self, CHUNK};
use super::{Conversation, cannot_read, database, packed};

pub struct Reading<'a> {
    pub format: &'static Format,
    pub conversation: &'a Conversation,
    /// Messages that cannot hold this word may be passed over.
    pub word: Option<&'a Word>,
    pub cancelled: &'a AtomicBool,
}

type Each<'a> = dyn FnMut(Message) -> ControlFlow<()> + 'a;

impl Reading<'_> {
    /// The error is a warning for the user.
    pub fn for_each(&self, each: &mut Each) -> Result<(), String> {
        let path = &self.conversation.path;
        match self.format.storage {
            Storage::Log => self.read_log(each).map_err(|error| cannot_read(path, error)),
            Storage::Database => self.read_database(each).map_err(|error| database::explain(path, &error)),
        }
    }

    fn read_log(&self, each: &mut Each) -> io::Result<()> {
        let (path, mut reader) = (&self.conversation.path, MessageReader::new(self.format));
        let (mut unfinished, mut flow) = (UnfinishedLine::default(), Continue(()));
        let word = self.word.filter(|_| reader.keeps_words_whole());
        let mut read = |lines: &[u8], reader: &mut MessageReader| {
            let read_line = |line| reader.read_line(line, word).into_iter().try_for_each(&mut *each);
            match word {
                Some(word) => word.likely_lines(lines).try_for_each(read_line),
                None => lines.split(|byte| *byte == b'\n').try_for_each(read_line),
            }
        };
        // Whole lines are searched where they lie, and only the line that spans two chunks is copied.
        packed::read_lines(path, &log::open(path)?, CHUNK, |chunk| {
            match memchr::memchr(b'\n', chunk).zip(memchr::memrchr(b'\n', chunk)) {
                Some((first, last)) => {
                    unfinished.add(&chunk[..first], &reader);
                    flow = [&unfinished.bytes, &chunk[first..last]].iter().try_for_each(|it| read(it, &mut reader));
                    unfinished = UnfinishedLine::default();
                    unfinished.add(&chunk[last + 1..], &reader);
                }
                None => unfinished.add(chunk, &reader),
            }
            flow.is_continue() && !self.cancelled.load(Ordering::Relaxed)
        })?;
        if flow.is_continue() && read(&unfinished.bytes, &mut reader).is_continue() {
            _ = reader.finish().map(each);
        }
        Ok(())
    }

    fn read_database(&self, each: &mut Each) -> rusqlite::Result<()> {
        let mut seen = 0;
        database::query(&self.conversation.path, |connection| {
            let mut statement = connection.prepare(opencode::PARTS)?;
            // A read is repeated if a writer came meanwhile.
            let mut rows = statement.query((&self.conversation.id, seen))?;
            while let Some(row) = rows.next()?.filter(|_| !self.cancelled.load(Ordering::Relaxed)) {
                seen += 1;
                let part = row.get_ref(1)?.as_str().unwrap_or_default();
                if self.word.is_some_and(|word| word.likely_lines(part.as_bytes()).next().is_none()) {
                    continue;
                }
                let records = Record::parse(row.get_ref(0)?.as_str().unwrap_or_default()).zip(Record::parse(part));
                let found = records.map(|(message, part)| opencode::messages(&message, &part)).unwrap_or_default();
                if let Break(()) = found.into_iter().try_for_each(&mut *each) {
                    break;
                }
            }
            Ok(())
        })
    }
}

/// A tool's output can be many megabytes long, so a line is dropped as soon as it is known to hold no message.
#[derive(Default)]
struct UnfinishedLine {
    bytes: Vec<u8>,
    is_dropped: bool,
}

impl UnfinishedLine {
    fn add(&mut self, piece: &[u8], reader: &MessageReader) {
        if self.is_dropped || self.bytes.len() + piece.len() > MAX_LINE || reader.rules_out(piece) {
            *self = Self { bytes: Vec::new(), is_dropped: true };
        } else {
            self.bytes.extend_from_slice(piece);
        }
    }
}
