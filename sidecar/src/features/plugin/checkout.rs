//! A row's actions on its checkout: the review page, and its worktree's removal or set-up, each after a question.

use zentry_engine::text;
use zentry_host::{ActionOutcome, Destination};
use zentry_wire::plugin::{Consent, Question, UserAction};
use zentry_wire::worktree::{RemoveWorktree, SetUpWorktree, Strategy};
use zentry_wire::{Code, Entry, Error};

use super::Ui;
use crate::runtime::own_binary;

pub fn review_page(entry: &Entry) -> ActionOutcome {
    let argv = [&own_binary(), "review", "--page", "--close-pane", "--", &entry.id.to_string()].map(String::from);
    ActionOutcome::Go(Destination::Float { title: format!("review {}", entry.target), argv: argv.into() })
}

fn ask(text: &str, heading: &str, lines: Vec<String>, yes: UserAction, others: Vec<UserAction>) -> ActionOutcome {
    let items = vec![(text::path(heading), lines.iter().map(|line| text::path(line)).collect())];
    ActionOutcome::Ask(Question { text: text.into(), items, yes, others })
}

pub async fn remove_worktree(ui: &Ui, entry: Entry, finish: Option<Strategy>, consent: Consent) -> ActionOutcome {
    let (id, name) = (entry.id.to_string(), entry.name.or(entry.agent).unwrap_or_default());
    let (dry_run, yes) = (consent == Consent::None, consent == Consent::Losses);
    let request = RemoveWorktree { target: id.clone(), finish, close: true, yes, dry_run, ..RemoveWorktree::default() };
    let action = |finish, consent| UserAction::RemoveWorktree { id: id.clone(), finish, consent };
    match ui.call(request).await {
        Ok(planned) if dry_run => {
            let closing = format!("Close {name}, and its pane.");
            let steps = [closing].into_iter().chain(zentry_git::worktree::summary(&planned)).collect();
            let question = if finish.is_some() { "Finish this worktree?" } else { "Remove this worktree?" };
            // With nothing to integrate, commits made since the question refuse the removal.
            let finish = finish.filter(|_| planned.integration.is_some());
            let others = [Strategy::Squash, Strategy::Rebase].into_iter().filter(|_| finish.is_some());
            let others = others.map(|strategy| action(Some(strategy), Consent::Removal)).collect();
            ask(question, "`zentry worktree undo` brings it back.", steps, action(finish, Consent::Removal), others)
        }
        Ok(_) => ActionOutcome::Done,
        Err(Error { code: Code::ConfirmationNeeded, message }) => {
            let losses = message.split("; ").filter(|part| !part.contains("--yes")).map(String::from).collect();
            ask("Close it all the same?", &name, losses, action(finish, Consent::Losses), Vec::new())
        }
        // The reasons can be too long for a line that shows only for a moment.
        Err(Error { code: Code::WorktreeRefused, message }) => {
            let reasons = message.lines().map(|line| line.trim_start_matches("- ").into()).collect();
            ask("The worktree stays.", &name, reasons, UserAction::Visit(id.clone()), Vec::new())
        }
        Err(error) => ActionOutcome::Refused(text::one_line(&error.message, 600)),
    }
}

pub async fn set_up_worktree(ui: &Ui, id: String, approve: Option<String>) -> Result<ActionOutcome, Error> {
    let setup = ui.call(SetUpWorktree { target: id.clone(), approve }).await?;
    Ok(match (setup.command, setup.task) {
        (None, _) => ActionOutcome::Refused("there is no `setup` under [worktree] in .zentry.toml".into()),
        (_, Some(_)) => ActionOutcome::Done,
        (Some(command), None) => {
            let approval = UserAction::SetUpWorktree { id: id.clone(), approve: Some(command.clone()) };
            // Enter does not approve it.
            let question = "Run this now, and in each new worktree of this repository?";
            ask(question, "From .zentry.toml:", vec![command], UserAction::Visit(id), vec![approval])
        }
    })
}
