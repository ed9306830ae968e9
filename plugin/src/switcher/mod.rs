//! The switcher: an inbox for the keyboard, with history, settings and help beside it.

mod help;
mod history;
mod inbox;
mod list;
mod question;
mod search;
mod settings;

use zentry_wire::Action;
use zentry_wire::plugin::{Binding, Intent, KeyAction, PluginEvent, Preview, Search, Setting};

use crate::app::Scene;
use crate::board::Board;
use crate::host::{Command, Input, Key};
use crate::line::{Line, paragraph};
use crate::theme::Tone;
use crate::{key_hints, look};
use history::HistoryPage;
use inbox::Inbox;
use list::{moved, query_line};
use question::Dialog;
use settings::SettingsPage;

const LONGEST_TEXT: usize = 200;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Page {
    #[default]
    Inbox,
    Settings,
    Help,
    History,
}

const PAGES: [(Page, &str); 4] =
    [(Page::Inbox, "Inbox"), (Page::Settings, "Settings"), (Page::Help, "Help"), (Page::History, "History")];

#[derive(Debug, Clone, PartialEq)]
pub enum Target {
    Page(Page),
    Row(String),
    Menu(String),
    Report(PluginEvent),
    Setting(usize),
    /// A past conversation's key.
    Hide(String),
    Close,
}

/// What typed text is for.
#[derive(Debug, Clone, PartialEq)]
enum Asking {
    Name(String),
    Key(KeyAction),
}

#[derive(Debug, Default)]
pub struct Switcher {
    page: Page,
    inbox: Inbox,
    history: HistoryPage,
    dialog: Option<Dialog>,
    pub settings: SettingsPage,
    help_scroll: usize,
    prompt: Option<(Asking, String)>,
    pub preview: Preview,
    /// The preview that the sidecar was last asked for.
    requested: Option<PluginEvent>,
    drawn: Vec<Line<Target>>,
}

impl Switcher {
    pub fn start(&mut self, intent: Intent) {
        match intent {
            Intent::Inbox | Intent::Launch => (self.page, self.dialog) = (Page::Inbox, None),
            Intent::History => self.page = Page::History,
            Intent::Ask(question) => self.dialog = Some(Dialog::new(question)),
            Intent::Help => self.page = Page::Help,
            Intent::Rename(id) => {
                self.inbox.selected = Some(id.clone());
                self.prompt = Some((Asking::Name(id), String::new()));
            }
        }
    }

    pub fn handle(&mut self, input: Input, board: &Board) -> Option<Command> {
        let event = match input {
            Input::Key(key) => return self.press(key, board),
            Input::Paste(text) => {
                for letter in text.chars().filter(|c| !c.is_control()).take(LONGEST_TEXT) {
                    self.type_in(&Key::Char(letter));
                }
                None
            }
            Input::Wheel(lines) => return self.press(if lines < 0 { Key::Up } else { Key::Down }, board),
            Input::Click { line, column, right } => {
                (self.prompt, self.inbox.menu) = (None, None);
                match self.drawn.get(line)?.target(column)?.clone() {
                    Target::Row(id) if !right => Some(PluginEvent::Jump(id)),
                    Target::Row(id) | Target::Menu(id) => {
                        (self.inbox.selected, self.inbox.menu) = (Some(id), Some(0));
                        None
                    }
                    Target::Page(page) => {
                        self.page = page;
                        None
                    }
                    Target::Report(event) => Some(event),
                    Target::Hide(key) => Some(self.history.hide(key)),
                    Target::Close => return Some(Command::Close),
                    Target::Setting(index) => self.settings.choose(index, &mut self.prompt),
                }
            }
            _ => None,
        };
        self.report(event?)
    }

    /// What a sidebar would open the switcher for happens right here.
    fn report(&mut self, event: PluginEvent) -> Option<Command> {
        let PluginEvent::OpenSwitcher(intent) = event else { return Some(Command::Report(event)) };
        self.start(intent);
        None
    }

    /// Edits the prompt, or else the query. Says whether the key was one that edits.
    fn type_in(&mut self, key: &Key) -> bool {
        let text = match &mut self.prompt {
            Some((_, text)) => text,
            None if self.page == Page::Inbox && self.inbox.menu.is_none() => &mut self.inbox.query,
            None if self.page == Page::History => &mut self.history.search.query,
            None => return false,
        };
        match key {
            Key::Char(c) => text.extend((text.len() < LONGEST_TEXT).then_some(c)),
            Key::Backspace => drop(text.pop()),
            Key::Ctrl('u') => text.clear(),
            Key::Ctrl('w') => text.truncate(text.trim_end().rfind(' ').map_or(0, |space| space + 1)),
            _ => return false,
        }
        if self.prompt.is_none() {
            self.inbox.selected = None;
            self.history.rewind();
        }
        true
    }

