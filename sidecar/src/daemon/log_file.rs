//! The sidecar's log: at most two files of a capped size.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, SyncSender};
use std::time::Duration;

use zentry_engine::text;
use zentry_platform::{clock, paths};

const MAX_SIZE: u64 = 512 << 10;
/// Lines past this many are dropped while the disk is stuck.
const BACKLOG: usize = 4096;

enum Message {
    Line(String),
    Flush(mpsc::Sender<()>),
}

/// A thread does the writing, so that a slow disk stalls nothing.
struct LogFile(SyncSender<Message>);

impl LogFile {
    fn new(path: PathBuf) -> Self {
        let (sender, messages) = mpsc::sync_channel(BACKLOG);
        std::thread::spawn(move || {
            for message in messages {
                match message {
                    // A full disk must not stop the watching.
                    Message::Line(line) => drop(append(&path, &line)),
                    Message::Flush(done) => drop(done),
                }
            }
        });
        Self(sender)
    }
}

fn append(path: &Path, line: &str) -> std::io::Result<()> {
    if path.metadata().is_ok_and(|file| file.len() >= MAX_SIZE) {
        fs::rename(path, path.with_extension("log.old"))?;
    }
    OpenOptions::new().create(true).append(true).open(path)?.write_all(line.as_bytes())
}

impl log::Log for LogFile {
    fn enabled(&self, metadata: &log::Metadata<'_>) -> bool {
        metadata.target().starts_with("zentry")
    }

    fn log(&self, record: &log::Record<'_>) {
        if !self.enabled(record.metadata()) {
            return;
        }
        let (now, message) = (clock::now(), text::one_line(&record.args().to_string(), 2000));
        let line = format!("{}.{:03} {:5} {message}\n", now / 1000, now % 1000, record.level());
        self.0.try_send(Message::Line(line)).ok();
    }

    fn flush(&self) {
        let (done, flushed) = mpsc::channel();
        self.0.try_send(Message::Flush(done)).ok();
        flushed.recv_timeout(Duration::from_secs(1)).ok();
    }
}

pub fn start() {
    if paths::make_private(&paths::state_dir()).is_ok()
        && log::set_boxed_logger(Box::new(LogFile::new(paths::log_file()))).is_ok()
    {
        let level = std::env::var("ZENTRY_LOG").ok().and_then(|level| level.parse().ok());
        log::set_max_level(level.unwrap_or(log::LevelFilter::Info));
    }
    // A sidecar with one task dead would show stale states as live. The sidebar starts another.
    std::panic::set_hook(Box::new(|panic| {
        log::error!("{panic}");
        log::logger().flush();
        std::process::exit(101);
    }));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_log_never_outgrows_two_capped_files() {
        let folder = tempfile::tempdir().unwrap();
        for _ in 0..1000 {
            append(&folder.path().join("sidecar.log"), &"x".repeat(1900)).unwrap();
        }
        let sizes: Vec<u64> =
            folder.path().read_dir().unwrap().map(|file| file.unwrap().metadata().unwrap().len()).collect();
        assert_eq!(sizes.len(), 2);
        assert!(sizes.iter().all(|size| *size < MAX_SIZE + 2100), "{sizes:?}");
    }
}
