//! What was said in a conversation: its prompts and answers, without tool calls, thinking or metadata.

use memchr::memmem::Finder;
use zentry_wire::Millis;

use super::{Format, Record, Word};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Speaker {
    User,
    Agent,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Message {
    pub speaker: Speaker,
    /// Not safe to show.
    pub text: String,
    pub at: Option<Millis>,
}

impl Message {
    pub(super) fn prompt(typed: Option<String>, at: Option<Millis>) -> Vec<Self> {
        typed.map(|text| Self { speaker: Speaker::User, text, at }).into_iter().collect()
    }

    pub(super) fn answer(text: impl Into<String>, at: Option<Millis>) -> Vec<Self> {
        let text = Some(text.into()).filter(|text| !text.is_empty());
        text.map(|text| Self { speaker: Speaker::Agent, text, at }).into_iter().collect()
    }
}

/// How a format records messages.
#[derive(Debug)]
pub(super) struct MessageFormat {
    /// Each line that holds a message has one of these.
    pub marks: &'static [&'static str],
    /// No line that holds a message has one of these.
    pub other_marks: &'static [&'static str],
    /// A message comes in pieces of the same time, which may cut a word.
    pub is_streamed: bool,
    pub read: fn(&Record) -> Vec<Message>,
}

impl MessageFormat {
    pub const fn new(marks: &'static [&'static str], read: fn(&Record) -> Vec<Message>) -> Self {
        Self { marks, other_marks: &[], is_streamed: false, read }
    }
}

/// Picks the messages from a transcript's lines, and parses no line that cannot hold one.
pub struct MessageReader {
    format: &'static MessageFormat,
    marks: Vec<Finder<'static>>,
    other_marks: Vec<Finder<'static>>,
    unfinished: Option<Message>,
}

impl MessageReader {
    pub fn new(format: &'static Format) -> Self {
        let format = &format.messages;
        let [marks, other_marks] = [format.marks, format.other_marks].map(|it| it.iter().map(Finder::new).collect());
        Self { format, marks, other_marks, unfinished: None }
    }

    /// Whether a word of a message is always whole in one line.
    pub fn keeps_words_whole(&self) -> bool {
        !self.format.is_streamed
    }

    /// Whether a line that has this in it is known to hold no message.
    pub fn rules_out(&self, part: &[u8]) -> bool {
        self.other_marks.iter().any(|mark| mark.find(part).is_some())
    }

    /// The messages that this line completes. Those without `word` may be passed over.
    pub fn read_line(&mut self, line: &[u8], word: Option<&Word>) -> Vec<Message> {
        let is_marked = self.marks.iter().any(|mark| mark.find(line).is_some()) && !self.rules_out(line);
        if !is_marked || word.is_some_and(|word| !word.may_be_said_in(line)) {
            return Vec::new();
        }
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
        let found = str::from_utf8(line).ok().and_then(Record::parse).map(|it| (self.format.read)(&it));
        let found = found.unwrap_or_default();
        if !self.format.is_streamed {
            return found;
        }
        let join = |piece: Message| match &mut self.unfinished {
            Some(start) if (start.speaker, start.at) == (piece.speaker, piece.at) => {
                start.text.push_str(&piece.text);
                None
            }
            unfinished => unfinished.replace(piece),
        };
        found.into_iter().filter_map(join).collect()
    }

    /// The last message, once no more lines will come.
    pub fn finish(&mut self) -> Option<Message> {
        self.unfinished.take()
    }
}
