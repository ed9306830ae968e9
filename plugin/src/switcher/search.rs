//! The inbox's order, and fuzzy search in it.

use zentry_wire::State;
use zentry_wire::plugin::Row;

use crate::board::Board;

/// What needs a person first, and of that the oldest; then the rest, the latest first.
fn need(row: &Row) -> (u8, Option<State>, i128) {
    let since = i128::from(row.since.unwrap_or(0));
    match row {
        Row { attention: true, .. } => (0, Some(State::inbox_rank(row.state, row.exit_code)), since),
        Row { snoozed: true, .. } => (2, None, since),
        Row { state, .. } => (1, Some(state.unwrap_or(State::Idle)), -since),
    }
}

/// The rows that hold every word of the query: whole words before scattered letters, and then by need.
/// `kept` is listed whatever the query.
pub fn ranked<'a>(board: &'a Board, query: &str, kept: Option<&str>) -> Vec<&'a Row> {
    let query = query.to_lowercase();
    let words: Vec<&str> = query.split_whitespace().collect();
    let rank = |row: &'a Row| {
        let looseness = words.iter().map(|word| fields(row).filter_map(|field| looseness(field, word)).min());
        Some((looseness.sum::<Option<u32>>().or((kept == Some(&row.id)).then_some(0))?, need(row), row))
    };
    let mut found: Vec<_> = board.all().filter_map(rank).collect();
    found.sort_by_key(|(looseness, need, _)| (*looseness, *need));
    found.into_iter().map(|(_, _, row)| row).collect()
}

fn fields(row: &Row) -> impl Iterator<Item = &str> {
    let optional = [&row.name, &row.topic, &row.detail].into_iter().flatten();
    [&row.label, &row.group, &row.session]
        .into_iter()
        .chain(optional)
        .map(String::as_str)
        .chain(row.state.map(State::name))
        .chain(row.task.as_ref().map(|_| "task"))
}

/// 0 if `word` is in `field` as it stands, 1 if its letters are, in order. `word` is in lower case.
fn looseness(field: &str, word: &str) -> Option<u32> {
    // Most fields fail this, which needs no allocation: that counts in an interpreter.
    let mut letters =
        field.chars().map(|c| if c.is_ascii() { c.to_ascii_lowercase() } else { c.to_lowercase().next().unwrap_or(c) });
    let scattered = word.chars().all(|wanted| letters.any(|letter| letter == wanted));
    scattered.then(|| u32::from(word.len() > 1 && !field.to_lowercase().contains(word)))
}
