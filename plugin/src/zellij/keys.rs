//! Binds Zentry's keys for this instance's client, in memory only, and never over one of the user's.

use zellij_tile::shim;
use zentry_wire::plugin::{Binding, KEY_PIPE, KeyAction, PluginEvent};

use super::decode::{BoundKey, Keymap};
use super::key::spelled;

struct Known {
    bound: BoundKey,
    spelled: String,
}

#[derive(Default)]
pub struct Keys {
    wanted: Option<Vec<Binding>>,
    /// The client's bindings.
    known: Option<Vec<Known>>,
    /// What this instance has bound, for undoing.
    ours: Vec<String>,
    /// An order has come since the last binding.
    ordered: bool,
}

impl Keys {
    pub fn want(&mut self, bindings: Vec<Binding>) {
        (self.wanted, self.ordered) = (Some(bindings), true);
    }

    pub fn after_leader(&self, key: &str) -> Option<KeyAction> {
        let mut letters = self.wanted.iter().flatten().filter(|binding| binding.follows_leader());
        letters.find(|binding| binding.key == key).map(|binding| binding.action)
    }

    /// An earlier plugin's keys stay bound to this instance until the client attaches again.
    pub fn has_own_key(&self, action: KeyAction) -> bool {
        self.wanted.as_ref().is_none_or(|wanted| wanted.iter().any(|it| it.action == action && !it.follows_leader()))
    }

    /// Zellij does not say which plugin a key messages, so the sidecar looks for those in the user's file.
    pub fn learn(&mut self, keymap: &Keymap) {
        let known = keymap.keys().into_iter().map(|bound| Known { spelled: spelled(&bound.key), bound });
        self.known = Some(known.collect());
    }

    /// Binds if it was ordered to, or if a reload of the configuration has dropped a key.
    pub fn bind(&mut self, plugin: u32) -> Option<PluginEvent> {
        let (wanted, known) = (self.wanted.as_ref()?, self.known.as_ref()?);
        let (taken, free): (Vec<&Binding>, Vec<&Binding>) = wanted
            .iter()
            .filter(|binding| !binding.follows_leader())
            .partition(|binding| known.iter().any(|it| it.bound.is_users && it.spelled == binding.key));
        let names = |list: &[&Binding]| -> Vec<String> { list.iter().map(|binding| binding.key.clone()).collect() };
        let keys = names(&free);
        let dropped = keys.iter().any(|key| !known.iter().any(|it| it.spelled == *key));

        let is_stale =
            |it: &&Known| !it.bound.is_users && self.ours.contains(&it.spelled) && !keys.contains(&it.spelled);
        let stale: Vec<_> = known.iter().filter(is_stale).map(|it| (it.bound.mode, it.bound.key.clone())).collect();
        if !stale.is_empty() {
            shim::rebind_keys(stale, Vec::new(), false);
        }
        if std::mem::take(&mut self.ordered) || dropped {
            let binds: String = free.iter().map(|binding| bind_node(binding, plugin)).collect();
            shim::reconfigure(format!("keybinds {{\nshared {{\n{binds}}}\n}}\n"), false);
        }
        self.ours.clone_from(&keys);
        Some(PluginEvent::Bound { keys, taken: names(&taken) })
    }
}

fn bind_node(Binding { action, key }: &Binding, plugin: u32) -> String {
    let key = key.replace('\\', "\\\\").replace('"', "\\\"");
    format!(
        "bind \"{key}\" {{ MessagePluginId {plugin} {{ name \"{KEY_PIPE}\"; payload \"{}\"; }}; }}\n",
        action.name()
    )
}
