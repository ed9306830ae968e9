//! What the switcher does with a method's result.

use zentry_wire::conversation::DayTotal;
use zentry_wire::plugin::{Draft, PluginEvent};
use zentry_wire::{Code, Error, Millis};

use super::calls::{self, Kind, Response, Ticket};
use super::reply::{Delivery, ReplyBox};
use super::subpage::{Flow, Submission, Subpage};
use super::{Switcher, confirm, methods};
use crate::board::Board;
use crate::theme::Tone;

const DAY_TOTAL_LASTS: Millis = 60_000;

/// A call that goes on while the user is back in the inbox. `inputs` is the switcher's count when it was made.
#[derive(Debug)]
pub enum Running {
    Prompt { delivery: Delivery, inputs: u32 },
    Start { ticket: Ticket, page: Box<dyn Subpage>, draft: Draft, what: String, inputs: u32 },
    Reopen { ticket: Ticket, inputs: u32 },
    Today(Ticket),
}

impl Running {
    fn awaits(&self, response: Ticket) -> bool {
        match self {
            Self::Prompt { delivery, .. } => delivery.awaits(response),
            Self::Start { ticket, .. } | Self::Reopen { ticket, .. } | Self::Today(ticket) => *ticket == response,
        }
    }
}

fn day_total(total: DayTotal) -> String {
    let tokens = match total.total_tokens {
        0 => return String::new(),
        tokens @ 1_000_000.. => format!("{}.{}M", tokens / 1_000_000, tokens / 100_000 % 10),
        tokens @ 1000.. => format!("{}k", tokens / 1000),
        tokens => tokens.to_string(),
    };
    let cents = total.cost.map(|dollars| (dollars * 100.0).round() as u64);
    let at_least = if total.cost_is_partial { "≥" } else { "" };
    let cost = cents.map(|cents| format!(" · {at_least}${}.{:02}", cents / 100, cents % 100));
    format!("today {tokens} tokens{}", cost.unwrap_or_default())
}

impl Switcher {
    pub(super) fn submit(&mut self, Submission { call, draft, what }: Submission) {
        let Some(page) = self.subpage.take() else { return };
        let ticket = self.shared.calls.submit(call, &draft);
        self.say(format!("Starting {what}…"), Tone::Faint);
        self.running.push(Running::Start { ticket, page, draft, what, inputs: self.inputs });
    }

    /// Each time that it is shown, and the total again while it stays open.
    pub(super) fn ask_for_drafts_and_day_total(&mut self, now: Millis) {
        if self.today_asked.is_none() {
            self.shared.calls.outbox.push(PluginEvent::LoadDrafts);
        }
        if self.today_asked.is_none_or(|at| now.abs_diff(at) >= DAY_TOTAL_LASTS) {
            self.today_asked = Some(now);
            self.running.push(Running::Today(self.shared.calls.query(methods::usage_today())));
        }
    }

    /// A new sidecar knows nothing of the calls that the old one was serving, and may have missed drafts.
    pub fn meet_new_sidecar(&mut self, board: &Board) {
        self.shared.drafts.resave_all();
        let lost = Err(Error::new(Code::SidecarUnavailable, "the sidecar was restarted; look before you try again"));
        self.shared.calls.pending().into_iter().for_each(|ticket| self.respond(ticket, &lost, board));
    }

    pub(super) fn respond(&mut self, ticket: Ticket, response: &Response, board: &Board) {
        let Some(kind) = self.shared.calls.finish(ticket) else { return };
        self.inbox.panel.respond(ticket, response);
        if let Some(at) = self.running.iter().position(|running| running.awaits(ticket)) {
            let running = self.running.remove(at);
            return self.conclude(running, ticket, response);
        }
        let flow = self.subpage.as_mut().map_or(Flow::Ignored, |page| page.respond(ticket, response, &mut self.shared));
        match (flow, response) {
            (Flow::Ignored, Err(error)) if kind == Kind::Change => self.say(error.message.clone(), Tone::Blocked),
            (flow, _) => self.follow(flow, board),
        }
    }

    /// Nothing opens or moves under somebody who has gone on to something else.
    fn is_untouched_since(&self, inputs: u32) -> bool {
        self.inputs == inputs && self.is_at_inbox() && self.reply.is_none()
    }

    fn conclude(&mut self, running: Running, ticket: Ticket, response: &Response) {
        match (running, response) {
            (Running::Today(_), _) => self.today = calls::parse(response).map(day_total).unwrap_or_default(),
            (Running::Prompt { mut delivery, inputs }, _) => {
                delivery.respond(ticket, response);
                if delivery.waiting().next().is_some() {
                    return self.running.push(Running::Prompt { delivery, inputs });
                }
                self.conclude_prompt(&delivery, inputs);
            }
            (Running::Start { what, inputs, .. }, Ok(_)) => {
                self.show_started(format!("Started {what}."), inputs, response)
            }
            (Running::Reopen { inputs, .. }, Ok(_)) => self.show_started("Reopened.".into(), inputs, response),
            (Running::Reopen { inputs, .. }, Err(error)) => match confirm::question(error) {
                Some(question) if self.is_untouched_since(inputs) => {
                    self.subpage = Some(Box::new(confirm::ConfirmPage::reopen(question)));
                    self.notice = None;
                }
                _ => self.say(error.message.clone(), Tone::Blocked),
            },
            (Running::Start { mut page, draft, inputs, .. }, Err(error)) => {
                self.shared.drafts.restore(&draft).message = Some(error.message.clone());
                page.refused(error, &mut self.shared);
                if self.is_untouched_since(inputs) {
                    (self.subpage, self.notice) = (Some(page), None);
                } else {
                    self.say(format!("Not started: {}. Your text is kept.", error.message), Tone::Blocked);
                }
            }
        }
    }

    fn show_started(&mut self, words: String, inputs: u32, response: &Response) {
        self.say(words, Tone::Done);
        let id = calls::parse(response).ok().and_then(methods::Started::id);
        id.filter(|_| self.is_untouched_since(inputs)).into_iter().for_each(|id| self.inbox.keep(id));
    }

    fn conclude_prompt(&mut self, delivery: &Delivery, inputs: u32) {
        let (retry, summary) = (ReplyBox { targets: delivery.refusers() }, delivery.summary());
        let Some(first) = retry.targets.first() else { return self.say(summary, Tone::Done) };
        let draft = Draft { key: retry.draft_key().into(), text: delivery.draft.text.clone() };
        self.shared.drafts.restore(&draft).message = Some(summary.clone());
        if draft.key != delivery.draft.key {
            // The sidecar has kept it under the key that it was sent from.
            self.shared.drafts.resave(&delivery.draft.key);
        }
        if !self.is_untouched_since(inputs) {
            return self.say(format!("{summary} Your text is kept."), Tone::Blocked);
        }
        if retry.targets.len() > 1 {
            self.inbox.marked.clone_from(&retry.targets);
        }
        self.inbox.keep(first.clone());
        (self.reply, self.notice) = (Some(retry), None);
    }

    /// Leaves out the rows that a prompt is on its way to.
    pub(super) fn select_next_waiting(&mut self, board: &Board) {
        let deliveries = self.running.iter().filter_map(|running| match running {
            Running::Prompt { delivery, .. } => Some(delivery),
            _ => None,
        });
        self.inbox.select_next_waiting(board, &deliveries.flat_map(Delivery::waiting).collect::<Vec<_>>());
    }
}
