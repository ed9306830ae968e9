//! The sidecar's log: at most two files of a capped size. A thread writes them, so that a slow disk stalls nothing.
//!
//! flexi_logger would do this, but panics when it rotates in a folder that has been deleted.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::sync::{OnceLock, mpsc};
use std::time::Duration;

use log::{LevelFilter, Log, Metadata, Record};
use zentry_engine::text;

use crate::{clock, paths};

const MAX_SIZE: u64 = 512 << 10;

static LOGGER: OnceLock<Logger> = OnceLock::new();

struct Logger(mpsc::Sender<Message>);

enum Message {
    Line(String),
    /// Answered once the lines before it are written.
    Flush(mpsc::Sender<()>),
}

pub fn start() {
    let level = std::env::var("ZENTRY_LOG").ok().and_then(|level| level.parse().ok()).unwrap_or(LevelFilter::Info);
    // The sidecar also runs without a log, and warns that nothing is saved.
    if let Ok(logger) = paths::make_private(&paths::state_dir()).and_then(|()| Ok(Logger::new(&paths::log_file())?))
        && log::set_logger(LOGGER.get_or_init(|| logger)).is_ok()
    {
        log::set_max_level(level);
    }
    // A sidecar with one task dead would show stale states as live. The sidebar starts another.
    std::panic::set_hook(Box::new(|panic| {
        log::error!("{panic}");
        finish();
        std::process::exit(101);
    }));
}

/// Writes out the lines that still wait, before the process ends.
pub fn finish() {
    log::logger().flush();
}

impl Logger {
    fn new(path: &Path) -> io::Result<Self> {
        let (path, (sender, messages)) = (path.to_owned(), mpsc::channel());
        std::thread::Builder::new().name("log".into()).spawn(move || {
            for message in messages {
                match message {
                    Message::Line(line) => append(&path, &line).ok(),
                    Message::Flush(done) => done.send(()).ok(),
                };
            }
        })?;
        Ok(Self(sender))
    }
}

impl Log for Logger {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target().starts_with("zentry")
    }

    fn log(&self, record: &Record<'_>) {
        if self.enabled(record.metadata()) {
            let (now, words) = (clock::now(), text::one_line(&record.args().to_string(), 2000));
            self.0.send(Message::Line(format!("{}.{:03} {:5} {words}\n", now / 1000, now % 1000, record.level()))).ok();
        }
    }

    /// It gives a stuck disk one second.
    fn flush(&self) {
        let (done, flushed) = mpsc::channel();
        self.0.send(Message::Flush(done)).ok();
        flushed.recv_timeout(Duration::from_secs(1)).ok();
    }
}

/// The file is opened for each line, because it or its folder may have been deleted since the last.
fn append(path: &Path, line: &str) -> io::Result<()> {
    if path.metadata().is_ok_and(|file| file.len() >= MAX_SIZE) {
        fs::rename(path, path.with_extension("log.old"))?;
    }
    File::options().append(true).create(true).open(path)?.write_all(line.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns once the lines are written.
    fn write(logger: &Logger, target: &str, lines: usize) {
        for number in 0..lines {
            logger.log(&Record::builder().target(target).args(format_args!("{number:x>1900}")).build());
        }
        let (done, flushed) = mpsc::channel();
        logger.0.send(Message::Flush(done)).unwrap();
        flushed.recv().unwrap();
    }

    #[test]
    fn the_log_never_outgrows_two_capped_files() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("sidecar.log");
        let logger = Logger::new(&path).unwrap();
        write(&logger, "zentry_engine", 1000);
        write(&logger, "notify", 1);
        let sizes: Vec<u64> =
            folder.path().read_dir().unwrap().map(|file| file.unwrap().metadata().unwrap().len()).collect();
        assert_eq!(sizes.len(), 2);
        assert!(sizes.iter().all(|size| *size < MAX_SIZE + 2100), "{sizes:?}");
        assert!(fs::read_to_string(path).unwrap().ends_with("x999\n"));
    }

    #[test]
    fn the_log_outlasts_its_folder_and_goes_on_once_that_is_back() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("sidecar.log");
        let logger = Logger::new(&path).unwrap();
        write(&logger, "zentry", 1);
        fs::remove_dir_all(&folder).unwrap();
        write(&logger, "zentry", 1000);
        assert!(!folder.path().exists());
        fs::create_dir(&folder).unwrap();
        write(&logger, "zentry", 2);
        assert_eq!(fs::read_to_string(path).unwrap().lines().count(), 2);
    }
}
