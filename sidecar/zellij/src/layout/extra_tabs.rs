//! Adds named tabs to a layout, each as Zellij would make a new tab from it.

use kdl::KdlNode;

use super::nodes::*;

const NEW: &str = "zentry-new-tab";
const FIRST: &str = "zentry-first-tab";
/// Zellij refuses these on a layout that has tabs.
const TAB_PROPERTIES: [&str; 3] = ["name", DIRECTION, "hide_floating_panes"];

pub fn add(layout: &mut KdlNode, names: &[&str]) {
    if names.is_empty() {
        return;
    }
    let templates = Templates::of(children(layout));
    if !children(layout).iter().any(|node| templates.is_tab(node)) {
        make_first_tab(layout, &templates);
    }
    let new = as_template(layout, NEW);
    let is_there = |wanted: &str| {
        let mut tabs = children(layout).iter().filter(|node| templates.is_tab(node) || name(node) == FIRST);
        tabs.any(|tab| text_property(tab, "name") == Some(wanted))
    };
    let tabs: Vec<KdlNode> = names.iter().filter(|name| !is_there(name)).map(|name| tab(NEW, Some(name))).collect();
    children_mut(layout).extend([new].into_iter().chain(tabs));
}

/// What a new tab is made from, as a template of this name.
fn as_template(layout: &KdlNode, named: &str) -> KdlNode {
    match child(layout, NEW_TAB_TEMPLATE).or_else(|| child(layout, DEFAULT_TEMPLATE)) {
        Some(source) => tab_template(named, children(source).to_vec(), is_vertical(source)),
        None => tab_template(named, vec![KdlNode::new("pane")], false),
    }
}

fn tab(template: &str, named: Option<&str>) -> KdlNode {
    let mut tab = KdlNode::new(template);
    if let Some(named) = named {
        tab.insert("name", named);
    }
    tab
}

/// A layout has either panes or tabs.
fn make_first_tab(layout: &mut KdlNode, templates: &Templates) {
    let (first_tab, is_vertical) = (tab(FIRST, text_property(layout, "name")), is_vertical(layout));
    let is_content = |node: &KdlNode| templates.is_pane(node) || name(node) == "floating_panes";
    let (content, mut rest): (Vec<KdlNode>, Vec<KdlNode>) =
        std::mem::take(children_mut(layout)).into_iter().partition(is_content);
    rest.retain(|node| !TAB_PROPERTIES.contains(&name(node)));
    layout.entries_mut().retain(|entry| entry.name().is_none_or(|key| !TAB_PROPERTIES.contains(&key.value())));
    *children_mut(layout) = rest;

    let first = if content.iter().any(|node| templates.is_pane(node)) {
        tab_template(FIRST, content, is_vertical)
    } else {
        let mut first = as_template(layout, FIRST);
        children_mut(&mut first).extend(content);
        first
    };
    if child(layout, NEW_TAB_TEMPLATE).or_else(|| child(layout, DEFAULT_TEMPLATE)).is_none() {
        let mut for_new_tabs = first.clone();
        for_new_tabs.set_name(NEW_TAB_TEMPLATE);
        children_mut(layout).push(for_new_tabs);
    }
    children_mut(layout).extend([first, first_tab]);
}
