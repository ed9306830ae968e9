//! Adds the sidebar to every tab that a layout can make, between the layout's own bars.

use kdl::{KdlEntry, KdlNode, KdlValue};

use super::assets::PLUGIN_FILE;
use crate::config::{Side, Sidebar};
use crate::zellij::config::children;

const TEMPLATES: [&str; 3] = ["default_tab_template", "new_tab_template", "tab_template"];

fn name(node: &KdlNode) -> &str {
    node.name().value()
}

fn property<'a>(node: &'a KdlNode, key: &str) -> Option<&'a KdlValue> {
    let as_child = || children(node).iter().find(|child| name(child) == key)?.entries().first();
    node.get(key).or_else(as_child).map(KdlEntry::value)
}

fn nodes_mut(node: &mut KdlNode) -> &mut Vec<KdlNode> {
    node.ensure_children().nodes_mut()
}

fn holds(node: &KdlNode, test: &impl Fn(&KdlNode) -> bool) -> bool {
    test(node) || children(node).iter().any(|child| holds(child, test))
}

fn pane(inner: Vec<KdlNode>) -> KdlNode {
    let mut pane = KdlNode::new("pane");
    if !inner.is_empty() {
        *nodes_mut(&mut pane) = inner;
    }
    pane
}

struct Docker {
    sidebar: KdlNode,
    side: Side,
    pane_templates: Vec<String>,
    tab_templates: Vec<String>,
    has_default_template: bool,
}

/// A layout that has the sidebar somewhere is left as its author made it.
pub fn add_sidebar(layout: &mut KdlNode, url: &str, settings: Sidebar) {
    let is_sidebar = |node: &KdlNode| {
        property(node, "location").and_then(KdlValue::as_string).is_some_and(|url| url.ends_with(PLUGIN_FILE))
    };
    if holds(layout, &is_sidebar) {
        return;
    }
    let mut plugin = KdlNode::new("plugin");
    plugin.insert("location", url);
    let mut sidebar = pane(vec![plugin]);
    sidebar.insert("size", i64::from(settings.width));
    sidebar.insert("borderless", true);
    let named = |kind: &str| -> Vec<String> {
        let templates = children(layout).iter().filter(|node| name(node) == kind);
        templates.filter_map(|node| Some(property(node, "name")?.as_string()?.to_owned())).collect()
    };
    let has_default_template = children(layout).iter().any(|node| name(node) == TEMPLATES[0]);
    let (pane_templates, tab_templates) = (named("pane_template"), named("tab_template"));
    Docker { sidebar, side: settings.side, pane_templates, tab_templates, has_default_template }.dock_layout(layout);
}

impl Docker {
    fn is_pane(&self, node: &KdlNode) -> bool {
        ["pane", "children"].contains(&name(node)) || self.pane_templates.iter().any(|template| template == name(node))
    }

    fn is_tab(&self, node: &KdlNode) -> bool {
        name(node) == "tab" || self.tab_templates.iter().any(|template| template == name(node))
    }

    fn dock_layout(&self, layout: &mut KdlNode) {
        let has = |test: &dyn Fn(&KdlNode) -> bool| children(layout).iter().any(test);
        let has_tabs = has(&|node| self.is_tab(node));
        // With no tabs, the layout's own panes are the first tab and every new one.
        if !has_tabs && (has(&|node| self.is_pane(node)) || !self.has_default_template) {
            self.dock(layout);
        } else {
            // Zellij cannot make a tab from a template whose `children` is nested, as ours will be.
            if !has(&|node| name(node) == TEMPLATES[1]) {
                let mut template = children(layout)
                    .iter()
                    .find(|node| name(node) == TEMPLATES[0])
                    .cloned()
                    .unwrap_or_else(|| pane(Vec::new()));
                template.set_name(TEMPLATES[1]);
                fill_children(&mut template);
                nodes_mut(layout).push(template);
            }
            if !has_tabs {
                nodes_mut(layout).push(KdlNode::new("tab"));
            }
        }
        for node in nodes_mut(layout) {
            if TEMPLATES.contains(&name(node)) {
                self.dock(node);
            } else if self.is_tab(node) {
                self.dock_tab(node);
            } else if name(node) == "swap_tiled_layout" {
                for tab in nodes_mut(node).iter_mut().filter(|tab| self.is_tab(tab)) {
                    self.dock_tab(tab);
                    count_sidebar(tab);
                }
            }
        }
    }

    fn dock_tab(&self, tab: &mut KdlNode) {
        if name(tab) == "tab" && !self.has_default_template {
            self.dock(tab);
        } else if !children(tab).iter().any(|node| self.is_pane(node)) {
            nodes_mut(tab).push(pane(Vec::new()));
        }
    }

    fn dock(&self, tab: &mut KdlNode) {
        let direction = property(tab, "split_direction").cloned();
        let in_rows =
            direction.as_ref().and_then(KdlValue::as_string).is_none_or(|word| !word.eq_ignore_ascii_case("vertical"));
        let is_bar = |node: &&KdlNode| {
            let thin = property(node, "size").and_then(KdlValue::as_i64).is_some_and(|rows| rows <= 3);
            in_rows && thin && children(node).iter().any(|child| name(child) == "plugin")
        };
        let (mut middle, others): (Vec<KdlNode>, Vec<KdlNode>) =
            std::mem::take(nodes_mut(tab)).into_iter().partition(|node| self.is_pane(node));
        let top: Vec<KdlNode> = middle.drain(..middle.iter().take_while(is_bar).count()).collect();
        let bottom = middle.split_off(middle.len() - middle.iter().rev().take_while(is_bar).count());

        let mut rest = match middle.as_slice() {
            [only] if name(only) == "pane" && property(only, "size").is_none() => middle.remove(0),
            _ => pane(middle),
        };
        if let Some(direction) =
            direction.filter(|_| children(&rest).len() > 1 && property(&rest, "split_direction").is_none())
        {
            rest.insert("split_direction", direction);
        }
        let mut split = pane(match self.side {
            Side::Left => vec![self.sidebar.clone(), rest],
            Side::Right => vec![rest, self.sidebar.clone()],
        });
        split.insert("split_direction", "vertical");
        *nodes_mut(tab) = top.into_iter().chain([split]).chain(bottom).chain(others).collect();
    }
}

fn fill_children(node: &mut KdlNode) {
    if name(node) == "children" {
        *node = pane(Vec::new());
    }
    node.children_mut().iter_mut().flat_map(|inner| inner.nodes_mut()).for_each(fill_children);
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
