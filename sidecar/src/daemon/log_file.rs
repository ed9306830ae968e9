//! The sidecar's log: at most two files of a capped size.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::PathBuf;

use zentry_engine::text;

use crate::{clock, paths};

const MAX_SIZE: u64 = 512 << 10;

struct LogFile(PathBuf);

impl log::Log for LogFile {
    fn enabled(&self, metadata: &log::Metadata<'_>) -> bool {
        metadata.target().starts_with("zentry")
    }

    fn log(&self, record: &log::Record<'_>) {
        if !self.enabled(record.metadata()) {
            return;
        }
        if self.0.metadata().is_ok_and(|file| file.len() >= MAX_SIZE) {
            fs::rename(&self.0, self.0.with_extension("log.old")).ok();
        }
        let (now, message) = (clock::now(), text::one_line(&record.args().to_string(), 2000));
        let line = format!("{}.{:03} {:5} {message}\n", now / 1000, now % 1000, record.level());
        // A full disk must not stop the watching.
        OpenOptions::new()
            .create(true)
            .append(true)
            .open(&self.0)
            .and_then(|mut file| file.write_all(line.as_bytes()))
            .ok();
    }

    fn flush(&self) {}
}

pub fn start() {
    if paths::make_private(&paths::state_dir()).is_ok()
        && log::set_boxed_logger(Box::new(LogFile(paths::log_file()))).is_ok()
    {
        let level = std::env::var("ZENTRY_LOG").ok().and_then(|level| level.parse().ok());
        log::set_max_level(level.unwrap_or(log::LevelFilter::Info));
    }
    // A sidecar with one task dead would show stale states as live. The sidebar starts another.
    std::panic::set_hook(Box::new(|panic| {
        log::error!("{panic}");
        std::process::exit(101);
    }));
}

#[cfg(test)]
mod tests {
    use log::Log;

    use super::*;

    #[test]
    fn the_log_never_outgrows_two_capped_files() {
        let folder = tempfile::tempdir().unwrap();
        let log = LogFile(folder.path().join("sidecar.log"));
        let long = "x".repeat(1900);
        for _ in 0..1000 {
            log.log(&log::Record::builder().target("zentry").args(format_args!("{long}")).build());
        }
        let sizes: Vec<u64> =
            folder.path().read_dir().unwrap().map(|file| file.unwrap().metadata().unwrap().len()).collect();
        assert_eq!(sizes.len(), 2);
        assert!(sizes.iter().all(|size| *size < MAX_SIZE + 2100), "{sizes:?}");
    }
}
