//! The functions that Zellij calls. A `true` asks it to call `render`.
//!
//! They stand in for the SDK's `register_plugin!`, which panics at an event that holds an action newer than itself.
#![expect(unsafe_code, reason = "Zellij finds them by name")]

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::{self, BufRead, Write};

use zellij_tile::shim::plugin_api::action::ProtobufPluginConfiguration;
use zellij_tile::shim::plugin_api::pipe_message::ProtobufPipeMessage;
use zellij_tile::shim::prost::Message;

use super::{Plugin, decode};

thread_local! {
    static PLUGIN: RefCell<Plugin> = RefCell::default();
}

/// Zellij spells protobuf as a JSON array of bytes on one line.
fn receive() -> Vec<u8> {
    let mut line = Vec::new();
    io::stdin().lock().read_until(b'\n', &mut line).ok();
    // Every message passes here, and serde_json takes several times as long under Zellij's interpreter.
    let (mut bytes, mut number) = (Vec::with_capacity(line.len() / 3), None::<u8>);
    for character in line {
        match character {
            b'0'..=b'9' => number = Some(number.unwrap_or(0).wrapping_mul(10).wrapping_add(character - b'0')),
            _ => bytes.extend(number.take()),
        }
    }
    bytes
}

#[unsafe(no_mangle)]
extern "C" fn load() {
    let configuration = ProtobufPluginConfiguration::decode(receive().as_slice()).unwrap_or_default();
    PLUGIN.with_borrow_mut(|plugin| plugin.load(&BTreeMap::try_from(&configuration).unwrap_or_default()));
}

#[unsafe(no_mangle)]
extern "C" fn update() -> bool {
    decode::event(receive()).is_some_and(|event| PLUGIN.with_borrow_mut(|plugin| plugin.update(event)))
}

#[unsafe(no_mangle)]
extern "C" fn pipe() -> bool {
    let ProtobufPipeMessage { name, payload, .. } =
        ProtobufPipeMessage::decode(receive().as_slice()).unwrap_or_default();
    PLUGIN.with_borrow_mut(|plugin| plugin.pipe(&name, &payload.unwrap_or_default()))
}

#[unsafe(no_mangle)]
extern "C" fn render(rows: usize, columns: usize) {
    let (frame, mut stdout) = (PLUGIN.with_borrow_mut(|plugin| plugin.render(rows, columns)), io::stdout().lock());
    stdout.write_all(frame.as_bytes()).and_then(|()| stdout.flush()).ok();
}
