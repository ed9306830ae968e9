//! The rows as the sidecar last told them.

use std::collections::BTreeMap;

use zentry_wire::plugin::{Context, History, KeyAction, Row, Update};

#[derive(Debug, Default)]
pub struct Board {
    rows: BTreeMap<String, Row>,
    tasks: BTreeMap<String, Row>,
    pub context: Context,
    /// `None` until the sidecar has answered a search.
    pub history: Option<History>,
}

impl Board {
    pub fn apply(&mut self, update: Update) {
        if update.reset {
            self.rows.clear();
            self.tasks.clear();
        }
        for id in &update.gone {
            self.rows.remove(id);
            self.tasks.remove(id);
        }
        for row in update.rows {
            if row.task.is_some() { &mut self.tasks } else { &mut self.rows }.insert(row.id.clone(), row);
        }
        if let Some(context) = update.context {
            self.context = context;
        }
    }

    pub fn rows(&self) -> impl Iterator<Item = &Row> {
        self.rows.values()
    }

    pub fn tasks(&self) -> impl Iterator<Item = &Row> {
        self.tasks.values()
    }

    pub fn is_elsewhere(&self, row: &Row) -> bool {
        row.session != self.context.session
    }

    pub fn key(&self, action: KeyAction) -> Option<&str> {
        self.context.keys.iter().find(|binding| binding.action == action).map(|binding| binding.key.as_str())
    }
}
