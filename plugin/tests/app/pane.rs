//! An instance in a pane of some size, and rows to fill it with.

use zentry_plugin::App;
use zentry_plugin::host::{Command, Input, Key};
use zentry_wire::plugin::{Binding, Context, Gauge, KeyAction, PluginCommand, PluginEvent, Preview, Role, Row, Update};
use zentry_wire::{Millis, State};

const START: Millis = 10_000_000;

pub fn row(pane: u32, group: &str, label: &str, state: State, seconds: u64) -> Row {
    let attention = state <= State::Exited;
    Row {
        id: format!("p{pane}"),
        group: group.into(),
        session: "work".into(),
        tab: pane,
        pane: Some(pane),
        label: label.into(),
        state: Some(state),
        since: Some(START - seconds * 1000),
        attention,
        unseen: attention,
        ..Default::default()
    }
}

pub fn fleet() -> Vec<Row> {
    let some = |text: &str| Some(text.to_owned());
    let usage = Gauge { model: some("model-6.3"), percent: Some(41), subagents: 2, ..Default::default() };
    vec![
        Row {
            topic: some("fix checkout"),
            detail: some("Run rm -rf build && make all?"),
            ..row(1, "shop", "alpha", State::Blocked, 240)
        },
        Row { topic: some("add tests"), usage, ..row(2, "shop", "beta", State::Working, 12) },
        Row { topic: some("1 模块组织（已定）"), ..row(3, "api", "gamma", State::Done, 600) },
        Row { name: some("⚠️ CI"), ..row(4, "api", "delta", State::Idle, 7200) },
        Row { exit_code: Some(1), detail: some("exit 1"), ..row(5, "api", "npm run build", State::Exited, 38) },
        Row { session: "night".into(), detail: some("Trust it?"), ..row(6, "docs", "alpha", State::Blocked, 900) },
    ]
}

pub fn crowd(count: u32) -> Vec<Row> {
    (1..=count).map(|pane| row(pane, "shop", &format!("job{pane:02}"), State::Idle, pane.into())).collect()
}

pub fn context(keys: &[(KeyAction, &str)]) -> Context {
    let keys = keys.iter().map(|&(action, key)| Binding { action, key: key.into() }).collect();
    Context { session: "work".into(), focused: Some("p2".into()), keys, ..Default::default() }
}

pub struct Pane {
    pub app: App,
    pub now: Millis,
    /// Columns and rows.
    pub size: (usize, usize),
}

impl Pane {
    pub fn new(role: Role, size: (usize, usize), rows: Vec<Row>) -> Self {
        let mut pane = Self { app: App::new(role), now: START, size };
        let keys = [
            (KeyAction::Leader, "Shift F5"),
            (KeyAction::Switcher, "a"),
            (KeyAction::Next, "w"),
            (KeyAction::Fork, "f"),
            (KeyAction::History, "h"),
        ];
        let context = context(&keys);
        let preview = Preview {
            total_memory: None,
            id: "p6".into(),
            lines: vec!["⚠️ 模块组织".into(), "Trust it?".into(), "> 1. Yes".into()],
            details: vec![("pane".into(), "night:%6".into()), ("folder".into(), "~/docs".into())],
        };
        pane.send(Input::Permission(true));
        pane.send(Input::Shown(true));
        pane.update(Update { rows, context: Some(context), ..Default::default() });
        pane.send(Input::PluginCommand(PluginCommand::Preview(preview)));
        pane
    }

    /// Draws after the input, as Zellij would.
    pub fn send(&mut self, input: Input) -> Vec<Command> {
        self.app.handle(self.now, input);
        let commands = self.app.take_commands();
        self.lines();
        self.app.take_commands();
        commands
    }

    pub fn update(&mut self, update: Update) {
        self.send(Input::PluginCommand(PluginCommand::Update(update)));
    }

    pub fn press(&mut self, key: Key) -> Vec<Command> {
        self.send(Input::Key(key))
    }

    /// Without colours.
    pub fn lines(&mut self) -> Vec<String> {
        let frame = self.app.frame(self.now, self.size.1, self.size.0);
        let plain = |line: &str| line.split('\x1b').skip(1).map(|part| part.split_once('m').unwrap().1).collect();
        frame.lines().map(plain).collect()
    }

    pub fn text(&mut self) -> String {
        self.lines().join("\n")
    }

    #[track_caller]
    pub fn click(&mut self, text: &str, right: bool) -> Vec<Command> {
        let lines = self.lines();
        let place =
            lines.iter().enumerate().find_map(|(at, line)| Some((at, line[..line.find(text)?].chars().count())));
        let (line, column) = place.unwrap_or_else(|| panic!("no {text:?} in {lines:#?}"));
        self.send(Input::Click { line, column, right })
    }
}

pub fn jump(id: &str) -> [Command; 1] {
    [Command::Report(PluginEvent::Jump(id.into()))]
}
