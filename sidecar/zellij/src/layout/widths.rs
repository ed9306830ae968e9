//! Keeps room for the last of the columns that are nested beside the sidebar.
//!
//! Zellij first sizes a nested split as if it had the terminal's whole width, and takes the excess from its last column.
//! If that leaves none, it drops all of the tab's percentages, and if that does not help either, the session ends.

use kdl::{KdlNode, KdlValue};

use super::nodes::*;

/// Covers Zellij's rounding.
const SPARE_COLUMNS: f64 = 3.0;
/// No terminal is expected to be narrower.
const NARROWEST: u16 = 80;

/// What a pane is given.
#[derive(Clone, Copy)]
struct Space {
    /// Of the terminal's width, which all of Zellij's percentages are.
    percent: f64,
    /// The columns that it has fewer than that.
    lacking: f64,
}

const WHOLE: Space = Space { percent: 100.0, lacking: 0.0 };

struct Fitter {
    templates: Templates,
    /// `None` for a layout that any terminal may start.
    columns: Option<u16>,
}

/// For a layout that has the sidebar.
pub fn fit(layout: &mut KdlNode, columns: Option<u16>) {
    let fitter = Fitter { templates: Templates::of(children(layout)), columns };
    fitter.fit(layout, WHOLE);
    let mut slots = Vec::new();
    for template in children_mut(layout) {
        let used_as = match name(template) {
            DEFAULT_TEMPLATE => "tab",
            TAB_TEMPLATE => text_property(template, "name").unwrap_or_default(),
            NEW_TAB_TEMPLATE => "",
            _ => continue,
        };
        slots.push((used_as.to_owned(), fitter.fit(template, WHOLE)));
    }
    for tab in children_mut(layout).iter_mut().filter(|node| fitter.templates.is_tab(node)) {
        let slot = slots.iter().rfind(|(used_as, _)| used_as == name(tab));
        if let Some(space) = slot.map_or(Some(WHOLE), |(_, space)| *space) {
            fitter.fit(tab, space);
        }
    }
}

enum Size {
    Columns(f64),
    Percent(f64),
    Flexible,
}

impl Fitter {
    fn size(&self, pane: &KdlNode) -> Size {
        let of_template = || property(self.templates.find(PANE_TEMPLATE, name(pane))?, "size");
        match property(pane, "size").or_else(of_template) {
            Some(KdlValue::String(text) | KdlValue::RawString(text)) => match text.strip_suffix('%') {
                Some(percent) => percent.parse().map_or(Size::Flexible, Size::Percent),
                None => text.parse().map_or(Size::Flexible, Size::Columns),
            },
            size => size.and_then(KdlValue::as_i64).map_or(Size::Flexible, |columns| Size::Columns(columns as f64)),
        }
    }

    /// Returns the space of the `children` in it, if it has any.
    fn fit(&self, split: &mut KdlNode, space: Space) -> Option<Space> {
        let is_vertical = is_vertical(split);
        let nodes = split.children_mut().as_mut()?.nodes_mut();
        let mut panes: Vec<&mut KdlNode> =
            nodes.iter_mut().filter(|node| self.templates.is_pane(node) || name(node) == "children").collect();
        let spaces = if is_vertical { self.share_out(&mut panes, space) } else { vec![Some(space); panes.len()] };
        let fit = |(pane, space): (&mut KdlNode, Option<Space>)| match name(pane) {
            "children" => space,
            "pane" => self.fit(pane, space?),
            _ => None,
        };
        panes.into_iter().zip(spaces).map(fit).fold(None, Option::or)
    }

    /// The space of each column, or `None` for one of a fixed width.
    fn share_out(&self, panes: &mut [&mut KdlNode], space: Space) -> Vec<Option<Space>> {
        let sizes: Vec<Size> = panes.iter().map(|pane| self.size(pane)).collect();
        let (mut fixed, mut unclaimed, mut flexible) = (0.0, space.percent, 0.0);
        for size in &sizes {
            match size {
                Size::Columns(columns) => fixed += columns,
                Size::Percent(percent) => unclaimed -= percent,
                Size::Flexible => flexible += 1.0,
            }
        }
        let percent = |size: &Size| match size {
            Size::Columns(_) => None,
            Size::Percent(percent) => Some(*percent),
            Size::Flexible => Some(unclaimed / flexible),
        };
        let mut percents: Vec<Option<f64>> = sizes.iter().map(percent).collect();
        let Some(last) = percents.iter().rposition(Option::is_some) else { return vec![None; panes.len()] };
        let (count, of_last) = (percents.iter().flatten().count() as f64, percents[last].unwrap_or_default());

        let width = f64::from(self.columns.unwrap_or(NARROWEST)) - fixed;
        let needed = 100.0 * (space.lacking + SPARE_COLUMNS) / width;
        // Most terminals are wider than the narrowest, so for an unknown one only what would end the session is changed.
        let is_short = of_last < needed && (self.columns.is_some() || space.percent / count < needed);
        let can_be_sized = panes.iter().all(|pane| name(pane) != "children");
        if space.lacking > 0.0 && is_short && can_be_sized && needed + count < space.percent {
            let scale = (space.percent - needed) / (space.percent - of_last);
            for percent in percents[..last].iter_mut().flatten() {
                *percent = (*percent * scale).floor().max(1.0);
            }
            percents[last] = Some((space.percent - percents[..last].iter().flatten().sum::<f64>()).round());
            for (pane, percent) in panes.iter_mut().zip(&percents).filter_map(|(pane, it)| Some((pane, (*it)?))) {
                pane.children_mut().iter_mut().for_each(|inner| inner.nodes_mut().retain(|node| name(node) != "size"));
                pane.insert("size", format!("{percent}%"));
            }
        }
        let space_of = |(index, percent): (usize, Option<f64>)| {
            let inherited = if index == last { space.lacking } else { 0.0 };
            percent.map(|percent| Space { percent, lacking: inherited + fixed * percent / 100.0 })
        };
        percents.into_iter().enumerate().map(space_of).collect()
    }
}
