//! Puts the header, the open page and the hints together.

use zentry_wire::Millis;
use zentry_wire::plugin::{Intent, KeyAction, PluginCommand, PluginEvent, Update};

use super::{Asking, PAGES, Page, Switcher, Target, help, hints};
use crate::app::Scene;
use crate::host::Input;
use crate::line::{self, Line, paragraph};
use crate::theme::{Theme, Tone};
use crate::{key_hints, look, text};

const NOTICE_DURATION: Millis = 8000;
const TYPING_PAUSE: Millis = 400;
const LONGEST_WAIT: Millis = 3000;
/// Narrower than this, as on a phone, the header names one page.
const WIDE_FROM: usize = 44;
const ONE_HINT_LINE_FROM: usize = 56;

/// The frame above the prompt box. With it a typed key costs the same however many rows there are.
#[derive(Debug)]
pub struct Backdrop {
    painted: String,
    lines: usize,
    /// Rows and columns.
    size: (usize, usize),
    painted_at: Millis,
}

impl Switcher {
    /// Sees every input, since all but a key may change what is above the prompt box.
    pub fn note(&mut self, now: Millis, input: &Input) {
        let is_typing = now.abs_diff(self.last_input) < TYPING_PAUSE;
        self.backdrop.take_if(|backdrop| match input {
            Input::Key(_) => false,
            Input::PluginCommand(PluginCommand::Update(update)) if *update != Update::default() => true,
            // Spinners and the live screen can wait, so that no key waits behind them.
            Input::Timer | Input::PluginCommand(PluginCommand::Update(_) | PluginCommand::Preview(_)) => {
                !is_typing || now.abs_diff(backdrop.painted_at) >= LONGEST_WAIT
            }
            _ => true,
        });
    }

    pub fn frame(&mut self, scene: &Scene<'_>, theme: &Theme) -> String {
        let bottom = self.bottom(scene);
        let (above, size) = (scene.rows.saturating_sub(bottom.len()), (scene.rows, scene.columns));
        let backdrop = self.backdrop.take().filter(|it| (it.lines, it.size) == (above, size)).unwrap_or_else(|| {
            self.drawn = self.top(scene, above, bottom.len());
            self.drawn.resize_with(above, || Line::new(scene.columns));
            self.request_what_is_shown(scene.now);
            Backdrop { painted: line::paint(&self.drawn, theme), lines: above, size, painted_at: scene.now }
        });
        self.drawn.truncate(above);
        self.drawn.extend(bottom.into_iter().take(scene.rows));
        let separator = if above > 0 && self.drawn.len() > above { "\r\n" } else { "" };
        let frame = [&backdrop.painted, separator, &line::paint(&self.drawn[above..], theme)].concat();
        self.backdrop = (self.reply.is_some() && self.is_at_inbox()).then_some(backdrop);
        frame
    }

    fn request_what_is_shown(&mut self, now: Millis) {
        let (lines, columns) = self.inbox.preview_size;
        let id = self.inbox.selected.clone().filter(|_| self.is_at_inbox() && lines > 0);
        let wanted = Some(PluginEvent::Preview { id, lines, columns });
        if wanted != self.requested {
            self.shared.calls.outbox.extend(wanted.clone());
            self.requested = wanted;
        }
        self.ask_for_drafts_and_day_total(now);
    }

    /// `below` lines are taken by the prompt box, a notice and the hints.
    fn top(&mut self, scene: &Scene<'_>, room: usize, below: usize) -> Vec<Line<Target>> {
        if let Some(dialog) = &mut self.dialog {
            return dialog.draw(scene);
        }
        let (mut lines, room) = (vec![self.header(scene)], room.saturating_sub(1));
        lines.extend(match (&mut self.subpage, self.page) {
            (Some(subpage), _) => subpage.draw(scene, room, &mut self.shared),
            (_, Page::Inbox) => self.inbox.draw(scene, room, below.saturating_sub(1), &self.today, &mut self.shared),
            (_, Page::History) => self.history.draw(scene, room),
            (_, Page::Settings) => self.settings.draw(scene, room),
            (_, Page::Help) => help::draw(scene, room, &mut self.help_scroll),
        });
        lines
    }

