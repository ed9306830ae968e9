//! A recording reads the same however it was saved, and replays to plain text that can be recorded again.
#![no_main]

use zentry_engine::cast::{Cast, CastEvent, Recorder, Size};
use zentry_engine::replay::replay;
use zentry_fuzz::world::BUILT_IN;
use zentry_fuzz::{assert_plain, with_bom_and_crlf};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let parsed = Cast::parse(bytes);
    if let Some(saved) = with_bom_and_crlf(bytes) {
        assert_eq!(Cast::parse(&saved), parsed);
    }
    let cast = match parsed {
        Ok(cast) => cast,
        Err(fault) => return assert_plain([fault.in_file("file")]),
    };
    // Larger ones are only slower.
    let is_large = |size: &Size| size.columns.max(size.rows).get() > 200;
    if is_large(&cast.size)
        || cast.events.iter().any(|(_, event)| matches!(event, CastEvent::Resize(to) if is_large(to)))
    {
        return;
    }
    let manifest = BUILT_IN.get("claude").unwrap();
    let played = replay(&cast, manifest.clone(), Some(20_000));
    assert_plain(played.screen.text.split('\n').chain([played.screen.title.as_str()]));
    assert_plain(played.changes.iter().flat_map(|change| &change.detail));
    assert!(played.changes.is_sorted_by_key(|change| change.at));

    let recorded = Cast::parse(Recorder::default().frame(0, &played.screen).as_bytes()).unwrap();
    let again = replay(&recorded, manifest.clone(), None).screen;
    // Other characters may combine, or be too many for a row.
    if played.screen.text.is_ascii() && played.screen.text.len() <= 2000 {
        assert_eq!(again.text, played.screen.text);
    }
});
