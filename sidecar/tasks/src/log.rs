//! Output on disk, in numbered segments of which the last two are kept.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::files;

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
    /// A segment is full when it reaches either limit.
    most_lines: u64,
    most_bytes: u64,
}

fn segment(stem: &Path, number: u64) -> PathBuf {
    stem.with_extension(number.to_string())
}

impl Log {
    pub fn create(stem: PathBuf, most_lines: u64, most_bytes: u64) -> io::Result<Self> {
        let file = files::create(&segment(&stem, 0))?;
        Ok(Self { stem, file, position: Position::default(), lines: 0, most_lines, most_bytes })
    }

    pub fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        if bytes.is_empty() {
            return Ok(());
        }
        if self.lines > self.most_lines || self.position.bytes >= self.most_bytes {
            let next = self.position.segment + 1;
            self.file = files::create(&segment(&self.stem, next))?;
            (self.position, self.lines) = (Position { segment: next, bytes: 0 }, 0);
            if let Some(oldest) = next.checked_sub(2) {
                fs::remove_file(segment(&self.stem, oldest)).ok();
            }
        }
        if let Err(error) = self.file.write_all_at(bytes, self.position.bytes) {
            // A partial write to a full disk may end inside a character, so it is removed.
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

pub struct RawOutput {
    pub bytes: Vec<u8>,
    /// Earlier output is missing.
    pub truncated: bool,
}

/// The last `most` bytes of what is kept up to `end`.
pub fn read(stem: &Path, end: Position, most: u64) -> RawOutput {
    let (mut bytes, mut truncated) = (Vec::new(), end.segment > 1);
    let mut load = |number: u64, length: u64, most: u64| {
        let mut file = files::open(&segment(stem, number))?;
        let length = length.min(file.metadata()?.len());
        let start = file.seek(SeekFrom::Start(length.saturating_sub(most)))?;
        file.take(length - start).read_to_end(&mut bytes)?;
        io::Result::Ok(start > 0)
    };
    if let Some(older) = end.segment.checked_sub(1) {
        truncated |= load(older, u64::MAX, most.saturating_sub(end.bytes)).unwrap_or(true);
    }
    truncated |= load(end.segment, end.bytes, most).unwrap_or(true);
    RawOutput { bytes, truncated }
}
