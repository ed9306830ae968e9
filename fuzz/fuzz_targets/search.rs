//! A search skips no transcript line that holds its word, and shows the word in one plain line.
#![no_main]

use serde_json::json;
use zentry_engine::text;
use zentry_engine::transcript::{MessageReader, Word, snippet};
use zentry_fuzz::assert_plain;
use zentry_fuzz::world::BUILT_IN;

/// As Python writes JSON.
fn in_ascii(json: &str) -> String {
    let unit = |unit: u16| if unit < 0x80 { char::from(unit as u8).to_string() } else { format!("\\u{unit:04x}") };
    json.encode_utf16().map(unit).collect()
}

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (query, said) = input.split_once('\n').unwrap_or((input, input));
    let words = match Word::all_in(query) {
        Ok(words) => words,
        Err(message) => return assert_plain([message]),
    };
    let format = BUILT_IN.get("claude").unwrap().store.as_ref().unwrap().format;
    let said = text::composed(said);
    let message = json!({"role": "assistant", "content": [{"type": "text", "text": said}]});
    let line = json!({"type": "assistant", "cwd": said, "message": message}).to_string();
    for word in words {
        assert!(word.find(&text::composed(query)).is_some(), "{word:?} is not in its own query");
        let Some(hit) = word.find(&said) else { continue };
        for line in [line.clone(), in_ascii(&line)] {
            let (lines, mut reader) = (format!("{{}}\n{line}\n{{}}"), MessageReader::new(format));
            let read = word.likely_lines(lines.as_bytes()).flat_map(|line| reader.read_line(line, Some(&word)));
            assert_eq!(read.map(|message| message.text).collect::<Vec<_>>(), [&*said], "{line}");
        }
        let shown = snippet(&said, hit.start);
        assert_plain([&shown]);
        assert!(shown.chars().count() <= 160 && (hit.len() > 100 || shown.contains(&said[hit])), "{shown}");
    }
});
