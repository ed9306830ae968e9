//! The way that an agent was launched, without its prompt and its choice of conversation.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Launch;
use super::flags::may_hold_secret;
use crate::fact::Process;
use crate::identity::program::{Program, plain_name};
use crate::manifest::Manifest;
use crate::text;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Recipe {
    /// With its interpreter or wrapper.
    pub program: Vec<String>,
    /// Each flag with its values.
    pub flags: Vec<Vec<String>>,
    pub cwd: String,
    /// Those of [`super::kept_variables`] that were set.
    pub variables: BTreeMap<String, String>,
    /// What could not be kept.
    pub notes: Vec<String>,
}

#[derive(Debug)]
pub struct Reading<'a> {
    pub recipe: Recipe,
    /// The process that the recipe starts.
    pub outermost: &'a Process,
    /// It was started on an earlier conversation.
    pub selects: bool,
}

impl Recipe {
    /// For a conversation whose launch nobody saw.
    pub fn plain(launch: &Launch, cwd: String, variables: BTreeMap<String, String>) -> Self {
        Self { program: vec![launch.command.clone()], cwd, variables, ..Self::default() }
    }

    /// `job` is the agent's process, then its ancestors in the same job. `forwards` says whether a script
    /// passes its arguments on.
    pub fn read<'a>(manifest: &Manifest, job: &'a [Process], forwards: impl Fn(&str) -> bool) -> Option<Reading<'a>> {
        let (launch, agent) = (manifest.launch.as_ref()?, job.first()?);
        Program::of(agent).matches(&manifest.identity)?;
        let own_args = Program::of(agent).args;
        let args_start = |process: &Process| {
            let program = Program::of(process);
            let start = process.argv.len() - program.args.len();
            let passed_on = |start: &usize| launch.erases_argv || own_args.ends_with(&process.argv[*start..]);
            let names_agent = |word: &String| manifest.identity.names().any(|name| name == plain_name(word));
            if program.matches(&manifest.identity).is_some() {
                return Some(start);
            }
            let after_name = process.argv.iter().position(names_agent).map(|at| at + 1);
            let script = program.script.filter(|script| forwards(&absolute(script, process)));
            after_name.filter(passed_on).or(script.map(|_| start).filter(passed_on))
        };
        let wrappers = job.iter().map_while(|process| Some((process, args_start(process)?)));
        let (outermost, start) = wrappers.last()?;
        let mut recipe = Self::plain(launch, agent.cwd.clone()?, BTreeMap::new());
        if launch.erases_argv && outermost.id == agent.id {
            recipe.notes.push(format!("{} erases its command line, so its flags are not known", manifest.agent));
            return Some(Reading { recipe, outermost, selects: false });
        }
        let (program, args) = outermost.argv.split_at(start);
        let sorted = launch.sort(args);
        let is_relative = |word: &str| word.starts_with("./") || word.starts_with("../");
        recipe.program = program
            .iter()
            .map(|word| if is_relative(word) { absolute(word, outermost) } else { word.clone() })
            .collect();
        recipe.flags = sorted.kept;
        let unclear = |flag: &String| format!("{flag} is left out: the manifest does not say whether it takes a value");
        recipe.notes = sorted.unclear.iter().map(unclear).collect();
        (!recipe.program.is_empty()).then_some(Reading { recipe, outermost, selects: sorted.selects })
    }

    /// What may be written to disk.
    pub fn without_secrets(&self, launch: &Launch) -> Self {
        let mut recipe = self.clone();
        for group in recipe.flags.extract_if(.., |group| group.iter().any(|arg| may_hold_secret(arg))) {
            recipe.notes.push(format!("{} is left out: it may hold a secret", launch.flag_in(&group[0]).0));
        }
        if recipe.program.iter().skip(1).any(|word| may_hold_secret(word)) {
            recipe.notes.push(format!("the wrapper {} is left out: it may hold a secret", recipe.program[0]));
            recipe.program = vec![launch.command.clone()];
        }
        recipe
    }

    /// The flags that turn permission prompts off.
    pub fn bypasses(&self, launch: &Launch) -> Vec<String> {
        self.flags.iter().filter(|group| launch.bypasses(group)).map(|group| shown(group)).collect()
    }

    /// The selector comes first, since it may be a subcommand, and a list of values would swallow it.
    pub fn command(&self, selector: &[String]) -> Vec<String> {
        let flags = self.flags.iter().filter(|group| !selector.contains(&group[0])).flatten();
        self.program.iter().chain(selector).chain(flags).cloned().collect()
    }
}

fn absolute(path: &str, process: &Process) -> String {
    match &process.cwd {
        Some(cwd) if !path.starts_with('/') => format!("{cwd}/{}", path.trim_start_matches("./")),
        _ => path.into(),
    }
}

/// A command as a person would type it.
pub fn shown(argv: &[String]) -> String {
    let is_plain =
        |word: &str| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./=:@,+".contains(c));
    let quoted =
        |word: &String| if is_plain(word) { word.clone() } else { format!("'{}'", word.replace('\'', r"'\''")) };
    text::path(&argv.iter().map(quoted).collect::<Vec<_>>().join(" "))
}
