//! Installing hooks or the status line in an agent's settings, and removing them, restores every byte.
#![no_main]

use zentry_fuzz::integration::format::{self, Format, Presence};
use zentry_fuzz::integration::receipt::Receipt;
use zentry_fuzz::integration::status_line::StatusLine;
use zentry_fuzz::world::BUILT_IN;

fn add_and_remove(format: &dyn Format, before: &str) {
    let mut receipt = Receipt::default();
    let Ok(after) = format.add(before, &mut receipt) else { return };
    assert_eq!(format.presence(&after), Ok(Presence::Current), "{after:?}");
    assert_eq!(format.remove(&after, &receipt).unwrap(), before, "{after:?}");
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    for manifest in BUILT_IN.manifests() {
        let Some(format) = manifest.hooks.as_ref().map(|hooks| format::of(&manifest.agent, hooks)) else { continue };
        let Ok(presence) = format.presence(text) else { continue };
        let before = match presence {
            Presence::Absent => text.into(),
            _ => format.remove(text, &Receipt::default()).unwrap(),
        };
        assert_eq!(format.presence(&before), Ok(Presence::Absent), "{before:?}");
        add_and_remove(&*format, &before);
    }
    let status_line = StatusLine { agent: "claude", key: "statusLine" };
    if status_line.presence(text) == Ok(Presence::Absent) {
        add_and_remove(&status_line, text);
    }
});
