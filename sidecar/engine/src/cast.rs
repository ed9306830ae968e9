//! Recordings in the asciicast v2 format.

use std::num::NonZeroU16;

use serde::Deserialize;
use serde_json::json;
use zentry_wire::Millis;
use zentry_wire::status::Screen;

use crate::user_file::Fault;

pub const MAX_SIZE: usize = 64 << 20;
const MAX_SIDE: u16 = 2000;
const MAX_SECONDS: f64 = 86_400.0;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Size {
    pub columns: NonZeroU16,
    pub rows: NonZeroU16,
}

impl Size {
    fn checked(columns: u64, rows: u64) -> Result<Self, String> {
        let side =
            |length: u64| u16::try_from(length).ok().filter(|length| (2..=MAX_SIDE).contains(length))?.try_into().ok();
        let size = side(columns).zip(side(rows)).map(|(columns, rows)| Self { columns, rows });
        size.ok_or_else(|| {
            format!("a terminal of {columns}x{rows} cannot be replayed; each side must be 2 to {MAX_SIDE}")
        })
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum CastEvent {
    Output(String),
    Resize(Size),
    /// Keystrokes and markers, which Zellij would not show.
    Other,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Cast {
    pub size: Size,
    pub events: Vec<(Millis, CastEvent)>,
}

impl Cast {
    pub fn parse(bytes: &[u8]) -> Result<Self, Fault> {
        if bytes.len() > MAX_SIZE {
            return Err(Fault::new("the recording is larger than 64 MiB; record a shorter one"));
        }
        let text = crate::text::decode(bytes).text;
        let mut lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty() && !line.starts_with('#'));
        let fault = |line: usize| move |cause: String| Fault { line: Some(line), cause };
        let (number, header) =
            lines.next().ok_or_else(|| Fault::new("the file is empty; give an asciicast v2 file"))?;
        let size = parse_header(header).map_err(fault(number))?;
        let events = lines.map(|(number, line)| parse_event(line).map_err(fault(number))).collect::<Result<_, _>>()?;
        Ok(Self { size, events })
    }
}

fn parse_header(line: &str) -> Result<Size, String> {
    #[derive(Deserialize)]
    struct Header {
        version: u32,
        width: Option<u64>,
        height: Option<u64>,
    }
    const REMEDY: &str = "record with `zentry rules record`, or convert it to asciicast v2";
    match serde_json::from_str(line) {
        Ok(Header { version: 2, width: Some(width), height: Some(height) }) => Size::checked(width, height),
        Ok(Header { version, .. }) if version != 2 => Err(format!("this is asciicast v{version}; {REMEDY}")),
        _ => Err(format!("this is not an asciicast header with version, width and height; {REMEDY}")),
    }
}

fn parse_event(line: &str) -> Result<(Millis, CastEvent), String> {
    let (seconds, kind, data): (f64, String, String) = serde_json::from_str(line)
        .map_err(|_| "this is not an event of the form [seconds, \"o\", \"text\"]; mend or remove the line")?;
    if !(0.0..=MAX_SECONDS).contains(&seconds) {
        return Err(format!("the time {seconds} is not within a day of the start; times count seconds from 0"));
    }
    let event = match kind.as_str() {
        "o" => CastEvent::Output(data),
        "r" => {
            let sides = data.split_once('x').and_then(|(columns, rows)| columns.parse().ok().zip(rows.parse().ok()));
            let (columns, rows) = sides.ok_or("a resize must be written as COLUMNSxROWS")?;
            CastEvent::Resize(Size::checked(columns, rows)?)
        }
        _ => CastEvent::Other,
    };
    Ok(((seconds * 1000.0).round() as Millis, event))
}

/// Turns successive screens into the lines of a recording.
#[derive(Debug, Default)]
pub struct Recorder {
    /// Columns and rows.
    size: Option<(u16, u16)>,
}

impl Recorder {
    pub fn frame(&mut self, at: Millis, screen: &Screen) -> String {
        // Zellij has already joined wrapped lines, so the terminal grows until none would wrap again.
        let widest = screen.text.lines().map(|line| line.chars().map(width_at_most).sum()).max().unwrap_or(0);
        let fit = |needed: usize, had: u16| u16::try_from(needed).unwrap_or(MAX_SIDE).clamp(had, MAX_SIDE);
        let had = self.size.unwrap_or((80, 24));
        let size @ (columns, rows) = (fit(widest, had.0), fit(screen.text.lines().count(), had.1));
        let seconds = at as f64 / 1000.0;
        let sizing = match self.size.replace(size) {
            None => format!("{}\n", json!({"version": 2, "width": columns, "height": rows})),
            Some(old) if old != size => format!("{}\n", json!([seconds, "r", format!("{columns}x{rows}")])),
            Some(_) => String::new(),
        };
        let paint = format!("\x1b]2;{}\x07\x1b[H\x1b[2J{}", screen.title, screen.text.replace('\n', "\r\n"));
        format!("{sizing}{}\n", json!([seconds, "o", paint]))
    }

    /// Marks how long the last screen stayed.
    pub fn end(&self, at: Millis) -> String {
        format!("{}\n", json!([at as f64 / 1000.0, "o", ""]))
    }
}

fn width_at_most(c: char) -> usize {
    if c.is_ascii() || ('\u{2500}'..='\u{259f}').contains(&c) { 1 } else { 2 }
}
