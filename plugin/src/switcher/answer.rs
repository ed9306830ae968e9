//! An agent's dialog, with its choices.

use zentry_wire::Code;
use zentry_wire::dialog::{Choice, Dialog, DialogOption};
use zentry_wire::plugin::{Intent, PluginEvent, RowIntent};

use super::calls::{self, Response, Ticket};
use super::subpage::{self, Flow, Shared, Subpage, complaint, name_of};
use super::{Target, methods};
use crate::app::Scene;
use crate::host::Key;
use crate::line::{Line, paragraph};
use crate::text;
use crate::theme::Tone;

const LASTING: &str = " lasting ";
const UNREAD: &str = "Scroll to the end of the question first, with PgDn.";
const GRANTS: &str = "This grants rights that last beyond this one step.";
const BOX_LINES: usize = 4;

#[derive(Debug, Clone, PartialEq)]
enum Step {
    Reading(Ticket),
    Choosing,
    /// The choice grants lasting rights, or approves what could not all be shown.
    Confirming(Choice),
    /// A reason to deny, or the text that an option takes.
    Typing(Choice),
    Answering(Ticket),
    /// There is no dialog to answer, or not the one shown.
    Outdated,
}

#[derive(Debug)]
pub struct AnswerPage {
    id: String,
    step: Step,
    dialog: Option<Dialog>,
    quoted: Vec<String>,
    /// The highlighted option. With none, Enter goes to the pane.
    at: Option<usize>,
    scroll: usize,
    page: usize,
    more_below: bool,
    /// The question's last line has been drawn. Nothing is approved before.
    was_read: bool,
    /// An earlier dialog was answered, and this one may follow it.
    answered: bool,
    sent_text: bool,
    message: Option<String>,
}

fn letters(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).collect()
}

/// How many of the first lines together say this, each with some of it.
fn lines_saying(lines: &[&str], mut rest: &str) -> Option<usize> {
    for (count, line) in (1..).zip(lines) {
        rest = rest.strip_prefix(Some(letters(line)).filter(|part| !part.is_empty())?.as_str())?;
        if rest.is_empty() {
            return Some(count);
        }
    }
    None
}

/// The pane's lines, without its options, which are listed under them. Only an option's last mention goes.
fn quoted(dialog: &Dialog) -> Vec<String> {
    let mut lines: Vec<&str> = dialog.question.lines().collect();
    for DialogOption { number, label, description, .. } in dialog.options.iter().rev() {
        let spellings = ["", "x"].map(|tick| format!("{number}{tick}{}", letters(label)));
        let starts_at = |at: usize| Some((at, at + spellings.iter().find_map(|it| lines_saying(&lines[at..], it))?));
        let Some((start, end)) = (0..lines.len()).rev().find_map(starts_at) else { continue };
        let described = description.as_deref().and_then(|words| lines_saying(&lines[end..], &letters(words)));
        lines.drain(start..end + described.unwrap_or(0));
    }
    lines.dedup_by(|line, before| line.trim().is_empty() && before.trim().is_empty());
    let is_rule = |line: &&str| line.chars().all(|c| c == ' ' || ('─'..='╿').contains(&c));
    lines.into_iter().skip_while(is_rule).map(String::from).collect()
}

impl AnswerPage {
    pub fn new(id: String, shared: &mut Shared) -> Self {
        let step = Step::Reading(shared.calls.query(methods::question(&id)));
        let (dialog, quoted, at, scroll, page, more_below, was_read, answered, sent_text) = Default::default();
        Self { id, step, dialog, quoted, at, scroll, page, more_below, was_read, answered, sent_text, message: None }
    }

    fn options(&self) -> &[DialogOption] {
        self.dialog.as_ref().map_or(&[], |dialog| &dialog.options)
    }

    fn offers(&self, choice: &Choice) -> bool {
        self.dialog.as_ref().is_some_and(|dialog| dialog.offers(choice))
    }

    fn is_multiple(&self) -> bool {
        self.dialog.as_ref().is_some_and(|dialog| dialog.multiple)
    }

    fn draft_key(&self) -> String {
        format!("answer {}", self.id)
    }

