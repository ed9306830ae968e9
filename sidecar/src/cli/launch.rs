//! `zentry agent launch`: in a pane that the sidecar has opened, becomes the agent that it is for.

use std::env;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use zentry_engine::binding::LAUNCH_VARIABLE;
use zentry_engine::launch::{kept_variables, shown};
use zentry_engine::manifest::{Catalog, Manifest, Pattern};
use zentry_engine::text;
use zentry_wire::launch::Way;
use zentry_wire::time::age;
use zentry_wire::{Code, Error, Request, Snapshot, UNKNOWN};

use crate::client::{self, Sidecar};
use crate::clock;
use crate::resume::plan::{self, Plan};
use crate::stores::{Cache, Conversation};

const MOST_CHOICES: usize = 15;
/// A parent's environment does not describe this pane.
const OF_THE_PANE: [&str; 3] = ["ZELLIJ", "ZELLIJ_PANE_ID", "ZELLIJ_SESSION_NAME"];

pub fn run() -> Result<()> {
    let claim = Request::Claim { pid: std::process::id(), origin: client::origin() };
    let (mut plan, catalog): (Plan, _) = (Sidecar::connect()?.ask(&claim)?, super::history::catalog());
    let manifest = catalog.get(&plan.agent)?;
    plan.check()?;
    let chosen = match (plan.way, &plan::launch_of(manifest)?.fork_prints) {
        (Way::Pick, _) => pick(manifest, &plan)?,
        (Way::Fork, Some(prints)) => Some(copy(&catalog, &plan, prints)?),
        _ => None,
    };
    if let Some(id) = chosen {
        plan = Plan { environment: plan.environment, ..Plan::resume(manifest, plan.recipe, &id)? };
    }
    let argv = plan.command();
    println!("{}", shown(&argv));
    plan.recipe.notes.iter().for_each(|note| println!("zentry: {}", text::path(note)));
    Err(cannot_run(&argv[0], &command(&catalog, &plan, &argv)?.exec()).into())
}

fn cannot_run(program: &str, error: &io::Error) -> Error {
    Error::new(Code::ProgramMissing, format!("cannot run {program}: {error}; install it, or put it on PATH"))
}

fn command(catalog: &Catalog, plan: &Plan, argv: &[String]) -> Result<Command> {
    let (program, args) = argv.split_first().context("the record of this agent names no program; start it by hand")?;
    let mut command = Command::new(program);
    command.args(args).current_dir(&plan.recipe.cwd);
    if let Some(environment) = &plan.environment {
        let of_the_pane = OF_THE_PANE.into_iter().filter_map(|name| Some((name, env::var_os(name)?)));
        command.env_clear().envs(environment).envs(of_the_pane);
    }
    let kept = kept_variables(catalog.get(&plan.agent)?).map(String::as_str);
    for name in plan::markers(catalog).chain(kept) {
        command.env_remove(name);
    }
    command.envs(&plan.recipe.variables).env("PWD", &plan.recipe.cwd);
    command.envs(plan.conversation.iter().map(|id| (LAUNCH_VARIABLE, id)));
    Ok(command)
}

/// For an agent whose fork is a command of its own. Returns the copy's id.
fn copy(catalog: &Catalog, plan: &Plan, prints: &Pattern) -> Result<String> {
    let argv = [&plan.recipe.program[..], &plan.selector].concat();
    let output = command(catalog, plan, &argv)?.stdin(Stdio::null()).output();
    let output = output.map_err(|error| cannot_run(&argv[0], &error))?;
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    let failed = || format!("`{}` named no fork, and said: {}; try it by hand", shown(&argv), text::title(&said));
    prints.extract(&said).with_context(failed)
}

/// `None` for a new conversation.
fn pick(manifest: &Manifest, plan: &Plan) -> Result<Option<String>> {
    let status = Request::Status { target: None, all: false, watch: false, origin: client::origin() };
    let agents = Sidecar::connect()?.ask::<Snapshot>(&status)?.agents;
    let listing = plan::store_of(manifest, &plan.recipe).map(|store| store.list(0, &mut Cache::from_disk()));
    let mut choices = listing.unwrap_or_default().conversations;
    let is_open = |found: &Conversation| agents.iter().any(|entry| entry.conversation.as_ref() == Some(&found.id));
    choices.retain(|found| found.is_resumable() && found.cwd.as_ref() == Some(&plan.recipe.cwd) && !is_open(found));
    choices.truncate(MOST_CHOICES);
    if choices.is_empty() {
        return Ok(None);
    }
    println!("Which {} conversation was in this pane?", manifest.agent);
    for (number, found) in (1..).zip(&choices) {
        let title = text::one_line(found.label().unwrap_or(UNKNOWN), 60);
        println!("{number:>3}  {:>3}  {title}", age(found.updated, clock::now()));
    }
    loop {
        print!("Its number, or Enter for a new one: ");
        io::stdout().flush()?;
        let Some(answer) = io::stdin().lines().next().transpose()? else {
            bail!("no conversation was chosen; `zentry history` lists them")
        };
        match answer.trim().parse::<usize>().ok().and_then(|number| choices.get(number.checked_sub(1)?)) {
            Some(chosen) => return Ok(Some(chosen.id.clone())),
            None if answer.trim().is_empty() => return Ok(None),
            None => {}
        }
    }
}
