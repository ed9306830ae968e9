//! Attaches this process's terminal to a task.

use std::io::{self, PipeReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::sync::mpsc;
use std::thread;

use anyhow::{Context, Result};
use rustix::event::{PollFd, PollFlags};
use rustix::termios::{self, OptionalActions, Termios};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGWINCH};
use signal_hook::iterator::Signals;

use crate::protocol::{self, Request};
use crate::{Size, Task};

pub const DETACH_KEY: &str = "Ctrl-]";
const DETACH_BYTE: u8 = 0x1d;
const ENTER: &[u8] = b"\x1b[?1049h";
/// Abandons a sequence that was cut short, then undoes every mode that a repaint can set.
const LEAVE: &[u8] = b"\x18\x1b[m\x1b[0 q\x1b>\x1b[?1;9;1000;1002;1003;1004;1005;1006;2004l\x1b[?7;25h\x1b[?1049l";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AttachEnd {
    Detached,
    Ended,
    Signal(i32),
}

enum AttachEvent {
    Draw(Vec<u8>),
    Forward(Request),
    Part(AttachEnd),
}

struct RawMode(Termios);

impl RawMode {
    fn enter() -> Result<Self> {
        let before = termios::tcgetattr(io::stdin()).context("attach needs a terminal; use `screen` and `send`")?;
        let mut raw = before.clone();
        raw.make_raw();
        termios::tcsetattr(io::stdin(), OptionalActions::Now, &raw)?;
        let mode = Self(before);
        draw(ENTER)?;
        Ok(mode)
    }
}

impl Drop for RawMode {
    fn drop(&mut self) {
        draw(LEAVE).ok();
        termios::tcsetattr(io::stdin(), OptionalActions::Now, &self.0).ok();
    }
}

fn draw(bytes: &[u8]) -> io::Result<()> {
    io::stdout().write_all(bytes)?;
    io::stdout().flush()
}

/// Keeps a task's last output on the screen until the user has read it.
pub fn wait_for_closing_key() -> Result<()> {
    let before = termios::tcgetattr(io::stdin()).context("attach needs a terminal")?;
    let mut raw = before.clone();
    raw.make_raw();
    // What was typed at the task as it ended is dropped.
    termios::tcsetattr(io::stdin(), OptionalActions::Flush, &raw)?;
    draw(format!("Enter or {DETACH_KEY} closes this pane.").as_bytes())?;
    const CTRL_C: u8 = 3;
    io::stdin().lock().bytes().map_while(Result::ok).find(|key| [b'\r', b'q', CTRL_C, DETACH_BYTE].contains(key));
    Ok(termios::tcsetattr(io::stdin(), OptionalActions::Now, &before)?)
}

fn own_size() -> Option<Size> {
    let size = termios::tcgetwinsize(io::stdin()).ok().filter(|size| size.ws_col > 0 && size.ws_row > 0)?;
    Some(Size { cols: size.ws_col, rows: size.ws_row })
}

impl Task {
    pub fn attach(&self) -> Result<AttachEnd> {
        let signals = Signals::new([SIGWINCH, SIGHUP, SIGINT, SIGQUIT, SIGTERM])?;
        let _raw = RawMode::enter()?;
        let stream = self.connect(&Request::Attach(own_size().unwrap_or(self.record.limits.size)))?;
        let (detached, _closed_on_return) = io::pipe()?;
        for event in listen(signals, stream.try_clone()?, detached) {
            match event {
                AttachEvent::Draw(bytes) => draw(&bytes)?,
                // If this fails, the connection has closed, and its reader reports that next.
                AttachEvent::Forward(request) => _ = protocol::send(&stream, &request),
                AttachEvent::Part(attach_end) => return Ok(attach_end),
            }
        }
        Ok(AttachEnd::Ended)
    }
}

/// `None` once `detached` has closed, so that later keys are left to whatever reads next.
fn read_keys(buffer: &mut [u8], detached: &PipeReader) -> Option<usize> {
    let keyboard = io::stdin();
    let mut ready = [PollFd::new(&keyboard, PollFlags::IN), PollFd::new(detached, PollFlags::IN)];
    rustix::io::retry_on_intr(|| rustix::event::poll(&mut ready, None)).ok()?;
    ready[1].revents().is_empty().then(|| rustix::io::read(&keyboard, buffer).ok())?
}

fn listen(mut signals: Signals, mut stream: UnixStream, detached: PipeReader) -> mpsc::Receiver<AttachEvent> {
    let (to_draw, events) = mpsc::sync_channel(1);
    let (typed, signalled) = (to_draw.clone(), to_draw.clone());
    thread::spawn(move || {
        let mut buffer = [0; 16384];
        while let Ok(count @ 1..) = stream.read(&mut buffer) {
            to_draw.send(AttachEvent::Draw(buffer[..count].to_vec()))?;
        }
        to_draw.send(AttachEvent::Part(AttachEnd::Ended))
    });
    thread::spawn(move || {
        let mut buffer = [0; 4096];
        while let Some(count @ 1..) = read_keys(&mut buffer, &detached) {
            let detach = memchr::memchr(DETACH_BYTE, &buffer[..count]);
            typed.send(AttachEvent::Forward(Request::Type(buffer[..detach.unwrap_or(count)].to_vec())))?;
            if detach.is_some() {
                break;
            }
        }
        typed.send(AttachEvent::Part(AttachEnd::Detached))
    });
    thread::spawn(move || {
        let event = |signal| match signal {
            SIGWINCH => own_size().map(|size| AttachEvent::Forward(Request::Resize(size))),
            _ => Some(AttachEvent::Part(AttachEnd::Signal(signal))),
        };
        signals.forever().filter_map(event).try_for_each(|event| signalled.send(event))
    });
    events
}
