//! The prompts that wait for an agent's turn to end.

use zentry_wire::plugin::{Intent, RowIntent};

use super::calls::{self, Response, Ticket};
use super::methods::{self, Queue, QueuedPrompt};
use super::subpage::{self, Flow, Shared, Subpage, complaint, name_of};
use super::{Target, confirm, moved};
use crate::app::Scene;
use crate::host::Key;
use crate::line::{Line, paragraph};
use crate::theme::Tone;

#[derive(Debug, Default)]
pub struct QueuePage {
    id: String,
    queue: Option<Queue>,
    /// The row's count and pause when the list was last asked for.
    asked_at: Option<(u32, Option<String>)>,
    listing: Option<Ticket>,
    changing: Option<Ticket>,
    at: usize,
    editing: Option<QueuedPrompt>,
    message: Option<String>,
    /// The message asks whether to resume all the same.
    is_asking: bool,
}

impl QueuePage {
    pub fn new(id: String) -> Self {
        Self { id, ..Self::default() }
    }

    fn prompts(&self) -> &[QueuedPrompt] {
        self.queue.as_ref().map_or(&[], |queue| &queue.prompts)
    }

    fn paused(&self) -> Option<&str> {
        self.queue.as_ref()?.paused.as_deref()
    }

    fn edit(&mut self, shared: &mut Shared) {
        self.editing = self.prompts().get(self.at).cloned();
        if let Some((key, prompt)) = self.focused_draft().zip(self.editing.as_ref())
            && shared.drafts.editor(&key).is_blank()
        {
            shared.drafts.editor(&key).set(&prompt.text);
        }
    }
}

impl Subpage for QueuePage {
    fn press(&mut self, key: &Key, shared: &mut Shared) -> Flow {
        if let Some((draft, prompt)) = self.focused_draft().zip(self.editing.as_ref()) {
            let editor = shared.drafts.editor(&draft);
            match key {
                Key::Enter if self.changing.is_none() => {
                    self.changing = Some(shared.calls.change(methods::edit_queued(&self.id, prompt, editor.text())));
                }
                Key::Esc => {
                    // Only a changed text is worth keeping.
                    if editor.text() == prompt.text {
                        editor.take();
                    }
                    self.editing = None;
                }
                _ => return Flow::Ignored,
            }
            return Flow::Stay;
        }
        self.message = None;
        let was_asking = std::mem::take(&mut self.is_asking);
        match (key, self.prompts().get(self.at)) {
            (Key::Char('y'), _) if was_asking => {
                self.changing = Some(shared.calls.change(methods::resume_queue(&self.id, true)))
            }
            (Key::Esc, _) => return Flow::Back,
            (Key::Ctrl('a'), _) => return Flow::Open(Intent::Row(self.id.clone(), RowIntent::Reply)),
            (Key::Enter, _) if self.changing.is_none() => self.edit(shared),
            (Key::Ctrl('x') | Key::Delete, Some(prompt)) if self.changing.is_none() => {
                // So that ↑ in an empty prompt box can bring it back.
                shared.drafts.editor("dropped").set(&prompt.text);
                self.changing = Some(shared.calls.change(methods::drop_queued(&self.id, prompt)));
            }
            (Key::Ctrl('r'), _) if self.paused().is_some() => {
                self.changing = Some(shared.calls.change(methods::resume_queue(&self.id, false)));
            }
            _ => self.at = moved(self.at, key, self.prompts().len()),
        }
        Flow::Stay
    }

    fn choose(&mut self, item: usize, _: &mut Shared) -> Flow {
        (self.at, self.editing) = (item, None);
        Flow::Stay
    }

    fn respond(&mut self, ticket: Ticket, response: &Response, shared: &mut Shared) -> Flow {
        if self.listing.take_if(|listing| *listing == ticket).is_some() {
            match calls::parse(response) {
                Ok(queue) => self.queue = Some(queue),
                Err(error) => self.message = Some(error.message),
            }
        } else if self.changing.take_if(|changing| *changing == ticket).is_some() {
            let (error, question) = (response.as_ref().err(), response.as_ref().err().and_then(confirm::question));
            self.is_asking = question.is_some();
            self.message = question.or(error.map(|error| error.message.clone()));
            if let Some(key) = self.focused_draft().filter(|_| response.is_ok()) {
                shared.drafts.take(&key);
                self.editing = None;
            }
            self.asked_at = None;
        } else {
            return Flow::Ignored;
        }
        Flow::Stay
    }

    fn focused_draft(&self) -> Option<String> {
        self.editing.as_ref().map(|prompt| format!("queued {} {}", self.id, prompt.id))
    }

    fn hints(&self) -> String {
        match (&self.editing, self.prompts(), self.paused()) {
            _ if self.is_asking => "y resume · Esc back",
            (Some(_), ..) => "Enter save · Ctrl j new line · Esc back",
            (None, [], _) => "Ctrl a add · Esc back",
            (None, _, Some(_)) => "Ctrl r resume · Enter edit · Ctrl x drop · Ctrl a add · Esc back",
            (None, _, None) => "Enter edit · Ctrl x drop · Ctrl a add · Esc back",
        }
        .into()
    }

    fn draw(&mut self, scene: &Scene<'_>, room: usize, shared: &mut Shared) -> Vec<Line<Target>> {
        let (columns, row) = (scene.columns, scene.board.rows().find(|row| row.id == self.id));
        let now = Some(row.map(|row| (row.queued, row.queue_paused.clone())).unwrap_or_default());
        if now != self.asked_at {
            (self.asked_at, self.listing) = (now, Some(shared.calls.query(methods::queue(&self.id))));
        }
        let mut lines = vec![subpage::heading(&format!("Queued for {}", name_of(scene.board, &self.id)), columns)];
        lines.extend(complaint(self.paused().map(|why| format!("Paused: {why}")).as_deref(), columns));
        let mut below = match self.focused_draft() {
            Some(key) => {
                let text_box = subpage::text_box(shared, &key, "", columns, (room / 2).max(1));
                [subpage::heading("Edit", columns)].into_iter().chain(text_box).collect()
            }
            None => Vec::new(),
        };
        below.extend(complaint(self.message.as_deref(), columns));
        let room = room.saturating_sub(lines.len() + below.len());
        self.at = self.at.min(self.prompts().len().saturating_sub(1));
        let draw_prompt = |(index, prompt): (usize, &QueuedPrompt)| {
            let start: String =
                prompt.text.chars().take(columns).map(|c| if c.is_control() { ' ' } else { c }).collect();
            let line = subpage::item(columns, index, index == self.at);
            line.add(&format!("{:>2} ", index + 1), Tone::Accent).add(&start, Tone::Plain)
        };
        lines.extend(
            self.prompts().iter().enumerate().skip((self.at + 1).saturating_sub(room)).take(room).map(draw_prompt),
        );
        if self.prompts().is_empty() && self.message.is_none() {
            lines.extend(paragraph(
                if self.queue.is_some() { "Nothing is queued." } else { "Reading…" },
                Tone::Faint,
                columns,
                1,
                1,
            ));
        }
        lines.extend(below);
        lines
    }
}
