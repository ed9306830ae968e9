//! Works out the layouts that change a tab's sidebar or splits, from Zellij's listing and its dump of the session.

use anyhow::{Context, Result, ensure};
use kdl::{KdlDocument, KdlNode};
use zentry_engine::launch::seat::Area;
use zentry_wire::sidebar::WORDS_FROM;

use super::nodes::{NEW_TAB_TEMPLATE, child, children, children_mut, name, node, property, text_property, visit};
use super::splits::{Cell, Member, Splits, Stacks};
use super::widths;
use crate::assets;
use crate::listing::{PaneDetail, PaneId, TabRow};

/// Zellij takes a layout's swap layouts first, and moves no pane if the layout itself cannot fit. Applying one for real
/// would start a shell for each pane that it does not recognise. No plugin has this name, so none is loaded.
const UNFIT_TAB: &str = r#"tab { pane size=60000 { plugin location="zentry-none"; }; }"#;
const SWAP_TILED: &str = "swap_tiled_layout";

pub struct Plan {
    pub splits: Splits,
    /// Its one swap layout is the splits with their stacks spread. `None` if there are no stacks.
    pub spread: Option<String>,
    /// Its one swap layout is the splits.
    pub exact: String,
    /// Its swap layouts are the splits, and then the user's own.
    pub last: String,
}

/// What Zellij's dump of a session says.
pub struct Dump(KdlNode);

pub fn is_sidebar(pane: &PaneDetail) -> bool {
    !pane.is_floating && !pane.is_suppressed && pane.plugin_url.as_deref().is_some_and(assets::is_plugin)
}

fn is_sidebar_node(pane: &KdlNode) -> bool {
    child(pane, "plugin").and_then(|plugin| text_property(plugin, "location")).is_some_and(assets::is_plugin)
}

fn descendants(node: &KdlNode) -> Vec<&KdlNode> {
    children(node).iter().flat_map(|child| [child].into_iter().chain(descendants(child))).collect()
}

impl Dump {
    pub fn parse(text: &str) -> Result<Self> {
        let document: KdlDocument = text.parse().ok().context("Zellij's account of its layout cannot be read")?;
        document.get("layout").cloned().map(Self).context("Zellij gave no layout")
    }

    /// The sidebar's width in a new tab, unless it is a strip there.
    pub fn usual_width(&self) -> Option<u32> {
        let sidebar = descendants(child(&self.0, NEW_TAB_TEMPLATE)?).into_iter().find(|node| is_sidebar_node(node))?;
        u32::try_from(property(sidebar, "size")?.as_i64()?).ok().filter(|width| *width as usize > WORDS_FROM)
    }

    /// `panes` are those of this tab.
    pub fn cells(&self, tab: &TabRow, panes: &[PaneDetail]) -> Vec<Cell> {
        let dumped = children(&self.0).iter().filter(|node| name(node) == "tab").nth(tab.position as usize);
        let dumped = dumped.map(descendants).unwrap_or_default();
        let stacks = dumped.iter().filter(|node| property(node, "stacked").is_some());
        let stack_sizes: Vec<usize> = stacks.map(|stack| children(stack).len()).collect();
        let member = |pane: &PaneDetail| {
            // The dump has a plugin's settings, but not the alias that it was started by.
            let plugin = |url: &String| {
                let same =
                    dumped.iter().find(|node| name(node) == "plugin" && text_property(node, "location") == Some(url));
                same.map(|node| (*node).clone()).unwrap_or_else(|| {
                    let mut plugin = KdlNode::new("plugin");
                    plugin.insert("location", url.as_str());
                    plugin
                })
            };
            Member { id: pane.pane_id(), plugin: pane.plugin_url.as_ref().map(plugin) }
        };
        let cell = |shown: &PaneDetail| {
            // A stack's other panes are listed as suppressed, and so is a pane that another has opened in place of.
            let mut stack: Vec<&PaneDetail> =
                panes.iter().filter(|it| !it.is_floating && it.area() == shown.area()).collect();
            if !stack_sizes.contains(&stack.len()) {
                stack = vec![shown];
            }
            stack.sort_by_key(|pane| pane.id);
            let expanded = stack.iter().position(|pane| !pane.is_suppressed).unwrap_or(0);
            let is_fixed = !shown.is_selectable || is_sidebar(shown);
            Cell { area: shown.area(), panes: stack.into_iter().map(member).collect(), expanded, is_fixed }
        };
        let cells = panes.iter().filter(|pane| !pane.is_floating && !pane.is_suppressed).map(cell).collect();
        if stack_sizes.is_empty() { cells } else { join_collapsed(cells) }
    }

