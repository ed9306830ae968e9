//! Word from the kernel that a quiet terminal has been written to, so that nobody has to keep asking.

use std::mem::MaybeUninit;
use std::path::Path;

use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use tokio::net::unix::pipe::Receiver;

use super::Trip;

#[derive(Debug)]
pub struct Tripwires {
    events: Receiver,
    folder: i32,
}

impl Tripwires {
    /// `None` if the user's watches have run out.
    pub fn new() -> Option<Self> {
        let events = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
        let folder = inotify::add_watch(&events, "/dev/pts", WatchFlags::CREATE | WatchFlags::DELETE).ok()?;
        Some(Self { events: Receiver::from_owned_fd_unchecked(events).ok()?, folder })
    }

    /// It trips once, so a terminal that streams costs nothing here.
    pub fn set(&self, terminal: &Path) -> Option<i32> {
        inotify::add_watch(&self.events, terminal, WatchFlags::MODIFY | WatchFlags::CLOSE_WRITE | WatchFlags::ONESHOT)
            .ok()
    }

    /// Since the last call.
    pub fn trips(&self) -> Vec<Trip> {
        let (mut buffer, mut trips) = ([MaybeUninit::uninit(); 1024], Vec::new());
        let mut reader = inotify::Reader::new(&self.events, &mut buffer);
        while let Ok(event) = reader.next() {
            let is_of_all = event.wd() == self.folder || event.events().contains(ReadFlags::QUEUE_OVERFLOW);
            trips.push(if is_of_all { Trip::Terminals } else { Trip::Wire(event.wd()) });
        }
        trips
    }

    /// Returns once there are trips.
    pub async fn wait(&self) {
        let any = || match rustix::io::ioctl_fionread(&self.events) {
            Ok(0) => Err(std::io::ErrorKind::WouldBlock.into()),
            _ => Ok(()),
        };
        while self.events.readable().await.is_ok() {
            if self.events.try_io(any).is_ok() {
                return;
            }
        }
        std::future::pending().await
    }
}
