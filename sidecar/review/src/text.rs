//! A file's text, made safe to show and cut to a width.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;
use zentry_engine::text::is_unsafe;

const TAB_STOP: usize = 4;

/// A control character becomes its picture, such as `␛`: a reviewer must see that it is there.
pub fn visible(c: char) -> char {
    match c {
        '\0'..='\x1f' => char::from_u32(0x2400 + u32::from(c)).unwrap_or('\u{fffd}'),
        '\x7f' => '␡',
        '\u{200b}' | '\u{2060}' | '\u{feff}' => '\u{fffd}',
        _ if is_unsafe(c) => '\u{fffd}',
        _ => c,
    }
}

/// One line as the screen shows it, with spaces for its tabs.
pub fn shown(line: &str) -> String {
    if line.bytes().all(|byte| (b' '..=b'~').contains(&byte)) {
        return line.into();
    }
    let (mut shown, mut column) = (String::with_capacity(line.len()), 0);
    for (index, part) in line.split('\t').enumerate() {
        let spaces = if index == 0 { 0 } else { TAB_STOP - column % TAB_STOP };
        let start = shown.len();
        shown.extend(std::iter::repeat_n(' ', spaces).chain(part.chars().map(visible)));
        column += shown[start..].width();
    }
    shown
}

#[derive(Clone, Copy, PartialEq)]
pub enum Break {
    Anywhere,
    AtSpaces,
}

/// The parts of a shown line that each fit `width`. An empty line has one.
pub fn wrap(line: &str, width: usize, at: Break) -> Vec<Range<usize>> {
    let (mut parts, mut start, mut used, mut last_space) = (Vec::new(), 0, 0, None);
    if at == Break::Anywhere && line.is_ascii() {
        let (starts, width) = (0..line.len().max(1), width.max(1));
        return starts.step_by(width).map(|start| start..line.len().min(start + width)).collect();
    }
    if line.len() > width {
        for (index, grapheme) in line.grapheme_indices(true) {
            let needed = grapheme.width();
            while used + needed > width && index > start {
                let end = last_space.take().unwrap_or(index);
                parts.push(start..end);
                (start, used) = (end, line[end..index].width());
            }
            used += needed;
            if grapheme == " " && at == Break::AtSpaces {
                last_space = Some(index + 1);
            }
        }
    }
    parts.push(start..line.len());
    parts
}

pub fn paragraph(text: &str, width: usize) -> Vec<String> {
    let wrapped = |line: String| wrap(&line, width, Break::AtSpaces).into_iter().map(move |part| line[part].to_owned());
    text.split('\n').map(shown).flat_map(wrapped).collect()
}

/// The end of a path says most, so its start is what is cut.
pub fn tail(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.into();
    }
    let mut used = 1;
    let fits = |(_, grapheme): &(usize, &str)| {
        used += grapheme.width();
        used <= width
    };
    let start = text.grapheme_indices(true).rev().take_while(fits).last().map_or(text.len(), |(index, _)| index);
    format!("…{}", &text[start..])
}

/// Where `query` is in a line. Case matters only if the query has a capital.
pub fn find(line: &str, query: &str) -> Vec<Range<usize>> {
    let is_exact = query.chars().any(char::is_uppercase);
    let same = |(have, want): (char, char)| have == want || !is_exact && have.to_lowercase().eq([want]);
    let length = query.chars().count();
    let match_at = |(start, _): (usize, char)| {
        let pairs = line[start..].chars().zip(query.chars()).take_while(|pair| same(*pair));
        let (chars, bytes) = pairs.fold((0, 0), |(chars, bytes), (have, _)| (chars + 1, bytes + have.len_utf8()));
        (chars == length).then_some(start..start + bytes)
    };
    if length == 0 { Vec::new() } else { line.char_indices().filter_map(match_at).collect() }
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
