//! An agent's log that is kept in SQLite.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use rusqlite::{Connection, OpenFlags, named_params};
use zentry_engine::fact::WatchedAgent;
use zentry_platform::clock;
use zentry_wire::Millis;

/// Keeps the query from reading a long-lived process's whole log.
const RECENT: Millis = 600_000;

/// The id and time that the query gives, if it gives just one.
pub fn only_row(path: &Path, query: &str, subject: &WatchedAgent) -> Result<Option<(String, Millis)>> {
    let database = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    database.busy_timeout(Duration::from_millis(100))?;
    let since = subject.started.max(clock::now().saturating_sub(RECENT)) as i64;
    let mut statement = database.prepare(query)?;
    let rows = statement.query_map(named_params! {":pid": subject.worker.pid, ":since": since}, |row| {
        Ok((row.get::<_, String>(0)?, row.get::<_, i64>(1)?.unsigned_abs()))
    })?;
    let mut rows = rows.take(2).collect::<Result<Vec<_>, _>>()?;
    Ok(rows.pop().filter(|_| rows.is_empty()))
}
