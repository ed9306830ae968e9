//! Watches terminals with inotify.

use std::mem::MaybeUninit;
use std::path::Path;
use std::pin::Pin;

use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use tokio::net::unix::pipe::Receiver;

use super::{TtyEvents, TtyWatch};

pub struct Inotify {
    events: Receiver,
    folder: i32,
}

impl Inotify {
    /// `None` if the user's watches have run out.
    pub fn new() -> Option<Self> {
        let events = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
        let folder = inotify::add_watch(&events, "/dev/pts", WatchFlags::CREATE | WatchFlags::DELETE).ok()?;
        Some(Self { events: Receiver::from_owned_fd_unchecked(events).ok()?, folder })
    }
}

impl TtyWatch for Inotify {
    /// It fires once, so a terminal that streams costs nothing here.
    fn add(&self, terminal: &Path) -> Option<i32> {
        inotify::add_watch(&self.events, terminal, WatchFlags::MODIFY | WatchFlags::CLOSE_WRITE | WatchFlags::ONESHOT)
            .ok()
    }

    fn events(&self) -> TtyEvents {
        let (mut buffer, mut events) = ([MaybeUninit::uninit(); 1024], TtyEvents::default());
        let mut reader = inotify::Reader::new(&self.events, &mut buffer);
        while let Ok(event) = reader.next() {
            if event.wd() == self.folder || event.events().contains(ReadFlags::QUEUE_OVERFLOW) {
                events.came_or_went = true;
            } else {
                events.written.push(event.wd());
            }
        }
        events
    }

    fn wait(&self) -> Pin<Box<dyn Future<Output = ()> + Send + '_>> {
        Box::pin(async {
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
        })
    }
}
