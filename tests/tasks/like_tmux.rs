//! Gives random output to the task terminal and to real tmux, and compares their screens and histories.
//!
//! Set `ZENTRY_TEST_CASES` to try more. The cases keep clear of tmux's own faults, which are named where they do.

use std::fs::File;
use std::io::{Read, Write};

use fastrand::Rng;
use zentry_tasks::Size;
use zentry_tasks::terminal::Terminal;
use zentry_test_support::{Client, Sandbox, sandbox};

const SIZE: Size = Size { cols: 20, rows: 8 };
const RESET: &str = "\x1b[?1049l\x1bc\x1b7\x1b[?1049h\x1b[?1049l\x1b[3J";
/// tmux gives line-drawing characters as the letters that stand for them, which no other text here has.
const LINES: [(char, char); 4] = [('l', '┌'), ('q', '─'), ('k', '┐'), ('x', '│')];

#[derive(Debug, Clone)]
enum Step {
    Output(String),
    Resize(Size),
}

#[derive(Debug, PartialEq)]
struct Seen {
    screen: Vec<String>,
    history: Vec<String>,
}

fn lines(text: &str) -> Vec<String> {
    text.trim_end().lines().map(|line| line.trim_end().to_owned()).collect()
}

struct Tmux<'a> {
    client: Client<'a>,
    tty: File,
}

impl<'a> Tmux<'a> {
    fn start(sandbox: &'a Sandbox) -> Self {
        let client = sandbox.terminal(&["sh", "-c", "stty raw -echo min 0 time 250; echo ready; exec sleep 9999"]);
        client.expect("ready");
        let tty = client.tmux("display", &["-p", "#{pane_tty}"]);
        Self { tty: File::options().read(true).write(true).open(tty.trim()).unwrap(), client }
    }

    /// The answer to a query tells that all before it has been drawn.
    fn settle(&mut self) {
        self.tty.write_all(b"\x1b[5n").unwrap();
        self.tty.read_exact(&mut [0; 4]).unwrap();
    }

    fn play(&mut self, steps: &[Step]) {
        for step in [Step::Output(RESET.into()), Step::Resize(SIZE)].iter().chain(steps) {
            match step {
                Step::Output(output) => self.tty.write_all(output.as_bytes()).unwrap(),
                Step::Resize(Size { cols, rows }) => {
                    self.settle();
                    self.client.tmux("resize-window", &["-x", &cols.to_string(), "-y", &rows.to_string()]);
                }
            }
        }
        self.settle();
    }

    fn capture(&self, flags: &[&str]) -> Vec<String> {
        let drawn = |letter| LINES.iter().find(|line| line.0 == letter).map_or(letter, |line| line.1);
        lines(&self.client.tmux("capture-pane", flags).chars().map(drawn).collect::<String>())
    }

    /// A task's history leaves the alternate screen out, so that is left first.
    fn seen(&mut self, steps: &[Step]) -> Seen {
        self.play(steps);
        let screen = self.capture(&["-p"]);
        self.tty.write_all(b"\x1b[?1049l").unwrap();
        self.settle();
        Seen { screen, history: self.capture(&["-pJ", "-S-"]) }
    }
}

fn ours(steps: &[Step]) -> Seen {
    let (mut terminal, mut history) = (Terminal::new(SIZE), Vec::new());
    let mut play = |terminal: &mut Terminal, step: &Step| {
        match step {
            Step::Output(output) => output.as_bytes().chunks(5).for_each(|piece| terminal.process(piece)),
            Step::Resize(size) => terminal.resize(*size),
        }
        let effects = terminal.take_effects();
        if effects.history_erased {
            history.clear();
        }
        history.extend(effects.scrolled);
    };
    play(&mut terminal, &Step::Output(RESET.into()));
    steps.iter().for_each(|step| play(&mut terminal, step));
    let screen = lines(&terminal.rows());
    play(&mut terminal, &Step::Output("\x1b[?1049l".into()));
    Seen { screen, history: lines(&(String::from_utf8(history).unwrap() + &terminal.rest())) }
}

fn compare(start: &str, length: usize, step: impl Fn(&mut Rng) -> Vec<Step>) {
    let sandbox = sandbox!();
    let mut tmux = Tmux::start(&sandbox);
    for seed in 0..std::env::var("ZENTRY_TEST_CASES").map_or(60, |count| count.parse().unwrap()) {
        let mut rng = Rng::with_seed(seed);
        let mut case: Vec<Vec<Step>> = (0..length).map(|_| step(&mut rng)).collect();
        case.insert(0, output(start));
        if ours(&case.concat()) == tmux.seen(&case.concat()) {
            continue;
        }
        for at in (1..=length).rev() {
            let shorter = [&case[..at], &case[at + 1..]].concat();
            if ours(&shorter.concat()) != tmux.seen(&shorter.concat()) {
                case = shorter;
            }
        }
        let steps = case.concat();
        panic!("seed {seed}: {steps:?}\nours: {:?}\ntmux: {:?}", ours(&steps), tmux.seen(&steps));
    }
}

