//! What can be done to a row. One table serves both menus, and the switcher's keys, hints and help.

use zentry_wire::parking::{Park, ParkIdle, Wake};
use zentry_wire::plugin::{Consent, Intent, PluginEvent, Row, RowIntent, UserAction};
use zentry_wire::quota::ContinueAtReset;
use zentry_wire::request::Rerun;
use zentry_wire::stop::Interrupt;
use zentry_wire::worktree::Strategy;
use zentry_wire::{Action, State};

pub struct RowAction {
    pub label: &'static str,
    /// Chooses it in the switcher's menu.
    pub letter: char,
    applies: fn(&Row) -> bool,
    pub event: fn(&Row) -> PluginEvent,
    /// Its key in the inbox, such as `Ctrl a`. Actions that never apply together may share one.
    pub key: Option<&'static str>,
    /// The word after its key in the inbox's last line.
    pub hint: Option<&'static str>,
}

const fn action(
    label: &'static str,
    letter: char,
    applies: fn(&Row) -> bool,
    event: fn(&Row) -> PluginEvent,
) -> RowAction {
    RowAction { label, letter, applies, event, key: None, hint: None }
}

impl RowAction {
    const fn key(self, key: &'static str) -> Self {
        Self { key: Some(key), ..self }
    }

    const fn hint(self, key: &'static str, hint: &'static str) -> Self {
        Self { hint: Some(hint), ..self.key(key) }
    }
}

#[rustfmt::skip]
pub static ACTIONS: &[RowAction] = &[
    action("Go there", 'g', |_| true, |row| PluginEvent::Jump(row.id.clone())).key("Enter"),
    action("Answer from here", 'a', is_blocked, |row| open(row, RowIntent::Question)).hint("Ctrl a", "answer"),
    action("Reply", 'a', is_at_rest, |row| open(row, RowIntent::Reply)).hint("Ctrl a", "reply"),
    action("Queue a prompt", 'p', is_busy, |row| open(row, RowIntent::Reply)).hint("Ctrl a", "queue"),
    action("Read the answer", 'o', |row| row.answer.is_some(), |row| open(row, RowIntent::Read)),
    action("See the queue", 'q', |row| row.queued > 0, |row| open(row, RowIntent::Queue)),
    action("Agent information", 'i', |row| row.controller.is_some(), |row| run(UserAction::Inform(row.id.clone()))),
    action("Mark read", 'm', |row| row.unseen, |row| act(row, Action::MarkRead)).hint("Ctrl e", "read"),
    action("Mark unread", 'm', |row| !row.unseen && row.task.is_none(), |row| act(row, Action::MarkUnread)).key("Ctrl e"),
    action("Wake", 'z', |row| row.snoozed, |row| act(row, Action::Wake)).key("Ctrl z"),
    action("Snooze 15 minutes", 'z', can_snooze, |row| act(row, Action::Snooze { minutes: 15 })).key("Ctrl z"),
    action("Snooze 2 hours", 'l', can_snooze, |row| act(row, Action::Snooze { minutes: 120 })),
    action("Rename", 'r', |row| is_pane(row) || is_task(row), |row| PluginEvent::OpenSwitcher(Intent::Rename(row.id.clone()))).key("Ctrl r"),
    action("Run again", 'n', has_task_ended, |row| run(UserAction::call(Rerun { target: row.id.clone() }))),
    action("Fork to a new pane", 'f', |row| row.forkable, |row| run(UserAction::Fork { id: row.id.clone(), confirmed: None })),
    action("Review changes", 'v', |row| row.git.is_some(), |row| run(UserAction::OpenReview(row.id.clone()))).hint("Ctrl d", "diff"),
    action("Finish worktree", 'w', is_in_worktree, |row| remove_worktree(row, Some(Strategy::Merge))),
    action("Remove worktree", 'd', is_in_worktree, |row| remove_worktree(row, None)),
    action("Set up worktree", 'u', is_in_worktree, |row| run(UserAction::SetUpWorktree { id: row.id.clone(), approve: None })),
    action("Continue at the reset", 't', can_continue, |row| continue_at_reset(row, false)),
    action("Do not continue", 't', |row| row.continue_at_reset, |row| continue_at_reset(row, true)),
    action("Hand over", 'h', |row| row.agent, |row| open(row, RowIntent::Handover)),
    action("Prompt with others", 's', |row| row.agent, |row| open(row, RowIntent::Mark)).key("Ctrl v"),
    action("Explain its state", 'e', |row| is_pane(row) || row.task.is_some(), |row| open(row, RowIntent::Explain)),
    action("Interrupt", 'x', is_working, |row| run(UserAction::call(Interrupt { target: row.id.clone() }))).hint("Ctrl x", "interrupt"),
    action("Park", 'k', can_park, |row| run(UserAction::call(Park { target: row.id.clone() }))),
    action("Wake from parking", 'k', |row| row.parked, |row| run(UserAction::call(Wake { target: row.id.clone(), yes: false }))),
    action("Park all idle", 'j', can_park, |row| run(UserAction::call(ParkIdle { target: host_prefix(row) }))),
    action("Close", 'c', |row| row.agent, |row| open(row, RowIntent::Close)).key("Delete"),
];

