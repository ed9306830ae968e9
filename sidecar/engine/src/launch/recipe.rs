//! The way that an agent was launched, without its prompt and its choice of conversation.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::flags::{Flag, ParseCertainty, has};
use super::{Launch, ShownModes, secrets, wrapper};
use crate::fact::Process;
use crate::identity::program::Program;
use crate::manifest::Manifest;
use crate::text;

/// The end of a note about something that only the record lacks.
pub const MAY_HOLD_SECRET: &str = "is left out: it may hold a secret";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Recipe {
    /// With its interpreter or wrapper.
    pub program: Vec<String>,
    /// Each flag with its values.
    pub flags: Vec<Vec<String>>,
    pub cwd: String,
    /// Those of [`super::kept_variables`] that were set.
    pub variables: BTreeMap<String, String>,
    /// A hash of the value of each of [`Launch::providers`] that was set.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub providers: BTreeMap<String, String>,
    /// What could not be kept. Each is a reason to ask before it is run.
    pub notes: Vec<String>,
    /// The names of the flags that its wrapper adds and that turn permission prompts off.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub wrapper_bypasses: Vec<String>,
    #[serde(default, skip_serializing_if = "ShownModes::is_empty")]
    pub modes: ShownModes,
}

#[derive(Debug)]
pub struct RecipeSource<'a> {
    pub recipe: Recipe,
    /// The process that the recipe starts.
    pub outermost: &'a Process,
    /// It was started on an earlier conversation, or with a prompt.
    pub selects: bool,
}

impl Recipe {
    /// The default recipe, for a conversation whose launch was not observed.
    pub fn plain(launch: &Launch, cwd: String, variables: BTreeMap<String, String>) -> Self {
        Self { program: vec![launch.command.clone()], cwd, variables, ..Self::default() }
    }

    /// Whether [`Self::plain`] would do as well.
    pub fn is_plain(&self) -> bool {
        let has_variables = !self.variables.is_empty() || !self.providers.is_empty();
        self.program.len() <= 1 && self.flags.is_empty() && self.notes.is_empty() && !has_variables
    }

