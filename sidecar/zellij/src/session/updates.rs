//! What an instance has been sent, so that it is sent only what changes.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use zentry_host::{Board, Rows};
use zentry_wire::plugin::{Context, HEARTBEAT, PluginCommand, RESTING_HEARTBEAT, Role, Row, Update};
use zentry_wire::{Millis, State};

use super::limits;

/// Other machines' changes are gathered for this long for each row. Each update costs the plugin a frame, and the more
/// rows there are, the more change.
const GATHER_PER_ROW: Duration = Duration::from_micros(400);

/// By then no age is drawn in seconds.
const RESTS_AFTER: Duration = Duration::from_secs(61);

#[derive(Debug)]
pub struct Sent {
    board: Arc<Board>,
    /// Fewer than the board's, if that has too many.
    rows: Vec<Rows>,
    context: Context,
    at: Instant,
    /// How long after that the next heartbeat is due.
    pause: Millis,
    changed: Instant,
    /// Set while other machines' changes are being gathered.
    gathers_until: Option<Instant>,
}

impl Sent {
    fn next_heartbeat(&self) -> Instant {
        self.at + Duration::from_millis(self.pause)
    }

    pub fn next_update(&self) -> Instant {
        self.gathers_until.unwrap_or_else(|| self.next_heartbeat())
    }

    /// Returns true if only other machines' rows have changed, and may wait a little longer.
    fn keep_gathering(&mut self, board: &Arc<Board>, context: &Context) -> bool {
        let is_same_here = self.board.machines.first() == board.machines.first()
            && self.board.settings == board.settings
            && self.context == *context;
        let (now, rows) = (Instant::now(), self.rows.iter().map(|rows| rows.len() as u32).sum::<u32>());
        !Arc::ptr_eq(&self.board, board)
            && is_same_here
            && now < *self.gathers_until.get_or_insert(now + GATHER_PER_ROW * rows)
    }

    /// The commands that bring an instance up to date. They are noted as sent.
    pub fn catch_up(slot: &mut Option<Self>, role: Role, board: &Arc<Board>, context: Context) -> Vec<PluginCommand> {
        if slot.as_mut().is_some_and(|sent| sent.keep_gathering(board, &context)) {
            return Vec::new();
        }
        let sent = slot.as_ref();
        let same_board = sent.filter(|sent| Arc::ptr_eq(&sent.board, board));
        let rows = same_board.map_or_else(|| limits::rows(board), |sent| sent.rows.clone());
        let update = Update {
            reset: sent.is_none(),
            context: sent.is_none_or(|sent| sent.context != context).then(|| context.clone()),
            ..difference(sent.map_or(&[], |sent| &sent.rows), &rows)
        };
        let mut commands = Vec::new();
        if role == Role::Switcher && sent.is_none_or(|sent| sent.board.settings != board.settings) {
            commands.push(PluginCommand::Settings(board.settings.clone()));
        }
        let now = Instant::now();
        let (at, pause, changed) = match sent.filter(|_| update == Update::default()) {
            Some(sent) if now < sent.next_heartbeat() => (sent.at, sent.pause, sent.changed),
            Some(sent) if role != Role::Switcher && now >= sent.changed + RESTS_AFTER && is_at_rest(board) => {
                commands.push(PluginCommand::Resting);
                (now, RESTING_HEARTBEAT, sent.changed)
            }
            unchanged => {
                commands.push(PluginCommand::Update(update));
                (now, HEARTBEAT, unchanged.map_or(now, |sent| sent.changed))
            }
        };
        *slot = Some(Self { board: board.clone(), rows, context, at, pause, changed, gathers_until: None });
        commands
    }
}

/// A limit's countdown is drawn at each heartbeat.
fn is_at_rest(board: &Board) -> bool {
    board.rows().all(|row| !matches!(row.state, Some(State::Working | State::Running)) && row.limit.is_none())
}

