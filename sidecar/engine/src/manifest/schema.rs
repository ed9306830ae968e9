//! A manifest file, as `docs/manifests.md` describes it.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::Spanned;
use zentry_wire::Millis;

use super::values::{Name, Pattern, Phrase, RegionName, Verdict};
use crate::transcript::StoreLayout;
use crate::user_file::list;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct File {
    pub format: Option<u32>,
    pub agent: Option<Name>,
    pub settle_ms: Option<Millis>,
    pub settle_region: Option<Spanned<RegionName>>,
    #[serde(deserialize_with = "list")]
    pub disable: Vec<String>,
    pub identity: Option<Spanned<Identity>>,
    pub tasks: Option<Tasks>,
    pub topic: Option<Spanned<Topic>>,
    pub home: Option<Home>,
    pub status_file: Option<StatusFile>,
    pub store: Option<StoreLayout>,
    pub hooks: Option<Box<crate::hooks::Hooks>>,
    pub launch: Option<Box<crate::launch::Launch>>,
    pub interrupt: Option<Spanned<crate::input::InterruptKeys>>,
    pub input: Option<Spanned<crate::input::Input>>,
    pub answer: Option<Spanned<crate::input::Answers>>,
    pub region: BTreeMap<String, Spanned<Region>>,
    pub rule: Vec<Spanned<RuleEntry>>,
    pub binding: Vec<Spanned<crate::binding::Method>>,
}

#[serde_with::apply(Vec => #[serde(deserialize_with = "list")])]
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Identity {
    pub distinct: Vec<Name>,
    pub ambiguous: Vec<Name>,
    pub paths: Vec<Name>,
    pub skip_args: Vec<String>,
    pub titles: Vec<Pattern>,
    pub marks: Vec<Pattern>,
    /// The argument of a process that runs hooks and tools for every pane of this agent.
    pub daemon_arg: Option<String>,
    pub replace: bool,
}

impl Identity {
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.distinct.iter().chain(&self.ambiguous).map(|name| name.0.as_str())
    }

    pub fn is_daemon(&self, argv: &[String]) -> bool {
        self.daemon_arg.as_ref().is_some_and(|arg| argv.contains(arg))
    }

    pub(super) fn merge(&mut self, more: Self) {
        if more.replace {
            *self = Self::default();
        }
        self.distinct.extend(more.distinct);
        self.ambiguous.extend(more.ambiguous);
        self.paths.extend(more.paths);
        self.skip_args.extend(more.skip_args);
        self.titles.extend(more.titles);
        self.marks.extend(more.marks);
        self.daemon_arg = more.daemon_arg.or(self.daemon_arg.take());
    }
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tasks {
    /// The folder of skills, within the agent's home unless it is absolute.
    pub skills: Option<String>,
    /// The variable that names the conversation to a shell tool, where ancestry cannot.
    pub thread_env: Option<String>,
}

#[serde_with::apply(Vec => #[serde(deserialize_with = "list")])]
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Topic {
    pub title: Vec<Pattern>,
    pub ignore: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Home {
    pub env: Option<String>,
    /// Appended to the variable, when that names a folder above the agent's own.
    pub within_env: Option<String>,
    pub default: String,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StatusFile {
    pub path: String,
    pub started: Option<String>,
    pub state: String,
    pub time: Option<String>,
    pub detail: Option<String>,
    pub states: BTreeMap<String, Verdict>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Region {
    pub within: RegionName,
    pub from: Option<Pattern>,
    pub after: Option<Pattern>,
    pub before: Option<Pattern>,
    pub last: Option<usize>,
    pub first: Option<usize>,
}

#[serde_with::apply(Vec => #[serde(deserialize_with = "list")])]
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Test {
    pub region: RegionName,
    pub any: Vec<Phrase>,
    pub all: Vec<Phrase>,
    pub not: Vec<Phrase>,
    pub regex: Vec<Pattern>,
    pub not_regex: Vec<Pattern>,
    pub spinner: bool,
    pub missing: Vec<RegionName>,
}

impl Test {
    /// Whether passing it means that something was found, and not only that something was absent.
    pub fn finds_something(&self) -> bool {
        let own_region = !RegionName::BUILT_IN.contains(&self.region.0.as_str());
        own_region || self.spinner || !(self.any.is_empty() && self.all.is_empty() && self.regex.is_empty())
    }

    pub(super) fn is_empty(&self) -> bool {
        !self.finds_something() && self.not.is_empty() && self.not_regex.is_empty() && self.missing.is_empty()
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Detail {
    #[serde(default)]
    pub region: RegionName,
    pub regex: Pattern,
}

/// A `[[rule]]` as written. It spells out the keys of [`Test`] because serde cannot
/// flatten a struct and still refuse unknown keys.
#[serde_with::apply(Vec => #[serde(deserialize_with = "list")])]
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct RuleEntry {
    pub id: Option<String>,
    pub state: Option<Verdict>,
    pub priority: Option<i64>,
    pub region: RegionName,
    pub any: Vec<Phrase>,
    pub all: Vec<Phrase>,
    pub not: Vec<Phrase>,
    pub regex: Vec<Pattern>,
    pub not_regex: Vec<Pattern>,
    pub spinner: bool,
    pub missing: Vec<RegionName>,
    pub also: Vec<Test>,
    pub during: Vec<Verdict>,
    pub detail: Vec<Detail>,
    pub continues_itself: bool,
}

#[derive(Debug, Clone)]
pub struct Rule {
    pub id: String,
    pub verdict: Verdict,
    pub priority: i64,
    /// The rule's own test, then its `also` tests.
    pub tests: Vec<Test>,
    pub during: Vec<Verdict>,
    pub detail: Vec<Detail>,
    /// While it holds, the agent waits for its limit to reset, even if another rule gives the state.
    pub continues_itself: bool,
    /// Written for this agent, not for every agent.
    pub own: bool,
}

impl RuleEntry {
    pub fn into_rule(self, fallback_id: String, own: bool) -> Result<Rule, &'static str> {
        let Self { region, any, all, not, regex, not_regex, spinner, missing, during, detail, .. } = self;
        let verdict = self.state.ok_or("this rule has no `state`; add state = \"working\", \"blocked\" or \"idle\"")?;
        let mut tests = vec![Test { region, any, all, not, regex, not_regex, spinner, missing }];
        tests.extend(self.also);
        if verdict != Verdict::Hold && during.is_empty() && tests.iter().all(Test::is_empty) {
            return Err("this rule would match every screen; add `any`, `all`, `regex` or `spinner`");
        }
        let priority = self.priority.unwrap_or(verdict.usual_priority());
        let id = crate::text::path(&self.id.unwrap_or(fallback_id));
        Ok(Rule { id, verdict, priority, tests, during, detail, continues_itself: self.continues_itself, own })
    }
}
