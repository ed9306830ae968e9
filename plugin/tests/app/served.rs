//! A switcher whose calls the test answers.

use serde_json::Value;
use unicode_width::UnicodeWidthStr;
use zentry_plugin::host::{Command, Input, Key};
use zentry_wire::plugin::{Draft, PluginCommand, PluginEvent, Role, Row, Update};
use zentry_wire::{Code, Error, State};

use crate::pane::{Pane, row};

pub fn agent(pane: u32, name: &str, state: State) -> Row {
    Row { agent: true, name: Some(name.into()), ..row(pane, "shop", "alpha", state, 100 - u64::from(pane)) }
}

pub struct Served {
    pub pane: Pane,
    /// Each unanswered call's ticket, method and params.
    calls: Vec<(u32, String, Value)>,
    pub commands: Vec<Command>,
}

impl Served {
    pub fn new(size: (usize, usize), rows: Vec<Row>) -> Self {
        let mut served =
            Self { pane: Pane::new(Role::Switcher, size, Vec::new()), calls: Vec::new(), commands: Vec::new() };
        served.update(rows);
        served
    }

    pub fn send(&mut self, input: Input) {
        self.pane.app.handle(self.pane.now, input);
        let (lines, (columns, rows)) = (self.pane.lines(), self.pane.size);
        let fits = |line: &String| line.width() <= columns && !line.contains(char::is_control);
        assert!(lines.len() <= rows && lines.iter().all(fits), "at {columns}x{rows}: {lines:#?}");
        for command in self.pane.app.take_commands() {
            if let Command::Report(PluginEvent::Request { ticket, call, .. }) = &command {
                self.calls.push((*ticket, call["method"].as_str().unwrap().into(), call["params"].clone()));
            }
            self.commands.push(command);
        }
    }

    pub fn tell(&mut self, message: PluginCommand) {
        self.send(Input::PluginCommand(message));
    }

    pub fn update(&mut self, rows: Vec<Row>) {
        self.tell(PluginCommand::Update(Update { rows, ..Update::default() }));
    }

    pub fn press(&mut self, keys: &[Key]) {
        keys.iter().for_each(|key| self.send(Input::Key(key.clone())));
    }

    pub fn type_text(&mut self, text: &str) {
        text.chars().for_each(|c| self.send(Input::Key(Key::Char(c))));
    }

    #[track_caller]
    pub fn click(&mut self, text: &str) {
        let lines = self.pane.lines();
        let place = lines.iter().enumerate().find_map(|(at, line)| Some((at, line[..line.find(text)?].width())));
        let (line, column) = place.unwrap_or_else(|| panic!("no {text:?} in {lines:#?}"));
        self.send(Input::Click { line, column, right: false });
    }

    #[track_caller]
    pub fn expect(&mut self, text: &str) {
        let screen = self.pane.text();
        assert!(screen.contains(text), "no {text:?} in\n{screen}");
    }

    #[track_caller]
    pub fn expect_no(&mut self, text: &str) {
        let screen = self.pane.text();
        assert!(!screen.contains(text), "{text:?} in\n{screen}");
    }

    pub fn pending(&self, method: &str) -> usize {
        self.calls.iter().filter(|(_, name, _)| name == method).count()
    }

    #[track_caller]
    fn respond(&mut self, method: &str, result: Result<String, Error>) -> Value {
        let at = self.calls.iter().rposition(|(_, name, _)| name == method);
        let (ticket, _, params) = self.calls.remove(at.unwrap_or_else(|| panic!("no {method} in {:#?}", self.calls)));
        self.tell(PluginCommand::Response { ticket, result });
        params
    }

    /// Answers the latest call of this method, and returns its params.
    #[track_caller]
    pub fn answer(&mut self, method: &str, result: Value) -> Value {
        self.respond(method, Ok(result.to_string()))
    }

    #[track_caller]
    pub fn refuse(&mut self, method: &str, code: Code, message: &str) -> Value {
        self.respond(method, Err(Error::new(code, message)))
    }

    /// Answers the latest call, whatever it is.
    pub fn answer_any(&mut self, result: impl Fn(&str) -> Result<String, Error>) {
        if let Some((_, method, _)) = self.calls.last().cloned() {
            self.respond(&method, result(&method));
        }
    }

    /// What the sidecar has been given to keep.
    pub fn saved(&self) -> Vec<Draft> {
        let mut saved: Vec<Draft> = Vec::new();
        for command in &self.commands {
            if let Command::Report(PluginEvent::Draft(draft)) = command {
                saved.retain(|old| old.key != draft.key);
                saved.extend((!draft.text.is_empty()).then(|| draft.clone()));
            }
        }
        saved
    }

    /// Its lines between bars, for a snapshot.
    pub fn picture(&mut self) -> String {
        let columns = self.pane.size.0;
        self.pane.lines().iter().map(|line| format!("|{line}{}|\n", " ".repeat(columns - line.width()))).collect()
    }
}
