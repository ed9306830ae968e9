//! Manifests: everything that Zentry knows about one agent.

mod catalog;
mod locate;
mod merge;
mod schema;
mod values;

use std::collections::BTreeMap;

pub use catalog::{Catalog, Source};
pub use schema::{Detail, Home, Identity, Region, Rule, StatusFile, Test, Topic};
pub use values::{Pattern, Phrase, RegionName, Verdict};
use zentry_wire::Millis;

use crate::binding::Method;
use crate::text;
use crate::transcript::{QuotaFormat, StoreLayout};

const DEFAULT_SETTLE: Millis = 1200;

/// All the files for one agent, merged.
#[derive(Debug, Clone, Default)]
pub struct Manifest {
    pub agent: String,
    settle_ms: Option<Millis>,
    /// A turn has not ended while this region keeps changing.
    pub settle_region: Option<RegionName>,
    pub identity: Identity,
    pub tasks: Option<schema::Tasks>,
    topic: Topic,
    pub home: Option<Home>,
    pub status_file: Option<StatusFile>,
    pub store: Option<StoreLayout>,
    pub hooks: Option<Box<crate::hooks::Hooks>>,
    pub binding: Vec<Method>,
    /// It stands for a program that reports its own state, and comes from no file.
    pub is_bare: bool,
    pub launch: Option<Box<crate::launch::Launch>>,
    pub interrupt: Option<crate::input::InterruptKeys>,
    pub input: Option<crate::input::Input>,
    pub answer: Option<crate::input::Answers>,
    pub regions: BTreeMap<String, Region>,
    /// The strongest first.
    pub rules: Vec<Rule>,
}

impl Manifest {
    pub(crate) fn bare(agent: String) -> Self {
        Self { agent, settle_ms: Some(0), is_bare: true, ..Self::default() }
    }

    pub fn settle(&self) -> Millis {
        self.settle_ms.unwrap_or(DEFAULT_SETTLE)
    }

    /// Whether its rules can recognise the agent's interface at rest, and so tell when it has gone.
    pub fn knows_its_interface(&self) -> bool {
        self.rules.iter().any(|rule| rule.own && rule.verdict == Verdict::Idle)
    }

    /// `None` if its transcripts say nothing of a subscription.
    pub fn quota(&self) -> Option<QuotaFormat> {
        self.store.as_ref()?.format.quota
    }

    pub fn topic(&self, title: &str) -> Option<String> {
        let topic = text::one_line(&self.topic.title.iter().find_map(|pattern| pattern.extract(title))?, 120);
        let placeholder = self.topic.ignore.iter().any(|ignored| text::composed(ignored).eq_ignore_ascii_case(&topic));
        (!topic.is_empty() && !placeholder).then_some(topic)
    }
}
