//! The plugin's own sidebar, with one agent in it.

use std::num::NonZeroU16;

use serde::Serialize;
use zentry_engine::replay::Replay;
use zentry_plugin::App;
use zentry_plugin::host::Input;
use zentry_wire::plugin::{Context, PluginCommand, Role, Row, Update};
use zentry_wire::{Millis, State};

const ROWS: NonZeroU16 = NonZeroU16::new(8).unwrap();
const COLUMNS: NonZeroU16 = NonZeroU16::new(28).unwrap();
const SESSION: &str = "workbench";

#[derive(Debug, Serialize)]
pub struct Cell {
    text: String,
    /// One of the terminal's sixteen.
    colour: Option<u8>,
    bold: bool,
    faint: bool,
}

pub fn draw(replay: &Replay, now: Millis) -> Vec<Vec<Cell>> {
    let context = Context { session: SESSION.into(), ..Default::default() };
    let update = Update { rows: vec![row(replay)], context: Some(context), ..Default::default() };
    let mut app = App::new(Role::Sidebar);
    for input in [Input::Permission(true), Input::Shown(true), Input::PluginCommand(PluginCommand::Update(update))] {
        app.handle(now, input);
    }
    let mut terminal = vt100::Parser::new(ROWS, COLUMNS, 0);
    terminal.process(app.frame(now, ROWS.get().into(), COLUMNS.get().into()).as_bytes());
    let line = |row: u16| {
        let cells = (0..COLUMNS.get()).filter_map(|column| terminal.screen().cell(row, column));
        cells.filter(|cell| !cell.is_wide_continuation()).map(Cell::of).collect()
    };
    (0..ROWS.get()).map(line).collect()
}

/// As in a pane that nobody looks at. A screen does not tell its project.
fn row(replay: &Replay) -> Row {
    let moment = replay.moment();
    let attention = matches!(moment.state, Some(State::Blocked | State::Done | State::Failed));
    Row {
        session: SESSION.into(),
        tab: 1,
        label: replay.tracker.manifest.agent.clone(),
        topic: moment.topic,
        state: moment.state,
        since: replay.tracker.since,
        detail: moment.detail.map(str::to_owned),
        attention,
        unseen: attention,
        ..Default::default()
    }
}

impl Cell {
    fn of(cell: &vt100::Cell) -> Self {
        Self {
            text: if cell.has_contents() { cell.contents() } else { " " }.into(),
            colour: if let vt100::Color::Idx(index) = cell.fgcolor() { Some(index) } else { None },
            bold: cell.bold(),
            faint: cell.dim(),
        }
    }
}
