//! Gives each key, paste and click to whatever has the keyboard.

use zentry_wire::plugin::{Binding, Intent, PluginEvent, RowIntent, Setting};
use zentry_wire::{Action, Millis};

use super::reply::ReplyBox;
use super::responses::Running;
use super::subpage::Flow;
use super::{Asking, PAGES, Page, Switcher, Target, editor, methods, moved};
use crate::board::Board;
use crate::host::{Command, Input, Key};
use crate::theme::Tone;

/// Of a name or a query.
const LONGEST_TEXT: usize = 200;

impl Switcher {
    pub fn handle(&mut self, now: Millis, input: Input, board: &Board) {
        // Only an edit in the prompt box puts it back.
        let backdrop = self.backdrop.take();
        (self.inputs, self.last_input) = (self.inputs + 1, now);
        match input {
            Input::Key(key) if self.is_edit_of_reply(&key) => {
                self.edit(|editor| editor.press(&key));
                self.backdrop = backdrop;
            }
            Input::Key(key) => self.press(key, board),
            Input::Paste(text) => self.paste(&text),
            Input::HugePaste(bytes) if self.focused_draft().is_some() => {
                self.edit(|editor| editor.message = Some(editor::too_long(bytes)));
            }
            Input::HugePaste(bytes) => self.say(editor::too_long(bytes), Tone::Blocked),
            Input::Wheel(lines) if self.is_at_inbox() && (self.reply.is_some() || self.inbox.is_reading) => {
                self.inbox.panel.scroll_by(lines);
            }
            Input::Wheel(lines) => self.press(if lines < 0 { Key::Up } else { Key::Down }, board),
            Input::Click { line, column, right } => {
                match self.drawn.get(line).and_then(|line| line.target(column)).cloned() {
                    Some(Target::Row(id) | Target::Select(id)) if right => self.click(Target::Menu(id), column, board),
                    Some(target) => self.click(target, column, board),
                    None => (self.prompt, self.inbox.menu) = (None, None),
                }
            }
            _ => {}
        }
    }

    pub(super) fn is_at_inbox(&self) -> bool {
        self.page == Page::Inbox && self.dialog.is_none() && self.subpage.is_none()
    }

    fn focused_draft(&self) -> Option<String> {
        match &self.subpage {
            _ if self.dialog.is_some() || self.prompt.is_some() || self.page != Page::Inbox => None,
            Some(subpage) => subpage.focused_draft(),
            None => self.reply.as_ref().map(|reply| reply.draft_key().into()),
        }
    }

    fn edit(&mut self, change: impl FnOnce(&mut editor::Editor)) {
        let Some(key) = self.focused_draft() else { return };
        let editor = self.shared.drafts.editor(&key);
        let before = editor.revision;
        change(editor);
        if editor.revision != before {
            self.subpage.iter_mut().for_each(|subpage| subpage.edited(&mut self.shared));
        }
    }

    fn paste(&mut self, text: &str) {
        if self.focused_draft().is_some() {
            return self.edit(|editor| editor.insert(text));
        }
        for letter in text.chars().filter(|c| !c.is_control()).take(LONGEST_TEXT) {
            self.type_in_line(&Key::Char(letter));
        }
    }

    fn click(&mut self, target: Target, column: usize, board: &Board) {
        if !matches!(target, Target::Key(_)) {
            (self.prompt, self.inbox.menu) = (None, None);
        }
        match target {
            Target::Row(id) | Target::Select(id) if self.reply.is_some() => self.move_reply_to(id, board),
            Target::Row(id) => self.report(PluginEvent::Jump(id)),
            Target::Select(id) => self.inbox.select(id),
            Target::Menu(id) => {
                self.inbox.select(id);
                (self.inbox.menu, self.reply) = (Some(0), None);
            }
            Target::Page(page) => (self.page, self.subpage, self.reply) = (page, None, None),
            Target::Report(event) => self.report(event),
            Target::Key(key) if self.is_edit_of_reply(&key) => self.edit(|editor| editor.press(&key)),
            Target::Key(key) => self.press(key, board),
            Target::Item(item) => match &mut self.subpage {
                Some(subpage) => {
                    let flow = subpage.choose(item, &mut self.shared);
                    self.follow(flow, board);
                }
                None if self.page == Page::History => self.history.at = item,
                None => self.shared.calls.outbox.extend(self.settings.choose(item, &mut self.prompt)),
            },
            Target::Adjust(item, steps) => self.shared.calls.outbox.extend(self.settings.adjust(item, steps)),
            Target::Text { line, indent } => self.edit(|editor| editor.place(line, column.saturating_sub(indent))),
            Target::Panel => self.inbox.is_reading = true,
            Target::View(view) => self.inbox.panel.show(view),
            Target::Hide(key) => self.shared.calls.outbox.push(self.history.hide(key)),
            Target::Close => self.closing = true,
        }
    }

    /// Edits the name or key that is asked for, or else the query. `None` if the key is not one that edits.
    fn type_in_line(&mut self, key: &Key) -> Option<()> {
        let text = match &mut self.prompt {
            Some((_, text)) => text,
            None if self.subpage.is_some() || self.dialog.is_some() => return None,
            None if self.page == Page::Inbox && self.inbox.menu.is_none() => &mut self.inbox.query,
            None if self.page == Page::History => &mut self.history.search.query,
            None => return None,
        };
        match key {
            Key::Char(c) => text.extend((text.len() < LONGEST_TEXT).then_some(c)),
            Key::Backspace => drop(text.pop()),
            Key::Ctrl('u') => text.clear(),
            Key::Ctrl('w') => text.truncate(text.trim_end().rfind(' ').map_or(0, |space| space + 1)),
            _ => return None,
        }
        if self.prompt.is_none() {
            self.inbox.rewind();
            self.history.rewind();
        }
        Some(())
    }

