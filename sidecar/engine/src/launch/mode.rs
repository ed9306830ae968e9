//! Permission modes, which a person can change inside an agent after its flags have set them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::flags::Flag;
use super::{Launch, Recipe};
use crate::manifest::{Pattern, RegionName};
use crate::rules::Regions;
use crate::user_file::list;

/// A `[launch.mode.NAME]`.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Mode {
    /// The flags that set it.
    #[serde(default, deserialize_with = "list")]
    flags: Vec<String>,
    #[serde(default)]
    pub region: RegionName,
    /// JSON pointers to it in a line of the transcript.
    #[serde(default, deserialize_with = "list")]
    fields: Vec<String>,
    /// The narrowest first.
    #[serde(deserialize_with = "list")]
    pub choices: Vec<Choice>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Choice {
    name: String,
    pub shown: Option<Pattern>,
    /// What else stands for it, in the transcript or among the flags.
    #[serde(default, deserialize_with = "list")]
    aliases: Vec<String>,
    /// `None` if no flag can choose it.
    args: Option<Vec<String>>,
}

/// The choice that the screen last showed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shown {
    pub choice: String,
    /// The mode has not changed since the agent started, so the same flags reproduce it.
    pub is_initial: bool,
}

/// By the mode's name.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ShownModes(BTreeMap<String, Shown>);

/// The latest value that a transcript has for each mode.
#[derive(Debug, Default)]
pub struct LoggedModes(BTreeMap<String, String>);

impl ShownModes {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, mode: &str) -> Option<&Shown> {
        self.0.get(mode)
    }

    /// A screen that does not show a mode, as under a dialog, changes nothing.
    pub fn read(&mut self, regions: &mut Regions<'_>, seen_from_start: bool) {
        for (name, mode) in regions.manifest.launch.iter().flat_map(|launch| &launch.mode) {
            let mut patterns = mode.choices.iter().filter_map(|it| Some((&it.name, it.shown.as_ref()?))).peekable();
            let text = patterns.peek().and_then(|_| regions.region(&mode.region.0));
            if let Some((choice, _)) = text.and_then(|text| patterns.find(|(_, pattern)| pattern.is_match(text))) {
                self.set(name, choice, seen_from_start);
            }
        }
    }

    /// Merges in later observations. After a restart of the sidecar they may lack modes that `self` has.
    pub fn update(&mut self, later: &Self) {
        later.0.iter().for_each(|(name, shown)| self.set(name, &shown.choice, shown.is_initial));
    }

    fn set(&mut self, name: &str, choice: &str, if_first: bool) {
        let is_initial = self.get(name).map_or(if_first, |old| old.is_initial && old.choice == choice);
        self.0.insert(name.into(), Shown { choice: choice.into(), is_initial });
    }
}

impl LoggedModes {
    pub fn read_line(&mut self, launch: &Launch, line: &str) {
        let may_have = |field: &&String| field.rsplit('/').all(|key| line.contains(key));
        let mut record = None;
        for (name, mode) in &launch.mode {
            let value = mode.fields.iter().filter(may_have).find_map(|field| {
                let record: &Value = record.get_or_insert_with(|| serde_json::from_str(line).unwrap_or_default());
                record.pointer(field)?.as_str().map(crate::text::title)
            });
            self.0.extend(value.map(|value| (name.clone(), value)));
        }
    }
}

impl Launch {
    pub fn logs_modes(&self) -> bool {
        self.mode.values().any(|mode| !mode.fields.is_empty())
    }
}

impl Mode {
    fn rank_of(&self, value: &str) -> Option<usize> {
        self.choices.iter().position(|choice| choice.name == value || choice.aliases.iter().any(|it| it == value))
    }

    fn rank_of_flag(&self, launch: &Launch, flag: &Flag) -> Option<usize> {
        let by_value = flag.parts().chain([flag.name.as_str()]).find_map(|word| self.rank_of(word));
        let by_name = || self.choices.iter().position(|choice| choice.args.as_ref() == Some(&flag.words));
        by_value.or_else(by_name).or_else(|| launch.bypasses(flag).then(|| self.choices.len().saturating_sub(1)))
    }
}

impl Recipe {
    /// Gives it the flags for the modes that the agent was last in.
    pub fn in_last_modes(self, launch: &Launch, logged: &LoggedModes) -> Self {
        // One flag can set two modes. If the first pass removes it for one mode, the second pass restores the other.
        self.replace_mode_flags(launch, logged).replace_mode_flags(launch, logged)
    }

    fn replace_mode_flags(mut self, launch: &Launch, logged: &LoggedModes) -> Self {
        let started: Vec<Flag> = self.parsed(launch).collect();
        let mut changes = Vec::new();
        for (name, mode) in &launch.mode {
            let flags: Vec<&Flag> = started.iter().filter(|flag| flag.is_among(&mode.flags)).collect();
            let logged = logged.0.get(name).map(String::as_str);
            if let Some(choice) = self.last_choice(launch, name, mode, &flags, logged) {
                changes.push((name, mode, choice));
            }
        }
        let is_replaced = |flag: &Flag| changes.iter().any(|(_, mode, _)| flag.is_among(&mode.flags));
        self.flags = started.iter().filter(|flag| !is_replaced(flag)).map(|flag| flag.words.clone()).collect();
        for (name, _, choice) in changes {
            match &choice.args {
                Some(args) => self.flags.extend(launch.parse(args).flags.into_iter().map(|flag| flag.words)),
                None => self.note(format!("its {name} mode was `{}`, which no flag brings back", choice.name)),
            }
        }
        self
    }

    /// `None` if these flags, which set the mode, can stay as they are.
    fn last_choice<'a>(
        &mut self,
        launch: &Launch,
        name: &str,
        mode: &'a Mode,
        flags: &[&Flag],
        logged: Option<&str>,
    ) -> Option<&'a Choice> {
        let shown = self.modes.get(name).and_then(|it| Some((mode.rank_of(&it.choice)?, it.is_initial)));
        if let Some((rank, false)) = shown {
            return mode.choices.get(rank);
        }
        let logged = logged?;
        let Some(rank) = mode.rank_of(logged) else {
            if shown.is_none() && !flags.is_empty() {
                self.note(format!("its {name} mode was `{logged}`, which the manifest does not list"));
            }
            return None;
        };
        let choice = &mode.choices[rank];
        if let Some((shown, _)) = shown {
            // A transcript lags behind the screen, but the conversation may also have gone on elsewhere.
            return (rank != shown).then(|| &mode.choices[rank.min(shown)]);
        }
        let Some(flag) = flags.last() else {
            // The agent takes the mode from its transcript by itself. A bypass is spelled out, so that it is asked about.
            let args = launch.parse(choice.args.as_deref().unwrap_or_default()).flags;
            return args.iter().any(|flag| launch.bypasses(flag)).then_some(choice);
        };
        let started = mode.rank_of_flag(launch, flag);
        if rank > 0 && started.is_none_or(|started| started < rank) {
            self.note(format!(
                "its transcript has the {name} mode `{logged}`, which may allow more than {}",
                flag.name
            ));
        }
        (started != Some(rank)).then_some(choice)
    }
}
