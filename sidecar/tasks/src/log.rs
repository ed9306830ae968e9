//! Output on disk, in numbered segments of which the last two are kept.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Position {
    pub segment: u64,
    pub bytes: u64,
}

pub struct Log {
    stem: PathBuf,
    file: File,
    pub position: Position,
    lines: u64,
    /// A segment is full at either.
    most_lines: u64,
    most_bytes: u64,
}

fn segment(stem: &Path, number: u64) -> PathBuf {
    stem.with_extension(number.to_string())
}

impl Log {
    pub fn create(stem: PathBuf, most_lines: u64, most_bytes: u64) -> io::Result<Self> {
        let file = File::create(segment(&stem, 0))?;
        Ok(Self { stem, file, position: Position::default(), lines: 0, most_lines, most_bytes })
    }

    pub fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        if bytes.is_empty() {
            return Ok(());
        }
        if self.lines > self.most_lines || self.position.bytes >= self.most_bytes {
            let next = self.position.segment + 1;
            self.file = File::create(segment(&self.stem, next))?;
            (self.position, self.lines) = (Position { segment: next, bytes: 0 }, 0);
            if let Some(oldest) = next.checked_sub(2) {
                fs::remove_file(segment(&self.stem, oldest)).ok();
            }
        }
        if let Err(error) = self.file.write_all_at(bytes, self.position.bytes) {
            // What a full disk took of it may end inside a character.
            self.file.set_len(self.position.bytes).ok();
            return Err(error);
        }
        self.position.bytes += bytes.len() as u64;
        self.lines += memchr::memchr_iter(b'\n', bytes).count() as u64;
        Ok(())
    }

    pub fn erase(&mut self) -> io::Result<()> {
        let last = self.position.segment;
        if self.position != Position::default() {
            *self = Self::create(self.stem.clone(), self.most_lines, self.most_bytes)?;
            (last.saturating_sub(1).max(1)..=last).for_each(|number| _ = fs::remove_file(segment(&self.stem, number)));
        }
        Ok(())
    }
}

/// Where the log ends, as its files tell.
pub fn end(stem: &Path) -> Position {
    let position = |entry: fs::DirEntry| {
        let path = Some(entry.path()).filter(|path| path.file_stem() == stem.file_name())?;
        Some(Position { segment: path.extension()?.to_str()?.parse().ok()?, bytes: entry.metadata().ok()?.len() })
    };
    let entries = stem.parent().into_iter().flat_map(fs::read_dir).flatten().flatten();
    entries.filter_map(position).max_by_key(|position| position.segment).unwrap_or_default()
}

/// What is kept up to `end`, and whether anything before it is gone.
pub fn read(stem: &Path, end: Position) -> (Vec<u8>, bool) {
    let load = |number| fs::read(segment(stem, number)).ok();
    let (older, newer) = (end.segment.checked_sub(1).map_or(Some(Vec::new()), load), load(end.segment));
    let dropped = end.segment > 1 || older.is_none() || newer.is_none();
    let mut bytes = older.unwrap_or_default();
    let mut newer = newer.unwrap_or_default();
    newer.truncate(end.bytes as usize);
    bytes.append(&mut newer);
    (bytes, dropped)
}
