//! Serves one `attach`.

use std::io::{self, BufRead, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use super::Holder;
use super::control::Controller;
use crate::Size;
use crate::protocol::{self, Request};

const FRAME_TIME: Duration = Duration::from_millis(10);

/// The viewer's size, for as long as it is there.
type Window = Mutex<Option<Size>>;

impl Holder {
    pub(super) fn host_viewer(&self, stream: &UnixStream, mut requests: impl BufRead, size: Size) {
        self.recorder().viewers += 1;
        self.recorder().update(|progress| progress.bell = None);
        self.resize(size);
        let window = Window::new(Some(size));
        let set_window = |size| *window.lock().unwrap_or_else(PoisonError::into_inner) = size;
        thread::scope(|scope| {
            scope.spawn(|| self.paint(stream, &window));
            while let Ok(request) = protocol::receive(&mut requests) {
                match request {
                    Request::Type(bytes) => self.type_as_viewer(bytes),
                    Request::Resize(size) => {
                        set_window(Some(size));
                        self.resize(size);
                    }
                    _ => {}
                }
            }
            set_window(None);
            stream.shutdown(Shutdown::Both).ok();
            let mut recorder = self.recorder();
            recorder.viewers -= 1;
            self.redraw(recorder);
        });
    }

    /// Sends the difference from what the viewer has, so a slow one skips frames and holds nothing up.
    fn paint(&self, mut stream: &UnixStream, window: &Window) -> io::Result<()> {
        let (mut shown, mut frame) = (None, None);
        loop {
            let waited = self.redrawn.wait_while(self.recorder(), |now| {
                now.awaited = true;
                frame == Some(now.frame)
            });
            let recorder = waited.unwrap_or_else(PoisonError::into_inner);
            let Some(size) = *window.lock().unwrap_or_else(PoisonError::into_inner) else { return Ok(()) };
            let notice = recorder.controller.as_ref().map(Controller::notice);
            let picture = recorder.terminal.picture(size, notice.as_deref());
            frame = Some(recorder.frame);
            drop(recorder);
            let before = shown.take().and_then(|(drawn_at, before)| (drawn_at == size).then_some(before));
            if before.as_ref() != Some(&picture) {
                stream.write_all(picture.drawing(before.as_ref()).as_bytes())?;
            }
            shown = Some((size, picture));
            thread::sleep(FRAME_TIME);
        }
    }
}
