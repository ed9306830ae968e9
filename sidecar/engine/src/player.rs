//! A terminal that a recording is played into.

use zentry_wire::status::Screen;

use crate::cast::{CastEvent, Size};
use crate::text;

pub struct Player(vt100::Parser<Title>);

impl Player {
    pub fn new(size: Size) -> Self {
        Self(vt100::Parser::new_with_callbacks(size.rows, size.columns, 0, Title::default()))
    }

    pub fn feed(&mut self, event: &CastEvent) {
        match event {
            CastEvent::Output(data) => self.0.process(data.as_bytes()),
            CastEvent::Resize(size) => self.0.screen_mut().set_size(size.rows, size.columns),
            CastEvent::Other => {}
        }
    }

    /// As Zellij dumps a pane: each row trimmed, and wrapped rows joined.
    pub fn dump(&self) -> Screen {
        let screen = self.0.screen();
        let mut rows = String::new();
        for (index, row) in (0..).zip(screen.rows(0, screen.size().1.get())) {
            rows.push_str(row.trim_end_matches(' '));
            if !screen.row_wrapped(index) {
                rows.push('\n');
            }
        }
        Screen { title: self.0.callbacks().0.clone(), text: text::screen(&rows) }
    }

    /// Draws the screen on a terminal of another size. Blank rows go first, then the top ones, so the agent's footer stays.
    pub fn paint(&self, rows: u16, columns: u16) -> Vec<u8> {
        let screen = self.0.screen();
        let width = screen.size().1.get();
        let drawn =
            |row: u16| (0..width.min(columns)).filter_map(|column| screen.cell(row, column)).collect::<Vec<_>>();
        let mut shown: Vec<Vec<&vt100::Cell>> = (0..screen.size().0.get()).map(drawn).collect();
        while shown.len() > usize::from(rows) {
            shown.remove(
                shown.iter().rposition(|row| row.iter().all(|cell| cell.contents().trim().is_empty())).unwrap_or(0),
            );
        }
        let mut paint = format!("\x1b]2;{}\x07\x1b[?25l\x1b[?7l", self.0.callbacks().0);
        for (number, row) in (1..).zip(shown) {
            paint += &format!("\x1b[{number}H\x1b[m\x1b[K");
            let mut last = String::new();
            for cell in row.into_iter().filter(|cell| !cell.is_wide_continuation()) {
                let style = format!(
                    "\x1b[0{}{}{}m",
                    if cell.bold() { ";1" } else { "" },
                    colour(38, cell.fgcolor()),
                    colour(48, cell.bgcolor())
                );
                if style != last {
                    paint += &style;
                    last = style;
                }
                paint += if cell.has_contents() { cell.contents() } else { " " };
            }
        }
        paint.into_bytes()
    }
}

fn colour(layer: u8, colour: vt100::Color) -> String {
    match colour {
        vt100::Color::Default => String::new(),
        vt100::Color::Idx(index) => format!(";{layer};5;{index}"),
        vt100::Color::Rgb(red, green, blue) => format!(";{layer};2;{red};{green};{blue}"),
    }
}

#[derive(Default)]
struct Title(String);

impl vt100::Callbacks for Title {
    fn set_window_title(&mut self, _: &mut vt100::Screen, title: &[u8]) {
        self.0 = text::title(&String::from_utf8_lossy(title));
    }

    /// A title that holds `;` arrives in pieces.
    fn unhandled_osc(&mut self, screen: &mut vt100::Screen, params: &[&[u8]]) {
        if let [b"0" | b"2", pieces @ ..] = params {
            self.set_window_title(screen, &pieces.join(&b';'));
        }
    }
}
