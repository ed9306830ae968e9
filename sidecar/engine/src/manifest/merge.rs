//! Lays one file over a manifest, or refuses the whole file.

use std::collections::{HashMap, HashSet};

use super::locate;
use super::schema::File;
use super::{Manifest, Pattern, RegionName, Rule};
use crate::text;
use crate::user_file::{self, Fault};

const FORMAT: u32 = 1;
const DEEPEST_REGION: usize = 64;
/// The keys whose values name regions.
const REGION_KEYS: [&str; 4] = ["region", "within", "missing", "settle_region"];

pub(super) struct Layer<'a> {
    pub name: &'a str,
    pub source: &'a str,
    /// Built-in regexes are checked by the tests, so that starting does not compile them all.
    pub check_regexes: bool,
}

impl Layer<'_> {
    pub fn apply(&self, file: File, base: &Manifest, own: bool) -> Result<Manifest, Fault> {
        if let Some(format) = file.format.filter(|format| *format != FORMAT) {
            return Err(self.fault(
                locate::key(self.source, "format").unwrap_or(0),
                format!("format {format} is not known; this Zentry reads format {FORMAT}"),
            ));
        }
        let mut manifest = base.clone();
        if let Some(identity) = file.identity {
            let at = identity.span().start;
            if !own {
                return Err(self.fault(at, "[identity] needs a specific agent; add agent = \"NAME\" at the top"));
            }
            self.check(at, identity.get_ref().titles.iter().chain(&identity.get_ref().marks))?;
            manifest.identity.merge(identity.into_inner());
        }
        if let Some(topic) = file.topic {
            self.check(topic.span().start, &topic.get_ref().title)?;
            manifest.topic = topic.into_inner();
        }
        manifest.tasks = file.tasks.or(manifest.tasks);
        manifest.settle_ms = file.settle_ms.or(manifest.settle_ms);
        manifest.home = file.home.or(manifest.home);
        manifest.status_file = file.status_file.or(manifest.status_file);
        manifest.store = file.store.or(manifest.store);
        self.check(0, file.launch.iter().flat_map(|launch| launch.patterns()))?;
        manifest.launch = file.launch.filter(|_| own).or(manifest.launch);
        manifest.hooks = file.hooks.filter(|_| own).or(manifest.hooks);
        for method in file.binding {
            self.check(method.span().start, method.get_ref().patterns())?;
            manifest.binding.push(method.into_inner());
        }

        manifest.regions.extend(file.region.iter().map(|(name, region)| (name.clone(), region.get_ref().clone())));
        for (name, region) in &file.region {
            let (at, region) = (region.span().start, region.get_ref());
            self.check(at, [&region.from, &region.after, &region.before].into_iter().flatten())?;
            if is_given(name) {
                return Err(self.fault(at, format!("the region `{name}` is built in; choose another name")));
            }
            self.trace_region(at, &manifest, name)?;
        }

        if let Some(region) = file.settle_region {
            self.trace_region(region.span().start, &manifest, &region.get_ref().0)?;
            manifest.settle_region = Some(region.into_inner());
        }
        for mode in manifest.launch.iter().flat_map(|launch| launch.mode.values()) {
            let at = self.source.find("[launch.mode").unwrap_or(0);
            self.trace_region(at, &manifest, &mode.region.0)?;
        }

        if let Some(interrupt) = file.interrupt.filter(|_| own) {
            self.check(interrupt.span().start, &interrupt.get_ref().again)?;
            manifest.interrupt = Some(interrupt.into_inner());
        }
        if let Some(input) = file.input.filter(|_| own) {
            let (at, input) = (input.span().start, input.into_inner());
            self.trace_region(at, &manifest, &input.region.0)?;
            self.check(at, input.placeholder.iter().chain(&input.suggestion).chain([&input.draft]).chain(&input.sent))?;
            if self.check_regexes && input.draft.compiled().is_ok_and(|regex| regex.captures_len() < 2) {
                return Err(self.fault(at, "`draft` has no group; put ( and ) around what is typed"));
            }
            let lacks_group = |sent: &Pattern| sent.compiled().is_ok_and(|regex| regex.captures_len() < 2);
            if self.check_regexes && input.sent.as_ref().is_some_and(lacks_group) {
                return Err(self.fault(at, "`sent` has no group; put ( and ) around the prompt"));
            }
            self.check(at, &input.loading)?;
            manifest.input = Some(input);
        }
        if let Some(answer) = file.answer.filter(|_| own) {
            let (at, answer) = (answer.span().start, answer.into_inner());
            self.trace_region(at, &manifest, &answer.region.0)?;
            self.check(at, answer.approve.iter().chain(&answer.deny).map(|option| &option.shown))?;
            for menu in &answer.menu {
                let (at, menu) = (menu.span().start, menu.get_ref());
                self.trace_region(at, &manifest, &menu.region.as_ref().unwrap_or(&answer.region).0)?;
                self.check(at, menu.patterns())?;
                if let Some(cause) = self.check_regexes.then(|| menu.fault()).flatten() {
                    return Err(self.fault(at, cause));
                }
            }
            manifest.answer = Some(answer);
        }

        let mut rules = Vec::new();
        let mut offsets = HashMap::new();
        for (index, entry) in file.rule.into_iter().enumerate() {
            let at = entry.span().start;
            let fallback_id = format!("{}#{}", text::file_name(self.name), index + 1);
            let rule = entry.into_inner().into_rule(fallback_id, own).map_err(|cause| self.fault(at, cause))?;
            self.check_rule(at, &rule, &manifest)?;
            if let Some(first) = offsets.insert(rule.id.to_ascii_lowercase(), at) {
                let (id, line) = (&rule.id, user_file::line_at(self.source, first));
                return Err(self.fault(at, format!("this rule and the one at line {line} are both `{id}`; rename one")));
            }
            rules.push(rule);
        }
        let disabled = file.disable.iter().map(|id| id.to_ascii_lowercase());
        let dropped: HashSet<String> = disabled.chain(offsets.into_keys()).collect();
        let kept = manifest.rules.drain(..).filter(|rule| !dropped.contains(&rule.id.to_ascii_lowercase()));
        // The sort is stable, so of equal priorities the later rule comes first.
        manifest.rules = rules.into_iter().rev().chain(kept).collect();
        manifest.rules.sort_by_key(|rule| std::cmp::Reverse(rule.priority));
        Ok(manifest)
    }

    fn check_rule(&self, at: usize, rule: &Rule, manifest: &Manifest) -> Result<(), Fault> {
        let tested = rule.tests.iter().flat_map(|test| test.missing.iter().chain([&test.region]));
        for region in tested.chain(rule.detail.iter().map(|detail| &detail.region)) {
            self.trace_region(at, manifest, &region.0)?;
        }
        let patterns = rule.tests.iter().flat_map(|test| test.regex.iter().chain(&test.not_regex));
        self.check(at, patterns.chain(rule.detail.iter().map(|detail| &detail.regex)))
    }

    fn check<'p>(&self, table: usize, patterns: impl IntoIterator<Item = &'p Pattern>) -> Result<(), Fault> {
        for pattern in patterns.into_iter().filter(|_| self.check_regexes) {
            if let Err(cause) = pattern.compiled() {
                let at = locate::text(self.source, table, |_, text| text == pattern.source()).unwrap_or(table);
                return Err(self.fault(at, format!("bad regex `{}`: {cause}", pattern.source())));
            }
        }
        Ok(())
    }

    /// Follows `within` to the screen or the title.
    fn trace_region(&self, table: usize, manifest: &Manifest, start: &str) -> Result<(), Fault> {
        let mut name = start;
        for _ in 0..=DEEPEST_REGION {
            if is_given(name) {
                return Ok(());
            }
            let Some(region) = manifest.regions.get(name) else {
                let own = manifest.regions.keys().map(String::as_str);
                let known: Vec<&str> = RegionName::BUILT_IN.into_iter().chain(own).collect();
                let names_it = |key: &str, text: &str| REGION_KEYS.contains(&key) && user_file::plain_key(text) == name;
                let at = locate::text(self.source, table, names_it).or_else(|| locate::text(self.source, 0, names_it));
                return Err(self.fault(
                    at.unwrap_or(table),
                    format!("there is no region `{name}`; use {}, or add [region.{name}]", known.join(", ")),
                ));
            };
            name = &region.within.0;
        }
        Err(self.fault(table, format!("the region `{start}` lies within itself, or too deep; change a `within`")))
    }

    fn fault(&self, at: usize, cause: impl Into<String>) -> Fault {
        Fault::at(self.source, at, cause)
    }
}

fn is_given(region: &str) -> bool {
    RegionName::BUILT_IN.contains(&region)
}
