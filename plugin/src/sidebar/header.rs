//! The sidebar's first lines: what it lists, how many wait, and the buttons that start an agent and shrink it.

use zentry_wire::plugin::{Intent, PluginEvent, UserAction};
use zentry_wire::sidebar::{ChangeSidebar, SidebarChange};

use super::{Target, WORDS_FROM, launch};
use crate::app::Scene;
use crate::line::Line;
use crate::theme::Tone;
use crate::{look, text};

/// A shorter sidebar has a header of one line.
const TWO_LINES_FROM: usize = 16;
const TITLE: &str = " AGENTS";

pub fn change(change: SidebarChange) -> Target {
    Target::Report(PluginEvent::Do(UserAction::call(ChangeSidebar::from(change))))
}

fn inbox() -> Target {
    Target::Report(PluginEvent::OpenSwitcher(Intent::Inbox))
}

pub fn draw(scene: &Scene<'_>, floating: bool) -> Vec<Line<Target>> {
    let Scene { board, rows, columns, .. } = *scene;
    let line = || Line::new(columns).leads_to(inbox());
    if columns < WORDS_FROM {
        let widen = Line::new(columns).leads_to(change(SidebarChange::Widen)).add(" »", Tone::Accent);
        return vec![widen, look::with_counts(line(), board.counted())];
    }
    if rows < TWO_LINES_FROM {
        let reserved = look::counts_width(board.counted()) + " + ".len();
        let line = add_mode(add_if_room(line(), TITLE, Tone::Strong, reserved), board.context.all, reserved);
        return vec![add_new(look::add_counts(line.leads_to(inbox()), board.counted(), " + ".len()))];
    }
    let first = add_new(add_mode(line().add(TITLE, Tone::Strong), board.context.all, " + ".len()));
    let button = if floating { "" } else { " « " };
    let reserved = text::width(button);
    let second = add_if_room(line(), " inbox", Tone::Plain, look::counts_width(board.counted()) + reserved);
    let second = look::add_counts(second, board.counted(), reserved).skip_leaving(reserved);
    vec![first, second.leads_to(change(SidebarChange::Shrink)).add(button, Tone::Faint)]
}

fn add_if_room(line: Line<Target>, words: &str, tone: Tone, reserved: usize) -> Line<Target> {
    if line.left() >= text::width(words) + reserved { line.add(words, tone) } else { line }
}

/// The mode in force is in brackets. The other one is named only where there is room.
fn add_mode(line: Line<Target>, all: bool, reserved: usize) -> Line<Target> {
    let show = |all: bool| change(SidebarChange::ShowAll(all));
    let (active, every) = if all { (" Active", " [All]") } else { (" [Active]", " All") };
    let tone = |chosen: bool| if chosen { Tone::Plain } else { Tone::Faint };
    if line.left() >= active.len() + every.len() + reserved {
        return line.leads_to(show(false)).add(active, tone(!all)).leads_to(show(true)).add(every, tone(all));
    }
    add_if_room(line.leads_to(show(!all)), if all { every } else { active }, Tone::Plain, reserved)
}

fn add_new(line: Line<Target>) -> Line<Target> {
    let button = [" + new ", " + new", " + "].into_iter().find(|words| words.len() <= line.left()).unwrap_or_default();
    line.leads_to(None).skip_leaving(button.len()).leads_to(launch()).add(button, Tone::Accent)
}