    fn pick(&mut self, index: usize, shared: &mut Shared) {
        let Some(dialog) = self.dialog.as_mut().filter(|_| self.step == Step::Choosing) else { return };
        let Some(option) = dialog.options.get_mut(index) else { return };
        self.at = Some(index);
        let (number, choice) = (option.number, Choice::Number(option.number));
        if option.takes_text {
            let ticked = dialog.options.iter().filter(|it| it.checked || it.number == number).map(|it| it.number);
            let choice = if dialog.multiple { Choice::Numbers(ticked.collect()) } else { choice };
            (self.step, self.message) = (Step::Typing(choice), None);
        } else if dialog.multiple {
            option.checked = !option.checked;
        } else {
            self.decide(choice, shared);
        }
    }

    fn is_cut(&self) -> bool {
        self.dialog.as_ref().is_some_and(|dialog| dialog.is_cut)
    }

    fn is_lasting(&self, choice: &Choice) -> bool {
        let is_chosen = |option: &&DialogOption| match choice {
            Choice::Number(number) => option.number == *number,
            Choice::Numbers(numbers) => numbers.contains(&option.number),
            _ => false,
        };
        self.options().iter().filter(is_chosen).any(|option| option.lasting)
    }

    fn decide(&mut self, choice: Choice, shared: &mut Shared) {
        let approves_unseen = self.is_cut() && choice != Choice::Deny && self.step == Step::Choosing;
        if !self.was_read && choice != Choice::Deny {
            self.message = Some(UNREAD.into());
        } else if approves_unseen || self.is_lasting(&choice) {
            self.step = Step::Confirming(choice);
        } else {
            self.give(choice, shared);
        }
    }

    fn give(&mut self, choice: Choice, shared: &mut Shared) {
        let Some(dialog) = &self.dialog else { return };
        self.sent_text = matches!(self.step, Step::Typing(_));
        let text = self.sent_text.then(|| shared.drafts.text(&self.draft_key()).to_owned());
        // An option's field holds one line.
        let text = text.map(|text| if choice == Choice::Deny { text } else { text.replace(['\n', '\t'], " ") });
        let confirmed = matches!(self.step, Step::Confirming(_));
        let call = methods::answer(&self.id, &dialog.dialog, choice, text, confirmed);
        (self.step, self.message) = (Step::Answering(shared.calls.change(call)), None);
    }

    fn press_while_choosing(&mut self, key: &Key, shared: &mut Shared) {
        let checked: Vec<u32> = self.options().iter().filter(|it| it.checked).map(|it| it.number).collect();
        let last = self.options().len().checked_sub(1);
        match (key, self.at) {
            (Key::Enter, _) if self.is_multiple() && !checked.is_empty() => {
                self.decide(Choice::Numbers(checked), shared)
            }
            (Key::Enter | Key::Char(' '), Some(at)) => self.pick(at, shared),
            (Key::Enter, None) => shared.calls.outbox.push(PluginEvent::Jump(self.id.clone())),
            (Key::Ctrl('y'), _) if self.offers(&Choice::Approve) => self.decide(Choice::Approve, shared),
            (Key::Ctrl('x'), _) if self.offers(&Choice::Deny) => self.decide(Choice::Deny, shared),
            (Key::Ctrl('r'), _) if self.offers(&Choice::Deny) => self.step = Step::Typing(Choice::Deny),
            (Key::Char(digit), _) => {
                if let Some(index) = self.options().iter().position(|it| Some(it.number) == digit.to_digit(10)) {
                    self.pick(index, shared);
                }
            }
            (Key::Down, _) if self.more_below => self.scroll += 1,
            (Key::Down, at) => self.at = last.map(|last| at.map_or(0, |at| (at + 1).min(last))),
            (Key::Up, None) => self.scroll = self.scroll.saturating_sub(1),
            (Key::Up, Some(at)) => self.at = at.checked_sub(1),
            (Key::PageDown, _) => self.scroll += self.page,
            (Key::PageUp, _) => self.scroll = self.scroll.saturating_sub(self.page),
            _ => {}
        }
    }

    fn question(&self, columns: usize) -> Vec<Line<Target>> {
        let folded = self.quoted.iter().flat_map(|line| text::fold(line, columns.saturating_sub(1)));
        folded.map(|words| Line::new(columns).add("▏", Tone::Faint).add(&words, Tone::Plain)).collect()
    }

