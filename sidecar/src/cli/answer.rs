//! `zentry agent answer`

use std::io::{self, IsTerminal, Write};

use anyhow::Result;
use zentry_wire::script::{Answer, Choice, Dialog, DialogOption, ReadDialog};

use super::argument;
use super::identity::Flags;
use super::output::Output;

#[derive(Debug, clap::Args)]
pub struct Args {
    target: String,
    /// `approve` means this once. With no answer, the question is only shown
    #[arg(value_parser = ["approve", "deny"], ignore_case = true, group = "answer", value_name = "ANSWER")]
    word: Option<String>,
    /// The option's number or label; `1,3` where several may be chosen
    #[arg(long, value_name = "N", group = "answer")]
    choice: Option<String>,
    /// The words for an option that takes text
    #[arg(long, requires = "choice", allow_hyphen_values = true)]
    text: Option<String>,
    /// Deny, and tell the model why
    #[arg(long, value_name = "TEXT", requires = "answer", allow_hyphen_values = true)]
    reason: Option<String>,
    /// Choose an option even if it grants lasting rights
    #[arg(long, short)]
    yes: bool,
    /// Answer only the dialog that was shown with this id
    #[arg(long, value_name = "ID", requires = "answer")]
    dialog: Option<String>,
    #[command(flatten)]
    caller: Flags,
}

pub fn run(args: Args, output: Output) -> Result<()> {
    let Args { target, word, choice, text, reason, yes, dialog, caller } = args;
    let Some(choice) = word.or(choice).as_deref().map(Choice::parse) else { return ask(target, &caller, output) };
    let answer = Answer { target, choice, dialog, text, reason, yes };
    let answered: Dialog = caller.ask(&answer)?;
    output.print(&answered, || format!("{}\n\n{}", answered.question, receipt(&answer, &answered)))
}

fn receipt(answer: &Answer, answered: &Dialog) -> String {
    let done = match &answer.choice {
        Choice::Approve => "Approved once".into(),
        Choice::Deny if answer.reason.is_some() => "Denied, with the reason,".into(),
        Choice::Deny => "Denied".into(),
        choice => {
            let labels: Vec<&str> = chosen(answered, choice).map(|option| option.label.as_str()).collect();
            format!("Chose {}", if labels.is_empty() { choice.to_string() } else { labels.join(", ") })
        }
    };
    format!("{done} in {}.", answered.target)
}

fn chosen<'a>(dialog: &'a Dialog, choice: &'a Choice) -> impl Iterator<Item = &'a DialogOption> {
    dialog.options.iter().filter(move |option| match choice {
        Choice::Number(number) => option.number == *number,
        Choice::Numbers(numbers) => numbers.contains(&option.number),
        Choice::Label(label) => option.label.to_lowercase() == label.to_lowercase(),
        Choice::Approve | Choice::Deny => false,
    })
}

/// The question, and under it what Zentry knows of each option.
fn describe(dialog: &Dialog) -> String {
    let line = |option: &DialogOption| {
        let notes =
            [(option.lasting, " [lasting]"), (option.takes_text, " [takes text]"), (option.checked, " [ticked]")];
        let notes: String = notes.iter().filter(|(applies, _)| *applies).map(|(_, note)| *note).collect();
        format!("\n{:>3}  {}{notes}", option.number, option.label)
    };
    let options: String = dialog.options.iter().map(line).collect();
    let cut = if dialog.is_cut { format!("\n\n{}", Dialog::CUT_NOTE) } else { String::new() };
    format!("{}{cut}{}{options}", dialog.question, if options.is_empty() { "" } else { "\n" })
}

/// A caller that may not move the agent's cursor gets the options that are in view.
fn read(target: &str, caller: &Flags) -> Result<Dialog> {
    let question = |all_options: bool| caller.ask(&ReadDialog { target: target.into(), all_options });
    let shown = question(false)?;
    Ok(if shown.has_more_options { question(true).unwrap_or(shown) } else { shown })
}

/// Shows the question. A person at a terminal can answer it there and then, and those that follow it.
fn ask(target: String, caller: &Flags, output: Output) -> Result<()> {
    let mut shown = read(&target, caller)?;
    loop {
        let Dialog { target, dialog, .. } = &shown;
        if shown.choices.is_empty() {
            return output
                .print(&shown, || format!("{}\n\nThis one can be answered only in {target}.", shown.question));
        }
        let words = [Choice::Approve, Choice::Deny].into_iter().filter(|word| shown.offers(word));
        let mut ways: Vec<String> = words.map(|word| word.to_string()).collect();
        let numbers = (!shown.options.is_empty()).then_some(if shown.multiple { "N,N" } else { "N" });
        if output.json || !io::stdin().is_terminal() || !io::stdout().is_terminal() {
            let ways = [ways.join("|"), numbers.map(|it| format!("--choice {it}")).unwrap_or_default()];
            let commands = ways.iter().filter(|way| !way.is_empty());
            let commands: String =
                commands.map(|way| format!("\nzentry agent answer {target} {way} --dialog {dialog}")).collect();
            return output.print(&shown, || format!("{}\n{commands}", describe(&shown)));
        }
        println!("{}\n", describe(&shown));
        ways.extend(numbers.map(String::from));
        let Some(answer) = read_answer(&shown, &ways.join("|"))? else {
            return output.print(&shown, || "Left as it is.");
        };
        let answered: Dialog = caller.ask(&answer)?;
        println!("{}", receipt(&answer, &answered));
        match read(&answered.target, caller) {
            Ok(next) if !matches!(answer.choice, Choice::Approve | Choice::Deny) => shown = next,
            _ => return Ok(()),
        }
    }
}

/// `None` if the person leaves it.
fn read_answer(shown: &Dialog, ways: &str) -> Result<Option<Answer>> {
    let read = |asked: &str| -> Result<String> {
        print!("{asked}");
        io::stdout().flush()?;
        Ok(io::stdin().lines().next().transpose()?.unwrap_or_default().trim().to_owned())
    };
    let typed = read(&format!("{ways}, or Enter to leave it: "))?;
    if typed.is_empty() {
        return Ok(None);
    }
    let is_meant = |word: &Choice| shown.offers(word) && word.to_string().starts_with(&typed.to_lowercase());
    let choice = [Choice::Approve, Choice::Deny].into_iter().find(is_meant).unwrap_or_else(|| Choice::parse(&typed));
    let mut answer = Answer::new(shown.target.clone(), choice.clone(), Some(shown.dialog.clone()));
    if chosen(shown, &choice).any(|option| option.takes_text) {
        answer.text = Some(read("Your text: ")?);
    }
    if chosen(shown, &choice).any(|option| option.lasting) {
        answer.yes = argument::confirm("This may grant lasting rights. Choose it?")?;
        return Ok(answer.yes.then_some(answer));
    }
    Ok(Some(answer))
}
