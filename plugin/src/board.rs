//! The rows as the sidecar last told them.

use std::collections::BTreeMap;

use zentry_wire::plugin::{Context, History, KeyAction, Row, Update};

#[derive(Debug, Default)]
pub struct Board {
    rows: BTreeMap<String, Row>,
    pub context: Context,
    /// `None` until the sidecar has answered a search.
    pub history: Option<History>,
}

impl Board {
    pub fn apply(&mut self, update: Update) {
        if update.reset {
            self.rows.clear();
        }
        for id in &update.gone {
            self.rows.remove(id);
        }
        self.rows.extend(update.rows.into_iter().map(|row| (row.id.clone(), row)));
        if let Some(context) = update.context {
            self.context = context;
        }
    }

    pub fn rows(&self) -> impl Iterator<Item = &Row> {
        self.rows.values().filter(|row| row.task.is_none())
    }

    pub fn tasks(&self) -> impl Iterator<Item = &Row> {
        self.rows.values().filter(|row| row.task.is_some())
    }

    pub fn is_elsewhere(&self, row: &Row) -> bool {
        row.session != self.context.session
    }

    pub fn key(&self, action: KeyAction) -> Option<&str> {
        self.context.keys.iter().find(|binding| binding.action == action).map(|binding| binding.key.as_str())
    }
}
