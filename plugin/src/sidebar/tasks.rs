//! Tasks in the sidebar: under the agent that started them, or else in a section of their own.

use zentry_wire::State;
use zentry_wire::plugin::{PluginEvent, Row};

use super::list::{self, DETAILS_FROM, MENU_BUTTON};
use super::{Target, WORDS_FROM};
use crate::app::Scene;
use crate::board::Board;
use crate::line::Line;
use crate::theme::Tone;
use crate::{look, text};

/// A command is not cut to less than this for the sake of its age.
const LEAST_COMMAND: usize = 6;

fn owner(task: &Row) -> Option<&str> {
    task.task.as_ref()?.owner.as_deref()
}

/// The oldest first.
pub fn of<'a>(board: &'a Board, agent: Option<&str>) -> Vec<&'a Row> {
    let mut tasks: Vec<&Row> = board.tasks().filter(|task| owner(task) == agent).collect();
    tasks.sort_by_key(|task| task.task.as_ref().and_then(|task| task.started));
    tasks
}

/// Its exit or its bell stands beside a task, and its question under it.
pub fn has_detail_beside(row: &Row) -> bool {
    row.task.is_some() && row.state != Some(State::Blocked)
}

pub fn draw(scene: &Scene<'_>, task: &Row) -> Line<Target> {
    let ((glyph, glyph_tone), (command, tone)) = (look::glyph(task, scene.now), look::title(task));
    let indent = if owner(task).is_some() && scene.columns >= WORDS_FROM { 3 } else { usize::from(scene.columns > 1) };
    let line = Line::new(scene.columns).leads_to(Target::Report(PluginEvent::Jump(task.id.clone())));
    let line = line.cell("", Tone::Plain, indent).add(glyph, glyph_tone).add(" ", Tone::Plain);
    let aside = match task.detail.as_ref().filter(|_| has_detail_beside(task)) {
        Some(detail) => format!(" {detail}"),
        None => list::age_of(task, scene.now),
    };
    // Under its agent, the heading names the host.
    let on_host =
        (owner(task).is_none() && scene.board.is_elsewhere(task)).then(|| format!("{}: {command}", task.session));
    let command = on_host.as_deref().unwrap_or(command);
    if scene.columns < DETAILS_FROM {
        return if line.left() > 2 { line.add(command, tone) } else { line };
    }
    let button = text::width(MENU_BUTTON);
    let aside = if line.left() < LEAST_COMMAND + text::width(&aside) + button { "" } else { &aside };
    let reserved = text::width(aside) + button;
    let line = line.add_leaving(command, tone, reserved).skip_leaving(reserved).add(aside, look::detail_tone(task));
    line.leads_to(Target::Menu(task.id.clone())).add(MENU_BUTTON, Tone::Faint)
}
