//! Prints a verb's result for a person or, with `--json`, for a program.

use std::fmt::Display;
use std::io::Write;

use serde::Serialize;
use unicode_width::UnicodeWidthStr;

#[derive(Debug, Clone, Copy)]
pub struct Output {
    pub json: bool,
}

impl Output {
    pub fn print<T: Display>(self, value: &impl Serialize, text: impl FnOnce() -> T) -> anyhow::Result<()> {
        let line = if self.json { serde_json::to_string(value)? } else { text().to_string() };
        Ok(writeln!(std::io::stdout(), "{line}")?)
    }
}

/// Aligns columns by their width on screen.
pub fn table<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows: Vec<[String; N]> = rows.into_iter().collect();
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].width()).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells = row.iter().zip(widths).map(|(cell, width)| format!("{cell}{}  ", " ".repeat(width - cell.width())));
        cells.collect::<String>().trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

pub fn titled_table<const N: usize>(titles: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    table([titles.map(String::from)].into_iter().chain(rows))
}
