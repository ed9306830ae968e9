//! A task's terminal shows plain text, however the output is cut, and a viewer sees what it shows.
#![no_main]

use zentry_fuzz::{assert_plain, pieces};
use zentry_tasks::Size;
use zentry_tasks::terminal::Terminal;

const SIZE: Size = Size { cols: 12, rows: 5 };
/// With the two bytes after it. It is never part of UTF-8.
const RESIZE: u8 = 0xff;

fn play(bytes: &[u8], feed: impl Fn(&mut Terminal, &[u8])) -> Terminal {
    let mut terminal = Terminal::new(SIZE);
    for (index, part) in bytes.split(|byte| *byte == RESIZE).enumerate() {
        match part {
            [cols, rows, output @ ..] if index > 0 => {
                terminal.resize(Size { cols: u16::from(cols % 32), rows: u16::from(rows % 16) });
                feed(&mut terminal, output);
            }
            output => feed(&mut terminal, output),
        }
    }
    terminal
}

fn seen(terminal: &mut Terminal) -> [String; 4] {
    let effects = terminal.take_effects();
    [terminal.rows(), terminal.rest(), String::from_utf8(effects.scrolled).unwrap(), effects.replies]
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut whole = play(bytes, Terminal::process);
    let mut cut = play(bytes, |terminal, output| pieces(output).for_each(|piece| terminal.process(piece)));
    let texts = seen(&mut whole);
    assert_eq!(texts, seen(&mut cut));
    assert_plain(texts[..3].iter().flat_map(|text| text.split('\n')));

    let (size, picture) = (whole.size(), whole.picture(whole.size(), None));
    assert_eq!(texts[0].lines().count(), usize::from(size.rows));
    // A joiner takes in whatever is drawn after it, and the last column has no room for an emoji.
    if !texts[0].contains(['\u{200d}', '\u{fe0f}']) {
        let mut viewer = Terminal::new(size);
        viewer.process(picture.drawing(None).as_bytes());
        assert_eq!(viewer.picture(size, None).drawing(None), picture.drawing(None));
    }
});