fn output(text: impl Into<String>) -> Vec<Step> {
    vec![Step::Output(text.into())]
}

fn pick(rng: &mut Rng, choices: &[&'static str]) -> &'static str {
    choices[rng.usize(..choices.len())]
}

fn text(rng: &mut Rng, others: &[&'static str], longest: usize) -> String {
    let piece = |rng: &mut Rng| match rng.u8(..4) {
        0 => pick(rng, others).to_owned(),
        _ => rng.char('A'..='Z').into(),
    };
    (0..rng.usize(1..=longest)).map(|_| piece(rng)).collect()
}

const NARROW: &[&str] = &[" ", "é", "→", "e\u{301}", "o\u{302}\u{323}"];
const WIDE: &[&str] = &[" ", "é", "e\u{301}", "模", "块", "한", "🎉", "か\u{3099}"];

fn colour(rng: &mut Rng) -> String {
    let codes = ["", "0", "1", "2", "3", "4", "5", "7", "8", "9", "22", "23", "24", "27", "31", "39", "44", "49", "92"];
    let long = ["103", "38;5;200", "48;5;17", "38;2;1;2;3", "48:2::9:8:7", "38:5:99", "1;38;5;3;4"];
    format!("\x1b[{}m", pick(rng, &[&codes[..], &long].concat()))
}

fn motion(rng: &mut Rng) -> String {
    match rng.u8(..6) {
        0 => format!("\x1b[{};{}{}", rng.u8(..10), rng.u8(..23), pick(rng, &["H", "f"])),
        1 => format!("\x1b[{}{}", rng.u8(..12), pick(rng, &["A", "B", "C", "D", "E", "F", "G", "`", "d", "Z"])),
        2 => pick(rng, &["\x1b7", "\x1b8", "\x1b[s", "\x1b[u", "\x1bD", "\x1bE", "\x1bM", "\x1b[H"]).into(),
        3 if rng.bool() => pick(rng, &["\x1bH", "\x1bH", "\x1b[g", "\x1b[3g"]).into(),
        // tmux 3.6 gives a tab over blanks back as a tab, so the row is filled first.
        3 => format!("\r{:-<20}{}\t", "", pick(rng, &["", "\r", "\r\t", "\x1b[5G", "\x1b[9G", "\x1b[18G"])),
        _ => pick(rng, &["\r", "\n", "\r\n", "\r\n", "\x08", "\r\x08", "\x0b", "\x0c"]).into(),
    }
}

fn erasure(rng: &mut Rng) -> String {
    match rng.u8(..3) {
        0 => format!("\x1b[{}{}", pick(rng, &["", "0", "1", "2"]), pick(rng, &["J", "K", "K"])),
        1 => format!("\x1b[{}{}", rng.u8(..24), pick(rng, &["X", "P"])),
        // tmux leaves old text in a gap that is wider than what it pushes aside.
        _ => format!("\x1b[{}G\x1b[{}@", rng.u8(..11), rng.u8(..6)),
    }
}

fn scrolling(rng: &mut Rng) -> String {
    match rng.u8(..4) {
        0 => format!("\x1b[{};{}r", rng.u8(..6), rng.u8(1..10)),
        1 => pick(rng, &["\x1b[r", "\x1b[?6h", "\x1b[?6l"]).into(),
        2 => format!("\x1b[{}{}", rng.u8(..4), pick(rng, &["S", "T"])),
        _ => format!("\x1b[{}M", rng.u8(..10)),
    }
}

fn mode(rng: &mut Rng) -> String {
    match rng.u8(..8) {
        0 => format!("\x1b[?{}{}", pick(rng, &["1049", "1049", "47", "1047"]), pick(rng, &["h", "l"])),
        1 => format!("\x1b[?7l{}\x1b[?7h", text(rng, &["é", "→"], 30)),
        // tmux overwrites the first character of a row that insertion wraps to.
        2 => format!("\x1b[{}G\x1b[4h{}\x1b[4l", rng.u8(..12), text(rng, &["é", " "], 8)),
        3 => pick(rng, &["\x1b(0lqqkx\x1b(B", "\x1b)0\x0elqk\x0fA\x0ex\x0f"]).into(),
        4 => format!("={}", pick(rng, &["\x1b[b", "\x1b[5b", "\x1b[40b"])),
        5 => pick(rng, &["\x1b]0;title\x07", "\x1b]8;;uri\x1b\\", "\x1bP+zz\x1b\\", "\x1b[?25l", "\x1b[>4;2m"]).into(),
        6 if rng.u8(..4) == 0 => pick(rng, &["\x1bc", "\x1b[3J", "\x1b[H\x1b[2J", "\x1b[?3l"]).into(),
        _ => colour(rng),
    }
}

#[test]
fn moving_erasing_inserting_and_scrolling() {
    compare("", 80, |rng| {
        output(match rng.u8(..10) {
            0..4 => text(rng, NARROW, 30),
            4..7 => motion(rng),
            7 => erasure(rng),
            8 => scrolling(rng),
            _ => mode(rng),
        })
    });
}

/// tmux keeps half of a wide character that an edit cuts, so none does.
#[test]
fn long_logs_with_wide_characters_and_progress_bars() {
    compare("", 200, |rng| {
        output(match rng.u8(..12) {
            0..5 => text(rng, WIDE, 40),
            5..8 => "\r\n".into(),
            8 => format!("\r{}\x1b[K", text(rng, &["模", "块"], 1).replace(char::is_uppercase, "█")),
            9 => pick(rng, &["\r\x1b[K", "\x1b[2K\r", "\r\x1b[2A\x1b[J", "\r\n\x1b[8C"]).into(),
            10 if rng.u8(..8) == 0 => "\x1b[H\x1b[2J".into(),
            _ => colour(rng),
        })
    });
}

/// Inserting rows makes tmux forget that some other row wraps, so none does.
#[test]
fn inserting_rows() {
    compare("\x1b[?7l", 60, |rng| {
        output(match rng.u8(..8) {
            0..3 => text(rng, &["é"], 10),
            3..5 => motion(rng),
            5 => scrolling(rng),
            // As for a gap in a row.
            _ => format!("\x1b[?6l\x1b[{}d\x1b[{}L", rng.u8(..6), rng.u8(..3)),
        })
    });
}

/// After wrapping anew, tmux miscounts the rows that a taller screen may take back. So where both sides change, the
/// history is long and the screen is not cleared. It also breaks a line at a wide character that it cannot pull up.
#[test]
fn resizing() {
    for (cols, rows, clear) in [(10..32, 8..9, "\x1b[H\x1b[2J"), (20..21, 3..14, "\x1b[H\x1b[2J"), (10..32, 3..14, "")]
    {
        compare(&"OLD\r\n".repeat(if clear.is_empty() { 100 } else { 0 }), 20, |rng| {
            let resize = Step::Resize(Size { cols: rng.u16(cols.clone()), rows: rng.u16(rows.clone()) });
            let full_screen = Step::Output("\r\n\x1b[?1049h\x1b[HFULL".into());
            match rng.u8(..12) {
                0..5 => output(text(rng, if cols.len() == 1 { WIDE } else { NARROW }, 25)),
                5..8 => output("\r\n"),
                8 => output(pick(rng, &["\r\x1b[2A\x1b[K", clear])),
                9 => vec![full_screen, resize, Step::Output("\x1b[H\x1b[2JAGAIN\x1b[?1049l".into())],
                _ => vec![resize],
            }
        });
    }
}

#[test]
fn a_viewer_gets_the_colours_that_tmux_would_show() {
    let sandbox = sandbox!();
    let mut tmux = Tmux::start(&sandbox);
    for seed in 0..20 {
        let mut rng = Rng::with_seed(seed);
        let (mut task, mut shown) = (Terminal::new(SIZE), None);
        let (mut direct, mut painted) = (String::new(), String::new());
        for _ in 0..12 {
            let line = [colour(&mut rng), text(&mut rng, WIDE, 4), colour(&mut rng), colour(&mut rng)].concat();
            let line = line + &text(&mut rng, WIDE, 4) + "\x1b[m.\r\n";
            task.process(line.as_bytes());
            let picture = task.picture(SIZE, None);
            (direct, painted) = (direct + &line, painted + &picture.drawing(shown.as_ref()));
            shown = Some(picture);
        }
        let [direct, painted] = [direct, painted].map(|text| {
            tmux.play(&output(text + "HERE"));
            // A row that was erased ends in blanks that a fresh one lacks.
            let rows = tmux.client.tmux("capture-pane", &["-pe"]);
            rows.lines().map(|row| row.split('.').next().unwrap().to_owned()).collect::<Vec<_>>()
        });
        assert!(direct.concat().contains('\x1b'));
        assert_eq!(painted, direct, "seed {seed}");
    }
}