    fn header(&self, scene: &Scene<'_>) -> Line<Target> {
        let (line, launch) = (Line::new(scene.columns), Target::Report(PluginEvent::OpenSwitcher(Intent::Launch)));
        let tab = |line: Line<Target>, (page, name): &(Page, &str)| {
            let tone = if *page == self.page { Tone::Accent } else { Tone::Faint };
            line.leads_to(Target::Page(*page)).add(&format!(" {name} "), tone)
        };
        let line = if scene.columns >= WIDE_FROM {
            PAGES.iter().fold(line, tab).leads_to(launch).add(" + new ", Tone::Plain)
        } else {
            let turn = |step: usize| Target::Page(self.page.turned(step));
            let line = tab(line.leads_to(turn(PAGES.len() - 1)).add(" ‹", Tone::Plain), &PAGES[self.page as usize]);
            let line = line.leads_to(turn(1)).add("› ", Tone::Plain).leads_to(launch).add(" + ", Tone::Plain);
            line.leads_to(Target::Close).add(" ✕ ", Tone::Plain)
        };
        let (line, counts) = (line.leads_to(None), look::counts_width(scene.board.counted()));
        let memory = self.inbox.panel.preview.total_memory.as_ref().filter(|_| self.inbox.selected.is_some());
        let line = match memory.map(|memory| format!(" {memory}  ")).filter(|it| it.len() + counts <= line.left()) {
            Some(memory) => line.skip_leaving(memory.len() + counts).add(&memory, Tone::Faint),
            None => line,
        };
        look::with_counts(line, scene.board.counted())
    }

    fn bottom(&mut self, scene: &Scene<'_>) -> Vec<Line<Target>> {
        if self.dialog.is_some() {
            return Vec::new();
        }
        self.notice.take_if(|notice| *notice.until.get_or_insert(scene.now + NOTICE_DURATION) <= scene.now);
        let said = scene.saying.map(|words| (words, Tone::Accent));
        let notice = said.or(self.notice.as_ref().map(|notice| (notice.words.as_str(), notice.tone)));
        let notice = notice.map(|(words, tone)| paragraph(words, tone, scene.columns, 1, 3)).unwrap_or_default();
        let footer = self.footer(scene);
        let room = (scene.rows * 2 / 5).max(2);
        let reply = self.reply.as_ref().filter(|_| self.is_at_inbox());
        let reply = reply.map(|reply| reply.draw(scene, room, &mut self.shared)).unwrap_or_default();
        notice.into_iter().chain(reply).chain(footer).collect()
    }

    fn footer(&self, scene: &Scene<'_>) -> Vec<Line<Target>> {
        let columns = scene.columns;
        if scene.board.context.awaits_letter {
            return key_hints::letters(scene.board, columns);
        }
        if let Some((asking, typed)) = &self.prompt {
            let (question, hints) = match asking {
                Asking::Name(_) if typed.is_empty() => (" Name: ", "Enter remove its name · Esc back"),
                Asking::Name(_) => (" Name: ", "Enter save · Esc back"),
                Asking::Key(KeyAction::Leader) => (
                    " Key: ",
                    "Press one that Zellij leaves free, or type \"Ctrl Space\" or \"none\" · Enter save · Esc back",
                ),
                Asking::Key(_) => (" Key: ", "Press it, or type a letter or \"none\" · Enter save · Esc back"),
            };
            let line = Line::new(columns).add(question, Tone::Accent);
            let typed = text::tail(typed, line.left().saturating_sub(1));
            return [vec![line.add(&typed, Tone::Plain).add("▏", Tone::Accent)], hints::draw(hints, columns, 2)]
                .concat();
        }
        let most = if columns < ONE_HINT_LINE_FROM && scene.rows >= 18 { 2 } else { 1 };
        match (&self.subpage, &self.reply, self.page) {
            (Some(subpage), ..) => hints::draw(&subpage.hints(), columns, if scene.rows >= 12 { 2 + most } else { 1 }),
            (_, Some(reply), _) => hints::draw(&reply.hints(scene.board), columns, most),
            (.., Page::Inbox) => hints::draw(&self.inbox.hints(scene.board), columns, most),
            (.., Page::History) => hints::draw(self.history.hint(), columns, most),
            (.., Page::Settings) => hints::draw(self.settings.hints(), columns, most),
            (.., Page::Help) => hints::draw("↑ up · ↓ down · ← → pages · Esc back", columns, most),
        }
    }
}
