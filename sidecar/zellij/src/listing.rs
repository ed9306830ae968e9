//! Zellij's answers about panes, tabs and clients.

use std::collections::BTreeSet;

use serde::Deserialize;
use zentry_engine::launch::seat::{Area, Seat, Tile, fingerprint};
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
    #[serde(default)]
    pub title: String,
    #[serde(default)]
    pub is_focused: bool,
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
    pub pane_columns: u32,
    pub pane_rows: u32,
    pub pane_content_columns: u16,
    pub pane_content_rows: u16,
    pub pane_cwd: Option<String>,
    pub is_selectable: bool,
}

impl PaneDetail {
    pub fn pane_id(&self) -> PaneId {
        if self.is_plugin { PaneId::Plugin(self.id) } else { PaneId::Terminal(self.id) }
    }

    pub fn area(&self) -> Area {
        Area { x: self.pane_x, y: self.pane_y, columns: self.pane_columns, rows: self.pane_rows }
    }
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
    pub is_fullscreen_active: bool,
    pub display_area_columns: u32,
    pub display_area_rows: u32,
    pub active_swap_layout_name: Option<String>,
    /// The user has split or resized its panes by hand.
    pub is_swap_layout_dirty: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Client {
    pub id: u32,
    pub focus: PaneId,
}

impl From<PaneDetail> for PaneRow {
    fn from(detail: PaneDetail) -> Self {
        Self {
            tab: detail.tab_id,
            id: detail.pane_id(),
            title: detail.title,
            focused: detail.is_focused,
            floating: detail.is_floating,
            exited: detail.exited,
        }
    }
}

/// The table costs Zellij a twentieth of what its JSON does, but it is meant for people. `None` unless it can be read
/// in exactly one way.
pub fn panes(lines: &[String]) -> Option<Vec<PaneRow>> {
    const HEADER: &str = "TAB_ID  TAB_POS  TAB_NAME  PANE_ID  TYPE  TITLE  FOCUSED  FLOATING  EXITED";
    let (_, rows) = lines.split_first().filter(|(header, _)| *header == HEADER)?;
    rows.iter().map(|line| pane_row(line)).collect()
}

/// Cells are parted by two spaces, which tab names and titles may hold as well.
fn pane_row(line: &str) -> Option<PaneRow> {
    let cells: Vec<&str> = line.split("  ").collect();
    let ([tab, _, middle @ ..], [focused, floating, exited]) = cells.split_last_chunk()? else { return None };
    let id_and_type = |pair: &[&str]| {
        let id = pair[0].trim_start();
        PaneId::parse(id).filter(|_| id.split('_').next() == Some(pair[1]))
    };
    let mut ids = middle.windows(2).enumerate().skip(1).filter_map(|(at, pair)| Some((at, id_and_type(pair)?)));
    let (at, id) = ids.next().filter(|_| ids.next().is_none())?;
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
    let seat = |rank, detail: &PaneDetail, tab: &[&PaneDetail]| {
        let running = detail.pane_command.as_ref().filter(|_| !detail.is_held);
        let command = fingerprint(running.or(detail.terminal_command.as_ref()).map_or("", String::as_str));
        Seat { tab: detail.tab_position, tab_name: text::title(&detail.tab_name), rank, command, tiles: tiles(tab) }
    };
    let tabs = terminals.chunk_by(|a, b| a.tab_position == b.tab_position);
    tabs.flat_map(|tab| tab.iter().enumerate().map(|(rank, detail)| (*detail, seat(rank, detail, tab)))).collect()
}

fn tiles(tab: &[&PaneDetail]) -> Vec<Tile> {
    // Each agent's record has its own copy.
    const MOST: usize = 24;
    let tiled = tab.iter().filter(|pane| !pane.is_floating);
    if !(2..=MOST).contains(&tiled.clone().count()) {
        return Vec::new();
    }
    tiled.map(|pane| Tile { area: pane.area(), cwd: pane.pane_cwd.clone() }).collect()
}

/// Zellij has no JSON for these. The header tells the columns; only the last, a command, can hold spaces.
pub fn clients(table: &str) -> Vec<Client> {
    let header: Vec<&str> = table.lines().next().unwrap_or_default().split_whitespace().collect();
    let id_at = header.iter().position(|name| *name == "CLIENT_ID").unwrap_or(0);
    let client = |line: &str| {
        let id = line.split_whitespace().nth(id_at)?.parse().ok()?;
        Some(Client { id, focus: line.split_whitespace().find_map(PaneId::parse)? })
    };
    table.lines().filter_map(client).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(tab_name: &str, title: &str) -> Option<PaneRow> {
        pane_row(&format!("3  0  {tab_name}  terminal_7  terminal  {title}  true  false  false"))
    }

    #[test]
    fn names_and_titles_cannot_shift_the_columns() {
        for tab_name in ["", "a", "a ", "a  b", "true  false"] {
            for title in ["", "x ", "◇  Ready (shop)   ", "terminal_9", "true  true  true"] {
                let row = row(tab_name, title).unwrap();
                assert_eq!((row.tab, row.id, row.title.trim()), (3, PaneId::Terminal(7), title.trim()));
                assert_eq!((row.focused, row.floating, row.exited), (true, false, false));
            }
        }
    }

    #[test]
    fn a_table_that_could_be_misread_is_not_read() {
        assert_eq!(row("a  terminal_9  terminal  y", "x"), None);
        assert_eq!(row("a", "plugin_9  plugin  y"), None);
        let header = "TAB_ID  TAB_POS  TAB_NAME  PANE_ID  TYPE  TITLE  FOCUSED  FLOATING  EXITED  PINNED";
        assert_eq!(panes(&[header.into(), "3  0  a  terminal_7  terminal  x  true  false  false  true".into()]), None);
    }

    #[test]
    fn clients_are_read_around_a_new_column() {
        let table = "KIND CLIENT_ID ROWS ZELLIJ_PANE_ID RUNNING_COMMAND\nweb 2 40 terminal_7 vim terminal_9";
        assert_eq!(clients(table), [Client { id: 2, focus: PaneId::Terminal(7) }]);
    }
}
