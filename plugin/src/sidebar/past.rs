//! Past conversations, listed under the agents while the sidebar shows all.

use zentry_wire::plugin::{History, Intent, Past, PluginEvent, Search, UserAction};
use zentry_wire::time::age;

use super::list::{INDENT, Item};
use super::{Target, WORDS_FROM};
use crate::app::Scene;
use crate::board::Board;
use crate::line::Line;
use crate::text;
use crate::theme::Tone;

/// The switcher has the rest.
const MOST: usize = 20;

pub fn search(board: &Board) -> Option<Search> {
    board.context.all.then(|| Search { closed: true, count: MOST, ..Search::default() })
}

/// `hidden` is the conversation that was hidden last.
pub fn items<'a>(scene: &Scene<'a>, hidden: Option<&str>) -> Vec<Item<'a>> {
    if !scene.board.context.all || scene.columns < WORDS_FROM {
        return Vec::new();
    }
    let line = || Line::new(scene.columns);
    let everything = || line().leads_to(Target::Report(PluginEvent::OpenSwitcher(Intent::History)));
    let mut lines = vec![line(), everything().add(" HISTORY", Tone::Strong)];
    if let Some(key) = hidden {
        let undo = line().leads_to(Target::Report(PluginEvent::Hide { key: key.into(), hidden: false }));
        lines.push(undo.add(" Hidden.", Tone::Faint).add(" Undo", Tone::Accent));
    }
    match &scene.board.history {
        None => lines.push(line().add(" Reading…", Tone::Faint)),
        Some(History { total: 0, .. }) => lines.push(line().add(" No past conversations.", Tone::Faint)),
        Some(History { rows, total, .. }) => {
            lines.extend(rows.iter().flat_map(|past| draw(scene, past)));
            let more = total.saturating_sub(rows.len());
            lines.extend((more > 0).then(|| everything().add(&format!(" Search {more} more"), Tone::Accent)));
        }
    }
    lines.into_iter().map(Item::Drawn).collect()
}

fn draw(scene: &Scene<'_>, past: &Past) -> [Line<Target>; 2] {
    let resume = PluginEvent::Do(UserAction::Resume { key: past.key.clone(), confirmed: false });
    let line = Line::new(scene.columns).leads_to(Target::Report(resume));
    let (age, button) = (past.updated.map(|_| format!(" {}", age(past.updated, scene.now))).unwrap_or_default(), " ✕ ");
    let reserved = text::width(button);
    let title =
        line.clone().add(" ↺ ", Tone::Faint).add_leaving(&past.title, Tone::Plain, reserved).skip_leaving(reserved);
    let hide = Target::Report(PluginEvent::Hide { key: past.key.clone(), hidden: true });
    let place = format!("{} · {}", past.agent, past.folder.rsplit('/').next().unwrap_or_default());
    let reserved = reserved + text::width(&age);
    let place = line.cell("", Tone::Plain, INDENT).add_leaving(&place, Tone::Faint, reserved).skip_leaving(reserved);
    [title.leads_to(hide).add(button, Tone::Faint), place.add(&age, Tone::Faint)]
}
