//! Answers clients, each on a thread of its own.

use std::fs::DirBuilder;
use std::io::{self, BufReader};
use std::os::unix::fs::DirBuilderExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::sync::Arc;
use std::thread;
use std::time::Instant;

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::process::Signal;
use serde_json::Value;

use super::Holder;
use crate::files;
use crate::protocol::{self, REBIND_TIME, Request, VERSION};
use crate::record::RECORD;

pub fn accept(mut listener: UnixListener, socket: &Path, holder: &Arc<Holder>) {
    let timeout = Timespec::try_from(REBIND_TIME).ok();
    let mut checked = Instant::now();
    loop {
        if checked.elapsed() >= REBIND_TIME {
            holder.keep_listed();
            checked = Instant::now();
        }
        if rustix::event::poll(&mut [PollFd::new(&listener, PollFlags::IN)], timeout.as_ref()) != Ok(1) {
            // The runtime folder goes when its user logs out, and the task does not.
            if !socket.exists() && Path::new(RECORD).exists() {
                listener = rebind(socket).unwrap_or(listener);
            }
            continue;
        }
        let served = listener.accept().and_then(|(stream, _)| {
            let holder = holder.clone();
            thread::Builder::new().spawn(move || holder.serve(&Arc::new(stream)))
        });
        if served.is_err() {
            // The process is out of descriptors or threads, so wait before trying again.
            thread::sleep(REBIND_TIME);
        }
    }
}

fn rebind(socket: &Path) -> Option<UnixListener> {
    let folder = socket.parent()?;
    DirBuilder::new().mode(0o700).recursive(true).create(folder).ok()?;
    folder.ancestors().take(2).all(files::is_private).then(|| UnixListener::bind(socket).ok())?
}

impl Holder {
    fn serve(&self, connection: &Arc<UnixStream>) -> io::Result<()> {
        let stream = &**connection;
        let mut requests = BufReader::new(stream);
        if protocol::receive::<u32>(&mut requests)? != VERSION {
            return protocol::send(stream, &Err::<(), _>("another release started this task; use that one"));
        }
        match protocol::receive(&mut requests)? {
            Request::Attach(size) => self.host_viewer(stream, requests, size),
            Request::Lock(name) => self.host_controller(connection, &name)?,
            request => {
                // A snapshot is long, and its reader may be slow.
                let _replying = (!matches!(request, Request::Snapshot)).then(|| self.replying.lock());
                protocol::send(stream, &self.answer(request))?;
            }
        }
        Ok(())
    }

    fn answer(&self, request: Request) -> Result<Value, String> {
        match request {
            Request::Snapshot => return serde_json::to_value(self.recorder().snapshot()).map_err(|e| e.to_string()),
            Request::Type(bytes) => self.type_in(bytes)?,
            Request::Press(keys) => {
                let application = self.recorder().terminal.application_cursor();
                self.type_in(keys.iter().flat_map(|key| key.bytes(application)).copied().collect())?;
            }
            Request::Signal(number) => self.pty.signal(Signal::from_named_raw(number).ok_or("that is no signal")?),
            Request::Resize(size) => self.resize(size),
            Request::Attach(_) | Request::Lock(_) => return Err("that needs a connection of its own".into()),
        }
        Ok(Value::Null)
    }

    fn type_in(&self, bytes: Vec<u8>) -> Result<(), &'static str> {
        self.recorder().update(|progress| progress.bell = None);
        self.input.try_send(bytes).map_err(|_| "the task has not read its earlier input; wait, or cancel it")
    }
}
