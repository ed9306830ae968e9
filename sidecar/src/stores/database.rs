//! Reads a store that is one SQLite database.

use std::fmt::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, anyhow};
use rusqlite::{Connection, ErrorCode, OpenFlags, Row};
use zentry_engine::text;
use zentry_engine::transcript::{About, Depth, Digest, Format, Reader, message_table};
use zentry_wire::Millis;

use super::log::Stamp;
use super::{Conversation, Listing, Store, cannot_read};

const BUSY_TIMEOUT: Duration = Duration::from_millis(200);

fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

pub fn open(path: &Path) -> rusqlite::Result<Connection> {
    let mut uri = String::from("file:");
    for byte in path.as_os_str().as_bytes() {
        let _ = write!(uri, "%{byte:02X}");
    }
    // Even a reader creates a write-ahead log and leaves it behind. With none there, no writer has the database open.
    if !["-wal", "-journal"].iter().any(|suffix| with_suffix(path, suffix).exists()) {
        uri.push_str("?immutable=1");
    }
    let connection = Connection::open_with_flags(uri, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    Ok(connection)
}

pub fn explain(path: &Path, error: &rusqlite::Error) -> String {
    let cause = match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => "it is locked; try again".into(),
        Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => format!("it is damaged ({error})"),
        Some(ErrorCode::Unknown) | None => "it is from a version that this Zentry does not know; update Zentry".into(),
        Some(_) => error.to_string(),
    };
    cannot_read(path, cause)
}

pub fn list(store: &Store, id: Option<&str>, since: Millis) -> Listing {
    let mut listing = Listing::default();
    for path in store.files.find(None, &mut listing.warnings).into_iter().filter(|path| path.is_file()) {
        let mut read = || -> rusqlite::Result<()> {
            let connection = open(&path)?;
            let mut sessions = connection.prepare(message_table::SESSIONS)?;
            let mut rows = sessions.query((i64::try_from(since).unwrap_or(i64::MAX), id))?;
            while let Some(row) = rows.next()? {
                listing.conversations.extend(conversation(store, row, &path));
            }
            Ok(())
        };
        if let Err(error) = read() {
            listing.warnings.push(explain(&path, &error));
        }
    }
    listing
}

fn conversation(store: &Store, row: &Row, path: &Path) -> Option<Conversation> {
    let string = |column: usize| row.get::<_, String>(column).ok().filter(|text| !text.is_empty());
    let line = |column: usize| string(column).map(|text| text::one_line(&text, 200));
    let time = |column: usize| row.get::<_, i64>(column).ok().and_then(|time| time.try_into().ok());
    let about = About {
        id: None,
        title: line(1),
        cwd: string(2).map(|cwd| text::path(&cwd)),
        created: time(3),
        updated: time(4),
        is_subagent: row.get(5).unwrap_or(false),
        first_prompt: line(6),
        parent: line(7),
    };
    Some(store.conversation(line(0)?, about, path.into()))
}

pub fn read(connection: &Connection, format: &Format, conversation: &Conversation) -> rusqlite::Result<Digest> {
    let mut reader = Reader::new(format, Depth::Everything);
    feed(connection, &mut reader, conversation).map(|()| reader.digest)
}

pub fn feed(connection: &Connection, reader: &mut Reader, conversation: &Conversation) -> rusqlite::Result<()> {
    reader.digest.calls.fork_at(conversation.created);
    for query in message_table::RECORDS {
        let mut statement = connection.prepare_cached(query)?;
        let mut rows = statement.query([&conversation.id])?;
        while let Some(row) = rows.next()? {
            reader.read_line(Some(row.get_ref(0)?.as_bytes().unwrap_or_default()));
        }
    }
    Ok(())
}

/// Follows one conversation. It holds no connection between polls, so it never keeps the agent waiting.
pub struct Session {
    pub conversation: Conversation,
    pub digest: Digest,
    stamps: Option<[Option<Stamp>; 2]>,
    version: Option<String>,
}

impl Session {
    pub fn new(conversation: Conversation) -> Self {
        Self { conversation, digest: Digest::default(), stamps: None, version: None }
    }

    pub fn catch_up(&mut self, format: &Format) -> Result<()> {
        let path = self.conversation.path.clone();
        let stamps = [Stamp::of(&path).ok(), Stamp::of(&with_suffix(&path, "-wal")).ok()];
        if self.stamps != Some(stamps) {
            let settled = stamps.iter().flatten().all(|stamp| stamp.is_settled());
            self.read_if_changed(format).map_err(|error| anyhow!(explain(&path, &error)))?;
            self.stamps = settled.then_some(stamps);
        }
        Ok(())
    }

    /// The files change for every conversation, so ask about this one before reading it.
    fn read_if_changed(&mut self, format: &Format) -> rusqlite::Result<()> {
        let connection = open(&self.conversation.path)?;
        let version = connection.query_row(message_table::VERSION, [&self.conversation.id], |row| row.get(0))?;
        if self.version != version {
            (self.digest, self.version) = (read(&connection, format, &self.conversation)?, version);
        }
        Ok(())
    }
}
