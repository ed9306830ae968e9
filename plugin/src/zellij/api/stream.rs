//! Messages cross on the standard streams: protobuf, spelled as a JSON array of bytes on one line.

use std::io::{self, BufRead, Write};

use prost::Message;

/// `None` where Zellij sent nothing, as after a call that it refused.
pub fn receive<T: Message + Default>() -> Option<T> {
    let mut line = Vec::new();
    io::stdin().lock().read_until(b'\n', &mut line).ok().filter(|length| *length > 0)?;
    // Every message passes here, and serde_json takes several times as long under Zellij's interpreter.
    let (mut bytes, mut number) = (Vec::with_capacity(line.len() / 3), None::<u8>);
    for character in line {
        match character {
            b'0'..=b'9' => number = Some(number.unwrap_or(0).wrapping_mul(10).wrapping_add(character - b'0')),
            _ => bytes.extend(number.take()),
        }
    }
    T::decode(bytes.as_slice()).ok()
}

pub fn send(message: &impl Message) {
    let mut line = serde_json::to_vec(&message.encode_to_vec()).unwrap_or_default();
    line.push(b'\n');
    write(&line);
    host_run_plugin_command();
}

pub fn write(bytes: &[u8]) {
    let mut stdout = io::stdout().lock();
    stdout.write_all(bytes).and_then(|()| stdout.flush()).ok();
}

#[expect(unsafe_code, reason = "the import takes no arguments and touches only the standard streams")]
#[link(wasm_import_module = "zellij")]
unsafe extern "C" {
    safe fn host_run_plugin_command();
}
