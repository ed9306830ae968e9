//! Tasks in the sidebar: under the agent that started them, or else in a section of their own.

use zentry_wire::plugin::{PluginEvent, Row};
use zentry_wire::time::age;

use super::list::Item;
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
pub fn of<'a>(board: &'a Board, agent: Option<&str>) -> impl Iterator<Item = Item<'a>> {
    let mut tasks: Vec<&Row> = board.tasks().filter(|task| owner(task) == agent).collect();
    tasks.sort_by_key(|task| task.task.as_ref().and_then(|task| task.started));
    tasks.into_iter().map(Item::Task)
}

pub fn section(board: &Board, columns: usize, roomy: bool) -> Vec<Item<'_>> {
    let mut items: Vec<Item<'_>> = of(board, None).collect();
    if !items.is_empty() {
        let above = [roomy.then_some(Item::Gap), (columns >= WORDS_FROM).then_some(Item::TasksHeading)];
        items.splice(..0, above.into_iter().flatten());
    }
    items
}

pub fn draw(scene: &Scene<'_>, task: &Row) -> Line<Target> {
    let ((glyph, glyph_tone), (command, tone)) = (look::glyph(task, scene.now), look::title(task));
    let indent = if owner(task).is_some() && scene.columns >= WORDS_FROM { 3 } else { usize::from(scene.columns > 1) };
    let line = Line::new(scene.columns).leads_to(Target::Report(PluginEvent::Jump(task.id.clone())));
    let line = line.cell("", Tone::Plain, indent).add(glyph, glyph_tone).add(" ", Tone::Plain);
    let aside = format!(" {} ", task.detail.clone().unwrap_or_else(|| age(task.since, scene.now)));
    // Under its agent, the heading names the host.
    let on_host =
        (owner(task).is_none() && scene.board.is_elsewhere(task)).then(|| format!("{}: {command}", task.session));
    let command = on_host.as_deref().unwrap_or(command);
    match text::width(&aside) {
        _ if line.left() <= 2 => line,
        width if line.left() < width + LEAST_COMMAND => line.add(command, tone),
        width => line.add_leaving(command, tone, width).skip_leaving(width).add(&aside, look::detail_tone(task)),
    }
}