    /// In at most `room` lines, with the highlighted one in view.
    fn draw_options(&self, columns: usize, room: usize) -> Vec<Line<Target>> {
        let (mut lines, mut end_of_highlighted) = (Vec::new(), 0);
        for (index, option) in self.options().iter().enumerate() {
            let tick = [("[x] ", true), ("[ ] ", false)]
                .into_iter()
                .find(|(_, on)| self.is_multiple() && option.checked == *on);
            let (number, tick) = (format!("{:>2} ", option.number), tick.map_or("", |(tick, _)| tick));
            let (indent, warning) = (number.len() + tick.len(), if option.lasting { LASTING } else { "" });
            let room = columns.saturating_sub(1 + indent + warning.len());
            let start = || subpage::item(columns, index, self.at == Some(index));
            for (at, words) in text::wrap(&option.label, room, 6).into_iter().enumerate() {
                lines.push(match at {
                    0 => {
                        let line = start().add(&number, Tone::Accent).add(tick, Tone::Plain).add(words, Tone::Plain);
                        line.skip_leaving(warning.len()).add(warning, Tone::Blocked)
                    }
                    _ => start().cell("", Tone::Plain, indent).add(words, Tone::Plain),
                });
            }
            let description = text::wrap(option.description.as_deref().unwrap_or_default(), room, 2);
            lines.extend(
                description.into_iter().map(|words| start().cell("", Tone::Plain, indent).add(words, Tone::Faint)),
            );
            end_of_highlighted = if self.at == Some(index) { lines.len() } else { end_of_highlighted };
        }
        let mut lines = lines.split_off(end_of_highlighted.saturating_sub(room));
        if lines.len() > room && room > 2 {
            lines.truncate(room - 1);
            lines.push(more(columns, "more choices", Key::Down));
        }
        lines.truncate(room);
        lines
    }
}

fn more(columns: usize, words: &str, key: Key) -> Line<Target> {
    Line::new(columns).leads_to(Target::Key(key)).add(&format!(" ↓ {words}"), Tone::Blocked)
}

impl Subpage for AnswerPage {
    fn press(&mut self, key: &Key, shared: &mut Shared) -> Flow {
        match (self.step.clone(), key) {
            (Step::Confirming(_) | Step::Typing(_), Key::Esc) => self.step = Step::Choosing,
            (_, Key::Esc) => return Flow::Back,
            // Not the key that chose it, which may be pressed twice by mistake.
            (Step::Confirming(choice), Key::Char('y')) => self.give(choice, shared),
            (Step::Typing(_), Key::Enter) if shared.drafts.editor(&self.draft_key()).is_blank() => {}
            (Step::Typing(choice), Key::Enter) => self.decide(choice, shared),
            (Step::Typing(_), _) => return Flow::Ignored,
            (Step::Choosing, key) => self.press_while_choosing(key, shared),
            (Step::Outdated, Key::Enter) => shared.calls.outbox.push(PluginEvent::Jump(self.id.clone())),
            (Step::Outdated, Key::Ctrl('a')) => return Flow::Open(Intent::Row(self.id.clone(), RowIntent::Question)),
            _ => {}
        }
        Flow::Stay
    }

    fn choose(&mut self, item: usize, shared: &mut Shared) -> Flow {
        self.pick(item, shared);
        Flow::Stay
    }

    fn respond(&mut self, ticket: Ticket, response: &Response, shared: &mut Shared) -> Flow {
        if self.step == Step::Reading(ticket) {
            match calls::parse::<Dialog>(response) {
                Ok(dialog) if dialog.has_more_options && self.dialog.is_none() => {
                    let ticket = shared.calls.query(methods::whole_question(&self.id));
                    (self.quoted, self.dialog, self.step) = (quoted(&dialog), Some(dialog), Step::Reading(ticket));
                }
                Err(error) if self.dialog.is_some() => {
                    (self.message, self.step) = (Some(error.message), Step::Choosing)
                }
                Ok(dialog) => (self.quoted, self.dialog, self.step) = (quoted(&dialog), Some(dialog), Step::Choosing),
                Err(_) if self.answered => return Flow::Next("Answered.".into()),
                Err(error) => (self.message, self.step) = (Some(error.message), Step::Outdated),
            }
        } else if self.step != Step::Answering(ticket) {
            return Flow::Ignored;
        } else if let Err(error) = response {
            let is_gone = matches!(error.code, Code::DialogChanged | Code::NoDialog | Code::AnswerNotTaken);
            self.step = if is_gone { Step::Outdated } else { Step::Choosing };
            self.message = Some(error.message.clone());
        } else {
            if self.sent_text {
                shared.drafts.take(&self.draft_key());
            }
            // An agent may ask several questions in a row.
            *self = Self { answered: true, ..Self::new(self.id.clone(), shared) };
        }
        Flow::Stay
    }

