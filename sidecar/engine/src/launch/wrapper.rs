//! Finds the outermost program that starts an agent again when it is given other arguments.

use super::Launch;
use super::flags::has;
use crate::fact::Process;
use crate::identity::program::{Program, is_shell, plain_name};
use crate::manifest::Manifest;

/// These start a command without confining it.
const RUNNERS: [&str; 12] = ["bun", "bunx", "just", "make", "mise", "npm", "npx", "pnpm", "time", "uv", "uvx", "yarn"];

pub(super) struct Wrapping<'a> {
    /// The agent itself, if it has no wrapper.
    pub outermost: &'a Process,
    /// With its interpreter and its own arguments.
    pub program: Vec<String>,
    /// What it passes on to the agent.
    pub args: &'a [String],
    /// A program around it that cannot be used again, and may have confined it.
    pub left_out: Option<String>,
}

/// `job` is the agent's process, then its ancestors. `forwards` is true of a script that passes its arguments on.
pub(super) fn find<'a>(
    manifest: &Manifest,
    job: &'a [Process],
    forwards: impl Fn(&str) -> bool,
) -> Option<Wrapping<'a>> {
    let (launch, agent) = (manifest.launch.as_ref()?, job.first()?);
    let (own_args, is_erased) = (Program::of(agent).args, launch.is_erased(agent));
    // These are the arguments of the outermost process that is the agent or its own launcher.
    let mut inner_args = own_args;
    let mut wrapping = None;
    for process in job {
        let program = Program::of(process);
        let start = process.argv.len() - program.args.len();
        let found = if program.matches(&manifest.identity).is_some() {
            inner_args = program.args;
            Some((start, &[][..]))
        } else {
            let added = |start: usize| match is_erased {
                true => Some((start, &[][..])),
                false => Some((start, inner_args.strip_suffix(&process.argv[start..])?)),
            };
            let names_agent = |word: &String| manifest.identity.names().any(|name| name == plain_name(word));
            let after_name = process.argv.iter().position(names_agent).and_then(|at| added(at + 1));
            let script = || program.script.filter(|script| forwards(&absolute(script, process))).and(added(start));
            after_name.or_else(script)
        };
        let Some((start, _)) = found.filter(|(_, added)| launch.can_repeat(added)) else {
            let name = plain_name(process.argv.first()?.split(' ').next()?);
            let is_harmless = found.is_none() && (is_shell(&name) || RUNNERS.contains(&name.as_str()));
            let left_out = (!is_harmless).then(|| program.script.map_or(name, plain_name));
            return wrapping.map(|wrapping| Wrapping { left_out, ..wrapping });
        };
        let is_relative = |word: &str| word.starts_with("./") || word.starts_with("../");
        let (program, args) = process.argv.split_at(start);
        let program = program.iter().map(|word| if is_relative(word) { absolute(word, process) } else { word.clone() });
        wrapping = Some(Wrapping { outermost: process, program: program.collect(), args, left_out: None });
    }
    wrapping
}

impl Launch {
    /// Whether these arguments give no prompt and choose no conversation.
    fn can_repeat(&self, args: &[String]) -> bool {
        let line = self.parse(args);
        let tables = [&self.selectors, &self.once, &self.unrepeatable];
        line.words.is_empty() && !line.flags.iter().any(|flag| tables.iter().any(|table| has(table, &flag.name)))
    }

    /// Whether the process has put a title in place of its command line.
    pub fn is_erased(&self, process: &Process) -> bool {
        self.erases_argv && process.argv.iter().skip(1).all(String::is_empty)
    }
}

fn absolute(path: &str, process: &Process) -> String {
    match &process.cwd {
        Some(cwd) if !path.starts_with('/') => format!("{cwd}/{}", path.trim_start_matches("./")),
        _ => path.into(),
    }
}
