//! A word that is searched for in what was said, whatever its case and however it is encoded.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Regex, bytes};
use unicode_normalization::UnicodeNormalization;

use crate::text;

pub const MAX_QUERY: usize = 300;
const SNIPPET: usize = 160;
const BEFORE_MATCH: usize = 40;

/// How the keys end under which any format keeps the words of a message.
const PROSE_KEYS: [&str; 9] = ["text", "Text", "content", "Content", "message", "prompt", "input", "Name", "Args"];

/// The escapes that can stand for a character of an ASCII word, and of any word.
/// An ASCII word also matches ß, ẞ, İ, ı, ſ and the Kelvin sign.
static ASCII_ESCAPE: LazyLock<bytes::Regex> =
    LazyLock::new(|| bytes::Regex::new(r"(?-u)\\u(?i:00[2-7]|00df|1e9e|013[01]|017f|212a)").expect("it is valid"));
static ANY_ESCAPE: LazyLock<bytes::Regex> =
    LazyLock::new(|| bytes::Regex::new(r"(?-u)\\u(?:[^0]|0[^0]|00[^01])").expect("it is valid"));

#[derive(Debug, Clone)]
pub struct Word {
    in_text: Regex,
    /// A line of JSON that holds the word matches one of these.
    in_json: [bytes::Regex; 2],
}

impl Word {
    /// The different words of a query, the longest first, since that is likely the rarest.
    pub fn all_in(query: &str) -> Result<Vec<Self>, String> {
        if query.chars().count() > MAX_QUERY {
            return Err(format!("a search is at most {MAX_QUERY} characters; give fewer words"));
        }
        let query = text::one_line(&text::composed(query), usize::MAX);
        let mut words: Vec<&str> = query.split_whitespace().collect();
        words.sort_by_key(|word| (std::cmp::Reverse(word.len()), *word));
        words.dedup();
        if words.is_empty() {
            return Err("there is nothing to search for; give some words".into());
        }
        words
            .into_iter()
            .map(|word| Self::new(word).map_err(|error| format!("cannot search for that: {error}")))
            .collect()
    }

    fn new(word: &str) -> Result<Self, regex::Error> {
        let in_json = |word: &str| {
            pattern(word, |c| match c {
                '"' | '\\' => format!(r"\\{}", escaped(c)),
                '/' => r"\\?/".into(),
                c => escaped(c),
            })
        };
        let (written, escape) = match word.is_ascii() {
            true => (in_json(word), &ASCII_ESCAPE),
            false => (format!("{}|{}", in_json(word), in_json(&word.nfd().collect::<String>())), &ANY_ESCAPE),
        };
        let in_json = [bytes::Regex::new(&format!("(?i){written}"))?, bytes::Regex::clone(escape)];
        Ok(Self { in_text: Regex::new(&format!("(?i){}", pattern(word, escaped)))?, in_json })
    }

    /// `text` is composed.
    pub fn find(&self, text: &str) -> Option<Range<usize>> {
        self.in_text.find(text).map(|found| found.range())
    }

    /// The lines of this JSON that may hold the word in a string, in order.
    pub fn likely_lines<'a>(&'a self, json: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
        let next = move |regex: &bytes::Regex, from| regex.find_at(json, from).map(|found| found.start());
        let mut hits = self.in_json.each_ref().map(|regex| next(regex, 0));
        std::iter::from_fn(move || {
            let hit = hits.iter().flatten().copied().min()?;
            let start = memchr::memrchr(b'\n', &json[..hit]).map_or(0, |newline| newline + 1);
            let end = memchr::memchr(b'\n', &json[hit..]).map_or(json.len(), |newline| hit + newline);
            for (hit, regex) in hits.iter_mut().zip(&self.in_json).filter(|(hit, _)| hit.is_some_and(|at| at <= end)) {
                *hit = (end < json.len()).then(|| next(regex, end + 1)).flatten();
            }
            Some(&json[start..end])
        })
    }

    /// False if it stands in this line only in keys and metadata, which is quicker to tell than to parse the line.
    pub(super) fn may_be_said_in(&self, line: &[u8]) -> bool {
        self.in_json.iter().any(|regex| {
            let mut searched = 0;
            regex.find_iter(line).any(|hit| {
                let from = std::mem::replace(&mut searched, hit.start());
                let mut quotes = memchr::memrchr_iter(b'"', &line[from..hit.start()]).map(|at| &line[..from + at]);
                let key = quotes.find(|before| !before.ends_with(b"\\")).map(<[u8]>::trim_ascii_end);
                let key = key.and_then(|key| key.strip_suffix(b":")?.trim_ascii_end().strip_suffix(b"\""));
                key.is_some_and(|key| PROSE_KEYS.iter().any(|end| key.ends_with(end.as_bytes())))
            })
        })
    }
}

