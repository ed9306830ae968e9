//! Whether a pane has printed anything, from its terminal device's modification time.
//!
//! That costs one `stat`, and it sees output that leaves the screen as it was. A quiet terminal is left to a watch.

use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use rustix::fs::{AtFlags, CWD, Mode, OFlags, Timespec, Timestamps, UTIME_OMIT};
use zentry_platform::clock;
use zentry_platform::os::{self, TtyWatch};

/// A terminal whose watch missed a write, as one through `/dev/tty`, is polled instead for this long.
const UNWATCHED_PERIOD: Duration = Duration::from_secs(300);

#[derive(Debug)]
pub struct PaneTty {
    path: PathBuf,
    stamp: (i64, i64),
    pub watch: Option<i32>,
    distrusted: Option<Instant>,
}

impl PaneTty {
    pub fn of(pid: u32) -> Option<Self> {
        let mut terminal = Self { path: os::system().terminal(pid)?, stamp: (0, 0), watch: None, distrusted: None };
        terminal.printed()?;
        Some(terminal)
    }

    /// To be called before [`Self::printed`], so that no write falls between the two.
    pub fn start_watch(&mut self, tty_watch: &dyn TtyWatch) {
        if self.watch.is_none() && self.distrusted.is_none_or(|since| since.elapsed() >= UNWATCHED_PERIOD) {
            self.watch = tty_watch.add(&self.path);
        }
    }

    pub fn distrust_watch(&mut self) {
        (self.watch, self.distrusted) = (None, Some(Instant::now()));
    }

    /// The open terminal, if it has no rows or no columns.
    pub fn without_size(&self) -> Option<OwnedFd> {
        let flags = OFlags::RDONLY | OFlags::NOCTTY | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let terminal = rustix::fs::open(&self.path, flags, Mode::empty()).ok()?;
        let size = rustix::termios::tcgetwinsize(&terminal).ok()?;
        (size.ws_row == 0 || size.ws_col == 0).then_some(terminal)
    }

    fn read_stamp(&self) -> Option<(i64, i64)> {
        self.path.metadata().ok().map(|device| (device.mtime(), device.mtime_nsec()))
    }

    /// As [`Self::printed`], but without resetting the result.
    pub fn has_printed(&self) -> bool {
        self.read_stamp() != Some(self.stamp)
    }

    /// Whether the pane has printed since the last call. `None` if that cannot be known.
    pub fn printed(&mut self) -> Option<bool> {
        let stamp = self.read_stamp()?;
        if stamp == self.stamp {
            return Some(false);
        }
        self.stamp = stamp;
        let step = os::system().terminal_stamp_step();
        if step > 0 {
            // Winding the stamp back by the kernel's own step makes the very next write renew it.
            self.stamp = ((clock::now() / 1000) as i64 - step, 0);
            let last_modification = Timespec { tv_sec: self.stamp.0, tv_nsec: 0 };
            let times = Timestamps { last_access: Timespec { tv_sec: 0, tv_nsec: UTIME_OMIT }, last_modification };
            rustix::fs::utimensat(CWD, &self.path, &times, AtFlags::empty()).ok()?;
        }
        Some(true)
    }
}
