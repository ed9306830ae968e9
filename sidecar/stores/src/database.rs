//! Reads a store that is one SQLite database.

use std::fmt::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, anyhow};
use rusqlite::{Connection, ErrorCode, OpenFlags, Row};
use zentry_engine::text;
use zentry_engine::transcript::{About, Depth, Digest, Format, Reader, opencode, prompt};
use zentry_wire::Millis;

use super::log::Stamp;
use super::pattern::PathPattern;
use super::{Conversation, Listing, Store, cannot_read};

const BUSY_TIMEOUT: Duration = Duration::from_millis(200);

fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

fn stamps(path: &Path) -> [Option<Stamp>; 3] {
    ["", "-wal", "-journal"].map(|suffix| Stamp::of(&with_suffix(path, suffix)).ok())
}

/// Runs `read` on a connection of its own, and again if the first could not be trusted.
///
/// Even a reader creates a write-ahead log and leaves it behind. With none there no writer has the database open, so it
/// is read without locks. A writer that starts meanwhile shows in the files, and then the read is repeated with them.
pub fn query<T>(path: &Path, mut read: impl FnMut(&Connection) -> rusqlite::Result<T>) -> rusqlite::Result<T> {
    let before = stamps(path);
    if let [_, None, None] = before {
        let result = open(path, "?immutable=1").and_then(|connection| read(&connection));
        if stamps(path) == before {
            return result;
        }
    }
    read(&open(path, "")?)
}

fn open(path: &Path, options: &str) -> rusqlite::Result<Connection> {
    let mut uri = String::from("file:");
    for byte in path.as_os_str().as_bytes() {
        let _ = write!(uri, "%{byte:02X}");
    }
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    let connection = Connection::open_with_flags(uri + options, flags)?;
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

pub fn list(store: &Store, patterns: &[PathPattern], id: Option<&str>, since: Millis) -> Listing {
    let mut listing = Listing::default();
    let paths: Vec<PathBuf> = patterns.iter().flat_map(|pattern| pattern.find(None, &mut listing.warnings)).collect();
    for path in paths.into_iter().filter(|path| path.is_file()) {
        let read = query(&path, |connection| {
            let mut sessions = connection.prepare(opencode::SESSIONS)?;
            let since = i64::try_from(since).unwrap_or(i64::MAX);
            let rows = sessions.query_map((since, id), |row| Ok(conversation(store, row, &path)))?;
            let conversations: Vec<_> = rows.collect::<rusqlite::Result<_>>()?;
            // Older versions do not have that table.
            let unreadable: u32 = connection.query_row(opencode::UNREADABLE, [since], |row| row.get(0)).unwrap_or(0);
            Ok((conversations, unreadable))
        });
        match read {
            Ok((conversations, unreadable)) => {
                listing.conversations.extend(conversations.into_iter().flatten());
                let cause = format!("the messages of {unreadable} of its sessions are in a newer form; update Zentry");
                listing.warnings.extend((unreadable > 0).then(|| cannot_read(&path, cause)));
            }
            Err(error) => listing.warnings.push(explain(&path, &error)),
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
        continued_in: None,
        title: line(1),
        cwd: string(2).map(|cwd| text::path(&cwd)),
        created: time(3),
        updated: time(4),
        is_subagent: row.get(5).unwrap_or(false),
        first_prompt: string(6)
            .map(|text| text::one_line(&prompt::words(&text), 200))
            .filter(|words| !words.is_empty()),
        has_messages: row.get(8).unwrap_or(false),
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
    feed_rows(connection, reader, conversation, &opencode::RECORDS)
}

/// As [`read`], with the files that it edited.
fn read_with_edits(connection: &Connection, format: &Format, conversation: &Conversation) -> rusqlite::Result<Digest> {
    let mut reader = Reader::new(format, Depth::Everything);
    reader.digest.about.cwd = conversation.cwd.clone();
    feed_rows(connection, &mut reader, conversation, &[opencode::EDITS])?;
    feed(connection, &mut reader, conversation).map(|()| reader.digest)
}

fn feed_rows(
    connection: &Connection,
    reader: &mut Reader,
    conversation: &Conversation,
    queries: &[&str],
) -> rusqlite::Result<()> {
    for query in queries {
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
    stamps: Option<[Option<Stamp>; 3]>,
    version: Option<String>,
}

impl Session {
    pub fn new(conversation: Conversation) -> Self {
        Self { conversation, digest: Digest::default(), stamps: None, version: None }
    }

    pub fn catch_up(&mut self, format: &Format) -> Result<()> {
        let path = self.conversation.path.clone();
        let stamps = stamps(&path);
        if self.stamps != Some(stamps) {
            let settled = stamps.iter().flatten().all(|stamp| stamp.is_settled());
            self.read_if_changed(format).map_err(|error| anyhow!(explain(&path, &error)))?;
            self.stamps = settled.then_some(stamps);
        }
        Ok(())
    }

    /// The files change for every conversation, so ask about this one before reading it.
    fn read_if_changed(&mut self, format: &Format) -> rusqlite::Result<()> {
        let changed = query(&self.conversation.path, |connection| {
            let version = connection.query_row(opencode::VERSION, [&self.conversation.id], |row| row.get(0))?;
            let digest = (self.version != version).then(|| read_with_edits(connection, format, &self.conversation));
            Ok(digest.transpose()?.map(|digest| (digest, version)))
        })?;
        if let Some(changed) = changed {
            (self.digest, self.version) = changed;
        }
        Ok(())
    }
}
