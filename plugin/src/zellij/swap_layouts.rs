//! Sets a tab's swap layouts. Zellij does that only for the tab that a client is in.

use std::collections::BTreeMap;

use zellij_tile::prelude::LayoutInfo;
use zellij_tile::shim;
use zentry_wire::plugin::PluginEvent;

#[derive(Default)]
pub struct SwapLayouts {
    /// The tab that Zellij is setting them for.
    pending: Option<u32>,
}

fn is_in(tab: u32) -> bool {
    // A busy Zellij leaves a question unanswered after 100 ms.
    (0..8).find_map(|_| shim::get_focused_pane_info().ok()).is_some_and(|(focused, _)| focused == tab as usize)
}

impl SwapLayouts {
    /// Returns the outcome if it is known at once.
    pub fn set(&mut self, tab: u32, layout: String) -> Option<PluginEvent> {
        if !is_in(tab) {
            return Some(PluginEvent::SwapLayoutsSet { succeeded: false });
        }
        self.pending = Some(tab);
        let (keep_terminals, keep_plugins, only_this_tab) = (true, true, true);
        let layout = LayoutInfo::Stringified(layout);
        shim::override_layout(layout, keep_terminals, keep_plugins, only_this_tab, BTreeMap::new());
        None
    }

    pub fn finish(&mut self) -> Option<PluginEvent> {
        self.pending.take().map(|tab| PluginEvent::SwapLayoutsSet { succeeded: is_in(tab) })
    }
}
