//! Finds an agent's pane again in a resurrected session, where Zellij has renumbered them all.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Seat {
    /// The tab's position.
    pub tab: u32,
    pub tab_name: String,
    /// Among the tab's terminals, from left to right and top to bottom.
    pub rank: usize,
    /// The [`fingerprint`] of the command that Zellij sees there, which may hold a prompt or a key.
    pub command: u32,
    /// The tab's tiled terminals by rank, if it is split.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tiles: Vec<Tile>,
}

/// A pane's place on the screen, in cells.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Area {
    pub x: u32,
    pub y: u32,
    pub columns: u32,
    pub rows: u32,
}

impl Area {
    /// The smallest area that holds them all.
    pub fn around(areas: impl Iterator<Item = Self>) -> Option<Self> {
        areas.reduce(|a, b| {
            let (x, y) = (a.x.min(b.x), a.y.min(b.y));
            let end = |start: u32, length: u32| start.saturating_add(length);
            let (right, bottom) =
                (end(a.x, a.columns).max(end(b.x, b.columns)), end(a.y, a.rows).max(end(b.y, b.rows)));
            Self { x, y, columns: right - x, rows: bottom - y }
        })
    }

    /// The part of `to` that this is of `from`. Areas that touch still do.
    pub fn scaled(self, from: Self, to: Self) -> Self {
        let scale = |offset: u32, old: u32, new: u32| {
            (f64::from(offset) / f64::from(old.max(1)) * f64::from(new)).round() as u32
        };
        let across = |offset: u32| to.x + scale((self.x - from.x).saturating_add(offset), from.columns, to.columns);
        let down = |offset: u32| to.y + scale((self.y - from.y).saturating_add(offset), from.rows, to.rows);
        Self { x: across(0), y: down(0), columns: across(self.columns) - across(0), rows: down(self.rows) - down(0) }
    }
}

/// A tiled terminal of an agent's tab.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tile {
    pub area: Area,
    pub cwd: Option<String>,
}

/// A pane that waits to run its command.
#[derive(Debug, Clone)]
pub struct HeldPane {
    pub pane: u32,
    pub seat: Seat,
    pub program: String,
}

/// FNV-1a of 32 bits, as it is stored. The `fnv` crate has only 64.
pub fn fingerprint(command: &str) -> u32 {
    let bytes = command.bytes().filter(|byte| !byte.is_ascii_whitespace());
    bytes.fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

/// For each agent and its seat, its pane. The surest matches are made first, and another program's pane is never taken.
pub fn assign(wanted: &[(&str, &Seat)], mut held: Vec<HeldPane>) -> Vec<Option<u32>> {
    type Test = fn(&str, &Seat, &HeldPane) -> bool;
    let tests: [Test; 4] = [
        |_, seat, held| (seat.command, seat.tab, seat.rank) == (held.seat.command, held.seat.tab, held.seat.rank),
        |_, seat, held| (seat.command, seat.tab) == (held.seat.command, held.seat.tab),
        |agent, seat, held| {
            let names_agent = held.program.split(|c: char| !c.is_alphanumeric()).any(|word| word == agent);
            names_agent && (seat.tab, seat.rank) == (held.seat.tab, held.seat.rank)
        },
        |_, seat, held| (seat.command, &seat.tab_name) == (held.seat.command, &held.seat.tab_name),
    ];
    let mut panes = vec![None; wanted.len()];
    for test in tests {
        for (pane, (agent, seat)) in panes.iter_mut().zip(wanted).filter(|(pane, _)| pane.is_none()) {
            *pane = held.iter().position(|held| test(agent, seat, held)).map(|at| held.remove(at).pane);
        }
    }
    panes
}
