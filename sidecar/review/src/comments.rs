//! A comment on some lines: how it finds them again in a later diff, and how it is put to the agent.

use std::fmt::Write;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::diff::{File, Kind, Line};
use crate::text;

const QUOTED_LINES: usize = 40;
const QUOTED_CHARACTERS: usize = 300;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Comment {
    pub id: String,
    pub path: String,
    pub side: Side,
    pub first: u32,
    pub last: u32,
    /// The lines, each after its sign.
    pub quote: Vec<String>,
    /// The lines around them, which tell one `}` from another.
    pub before: Option<String>,
    pub after: Option<String>,
    pub text: String,
}

/// The version of the file that a comment's line numbers count in.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    #[default]
    New,
    /// All of its lines were removed.
    Old,
}

impl Side {
    fn has(self, line: &Line) -> bool {
        match self {
            Self::New => line.is_in_new_file(),
            Self::Old => matches!(line.kind, Kind::Context | Kind::Removed),
        }
    }
}

impl Comment {
    /// With no code among `lines`, it is about the whole file.
    pub fn on(file: &File, lines: Option<RangeInclusive<usize>>) -> Self {
        let all = lines.clone().map_or(&[][..], |lines| &file.lines[lines]);
        let is_removed = all.iter().any(Line::is_code) && !all.iter().any(Line::is_in_new_file);
        let side = if is_removed { Side::Old } else { Side::New };
        let own: Vec<usize> = lines.into_iter().flatten().filter(|at| side.has(&file.lines[*at])).collect();
        let number = |at: Option<&usize>| at.map_or(0, |at| file.lines[*at].number);
        Self {
            id: String::new(),
            path: file.path.clone(),
            side,
            first: number(own.first()),
            last: number(own.last()),
            quote: all.iter().filter(|it| it.is_code()).map(|it| format!("{}{}", it.sign(), it.raw)).collect(),
            before: own.first().and_then(|at| neighbour(file.lines[..*at].iter().rev(), side)).map(String::from),
            after: own.last().and_then(|at| neighbour(file.lines[at + 1..].iter(), side)).map(String::from),
            text: String::new(),
        }
    }

    pub fn is_on_whole_file(&self) -> bool {
        self.quote.is_empty()
    }

    /// Returns the position of its last line in `file`, and takes the line numbers that it has there.
    /// Lines that have moved are followed only if there is no doubt which they are.
    pub fn follow(&mut self, file: &File) -> Option<usize> {
        let side = self.side;
        let own = self.quote.iter().filter(|line| side == Side::Old || !line.starts_with('-'));
        let wanted: Vec<&str> = own.map(|line| line.get(1..).unwrap_or_default()).collect();
        let is_candidate = |line: &Line| if side == Side::Old { line.kind == Kind::Removed } else { side.has(line) };
        let lines: Vec<(usize, &Line)> = file.lines.iter().enumerate().filter(|(_, it)| is_candidate(it)).collect();
        let same_text =
            lines.windows(wanted.len().max(1)).filter(|run| run.iter().map(|it| &*it.1.raw).eq(wanted.iter().copied()));
        let places: Vec<(usize, usize)> = same_text.map(|run| (run[0].0, run[run.len() - 1].0)).collect();
        let same_neighbours = |&(first, last): &(usize, usize)| {
            let before = neighbour(file.lines[..first].iter().rev(), side);
            let after = neighbour(file.lines[last + 1..].iter(), side);
            usize::from(before == self.before.as_deref()) + usize::from(after == self.after.as_deref())
        };
        let unmoved = places.iter().find(|it| file.lines[it.0].number == self.first && same_neighbours(it) > 0);
        let needed = if places.len() == 1 && wanted.concat().contains(char::is_alphanumeric) { 1 } else { 2 };
        let moved: Vec<_> = places.iter().filter(|it| same_neighbours(it) >= needed).collect();
        let &(first, last) = unmoved.or(moved.first().copied().filter(|_| moved.len() == 1))?;
        (self.first, self.last) = (file.lines[first].number, file.lines[last].number);
        Some(last)
    }

    /// Such as `src/cart.rs:12-14`.
    pub fn place(&self) -> String {
        let path = text::shown(&self.path);
        let lines =
            if self.last == self.first { self.first.to_string() } else { format!("{}-{}", self.first, self.last) };
        match self.side {
            _ if self.is_on_whole_file() => path,
            Side::New => format!("{path}:{lines}"),
            Side::Old => format!("{path}:{lines} (removed, numbered as before)"),
        }
    }
}

fn neighbour<'a>(lines: impl Iterator<Item = &'a Line>, side: Side) -> Option<&'a str> {
    lines.take_while(|line| line.kind != Kind::Hunk).find(|line| side.has(line)).map(|line| &*line.raw)
}

pub fn prompt(comments: &[Comment]) -> String {
    let mut prompt = String::from("Please address these review comments on your changes.\n");
    for (number, comment) in (1..).zip(comments) {
        write!(prompt, "\n{number}. {}\n", comment.place()).ok();
        if !comment.is_on_whole_file() {
            let quote = quoted(&comment.quote);
            // Longer than any run of backticks in the code, which would otherwise end the quotation.
            let fence = "`".repeat(quote.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
            write!(prompt, "{fence}diff\n{quote}{fence}\n").ok();
        }
        writeln!(prompt, "{}", comment.text).ok();
    }
    prompt.trim_end().into()
}

fn quoted(lines: &[String]) -> String {
    let mut quote = String::new();
    for line in lines.iter().take(QUOTED_LINES) {
        let mut chars = line.chars().map(|c| if c == '\t' { c } else { text::visible(c) });
        quote.extend(chars.by_ref().take(QUOTED_CHARACTERS));
        quote.push_str(if chars.next().is_some() { "…\n" } else { "\n" });
    }
    if lines.len() > QUOTED_LINES {
        writeln!(quote, "… and {}", text::count(lines.len() - QUOTED_LINES, "more line")).ok();
    }
    quote
}
