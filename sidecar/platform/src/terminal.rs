//! Writes to a terminal that belongs to another program.

use std::io;
use std::path::Path;
use std::time::Duration;

use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;

/// A terminal that nobody reads, as behind a dead ssh connection, never takes the bytes.
const TIMEOUT: Duration = Duration::from_secs(2);
const RETRY: Duration = Duration::from_millis(5);

/// A terminal refuses a write while its own program is in the middle of one, so this tries again.
pub async fn write(path: &Path, mut bytes: &[u8]) -> io::Result<()> {
    let flags = OFlags::WRONLY | OFlags::NOCTTY | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let terminal = rustix::fs::open(path, flags, Mode::empty())?;
    let write_all = async {
        while !bytes.is_empty() {
            match rustix::io::write(&terminal, bytes) {
                Err(Errno::AGAIN) => tokio::time::sleep(RETRY).await,
                written => bytes = &bytes[written?..],
            }
        }
        Ok(())
    };
    tokio::time::timeout(TIMEOUT, write_all).await?
}

#[cfg(test)]
mod tests {
    use std::fs::File;
    use std::io::{Read, Write};

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_refused_write_is_tried_again_but_not_for_ever() {
        // A full pipe refuses a write just as a busy terminal does.
        let folder = tempfile::TempDir::new().unwrap();
        let path = folder.path().join("terminal");
        assert!(std::process::Command::new("mkfifo").arg(&path).status().unwrap().success());
        let pipe = File::from(rustix::fs::open(&path, OFlags::RDWR | OFlags::NONBLOCK, Mode::empty()).unwrap());
        while (&pipe).write(b"x").is_ok() {}
        let drain = || {
            let mut read = Vec::new();
            assert_eq!((&pipe).read_to_end(&mut read).unwrap_err().kind(), io::ErrorKind::WouldBlock);
            read
        };

        assert_eq!(write(&path, b"lost").await.unwrap_err().kind(), io::ErrorKind::TimedOut);
        let (written, _) = tokio::join!(biased; write(&path, b"\x07"), async { drain() });
        written.unwrap();
        assert_eq!(drain(), b"\x07");
    }
}
