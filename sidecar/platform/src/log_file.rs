//! The sidecar's log: at most two files of a capped size. A thread writes them, so that a slow disk stalls nothing.

use std::io::{self, Write};
use std::path::Path;
use std::sync::{OnceLock, mpsc};
use std::time::Duration;

use flexi_logger::{
    Cleanup, Criterion, DeferredNow, ErrorChannel, FileSpec, LogSpecification, Logger, LoggerHandle, Naming, WriteMode,
};
use log::{LevelFilter, Record};
use zentry_engine::text;

use crate::paths;

const MAX_SIZE: u64 = 512 << 10;

static LOG: OnceLock<LoggerHandle> = OnceLock::new();

pub fn start() {
    let level = std::env::var("ZENTRY_LOG").ok().and_then(|level| level.parse().ok()).unwrap_or(LevelFilter::Info);
    // The sidecar also runs without a log, and warns that nothing is saved.
    if let Ok(handle) =
        paths::make_private(&paths::state_dir()).and_then(|()| Ok(logger(&paths::log_file(), level)?.start()?))
    {
        LOG.get_or_init(|| handle);
    }
    // A sidecar with one task dead would show stale states as live. The sidebar starts another.
    std::panic::set_hook(Box::new(|panic| {
        log::error!("{panic}");
        finish();
        std::process::exit(101);
    }));
}

/// Writes out the lines that still wait, before the process ends. It gives a stuck disk one second.
pub fn finish() {
    let (done, finished) = mpsc::channel();
    std::thread::Builder::new().spawn(move || done.send(LOG.get().map(LoggerHandle::shutdown))).ok();
    finished.recv_timeout(Duration::from_secs(1)).ok();
}

fn logger(path: &Path, level: LevelFilter) -> anyhow::Result<Logger> {
    // The first release's name for the older file, which would stay as a third.
    std::fs::remove_file(path.with_extension("log.old")).ok();
    // With an empty infix, the newer file has the path itself.
    let naming = Naming::TimestampsCustomFormat { current_infix: Some(""), format: "%Y-%m-%d_%H-%M-%S" };
    Ok(Logger::with(LogSpecification::builder().module("zentry", level).build())
        .log_to_file(FileSpec::try_from(path)?)
        .append()
        .rotate(Criterion::Size(MAX_SIZE), naming, Cleanup::KeepLogFiles(1))
        .write_mode(WriteMode::AsyncWith { pool_capa: 8, message_capa: 256, flush_interval: Duration::ZERO })
        .error_channel(ErrorChannel::DevNull)
        .format(line))
}

fn line(file: &mut dyn Write, now: &mut DeferredNow, record: &Record<'_>) -> io::Result<()> {
    write!(file, "{} {:5} {}", now.format("%s%.3f"), record.level(), text::one_line(&record.args().to_string(), 2000))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_log_never_outgrows_two_capped_files() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("sidecar.log");
        std::fs::write(path.with_extension("log.old"), "").unwrap();
        let (log, handle) = logger(&path, LevelFilter::Info).unwrap().build().unwrap();
        for number in 0..1000 {
            log.log(&Record::builder().target("zentry_engine").args(format_args!("{number:x>1900}")).build());
        }
        log.log(&Record::builder().target("notify").args(format_args!("another crate's")).build());
        handle.shutdown();
        let sizes: Vec<u64> =
            folder.path().read_dir().unwrap().map(|file| file.unwrap().metadata().unwrap().len()).collect();
        assert_eq!(sizes.len(), 2);
        assert!(sizes.iter().all(|size| *size < MAX_SIZE + 2100), "{sizes:?}");
        assert!(std::fs::read_to_string(path).unwrap().ends_with("x999\n"));
    }
}
