//! Adds the sidebar to every tab that a layout can make, between the layout's own bars.
//!
//! Zellij sizes a nested split as if it had the whole width, and takes the excess from its last pane, which may leave it
//! none. So a tab's columns become the sidebar's siblings, and only other panes are wrapped.

use kdl::{KdlEntry, KdlNode, KdlValue};

use super::nodes::*;
use crate::assets::PLUGIN_FILE;

/// Where the sidebar goes in each tab.
#[derive(Debug, Clone, Copy)]
pub struct Dock {
    pub width: u16,
    pub side: Side,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(try_from = "String")]
pub enum Side {
    #[default]
    Left,
    Right,
}

impl TryFrom<String> for Side {
    type Error = String;

    fn try_from(word: String) -> Result<Self, String> {
        match word.trim().to_lowercase().as_str() {
            "left" => Ok(Self::Left),
            "right" => Ok(Self::Right),
            _ => Err(format!("`{word}` is not a side; use \"left\" or \"right\"")),
        }
    }
}

/// A pane of a plugin with no more rows than this is a bar.
const THICKEST_BAR: i64 = 3;

struct Docker {
    sidebar: KdlNode,
    side: Side,
    templates: Templates,
    has_default_template: bool,
}

/// Such a layout is left as its author made it.
pub fn has_sidebar(layout: &KdlNode) -> bool {
    holds(layout, &|node| text_property(node, "location").is_some_and(|url| url.ends_with(PLUGIN_FILE)))
}

pub fn add_sidebar(layout: &mut KdlNode, url: &str, settings: Dock) {
    let templates = Templates::of(children(layout));
    let makes_tab = |node: &KdlNode| {
        templates.is_pane(node) || templates.is_tab(node) || [DEFAULT_TEMPLATE, NEW_TAB_TEMPLATE].contains(&name(node))
    };
    if !children(layout).iter().any(makes_tab) {
        children_mut(layout).push(node(DEFAULT_TEMPLATE, vec![KdlNode::new("children")]));
    }
    let mut plugin = KdlNode::new("plugin");
    plugin.insert("location", url);
    let mut sidebar = node("pane", vec![plugin]);
    sidebar.insert("size", i64::from(settings.width));
    sidebar.insert("borderless", true);
    let has_default_template = child(layout, DEFAULT_TEMPLATE).is_some();
    Docker { sidebar, side: settings.side, templates, has_default_template }.dock_layout(layout);
}

impl Docker {
    fn dock_layout(&self, layout: &mut KdlNode) {
        let has_tabs = children(layout).iter().any(|node| self.templates.is_tab(node));
        let has_panes = children(layout).iter().any(|node| self.templates.is_pane(node));
        let has_new_tab_template = child(layout, NEW_TAB_TEMPLATE).is_some();
        let has_template = self.has_default_template || has_new_tab_template;
        if has_tabs && !has_template {
            children_mut(layout).push(KdlNode::new(NEW_TAB_TEMPLATE));
        } else if has_panes {
            self.dock(layout);
        } else if !has_tabs && !has_new_tab_template {
            turn_default_template(layout);
        }
        self.inline_columns(layout);
        let mut added = Vec::new();
        for node in children_mut(layout) {
            match name(node) {
                DEFAULT_TEMPLATE | TAB_TEMPLATE => {
                    wrap_children(node);
                    self.dock(node);
                }
                NEW_TAB_TEMPLATE => self.dock(node),
                "tab" if !self.has_default_template => self.dock(node),
                "swap_tiled_layout" => children_mut(node).iter_mut().for_each(|tab| self.dock_swap(tab, &mut added)),
                _ => {}
            }
        }
        children_mut(layout).extend(added);
    }

    /// Gives each tab that would put columns into a template a copy of that template, with the columns in it.
    fn inline_columns(&self, layout: &mut KdlNode) {
        let (default, mut copies) = (child(layout, DEFAULT_TEMPLATE).cloned(), Vec::new());
        for tab in children_mut(layout) {
            let template =
                if name(tab) == "tab" { default.as_ref() } else { self.templates.find(TAB_TEMPLATE, name(tab)) };
            let Some(template) = template.filter(|template| child(template, "children").is_some()) else { continue };
            let (panes, floating): (Vec<KdlNode>, Vec<KdlNode>) =
                children(tab).iter().cloned().partition(|node| self.templates.is_pane(node));
            let Some(columns) = self.columns(&panes, is_vertical(tab)) else { continue };
            let fill =
                |node: &KdlNode| if name(node) == "children" { side_by_side(columns.to_vec()) } else { node.clone() };
            let inner = children(template).iter().map(fill).chain(floating).collect();
            let copy = format!("zentry-columns-{}", copies.len());
            copies.push(tab_template(&copy, inner, is_vertical(template)));
            tab.set_name(copy);
            tab.clear_children();
        }
        children_mut(layout).extend(copies);
    }

