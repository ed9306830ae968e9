//! Reads one screen with one agent's rules.

use std::collections::HashMap;
use std::ops::Range;

use crate::manifest::{Manifest, Pattern, Phrase, Region, RegionName, Rule, Test, Verdict};
use crate::text;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reading {
    pub verdict: Verdict,
    /// `None` when no rule holds.
    pub rule: Option<String>,
    pub detail: Option<String>,
    /// The text of the rule's region.
    pub matched: Option<String>,
    /// A rule of this very agent found something on the screen.
    pub recognised: bool,
}

/// `screen` has been through [`text::screen`]. `current` is for rules with `during`.
pub fn read(manifest: &Manifest, title: &str, screen: &str, current: Option<Verdict>) -> Reading {
    read_regions(&mut Regions::new(manifest, title, screen), current)
}

pub fn read_regions(view: &mut Regions<'_>, current: Option<Verdict>) -> Reading {
    let (manifest, screen) = (view.manifest, view.screen);
    let applies = |rule: &Rule| {
        rule.during.is_empty() || rule.during.iter().any(|state| current.is_some_and(|now| now.agrees_with(*state)))
    };
    let winner = manifest.rules.iter().find(|rule| applies(rule) && rule.tests.iter().all(|test| view.passes(test)));
    let Some(rule) = winner else {
        let verdict = if screen.is_empty() { Verdict::Hold } else { Verdict::Idle };
        return Reading { verdict, rule: None, detail: None, matched: None, recognised: false };
    };
    let titles = [RegionName::TITLE, RegionName::PREVIOUS_TITLE];
    let on_screen = |test: &Test| test.finds_something() && !titles.contains(&test.region.0.as_str());
    Reading {
        verdict: rule.verdict,
        rule: Some(rule.id.clone()),
        detail: view.detail(rule),
        matched: rule.tests.first().and_then(|test| view.region(&test.region.0)).map(str::to_owned),
        recognised: rule.own && rule.tests.iter().any(on_screen),
    }
}

/// Whether the agent shows that it will go on by itself once its limit has reset.
pub fn shows_own_wait(view: &mut Regions<'_>) -> bool {
    let mut waits = view.manifest.rules.iter().filter(|rule| rule.continues_itself);
    waits.any(|rule| rule.tests.iter().all(|test| view.passes(test)))
}

/// The part of `screen` or `title` that is this region.
pub fn region<'a>(manifest: &'a Manifest, title: &'a str, screen: &'a str, name: &'a str) -> Option<&'a str> {
    Regions::new(manifest, title, screen).region(name)
}

/// A screen whose regions are cut once, when first needed.
pub struct Regions<'a> {
    pub manifest: &'a Manifest,
    title: &'a str,
    pub screen: &'a str,
    regions: HashMap<&'a str, Option<&'a str>>,
    squashed: HashMap<&'a str, String>,
    searches: Vec<Search<'a>>,
}

/// Kept because two regions often part at the same pattern, one before it and one from it.
struct Search<'a> {
    pattern: &'a str,
    text: &'a str,
    found: Option<Range<usize>>,
}

impl<'a> Regions<'a> {
    pub fn new(manifest: &'a Manifest, title: &'a str, screen: &'a str) -> Self {
        Self { manifest, title, screen, regions: HashMap::new(), squashed: HashMap::new(), searches: Vec::new() }
    }

    /// Adds what the title was before it last changed.
    pub fn after(mut self, previous_title: Option<&'a str>) -> Self {
        self.regions.insert(RegionName::PREVIOUS_TITLE, previous_title);
        self
    }

    pub fn region(&mut self, name: &'a str) -> Option<&'a str> {
        match name {
            RegionName::SCREEN => return Some(self.screen),
            RegionName::TITLE => return Some(self.title),
            _ => {}
        }
        if let Some(known) = self.regions.get(name) {
            return *known;
        }
        let region = self.manifest.regions.get(name)?;
        let text = self.region(&region.within.0).and_then(|outer| self.cut(region, outer));
        self.regions.insert(name, text);
        text
    }

    fn passes(&mut self, test: &'a Test) -> bool {
        let name = test.region.0.as_str();
        let Some(text) = self.region(name) else { return false };
        // This comes first because it is cheap and rejects most screens.
        if test.missing.iter().any(|region| self.region(&region.0).is_some()) {
            return false;
        }
        let mut has =
            |phrase: &Phrase| self.squashed.entry(name).or_insert_with(|| text::squash(text)).contains(&phrase.0);
        (test.any.is_empty() || test.any.iter().any(&mut has))
            && test.all.iter().all(&mut has)
            && !test.not.iter().any(&mut has)
            && (!test.spinner || text.lines().any(starts_with_spinner))
            && test.regex.iter().all(|pattern| pattern.is_match(text))
            && !test.not_regex.iter().any(|pattern| pattern.is_match(text))
    }

    fn detail(&mut self, rule: &'a Rule) -> Option<String> {
        rule.detail.iter().find_map(|detail| {
            let found = detail.regex.extract(self.region(&detail.region.0)?)?;
            Some(text::one_line(&found.replace(text::is_border, " "), 300)).filter(|line| !line.is_empty())
        })
    }

    fn last_match(&mut self, pattern: &'a Pattern, text: &'a str) -> Option<Range<usize>> {
        if let Some(earlier) =
            self.searches.iter().find(|it| std::ptr::eq(it.text, text) && it.pattern == pattern.source())
        {
            return earlier.found.clone();
        }
        let found = pattern.last_match(text);
        self.searches.push(Search { pattern: pattern.source(), text, found: found.clone() });
        found
    }

    fn cut(&mut self, region: &'a Region, mut text: &'a str) -> Option<&'a str> {
        let line_start = |text: &str, at: usize| text[..at].rfind('\n').map_or(0, |newline| newline + 1);
        if let Some(pattern) = &region.from {
            text = &text[line_start(text, self.last_match(pattern, text)?.start)..];
        }
        if let Some(pattern) = &region.after {
            let (head, rest) = text.split_at(self.last_match(pattern, text)?.end);
            text = if head.ends_with('\n') { rest } else { rest.split_once('\n').map_or("", |(_, below)| below) };
        }
        if let Some(pattern) = &region.before {
            text = text[..line_start(text, self.last_match(pattern, text)?.start)].trim_end_matches('\n');
        }
        if let Some(count) = region.last {
            let length = length_of_lines(text.split_inclusive('\n').rev(), count);
            text = text[text.len() - length..].trim_end_matches('\n');
        }
        if let Some(count) = region.first {
            text = text[..length_of_lines(text.split_inclusive('\n'), count)].trim_matches('\n');
        }
        Some(text)
    }
}

/// The bytes in these lines up to and including the `count`th that is not blank.
fn length_of_lines<'a>(lines: impl Iterator<Item = &'a str>, count: usize) -> usize {
    let mut taken = 0;
    let wanted = |line: &&str| {
        let more = taken < count;
        taken += usize::from(!line.trim().is_empty());
        more
    };
    lines.take_while(wanted).map(str::len).sum()
}

/// A spinner is one braille character. Logos use braille too, but several characters in a line.
fn starts_with_spinner(line: &str) -> bool {
    let is_braille = |c: char| ('\u{2800}'..='\u{28ff}').contains(&c);
    let mut chars = line.chars().skip_while(|c| !c.is_alphanumeric() && !is_braille(*c));
    chars.next().is_some_and(|c| c != '\u{2800}' && is_braille(c)) && !chars.any(is_braille)
}
