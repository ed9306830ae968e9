//! Feeds a transcript's lines to its format's parser, and counts the ones that cannot be read.

use memchr::memmem::Finder;

use super::formats::RecordParser;
use super::{Answers, Digest, Format, Lines, Record, Skipped};

/// How much of a transcript is wanted. The lesser depths parse only the lines that can matter to them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    Everything,
    /// As for a subagent.
    TokensAndEdits,
    Tokens,
}

pub struct Reader {
    pub digest: Digest,
    lines: Lines,
    parser: Box<dyn RecordParser>,
    depth: Depth,
    marks: Vec<Finder<'static>>,
}

impl Reader {
    pub fn new(format: &Format, depth: Depth) -> Self {
        let marks = format.token_marks.iter().map(Finder::new).collect();
        let answers = if depth == Depth::Everything { Answers::to(None) } else { Answers::default() };
        Self {
            digest: Digest { answers, ..Digest::default() },
            lines: Lines::default(),
            parser: (format.parser)(),
            depth,
            marks,
        }
    }

    /// A last line without its end is held back.
    pub fn push(&mut self, chunk: &[u8]) {
        let mut lines = std::mem::take(&mut self.lines);
        lines.push(chunk, |line| self.read_line(line));
        self.lines = lines;
    }

    /// Nothing more will come, so a last line without its end is read too.
    pub fn finish(&mut self) {
        self.push(b"\n");
    }

    /// Takes a line that was cut elsewhere, or `None` for one that was too long.
    pub fn read_line(&mut self, line: Option<&[u8]>) {
        let skipped = &mut self.digest.skipped;
        let Some(line) = line else {
            return skipped.add(Skipped { too_long: 1, may_be_short: true, ..Skipped::default() });
        };
        let may_hold_tokens = || self.marks.iter().any(|mark| mark.find(line).is_some());
        let looks_whole = line.starts_with(b"{") && line.ends_with(b"}");
        if self.depth == Depth::Tokens && looks_whole && self.digest.about.created.is_some() && !may_hold_tokens() {
            return;
        }
        let Some(record) = str::from_utf8(line).ok().and_then(Record::parse) else { return skipped.add_invalid() };
        if !self.parser.read(&record, &mut self.digest, self.depth) {
            self.digest.skipped.add(Skipped { unknown: 1, may_be_short: may_hold_tokens(), ..Skipped::default() });
        }
    }
}
