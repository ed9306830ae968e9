//! A group of rows: one project or worktree in one session, or the tasks of no agent. A click on its heading folds it.

use zentry_wire::plugin::Row;
use zentry_wire::sidebar::SidebarChange;

use super::{Target, git, header};
use crate::app::Scene;
use crate::board::Board;
use crate::line::Line;
use crate::theme::Tone;
use crate::{look, text};

pub struct Group<'a> {
    /// Never empty.
    rows: Vec<&'a Row>,
    pub is_folded: bool,
}

impl<'a> Group<'a> {
    pub fn of(board: &Board, rows: Vec<&'a Row>) -> Option<Self> {
        let (first, context) = (rows.first()?, &board.context);
        let is_folded = !context.folded.is_empty() && context.folded.contains(&first.group_name(&context.session));
        Some(Self { rows, is_folded })
    }

    pub fn shown(&self) -> Vec<&'a Row> {
        self.rows.iter().copied().filter(|row| !self.is_folded || row.attention).collect()
    }
}

pub fn heading(&Scene { board, columns, .. }: &Scene<'_>, group: &Group<'_>) -> Line<Target> {
    let first = group.rows[0];
    let name = first.group_name(&board.context.session);
    let (project, session) = (first.project_label(), &first.session_label(&board.context.session));
    let hidden = if group.is_folded { group.rows.len() - group.shown().len() } else { 0 };
    let more = if hidden > 0 { format!(" +{hidden} ") } else { String::new() };
    let counted = || group.rows.iter().copied().filter(|row| group.is_folded && !row.attention);
    let counts = more.len() + look::counts_width(counted());
    let (arrow, change) = match group.is_folded {
        true => (" ▸ ", SidebarChange::Unfold(name.clone())),
        false => (" ▾ ", SidebarChange::Fold(name.clone())),
    };
    let line = Line::new(columns).leads_to(header::change(change)).add(arrow, Tone::Faint);
    let checkout = group.rows.iter().find_map(|row| row.git.as_ref()).filter(|_| first.task.is_none());
    let branch = checkout.filter(|git| !git.branch.is_empty()).map(|git| format!(" · {}", git.branch));
    let (branch, distance) = (branch.unwrap_or_default(), checkout.map(git::distance).unwrap_or_default());
    let after_branch = text::width(&distance) + text::width(session) + counts;
    // A worktree's branch is all that tells its heading from its repository's.
    let reserved = (after_branch + first.worktree().map_or(0, |_| text::width(&branch))).min(columns / 2);
    let tone = if first.task.is_some() { Tone::Strong } else { Tone::Accent };
    let line = line.add_leaving(project, tone, reserved);
    let has_room = line.left() >= after_branch + text::width(&branch).min(7);
    let line =
        if has_room { line.add_leaving(&branch, Tone::Plain, after_branch).add(&distance, Tone::Faint) } else { line };
    let line = line.add_leaving(session, Tone::Faint, counts);
    look::with_counts(line.add(&more, Tone::Faint), counted())
}
