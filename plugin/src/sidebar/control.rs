//! The lines under a pane or a task that say who controls it.

use zentry_wire::plugin::{PluginEvent, Row, UserAction};

use super::Target;
use super::list::{self, INDENT, Item};
use crate::app::Scene;
use crate::text;
use crate::theme::Tone;

/// One that has let go is named only where there is room.
pub fn items<'a>(scene: &Scene<'_>, row: &Row, roomy: bool) -> Vec<Item<'a>> {
    let Some(controller) = &row.controller else { return Vec::new() };
    let line = |words: &str, tone: Tone| {
        let line = list::start(scene, row).cell("", Tone::Plain, INDENT - 1).add(words, tone);
        Item::Drawn(line.all_leads_to(Target::Report(PluginEvent::Do(UserAction::Inform(row.id.clone())))))
    };
    match controller.banner() {
        Some(banner) => {
            let by = format!("by {}", controller.label);
            let lines = text::wrap(banner, scene.columns - INDENT, 3).into_iter().chain([by.as_str()]);
            lines.map(|words| line(words, Tone::Accent)).collect()
        }
        None if roomy => vec![line(&format!("driven by {}", controller.label), Tone::Faint)],
        None => Vec::new(),
    }
}