    /// The panes that stand side by side over the whole height, if these are nothing else.
    fn columns<'a>(&self, panes: &'a [KdlNode], are_vertical: bool) -> Option<&'a [KdlNode]> {
        let [only] = panes else { return (are_vertical && !panes.is_empty()).then_some(panes) };
        let is_neutral = |entry: &KdlEntry| entry.name().is_some_and(|key| [DIRECTION, "name"].contains(&key.value()));
        let only_splits = name(only) == "pane"
            && only.entries().iter().all(is_neutral)
            && children(only).iter().all(|node| self.templates.is_pane(node));
        self.columns(children(only), is_vertical(only)).filter(|_| only_splits)
    }

    fn dock_swap(&self, tab: &mut KdlNode, added_templates: &mut Vec<KdlNode>) {
        count_sidebar(tab);
        if name(tab) != "tab" || self.has_default_template {
            return;
        }
        // Zellij sees the `children` of a pane template's use only directly in a tab, so those must stay there.
        let must_stay = |node: &KdlNode| name(node) != "pane" && child(node, "children").is_some();
        if !children(tab).iter().any(must_stay) {
            // Zellij drops the last panes of a split that it has too few for, so the sidebar must not be among those.
            return self.dock_with(tab, |_, _| None);
        }
        let Parts { top, middle, bottom, .. } = self.split(tab);
        let slot = node("pane", vec![KdlNode::new("children")]);
        let inner = top.into_iter().chain([self.beside_sidebar(vec![slot])]).chain(bottom).collect();
        let template = format!("zentry-swap-{}", added_templates.len());
        added_templates.push(tab_template(&template, inner, false));
        tab.set_name(template);
        *children_mut(tab) = middle;
    }

    fn dock(&self, tab: &mut KdlNode) {
        self.dock_with(tab, |panes, are_vertical| self.columns(panes, are_vertical).map(<[_]>::to_vec));
    }

    fn dock_with(&self, tab: &mut KdlNode, columns: impl FnOnce(&[KdlNode], bool) -> Option<Vec<KdlNode>>) {
        let is_vertical = is_vertical(tab);
        let Parts { top, middle, bottom, others } = self.split(tab);
        let columns = columns(&middle, is_vertical).unwrap_or_else(|| match middle.as_slice() {
            [only] if name(only) == "pane" && property(only, "size").is_none() => middle,
            _ if is_vertical => vec![side_by_side(middle)],
            _ => vec![node("pane", middle)],
        });
        *children_mut(tab) =
            top.into_iter().chain([self.beside_sidebar(columns)]).chain(bottom).chain(others).collect();
    }

    fn beside_sidebar(&self, mut columns: Vec<KdlNode>) -> KdlNode {
        columns.insert(if self.side == Side::Left { 0 } else { columns.len() }, self.sidebar.clone());
        side_by_side(columns)
    }

    /// Takes the tab's nodes out of it.
    fn split(&self, tab: &mut KdlNode) -> Parts {
        let is_vertical = is_vertical(tab);
        let (mut middle, others): (Vec<KdlNode>, Vec<KdlNode>) =
            std::mem::take(children_mut(tab)).into_iter().partition(|node| self.templates.is_pane(node));
        let has_bars = !is_vertical && !middle.iter().all(|node| self.is_bar(node));
        let is_bar = |node: &&KdlNode| has_bars && self.is_bar(node);
        let top = middle.drain(..middle.iter().take_while(is_bar).count()).collect();
        let bottom = middle.split_off(middle.len() - middle.iter().rev().take_while(is_bar).count());
        Parts { top, middle, bottom, others }
    }

    fn is_bar(&self, pane: &KdlNode) -> bool {
        let with_template = || [Some(pane), self.templates.find(PANE_TEMPLATE, name(pane))].into_iter().flatten();
        let rows = with_template().find_map(|node| property(node, "size")).and_then(KdlValue::as_i64);
        rows.is_some_and(|rows| rows <= THICKEST_BAR)
            && with_template().any(|node| holds(node, &|inner| name(inner) == "plugin"))
    }
}

fn side_by_side(panes: Vec<KdlNode>) -> KdlNode {
    let mut split = node("pane", panes);
    split.insert(DIRECTION, "vertical");
    split
}

struct Parts {
    top: Vec<KdlNode>,
    middle: Vec<KdlNode>,
    bottom: Vec<KdlNode>,
    /// Floating panes, and in the layout itself all that is not a pane.
    others: Vec<KdlNode>,
}

/// A tab with no panes gets a shell for a template's own `children`, but none for a nested one. A pane around it is that shell.
fn wrap_children(template: &mut KdlNode) {
    for slot in children_mut(template).iter_mut().filter(|node| name(node) == "children") {
        *slot = node("pane", vec![KdlNode::new("children")]);
    }
}

/// Where the default template is the first tab, Zellij splits it in the layout's direction, though not in swap layouts.
fn turn_default_template(layout: &mut KdlNode) {
    let wanted = is_vertical(layout);
    let Some(default) = children_mut(layout).iter_mut().rfind(|node| name(node) == DEFAULT_TEMPLATE) else { return };
    if is_vertical(default) == wanted {
        return;
    }
    let unturned = tab_template("zentry-swap", children(default).to_vec(), !wanted);
    default.insert(DIRECTION, if wanted { "vertical" } else { "horizontal" });
    for swap in children_mut(layout).iter_mut().filter(|node| name(node) == "swap_tiled_layout") {
        children_mut(swap).iter_mut().filter(|tab| name(tab) == "tab").for_each(|tab| tab.set_name("zentry-swap"));
    }
    children_mut(layout).push(unturned);
}

/// A swap layout's limits count every pane, plugins too.
fn count_sidebar(tab: &mut KdlNode) {
    let is_limit = |entry: &&mut KdlEntry| {
        entry.name().is_some_and(|key| ["max_panes", "min_panes", "exact_panes"].contains(&key.value()))
    };
    for entry in tab.entries_mut().iter_mut().filter(is_limit) {
        if let Some(count) = entry.value().as_i64() {
            entry.set_value(count.saturating_add(1));
        }
    }
}
