//! The prompt box, and the prompts that are on their way.

use zentry_wire::plugin::{Draft, Row};

use super::calls::{Response, Ticket};
use super::subpage::{self, Shared, name_of};
use super::{Target, methods};
use crate::app::Scene;
use crate::board::Board;
use crate::line::Line;
use crate::menu::is_busy;

/// The key of the draft for several rows.
const MARKED: &str = "marked";
/// With room for a few lines from the start, the list above seldom moves.
const LEAST_LINES: usize = 2;

#[derive(Debug)]
pub struct ReplyBox {
    /// Fixed as the box opens, so that no change of the list can send a prompt elsewhere.
    pub targets: Vec<String>,
}

impl ReplyBox {
    pub fn draft_key(&self) -> &str {
        if let [only] = &self.targets[..] { only } else { MARKED }
    }

    fn rows<'a>(&self, board: &'a Board) -> impl Iterator<Item = &'a Row> {
        board.rows().filter(|row| self.targets.contains(&row.id))
    }

    pub fn hints(&self, board: &Board) -> String {
        let verb = if self.rows(board).all(is_busy) { "queue" } else { "send" };
        let next = if self.targets.len() == 1 { " · Tab next row" } else { "" };
        format!("Enter {verb} · Ctrl j new line{next} · Esc back")
    }

    pub fn draw(&self, scene: &Scene<'_>, room: usize, shared: &mut Shared) -> Vec<Line<Target>> {
        let title = match &self.targets[..] {
            [only] => format!("To {}", name_of(scene.board, only)),
            several => format!("To {} marked agents", several.len()),
        };
        let mut lines = vec![subpage::heading(&title, scene.columns)];
        lines.extend(subpage::text_box(shared, self.draft_key(), "a prompt", scene.columns, room.saturating_sub(1)));
        lines.resize_with(lines.len().max((1 + LEAST_LINES).min(room)), || Line::new(scene.columns));
        lines
    }

    /// `None` if there is nothing to send.
    pub fn send(&self, board: &Board, shared: &mut Shared) -> Option<Delivery> {
        if shared.drafts.editor(self.draft_key()).is_blank() {
            return None;
        }
        let draft = shared.drafts.take(self.draft_key());
        let send = |id: &String| {
            let queued = board.rows().any(|row| row.id == *id && is_busy(row));
            let ticket = shared.calls.submit(methods::prompt(id, &draft.text, queued), &draft);
            Recipient { id: id.clone(), name: name_of(board, id), queued, status: Status::Waiting(ticket) }
        };
        Some(Delivery { recipients: self.targets.iter().map(send).collect(), draft })
    }
}

#[derive(Debug, PartialEq)]
enum Status {
    Waiting(Ticket),
    Taken,
    Refused(String),
}

#[derive(Debug)]
struct Recipient {
    id: String,
    name: String,
    queued: bool,
    status: Status,
}

/// One prompt, for one row or several.
#[derive(Debug)]
pub struct Delivery {
    pub draft: Draft,
    recipients: Vec<Recipient>,
}

impl Delivery {
    pub fn awaits(&self, ticket: Ticket) -> bool {
        self.recipients.iter().any(|it| it.status == Status::Waiting(ticket))
    }

    pub fn respond(&mut self, ticket: Ticket, response: &Response) {
        for recipient in self.recipients.iter_mut().filter(|it| it.status == Status::Waiting(ticket)) {
            recipient.status =
                response.as_ref().map_or_else(|error| Status::Refused(error.message.clone()), |_| Status::Taken);
        }
    }

    /// The rows that have not answered yet.
    pub fn waiting(&self) -> impl Iterator<Item = &str> {
        self.recipients.iter().filter(|it| matches!(it.status, Status::Waiting(_))).map(|it| it.id.as_str())
    }

    pub fn refusers(&self) -> Vec<String> {
        self.recipients.iter().filter(|it| matches!(it.status, Status::Refused(_))).map(|it| it.id.clone()).collect()
    }

    /// Who refused it and why, and then who took it.
    pub fn summary(&self) -> String {
        let refusals = self.recipients.iter().filter_map(|it| match &it.status {
            Status::Refused(why) => Some(format!("Not sent to {}: {why}.", it.name)),
            _ => None,
        });
        let taken = [(false, "Sent to"), (true, "Queued for")].into_iter().filter_map(|(queued, verb)| {
            let takers = self.recipients.iter().filter(|it| it.status == Status::Taken && it.queued == queued);
            match &takers.collect::<Vec<_>>()[..] {
                [] => None,
                [only] => Some(format!("{verb} {}.", only.name)),
                several => Some(format!("{verb} {} agents.", several.len())),
            }
        });
        refusals.chain(taken).collect::<Vec<_>>().join(" ")
    }
}
