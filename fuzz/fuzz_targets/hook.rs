//! A hook's payload reaches the sidecar as it was read, and means nothing that is unsafe to show or to use.
#![no_main]

use std::io::{Write, pipe};
use std::time::Instant;

use zentry_engine::hooks::interpret;
use zentry_fuzz::assert_plain;
use zentry_fuzz::integration::payload;
use zentry_fuzz::world::BUILT_IN;
use zentry_wire::Request;
use zentry_wire::hook::Hook;

/// What any pipe holds.
const LONGEST: usize = 16 << 10;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (input, mut agent) = pipe().unwrap();
    agent.write_all(&bytes[..bytes.len().min(LONGEST)]).unwrap();
    drop(agent);
    let Ok(payload) = payload::read(input, Instant::now()) else { return };
    assert!(payload.is_object());
    let sent = serde_json::to_string(&Request::Hook(Hook { payload, ..Hook::default() })).unwrap();
    let Ok(Request::Hook(hook)) = serde_json::from_str(&sent) else { panic!("the sidecar cannot read {sent}") };
    for manifest in BUILT_IN.manifests() {
        match interpret(manifest, &hook) {
            Ok(event) => {
                assert_plain([&event.conversation, &event.transcript, &event.cwd, &event.detail].into_iter().flatten());
                assert!([event.transcript, event.cwd].iter().flatten().all(|path| path.starts_with('/')));
                assert!(event.conversation.is_some() || !event.binds && !event.ends);
                let id = event.conversation.unwrap_or_default();
                assert!(!id.starts_with(['-', '.']) && !id.contains(['/', ' ', '\'', '"', '$']), "{id:?}");
            }
            Err(dropped) => assert_plain([dropped.to_string()]),
        }
    }
});