/// Lists and rows that are the same by address are not compared, so a local change costs nothing for each remote row.
fn difference(old: &[Rows], new: &[Rows]) -> Update {
    fn unshared<'a>(lists: &'a [Rows], others: &'a [Rows]) -> impl Iterator<Item = &'a Arc<Row>> {
        lists.iter().filter(|list| !others.iter().any(|other| Arc::ptr_eq(list, other))).flat_map(|list| list.iter())
    }
    let mut before: HashMap<&str, &Arc<Row>> = unshared(old, new).map(|row| (row.id.as_str(), row)).collect();
    let has_changed = |row: &&Arc<Row>| before.remove(&*row.id).is_none_or(|old| !Arc::ptr_eq(old, row) && old != *row);
    let rows = unshared(new, old).filter(has_changed).map(|row| Row::clone(row)).collect();
    let gone = unshared(old, new).filter(|row| before.contains_key(&*row.id)).map(|row| row.id.clone()).collect();
    Update { rows, gone, ..Update::default() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn machine(host: &str, states: &[State]) -> Rows {
        let row = |(pane, state): (usize, &State)| {
            Arc::new(Row { id: format!("{host}/@1.{pane}"), state: Some(*state), ..Row::default() })
        };
        Arc::new(states.iter().enumerate().map(row).collect())
    }

    #[test]
    fn only_changed_rows_are_sent_on() {
        let same = machine("a", &[State::Idle]);
        let old = [same.clone(), machine("b", &[State::Idle; 3]), machine("c", &[State::Idle])];
        let new = [same, machine("b", &[State::Idle, State::Blocked]), machine("d", &[State::Idle])];
        let update = difference(&old, &new);
        assert_eq!(update.rows.iter().map(|row| &row.id).collect::<Vec<_>>(), ["b/@1.1", "d/@1.0"]);
        assert_eq!(update.gone, ["b/@1.2", "c/@1.0"]);
    }

    #[test]
    fn other_machines_changes_are_gathered_and_this_ones_are_not() {
        let board = |here, there| {
            Arc::new(Board { machines: vec![machine("a", &[here]), machine("b", &[there; 9])], ..Board::default() })
        };
        let mut sent = None;
        let mut rows_sent = |board: Arc<Board>, gathers_until| {
            sent.iter_mut().for_each(|sent: &mut Sent| sent.gathers_until = Some(gathers_until));
            match &Sent::catch_up(&mut sent, Role::Sidebar, &board, Context::default())[..] {
                [PluginCommand::Update(update)] => update.rows.len(),
                _ => 0,
            }
        };
        let (past, future) = (Instant::now(), Instant::now() + Duration::from_secs(3600));
        assert_eq!(rows_sent(board(State::Idle, State::Idle), future), 10);
        assert_eq!(rows_sent(board(State::Idle, State::Working), future), 0);
        assert_eq!(rows_sent(board(State::Idle, State::Done), past), 9);
        assert_eq!(rows_sent(board(State::Blocked, State::Idle), future), 10);
    }

    #[test]
    fn heartbeats_slow_down_after_a_minute_unless_something_works() {
        let heartbeat = PluginCommand::Update(Update::default());
        for (state, command, pause) in
            [(State::Idle, PluginCommand::Resting, RESTING_HEARTBEAT), (State::Working, heartbeat, HEARTBEAT)]
        {
            let (board, mut slot) =
                (Arc::new(Board { machines: vec![machine("a", &[state])], ..Board::default() }), None);
            Sent::catch_up(&mut slot, Role::Sidebar, &board, Context::default());
            let sent = slot.as_mut().unwrap();
            (sent.at, sent.changed) = (sent.at - RESTS_AFTER, sent.changed - RESTS_AFTER);
            assert_eq!(Sent::catch_up(&mut slot, Role::Sidebar, &board, Context::default()), [command]);
            assert_eq!(slot.unwrap().pause, pause);
        }
    }

    #[test]
    fn a_new_instance_gets_everything_and_then_only_heartbeats() {
        let board = Arc::new(Board { machines: vec![machine("a", &[State::Idle])], ..Board::default() });
        let catch_up = |sent: &mut _| Sent::catch_up(sent, Role::Sidebar, &board, Context::default());
        let (mut sent, rows) = (None, board.rows().map(|row| Row::clone(row)).collect());
        let whole = Update { reset: true, rows, gone: Vec::new(), context: Some(Context::default()) };
        assert_eq!(catch_up(&mut sent), [PluginCommand::Update(whole)]);
        sent.as_mut().unwrap().at += Duration::from_secs(3600);
        assert_eq!(catch_up(&mut sent), []);
        sent.as_mut().unwrap().at = Instant::now() - Duration::from_millis(HEARTBEAT);
        assert_eq!(catch_up(&mut sent), [PluginCommand::Update(Update::default())]);
    }
}
