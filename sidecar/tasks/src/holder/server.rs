//! Answers clients, each on a thread of its own.

use std::io::{self, BufReader, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, PoisonError};
use std::thread;
use std::time::Duration;

use rustix::process::Signal;
use serde_json::Value;

use super::Holder;
use crate::Size;
use crate::protocol::{self, Request, VERSION};

const FRAME_TIME: Duration = Duration::from_millis(10);

pub fn accept(listener: &UnixListener, holder: &Arc<Holder>) {
    for stream in listener.incoming().flatten() {
        let holder = holder.clone();
        thread::spawn(move || holder.serve(&stream));
    }
}

impl Holder {
    fn serve(&self, stream: &UnixStream) -> io::Result<()> {
        let mut requests = BufReader::new(stream);
        if protocol::receive::<u32>(&mut requests)? != VERSION {
            return protocol::send(stream, &Err::<(), _>("another release started this task; use that one"));
        }
        match protocol::receive(&mut requests)? {
            Request::Attach(size) => self.host_viewer(stream, requests, size),
            request => protocol::send(stream, &self.answer(request))?,
        }
        Ok(())
    }

    fn answer(&self, request: Request) -> Result<Value, String> {
        match request {
            Request::Snapshot => return serde_json::to_value(self.recorder().snapshot()).map_err(|e| e.to_string()),
            Request::Type(bytes) => self.type_in(bytes)?,
            Request::Press(keys) => {
                let application = self.recorder().terminal.screen().application_cursor();
                self.type_in(keys.iter().flat_map(|key| key.bytes(application)).copied().collect())?;
            }
            Request::Signal(number) => self.pty.signal(Signal::from_named_raw(number).ok_or("that is no signal")?),
            Request::Resize(size) | Request::Attach(size) => {
                let mut recorder = self.recorder();
                recorder.resize(size.clamped());
                self.pty.resize(size.clamped());
                self.redrawn.notify_all();
            }
        }
        Ok(Value::Null)
    }

    fn type_in(&self, bytes: Vec<u8>) -> Result<(), &'static str> {
        self.recorder().update(|progress| progress.bell = None);
        self.input.try_send(bytes).map_err(|_| "the task has not read its earlier input; wait, or cancel it")
    }

    fn host_viewer(&self, stream: &UnixStream, mut requests: BufReader<&UnixStream>, size: Size) {
        self.recorder().viewers += 1;
        self.recorder().update(|progress| progress.bell = None);
        self.answer(Request::Resize(size)).ok();
        let gone = AtomicBool::new(false);
        thread::scope(|scope| {
            scope.spawn(|| self.paint(stream, &gone));
            while let Ok(request) = protocol::receive(&mut requests) {
                self.answer(request).ok();
            }
            let mut recorder = self.recorder();
            recorder.viewers -= 1;
            gone.store(true, Ordering::Relaxed);
            self.redrawn.notify_all();
        });
    }

    /// Sends the difference from what the viewer has, so a slow one skips frames and holds nothing up.
    fn paint(&self, mut stream: &UnixStream, gone: &AtomicBool) -> io::Result<()> {
        let (mut shown, mut frame) = (None::<vt100::Screen>, None);
        loop {
            let is_gone = || gone.load(Ordering::Relaxed);
            let waited = self.redrawn.wait_while(self.recorder(), |now| frame == Some(now.frame) && !is_gone());
            let recorder = waited.unwrap_or_else(PoisonError::into_inner);
            if is_gone() {
                return Ok(());
            }
            let screen = recorder.terminal.screen().clone();
            frame = Some(recorder.frame);
            drop(recorder);
            let drawing = match shown.filter(|shown| shown.size() == screen.size()) {
                Some(shown) => screen.state_diff(&shown),
                None => screen.state_formatted(),
            };
            stream.write_all(drawing.as_bytes())?;
            shown = Some(screen);
            thread::sleep(FRAME_TIME);
        }
    }
}
