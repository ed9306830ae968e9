//! Reads a terminal until its command has exited, and all that it wrote has been read.

use std::io::{ErrorKind, Read};
use std::os::fd::AsRawFd;
use std::time::Duration;

use filedescriptor::{POLLIN, pollfd};

const QUIET_AFTER: Duration = Duration::from_secs(2);
/// More than a terminal can hold. Whatever comes after that is from processes that the command left behind.
const LAST_OUTPUT: usize = 1 << 20;

pub enum PtyEvent<'a> {
    Output(&'a [u8]),
    /// Nothing has been printed for a while.
    Quiet,
}

/// `exited` becomes readable when the command exits.
pub fn run(mut terminal: impl Read + AsRawFd, exited: &impl AsRawFd, mut tell: impl FnMut(PtyEvent<'_>)) {
    let mut buffer = vec![0; 1 << 16];
    let (mut timeout, mut over, mut left) = (Some(QUIET_AFTER), false, LAST_OUTPUT);
    while left > 0 {
        let mut sources =
            [terminal.as_raw_fd(), exited.as_raw_fd()].map(|fd| pollfd { fd, events: POLLIN, revents: 0 });
        // This is select on macOS, whose poll does not support devices.
        if filedescriptor::poll(&mut sources, if over { Some(Duration::ZERO) } else { timeout }).is_err() {
            continue;
        }
        let [has_output, has_exited] = sources.map(|source| source.revents != 0);
        if has_output {
            let count = match terminal.read(&mut buffer) {
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                // The terminal has closed. macOS closes it for everyone when the command exits.
                Ok(0) | Err(_) => return,
                Ok(count) => count,
            };
            tell(PtyEvent::Output(&buffer[..count]));
            timeout = Some(QUIET_AFTER);
            left = left.saturating_sub(if over { count } else { 0 });
        } else if over {
            return;
        } else if !has_exited {
            tell(PtyEvent::Quiet);
            timeout = None;
        }
        over = has_exited;
    }
}

#[cfg(test)]
mod tests {
    use std::io::{self, Write};
    use std::os::fd::RawFd;

    use super::*;

    /// Gives its output, then its end, and fails the test if it is read again.
    struct Closing {
        pipe: io::PipeReader,
        end: Option<io::Result<usize>>,
    }

    impl Read for Closing {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            match self.pipe.read(buffer)? {
                0 => self.end.take().expect("a closed terminal was read again"),
                count => Ok(count),
            }
        }
    }

    impl AsRawFd for Closing {
        fn as_raw_fd(&self) -> RawFd {
            self.pipe.as_raw_fd()
        }
    }

    #[test]
    fn a_closed_terminal_is_read_to_its_end_and_no_further() {
        for has_exited in [true, false] {
            for end in [Ok(0), Err(rustix::io::Errno::IO.into())] {
                let ((pipe, mut command), (exited, running)) = (io::pipe().unwrap(), io::pipe().unwrap());
                command.write_all(b"last words").unwrap();
                drop(command);
                let _running = (!has_exited).then_some(running);
                let mut printed = Vec::<u8>::new();
                run(Closing { pipe, end: Some(end) }, &exited, |event| {
                    if let PtyEvent::Output(bytes) = event {
                        printed.extend(bytes);
                    }
                });
                assert_eq!(printed, b"last words");
            }
        }
    }
}
