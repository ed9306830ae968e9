//! A question from the sidecar, which takes over the switcher until it is answered.

use zentry_wire::plugin::{PluginEvent, Question, UserAction};
use zentry_wire::script::Choice;

use super::{Target, moved};
use crate::app::Scene;
use crate::host::{Command, Key};
use crate::line::{Line, paragraph};
use crate::text;
use crate::theme::Tone;

#[derive(Debug)]
pub struct Dialog {
    question: Question,
    scroll: usize,
    /// Its last line has been drawn.
    was_read: bool,
}

/// For those that Enter does not stand for: the letter that is pressed with Ctrl.
fn letter(deed: &UserAction) -> char {
    if is_approval(deed) { 'y' } else { 'x' }
}

fn is_approval(deed: &UserAction) -> bool {
    matches!(deed, UserAction::Answer { choice: Choice::Approve, .. })
}

fn label(deed: &UserAction) -> &'static str {
    match deed {
        UserAction::Forget => "never",
        UserAction::FocusCaller(_) => "Focus agent",
        UserAction::TakeBack(_) => "take control back",
        UserAction::Visit(_) => "go there",
        UserAction::Answer { choice: Choice::Approve, .. } => "approve once",
        UserAction::Answer { .. } => "deny",
        _ => "yes",
    }
}

impl Dialog {
    pub fn new(question: Question) -> Self {
        Self { question, scroll: 0, was_read: false }
    }

    /// Nothing is approved before all of it has been on screen.
    fn others(&self) -> impl Iterator<Item = &UserAction> {
        self.question.others.iter().filter(|deed| self.was_read || !is_approval(deed))
    }

    /// No plain letter answers: it may open over somebody who is typing.
    pub fn press(&mut self, key: &Key) -> Option<Command> {
        let deed = match key {
            Key::Enter => Some(&self.question.yes),
            Key::Esc | Key::Ctrl('c') => return Some(Command::Close),
            Key::Ctrl(pressed) => self.others().find(|deed| letter(deed) == *pressed),
            _ => None,
        };
        let command = deed.map(|deed| Command::Report(PluginEvent::Do(deed.clone())));
        self.scroll = moved(self.scroll, key, usize::MAX);
        command
    }

    pub fn draw(&mut self, &Scene { columns, rows, saying, .. }: &Scene<'_>) -> Vec<Line<Target>> {
        let mut body = Vec::new();
        for (heading, details) in &self.question.items {
            body.extend([Line::new(columns), Line::new(columns).add(&format!(" {heading}"), Tone::Plain)]);
            body.extend(details.iter().flat_map(|detail| paragraph(detail, Tone::Faint, columns, 3, 60)));
        }
        let quoted = self.question.quote.iter().flat_map(|line| text::fold(line, columns.saturating_sub(1)));
        body.extend(quoted.map(|words| Line::new(columns).add("▏", Tone::Faint).add(&words, Tone::Plain)));
        let mut lines = paragraph(&self.question.text, Tone::Accent, columns, 1, 2);
        let mut footer = paragraph(saying.unwrap_or_default(), Tone::Blocked, columns, 1, 3);
        let room = rows.saturating_sub(lines.len() + footer.len() + 1);
        self.scroll = self.scroll.min(body.len().saturating_sub(room));
        let more = body.len() > self.scroll + room;
        self.was_read |= !more && room > 0;
        footer.push(self.answers(columns, more));
        lines.extend(body.into_iter().skip(self.scroll).take(room));
        lines.resize_with(rows.saturating_sub(footer.len()), || Line::new(columns));
        lines.extend(footer);
        lines
    }

    fn answers(&self, columns: usize, more: bool) -> Line<Target> {
        let target = |deed: &UserAction| Target::Report(PluginEvent::Do(deed.clone()));
        let yes = &self.question.yes;
        let line = Line::new(columns).add(if more { " ↓ more ·" } else { "" }, Tone::Blocked);
        let line = line.leads_to(target(yes)).add(&format!(" Enter {}", label(yes)), Tone::Strong);
        let line = self.others().fold(line, |line, deed| {
            line.leads_to(target(deed)).add(&format!(" · Ctrl {} {}", letter(deed), label(deed)), Tone::Plain)
        });
        let leave = match yes {
            UserAction::Restore { .. } | UserAction::RestoreSession { .. } => "later",
            UserAction::FocusCaller(_) | UserAction::Visit(_) => "close",
            _ => "no",
        };
        line.leads_to(Target::Close).add(&format!(" · Esc {leave}"), Tone::Faint).leads_to(None)
    }
}
