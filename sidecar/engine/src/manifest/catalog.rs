//! Every agent's manifest: the built-in files with the user's on top.

use std::collections::BTreeMap;
use std::sync::Arc;

use zentry_wire::{Code, Error};

use super::Manifest;
use super::merge::Layer;
use super::schema::File;
use crate::user_file::{self, Fault};

const BUILT_IN: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/manifests.rs"));
const GENERIC: &str = "generic";

#[derive(Debug, Clone)]
pub struct Source {
    pub name: String,
    pub bytes: Vec<u8>,
}

#[derive(Debug, Clone, Default)]
pub struct Catalog {
    agents: BTreeMap<String, Arc<Manifest>>,
    /// What an agent that Zentry does not ship starts from.
    generic: Manifest,
    /// One for each file that was skipped.
    pub faults: Vec<String>,
}

impl Catalog {
    pub fn built_in_sources() -> Vec<Source> {
        BUILT_IN.iter().map(|(name, text)| Source { name: (*name).into(), bytes: text.as_bytes().into() }).collect()
    }

    pub fn built_in() -> Self {
        Self::from_base(&Self::built_in_sources(), false)
    }

    /// Builds a catalog from these files instead of the built-in ones.
    pub fn only(sources: &[Source]) -> Self {
        Self::from_base(sources, true)
    }

    fn from_base(sources: &[Source], check_regexes: bool) -> Self {
        let mut catalog = Self::default();
        catalog.add_each(sources, |catalog, name, source| {
            let (layer, file) = (Layer { name, source, check_regexes }, parse(source)?);
            match agent_of(&file) {
                Some(agent) => catalog.extend_agent(&layer, file, agent, &Manifest::default()),
                None => layer.apply(file, &catalog.generic, false).map(|generic| catalog.generic = generic),
            }
        });
        catalog
    }

    pub fn with_user_files(mut self, sources: &[Source]) -> Self {
        self.add_each(sources, |catalog, name, source| {
            let (layer, file) = (Layer { name, source, check_regexes: true }, parse(source)?);
            if let Some(agent) = agent_of(&file) {
                return catalog.extend_agent(&layer, file, agent, &catalog.generic.clone());
            }
            let generic = layer.apply(file, &catalog.generic, false)?;
            let mut agents = catalog.agents.clone();
            for manifest in agents.values_mut() {
                *manifest = Arc::new(layer.apply(parse(source)?, manifest, false)?);
            }
            (catalog.generic, catalog.agents) = (generic, agents);
            Ok(())
        });
        self
    }

    fn add_each(&mut self, sources: &[Source], add: impl Fn(&mut Self, &str, &str) -> Result<(), Fault>) {
        for source in sources {
            if let Err(fault) = user_file::decode(&source.bytes).and_then(|text| add(self, &source.name, &text)) {
                self.faults.push(fault.in_file(&source.name));
            }
        }
    }

    fn extend_agent(&mut self, layer: &Layer<'_>, file: File, agent: String, blank: &Manifest) -> Result<(), Fault> {
        let mut manifest = layer.apply(file, self.agents.get(&agent).map_or(blank, Arc::as_ref), true)?;
        manifest.agent.clone_from(&agent);
        self.agents.insert(agent, Arc::new(manifest));
        Ok(())
    }

    pub fn manifests(&self) -> impl Iterator<Item = &Arc<Manifest>> {
        self.agents.values()
    }

    pub fn get(&self, agent: &str) -> Result<&Arc<Manifest>, Error> {
        self.agents.get(&agent.to_lowercase()).ok_or_else(|| {
            let known: Vec<&str> = self.agents.keys().map(String::as_str).collect();
            Error::new(Code::UnknownAgent, format!("no manifest names the agent `{agent}`; use {}", known.join(", ")))
        })
    }
}

fn parse(source: &str) -> Result<File, Fault> {
    user_file::deserialize(source, user_file::parse(source)?)
}

fn agent_of(file: &File) -> Option<String> {
    file.agent.as_ref().map(|name| name.0.clone()).filter(|agent| agent != GENERIC)
}