    fn press(&mut self, key: Key, board: &Board) -> Option<Command> {
        if let Some(dialog) = &mut self.dialog {
            return dialog.press(&key);
        }
        let is_typing = self.prompt.is_some() || self.page == Page::History || !self.inbox.query.is_empty();
        let asks_help = key == Key::Char('?') && !is_typing;
        if !asks_help && self.type_in(&key) {
            return None;
        }
        if self.prompt.is_some() {
            return self.answer(key).map(Command::Report);
        }
        let turn = |step: usize| PAGES[(self.page as usize + step) % PAGES.len()].0;
        let event = match (key, self.page) {
            (Key::Esc, Page::Inbox) if self.inbox.menu.take().is_some() => None,
            (Key::Esc, Page::Inbox | Page::History) | (Key::Ctrl('c'), _) => return Some(Command::Close),
            (key @ (Key::Esc | Key::Left | Key::Right | Key::Char('?')), _) => {
                self.page = match key {
                    Key::Left => turn(PAGES.len() - 1),
                    Key::Right => turn(1),
                    Key::Esc => Page::Inbox,
                    _ => Page::Help,
                };
                None
            }
            (key, Page::Inbox) => self.inbox.press(&key, board),
            (key, Page::History) => self.history.press(&key, board),
            (key, Page::Settings) => self.settings.press(&key, &mut self.prompt),
            (key, Page::Help) => {
                self.help_scroll = moved(self.help_scroll, &key, usize::MAX);
                None
            }
        };
        self.report(event?)
    }

    fn answer(&mut self, key: Key) -> Option<PluginEvent> {
        let bind = |action, key| Some(PluginEvent::Set(Setting::Key(Binding { action, key })));
        match (self.prompt.take()?, key) {
            (_, Key::Esc) => None,
            ((Asking::Name(id), name), Key::Enter) => Some(PluginEvent::Act(id, Action::Rename { name })),
            ((Asking::Key(action), typed), Key::Enter) => {
                if typed.is_empty() {
                    None
                } else {
                    bind(action, typed)
                }
            }
            ((Asking::Key(action), _), Key::Chord(pressed)) => bind(action, pressed),
            (prompt, _) => {
                self.prompt = Some(prompt);
                None
            }
        }
    }

    pub fn forget_preview_request(&mut self) {
        self.requested = None;
    }

    /// What to ask the sidecar for, if the last frame wants another preview.
    pub fn preview_request(&mut self) -> Option<PluginEvent> {
        let (lines, columns) = self.inbox.preview_size;
        let id = self.inbox.selected.clone().filter(|_| self.page == Page::Inbox && self.dialog.is_none() && lines > 0);
        let wanted = Some(PluginEvent::Preview { id, lines, columns });
        (std::mem::replace(&mut self.requested, wanted) != self.requested).then(|| self.requested.clone())?
    }

    pub fn search(&self) -> Option<Search> {
        (self.page == Page::History).then(|| self.history.search.clone())
    }

    pub fn draw(&mut self, scene: &Scene<'_>) -> &[Line<Target>] {
        if let Some(dialog) = &mut self.dialog {
            self.drawn = dialog.draw(scene);
            self.drawn.truncate(scene.rows);
            return &self.drawn;
        }
        let tab = |line: Line<Target>, (page, name): &(Page, &str)| {
            line.leads_to(Target::Page(*page))
                .add(&format!(" {name} "), if *page == self.page { Tone::Accent } else { Tone::Faint })
        };
        let header = PAGES.iter().fold(Line::new(scene.columns), tab).leads_to(None);
        let mut lines = vec![look::with_counts(header, scene.board.all())];
        let footer = self.footer(scene);
        let room = scene.rows.saturating_sub(1 + footer.len());
        lines.extend(match self.page {
            Page::Inbox => self.inbox.draw(scene, room, &self.preview),
            Page::History => self.history.draw(scene, room),
            Page::Settings => self.settings.draw(scene, room),
            Page::Help => help::draw(scene, room, &mut self.help_scroll),
        });
        lines.resize_with(1 + room, || Line::new(scene.columns));
        lines.extend(footer);
        lines.truncate(scene.rows);
        self.drawn = lines;
        &self.drawn
    }

    fn is_at_dialog(&self, board: &Board) -> bool {
        board.rows().any(|row| Some(&row.id) == self.inbox.selected.as_ref() && crate::menu::review(row).is_some())
    }

    fn footer(&self, scene: &Scene<'_>) -> Vec<Line<Target>> {
        if scene.board.context.awaits_letter {
            return key_hints::letters(scene.board, scene.columns);
        }
        let line = Line::new(scene.columns);
        if let Some((asking, typed)) = &self.prompt {
            let (question, hint) = match asking {
                Asking::Name(_) => (" Name: ", "  Enter saves, or with no name removes it"),
                Asking::Key(KeyAction::Leader) => {
                    (" Key: ", "  press it, or type it (\"Ctrl Space\", \"none\") and Enter")
                }
                Asking::Key(_) => {
                    (" Key: ", "  press it, or type a letter for after the leader, or \"none\", and Enter")
                }
            };
            return vec![
                line.add(question, Tone::Accent).add(typed, Tone::Plain).add("▏", Tone::Accent).add(hint, Tone::Faint),
            ];
        }
        if let Some(words) = scene.saying {
            return paragraph(words, Tone::Accent, scene.columns, 1, 3);
        }
        let hint = match self.page {
            Page::Inbox if self.inbox.menu.is_some() => " Enter choose · Esc back",
            Page::Inbox if self.is_at_dialog(scene.board) => {
                " Enter go · Ctrl a answer · Tab actions · ? help · Esc close"
            }
            Page::Inbox => " Enter go · Tab actions · ? help · ← history · → settings · Esc close",
            Page::History => self.history.hint(),
            Page::Settings => " Enter change · + - volume · ← → pages · Esc back",
            Page::Help => " ↑ ↓ scroll · ← → pages · Esc back",
        };
        vec![line.add(&list::fitting(hint, scene.columns), Tone::Faint)]
    }
}
