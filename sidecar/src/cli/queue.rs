//! `zentry agent queue`

use anyhow::Result;
use zentry_engine::text;
use zentry_wire::queue::{DropQueued, EditQueued, ListQueue, Queued, QueuedPrompt, ResumeQueue};
use zentry_wire::script::MAX_TYPED;
use zentry_wire::{Code, Entry, Error, UNKNOWN};

use super::argument;
use super::identity::Flags;
use super::output::{Output, titled_table};

#[derive(Debug, clap::Args)]
#[command(group(clap::ArgGroup::new("change").args(["show", "edit", "drop", "resume"])))]
pub struct QueueArgs {
    /// An agent, or HOST/ for all of a remote [default: all of this machine]
    target: Option<String>,
    /// Print the whole text of this prompt
    #[arg(long, value_name = "ID")]
    show: Option<u64>,
    /// Replace the text of this prompt with --text
    #[arg(long, value_name = "ID", requires = "text")]
    edit: Option<u64>,
    /// The new text, or - for standard input
    #[arg(long, requires = "edit", allow_hyphen_values = true)]
    text: Option<String>,
    /// Remove this prompt
    #[arg(long, value_name = "ID")]
    drop: Option<u64>,
    /// Go on after a pause
    #[arg(long, requires = "target")]
    resume: bool,
    /// With --resume: also send what was queued for an earlier conversation of this agent
    #[arg(long, short, requires = "resume")]
    yes: bool,
    #[command(flatten)]
    caller: Flags,
}

pub fn run(QueueArgs { target, show, edit, text, drop, resume, yes, caller }: QueueArgs, output: Output) -> Result<()> {
    let queued = match (edit.zip(text), drop) {
        (Some((id, text)), _) => {
            caller.ask(&EditQueued { target, id, text: argument::text_or_input(text, MAX_TYPED)? })?
        }
        (_, Some(id)) => caller.ask(&DropQueued { target, id })?,
        _ if resume => caller.ask(&ResumeQueue { target: target.unwrap_or_default(), yes })?,
        _ => caller.ask(&ListQueue { target })?,
    };
    let Some(id) = show else { return output.print(&queued, || render(&queued)) };
    let missing = || Error::new(Code::NotQueued, format!("prompt {id} is not queued; see `zentry agent queue`"));
    let prompt = queued.prompts.iter().find(|prompt| prompt.id == id).ok_or_else(missing)?;
    output.print(prompt, || text::prose(&prompt.text))
}

pub fn summary(entry: &Entry) -> String {
    let paused = entry.queue_paused.as_ref().map(|why| format!(", paused: {why}")).unwrap_or_default();
    format!("{} has {} queued{paused}", entry.target, entry.queued)
}

fn render(Queued { prompts, .. }: &Queued) -> String {
    let row = |prompt: &QueuedPrompt| {
        [
            prompt.id.to_string(),
            prompt.target.clone().unwrap_or_else(|| UNKNOWN.into()),
            prompt.agent.clone(),
            prompt.paused.as_ref().map_or("waiting".into(), |why| format!("paused: {why}")),
            text::one_line(&prompt.text, 60),
        ]
    };
    match prompts[..] {
        [] => "Nothing is queued.".into(),
        _ => titled_table(["ID", "TARGET", "AGENT", "STATE", "PROMPT"], prompts.iter().map(row)),
    }
}