fn escaped(c: char) -> String {
    regex::escape(c.encode_utf8(&mut [0; 4]))
}

/// Adds the German and Turkish pairs that simple case folding leaves out.
fn pattern(word: &str, plain: impl Fn(char) -> String) -> String {
    let (mut pattern, mut chars) = (String::new(), word.chars().peekable());
    while let Some(c) = chars.next() {
        match c {
            's' | 'S' if chars.next_if(|next| matches!(next, 's' | 'S')).is_some() => pattern += "(?:ss|ß)",
            'ß' | 'ẞ' => pattern += "(?:ss|ß)",
            'i' | 'İ' => pattern += "[iİ]",
            'I' => pattern += "[iı]",
            'ı' => pattern += "(?-i:[ıI])",
            c => pattern += &plain(c),
        }
    }
    pattern
}

/// One short line of `text` around the byte `at`, safe to show.
pub fn snippet(text: &str, at: usize) -> String {
    let start = text[..at].char_indices().rev().take(BEFORE_MATCH).last().map_or(at, |(start, _)| start);
    if start == 0 {
        return text::one_line(text, SNIPPET);
    }
    let word = text[start..at].find(char::is_whitespace).map_or(start, |space| start + space);
    format!("…{}", text::one_line(&text[word..], SNIPPET - 1))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::transcript::Record;

    fn is_found(query: &str, json: &str) -> bool {
        let word = Word::all_in(query).unwrap().remove(0);
        let lines = format!("\"other\"\n{{\"id\": {json}, \"text\": {json}}}\n\"other\"");
        assert!(!word.may_be_said_in(format!("{{{json}:1,\"cwd\":{json}}}").as_bytes()), "{query}");
        let mut likely = word.likely_lines(lines.as_bytes()).filter(|line| word.may_be_said_in(line));
        likely.any(|line| {
            word.find(&text::composed(&Record::parse(str::from_utf8(line).unwrap()).unwrap().str("text"))).is_some()
        })
    }

    #[test]
    fn a_word_is_found_in_any_case_and_however_json_writes_it() {
        for (query, json) in [
            ("CART", r#""the Cart""#),
            ("привет", r#""ПРИВЕТ""#),
            ("привет", r#""\u041f\u0440\u0438\u0432\u0435\u0442""#),
            ("ΟΔΟΣ", r#""οδος""#),
            ("straße", r#""STRASSE""#),
            ("strasse", r#""Straße""#),
            ("strasse", r#""Stra\u00dfe""#),
            ("istanbul", r#""İSTANBUL""#),
            ("istanbul", r#""\u0130stanbul""#),
            ("ışık", r#""IŞIK""#),
            ("café", "\"CAFE\u{301}\""),
            ("cafe\u{301}", r#""caf\u00E9""#),
            ("合計", r#""カートの合計は""#),
            ("🛒", r#""\ud83d\uded2""#),
            ("a<b>", r#""a\u003cb\u003e""#),
            ("src/cart", r#""src\/cart""#),
            (r#""c:\new""#, r#""\"C:\\new\"""#),
            ("cart", r#""\"a\": \"cart\"""#),
            ("a.*(", r#""a.*(""#),
        ] {
            assert!(is_found(query, json), "{query} in {json}");
        }
    }

    #[test]
    fn the_letters_of_an_escape_are_no_part_of_a_word() {
        for (query, json) in [("new", r#""a\new""#), ("u00e9", r#""\u00e9""#), ("a.c", r#""abc""#)] {
            assert!(!is_found(query, json), "{query} in {json}");
        }
    }

    #[test]
    fn a_snippet_is_one_short_line_that_shows_the_match() {
        let text = format!("{}\n\x1b[31mneedle {}", "früher ".repeat(50), "später ".repeat(50));
        let shown = snippet(&text, text.find("needle").unwrap());
        assert!(
            shown.starts_with("…früher ") && shown.contains(" [31mneedle später") && shown.ends_with('…'),
            "{shown}"
        );
        assert_eq!(shown.chars().count(), SNIPPET);
        assert_eq!(snippet("a needle", 2), "a needle");
    }
}
