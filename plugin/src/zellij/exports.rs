//! The functions that Zellij calls. A `true` asks it to call `render`.
//!
//! They stand in for the SDK's `register_plugin!`, which panics at an event that holds an action newer than itself.
#![expect(unsafe_code, reason = "Zellij finds them by name")]

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::{self, BufRead, Write};

use zellij_tile::shim::plugin_api::action::ProtobufPluginConfiguration;
use zellij_tile::shim::plugin_api::event::ProtobufEventType;
use zellij_tile::shim::plugin_api::pipe_message::ProtobufPipeMessage;
use zellij_tile::shim::prost::Message;

use super::Plugin;
use super::decode::{self, Event};

thread_local! {
    static PLUGIN: RefCell<Plugin> = RefCell::default();
}

/// Only a paste is longer. An instance that needs over 16 MB is ended.
const LONGEST_EVENT: usize = 1 << 19;

/// Zellij spells protobuf as a JSON array of bytes on one line. Returns the first `most` bytes, and how many there were.
fn receive(most: usize) -> (Vec<u8>, usize) {
    let (mut stdin, mut bytes, mut length, mut number) = (io::stdin().lock(), Vec::new(), 0, None::<u8>);
    while let Ok(chunk @ [_, ..]) = stdin.fill_buf() {
        let (mut used, mut has_ended) = (0, false);
        // Every message passes here, and serde_json takes several times as long under Zellij's interpreter.
        for character in chunk {
            used += 1;
            if character.is_ascii_digit() {
                number = Some(number.unwrap_or(0).wrapping_mul(10).wrapping_add(character - b'0'));
            } else if let Some(byte) = number.take() {
                length += 1;
                if length <= most {
                    bytes.push(byte);
                }
            } else if *character == b'\n' {
                has_ended = true;
                break;
            }
        }
        stdin.consume(used);
        if has_ended {
            break;
        }
    }
    (bytes, length)
}

/// One comes with each new pane and grows with the tabs, and only its arrival matters.
fn skip_tab_update() -> Option<Event> {
    // The key of the first field, and the event's kind.
    const START: [u8; 5] = [b'[', b'8', b',', b'0' + ProtobufEventType::TabUpdate as u8, b','];
    let mut stdin = io::stdin().lock();
    stdin.fill_buf().ok()?.starts_with(&START).then(|| stdin.skip_until(b'\n'))?.ok().map(|_| Event::Tabs)
}

#[unsafe(no_mangle)]
extern "C" fn load() {
    let configuration = ProtobufPluginConfiguration::decode(receive(usize::MAX).0.as_slice()).unwrap_or_default();
    PLUGIN.with_borrow_mut(|plugin| plugin.load(&BTreeMap::try_from(&configuration).unwrap_or_default()));
}

#[unsafe(no_mangle)]
extern "C" fn update() -> bool {
    let event = skip_tab_update().or_else(|| {
        let (bytes, length) = receive(LONGEST_EVENT);
        decode::event(bytes, length)
    });
    event.is_some_and(|event| PLUGIN.with_borrow_mut(|plugin| plugin.update(event)))
}

#[unsafe(no_mangle)]
extern "C" fn pipe() -> bool {
    let ProtobufPipeMessage { name, payload, .. } =
        ProtobufPipeMessage::decode(receive(usize::MAX).0.as_slice()).unwrap_or_default();
    PLUGIN.with_borrow_mut(|plugin| plugin.pipe(&name, &payload.unwrap_or_default()))
}

#[unsafe(no_mangle)]
extern "C" fn render(rows: usize, columns: usize) {
    let (frame, mut stdout) = (PLUGIN.with_borrow_mut(|plugin| plugin.render(rows, columns)), io::stdout().lock());
    stdout.write_all(frame.as_bytes()).and_then(|()| stdout.flush()).ok();
}
