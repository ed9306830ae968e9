//! Identifies an agent from text: first the launch command, then the title, then the screen.

use std::sync::Arc;

use super::Gateway;
use super::program::{has_skip_arg, plain_name};
use crate::manifest::{Catalog, Manifest};
use crate::rules;

#[derive(Debug)]
pub struct TextMatch<'a> {
    pub manifest: &'a Arc<Manifest>,
    pub evidence: String,
    /// The gateway was started to run it, and ends when it does.
    pub launched: bool,
}

pub fn by_text<'a>(catalog: &'a Catalog, gateway: &Gateway, title: &str, screen: &str) -> Option<TextMatch<'a>> {
    let behind =
        if gateway.program.is_empty() { "no process in sight".into() } else { format!("behind {}", gateway.program) };
    let text_match =
        |manifest, how: &str, launched| TextMatch { manifest, evidence: format!("{behind}; {how}"), launched };

    let runs = |manifest: &Manifest, command: &[String]| {
        let named = manifest.identity.names().any(|name| name == plain_name(&command[0]));
        named && !has_skip_arg(command[1..].iter().map(String::as_str), &manifest.identity)
    };
    if let Some(manifest) =
        catalog.manifests().find(|manifest| gateway.commands.iter().any(|command| runs(manifest, command)))
    {
        return Some(text_match(manifest, "named by the launch command", true));
    }

    // A title or a line of output can outlast the agent, or merely mention it.
    let on_screen =
        |manifest: &Manifest| !manifest.knows_its_interface() || rules::read(manifest, title, screen, None).recognised;
    // Shells and Zellij put the command line in the title, with its host or container.
    let own_title = if title.split(' ').next() == Some(&gateway.program) { "" } else { title };
    let (lower_title, lower_screen) = (own_title.to_lowercase(), screen.to_lowercase());
    let in_title = |manifest: &Manifest| {
        manifest.identity.names().any(|name| has_word(&lower_title, name))
            || manifest.identity.titles.iter().any(|pattern| pattern.is_match(own_title))
    };
    if let Some(manifest) = catalog.manifests().find(|manifest| in_title(manifest) && on_screen(manifest)) {
        return Some(text_match(manifest, "named by the title", false));
    }
    let marked = |manifest: &Manifest| manifest.identity.marks.iter().any(|pattern| pattern.is_match(screen));
    let named = |manifest: &Manifest| manifest.identity.distinct.iter().any(|name| has_word(&lower_screen, &name.0));
    let manifest = (catalog.manifests().find(|manifest| marked(manifest) && on_screen(manifest)))
        .or_else(|| catalog.manifests().find(|manifest| named(manifest) && on_screen(manifest)))?;
    Some(text_match(manifest, "named on the screen", false))
}

/// Not as part of a path, an address or a longer name: `pi@raspberrypi:~/claude` names no agent.
fn has_word(text: &str, word: &str) -> bool {
    let joins = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_' | '/' | '@');
    text.match_indices(word).any(|(at, _)| {
        let mut after = text[at + word.len()..].chars();
        let continues = after.next().is_some_and(|c| joins(c) || c == '.' && after.next().is_some_and(joins));
        !continues && !text[..at].chars().next_back().is_some_and(|c| joins(c) || c == '.')
    })
}