/// A tab's bell and a task have no pane to act on.
fn is_pane(row: &Row) -> bool {
    row.pane.is_some()
}

/// A background session is drawn as a task, but is none.
fn is_task(row: &Row) -> bool {
    row.id.contains("task:")
}

fn has_task_ended(row: &Row) -> bool {
    is_task(row) && row.state == Some(State::Exited)
}

fn is_blocked(row: &Row) -> bool {
    row.state == Some(State::Blocked) && row.task.is_none()
}

fn is_working(row: &Row) -> bool {
    row.agent && row.state == Some(State::Working)
}

/// A prompt must wait behind a turn, a dialog or earlier prompts.
pub fn is_busy(row: &Row) -> bool {
    row.agent && (is_working(row) || is_blocked(row) || row.queued > 0)
}

fn is_at_rest(row: &Row) -> bool {
    row.agent && !is_busy(row)
}

fn can_park(row: &Row) -> bool {
    is_at_rest(row) && !row.parked
}

/// `HOST/` for a row of another machine.
fn host_prefix(row: &Row) -> Option<String> {
    row.id.split_inclusive('/').next().filter(|start| start.ends_with('/')).map(String::from)
}

fn can_snooze(row: &Row) -> bool {
    is_pane(row) && row.attention && !row.snoozed
}

fn is_in_worktree(row: &Row) -> bool {
    row.git.as_ref().is_some_and(|git| git.worktree)
}

fn remove_worktree(row: &Row, finish: Option<Strategy>) -> PluginEvent {
    run(UserAction::RemoveWorktree { id: row.id.clone(), finish, consent: Consent::None })
}

fn can_continue(row: &Row) -> bool {
    !row.continue_at_reset && row.limit.is_some_and(|limit| limit.resets_at.is_some() && !limit.continues_itself)
}

fn continue_at_reset(row: &Row, cancel: bool) -> PluginEvent {
    run(UserAction::call(ContinueAtReset { target: row.id.clone(), cancel }))
}

fn open(row: &Row, intent: RowIntent) -> PluginEvent {
    PluginEvent::OpenSwitcher(Intent::Row(row.id.clone(), intent))
}

fn act(row: &Row, action: Action) -> PluginEvent {
    PluginEvent::Act(row.id.clone(), action)
}

fn run(action: UserAction) -> PluginEvent {
    PluginEvent::Do(action)
}

/// Those that apply. Where two share a key, it is the first one's.
pub fn actions(row: &Row) -> impl Iterator<Item = &'static RowAction> {
    ACTIONS.iter().filter(move |action| (action.applies)(row))
}

/// The key that does `action` to this row.
pub fn key(action: &RowAction, row: &Row) -> Option<&'static str> {
    let owner = actions(row).find(|other| other.key == action.key)?;
    owner.key.filter(|_| std::ptr::eq(owner, action))
}

/// Each label, and what choosing it reports.
pub fn items(row: &Row) -> Vec<(&'static str, PluginEvent)> {
    actions(row).map(|action| (action.label, (action.event)(row))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_items_of_a_menu_share_a_letter() {
        let (mut random, states) = (fastrand::Rng::with_seed(1), [State::Blocked, State::Done, State::Working]);
        for _ in 0..500 {
            let [agent, attention, unseen, snoozed, forkable, parked] = std::array::from_fn(|_| random.bool());
            let (state, queued, answer) = (random.choice(states), random.u32(..2), Some(String::new()));
            let row = Row { agent, attention, unseen, snoozed, forkable, state, queued, answer, ..Row::default() };
            let git = Some(zentry_wire::plugin::RowGit { worktree: true, ..Default::default() });
            let row = Row { pane: Some(1), parked, git, controller: Some(Default::default()), ..row };
            let limit = Some(zentry_wire::quota::Limit { resets_at: Some(1), continues_itself: false });
            let row = Row { limit, continue_at_reset: random.bool(), ..row };
            let letters: std::collections::BTreeSet<char> = actions(&row).map(|action| action.letter).collect();
            assert_eq!(letters.len(), actions(&row).count(), "{row:?}");
        }
    }
}
