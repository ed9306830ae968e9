//! The `[keys]` section. An action has a letter that follows the leader, or a key of its own.

use std::env;

use serde::{Deserialize, Deserializer, Serialize};
use zentry_engine::user_file::Fault;
use zentry_wire::plugin::{Binding, KeyAction};
use zentry_zellij::config::ZellijConfig;
use zentry_zellij::key_clash;

use super::{Key, values};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Keys {
    #[serde(deserialize_with = "values::leader")]
    leader: Option<Key>,
    #[serde(deserialize_with = "values::key")]
    switcher: Option<Key>,
    #[serde(deserialize_with = "values::key")]
    next: Option<Key>,
    #[serde(deserialize_with = "values::key")]
    fork: Option<Key>,
    #[serde(deserialize_with = "values::key")]
    history: Option<Key>,
    /// This and the next two are `None` if the file does not name them.
    #[serde(default, deserialize_with = "given")]
    back: Option<Option<Key>>,
    #[serde(default, deserialize_with = "given")]
    new: Option<Option<Key>>,
    #[serde(default, deserialize_with = "given")]
    sidebar: Option<Option<Key>>,
}

fn given<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Option<Key>>, D::Error> {
    values::key(deserializer).map(Some)
}

/// Shells, editors and agents between them bind all the usual keys with Ctrl or Alt, and F1 to F12.
fn default_leader() -> Option<Key> {
    // Apple's Terminal sends Shift F5 as F13, which Zellij cannot bind.
    let is_apples = env::var_os("TERM_PROGRAM").is_some_and(|name| name == "Apple_Terminal");
    if is_apples { "F5" } else { "Shift F5" }.parse().ok()
}

impl Default for Keys {
    fn default() -> Self {
        let [switcher, next, fork, history] = ["a", "w", "f", "h"].map(|letter| letter.parse().ok());
        let mut keys =
            Self { leader: default_leader(), switcher, next, fork, history, back: None, new: None, sidebar: None };
        keys.add_free_letters();
        keys
    }
}

impl Keys {
    fn list(&self) -> impl Iterator<Item = (KeyAction, &Key)> {
        let first = [&self.leader, &self.switcher, &self.next, &self.fork, &self.history].map(Option::as_ref);
        let later = [&self.back, &self.new, &self.sidebar].map(|key| key.as_ref()?.as_ref());
        KeyAction::ALL.into_iter().zip(first.into_iter().chain(later)).filter_map(|(action, key)| Some((action, key?)))
    }

    pub fn bindings(&self) -> impl Iterator<Item = Binding> {
        self.list().map(|(action, key)| Binding { action, key: key.to_string() })
    }

    /// A key that the user gave to an action stays that action's. Returns a warning if letters are left with no leader.
    pub(super) fn give_up_default_leader(&mut self) -> Option<String> {
        let default = default_leader().filter(|default| self.leader.as_ref() == Some(default))?;
        let (owner, _) = self.list().find(|(action, key)| *action != KeyAction::Leader && **key == default)?;
        self.leader = None;
        let warning = format!("{default} is keys.{}, so there is no leader; set keys.leader", owner.name());
        self.has_letters().then_some(warning)
    }

    /// These defaults take no letter that the user gave to another action, and bind no leader that the user does without.
    pub(super) fn add_free_letters(&mut self) {
        let is_free = |letter: &Key| self.has_letters() && self.list().all(|(_, key)| key != letter);
        let [back, new, sidebar] = ["b", "n", "s"].map(|letter| letter.parse().ok().filter(is_free));
        self.back.get_or_insert(back);
        self.new.get_or_insert(new);
        self.sidebar.get_or_insert(sidebar);
    }

    fn has_letters(&self) -> bool {
        self.list().any(|(_, key)| key.is_letter())
    }

    pub(super) fn check(&self) -> Result<(), Fault> {
        for (action, key) in self.list() {
            if let Some((other, _)) = self.list().find(|(other, same)| *other > action && *same == key) {
                let (first, second) = (action.name(), other.name());
                return Err(Fault::new(format!("`{key}` is both keys.{first} and keys.{second}; change one")));
            }
        }
        Ok(())
    }

    /// As [`Self::against`], with the user's own Zellij configuration. Zellij reports any fault in that file.
    pub fn against_users_bindings(&self) -> (Vec<Binding>, Vec<String>) {
        self.against(&ZellijConfig::load().unwrap_or_default())
    }

    /// The keys that are free to use, and a warning for each that is not.
    pub fn against(&self, zellij: &ZellijConfig) -> (Vec<Binding>, Vec<String>) {
        let needed = self.list().filter(|(action, _)| *action != KeyAction::Leader || self.has_letters());
        let (taken, free): (Vec<_>, Vec<_>) = needed.partition(|(_, key)| !key.is_letter() && zellij.binds(key));
        let free = free.into_iter().map(|(action, key)| Binding { action, key: key.to_string() });
        (free.collect(), taken.into_iter().map(|(_, key)| key_clash(key)).collect())
    }
}
