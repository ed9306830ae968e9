//! Bounds the lists that go to the plugin. Zellij ends an instance that needs over 16 MB, and never starts it again.

use std::borrow::Cow;

use zentry_wire::plugin::{Intent, PluginCommand, Row, Update};

use crate::daemon::view::View;

const MOST_ROWS: usize = 1000;
const MOST_WARNINGS: usize = 12;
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

fn row_count(view: &View) -> usize {
    view.rows.len() + view.remotes.entries().count()
}

/// The rows to show, if there are too many for all: first those that need the user.
pub fn chosen_rows(view: &View) -> Option<Vec<Row>> {
    (row_count(view) > MOST_ROWS).then(|| {
        let mut all = Update { rows: view.rows.clone(), ..Update::default() };
        view.remotes.add_changes(None, &mut all);
        all.rows.sort_by_key(|row| (!row.attention, row.task.is_some()));
        all.rows.truncate(MOST_ROWS);
        all.rows
    })
}

pub fn warnings(view: &View) -> Vec<String> {
    let left_out = row_count(view).saturating_sub(MOST_ROWS);
    let rows = (left_out > 0).then(|| format!("{left_out} rows are not shown; `zentry status` lists all"));
    let mut warnings: Vec<String> = rows.into_iter().chain(view.warnings.iter().cloned()).collect();
    cut_list(&mut warnings, MOST_WARNINGS, |more| format!("{more} warnings; `zentry status` lists all"));
    warnings.iter_mut().for_each(|warning| cut_text(warning, LONGEST_WARNING));
    warnings
}

/// Rows and warnings are bounded before they are compared with those sent last, and history comes in pages.
pub fn bounded(order: &PluginCommand) -> Cow<'_, PluginCommand> {
    let mut order = match order {
        PluginCommand::Preview(_)
        | PluginCommand::Settings(_)
        | PluginCommand::Say(_)
        | PluginCommand::Start(Intent::Ask(_)) => order.clone(),
        _ => return Cow::Borrowed(order),
    };
    match &mut order {
        PluginCommand::Preview(preview) => {
            cut_list(&mut preview.details, MOST_ITEMS, |more| (String::new(), more));
            preview.details.iter_mut().for_each(|(_, value)| cut_text(value, LONGEST_WARNING));
        }
        PluginCommand::Settings(settings) => settings.integrations.truncate(MOST_ITEMS),
        PluginCommand::Say(words) => cut_text(words, LONGEST_WARNING),
        PluginCommand::Start(Intent::Ask(question)) => {
            cut_list(&mut question.items, MOST_ITEMS, |more| (more, Vec::new()));
            question.items.iter_mut().for_each(|(_, lines)| cut_lines(lines));
            cut_lines(&mut question.quote);
        }
        _ => {}
    }
    Cow::Owned(order)
}

#[cfg(test)]
mod tests {
    use zentry_wire::plugin::Preview;

    use super::*;

    #[test]
    fn a_crowd_is_cut_to_the_rows_that_need_the_user_and_the_rest_is_counted() {
        let row = |number: usize| Row { id: number.to_string(), attention: number == 4999, ..Row::default() };
        let view = View { rows: (0..5000).map(row).collect(), warnings: vec!["é".repeat(900); 50], ..View::default() };
        let rows = chosen_rows(&view).unwrap();
        assert_eq!((rows.len(), rows[0].id.as_str()), (MOST_ROWS, "4999"));
        let warnings = warnings(&view);
        assert_eq!(warnings[0], "4000 rows are not shown; `zentry status` lists all");
        assert_eq!(warnings[1].chars().count(), LONGEST_WARNING + 1);
        assert_eq!(warnings[MOST_WARNINGS - 1..], ["and 40 more warnings; `zentry status` lists all"]);
        assert_eq!(chosen_rows(&View { rows, ..View::default() }), None);
    }

    #[test]
    fn the_details_of_countless_subagents_end_in_a_count() {
        let order = PluginCommand::Preview(Preview {
            details: vec![("subagent".into(), "x".into()); 9000],
            ..Preview::default()
        });
        let PluginCommand::Preview(sent) = bounded(&order).into_owned() else { panic!("not a preview") };
        assert_eq!(sent.details[MOST_ITEMS - 1..], [(String::new(), "and 8801 more".to_owned())]);
    }
}
