//! Turns a plan into a process.

use std::env;
use std::process::{Command, Stdio};

use zentry_engine::binding::LAUNCH_VARIABLE;
use zentry_engine::launch::{file_variables, shown};
use zentry_engine::manifest::{Catalog, Manifest, Pattern};
use zentry_engine::text;
use zentry_platform::paths;
use zentry_wire::launch::LaunchMode;
use zentry_wire::{Code, Error};
use zentry_zellij::variables::{PANE_VARIABLES, PaneVariables};

use super::capture;
use super::plan::{self, Plan};

/// A parent may run inside tmux, and its fork does not.
const TERMINAL_VARIABLES: [&str; 5] = ["TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TMUX", "TMUX_PANE"];

pub fn cannot_run(plan: &Plan, error: &std::io::Error) -> Error {
    let program = shown(&plan.recipe.program);
    Error::new(
        Code::ProgramMissing,
        format!("cannot run {program}: {error}; install it, or put it on PATH (an alias is not run)"),
    )
}

/// A doubt for each variable that would send the conversation to another provider than it had.
pub fn provider_doubts(manifest: &Manifest, plan: &Plan) -> Vec<String> {
    let value =
        |name: &str| plan.environment.as_ref().map_or_else(|| env::var(name).ok(), |all| all.get(name).cloned());
    let now = capture::providers(manifest, value);
    let changed = plan.recipe.providers.iter().filter(|(name, hash)| now.get(*name) != Some(hash));
    let doubt =
        |(name, _)| format!("it ran with another ${name} than this shell has, so it may go to another provider");
    changed.filter(|_| plan.way != LaunchMode::Fresh && plan.attach.is_none()).map(doubt).collect()
}

pub fn command(catalog: &Catalog, plan: &Plan, argv: &[String]) -> Result<Command, Error> {
    let unnamed = || Error::new(Code::ProgramMissing, "the record of this agent names no program; start it by hand");
    let (program, args) = argv.split_first().ok_or_else(unnamed)?;
    let mut command = Command::new(program);
    command.args(args).current_dir(&plan.recipe.cwd);
    if let Some(environment) = &plan.environment {
        // A parent's environment describes the parent's pane.
        let of_pane = || PANE_VARIABLES.into_iter().chain(TERMINAL_VARIABLES);
        let inherited = environment.iter().filter(|(name, _)| of_pane().all(|own| own != name.as_str()));
        let own = of_pane().filter_map(|name| Some((name, env::var_os(name)?)));
        command.env_clear().envs(inherited).envs(own);
    }
    // A conversation must be looked for where it was. A new agent goes where the user's shell says.
    let kept = file_variables(catalog.get(&plan.agent)?).map(String::as_str).filter(|_| plan.way != LaunchMode::Fresh);
    for name in plan::markers(catalog).chain(kept) {
        command.env_remove(name);
    }
    command.envs(&plan.recipe.variables).env("PWD", &plan.recipe.cwd);
    command.envs(plan.conversation.iter().map(|id| (LAUNCH_VARIABLE, id)));
    command.envs(PaneVariables::own().pane.map(|pane| ("ZENTRY_PANE_ID", pane.to_string())));
    command.env(paths::SOCKET_VARIABLE, paths::socket());
    Ok(command)
}

/// For an agent whose fork is a command of its own: runs that, and returns the plan that resumes the copy.
pub fn copy(catalog: &Catalog, plan: Plan, prints: &Pattern) -> Result<Plan, Error> {
    let argv = [&plan.recipe.program[..], &plan.selector].concat();
    let output = command(catalog, &plan, &argv)?.stdin(Stdio::null()).output();
    let output = output.map_err(|error| cannot_run(&plan, &error))?;
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    let failed = || format!("`{}` named no fork, and said: {}; try it by hand", shown(&argv), text::title(&said));
    let id = prints.extract(&said).ok_or_else(|| Error::new(Code::Failed, failed()))?;
    Ok(Plan { environment: plan.environment, ..Plan::resume(catalog.get(&plan.agent)?, plan.recipe, &id)? })
}
