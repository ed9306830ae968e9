//! Hands a conversation over to another agent, with a brief that the user reads and edits first.

use zentry_wire::start::LaunchOptions;
use zentry_wire::status::Certainty;

use super::calls::{self, Response, Ticket};
use super::methods::{self, Brief};
use super::subpage::{self, Flow, Shared, Submission, Subpage, complaint, name_of};
use super::{Target, moved};
use crate::app::Scene;
use crate::host::Key;
use crate::line::{Line, paragraph};
use crate::theme::Tone;

const INFERRED: &str = "This conversation is only inferred to be the pane's. Check that it is the right one.";

#[derive(Debug, Default)]
pub struct HandoverPage {
    id: String,
    listing: Option<Ticket>,
    briefing: Option<Ticket>,
    agents: Vec<String>,
    at: usize,
    /// The brief as the sidecar wrote it, once the agent is chosen.
    brief: Option<String>,
    message: Option<String>,
}

impl HandoverPage {
    pub fn new(id: String, shared: &mut Shared) -> Self {
        let host = id.split_once('/').map(|(host, _)| host);
        Self { listing: Some(shared.calls.query(methods::launch_options(host))), id, ..Self::default() }
    }

    fn draft_key(&self) -> String {
        format!("brief {}", self.id)
    }

    fn agent(&self) -> &str {
        self.agents.get(self.at).map_or("", String::as_str)
    }
}

impl Subpage for HandoverPage {
    fn press(&mut self, key: &Key, shared: &mut Shared) -> Flow {
        let editor = shared.drafts.editor(&self.draft_key());
        match (key, &self.brief) {
            (Key::Esc, None) => return Flow::Back,
            (Key::Esc, Some(brief)) => {
                // Only a changed brief is worth keeping.
                if editor.text() == brief {
                    editor.take();
                }
                self.brief = None;
            }
            (Key::Enter, Some(_)) if !editor.is_blank() => {
                let draft = shared.drafts.take(&self.draft_key());
                let call = methods::handover(&self.id, self.agent(), Some(&draft.text));
                return Flow::Submit(Submission { call, draft, what: self.agent().into() });
            }
            (Key::Ctrl('r'), Some(brief)) => {
                editor.set(brief);
                editor.rewind();
            }
            (_, Some(_)) => return Flow::Ignored,
            (Key::Enter, None) => return self.choose(self.at, shared),
            (_, None) if self.briefing.is_some() => {}
            (Key::Char(c), None) => self.at = self.agents.iter().position(|it| it.starts_with(*c)).unwrap_or(self.at),
            (key, None) => self.at = moved(self.at, key, self.agents.len()),
        }
        Flow::Stay
    }

    fn choose(&mut self, item: usize, shared: &mut Shared) -> Flow {
        if let Some(agent) = self.agents.get(item) {
            self.briefing = Some(shared.calls.query(methods::handover(&self.id, agent, None)));
            (self.at, self.message) = (item, None);
        }
        Flow::Stay
    }

    fn respond(&mut self, ticket: Ticket, response: &Response, shared: &mut Shared) -> Flow {
        let outcome = if self.listing.take_if(|listing| *listing == ticket).is_some() {
            calls::parse(response).map(|options: LaunchOptions| self.agents = options.agents)
        } else if self.briefing.take_if(|briefing| *briefing == ticket).is_some() {
            calls::parse(response).map(|Brief { brief, binding }| {
                let editor = shared.drafts.editor(&self.draft_key());
                if editor.is_blank() {
                    editor.set(&brief);
                    editor.message = (binding == Some(Certainty::Inferred)).then(|| INFERRED.into());
                } else if editor.text() != brief {
                    editor.message = Some("This is the brief as you left it. Ctrl r writes it anew.".into());
                }
                editor.rewind();
                self.brief = Some(brief);
            })
        } else {
            return Flow::Ignored;
        };
        self.message = outcome.err().map(|error| error.message);
        Flow::Stay
    }

    fn focused_draft(&self) -> Option<String> {
        self.brief.as_ref().map(|_| self.draft_key())
    }

    fn hints(&self) -> String {
        match self.brief {
            Some(_) => format!("Enter start {} · Ctrl j new line · Ctrl r write anew · Esc back", self.agent()),
            None => "Enter see the brief · Esc back".into(),
        }
    }

    fn draw(&mut self, scene: &Scene<'_>, room: usize, shared: &mut Shared) -> Vec<Line<Target>> {
        let (columns, from) = (scene.columns, name_of(scene.board, &self.id));
        if let Some(key) = self.focused_draft() {
            let mut lines = vec![subpage::heading(&format!("The brief from {from} to {}", self.agent()), columns)];
            lines.extend(subpage::text_box(shared, &key, "", columns, room.saturating_sub(1)));
            return lines;
        }
        let mut lines = vec![subpage::heading(&format!("Hand {from} over to"), columns)];
        let below = match &self.message {
            None if self.listing.or(self.briefing).is_some() => paragraph("Reading…", Tone::Faint, columns, 1, 1),
            None if self.agents.is_empty() => complaint(Some(super::launch::NONE_INSTALLED), columns),
            message => complaint(message.as_deref(), columns),
        };
        let room = room.saturating_sub(1 + below.len());
        let shown = self.agents.iter().enumerate().skip((self.at + 1).saturating_sub(room)).take(room);
        lines.extend(
            shown.map(|(index, agent)| subpage::item(columns, index, index == self.at).add(agent, Tone::Plain)),
        );
        lines.extend(below);
        lines
    }
}
