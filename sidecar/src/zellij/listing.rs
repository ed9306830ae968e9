//! Zellij's answers about panes, tabs and clients.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use zentry_engine::launch::seat::{Seat, fingerprint};
use zentry_engine::text;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PaneId {
    Terminal(u32),
    Plugin(u32),
}

impl PaneId {
    pub fn parse(text: &str) -> Option<Self> {
        match text.split_once('_')? {
            ("terminal", id) => id.parse().ok().map(Self::Terminal),
            ("plugin", id) => id.parse().ok().map(Self::Plugin),
            _ => None,
        }
    }

    pub fn terminal(self) -> Option<u32> {
        if let Self::Terminal(id) = self { Some(id) } else { None }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PaneRow {
    pub tab: u32,
    pub id: PaneId,
    pub title: String,
    /// True for one pane in every tab and layer, whether or not anybody is there.
    pub focused: bool,
    pub floating: bool,
    pub exited: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct PaneDetail {
    pub id: u32,
    pub is_plugin: bool,
    pub is_floating: bool,
    pub is_suppressed: bool,
    pub exited: bool,
    pub exit_status: Option<i32>,
    pub terminal_command: Option<String>,
    pub plugin_url: Option<String>,
    pub tab_id: u32,
    pub tab_position: u32,
    pub tab_name: String,
    /// It waits for Enter before it runs its command.
    pub is_held: bool,
    /// What runs in it now.
    pub pane_command: Option<String>,
    pub pane_x: u32,
    pub pane_y: u32,
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct TabRow {
    pub tab_id: u32,
    pub position: u32,
    pub name: String,
    /// Some client is in it.
    pub active: bool,
    /// To a connection with no focus of its own, that is every client in it.
    pub other_focused_clients: BTreeSet<u32>,
    pub are_floating_panes_visible: bool,
    pub has_bell_notification: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Client {
    pub id: u32,
    pub focus: PaneId,
}

/// The table costs Zellij a twentieth of what its JSON does.
pub fn panes(lines: &[String]) -> Result<Vec<PaneRow>> {
    const HEADER: &str = "TAB_ID  TAB_POS  TAB_NAME  PANE_ID  TYPE  TITLE  FOCUSED  FLOATING  EXITED";
    ensure!(lines.first().is_some_and(|header| header == HEADER), "Zellij's list of panes has an unknown form");
    lines[1..]
        .iter()
        .map(|line| pane_row(line).with_context(|| format!("cannot read Zellij's pane row {line:?}")))
        .collect()
}

/// Cells are parted by two spaces, which tab names and titles may hold as well.
fn pane_row(line: &str) -> Option<PaneRow> {
    let cells: Vec<&str> = line.split("  ").collect();
    let ([tab, _, middle @ ..], [focused, floating, exited]) = cells.split_last_chunk()? else { return None };
    let id_and_type = |pair: &[&str]| {
        let id = pair[0].trim_start();
        PaneId::parse(id).filter(|_| id.split('_').next() == Some(pair[1]))
    };
    let (at, id) = middle.windows(2).enumerate().skip(1).find_map(|(at, pair)| Some((at, id_and_type(pair)?)))?;
    let flag = |cell: &str| cell.trim_start().parse::<bool>().ok();
    let title = middle[at + 2..].join("  ");
    Some(PaneRow {
        tab: tab.parse().ok()?,
        id,
        title,
        focused: flag(focused)?,
        floating: flag(floating)?,
        exited: flag(exited)?,
    })
}

/// Where each terminal is, in terms that outlast a resurrection.
pub fn seats(details: &[PaneDetail]) -> Vec<(&PaneDetail, Seat)> {
    let mut terminals: Vec<&PaneDetail> = details.iter().filter(|detail| !detail.is_plugin).collect();
    terminals.sort_by_key(|it| (it.tab_position, it.is_floating, it.pane_x, it.pane_y, it.id));
    let seat = |rank, detail: &PaneDetail| {
        let running = detail.pane_command.as_ref().filter(|_| !detail.is_held);
        let command = fingerprint(running.or(detail.terminal_command.as_ref()).map_or("", String::as_str));
        Seat { tab: detail.tab_position, tab_name: text::title(&detail.tab_name), rank, command }
    };
    let tabs = terminals.chunk_by(|a, b| a.tab_position == b.tab_position);
    tabs.flat_map(|tab| tab.iter().enumerate().map(|(rank, detail)| (*detail, seat(rank, detail)))).collect()
}

pub fn clients(table: &str) -> Result<Vec<Client>> {
    ensure!(table.starts_with("CLIENT_ID"), "Zellij's list of clients has an unknown form");
    let client = |line: &str| {
        let mut cells = line.split_whitespace();
        Some(Client { id: cells.next()?.parse().ok()?, focus: PaneId::parse(cells.next()?)? })
    };
    Ok(table.lines().filter_map(client).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_titles_cannot_shift_the_columns() {
        for tab_name in ["", "a", "a ", "a  b", "true  false"] {
            for title in ["", "x ", "◇  Ready (shop)   ", "terminal_9  terminal  y", "true  true  true"] {
                let row =
                    pane_row(&format!("3  0  {tab_name}  terminal_7  terminal  {title}  true  false  false")).unwrap();
                assert_eq!((row.tab, row.id, row.title.trim()), (3, PaneId::Terminal(7), title.trim()));
                assert_eq!((row.focused, row.floating, row.exited), (true, false, false));
            }
        }
    }
}
