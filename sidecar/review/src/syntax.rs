//! Syntax colours from the terminal's own palette. A grammar is loaded only when a line on screen needs it.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use ratatui::style::{Color, Modifier, Style};
use syntect::parsing::{ParseState, Scope, ScopeStack, SyntaxReference, SyntaxSet};

use crate::diff::{Diff, Kind};

const LONGEST_LINE: usize = 1000;

/// Red and green are left to the diff. The first that fits a scope wins.
const STYLES: [(&str, Style); 12] = [
    ("comment", Style::new().add_modifier(Modifier::DIM).add_modifier(Modifier::ITALIC)),
    ("string", Style::new().fg(Color::Yellow)),
    ("constant", Style::new().fg(Color::Cyan)),
    ("keyword.operator", Style::new()),
    ("keyword", Style::new().fg(Color::Magenta)),
    ("storage", Style::new().fg(Color::Magenta)),
    ("entity.name", Style::new().fg(Color::Blue)),
    ("variable.function", Style::new().fg(Color::Blue)),
    ("support.function", Style::new().fg(Color::Blue)),
    ("support.type", Style::new().fg(Color::Cyan)),
    ("markup.heading", Style::new().add_modifier(Modifier::BOLD)),
    ("markup.raw", Style::new().fg(Color::Yellow)),
];

pub type Spans = Vec<(Range<usize>, Style)>;

/// A line of a diff, by the positions of its file and of itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct LineAt {
    pub file: usize,
    pub line: usize,
}

pub struct Highlighter {
    grammars: SyntaxSet,
    styles: Vec<(Scope, Style)>,
    diff: Arc<Diff>,
    /// By each hunk's header. What a line means depends on those before it, so a hunk is read in order.
    hunks: HashMap<LineAt, Hunk>,
}

struct Hunk {
    parser: ParseState,
    scopes: ScopeStack,
    lines: Vec<Spans>,
}

impl Highlighter {
    pub fn new() -> Self {
        let styles = STYLES.iter().filter_map(|(scope, style)| Some((Scope::new(scope).ok()?, *style))).collect();
        Self { grammars: two_face::syntax::extra_newlines(), styles, diff: Arc::default(), hunks: HashMap::new() }
    }

    pub fn spans(&mut self, diff: &Arc<Diff>, at: LineAt) -> Spans {
        if !Arc::ptr_eq(diff, &self.diff) {
            self.diff = diff.clone();
            self.hunks.clear();
        }
        let file = &diff.files[at.file];
        let header = file.lines[..=at.line].iter().rposition(|line| line.kind == Kind::Hunk);
        let first_line = file.lines.iter().find(|line| line.is_in_new_file()).filter(|line| line.number == 1);
        let grammar = grammar(&self.grammars, &file.path, first_line.map_or("", |line| &line.shown));
        let Some((header, grammar)) = header.zip(grammar) else { return Spans::new() };
        let new = || Hunk { parser: ParseState::new(grammar), scopes: ScopeStack::new(), lines: Vec::new() };
        let hunk = self.hunks.entry(LineAt { line: header, ..at }).or_insert_with(new);
        for line in file.lines[header..=at.line].iter().skip(hunk.lines.len()) {
            let is_read = line.is_in_new_file() && line.shown.len() <= LONGEST_LINE;
            let spans = if is_read { hunk.read(&line.shown, &self.grammars, &self.styles) } else { Spans::new() };
            hunk.lines.push(spans);
        }
        hunk.lines[at.line - header].clone()
    }
}

fn grammar<'a>(grammars: &'a SyntaxSet, path: &str, first_line: &str) -> Option<&'a SyntaxReference> {
    let name = zentry_engine::text::file_name(path);
    let by_name = [name, name.rsplit('.').next()?].into_iter().find_map(|it| grammars.find_syntax_by_extension(it));
    by_name.or_else(|| first_line.starts_with("#!").then(|| grammars.find_syntax_by_first_line(first_line))?)
}

impl Hunk {
    fn read(&mut self, line: &str, grammars: &SyntaxSet, styles: &[(Scope, Style)]) -> Spans {
        let changes = self.parser.parse_line(&format!("{line}\n"), grammars).unwrap_or_default();
        let mut spans = Spans::new();
        for (index, (start, change)) in
            std::iter::once((0, None)).chain(changes.iter().map(|(start, change)| (*start, Some(change)))).enumerate()
        {
            if let Some(change) = change {
                self.scopes.apply(change).ok();
            }
            let end = changes.get(index).map_or(line.len(), |(next, _)| line.len().min(*next));
            let style_of = |scope: &Scope| styles.iter().find(|(prefix, _)| prefix.is_prefix_of(*scope));
            let style = self.scopes.as_slice().iter().rev().find_map(style_of).filter(|_| start < end);
            spans.extend(style.map(|(_, style)| (start..end, *style)));
        }
        spans
    }
}
