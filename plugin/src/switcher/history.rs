//! The history page. The sidecar searches, and sends only the rows in view.

use zentry_wire::plugin::{History, Past, PluginEvent, Search, UserAction};
use zentry_wire::time::age;

use super::{Target, moved, query_line};
use crate::app::Scene;
use crate::board::Board;
use crate::host::Key;
use crate::line::{Line, paragraph};
use crate::text;
use crate::theme::Tone;

/// A blank line, and the snippet under it.
const PREVIEW_LINES: usize = 5;

#[derive(Debug, Default)]
pub struct HistoryPage {
    pub search: Search,
    /// Among all that were found.
    pub at: usize,
    /// What takes back the last hiding.
    undo: Option<PluginEvent>,
}

pub fn resume(past: &Past) -> PluginEvent {
    PluginEvent::Do(UserAction::Resume { key: past.key.clone(), confirmed: false })
}

impl HistoryPage {
    pub fn rewind(&mut self) {
        (self.at, self.search.skip) = (0, 0);
    }

    /// Rows that were found for another query are still drawn, but no key acts on them.
    fn selected<'a>(&self, board: &'a Board) -> Option<&'a Past> {
        let History { search, rows, .. } = board.history.as_ref()?;
        let is_current = (&search.query, search.hidden) == (&self.search.query, self.search.hidden);
        rows.get(self.at.checked_sub(search.skip)?).filter(|_| is_current)
    }

    pub fn press(&mut self, key: &Key, board: &Board) -> Option<PluginEvent> {
        match key {
            Key::Enter => return self.selected(board).map(resume),
            Key::Ctrl('x') => return Some(self.hide(self.selected(board)?.key.clone())),
            Key::Ctrl('z') => return self.undo.take(),
            Key::Tab => {
                self.search.hidden = !self.search.hidden;
                self.rewind();
            }
            key => self.at = moved(self.at, key, board.history.as_ref()?.total),
        }
        None
    }

    /// Among the hidden ones, brings it back.
    pub fn hide(&mut self, key: String) -> PluginEvent {
        self.undo = Some(PluginEvent::Hide { key: key.clone(), hidden: self.search.hidden });
        PluginEvent::Hide { key, hidden: !self.search.hidden }
    }

    pub fn hint(&self) -> &'static str {
        match (self.search.hidden, &self.undo) {
            (true, _) => " Hidden ones: Enter resume · Ctrl x list again · Tab back",
            (false, Some(_)) => " Enter resume · Ctrl x hide · Ctrl z undo · Tab hidden ones · Esc close",
            (false, None) => " Enter resume · Ctrl x hide · Tab hidden ones · Esc close",
        }
    }

    pub fn draw(&mut self, scene: &Scene<'_>, room: usize) -> Vec<Line<Target>> {
        let (history, columns) = (scene.board.history.as_ref(), scene.columns);
        let warning = history.and_then(|history| history.warning.as_deref()).unwrap_or_default();
        let is_searching = |history: &History| history.searching || history.search.query != self.search.query;
        let count = history.map(|it| format!("{}{} ", it.total, if is_searching(it) { "…" } else { "" }));
        let (count, is_searching) = (count.unwrap_or_default(), history.is_some_and(is_searching));
        let mut lines = vec![query_line(columns, &self.search.query, &count)];
        lines.extend(paragraph(warning, Tone::Blocked, columns, 3, 1));
        let preview = if self.search.query.is_empty() || room < 2 * PREVIEW_LINES { 0 } else { PREVIEW_LINES };
        self.search.count = room.saturating_sub(lines.len() + preview).max(1);
        let Some(history) = history.filter(|history| history.total > 0) else {
            let why = match history {
                None => "Reading…",
                Some(_) if is_searching => "Searching prompts and answers…",
                Some(_) if !self.search.query.is_empty() => "Nothing matches.",
                Some(_) if self.search.hidden => "No conversation is hidden.",
                Some(_) => "No past conversations.",
            };
            lines.extend(paragraph(why, Tone::Faint, columns, 3, 1));
            return lines;
        };
        self.at = self.at.min(history.total - 1);
        self.search.skip = self.search.skip.clamp((self.at + 1).saturating_sub(self.search.count), self.at);
        let widest = |field: fn(&Past) -> &str| {
            history.rows.iter().map(|past| text::width(field(past))).max().unwrap_or(0).min(columns / 4) + 2
        };
        let (agent, folder) = (widest(|past| &past.agent), if columns >= 50 { widest(|past| &past.folder) } else { 0 });
        for (at, past) in (history.search.skip..).zip(&history.rows).take(self.search.count) {
            let (age, button) =
                (format!(" {:>3}", age(past.updated, scene.now)), if self.search.hidden { " + " } else { " ✕ " });
            let reserved = agent + folder + text::width(&age) + text::width(button);
            let line = Line::new(columns).selected(at == self.at).leads_to(Target::Item(at));
            let line = line.add(if at == self.at { "▎" } else { " " }, Tone::Accent);
            let line = if past.open { line.add("▸ ", Tone::Done) } else { line.add("↺ ", Tone::Faint) };
            let line = line.leads_to(Target::Report(resume(past)));
            let line = line.add_leaving(&past.title, Tone::Plain, reserved).skip_leaving(reserved);
            let line = line.cell(&format!("  {}", past.folder), Tone::Faint, folder);
            let line = line.cell(&format!("  {}", past.agent), Tone::Plain, agent).add(&age, Tone::Faint);
            lines.push(line.leads_to(Target::Hide(past.key.clone())).add(button, Tone::Faint));
        }
        let selected = self.at.checked_sub(history.search.skip).and_then(|row| history.rows.get(row));
        if let Some(snippet) = selected.and_then(|past| past.snippet.as_deref()).filter(|_| preview > 0) {
            lines.push(Line::new(columns));
            let wrapped = text::wrap(snippet, columns.saturating_sub(4), preview - 1);
            lines.extend(wrapped.into_iter().map(|line| highlighted(line, &history.search.query, columns)));
        }
        lines
    }
}

fn highlighted(line: &str, query: &str, columns: usize) -> Line<Target> {
    let query = query.to_lowercase();
    line.split_inclusive(' ').fold(Line::new(columns).add(" ▏ ", Tone::Faint), |line, word| {
        let lower = word.to_lowercase();
        let is_sought = query.split_whitespace().any(|sought| lower.contains(sought));
        line.add(word, if is_sought { Tone::Accent } else { Tone::Plain })
    })
}
