//! In every format, a transcript says the same however it is cut, and nothing that is unsafe to show or to type.
#![no_main]

use zentry_engine::quota::Windows;
use zentry_engine::transcript::{Brief, Depth, Digest, Edit, Format, MessageReader, Reader, Record, thread_title};
use zentry_fuzz::world::BUILT_IN;
use zentry_fuzz::{assert_plain, assert_prose, pieces};
use zentry_wire::quota::Window;

fn read<'a>(format: &Format, pieces: impl IntoIterator<Item = &'a [u8]>) -> Digest {
    let mut reader = Reader::new(format, Depth::Everything);
    pieces.into_iter().for_each(|piece| reader.push(piece));
    reader.finish();
    reader.digest
}

fn check_windows(windows: &[Window]) {
    for window in windows {
        assert!((0.0..=100.0).contains(&window.used_percent) && window.start() < window.resets_at, "{window:?}");
    }
}

/// A line is also tried as the input of a status line.
fn check_quota(format: &Format, bytes: &[u8]) {
    let Some(quota) = format.quota else { return };
    let mut windows = Windows::default();
    for record in bytes.split(|byte| *byte == b'\n').filter_map(|line| Record::parse(str::from_utf8(line).ok()?)) {
        if let Some(told) = quota.status_line.map(|read| read(&record)) {
            check_windows(&told.windows);
            assert_plain([told.conversation, told.transcript, told.model].into_iter().flatten());
        }
        let Some(reading) = (quota.read)(&record) else { continue };
        windows.add(reading);
        check_windows(windows.list());
        assert!(windows.list().is_sorted_by(|a, b| a.minutes < b.minutes));
        let before = windows.clone();
        windows.merge(&before);
        assert_eq!(windows, before);
    }
}

fn check_brief(format: &'static Format, bytes: &[u8], edits: &[Edit]) {
    let (mut reader, mut brief) = (MessageReader::new(format), Brief::default());
    let lines = bytes.split(|byte| *byte == b'\n');
    let messages: Vec<_> = lines.flat_map(|line| reader.read_line(line, None)).collect();
    messages.into_iter().chain(reader.finish()).for_each(|message| brief.add(message));
    if let Some(text) = brief.write("agent", "/home/dev/shop", None, edits) {
        assert_prose(&text);
        assert!(text.len() < 12_000);
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    assert_plain(thread_title(bytes).map(|(_, title)| title));
    let own = bytes.split(|byte| *byte == b'\n').find_map(Format::of_line);
    let layouts = BUILT_IN.manifests().filter_map(|manifest| manifest.store.as_ref());
    for layout in layouts.filter(|layout| own.is_none_or(|own| own.name == layout.format.name)) {
        let (mut digest, cut) = (read(layout.format, [bytes]), read(layout.format, pieces(bytes)));
        assert_eq!((&digest.about, digest.observe(layout, 0)), (&cut.about, cut.observe(layout, 0)));
        for companion in layout.format.companions {
            (companion.read)(&String::from_utf8_lossy(bytes), &mut digest);
        }

        let (seen, about) = (digest.observe(layout, 0), digest.about);
        check_quota(layout.format, bytes);
        check_windows(seen.quota.list());
        check_brief(layout.format, bytes, &seen.edited);
        assert_plain(seen.edited.iter().map(|edit| &edit.path).chain(&seen.folder));
        assert_plain(seen.pull_request.and_then(|request| request.url));
        assert!([seen.cost, seen.usage.context_percent].iter().flatten().all(|it| it.is_finite() && *it >= 0.0));
        assert_plain([about.id, about.title, about.first_prompt, about.cwd, about.parent].into_iter().flatten());
        assert_plain([seen.usage.model, seen.tool, seen.workflow, seen.skill].into_iter().flatten());
        assert_plain([seen.turn, seen.failure].into_iter().filter_map(|state_report| state_report?.detail));
        // JSON writes a control character as an escape.
        let subagents = serde_json::to_string(&seen.usage.subagents).unwrap().replace("\\\\", "").replace("\\\"", "");
        assert!(!subagents.contains('\\'), "{subagents}");
    }
});
