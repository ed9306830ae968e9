//! A manifest's `[answer]`, and the dialog that it finds on a screen.

use serde::Deserialize;
use toml::Spanned;
use zentry_wire::dialog::Choice;

use super::menu::{Menu, Options};
use super::{Styled, region_of};
use crate::manifest::{Manifest, Pattern, RegionName};
use crate::user_file::list;

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Answers {
    /// The whole question.
    #[serde(default)]
    pub region: RegionName,
    /// Matches a question of which the agent has scrolled a part out of view.
    pub cut: Option<Pattern>,
    #[serde(default, deserialize_with = "list")]
    pub approve: Vec<Offer>,
    #[serde(default, deserialize_with = "list")]
    pub deny: Vec<Offer>,
    /// The first that is on the screen gives the options.
    #[serde(default)]
    pub menu: Vec<Spanned<Menu>>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Offer {
    /// Matches only where `key` has its meaning.
    pub shown: Pattern,
    /// Requires the match to have a background colour of its own.
    #[serde(default)]
    pub highlighted: bool,
    pub key: String,
}

impl Offer {
    /// Takes the last match, since the command that is asked about may quote choices of its own.
    pub(super) fn is_shown(shown: &Pattern, highlighted: bool, screen: &Styled, region: &str) -> bool {
        let found = shown.last_match(region).map(|at| &region[at]);
        found.is_some_and(|found| !highlighted || screen.cells(found).all(|(_, look)| look.highlighted))
    }
}

#[derive(Debug, Clone, Default)]
pub struct Dialog {
    pub text: String,
    /// Some of the question is out of view.
    pub is_cut: bool,
    /// What to type for `approve` and for `deny`, where it is known to offer them.
    pub keys: Vec<(Choice, String)>,
    pub options: Options,
    /// The menu that gave the options.
    pub(super) menu: Menu,
}

impl Dialog {
    /// For a screen that is known to show a dialog. One that the manifest does not describe is the whole screen.
    pub fn read(manifest: &Manifest, screen: &Styled) -> Self {
        let mut dialog = Self { text: screen.text.trim_start_matches('\n').into(), ..Self::default() };
        let Some(answer) = &manifest.answer else { return dialog };
        let found = answer.menu.iter().map(Spanned::get_ref).find_map(|menu| {
            let region = region_of(manifest, screen, menu.region.as_ref().unwrap_or(&answer.region))?;
            Some((menu, region, menu.read(screen, region)?))
        });
        if let Some(region) = region_of(manifest, screen, &answer.region) {
            let is_offered = |offer: &&Offer| Offer::is_shown(&offer.shown, offer.highlighted, screen, region);
            let key = |(word, offers): (Choice, &Vec<Offer>)| Some((word, offers.iter().find(is_offered)?.key.clone()));
            let words = [(Choice::Approve, &answer.approve), (Choice::Deny, &answer.deny)];
            dialog.keys = words.into_iter().filter_map(key).collect();
            dialog.text = region.trim_matches('\n').into();
        }
        if let Some((menu, region, options)) = found {
            if dialog.key(&Choice::Approve).is_none() {
                dialog.text = region.trim_matches('\n').into();
            }
            if let Some(key) = menu.deny.clone().filter(|_| dialog.key(&Choice::Deny).is_none()) {
                dialog.keys.push((Choice::Deny, key));
            }
            (dialog.options, dialog.menu) = (options, menu.clone());
        }
        dialog.is_cut = answer.cut.as_ref().is_some_and(|cut| cut.is_match(&dialog.text));
        dialog
    }

    pub(super) fn key(&self, word: &Choice) -> Option<&str> {
        self.keys.iter().find(|(offered, _)| offered == word).map(|(_, key)| key.as_str())
    }

    /// What can be chosen by name. A label that reads as one of the two words would be taken for that word.
    pub fn choices(&self) -> Vec<String> {
        let listed = if self.key(&Choice::Approve).is_some() { &[][..] } else { &self.options.list };
        let labels = listed.iter().map(|option| match option.label.as_str() {
            "approve" | "deny" => option.label.to_uppercase(),
            label => label.into(),
        });
        labels.chain(self.keys.iter().map(|(word, _)| word.to_string())).collect()
    }

    /// Its text without what a resize or a moved selection changes.
    pub fn normalized(&self) -> String {
        normalized(&self.text)
    }
}

pub(super) fn normalized(text: &str) -> String {
    let is_drawing = |c: &char| ('\u{2500}'..='\u{25ff}').contains(c) || matches!(c, '❯' | '›' | '→');
    text.split_whitespace().flat_map(str::chars).filter(|c| !is_drawing(c)).collect()
}
