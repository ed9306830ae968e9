//! The review page shows any patch as plain text at any size, whatever is pressed, and its comments find their lines.
#![no_main]

use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::crossterm::event::{Event, KeyCode, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use zentry_fuzz::comments::{self, Comment};
use zentry_fuzz::diff::Diff;
use zentry_fuzz::page::{Command, Page};
use zentry_fuzz::text::{self, Break};
use zentry_fuzz::{Changes, assert_plain, assert_prose, words};

fn check_lines(diff: &Diff, width: usize) {
    for file in &diff.files {
        for (at, line) in file.lines.iter().enumerate() {
            assert_plain([&line.shown]);
            for place in [Break::Anywhere, Break::AtSpaces] {
                let parts = text::wrap(&line.shown, width, place);
                assert_eq!(parts.into_iter().map(|part| &line.shown[part]).collect::<String>(), line.shown);
            }
            let changed = words::changed(&file.lines, at);
            assert!(changed.iter().all(|range| line.shown.get(range.clone()).is_some()), "{changed:?} of {line:?}");
            let mut comment = Comment::on(file, Some(at.saturating_sub(width % 3)..=at));
            assert!(comment.is_on_whole_file() || comment.follow(file).is_some(), "{comment:?}");
            assert_prose(&comments::prompt(&[comment]));
        }
    }
}

fn event(byte: u8, patch: &str) -> Event {
    let (column, row) = (u16::from(byte % 8) * 15, u16::from(byte % 11));
    let mouse = |kind| Event::Mouse(MouseEvent { kind, column, row, modifiers: KeyModifiers::NONE });
    let key = |code: KeyCode| Event::Key(code.into());
    match byte {
        b'\n' => key(KeyCode::Enter),
        b'\t' => key(KeyCode::Tab),
        0x1b => key(KeyCode::Esc),
        0x7f => key(KeyCode::Backspace),
        b'<' => key(KeyCode::Left),
        b'P' => Event::Paste(patch.chars().rev().take(40).collect()),
        ..b' ' => mouse(MouseEventKind::ScrollDown),
        b' '..0x7f => key(KeyCode::Char(byte.into())),
        0x80..0xb0 => mouse(MouseEventKind::Down(MouseButton::Left)),
        0xb0.. => mouse(MouseEventKind::Drag(MouseButton::Left)),
    }
}

// The input is a width, a height, keys up to a NUL, and the patch. A key from 0xe0 on resizes the terminal.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [width, height, rest @ ..] = bytes else { return };
    let (keys, patch) = rest.split_at(rest.iter().position(|byte| *byte == 0).unwrap_or(0));
    let patch = String::from_utf8_lossy(patch.get(1..).unwrap_or_default()).into_owned();
    check_lines(&Diff::parse(&patch, &[]), usize::from(width % 128));

    let first_line = patch.lines().next().unwrap_or_default().to_owned();
    let (mut page, mut saved) = (Page::new(&first_line), Vec::<Comment>::new());
    let mut changes = Changes { patch, notes: vec![first_line], ..Changes::default() };
    let mut size = (u16::from(width % 128), u16::from(height % 16));
    page.show(&changes);
    for (number, key) in keys.iter().take(24).chain(b"j").enumerate() {
        let mut terminal = Terminal::new(TestBackend::new(size.0, size.1)).unwrap();
        let frame = terminal.draw(|frame| page.draw(frame)).unwrap();
        assert_plain(frame.buffer.content.iter().map(|cell| cell.symbol()));
        if *key >= 0xe0 {
            size = (u16::from(key % 32).pow(2) / 8, u16::from(key % 7));
            continue;
        }
        match page.handle(&event(*key, &changes.patch)) {
            Some(Command::Save(comment)) => saved.push(Comment { id: number.to_string(), ..comment }),
            Some(Command::Delete(comment)) => saved.retain(|it| it.id != comment.id),
            Some(Command::Send(comments)) => assert_prose(&comments::prompt(&comments)),
            Some(Command::Load(_)) => {
                changes.patch.truncate(changes.patch.floor_char_boundary(changes.patch.len() * 3 / 4));
                page.show(&changes);
            }
            _ => continue,
        }
        page.set_comments(saved.clone());
    }
});
