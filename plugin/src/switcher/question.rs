//! A question from the sidecar, which takes over the switcher until it is answered.

use zentry_wire::plugin::{PluginEvent, Question, UserAction};
use zentry_wire::worktree::Strategy;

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

/// For those that Enter does not stand for: the letters that are pressed with Ctrl.
const LETTERS: [char; 3] = ['x', 'r', 'e'];

fn label(action: &UserAction) -> &'static str {
    match action {
        UserAction::Forget => "never",
        UserAction::FocusCaller(_) => "Focus agent",
        UserAction::TakeBack(_) => "take control back",
        UserAction::Visit(_) => "go there",
        UserAction::RemoveWorktree { finish: Some(Strategy::Merge), .. } => "merge",
        UserAction::RemoveWorktree { finish: Some(Strategy::Squash), .. } => "squash",
        UserAction::RemoveWorktree { finish: Some(Strategy::Rebase), .. } => "rebase",
        UserAction::SetUpWorktree { .. } => "run it",
        _ => "yes",
    }
}

impl Dialog {
    pub fn new(question: Question) -> Self {
        Self { question, scroll: 0 }
    }

    fn others(&self) -> impl Iterator<Item = (char, &UserAction)> {
        LETTERS.into_iter().zip(&self.question.others)
    }

    /// No plain letter answers: it may open over somebody who is typing.
    pub fn press(&mut self, key: &Key) -> Option<Command> {
        let action = match key {
            Key::Enter => Some(&self.question.yes),
            Key::Esc | Key::Ctrl('c') => return Some(Command::Close),
            Key::Ctrl(pressed) => self.others().find(|(letter, _)| letter == pressed).map(|(_, action)| action),
            _ => None,
        };
        let command = action.map(|action| Command::Report(PluginEvent::Do(action.clone())));
        self.scroll = moved(self.scroll, key, usize::MAX);
        command
    }

    pub fn draw(&mut self, &Scene { columns, rows, saying, .. }: &Scene<'_>) -> Vec<Line<Target>> {
        let mut body = Vec::new();
        for (heading, details) in &self.question.items {
            body.extend([Line::new(columns), Line::new(columns).add(&format!(" {heading}"), Tone::Plain)]);
            body.extend(details.iter().flat_map(|detail| paragraph(detail, Tone::Faint, columns, 3, 60)));
        }
        let mut lines = paragraph(&self.question.text, Tone::Accent, columns, 1, 2);
        let mut footer = paragraph(saying.unwrap_or_default(), Tone::Blocked, columns, 1, 3);
        let room = rows.saturating_sub(lines.len() + footer.len() + 1);
        self.scroll = self.scroll.min(body.len().saturating_sub(room));
        let more = body.len() > self.scroll + room;
        footer.push(self.answers(columns, more));
        lines.extend(body.into_iter().skip(self.scroll).take(room));
        lines.resize_with(rows.saturating_sub(footer.len()), || Line::new(columns));
        lines.extend(footer);
        lines
    }

    fn answers(&self, columns: usize, more: bool) -> Line<Target> {
        let target = |action: &UserAction| Target::Report(PluginEvent::Do(action.clone()));
        let yes = &self.question.yes;
        let line = Line::new(columns).add(if more { " ↓ more ·" } else { "" }, Tone::Blocked);
        let line = line.leads_to(target(yes)).add(&format!(" Enter {}", label(yes)), Tone::Strong);
        let line = self.others().fold(line, |line, (letter, action)| {
            line.leads_to(target(action)).add(&format!(" · Ctrl {letter} {}", label(action)), Tone::Plain)
        });
        let leave = match yes {
            UserAction::Restore { .. } | UserAction::RestoreSession { .. } => "later",
            UserAction::FocusCaller(_) | UserAction::Visit(_) => "close",
            _ => "no",
        };
        line.leads_to(Target::Close).add(&format!(" · Esc {leave}"), Tone::Faint).leads_to(None)
    }
}
