//! A tab's tiled panes as a tree of splits, and that tree as a Zellij layout.

use kdl::KdlNode;
use zentry_engine::launch::seat::Area;

use super::nodes::{DIRECTION, node};
use crate::listing::PaneId;

const SPARE_STACK_ROWS: usize = 4;

/// One pane, or a stack of them.
#[derive(Debug, Clone, PartialEq)]
pub struct Cell {
    pub area: Area,
    pub panes: Vec<Member>,
    /// Which of a stack's panes is shown.
    pub expanded: usize,
    /// A bar or the sidebar, whose size does not follow the terminal's.
    pub is_fixed: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Member {
    pub id: PaneId,
    /// Its `plugin` node, by which Zellij finds it.
    pub plugin: Option<KdlNode>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Axis {
    Rows,
    Columns,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Splits {
    Cell(Cell),
    Split(Axis, Vec<Splits>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stacks {
    Kept,
    /// Drawn as plain rows, so that each pane's place can be listed.
    Spread,
}

impl Axis {
    fn start(self, area: Area) -> u32 {
        if self == Self::Rows { area.y } else { area.x }
    }

    fn length(self, area: Area) -> u32 {
        if self == Self::Rows { area.rows } else { area.columns }
    }

    /// Groups the cells between the lines that cross all of them.
    fn cut(self, mut cells: Vec<Cell>) -> Vec<Vec<Cell>> {
        cells.sort_by_key(|cell| self.start(cell.area));
        let (mut groups, mut end) = (Vec::<Vec<Cell>>::new(), 0);
        for cell in cells {
            let start = self.start(cell.area);
            let is_apart = start >= end;
            end = end.max(start + self.length(cell.area));
            match groups.last_mut() {
                Some(group) if !is_apart => group.push(cell),
                _ => groups.push(vec![cell]),
            }
        }
        groups
    }
}

impl Splits {
    /// `None` if no straight line parts the panes, which no layout can describe.
    pub fn of(mut cells: Vec<Cell>) -> Option<Self> {
        if cells.len() <= 1 {
            return cells.pop().map(Self::Cell);
        }
        let cuts = [Axis::Rows, Axis::Columns].into_iter().map(|axis| (axis, axis.cut(cells.clone())));
        let (axis, groups) = cuts.into_iter().find(|(_, groups)| groups.len() > 1)?;
        Some(Self::Split(axis, groups.into_iter().map(Self::of).collect::<Option<_>>()?))
    }

    fn cells(&self) -> Vec<&Cell> {
        match self {
            Self::Cell(cell) => vec![cell],
            Self::Split(_, parts) => parts.iter().flat_map(Self::cells).collect(),
        }
    }

    pub fn panes(&self) -> Vec<PaneId> {
        self.cells().iter().flat_map(|cell| &cell.panes).map(|member| member.id).collect()
    }

    pub fn has_stacks(&self) -> bool {
        self.cells().iter().any(|cell| cell.panes.len() > 1)
    }

    fn length(&self, axis: Axis) -> u32 {
        match self {
            Self::Cell(cell) => axis.length(cell.area),
            Self::Split(own, parts) if *own == axis => parts.iter().map(|part| part.length(axis)).sum(),
            Self::Split(_, parts) => parts[0].length(axis),
        }
    }

    /// Gives a fixed column another width. Fails if that pane is not a column by itself.
    #[must_use]
    pub fn set_width(&mut self, pane: PaneId, columns: u32) -> bool {
        let Self::Split(axis, parts) = self else { return false };
        parts.iter_mut().any(|part| match part {
            Self::Cell(cell) if *axis == Axis::Columns && cell.panes[0].id == pane => {
                (cell.area.columns, cell.is_fixed) = (columns, true);
                true
            }
            part => part.set_width(pane, columns),
        })
    }

    /// A `tab` for a swap layout, which fits only this number of panes.
    pub fn tab(&self, stacks: Stacks) -> KdlNode {
        let mut tab = node("tab", vec![self.node(100.0, 100.0, stacks)]);
        tab.insert("exact_panes", self.panes().len() as i64);
        tab
    }

    /// `width` and `height` are its percentages of the whole tab, which is what all of Zellij's percentages are of.
    fn node(&self, width: f64, height: f64, stacks: Stacks) -> KdlNode {
        let (axis, parts) = match self {
            Self::Cell(cell) => return cell.node(stacks),
            Self::Split(axis, parts) => (*axis, parts),
        };
        let is_fixed = |part: &Self| matches!(part, Self::Cell(cell) if cell.is_fixed);
        let flexible: Vec<u32> = parts.iter().filter(|part| !is_fixed(part)).map(|part| part.length(axis)).collect();
        let mut shares = shares(&flexible, if axis == Axis::Rows { height } else { width }).into_iter();
        let part_node = |part: &Self| {
            if is_fixed(part) {
                let mut node = part.node(width, height, stacks);
                node.insert("size", i64::from(part.length(axis)));
                return node;
            }
            let Share { percent, is_written } = shares.next().unwrap_or_default();
            let (width, height) = if axis == Axis::Rows { (width, percent) } else { (percent, height) };
            let mut node = part.node(width, height, stacks);
            if is_written {
                node.insert("size", format!("{percent}%"));
            }
            node
        };
        let mut split = node("pane", parts.iter().map(part_node).collect());
        if axis == Axis::Columns {
            split.insert(DIRECTION, "vertical");
        }
        split
    }

    /// Sorts the panes of a tab that has this layout, with its stacks spread, into the order of [`Self::panes`].
    fn sort_by_place(&self, mut panes: &mut [(PaneId, Area)]) {
        let Self::Split(axis, parts) = self else { return panes.sort_by_key(|(_, area)| area.y) };
        panes.sort_by_key(|(_, area)| axis.start(*area));
        for part in parts {
            let (own, rest) = panes.split_at_mut(part.panes().len());
            part.sort_by_place(own);
            panes = rest;
        }
    }

    /// Zellij fills a layout in an order of its own. Moving each of these panes one place on, in turn, puts every pane
    /// where this tree has it. `None` if the tab has other panes now.
    pub fn moves(&self, mut actual: Vec<(PaneId, Area)>) -> Option<Vec<PaneId>> {
        let wanted = self.panes();
        if actual.len() != wanted.len() || !actual.iter().all(|(id, _)| wanted.contains(id)) {
            return None;
        }
        self.sort_by_place(&mut actual);
        let fixed: Vec<PaneId> =
            self.cells().iter().filter(|cell| cell.is_fixed).map(|cell| cell.panes[0].id).collect();
        let mut places: Vec<_> = actual.into_iter().zip(wanted).filter(|(_, wanted)| !fixed.contains(wanted)).collect();
        // A move swaps a pane with the next one in reading order.
        places.sort_by_key(|((_, area), _)| (area.y, area.x));
        let (mut order, wanted): (Vec<PaneId>, Vec<PaneId>) = places.into_iter().map(|((id, _), to)| (id, to)).unzip();
        let mut moves = Vec::new();
        for (place, pane) in wanted.iter().enumerate().rev() {
            let from = order.iter().position(|id| id == pane)?;
            moves.extend(std::iter::repeat_n(*pane, place - from));
            order.remove(from);
        }
        Some(moves)
    }
}

impl Cell {
    fn node(&self, stacks: Stacks) -> KdlNode {
        let pane = |member: &Member| node("pane", member.plugin.iter().cloned().collect());
        if let [only] = &self.panes[..] {
            return pane(only);
        }
        let mut panes: Vec<KdlNode> = self.panes.iter().map(pane).collect();
        // Zellij refuses the whole layout for one stack that has too few rows.
        if stacks == Stacks::Spread || (self.area.rows as usize) < panes.len() + SPARE_STACK_ROWS {
            return node("pane", panes);
        }
        panes[self.expanded].insert("expanded", true);
        let mut stack = node("pane", panes);
        stack.insert("stacked", true);
        stack
    }
}

#[derive(Default)]
struct Share {
    percent: f64,
    /// Otherwise Zellij gives it an even share of what is left, which need not be a whole percentage.
    is_written: bool,
}

fn shares(lengths: &[u32], whole: f64) -> Vec<Share> {
    let (shortest, longest) = (lengths.iter().min().unwrap_or(&0), lengths.iter().max().unwrap_or(&0));
    if longest - shortest <= 1 {
        return lengths.iter().map(|_| Share { percent: whole / lengths.len() as f64, is_written: false }).collect();
    }
    let (total, mut edge, mut given) = (f64::from(lengths.iter().sum::<u32>()), 0.0, 0.0);
    let share = |(index, length): (usize, &u32)| {
        edge += f64::from(*length) / total * whole;
        let is_written = index + 1 < lengths.len();
        let percent = if is_written { (edge - given).round().max(1.0) } else { whole - given };
        given += percent;
        Share { percent, is_written }
    };
    lengths.iter().enumerate().map(share).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cell(id: u32, [x, y, columns, rows]: [u32; 4]) -> Cell {
        let panes = vec![Member { id: PaneId::Terminal(id), plugin: None }];
        Cell { area: Area { x, y, columns, rows }, panes, expanded: 0, is_fixed: false }
    }

    /// A sidebar, and two columns over one wide pane.
    fn tab() -> Vec<Cell> {
        let sidebar = Cell { is_fixed: true, ..cell(9, [0, 0, 28, 40]) };
        vec![sidebar, cell(1, [28, 0, 70, 10]), cell(2, [98, 0, 30, 10]), cell(3, [28, 10, 100, 30])]
    }

    #[test]
    fn a_new_width_keeps_every_proportion() {
        let mut splits = Splits::of(tab()).unwrap();
        assert!(splits.set_width(PaneId::Terminal(9), 4));
        assert!(!splits.set_width(PaneId::Terminal(3), 4));
        let text = splits.tab(Stacks::Kept).to_string().split_whitespace().collect::<Vec<_>>().join(" ");
        let columns = r#"pane split_direction="vertical" size="25%" { pane size="70%" pane }"#;
        let wanted = format!(r#"pane split_direction="vertical" {{ pane size=4 pane {{ {columns} pane }} }}"#);
        assert_eq!(text, format!("tab exact_panes=4 {{ {wanted} }}"));
    }

    #[test]
    fn the_moves_undo_every_order() {
        let splits = Splits::of(tab()).unwrap();
        for order in [[1, 2, 3], [1, 3, 2], [2, 1, 3], [2, 3, 1], [3, 1, 2], [3, 2, 1]] {
            let mut order = order.map(PaneId::Terminal);
            let ids = [PaneId::Terminal(9)].into_iter().chain(order);
            for pane in splits.moves(ids.zip(tab().iter().map(|cell| cell.area)).collect()).unwrap() {
                let at = order.iter().position(|id| *id == pane).unwrap();
                order.swap(at, at + 1);
            }
            assert_eq!(order, [1, 2, 3].map(PaneId::Terminal));
        }
        assert_eq!(splits.moves(Vec::new()), None);
    }

    #[test]
    fn a_pinwheel_has_no_layout() {
        let areas = [[0, 0, 2, 1], [2, 0, 1, 2], [1, 2, 2, 1], [0, 1, 1, 2], [1, 1, 1, 1]];
        assert_eq!(Splits::of((0..).zip(areas).map(|(id, area)| cell(id, area)).collect()), None);
    }
}
