//! The line that names a page's keys. A click on a hint presses its key, so every page works by mouse.

use super::Target;
use crate::host::Key;
use crate::line::Line;
use crate::text;
use crate::theme::Tone;

const SEPARATOR: &str = " · ";

/// The key that a hint such as `Ctrl x hide` starts with, and the length of its name.
pub fn key(hint: &str) -> Option<(Key, usize)> {
    let mut words = hint.split(' ');
    let (first, second) = (words.next()?, words.next().unwrap_or_default());
    let only_char = |word: &str| word.parse::<char>().ok();
    let key = match first {
        "Ctrl" => return Some((Key::Ctrl(only_char(second)?), first.len() + 1 + second.len())),
        "Shift" => return Some((Key::Chord(format!("Shift {second}")), first.len() + 1 + second.len())),
        // A pair, such as "↑ ↓", names no one key.
        _ if only_char(second).is_some_and(|c| !c.is_alphabetic()) => return None,
        "Enter" => Key::Enter,
        "Esc" => Key::Esc,
        "Tab" => Key::Tab,
        "Delete" => Key::Delete,
        "Space" => Key::Char(' '),
        "←" => Key::Left,
        "→" => Key::Right,
        "↑" => Key::Up,
        "↓" => Key::Down,
        _ => Key::Char(only_char(first)?),
    };
    Some((key, first.len()))
}

fn pack<'a>(hints: &[&'a str], columns: usize) -> Vec<Vec<&'a str>> {
    let (mut lines, mut used): (Vec<Vec<&str>>, usize) = (Vec::new(), 0);
    for hint in hints {
        used += text::width(SEPARATOR) + text::width(hint);
        match lines.last_mut() {
            Some(line) if used <= columns => line.push(hint),
            _ => {
                lines.push(vec![hint]);
                used = 1 + text::width(hint);
            }
        }
    }
    lines
}

/// Whole hints in at most `most` lines. The last, which is the way out, stays longest; then the first, and so on.
pub fn draw(hints: &str, columns: usize, most: usize) -> Vec<Line<Target>> {
    let mut kept: Vec<&str> = hints.trim_start().split(SEPARATOR).collect();
    while kept.len() > 1 && pack(&kept, columns).len() > most {
        kept.remove(kept.len() - 2);
    }
    let add = |line: Line<Target>, (index, hint): (usize, &&str)| {
        let line = line.leads_to(None).add(if index == 0 { " " } else { SEPARATOR }, Tone::Faint);
        match key(hint) {
            Some((key, end)) => {
                line.leads_to(Target::Key(key)).add(&hint[..end], Tone::Plain).add(&hint[end..], Tone::Faint)
            }
            None => line.add(hint, Tone::Faint),
        }
    };
    let draw_line = |hints: &Vec<&str>| hints.iter().enumerate().fold(Line::new(columns), add).leads_to(None);
    pack(&kept, columns).iter().map(draw_line).collect()
}
