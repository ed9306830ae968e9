//! Whether a pane has printed anything, from its terminal device's modification time.
//!
//! That costs one `stat`, so quiet panes are never read, and it sees output that leaves the screen as it was.

use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, UTIME_OMIT};

use crate::{clock, os};

#[derive(Debug)]
pub struct Terminal {
    path: PathBuf,
    stamp: (i64, i64),
}

impl Terminal {
    pub fn of(pid: u32) -> Option<Self> {
        let mut terminal = Self { path: os::terminal(pid)?, stamp: (0, 0) };
        terminal.printed()?;
        Some(terminal)
    }

    /// Since the last call. `None` if that cannot be known.
    pub fn printed(&mut self) -> Option<bool> {
        let device = self.path.metadata().ok()?;
        let stamp = (device.mtime(), device.mtime_nsec());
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
