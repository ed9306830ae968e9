//! In every format, a transcript says the same however it is cut, and nothing that is unsafe to show.
#![no_main]

use zentry_engine::transcript::{Depth, Digest, Format, Reader, thread_title};
use zentry_fuzz::world::BUILT_IN;
use zentry_fuzz::{assert_plain, pieces};

fn read<'a>(format: &Format, pieces: impl IntoIterator<Item = &'a [u8]>) -> Digest {
    let mut reader = Reader::new(format, Depth::Everything);
    pieces.into_iter().for_each(|piece| reader.push(piece));
    reader.finish();
    reader.digest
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
        assert!([seen.cost, seen.usage.context_percent].iter().flatten().all(|it| it.is_finite() && *it >= 0.0));
        assert_plain([about.id, about.title, about.first_prompt, about.cwd, about.parent].into_iter().flatten());
        assert_plain([seen.usage.model, seen.tool, seen.workflow, seen.skill].into_iter().flatten());
        assert_plain([seen.turn, seen.failure].into_iter().filter_map(|state_report| state_report?.detail));
        // JSON writes a control character as an escape.
        let subagents = serde_json::to_string(&seen.usage.subagents).unwrap().replace("\\\\", "").replace("\\\"", "");
        assert!(!subagents.contains('\\'), "{subagents}");
    }
});
