//! Follows a file that grows, and notices when it has become another file.

use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rustix::fs::{Mode, OFlags};
use serde::{Deserialize, Serialize};
use zentry_engine::transcript::{Companion, Digest};
use zentry_platform::files;
use zentry_wire::Millis;

use super::{cannot_read, packed, pattern};

pub const CHUNK: usize = 128 << 10;
const SAMPLE: u64 = 512;
const MAX_COMPANION: usize = 4 << 20;

/// Changes when a file does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    inode: u64,
    pub len: u64,
    modified_ns: u64,
}

impl Stamp {
    pub fn of(path: &Path) -> io::Result<Self> {
        path.metadata().map(|metadata| Self::from(&metadata))
    }

    pub fn modified(self) -> Millis {
        self.modified_ns / 1_000_000
    }

    /// Whether this may be the `earlier` file with more appended.
    pub fn may_continue(self, earlier: Self) -> bool {
        self.inode == earlier.inode && self.len > earlier.len
    }

    /// File times are coarse, so a file that has only just changed can change again under the same stamp.
    pub fn is_settled(self) -> bool {
        let modified = UNIX_EPOCH + Duration::from_nanos(self.modified_ns);
        !modified.elapsed().is_ok_and(|age| age < Duration::from_millis(50))
    }
}

impl From<&Metadata> for Stamp {
    fn from(metadata: &Metadata) -> Self {
        let modified = metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        Self { inode: metadata.ino(), len: metadata.len(), modified_ns: modified.unwrap_or_default().as_nanos() as u64 }
    }
}

pub fn born(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.created().ok()
}

/// Opens a regular file, without waiting for the writer of a named pipe.
pub fn open(path: &Path) -> io::Result<File> {
    let file = File::from(rustix::fs::open(path, OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty())?);
    if file.metadata()?.is_file() { Ok(file) } else { Err(io::Error::other("it is not a regular file")) }
}

/// Reads on until the end, or until `each` says `false`.
pub fn read_chunks(mut file: impl Read, size: usize, mut each: impl FnMut(&[u8]) -> bool) -> io::Result<()> {
    let mut chunk = vec![0; size];
    loop {
        match file.read(&mut chunk) {
            Ok(length) if length == 0 || !each(&chunk[..length]) => return Ok(()),
            Err(error) if error.kind() != io::ErrorKind::Interrupted => return Err(error),
            _ => {}
        }
    }
}

/// A companion that is not there is no fault: agents write them at different moments.
pub fn read_companion(transcript: &Path, companion: &Companion, digest: &mut Digest) -> Result<(), String> {
    let path = transcript.with_file_name(companion.path);
    match files::read_limited(&path, MAX_COMPANION) {
        Ok(bytes) => (companion.read)(&zentry_engine::text::decode(&bytes).text, digest)
            .ok_or_else(|| cannot_read(&path, "it is damaged, or from a version that this Zentry does not know")),
        Err(error) if pattern::is_absent(&error) => Ok(()),
        Err(error) => Err(cannot_read(&path, error)),
    }
}

#[derive(Debug)]
pub struct Log {
    pub path: PathBuf,
    offset: u64,
    stamp: Option<Stamp>,
    /// The first and last bytes that were read. A file rewritten in place keeps its inode, but not these.
    sample: Vec<u8>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Progress {
    CaughtUp,
    /// The file was replaced. Nothing was read, and earlier results are invalid.
    Replaced,
}

impl Log {
    pub fn new(path: PathBuf) -> Self {
        Self { path, offset: 0, stamp: None, sample: Vec::new() }
    }

    pub fn read_new(&mut self, mut each: impl FnMut(&[u8])) -> io::Result<Progress> {
        if self.stamp == Some(Stamp::of(&self.path)?) {
            return Ok(Progress::CaughtUp);
        }
        let mut file = open(&self.path)?;
        let stamp = Stamp::from(&file.metadata()?);
        if packed::is_packed(&self.path) {
            if self.stamp.is_some() {
                return Ok(Progress::Replaced);
            }
            self.stamp = Some(stamp);
            let read = packed::read_lines(&self.path, &file, CHUNK, |chunk| {
                each(chunk);
                true
            });
            return read.map(|()| Progress::CaughtUp);
        }
        let same_file = |known: Stamp| known.inode == stamp.inode && stamp.len >= self.offset;
        if self.offset > 0 && !(self.stamp.is_some_and(same_file) && self.sample == self.take_sample(&file)?) {
            return Ok(Progress::Replaced);
        }
        file.seek(SeekFrom::Start(self.offset))?;
        let new = stamp.len - self.offset;
        read_chunks((&file).take(new), new.min(CHUNK as u64) as usize, |chunk| {
            self.offset += chunk.len() as u64;
            each(chunk);
            true
        })?;
        (self.stamp, self.sample) = (Some(stamp), self.take_sample(&file)?);
        Ok(Progress::CaughtUp)
    }

    fn take_sample(&self, file: &File) -> io::Result<Vec<u8>> {
        let length = self.offset.min(SAMPLE);
        let mut sample = vec![0; 2 * length as usize];
        let (first, last) = sample.split_at_mut(length as usize);
        file.read_exact_at(first, 0)?;
        file.read_exact_at(last, self.offset - length)?;
        Ok(sample)
    }
}
