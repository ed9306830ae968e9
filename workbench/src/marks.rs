//! Where on a screen, and in its title, a rule looks and what it finds there.

use std::ops::Range;

use serde::Serialize;
use zentry_engine::manifest::{Manifest, Phrase, Rule};
use zentry_engine::{rules, text};
use zentry_wire::status::Screen;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
enum Mark {
    Plain,
    Region,
    Found,
    /// Found by `not` or `not_regex`.
    Forbidden,
}

#[derive(Debug, Serialize)]
pub struct Piece<'a> {
    text: &'a str,
    mark: Mark,
}

pub struct Marks<'a> {
    manifest: &'a Manifest,
    screen: &'a Screen,
    /// Slices of the screen's text or title.
    marked: Vec<(&'a str, Mark)>,
}

impl<'a> Marks<'a> {
    pub fn new(manifest: &'a Manifest, screen: &'a Screen) -> Self {
        Self { manifest, screen, marked: Vec::new() }
    }

    pub fn add_region(&mut self, name: &'a str) -> Option<&'a str> {
        let region = rules::region(self.manifest, &self.screen.title, &self.screen.text, name)?;
        self.marked.push((region, Mark::Region));
        Some(region)
    }

    pub fn add_rule(&mut self, rule: &'a Rule) {
        for test in &rule.tests {
            let Some(region) = self.add_region(&test.region.0) else { continue };
            for (patterns, mark) in [(&test.regex, Mark::Found), (&test.not_regex, Mark::Forbidden)] {
                let matches =
                    patterns.iter().flat_map(|pattern| pattern.compiled()).flat_map(|it| it.find_iter(region));
                self.marked.extend(matches.map(|found| (found.as_str(), mark)));
            }
            for (phrases, mark) in [(&test.any, Mark::Found), (&test.all, Mark::Found), (&test.not, Mark::Forbidden)] {
                let places = phrases.iter().flat_map(|phrase| places_of(phrase, region));
                self.marked.extend(places.map(|place| (&region[place], mark)));
            }
        }
    }

    /// `whole` is the screen's text or its title.
    pub fn pieces(&self, whole: &'a str) -> Vec<Piece<'a>> {
        let mut of_bytes = vec![Mark::Plain; whole.len()];
        for (part, mark) in &self.marked {
            let start = part.as_ptr().addr().wrapping_sub(whole.as_ptr().addr());
            let within = of_bytes.get_mut(start..).and_then(|rest| rest.get_mut(..part.len()));
            within.into_iter().flatten().for_each(|byte| *byte = (*byte).max(*mark));
        }
        let mut rest = whole;
        let piece = |run: &[Mark]| {
            let text;
            (text, rest) = rest.split_at(run.len());
            Piece { text, mark: run[0] }
        };
        of_bytes.chunk_by(PartialEq::eq).map(piece).collect()
    }
}

/// Phrases match squashed text, so each squashed byte remembers the character that it came from.
fn places_of(phrase: &Phrase, region: &str) -> Vec<Range<usize>> {
    let (mut squashed, mut origins) = (String::new(), Vec::new());
    for (at, c) in region.char_indices() {
        let origin = at..at + c.len_utf8();
        squashed += &text::squash(&region[origin.clone()]);
        origins.resize(squashed.len(), origin);
    }
    squashed.match_indices(&phrase.0).map(|(at, found)| origins[at].start..origins[at + found.len() - 1].end).collect()
}