    /// `sidebar` is the sidebar's pane and its new width.
    pub fn plan(&self, tab: &TabRow, cells: Vec<Cell>, sidebar: Option<(PaneId, u32)>) -> Result<Plan> {
        let mut splits = Splits::of(cells).context("no straight line parts this tab's panes; move one of them")?;
        if let Some((pane, width)) = sidebar {
            ensure!(splits.set_width(pane, width), "the sidebar shares its column with another pane; move that one");
        }
        let own = |stacks| {
            let mut fitted = node("layout", vec![splits.tab(stacks)]);
            widths::fit(&mut fitted, u16::try_from(tab.display_area_columns).ok());
            let mut swap = node(SWAP_TILED, std::mem::take(children_mut(&mut fitted)));
            swap.insert("name", tab.active_swap_layout_name.as_deref().unwrap_or("BASE"));
            swap
        };
        let of_kind = |kind| children(&self.0).iter().filter(move |node| name(node) == kind).cloned();
        let mut users: Vec<KdlNode> = of_kind(SWAP_TILED).collect();
        // A new pane then goes where it would have gone.
        let current =
            users.iter().position(|swap| text_property(swap, "name") == tab.active_swap_layout_name.as_deref());
        users.rotate_left(current.unwrap_or(0));
        visit(&mut users, &mut |pane| {
            if let Some((_, width)) = sidebar.filter(|_| is_sidebar_node(pane)) {
                pane.insert("size", i64::from(width));
            }
        });
        let spread = splits.has_stacks().then(|| layout([own(Stacks::Spread)]));
        let exact = layout([own(Stacks::Kept)]);
        let last = layout([own(Stacks::Kept)].into_iter().chain(users).chain(of_kind("swap_floating_layout")));
        Ok(Plan { splits, spread, exact, last })
    }
}

/// Without indentation, since the plugin pays for every byte.
fn layout(swaps: impl IntoIterator<Item = KdlNode>) -> String {
    let swaps: String = swaps.into_iter().map(|swap| format!("{swap}\n")).collect();
    let lines: Vec<&str> = swaps.lines().map(str::trim_start).collect();
    format!("layout {{\n{UNFIT_TAB}\n{}\n}}\n", lines.join("\n"))
}

/// With `stacked_pane_list false`, a stack is listed as one pane between panes of one row.
fn join_collapsed(mut cells: Vec<Cell>) -> Vec<Cell> {
    cells.sort_by_key(|cell| (cell.area.x, cell.area.columns, cell.area.y));
    let is_collapsed = |cell: &Cell| cell.area.rows as usize == cell.panes.len();
    let mut joined: Vec<Cell> = Vec::new();
    for cell in cells {
        let continues = |above: &&mut Cell| {
            let Area { x, y, columns, rows } = above.area;
            (x, y + rows, columns) == (cell.area.x, cell.area.y, cell.area.columns)
                && !(above.is_fixed || cell.is_fixed)
                && (is_collapsed(above) || is_collapsed(&cell))
        };
        match joined.last_mut().filter(continues) {
            Some(above) => {
                if !is_collapsed(&cell) {
                    above.expanded = above.panes.len();
                }
                above.area.rows += cell.area.rows;
                above.panes.extend(cell.panes);
            }
            None => joined.push(cell),
        }
    }
    joined
}

