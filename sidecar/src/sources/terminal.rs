//! Whether a pane has printed anything, from its terminal device's modification time.
//!
//! That costs one `stat`, and it sees output that leaves the screen as it was. A quiet terminal is left to a tripwire.

use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, UTIME_OMIT};

use crate::clock;
use crate::os::{self, Tripwires};

/// A write through `/dev/tty` trips no wire, and some kernels report none. Such a terminal goes without for this long.
const DISTRUST: Duration = Duration::from_secs(300);

#[derive(Debug)]
pub struct Terminal {
    path: PathBuf,
    stamp: (i64, i64),
    pub wire: Option<i32>,
    distrusted: Option<Instant>,
}

impl Terminal {
    pub fn of(pid: u32) -> Option<Self> {
        let mut terminal = Self { path: os::terminal(pid)?, stamp: (0, 0), wire: None, distrusted: None };
        terminal.printed()?;
        Some(terminal)
    }

    /// To be called before [`Self::printed`], so that no write falls between the two.
    pub fn set_wire(&mut self, wires: &Tripwires) {
        if self.wire.is_none() && self.distrusted.is_none_or(|since| since.elapsed() >= DISTRUST) {
            self.wire = wires.set(&self.path);
        }
    }

    pub fn distrust_wire(&mut self) {
        (self.wire, self.distrusted) = (None, Some(Instant::now()));
    }

    fn read_stamp(&self) -> Option<(i64, i64)> {
        self.path.metadata().ok().map(|device| (device.mtime(), device.mtime_nsec()))
    }

    /// As [`Self::printed`], which will then say so too.
    pub fn has_printed(&self) -> bool {
        self.read_stamp() != Some(self.stamp)
    }

    /// Since the last call. `None` if that cannot be known.
    pub fn printed(&mut self) -> Option<bool> {
        let stamp = self.read_stamp()?;
        if stamp == self.stamp {
            return Some(false);
        }
        self.stamp = stamp;
        if os::TERMINAL_STAMP_STEP > 0 {
            // Winding the stamp back by the kernel's own step makes the very next write renew it.
            self.stamp = ((clock::now() / 1000) as i64 - os::TERMINAL_STAMP_STEP, 0);
            let last_modification = Timespec { tv_sec: self.stamp.0, tv_nsec: 0 };
            let times = Timestamps { last_access: Timespec { tv_sec: 0, tv_nsec: UTIME_OMIT }, last_modification };
            rustix::fs::utimensat(CWD, &self.path, &times, AtFlags::empty()).ok()?;
        }
        Some(true)
    }
}
