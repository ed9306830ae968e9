//! The rows as the sidecar last told them.

use std::collections::{BTreeMap, BTreeSet};

use zentry_wire::plugin::{Context, History, KeyAction, Row, Update, key_sequence};

#[derive(Debug, Default)]
pub struct Board {
    /// In the sidebar's order, since it is drawn far more often than they change.
    rows: Vec<Row>,
    tasks: BTreeMap<String, Row>,
    pub context: Context,
    /// `None` until the sidecar has answered a search.
    pub history: Option<History>,
}

impl Board {
    pub fn apply(&mut self, mut update: Update) {
        if update == Update::default() {
            return;
        }
        // Most changes leave a row in its place, and sorting hundreds of rows takes milliseconds here.
        if !update.reset {
            update.rows = update.rows.into_iter().filter_map(|row| self.replace(row)).collect();
        }
        let has_moved = update.context.as_ref().is_some_and(|context| context.session != self.context.session);
        if let Some(context) = update.context {
            self.context = context;
        }
        if !(update.reset || has_moved) && update.rows.is_empty() && update.gone.is_empty() {
            return;
        }
        let outdated: BTreeSet<&String> = update.rows.iter().map(|row| &row.id).chain(&update.gone).collect();
        let stays = |id: &String| !update.reset && !outdated.contains(id);
        let mut rows = std::mem::take(&mut self.rows);
        rows.retain(|row| stays(&row.id));
        self.tasks.retain(|id, _| stays(id));
        for row in update.rows {
            match row.task {
                Some(_) => drop(self.tasks.insert(row.id.clone(), row)),
                None => rows.push(row),
            }
        }
        rows.sort_by(|a, b| self.place(a).cmp(&self.place(b)));
        self.rows = rows;
    }

    /// Gives the row back unless it has taken the place of its older self.
    fn replace(&mut self, row: Row) -> Option<Row> {
        match self.rows.binary_search_by(|old| self.place(old).cmp(&self.place(&row))) {
            Ok(at) if row.task.is_none() => self.rows[at] = row,
            _ => return Some(row),
        }
        None
    }

    fn place<'a>(&self, row: &'a Row) -> impl Ord + use<'a> {
        (
            self.is_elsewhere(row),
            &row.session,
            row.group.is_empty(),
            &row.group,
            row.worktree(),
            row.tab,
            row.pane,
            &row.id,
        )
    }

    /// Those that are panes.
    pub fn rows(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter()
    }

    pub fn tasks(&self) -> impl Iterator<Item = &Row> {
        self.tasks.values()
    }

    pub fn all(&self) -> impl Iterator<Item = &Row> {
        self.rows().chain(self.tasks())
    }

    /// What the sidebar's and the switcher's counts are of.
    pub fn counted(&self) -> impl Iterator<Item = &Row> {
        self.all()
    }

    /// A task's session is its host, and empty on this machine.
    pub fn is_elsewhere(&self, row: &Row) -> bool {
        !row.session.is_empty() && (row.task.is_some() || row.session != self.context.session)
    }

    pub fn key(&self, action: KeyAction) -> Option<String> {
        key_sequence(&self.context.keys, action)
    }
}
