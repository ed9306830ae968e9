//! What the plugin's instances show.

use std::sync::Arc;

use zentry_wire::plugin::{Binding, Row, Settings};
use zentry_wire::quota::Meter;

/// One machine's rows. They are shared, so that those that have not changed compare by address.
pub type Rows = Arc<Vec<Arc<Row>>>;

#[derive(Debug, Default, PartialEq)]
pub struct Board {
    /// This machine's first, and then each remote's.
    pub machines: Vec<Rows>,
    pub warnings: Vec<String>,
    /// The session of each agent that waits to be restored.
    pub returning: Vec<String>,
    /// This machine's accounts that are in use.
    pub meters: Vec<Meter>,
    /// The keys to bind: those that the user's own configuration leaves free.
    pub keys: Vec<Binding>,
    pub settings: Settings,
}

impl Board {
    pub fn rows(&self) -> impl Iterator<Item = &Arc<Row>> {
        self.machines.iter().flat_map(|rows| rows.iter())
    }
}
