//! Reads the JSON object that an agent gives its hook, and cuts it down.

use std::collections::BTreeMap;
use std::fmt;
use std::os::fd::AsFd;
use std::time::Instant;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use serde::de::{Deserializer, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

const MAX_INPUT: usize = 16 << 20;
const MAX_DEPTH: usize = 4;
const MAX_ITEMS: usize = 64;
/// Paths are at the top level, and must stay whole.
const MAX_TOP_TEXT: usize = 4096;
const MAX_INNER_TEXT: usize = 512;
const MAX_MEMBER: usize = 64 << 10;

/// Returns as soon as the object is whole, since some agents never close the pipe. The error is the cause.
pub fn read(input: impl AsFd, deadline: Instant) -> Result<Value, String> {
    let (mut bytes, mut chunk) = (Vec::new(), vec![0; 64 << 10]);
    loop {
        let closed = match read_until(&input, &mut chunk, deadline) {
            Ok(Some(count)) => {
                bytes.extend(&chunk[..count]);
                count == 0
            }
            Ok(None) => return Err(format!("the payload was unfinished at the deadline, after {} bytes", bytes.len())),
            Err(Errno::INTR | Errno::AGAIN) => continue,
            Err(error) => return Err(format!("the payload cannot be read: {error}")),
        };
        if bytes.len() > MAX_INPUT {
            return Err(format!("the payload is larger than {} MiB", MAX_INPUT >> 20));
        }
        if closed || bytes.trim_ascii_end().ends_with(b"}") {
            match parse(&bytes) {
                Ok(payload) => return Ok(payload),
                Err(error) if !error.is_eof() => return Err(format!("the payload is not a JSON object: {error}")),
                Err(_) if closed => return Err(format!("the payload is cut off after {} bytes", bytes.len())),
                Err(_) => {}
            }
        }
    }
}

/// `None` if nothing is there by the deadline. What is already there is read even after it.
fn read_until(input: &impl AsFd, chunk: &mut [u8], deadline: Instant) -> Result<Option<usize>, Errno> {
    let wait = Timespec::try_from(deadline.saturating_duration_since(Instant::now())).map_err(|_| Errno::INVAL)?;
    let ready = poll(&mut [PollFd::new(input, PollFlags::IN)], Some(&wait))? > 0;
    ready.then(|| rustix::io::read(input, chunk)).transpose()
}

fn parse(bytes: &[u8]) -> serde_json::Result<Value> {
    let text = zentry_engine::text::decode(bytes).text;
    let members: BTreeMap<String, &RawValue> = serde_json::from_str(&text)?;
    let members = members.into_iter().map(|(key, raw)| (key, cut(raw, 1).unwrap_or_default()));
    Ok(members.filter(|(_, value)| value.to_string().len() <= MAX_MEMBER).collect())
}

fn cut(raw: &RawValue, depth: usize) -> Option<Value> {
    let (source, inner) = (raw.get(), |raw| cut(raw, depth + 1).unwrap_or_default());
    match source.as_bytes().first()? {
        b'{' | b'[' if depth >= MAX_DEPTH => None,
        b'{' => {
            let members: BTreeMap<String, &RawValue> = serde_json::from_str(source).ok()?;
            Some(members.into_iter().take(MAX_ITEMS).map(|(key, raw)| (key, inner(raw))).collect())
        }
        b'[' => {
            let items: Vec<&RawValue> = serde_json::from_str(source).ok()?;
            Some(items.into_iter().take(MAX_ITEMS).map(inner).collect())
        }
        b'"' => {
            let start = StartOfText(if depth == 1 { MAX_TOP_TEXT } else { MAX_INNER_TEXT });
            serde_json::Deserializer::from_str(source).deserialize_bytes(start).ok()
        }
        _ => source.parse().ok(),
    }
}

/// Takes a string as bytes, because JavaScript agents cut tool output in the middle of a surrogate pair.
struct StartOfText(usize);

impl Visitor<'_> for StartOfText {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Value, E> {
        Ok(String::from_utf8_lossy(&bytes[..bytes.len().min(self.0)]).into())
    }
}
