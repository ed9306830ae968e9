//! A question from the sidecar, which takes over the switcher until it is answered.

use zentry_wire::plugin::{Deed, Event, Question};

use super::{Target, moved};
use crate::app::Scene;
use crate::host::{Command, Key};
use crate::line::{Line, paragraph};
use crate::theme::Tone;

#[derive(Debug)]
pub struct Dialog {
    question: Question,
    scroll: usize,
}

impl Dialog {
    pub fn new(question: Question) -> Self {
        Self { question, scroll: 0 }
    }

    fn is_restore(&self) -> bool {
        matches!(self.question.yes, Deed::Restore { .. })
    }

    /// No plain letter answers: it may open over somebody who is typing.
    pub fn press(&mut self, key: &Key) -> Option<Command> {
        match key {
            Key::Enter => return Some(Command::Report(Event::Do(self.question.yes.clone()))),
            Key::Ctrl('x') if self.is_restore() => return Some(Command::Report(Event::Do(Deed::Forget))),
            Key::Esc | Key::Ctrl('c') => return Some(Command::Close),
            key => self.scroll = moved(self.scroll, key, usize::MAX),
        }
        None
    }

    pub fn draw(&mut self, &Scene { columns, rows, saying, .. }: &Scene<'_>) -> Vec<Line<Target>> {
        let mut body = Vec::new();
        for (heading, details) in &self.question.items {
            body.extend([Line::new(columns), Line::new(columns).add(&format!(" {heading}"), Tone::Plain)]);
            body.extend(details.iter().flat_map(|detail| paragraph(detail, Tone::Faint, columns, 3, 20)));
        }
        let mut lines = paragraph(&self.question.text, Tone::Accent, columns, 1, 2);
        let mut footer = paragraph(saying.unwrap_or_default(), Tone::Blocked, columns, 1, 3);
        let room = rows.saturating_sub(lines.len() + footer.len() + 1);
        self.scroll = self.scroll.min(body.len().saturating_sub(room));
        footer.push(self.answers(columns, body.len() > self.scroll + room));
        lines.extend(body.into_iter().skip(self.scroll).take(room));
        lines.resize_with(rows.saturating_sub(footer.len()), || Line::new(columns));
        lines.extend(footer);
        lines
    }

    fn answers(&self, columns: usize, more: bool) -> Line<Target> {
        let deed = |deed: Deed| Target::Report(Event::Do(deed));
        let line = Line::new(columns).add(if more { " ↓ more ·" } else { "" }, Tone::Blocked);
        let line =
            line.leads_to(deed(self.question.yes.clone())).add(" Enter yes", Tone::Strong).leads_to(Target::Close);
        match self.is_restore() {
            true => {
                line.add(" · Esc later", Tone::Faint).leads_to(deed(Deed::Forget)).add(" · Ctrl x never", Tone::Faint)
            }
            false => line.add(" · Esc no", Tone::Faint),
        }
        .leads_to(None)
    }
}
