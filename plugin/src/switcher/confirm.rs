//! Closes or reopens an agent, and asks first where the command line needs `--yes`.

use zentry_wire::{Code, Error};

use super::calls::{self, Response, Ticket};
use super::subpage::{self, Flow, Shared, Subpage, name_of};
use super::{Target, methods};
use crate::app::Scene;
use crate::host::Key;
use crate::line::{Line, paragraph};
use crate::theme::Tone;

/// The sidecar's reason to ask, if that is why it refused.
pub fn question(error: &Error) -> Option<String> {
    let asks = matches!(error.code, Code::ConfirmationNeeded | Code::BypassUnconfirmed);
    asks.then(|| error.message.replace("pass --yes", "press y").replace("--yes", "y"))
}

#[derive(Debug)]
enum Step {
    Calling(Ticket),
    Asking(String),
    Refused(String),
}

#[derive(Debug)]
pub struct ConfirmPage {
    /// The row to close. With none, the agent that was closed last is reopened.
    id: Option<String>,
    /// Noted while the row is still there.
    name: String,
    step: Step,
}

impl ConfirmPage {
    pub fn close(id: String, shared: &mut Shared) -> Self {
        let step = Step::Calling(shared.calls.change(methods::close(&id, false)));
        Self { id: Some(id), name: "the agent".into(), step }
    }

    pub fn reopen(question: String) -> Self {
        Self { id: None, name: "the agent".into(), step: Step::Asking(question) }
    }
}

impl Subpage for ConfirmPage {
    fn press(&mut self, key: &Key, shared: &mut Shared) -> Flow {
        match (key, &self.step) {
            (Key::Esc | Key::Char('n'), _) => return Flow::Back,
            (Key::Char('y'), Step::Asking(_)) => {
                let call = self.id.as_ref().map_or_else(|| methods::reopen(true), |id| methods::close(id, true));
                self.step = Step::Calling(shared.calls.change(call));
            }
            _ => {}
        }
        Flow::Stay
    }

    fn respond(&mut self, ticket: Ticket, response: &Response, _: &mut Shared) -> Flow {
        match response {
            _ if !matches!(self.step, Step::Calling(awaited) if awaited == ticket) => Flow::Ignored,
            Ok(_) if self.id.is_none() => Flow::Next("Reopened.".into()),
            Ok(_) => {
                let can_reopen = calls::parse(response).is_ok_and(|closed: methods::Closed| closed.can_reopen);
                Flow::Next(format!("Closed {}.{}", self.name, if can_reopen { " Ctrl y reopens it." } else { "" }))
            }
            Err(error) => {
                self.step = question(error).map_or_else(|| Step::Refused(error.message.clone()), Step::Asking);
                Flow::Stay
            }
        }
    }

    fn hints(&self) -> String {
        match self.step {
            Step::Asking(_) if self.id.is_some() => "y close it · Esc keep it",
            Step::Asking(_) => "y reopen it · Esc back",
            Step::Calling(_) | Step::Refused(_) => "Esc back",
        }
        .into()
    }

    fn draw(&mut self, scene: &Scene<'_>, room: usize, _: &mut Shared) -> Vec<Line<Target>> {
        if let Some(id) = self.id.as_ref().filter(|id| scene.board.rows().any(|row| row.id == **id)) {
            self.name = name_of(scene.board, id);
        }
        let title = format!("{} {}", if self.id.is_some() { "Close" } else { "Reopen" }, self.name);
        let (words, tone) = match &self.step {
            Step::Calling(_) => ("One moment…", Tone::Faint),
            Step::Asking(words) | Step::Refused(words) => (words.as_str(), Tone::Blocked),
        };
        [
            vec![subpage::heading(&title, scene.columns)],
            paragraph(words, tone, scene.columns, 1, room.saturating_sub(1)),
        ]
        .concat()
    }
}