    fn press(&mut self, key: Key, board: &Board) {
        if let Some(dialog) = &mut self.dialog {
            return match dialog.press(&key) {
                Some(Command::Report(event)) => self.report(event),
                Some(_) => self.closing = true,
                None => {}
            };
        }
        if key == Key::Ctrl('c') {
            self.closing = true;
        } else if self.prompt.is_some() {
            if self.type_in_line(&key).is_none() {
                self.press_in_prompt(key);
            }
        } else if let Some(subpage) = &mut self.subpage {
            match subpage.press(&key, &mut self.shared) {
                Flow::Ignored => self.edit(|editor| editor.press(&key)),
                flow => self.follow(flow, board),
            }
        } else if self.reply.is_some() {
            self.press_in_reply(&key, board);
        } else {
            self.press_on_page(key, board);
        }
    }

    fn press_on_page(&mut self, key: Key, board: &Board) {
        let is_typing = self.page == Page::History || !self.inbox.query.is_empty();
        let is_command = !is_typing && matches!(key, Key::Char('?' | ' '));
        if !is_command && self.type_in_line(&key).is_some() {
            return;
        }
        let event = match (key, self.page) {
            (key, Page::Inbox) if self.inbox.menu.is_some() => self.inbox.press_in_menu(&key, board),
            (key, Page::Settings) if self.settings.is_asking() => self.settings.press(&key, &mut self.prompt),
            (Key::Esc, Page::Inbox) if !self.inbox.marked.is_empty() => return self.inbox.marked.clear(),
            (Key::Esc, Page::Inbox | Page::History) => return self.closing = true,
            (Key::Esc, _) => return self.page = Page::Inbox,
            (Key::Left, _) => return self.page = self.page.turned(PAGES.len() - 1),
            (Key::Right, _) => return self.page = self.page.turned(1),
            (Key::Char('?'), _) => return self.page = Page::Help,
            (Key::Ctrl('l'), _) => return self.start(Intent::Launch),
            (Key::Ctrl('y'), Page::Inbox) => {
                let ticket = self.shared.calls.change(methods::reopen(false));
                self.say("Reopening…".into(), Tone::Faint);
                return self.running.push(Running::Reopen { ticket, inputs: self.inputs });
            }
            (Key::Ctrl('a'), Page::Inbox) if !self.inbox.marked.is_empty() => return self.reply_to_marked(),
            (Key::Char(' '), Page::Inbox) => self.inbox.press(&Key::Ctrl('v'), board),
            (key, Page::Inbox) => self.inbox.press(&key, board),
            (key, Page::History) => self.history.press(&key, board),
            (key, Page::Settings) => self.settings.press(&key, &mut self.prompt),
            (key, Page::Help) => return self.help_scroll = moved(self.help_scroll, &key, usize::MAX),
        };
        event.into_iter().for_each(|event| self.report(event));
    }

    fn press_in_prompt(&mut self, key: Key) {
        let bind = |action, key| Some(PluginEvent::Set(Setting::Key(Binding { action, key })));
        let Some(prompt) = self.prompt.take() else { return };
        let event = match (prompt, key) {
            (_, Key::Esc) => None,
            ((Asking::Name(id), name), Key::Enter) => Some(PluginEvent::Act(id, Action::Rename { name })),
            ((Asking::Key(_), typed), Key::Enter) if typed.is_empty() => None,
            ((Asking::Key(action), key), Key::Enter) | ((Asking::Key(action), _), Key::Chord(key)) => bind(action, key),
            (prompt, _) => return self.prompt = Some(prompt),
        };
        self.shared.calls.outbox.extend(event);
    }

    fn is_edit_of_reply(&self, key: &Key) -> bool {
        let Some(reply) = self.reply.as_ref().filter(|_| self.is_at_inbox() && self.prompt.is_none()) else {
            return false;
        };
        match key {
            Key::Enter | Key::Esc | Key::Tab | Key::Ctrl('c') => false,
            Key::Chord(spelled) if spelled == "Shift Tab" => false,
            Key::Up if self.shared.drafts.text(reply.draft_key()).is_empty() => false,
            key => self.inbox.panel.scrolled_by(key).is_none(),
        }
    }

    fn press_in_reply(&mut self, key: &Key, board: &Board) {
        let Some(reply) = &self.reply else { return };
        match key {
            Key::Esc => self.reply = None,
            Key::Enter => {
                let Some(delivery) = reply.send(board, &mut self.shared) else { return };
                self.inbox.marked.retain(|id| !reply.targets.contains(id));
                self.running.push(Running::Prompt { delivery, inputs: self.inputs });
                self.reply = None;
                self.say("Sending…".into(), Tone::Faint);
                self.select_next_waiting(board);
            }
            Key::Up => {
                self.save_drafts();
                let latest = self.shared.drafts.latest();
                self.edit(|editor| editor.set(&latest));
            }
            key if let Some(lines) = self.inbox.panel.scrolled_by(key) => self.inbox.panel.scroll_by(lines),
            key if reply.targets.len() == 1 => {
                let neighbour = self.inbox.neighbouring_agent(board, *key == Key::Tab);
                neighbour.into_iter().for_each(|id| self.start(Intent::Row(id, RowIntent::Reply)));
            }
            _ => {}
        }
    }

    /// Each row keeps its own text.
    fn move_reply_to(&mut self, id: String, board: &Board) {
        if self.reply.as_ref().is_some_and(|reply| reply.targets.len() == 1) {
            let is_agent = board.rows().any(|row| row.id == id && row.agent);
            self.reply = is_agent.then(|| ReplyBox { targets: vec![id.clone()] });
        }
        self.inbox.select(id);
    }
}