    fn focused_draft(&self) -> Option<String> {
        matches!(self.step, Step::Typing(_)).then(|| self.draft_key())
    }

    fn hints(&self) -> String {
        let is_any_checked = self.is_multiple() && self.options().iter().any(|option| option.checked);
        let hints = match &self.step {
            Step::Reading(_) | Step::Answering(_) => vec![],
            Step::Confirming(choice) => vec![if self.is_lasting(choice) { "y grant it" } else { "y choose it anyway" }],
            Step::Typing(choice) => vec![if *choice == Choice::Deny { "Enter deny" } else { "Enter answer" }],
            Step::Outdated => vec!["Enter go there", "Ctrl a look again"],
            Step::Choosing => {
                let offered = [
                    ("Digits choose", !self.options().is_empty() && !self.offers(&Choice::Approve)),
                    ("Ctrl y approve once", self.was_read && self.offers(&Choice::Approve)),
                    ("Ctrl x deny", self.offers(&Choice::Deny)),
                    ("Ctrl r deny, saying why", self.offers(&Choice::Deny)),
                    ("Enter submit", is_any_checked),
                    ("Enter choose", !is_any_checked && self.at.is_some()),
                    ("Enter go there", !is_any_checked && self.at.is_none()),
                ];
                offered.into_iter().filter(|(_, applies)| *applies).map(|(hint, _)| hint).collect()
            }
        };
        [hints, vec!["Esc back"]].concat().join(" · ")
    }

    fn draw(&mut self, scene: &Scene<'_>, room: usize, shared: &mut Shared) -> Vec<Line<Target>> {
        let columns = scene.columns;
        let mut lines = vec![subpage::heading(&format!("{} asks", name_of(scene.board, &self.id)), columns)];
        let is_answerable = !self.options().is_empty() || self.offers(&Choice::Approve) || self.offers(&Choice::Deny);
        let mut below = match &self.step {
            Step::Reading(_) => paragraph("Reading…", Tone::Faint, columns, 1, 1),
            Step::Answering(_) => paragraph("Answering…", Tone::Faint, columns, 1, 1),
            Step::Confirming(choice) => complaint(self.is_lasting(choice).then_some(GRANTS), columns),
            Step::Typing(choice) => {
                let invitation = if *choice == Choice::Deny { "why, or what to do instead" } else { "your answer" };
                subpage::text_box(shared, &self.draft_key(), invitation, columns, BOX_LINES)
            }
            Step::Choosing if !is_answerable => complaint(Some("This one can be answered only there."), columns),
            Step::Choosing | Step::Outdated => Vec::new(),
        };
        self.message.take_if(|message| self.was_read && message == UNREAD);
        let is_deciding = matches!(self.step, Step::Choosing | Step::Confirming(_));
        below.extend(complaint((self.is_cut() && is_deciding).then_some(Dialog::CUT_NOTE), columns));
        below.extend(complaint(self.message.as_deref(), columns));
        let (question, room) = (self.question(columns), room.saturating_sub(lines.len() + below.len()));
        let options = self.draw_options(columns, room.saturating_sub(question.len()).max(room / 2));
        let room = room - options.len();
        self.scroll = self.scroll.min(question.len().saturating_sub(room));
        self.more_below = question.len() > self.scroll + room;
        self.was_read |= self.dialog.is_some() && !self.more_below && room > 0;
        let says_more = self.more_below && room > 1;
        self.page = (room - usize::from(says_more)).max(1);
        lines.extend(question.into_iter().skip(self.scroll).take(self.page.min(room)));
        lines.extend(says_more.then(|| more(columns, "more", Key::PageDown)));
        lines.extend(options.into_iter().chain(below));
        lines
    }
}
