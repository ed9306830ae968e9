//! Text measured in terminal columns.

use unicode_width::UnicodeWidthChar;

/// A run of one character that is this long is padding, or a rule.
const FILLER: usize = 9;

/// Zellij lays out one character at a time, so an emoji's selector or joiner, which would widen or merge
/// glyphs in the outer terminal, is left out.
fn columns(c: char) -> Option<usize> {
    match c {
        ' '..='~' => Some(1),
        '\u{fe0e}' | '\u{fe0f}' | '\u{200d}' => None,
        _ => c.width(),
    }
}

fn is_plain_ascii(text: &str) -> bool {
    text.bytes().all(|byte| matches!(byte, b' '..=b'~'))
}

pub fn width(text: &str) -> usize {
    if is_plain_ascii(text) { text.len() } else { text.chars().filter_map(columns).sum() }
}

/// At most `room` columns, ending in `…` if anything was cut. Also returns the width.
pub fn fit(text: &str, room: usize) -> (String, usize) {
    if text.len() <= room && is_plain_ascii(text) {
        return (text.into(), text.len());
    }
    let full = width(text);
    let budget = if full <= room { room } else { room.saturating_sub(1) };
    let (mut kept, mut used) = (String::with_capacity(text.len().min(room * 4)), 0);
    for (c, step) in text.chars().filter_map(|c| Some((c, columns(c)?))) {
        if used + step > budget {
            break;
        }
        kept.push(c);
        used += step;
    }
    if full > room && room > 0 {
        kept.push('…');
        used += 1;
    }
    (kept, used)
}

/// The end of a text in at most `room` columns, after `…` if anything was cut.
pub fn tail(text: &str, room: usize) -> String {
    let mut excess = width(text).saturating_sub(room);
    if excess == 0 {
        return text.into();
    }
    excess += 1;
    let kept = text.trim_start_matches(|c| {
        let is_cut = excess > 0;
        excess = excess.saturating_sub(columns(c).unwrap_or(0));
        is_cut
    });
    format!("…{kept}")
}

/// A pane's line in pieces of `room` columns, with every word and indent kept. Padding and rules are shortened first.
pub fn fold(line: &str, room: usize) -> Vec<String> {
    let mut chars: Vec<char> = line.chars().filter(|c| columns(*c).is_some()).collect();
    let mut excess = width(line).saturating_sub(room);
    let is_filler = |run: &[char]| run.iter().all(|c| *c == run[0] && (*c == ' ' || ('─'..='╿').contains(c)));
    for end in (FILLER..=chars.len()).rev() {
        if excess > 0 && is_filler(&chars[end - FILLER..end]) {
            chars.remove(end - 1);
            excess -= 1;
        }
    }
    let (mut pieces, mut used) = (vec![String::new()], 0);
    for c in chars {
        let step = columns(c).unwrap_or(0);
        if used + step > room && used > 0 {
            pieces.push(String::new());
            used = 0;
        }
        pieces.last_mut().into_iter().for_each(|piece| piece.push(c));
        used += step;
    }
    pieces
}

/// Breaks at spaces where it can. The last of at most `most` lines takes whatever is left.
pub fn wrap(text: &str, room: usize, most: usize) -> Vec<&str> {
    let (mut lines, mut rest) = (Vec::new(), text.trim());
    while !rest.is_empty() && lines.len() < most && room > 0 {
        let mut used = 0;
        let overflow = rest.char_indices().find(|(at, c)| {
            used += columns(*c).unwrap_or(0);
            used > room && *at > 0
        });
        let end = match overflow.filter(|_| lines.len() + 1 < most) {
            Some((at, ' ')) => at,
            Some((at, _)) => rest[..at].rfind(' ').unwrap_or(at),
            None => rest.len(),
        };
        lines.push(&rest[..end]);
        rest = rest[end..].trim_start();
    }
    lines
}
