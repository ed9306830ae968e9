//! What git says: the branch in a group's heading, and under a row its changes, conflicts and collisions.

use zentry_wire::plugin::{Row, RowGit};

use super::list::INDENT;
use super::notes::Notes;
use crate::theme::Tone;
use crate::{look, text};

/// Such as ` ↑2 ↓1`.
pub fn distance(git: &RowGit) -> String {
    let count = |arrow, commits| if commits > 0 { format!(" {arrow}{commits}") } else { String::new() };
    count('↑', git.ahead) + &count('↓', git.behind)
}

pub fn changes(notes: &mut Notes<'_, '_>) {
    let Some(git) = &notes.row.git else { return };
    let files = match git.files {
        0 => None,
        1 => Some(format!("+{} −{} · 1 file", git.added, git.removed)),
        files => Some(format!("+{} −{} · {files} files", git.added, git.removed)),
    };
    let parts: Vec<String> = git.pr.map(|number| format!("#{number}")).into_iter().chain(files).collect();
    if !parts.is_empty() {
        notes.if_roomy(parts.join(" · "), Tone::Faint);
    }
}

pub fn warnings(notes: &mut Notes<'_, '_>) {
    let Some(git) = &notes.row.git else { return };
    if let Some(overlap) = &git.overlap {
        let other = notes.scene.board.all().find(|row: &&Row| row.id == overlap.with);
        let more = if overlap.more > 0 { format!(" +{}", overlap.more) } else { String::new() };
        let end = format!("{more}: also {}", other.map_or("another", |row| look::title(row).0));
        // A long file name must not push out the other agent's.
        let room = notes.scene.columns.saturating_sub(INDENT + 2 + text::width(&end)).max(6);
        notes.always(format!("⚠ {}{end}", text::fit(&overlap.file, room).0), Tone::Blocked);
    }
    if let Some(base) = &git.conflicts_with {
        notes.always(format!("⚠ conflicts with {base}"), Tone::Blocked);
    }
}
