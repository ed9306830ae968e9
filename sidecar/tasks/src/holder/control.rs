//! The input lock: while its connection is open, what viewers type goes nowhere.

use std::io;
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::Arc;

use rustix::event::{PollFd, PollFlags, Timespec};

use super::Holder;
use crate::protocol;

/// Not the detach key, and harmless if it comes just after the lock has lifted.
pub const TAKE_CONTROL_KEY: &str = "Ctrl-X";
const TAKE_CONTROL_BYTE: u8 = 0x18;
const LONGEST_NAME: usize = 100;

pub struct Controller {
    name: String,
    connection: Arc<UnixStream>,
}

impl Controller {
    /// This asks the system, since the thread that waits for the connection to close may not have woken yet.
    fn is_there(&self) -> bool {
        let mut connection = [PollFd::new(&self.connection, PollFlags::IN)];
        rustix::event::poll(&mut connection, Some(&Timespec::default())).ok();
        !connection[0].revents().contains(PollFlags::HUP)
    }

    /// The name comes last, so that a narrow viewer still learns the key.
    pub fn notice(&self) -> String {
        format!(" Agent controlling · input locked · {TAKE_CONTROL_KEY} takes control · {}", self.name)
    }
}

impl Holder {
    pub(super) fn host_controller(&self, connection: &Arc<UnixStream>, name: &str) -> io::Result<()> {
        let mut recorder = self.recorder();
        if let Some(other) = recorder.controller.as_ref().filter(|other| other.is_there()) {
            let refusal = format!("{} controls this task; wait until its lock lifts", other.name);
            drop(recorder);
            return protocol::send(&**connection, &Err::<(), _>(refusal));
        }
        let name = name.chars().filter(|character| !character.is_control()).take(LONGEST_NAME).collect();
        recorder.controller = Some(Controller { name, connection: connection.clone() });
        // The answer is sent before any viewer can end the lock. It is too short to block.
        protocol::send(&**connection, &Ok::<(), ()>(())).ok();
        self.redraw(recorder);

        io::copy(&mut &**connection, &mut io::sink()).ok();
        let mut recorder = self.recorder();
        recorder.controller.take_if(|controller| Arc::ptr_eq(&controller.connection, connection));
        self.redraw(recorder);
        Ok(())
    }

    pub(super) fn type_as_viewer(&self, mut bytes: Vec<u8>) {
        // Held until the bytes are queued, so that none gets in behind a lock.
        let mut recorder = self.recorder();
        if let Some(controller) = recorder.controller.as_ref().filter(|controller| controller.is_there()) {
            let Some(at) = memchr::memchr(TAKE_CONTROL_BYTE, &bytes) else { return };
            controller.connection.shutdown(Shutdown::Both).ok();
            recorder.controller = None;
            bytes.drain(..=at);
        }
        self.input.try_send(bytes).ok();
    }
}
