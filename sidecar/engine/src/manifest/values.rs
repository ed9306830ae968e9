//! The scalar values of a manifest, checked as they are read so that a fault has its line.

use std::sync::{Arc, OnceLock};

use regex::{Regex, RegexBuilder};
use serde::Deserialize;
use strum::IntoStaticStr;

use crate::{text, user_file};

/// What a rule or a witness says of an agent.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, IntoStaticStr)]
#[serde(try_from = "String")]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    Blocked,
    Working,
    Idle,
    Failed,
    Interrupted,
    Hold,
}

impl Verdict {
    const ALL: [Self; 6] = [Self::Blocked, Self::Working, Self::Idle, Self::Failed, Self::Interrupted, Self::Hold];

    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn is_rest(self) -> bool {
        matches!(self, Self::Idle | Self::Failed | Self::Interrupted)
    }

    /// Whether both put the agent in the same part of a turn.
    pub fn agrees_with(self, other: Self) -> bool {
        self == other || self.is_rest() && other.is_rest()
    }

    pub(super) fn usual_priority(self) -> i64 {
        match self {
            Self::Blocked => 300,
            Self::Working => 200,
            Self::Failed | Self::Interrupted => 50,
            Self::Idle => 20,
            Self::Hold => 10,
        }
    }
}

impl TryFrom<String> for Verdict {
    type Error = String;

    fn try_from(word: String) -> Result<Self, String> {
        let known = Self::ALL.into_iter().find(|verdict| verdict.name().eq_ignore_ascii_case(word.trim()));
        known.ok_or_else(|| format!("`{word}` is not a state; use {}", Self::ALL.map(Self::name).join(", ")))
    }
}

/// The name of an agent or a program, in lower case.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Name(pub String);

impl TryFrom<String> for Name {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let name = text::one_line(&name, 200).to_lowercase();
        if name.is_empty() { Err("a name cannot be empty; write one or remove it".into()) } else { Ok(Self(name)) }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(from = "String")]
pub struct RegionName(pub String);

impl RegionName {
    pub const SCREEN: &str = "screen";
    pub const TITLE: &str = "title";
    pub const PREVIOUS_TITLE: &str = "previous_title";
    pub const BUILT_IN: [&str; 3] = [Self::SCREEN, Self::TITLE, Self::PREVIOUS_TITLE];
}

impl Default for RegionName {
    fn default() -> Self {
        Self(Self::SCREEN.into())
    }
}

impl From<String> for RegionName {
    fn from(name: String) -> Self {
        Self(user_file::plain_key(&name))
    }
}

/// Text to look for, already squashed.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Phrase(pub String);

impl TryFrom<String> for Phrase {
    type Error = &'static str;

    fn try_from(phrase: String) -> Result<Self, Self::Error> {
        let squashed = text::squash(&text::composed(&phrase));
        if squashed.is_empty() {
            return Err("blank text would match every screen; remove it, or use `regex` to match spaces and borders");
        }
        Ok(Self(squashed))
    }
}

/// A regex that is compiled on first use: most agents' rules are never needed.
#[derive(Debug, Clone, Deserialize)]
#[serde(from = "String")]
pub struct Pattern(Arc<(String, OnceLock<Result<Regex, String>>)>);

impl From<String> for Pattern {
    fn from(source: String) -> Self {
        Self(Arc::new((text::composed(&source).into_owned(), OnceLock::new())))
    }
}

impl Pattern {
    pub fn source(&self) -> &str {
        &self.0.0
    }

    pub fn compiled(&self) -> Result<&Regex, &String> {
        let compile = || {
            let built = RegexBuilder::new(self.source()).multi_line(true).dfa_size_limit(1 << 18).build();
            built.map_err(|error| {
                let report = error.to_string();
                report.lines().last().unwrap_or_default().trim_start_matches("error: ").to_owned()
            })
        };
        self.0.1.get_or_init(compile).as_ref()
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.compiled().is_ok_and(|regex| regex.is_match(text))
    }

    pub fn last_match(&self, text: &str) -> Option<std::ops::Range<usize>> {
        Some(self.compiled().ok()?.find_iter(text).last()?.range())
    }

    /// The first group of the last match.
    pub fn last_group<'a>(&self, text: &'a str) -> Option<&'a str> {
        Some(self.compiled().ok()?.captures_iter(text).last()?.get(1)?.as_str())
    }

    /// The groups of the first match joined by spaces, or the whole match if there are none.
    pub fn extract(&self, text: &str) -> Option<String> {
        let captures = self.compiled().ok()?.captures(text)?;
        let parts = captures.iter().skip(usize::from(captures.len() > 1)).flatten();
        Some(parts.map(|part| part.as_str()).collect::<Vec<_>>().join(" "))
    }
}
