use super::*;

const SIZE: Size = Size { cols: 20, rows: 3 };

fn fed(output: impl AsRef<[u8]>) -> Terminal {
    let mut terminal = Terminal::new(SIZE);
    terminal.process(output.as_ref());
    terminal
}

fn shown(output: impl AsRef<[u8]>) -> String {
    fed(output).rows().trim_end().into()
}

#[test]
fn sequences_work_in_pieces_and_queries_are_answered() {
    let mut terminal = Terminal::new(SIZE);
    b"ab\x1b[s10%\x1b[u99%\x1b[6n\x1b[c\x1b]0;title\x07".chunks(1).for_each(|byte| terminal.process(byte));
    let effects = terminal.take_effects();
    assert_eq!((terminal.rows().trim(), effects.rang), ("ab99%", false));
    assert_eq!(effects.replies, "\x1b[1;6R\x1b[?1;2c");
}

#[test]
fn no_character_is_lost_wherever_the_output_is_cut() {
    let output = ["éa模é👩".as_bytes(), b"\xe6\xa8", "ü".as_bytes()].concat();
    for cut in 0..output.len() {
        let mut terminal = fed(&output[..cut]);
        terminal.process(&output[cut..]);
        assert_eq!(terminal.rows().trim_end(), "éa模é👩\u{fffd}ü", "cut at {cut}");
    }
}

#[test]
fn half_of_a_wide_character_takes_the_other_with_it() {
    assert_eq!(shown("模块\x1b[2Gx"), " x块");
    assert_eq!(shown("模块\x1b[3G\x1b[X."), "模.");
    assert_eq!(shown("模块z\x1b[2G\x1b[P"), " 块z");
    assert_eq!(shown("模块z\x1b[2G\x1b[@"), "   块z");
    assert_eq!(shown("\x1b[19G模\r\x1b[@"), "");
}

#[test]
fn a_joined_emoji_takes_one_place_and_a_long_one_loses_nothing() {
    assert_eq!(fed("👩\u{200d}💻\x1b[6n").take_effects().replies, "\x1b[1;3R");
    let family = "👨\u{200d}👩\u{200d}👧\u{200d}👦";
    assert_eq!(shown(family), family);
}

#[test]
fn wide_characters_wrap_anew_and_the_line_stays_whole() {
    let line = "a模块组织b已定模块组织c已定";
    let mut terminal = fed(line);
    terminal.resize(Size { cols: 10, rows: 3 });
    assert_eq!(terminal.rows(), "已定模块组\n织c已定\n\n");
    for cols in (2..30).rev().chain(2..30) {
        terminal.resize(Size { cols, rows: 3 });
        assert_eq!(terminal.rest().trim_end(), line, "{cols} columns");
    }
}

#[test]
fn a_title_of_any_length_is_no_text() {
    let mut terminal = fed("a\x1b]0;");
    (0..3).for_each(|_| terminal.process(&vec![b'x'; LONGEST_STRING]));
    terminal.process(b"\x07b");
    assert_eq!(terminal.rows().trim_end(), "ab");
}

#[test]
fn a_viewer_gets_an_accent_in_the_last_column_on_its_own_letter() {
    let task = fed("\x1b[19Gae\u{301}");
    assert_eq!(fed(task.picture(SIZE, None).drawing(None)).rows(), task.rows());
}

#[test]
fn a_small_viewer_sees_the_cursors_row_the_notice_and_the_bell() {
    let (mut task, small) = (fed("one\r\ntwo\r\nthree 模块"), Size { cols: 9, rows: 3 });
    let before = task.picture(small, None);
    task.process(b"\x07\x1b[?1h");
    let mut viewer = Terminal::new(small);
    viewer.process(before.drawing(None).as_bytes());
    viewer.process(task.picture(small, Some("a\x1b[2J\r\nnotice")).drawing(Some(&before)).as_bytes());
    assert_eq!(viewer.rows(), "two\nthree 模\na[2Jnotic\n");
    assert!(viewer.take_effects().rang && viewer.application_cursor());
}