/// Puts the terminals where `saved` has them, scaled to the room that they have together now. Any others get a column
/// on the left.
pub fn with_saved_areas(cells: Vec<Cell>, saved: &[(u32, Area)]) -> Vec<Cell> {
    let (mut kept, movable): (Vec<Cell>, Vec<Cell>) = cells.into_iter().partition(|cell| cell.is_fixed);
    let rooms =
        Area::around(movable.iter().map(|cell| cell.area)).zip(Area::around(saved.iter().map(|(_, area)| *area)));
    let area_of =
        |member: &Member| saved.iter().find(|(id, _)| member.id == PaneId::Terminal(*id)).map(|(_, area)| *area);
    let members = || movable.iter().flat_map(|cell| &cell.panes);
    let Some((mut room, old_room)) = rooms.filter(|_| members().filter_map(area_of).count() == saved.len()) else {
        return kept.into_iter().chain(movable).collect();
    };
    if let Some(sidebar) = kept.iter_mut().find(|cell| is_sidebar_cell(cell)) {
        (sidebar.area, room) = own_column(sidebar.area, room);
    }
    let others: Vec<&Member> = members().filter(|member| area_of(member).is_none()).collect();
    let cell = |area, member: &Member| Cell { area, panes: vec![member.clone()], expanded: 0, is_fixed: false };
    if !others.is_empty() {
        let column = Area { columns: room.columns / 3, ..room };
        let lines = Area { x: 0, y: 0, columns: 1, rows: others.len() as u32 };
        kept.extend(
            (0..).zip(others).map(|(y, member)| cell(Area { y, rows: 1, ..lines }.scaled(lines, column), member)),
        );
        room = Area { x: room.x + column.columns, columns: room.columns - column.columns, ..room };
    }
    for (member, area) in members().filter_map(|member| Some((member, area_of(member)?.scaled(old_room, room)))) {
        match kept.iter_mut().find(|cell| cell.area == area) {
            Some(stack) => stack.panes.push(member.clone()),
            None => kept.push(cell(area, member)),
        }
    }
    kept
}

fn is_sidebar_cell(cell: &Cell) -> bool {
    let location = cell.panes[0].plugin.as_ref().and_then(|plugin| text_property(plugin, "location"));
    location.is_some_and(assets::is_plugin)
}

/// Zellij may have split a sidebar that had not loaded yet. Returns its whole column, and the room beside that.
fn own_column(sidebar: Area, room: Area) -> (Area, Area) {
    let whole = Area::around([sidebar, room].into_iter()).unwrap_or(room);
    let (column, columns) = (Area { y: whole.y, rows: whole.rows, ..sidebar }, whole.columns - sidebar.columns);
    match sidebar.x - whole.x {
        0 => (column, Area { x: whole.x + sidebar.columns, columns, ..whole }),
        offset if offset == columns => (column, Area { columns, ..whole }),
        _ => (sidebar, room),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_restore_takes_a_shell_out_of_the_sidebars_column() {
        let area = |[x, y, columns, rows]: [u32; 4]| Area { x, y, columns, rows };
        let cell = |id, plugin: Option<KdlNode>, place| Cell {
            area: area(place),
            is_fixed: plugin.is_some(),
            panes: vec![Member { id, plugin }],
            expanded: 0,
        };
        let plugin = r#"plugin location="file:/zentry.wasm""#.parse().ok();
        let cells = vec![
            cell(PaneId::Plugin(2), plugin, [0, 1, 28, 20]),
            cell(PaneId::Terminal(0), None, [0, 21, 28, 20]),
            cell(PaneId::Terminal(1), None, [28, 1, 100, 40]),
        ];
        let saved = [(0, area([28, 1, 30, 40])), (1, area([58, 1, 70, 40]))];
        let areas: Vec<Area> = with_saved_areas(cells, &saved).iter().map(|cell| cell.area).collect();
        assert_eq!(areas, [area([0, 1, 28, 40]), saved[0].1, saved[1].1]);
    }
}