    /// `job` is the agent's process, then its ancestors in the same job. `forwards` is true of a script that
    /// passes its arguments on.
    pub fn read<'a>(
        manifest: &Manifest,
        job: &'a [Process],
        forwards: impl Fn(&str) -> bool,
    ) -> Option<RecipeSource<'a>> {
        let (launch, agent) = (manifest.launch.as_ref()?, job.first()?);
        Program::of(agent).matches(&manifest.identity)?;
        let wrapping = wrapper::find(manifest, job, forwards)?;
        let (outermost, mut recipe) = (wrapping.outermost, Self::plain(launch, agent.cwd.clone()?, BTreeMap::new()));
        recipe.notes.extend(wrapping.left_out.map(|name| format!("{name}, which started it, is left out")));
        if launch.is_erased(outermost) {
            recipe.note(format!("{} erases its command line, so its flags are not known", manifest.agent));
            return Some(RecipeSource { recipe, outermost, selects: false });
        }
        let line = launch.parse(wrapping.args);
        let mut names = line.flags.iter().map(|flag| &flag.name).chain(&line.subcommand);
        if wrapping.program.is_empty() || names.any(|name| has(&manifest.identity.skip_args, name)) {
            return None;
        }
        let mut names = line.flags.iter().map(|flag| &flag.name).chain(&line.words);
        let once = line.flags.iter().filter(|flag| has(&launch.once, &flag.name)).flat_map(Flag::values);
        let has_prompt = line.words.iter().map(String::as_str).chain(once).any(|word| word.contains(' '));
        let selects = has_prompt || names.any(|name| has(&launch.selectors, name));
        let added = launch.parse(Program::of(agent).args).flags.into_iter().filter(|flag| !line.flags.contains(flag));
        recipe.wrapper_bypasses = added.filter(|flag| launch.bypasses(flag)).map(|flag| flag.name).collect();
        recipe.program = wrapping.program;
        recipe.keep(launch, wrapping.args);
        Some(RecipeSource { recipe, outermost, selects })
    }

    /// Adds those of these arguments that can be repeated. A word that belongs to no flag never is.
    pub fn keep(&mut self, launch: &Launch, args: &[String]) {
        let line = launch.parse(args);
        let unrepeatable = |name: &str| format!("{name} is left out: it cannot be given twice");
        if let Some(subcommand) = line.subcommand.filter(|word| has(&launch.unrepeatable, word)) {
            self.note(unrepeatable(&subcommand));
        }
        for Flag { name, words, clarity, .. } in line.flags {
            let left_out = |cause: &str| format!("{} is left out: {cause}", text::title(&name));
            match clarity {
                _ if has(&launch.unrepeatable, &name) => self.note(unrepeatable(&name)),
                _ if has(&launch.selectors, &name) || has(&launch.once, &name) => {}
                ParseCertainty::Incomplete => self.note(left_out("it has no value")),
                ParseCertainty::Ambiguous => self.note(left_out("the manifest does not say whether it takes a value")),
                _ if words.iter().any(|word| word.contains(char::REPLACEMENT_CHARACTER)) => {
                    self.note(left_out("its value is not UTF-8"));
                }
                ParseCertainty::Listed | ParseCertainty::Unlisted => self.flags.push(words),
            }
        }
    }

    pub(super) fn note(&mut self, note: String) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    pub(super) fn parsed(&self, launch: &Launch) -> impl Iterator<Item = Flag> {
        self.flags.iter().flat_map(|group| launch.parse(group).flags)
    }

    /// What may be written to disk. The flags are read anew, since another manifest may have sorted them.
    pub fn without_secrets(&self, launch: &Launch) -> Self {
        let mut sorted = Self { flags: Vec::new(), ..self.clone() };
        self.flags.iter().for_each(|group| sorted.keep(launch, group));
        let mut recipe = Self { flags: Vec::new(), ..sorted.clone() };
        for flag in sorted.parsed(launch) {
            let kept = storable(launch, &flag);
            if kept.as_ref() != Some(&flag.words) {
                let part = if kept.is_some() { "part of " } else { "" };
                recipe.note(format!("{part}{} {MAY_HOLD_SECRET}", text::title(&flag.name)));
            }
            recipe.flags.extend(kept);
        }
        for (name, value) in std::mem::take(&mut recipe.variables) {
            let kept = secrets::remove_from(&value).filter(|_| !secrets::is_value_of(&name, &value));
            if kept.as_ref() != Some(&value) {
                let part = if kept.is_some() { "part of " } else { "" };
                recipe.note(format!("{part}${name} {MAY_HOLD_SECRET}"));
            }
            recipe.variables.extend(kept.map(|value| (name, value)));
        }
        if secrets::is_in_command(recipe.program.get(1..).unwrap_or_default()) {
            recipe.note(format!("the wrapper {} {MAY_HOLD_SECRET}", recipe.program[0]));
            (recipe.program, recipe.wrapper_bypasses) = (vec![launch.command.clone()], Vec::new());
        }
        recipe
    }

    /// Why a person must agree before it is run from a record, besides its notes.
    pub fn doubts(&self, launch: &Launch) -> Vec<String> {
        let of_flag = |flag: Flag| match flag.clarity {
            _ if launch.bypasses(&flag) => Some(format!("{} bypasses permissions", shown(&flag.words))),
            ParseCertainty::Listed => None,
            _ => Some(format!("{} is not in the manifest, and may bypass permissions", text::title(&flag.name))),
        };
        let of_wrapper = self.wrapper_bypasses.iter().map(|name| format!("its wrapper's {name} bypasses permissions"));
        self.parsed(launch).filter_map(of_flag).chain(of_wrapper).collect()
    }

    /// Leaves out the flags that an agent refuses on an earlier conversation, which remembers them.
    pub fn for_earlier_conversation(mut self, launch: &Launch) -> Self {
        self.remove(launch, &launch.new_only);
        self
    }

    /// Leaves out the flags that name its working folder, as those in `replacement` do.
    pub fn leave_folder(&mut self, launch: &Launch, replacement: &[String]) {
        self.remove(launch, &[&launch.folder, replacement].concat());
    }

    fn remove(&mut self, launch: &Launch, names: &[String]) {
        self.flags = self.parsed(launch).filter(|flag| !has(names, &flag.name)).map(|flag| flag.words).collect();
    }

    /// The selector comes first, since it may be a subcommand, and a list of values would swallow it.
    pub fn command(&self, selector: &[String]) -> Vec<String> {
        self.program.iter().chain(selector).chain(self.flags.iter().flatten()).cloned().collect()
    }
}

/// The flag with those of its values that hold no secret. `None` if it has values and none is left.
fn storable(launch: &Launch, flag: &Flag) -> Option<Vec<String>> {
    let is_secret = |value: &str| {
        flag.clarity != ParseCertainty::Listed
            || has(&launch.secrets, &flag.name)
            || secrets::is_value_of(&flag.name, value)
    };
    let kept: Vec<String> = flag.values().filter(|value| !is_secret(value)).filter_map(secrets::remove_from).collect();
    if flag.values().eq(&kept) {
        return Some(flag.words.clone());
    }
    (!kept.is_empty()).then(|| [flag.name.clone()].into_iter().chain(kept).collect())
}

/// A command as a person would type it.
pub fn shown(argv: &[String]) -> String {
    let is_plain =
        |word: &str| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./=:@,+".contains(c));
    // The library would also quote each `--flag=value`. It refuses only NUL, which `text::path` has replaced.
    let quoted = |word: String| if is_plain(&word) { word } else { shlex::try_quote(&word).unwrap_or_default().into() };
    argv.iter().map(|word| quoted(text::path(word))).collect::<Vec<_>>().join(" ")
}
