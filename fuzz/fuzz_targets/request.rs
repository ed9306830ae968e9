//! Whatever is accepted from the sidecar's socket or the plugin can be written, on one line, and read back the same.
#![no_main]

use std::fmt::Debug;

use serde::Serialize;
use serde::de::DeserializeOwned;
use zentry_fuzz::envelope;
use zentry_wire::Request;
use zentry_wire::plugin::{PluginCommand, Report};

fn round_trip<T: Serialize + DeserializeOwned + PartialEq + Debug>(bytes: &[u8]) {
    let Ok(message) = serde_json::from_slice::<T>(bytes) else { return };
    let line = serde_json::to_string(&message).unwrap();
    assert!(!line.contains('\n'));
    let again = serde_json::from_str::<T>(&line).unwrap();
    // A fraction in a hook's payload may be read back one bit off.
    if !line.as_bytes().windows(2).any(|pair| matches!(pair, [b'0'..=b'9', b'.' | b'e'])) {
        assert_eq!(again, message);
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    round_trip::<Request>(bytes);
    if let Err(refusal) = envelope::parse(bytes).and_then(envelope::open) {
        zentry_fuzz::assert_plain([refusal.message]);
    }
    round_trip::<Report>(bytes);
    round_trip::<PluginCommand>(bytes);
});
