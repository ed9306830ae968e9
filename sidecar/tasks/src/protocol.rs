//! A holder's socket: one JSON value a line, starting with the client's version. A holder may be older than its client.

use std::io::{self, BufRead, Write};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Key, Size};

pub const VERSION: u32 = 1;
/// How often a holder looks whether its socket is still there.
pub const REBIND_TIME: Duration = Duration::from_secs(2);

/// The holder answers each request with a `Result`, until `Attach`.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    Snapshot,
    Type(Vec<u8>),
    Press(Vec<Key>),
    Signal(i32),
    Resize(Size),
    /// From here on the holder sends only what to draw.
    Attach(Size),
    /// Asks for the input lock in this name. It lasts until either side closes the connection.
    Lock(String),
}

pub fn send(mut stream: impl Write, value: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    stream.write_all(&line)?;
    stream.flush()
}

pub fn receive<T: DeserializeOwned>(stream: &mut impl BufRead) -> io::Result<T> {
    let mut line = String::new();
    stream.read_line(&mut line)?;
    Ok(serde_json::from_str(&line)?)
}
