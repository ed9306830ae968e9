//! Binds Zentry's keys for this instance's client, in memory only, and never over one of the user's.

use zellij_tile::prelude::actions::Action;
use zellij_tile::prelude::*;
use zentry_wire::plugin::{Binding, Event, KEY_PIPE};

#[derive(Default)]
pub struct Keys {
    wanted: Option<Vec<Binding>>,
    /// The client's bindings, and whether each is to something other than a plugin.
    known: Option<Vec<(InputMode, KeyWithModifier, bool)>>,
    /// What this instance has bound, for undoing.
    ours: Vec<KeyWithModifier>,
    /// An order has come since the last binding.
    ordered: bool,
}

impl Keys {
    pub fn want(&mut self, bindings: Vec<Binding>) {
        (self.wanted, self.ordered) = (Some(bindings), true);
    }

    /// Zellij does not say which plugin a key messages, so the sidecar looks for those in the user's file.
    pub fn learn(&mut self, keybinds: &KeybindsVec) {
        let is_theirs = |actions: &[Action]| actions.iter().any(|action| !matches!(action, Action::KeybindPipe { .. }));
        let bindings = keybinds
            .iter()
            .flat_map(|(mode, keys)| keys.iter().map(|(key, actions)| (*mode, key.clone(), is_theirs(actions))));
        self.known = Some(bindings.collect());
    }

    /// Binds if it was ordered to, or if a reload of the configuration has dropped a key.
    pub fn bind(&mut self, plugin: u32) -> Option<Event> {
        let (wanted, known) = (self.wanted.as_ref()?, self.known.as_ref()?);
        let parsed = wanted.iter().filter_map(|binding| Some((binding, binding.key.parse::<KeyWithModifier>().ok()?)));
        let (taken, free): (Vec<_>, Vec<_>) =
            parsed.partition(|(_, key)| known.iter().any(|(_, other, theirs)| other == key && *theirs));
        let keys: Vec<KeyWithModifier> = free.iter().map(|(_, key)| key.clone()).collect();
        let dropped = keys.iter().any(|key| !known.iter().any(|(_, other, _)| other == key));

        let is_stale = |key: &KeyWithModifier| self.ours.contains(key) && !keys.contains(key);
        let stale: Vec<_> = known
            .iter()
            .filter(|(_, key, theirs)| !theirs && is_stale(key))
            .map(|(mode, key, _)| (*mode, key.clone()))
            .collect();
        if !stale.is_empty() {
            rebind_keys(stale, Vec::new(), false);
        }
        if std::mem::take(&mut self.ordered) || dropped {
            let binds: String = free.iter().map(|(binding, _)| bind_node(binding, plugin)).collect();
            reconfigure(format!("keybinds {{\nshared {{\n{binds}}}\n}}\n"), false);
        }
        self.ours = keys;
        let names =
            |list: &[(&Binding, KeyWithModifier)]| list.iter().map(|(binding, _)| binding.key.clone()).collect();
        Some(Event::Bound { keys: names(&free), taken: names(&taken) })
    }
}

fn bind_node(Binding { action, key }: &Binding, plugin: u32) -> String {
    let key = key.replace('\\', "\\\\").replace('"', "\\\"");
    format!(
        "bind \"{key}\" {{ MessagePluginId {plugin} {{ name \"{KEY_PIPE}\"; payload \"{}\"; }}; }}\n",
        action.name()
    )
}
