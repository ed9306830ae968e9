//! The nodes of a Zellij layout.

use kdl::{KdlEntry, KdlNode, KdlValue};

pub use crate::config::children;

pub const DEFAULT_TEMPLATE: &str = "default_tab_template";
pub const NEW_TAB_TEMPLATE: &str = "new_tab_template";
pub const TAB_TEMPLATE: &str = "tab_template";
pub const PANE_TEMPLATE: &str = "pane_template";
pub const DIRECTION: &str = "split_direction";

pub fn name(node: &KdlNode) -> &str {
    node.name().value()
}

/// Zellij takes both `size=1` and `{ size 1; }`.
pub fn property<'a>(node: &'a KdlNode, key: &str) -> Option<&'a KdlValue> {
    let as_child = || children(node).iter().find(|child| name(child) == key)?.entries().first();
    node.get(key).or_else(as_child).map(KdlEntry::value)
}

pub fn text_property<'a>(node: &'a KdlNode, key: &str) -> Option<&'a str> {
    property(node, key)?.as_string()
}

pub fn is_vertical(node: &KdlNode) -> bool {
    text_property(node, DIRECTION).is_some_and(|word| word.eq_ignore_ascii_case("vertical"))
}

pub fn children_mut(node: &mut KdlNode) -> &mut Vec<KdlNode> {
    node.ensure_children().nodes_mut()
}

/// Zellij takes the last.
pub fn child<'a>(node: &'a KdlNode, wanted: &str) -> Option<&'a KdlNode> {
    children(node).iter().rfind(|child| name(child) == wanted)
}

pub fn holds(node: &KdlNode, test: &impl Fn(&KdlNode) -> bool) -> bool {
    test(node) || children(node).iter().any(|child| holds(child, test))
}

/// Every node but a plugin's own settings.
pub fn visit(nodes: &mut [KdlNode], edit: &mut impl FnMut(&mut KdlNode)) {
    for node in nodes.iter_mut().filter(|node| name(node) != "plugin") {
        edit(node);
        node.children_mut().iter_mut().for_each(|inner| visit(inner.nodes_mut(), edit));
    }
}

/// It has braces only if it has children, since Zellij reads empty ones as one pane.
pub fn node(name: &str, inner: Vec<KdlNode>) -> KdlNode {
    let mut node = KdlNode::new(name);
    if !inner.is_empty() {
        *children_mut(&mut node) = inner;
    }
    node
}

pub fn tab_template(named: &str, inner: Vec<KdlNode>, is_vertical: bool) -> KdlNode {
    let mut template = node(TAB_TEMPLATE, inner);
    template.insert("name", named);
    if is_vertical {
        template.insert(DIRECTION, "vertical");
    }
    template
}

/// A layout's templates, whose names stand for panes and tabs.
pub struct Templates(Vec<KdlNode>);

impl Templates {
    pub fn of(nodes: &[KdlNode]) -> Self {
        Self(nodes.iter().filter(|node| [PANE_TEMPLATE, TAB_TEMPLATE].contains(&name(node))).cloned().collect())
    }

    pub fn find(&self, kind: &str, named: &str) -> Option<&KdlNode> {
        self.0.iter().find(|template| name(template) == kind && text_property(template, "name") == Some(named))
    }

    pub fn is_pane(&self, node: &KdlNode) -> bool {
        name(node) == "pane" || self.find(PANE_TEMPLATE, name(node)).is_some()
    }

    pub fn is_tab(&self, node: &KdlNode) -> bool {
        name(node) == "tab" || self.find(TAB_TEMPLATE, name(node)).is_some()
    }
}
