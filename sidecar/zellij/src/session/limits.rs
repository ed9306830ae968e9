//! Bounds the lists that go to the plugin. Zellij ends an instance that needs over 16 MB, and never starts it again.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use zentry_host::{Board, Rows};
use zentry_wire::plugin::{Intent, PluginCommand};

const MOST_ROWS: usize = 1000;
const MOST_WARNINGS: usize = 12;
const MOST_SESSIONS: usize = 3;
const MOST_ITEMS: usize = 200;
const LONGEST_WARNING: usize = 600;
const LONGEST_LINE: usize = 4000;

fn cut_text(text: &mut String, longest: usize) {
    if let Some((at, _)) = text.char_indices().nth(longest) {
        text.replace_range(at.., "…");
    }
}

/// The last item stands for those that were cut.
fn cut_list<T>(list: &mut Vec<T>, most: usize, last: impl FnOnce(String) -> T) {
    if list.len() > most {
        let more = list.len() - (most - 1);
        list.truncate(most - 1);
        list.push(last(format!("and {more} more")));
    }
}

fn cut_lines(lines: &mut Vec<String>) {
    cut_list(lines, MOST_ITEMS, |more| more);
    lines.iter_mut().for_each(|line| cut_text(line, LONGEST_LINE));
}

fn row_count(board: &Board) -> usize {
    board.machines.iter().map(|rows| rows.len()).sum()
}

/// The rows to show. If there are too many, those that need the user are kept first.
pub fn rows(board: &Board) -> Vec<Rows> {
    if row_count(board) <= MOST_ROWS {
        return board.machines.clone();
    }
    let mut all: Vec<_> = board.rows().cloned().collect();
    all.sort_by_key(|row| (!row.attention, row.task.is_some()));
    all.truncate(MOST_ROWS);
    vec![Arc::new(all)]
}

/// How many agents wait to be restored to each of the first few sessions other than `here`.
pub fn returning_elsewhere(board: &Board, here: &str) -> Vec<(String, usize)> {
    let mut counts = BTreeMap::<&String, usize>::new();
    board.returning.iter().filter(|name| *name != here).for_each(|name| *counts.entry(name).or_default() += 1);
    counts.into_iter().take(MOST_SESSIONS).map(|(name, count)| (name.clone(), count)).collect()
}

pub fn warnings(board: &Board) -> Vec<String> {
    let left_out = row_count(board).saturating_sub(MOST_ROWS);
    let rows = (left_out > 0).then(|| format!("{left_out} rows are not shown; `zentry status` lists all"));
    let mut warnings: Vec<String> = rows.into_iter().chain(board.warnings.iter().cloned()).collect();
    cut_list(&mut warnings, MOST_WARNINGS, |more| format!("{more} warnings; `zentry status` lists all"));
    warnings.iter_mut().for_each(|warning| cut_text(warning, LONGEST_WARNING));
    warnings
}

/// Rows and warnings are bounded before they are compared with those sent last, and history comes in pages.
pub fn bounded(command: &PluginCommand) -> Cow<'_, PluginCommand> {
    let mut command = match command {
        PluginCommand::Preview(_)
        | PluginCommand::Settings(_)
        | PluginCommand::Say(_)
        | PluginCommand::Start(Intent::Ask(_)) => command.clone(),
        _ => return Cow::Borrowed(command),
    };
    match &mut command {
        PluginCommand::Preview(preview) => {
            cut_list(&mut preview.details, MOST_ITEMS, |more| (String::new(), more));
            preview.details.iter_mut().for_each(|(_, value)| cut_text(value, LONGEST_WARNING));
        }
        PluginCommand::Settings(settings) => settings.integrations.truncate(MOST_ITEMS),
        PluginCommand::Say(words) => cut_text(words, LONGEST_WARNING),
        PluginCommand::Start(Intent::Ask(question)) => {
            cut_list(&mut question.items, MOST_ITEMS, |more| (more, Vec::new()));
            question.items.iter_mut().for_each(|(_, lines)| cut_lines(lines));
        }
        _ => {}
    }
    Cow::Owned(command)
}

#[cfg(test)]
mod tests {
    use zentry_wire::plugin::{Preview, Row};

    use super::*;

    #[test]
    fn a_crowd_is_cut_to_the_rows_that_need_the_user_and_the_rest_is_counted() {
        let row = |number: usize| Row { id: number.to_string(), attention: number == 4999, ..Row::default() };
        let board = |rows| Board { machines: vec![rows], warnings: vec!["é".repeat(900); 50], ..Board::default() };
        let crowd = board(Arc::new((0..5000).map(row).map(Arc::new).collect()));
        let [rows] = super::rows(&crowd).try_into().unwrap();
        assert_eq!((rows.len(), rows[0].id.as_str()), (MOST_ROWS, "4999"));
        let warnings = warnings(&crowd);
        assert_eq!(warnings[0], "4000 rows are not shown; `zentry status` lists all");
        assert_eq!(warnings[1].chars().count(), LONGEST_WARNING + 1);
        assert_eq!(warnings[MOST_WARNINGS - 1..], ["and 40 more warnings; `zentry status` lists all"]);
        assert!(Arc::ptr_eq(&super::rows(&board(rows.clone()))[0], &rows));
    }

    #[test]
    fn the_details_of_countless_subagents_end_in_a_count() {
        let command = PluginCommand::Preview(Preview {
            details: vec![("subagent".into(), "x".into()); 9000],
            ..Preview::default()
        });
        let PluginCommand::Preview(sent) = bounded(&command).into_owned() else { panic!("not a preview") };
        assert_eq!(sent.details[MOST_ITEMS - 1..], [(String::new(), "and 8801 more".to_owned())]);
    }
}
